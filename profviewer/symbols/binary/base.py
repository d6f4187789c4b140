"""What ELF, Mach-O, PE, PDB and Breakpad files have in common."""

from __future__ import annotations

import contextlib
import os
import struct
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from isal import isal_zlib

from profviewer.errors import ProfileError
from profviewer.frozen import frozen
from profviewer.model.table import Ints
from profviewer.symbols.base import Code, Datum
from profviewer.symbols.binary.table import SymbolTable
from profviewer.system.storage import open_regular, status_of

MAX_FILE_BYTES = 32 << 30
_CHUNK_BYTES = 256 << 10  # small enough to reuse the same memory, which halves the time

Chain = list[tuple[str, str | None, int | None]]
"""Linkage name, file and line of each function at an address, innermost first."""


class Rank(IntEnum):
    """Where symbols come from. The first that covers an address names it."""

    DEBUG = 0  # a PDB or a Breakpad file
    FULL = 1
    MINI = 2
    EXPORTS = 3
    STUBS = 4
    PUBLIC = 5  # names without bounds, in a PDB
    UNWIND = 6


class Segment(NamedTuple):
    """A stretch of machine code: its lib-relative address, and its place in the file."""

    address: int
    offset: int
    size: int  # in the file


@contextlib.contextmanager
def reading(path: Path | str) -> Iterator[None]:
    """Turn whatever a damaged file makes a parser raise into an error that names the file."""
    try:
        yield
    except OSError as error:
        raise ProfileError(f"{path} cannot be read: {error.strerror or error}") from error
    except (
        ArithmeticError,
        EOFError,
        LookupError,
        MemoryError,
        StopIteration,
        ValueError,
        struct.error,
    ) as error:
        raise ProfileError(f"{path} is corrupt ({str(error) or type(error).__name__})") from error


@contextlib.contextmanager
def skipping_damage(path: Path | str, note: Callable[[str], object]) -> Iterator[None]:
    """Like `reading`, but pass the message to `note`, and go on after the block."""
    try:
        with reading(path):
            yield
    except ProfileError as error:
        note(str(error))


@frozen()
class PinnedFile:
    """One version of a file. Builds overwrite binaries, so every read checks that it is the same.

    It is neither held open nor mapped: a mapped file that shrinks kills the process.
    """

    path: Path
    size: int
    stamp: tuple[int, ...]
    is_cached: bool  # then the stamp has no times, since each use of a cache entry changes them

    @classmethod
    def pin(cls, path: Path, *, is_cached: bool = False) -> PinnedFile:
        with open_regular(path, MAX_FILE_BYTES):
            # By path, as every later check is: on Windows, `fstat` gives another `st_ctime`.
            return cls._from_status(path, path.stat(), is_cached)

    @classmethod
    def _from_status(cls, path: Path, status: os.stat_result, is_cached: bool) -> PinnedFile:
        times = () if is_cached else (status.st_mtime_ns, status.st_ctime_ns)
        return cls(path, status.st_size, (status.st_ino, *times), is_cached)

    def has_changed(self) -> bool:
        status = status_of(self.path)
        return status is None or self != self._from_status(self.path, status, self.is_cached)

    def check(self) -> None:
        if self.has_changed():
            raise ProfileError(f"{self.path} changed while it was being read")

    def read(self, offset: int, size: int) -> bytes:
        if not 0 <= offset <= offset + size <= self.size:
            raise ValueError("it is cut short, or an offset in it is wrong")
        with open_regular(self.path, MAX_FILE_BYTES) as file:
            file.seek(offset)
            data = file.read(size)
        self.check()
        return data

    def chunks(self) -> Iterator[bytes]:
        with open_regular(self.path, MAX_FILE_BYTES) as file:
            for offset in range(0, self.size, _CHUNK_BYTES):
                yield file.read(min(_CHUNK_BYTES, self.size - offset))
        self.check()

    def crc(self) -> int:
        value = 0
        for chunk in self.chunks():
            value = isal_zlib.crc32(chunk, value)
        return value


class ObjectFile:
    """One build's binary or debug file. Addresses are lib-relative."""

    debug_id = ""
    code_id = ""
    arch = ""
    base = 0  # the virtual address that lib-relative addresses count from
    has_lines = False
    segments: Sequence[Segment] = ()  # of machine code; debug files have none

    def __init__(self, file: PinnedFile) -> None:
        self.file = file
        self._tables: dict[Rank, SymbolTable | None] = {}

    @property
    def path(self) -> Path:
        return self.file.path

    def symbols(self, rank: Rank, addresses: Ints) -> SymbolTable | None:
        """Return the symbols of this rank: at least those that cover these addresses."""
        if rank not in self._tables:
            self._tables[rank] = self._load_symbols(rank)
        return self._tables[rank]

    def _load_symbols(self, rank: Rank) -> SymbolTable | None:
        return None

    def debug_links(self) -> list[tuple[Path, int | None]]:
        """Return where the file says its debug file is, with that file's CRC-32 if it is known."""
        return []

    def slots(self, addresses: Sequence[int]) -> dict[int, int | str]:
        """For those of the addresses that hold a call's target, return its address or its name."""
        return {}

    @property
    def variables(self) -> SymbolTable | None:
        return None

    def in_section(self, address: int) -> Datum | None:
        """Place an address in a section of data."""
        return None

    def data_at(self, address: int, size: int) -> bytes:
        """Return the data at an address, as far as its section goes."""
        return b""

    def initial_value(self, address: int, size: int) -> bytes:
        """The same, with zeros in place of pointers."""
        return b""

    @property
    def compilers(self) -> str | None:
        """What signed the file, for want of debug information."""
        return None

    @property
    def may_be_folded(self) -> bool:
        """Whether its linker can fold functions with the same code into one."""
        return True

    def arch_at(self, address: int) -> str:
        return self.arch

    def code(self, address: int, size: int) -> Code | None:
        for segment in self.segments:
            into = address - segment.address
            if 0 <= into < segment.size and size > 0:
                data = self.file.read(segment.offset + into, min(size, segment.size - into))
                return Code(self.arch_at(address), data, base=self.base)
        return None
