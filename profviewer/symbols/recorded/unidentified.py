"""Finds a binary for which the recording has no build id, as after `perf record -z` or `-o -`."""

from __future__ import annotations

import contextlib
import os
import stat
import struct
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from profviewer.errors import ProfileError
from profviewer.model.code_files import Machine, MappedFile
from profviewer.model.profile import Lib
from profviewer.model.table import Ints
from profviewer.symbols.binary.base import PinnedFile, reading
from profviewer.symbols.binary.elf import ElfFile
from profviewer.symbols.context import Context
from profviewer.symbols.find.placement import between_instructions
from profviewer.symbols.providers.build import BinarySource
from profviewer.symbols.search import Search, local_path
from profviewer.system.storage import open_regular, status_of

_GET_GENERATION = 0x80087601  # FS_IOC_GETVERSION
_LARGEST_PAGE = 64 << 10
_PAGE = 4096
_CONVINCING_ADDRESSES = 4


class End(NamedTuple):
    """When a recording ended, in Unix nanoseconds. A file that is newer did not run in it."""

    latest: int
    likely: int  # if it was made on this machine, whose clocks may have drifted

    @classmethod
    def of(cls, path: Path | None, machine: Machine) -> End:
        now, status = time.time_ns(), path and status_of(path)
        latest = status.st_mtime_ns if status and stat.S_ISREG(status.st_mode) else now
        # A copy of the file is newer than the recording, but its samples' times are not.
        return cls(latest, min(latest, now - time.monotonic_ns() + machine.last_time))


def open_elf(path: Path) -> ElfFile:
    with reading(path):
        return ElfFile(PinnedFile.pin(path))


def identify(
    mapped: MappedFile, lib: Lib, sampled: Callable[[], Ints], context: Context, ended: End
) -> tuple[ElfFile, bool]:
    """Return the file, and whether it is certain to be the one that ran."""
    why, recorded = f"{mapped.path} was not found", local_path(mapped.path)
    if recorded is not None and os.path.isfile(recorded):
        file = open_elf(recorded)
        with reading(recorded):
            status = recorded.stat()
        is_older = status.st_mtime_ns <= ended.latest
        if is_older and status.st_ino == mapped.inode and _has_generation(recorded, mapped):
            # A file that is overwritten keeps its inode, and may keep an old time too.
            is_untouched = status.st_ctime_ns <= ended.likely
            if is_untouched or fits(file, mapped, sampled(), context, least=0):
                return file, True
        elif is_older and fits(file, mapped, sampled(), context):
            return file, False
        why = f"{recorded} is not the file that ran, and the recording has no build id for it"
    located = context.located.file(lib)
    for path in (*filter(None, [located]), *context.search.in_folders(lib)):
        if os.path.isfile(path) and not (recorded and _is_same(path, recorded)):
            with contextlib.suppress(ProfileError):
                file = open_elf(path)
                # The user has offered this file, so it only must not contradict the samples.
                if fits(file, mapped, sampled(), context, least=0):
                    return file, False
    raise ProfileError(why)


def fits(
    file: ElfFile,
    mapped: MappedFile,
    sampled: Ints,
    context: Context,
    least: int = _CONVINCING_ADDRESSES,
) -> bool:
    """Whether the file's code has the mapping's extent, and an instruction at every sample."""
    if len(sampled) < least or not (mapped.path == "[vdso]" or _has_extent(file, mapped)):
        return False
    addresses = [
        offset - segment.offset + segment.address
        for offset in sampled.tolist()
        for segment in file.segments
        if 0 <= offset - segment.offset < segment.size
    ]
    with reading(file.path):
        source = BinarySource([file], context.host, Search(None, ()))
        return len(addresses) >= len(sampled) and not between_instructions(source, addresses)


def _has_extent(file: ElfFile, mapped: MappedFile) -> bool:
    return any(
        mapped.offset == segment.offset // page * page
        and mapped.offset + mapped.size == -(-(segment.offset + segment.size) // page) * page
        for segment in file.segments
        for page in (_PAGE, 4 * _PAGE, _LARGEST_PAGE)
    )


def _is_same(path: Path, other: Path) -> bool:
    return os.path.realpath(path) == os.path.realpath(other)


def _has_generation(path: Path, mapped: MappedFile) -> bool:
    """A linker's new file often gets the inode number of the one that it has just deleted."""
    if not mapped.generation or sys.platform != "linux":
        return True
    import fcntl

    try:
        with open_regular(path, 1 << 62) as file:
            answer = fcntl.ioctl(file, _GET_GENERATION, bytes(8))
    except OSError:
        return True  # this file system does not tell
    return struct.unpack("I4x", answer)[0] == mapped.generation & 0xFFFFFFFF
