"""Opens a profile of any format, told by its content."""

from __future__ import annotations

import contextlib
import io
import mmap
import os
import stat
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING

from profviewer.errors import ProfileError
from profviewer.formats.options import MALFORMED, ChoiceNeeded, ReadOptions, WrongGuess
from profviewer.formats.unpack import Piece, UnpackedFile, gather
from profviewer.system.progress import SILENT, Progress
from profviewer.text import printable

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from profviewer.model.profile import Profile

STDIN = Path("-")

_DEFAULTS = ReadOptions()
_CHUNKS_AHEAD = 24
_PERF_MAGIC = b"PERFILE2"


def read_profile(
    path: Path, options: ReadOptions = _DEFAULTS, progress: Progress = SILENT
) -> Profile:
    """Read and validate a file, or standard input for `-`. A ProfileError names the file."""
    name = "standard input" if path == STDIN else str(path)
    with faults_of(name), open_input(path, options) as file:
        return _read(file, options, progress)


def read_bytes(data: bytes, options: ReadOptions = _DEFAULTS, name: str = "the data") -> Profile:
    """Read and validate a file that is already in memory."""
    with faults_of(name):
        return _read(io.BytesIO(data), options, SILENT)


def _read(file: IO[bytes], options: ReadOptions, progress: Progress) -> Profile:
    try:
        with contextlib.suppress(WrongGuess):
            return _decoded(file, options, progress, may_guess=True)
        return _decoded(file, options, progress, may_guess=False)
    except ProfileError as error:
        from profviewer.formats.json.text import NotJson

        if isinstance(error, NotJson) and (trace := _cut_trace(file, options, progress)):
            return trace
        raise


def _cut_trace(file: IO[bytes], options: ReadOptions, progress: Progress) -> Profile | None:
    """Read the file again for its whole events: the first pass does not keep its text."""
    from profviewer.formats.decode import decode
    from profviewer.formats.importers.chrome.cut import whole_events
    from profviewer.formats.json.text import NotJson

    file.seek(0)
    with contextlib.closing(UnpackedFile(file, options).chunks()) as pieces:
        found = whole_events(_reported(pieces, progress))
    if found is None:
        return None
    try:
        profile = decode(iter([found[0]]), options, progress)
    except NotJson:
        return None
    return profile.replace(warnings=(found[1], *profile.warnings))


def _decoded(
    file: IO[bytes], options: ReadOptions, progress: Progress, *, may_guess: bool
) -> Profile:
    if (mapped := _mapped(file)) is not None:
        return _imported(mapped, options, progress)
    content = UnpackedFile(file, options)
    pieces = content.chunks()
    # A small file is unpacked in less time than a thread pool takes to import.
    is_small = content.file_size < options.chunk_size // 4
    with contextlib.closing(pieces), contextlib.nullcontext() if is_small else _helper() as helper:
        unpacked = _read_ahead(pieces, helper) if helper else pieces
        # Imported here, so that unpacking overlaps the import of numpy.
        from profviewer.formats.decode import decode

        return decode(_reported(unpacked, progress), options, progress, helper, may_guess=may_guess)


def _imported(file: mmap.mmap, options: ReadOptions, progress: Progress) -> Profile:
    from profviewer.formats.importers.registry import import_profile
    from profviewer.model.validate import validate

    if (profile := import_profile(file, options, progress)) is None:
        raise ProfileError("it changed while it was being read")
    progress("Checking")
    return validate(profile)


def _mapped(file: IO[bytes]) -> mmap.mmap | None:
    """Map a plain perf.data. Its reader takes a block at a time, so no size limit applies."""
    file.seek(0)
    if file.read(len(_PERF_MAGIC)) != _PERF_MAGIC:
        return None
    try:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError:
        return None  # it is in memory already, or its file system cannot map


def open_input(path: Path, options: ReadOptions) -> IO[bytes]:
    """Open a file, a pipe or standard input, so that it can seek."""
    if path == STDIN:
        if sys.stdin is None or sys.stdin.isatty():
            raise ProfileError("nothing is piped in")
        return gather(sys.stdin.buffer, options.max_unpacked_bytes)
    mode = os.stat(path).st_mode
    if stat.S_ISREG(mode):
        return open(os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb")
    if not stat.S_ISFIFO(mode):
        raise ProfileError(f"it is a {'folder' if stat.S_ISDIR(mode) else 'device'}, not a file")
    # A shell's <(command) is a pipe. Opened this way, one with no writer is empty, not a hang.
    with open(os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0)), "rb") as pipe:
        os.set_blocking(pipe.fileno(), True)
        return gather(pipe, options.max_unpacked_bytes)


@contextlib.contextmanager
def faults_of(name: str) -> Iterator[None]:
    """Turn whatever bad content raises into a ProfileError that names the file."""
    try:
        yield
    except ChoiceNeeded as error:
        raise ChoiceNeeded(printable(f"{name}: {error}"), error.option, error.choices) from error
    except ProfileError as error:
        raise ProfileError(printable(f"{name}: {error}")) from error
    except MemoryError:
        raise ProfileError(printable(f"{name}: there is not enough memory to open it")) from None
    except OSError as error:
        raise ProfileError(
            printable(f"{name}: cannot be read: {error.strerror or error}")
        ) from error
    except MALFORMED as error:
        detail = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise ProfileError(
            printable(f"{name}: the profile is malformed: {detail[:200]}")
        ) from error


def _reported(pieces: Iterator[Piece], progress: Progress) -> Iterator[bytes]:
    for chunk, fraction in pieces:
        progress("Reading", fraction)
        yield chunk


@contextlib.contextmanager
def _helper() -> Iterator[Executor]:
    """One thread, which does what it is given in order."""
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(1, "unpack")
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _read_ahead(pieces: Iterator[Piece], helper: Executor) -> Iterator[Piece]:
    """Start unpacking at once, a bounded distance ahead of the parser."""
    ahead = deque(helper.submit(next, pieces, None) for _ in range(_CHUNKS_AHEAD))

    def take() -> Iterator[Piece]:
        while piece := ahead.popleft().result():
            ahead.append(helper.submit(next, pieces, None))
            yield piece

    return take()
