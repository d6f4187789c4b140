"""The headers and sections of an ELF file.

LIEF would do, but it takes 0.4 s to import and parses whole files, where checking an id takes a
few small reads.
"""

from __future__ import annotations

import io
import struct
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

from isal import isal_zlib

NOTE, NOBITS = 7, 8
WRITABLE, ALLOCATED, EXECUTABLE, THREAD_LOCAL, COMPRESSED = 0x1, 0x2, 0x4, 0x400, 0x800
LOAD, NOTES = 1, 4
MAX_UNPACKED_BYTES = 4 << 30
_ARCHES = {
    3: "x86",
    40: "arm",
    62: "x86_64",
    183: "aarch64",
    21: "ppc64",
    22: "s390x",
    243: "riscv",
}


class Section(NamedTuple):
    """An ELF section header."""

    name: str
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int


class ProgramHeader(NamedTuple):
    """An ELF program header. `size` is that in the file."""

    kind: int
    flags: int
    offset: int
    address: int
    size: int


def arch_name(machine: int) -> str:
    return _ARCHES.get(machine, f"ELF machine {machine}")


def c_string(data: bytes, start: int) -> str:
    return data[start : data.index(0, start)].decode(errors="replace")


class Elf:
    """The headers and sections of an ELF file.

    Reads through `read(offset, size)`. A damaged file raises what `base.reading` expects.
    """

    def __init__(self, read: Callable[[int, int], bytes]) -> None:
        self.read = read
        header = read(0, 64)
        if header[:4] != b"\x7fELF" or header[4] not in (1, 2) or header[5] not in (1, 2):
            raise ValueError("it has no ELF header")
        self.wide = header[4] == 2
        self.order = "<" if header[5] == 1 else ">"
        self.word = "Q" if self.wide else "I"
        self._packing = struct.Struct(self.order + ("I4xQ8x" if self.wide else "II4x"))
        self.machine, self.entry, programs, sections, program_count, count, names = (
            struct.unpack_from(f"{self.order}18xH4x3{self.word}8xH2xHH", header)
        )
        self.programs = self._programs(programs, program_count)
        self.sections = self._sections(sections, count, names) if sections else []
        self.named = {s.name: s for s in reversed(self.sections) if s.kind != NOBITS}
        self.base = next((p.address for p in self.programs if p.kind == LOAD), 0)

    @classmethod
    def from_bytes(cls, data: bytes) -> Elf:
        return cls(lambda offset, size: data[offset : offset + size])

    def _records(self, layout: str, offset: int, count: int) -> Iterator[tuple[int, ...]]:
        record = struct.Struct(self.order + layout)
        return record.iter_unpack(self.read(offset, count * record.size))

    def _programs(self, offset: int, count: int) -> list[ProgramHeader]:
        if self.wide:
            return [ProgramHeader(*row) for row in self._records("IIQQ8xQ16x", offset, count)]
        rows = self._records("III4xI4xI4x", offset, count)
        return [ProgramHeader(kind, flags, *rest) for kind, *rest, flags in rows]

    def _sections(self, offset: int, count: int, names: int) -> list[Section]:
        layout = f"II4{self.word}I{20 if self.wide else 12}x"  # as far as `link`
        # Numbers too large for the file header are in the first section's.
        first = next(self._records(layout, offset, 1))
        rows = list(self._records(layout, offset, count or first[5]))
        strings = self.read(*rows[first[6] if names == 0xFFFF else names][4:6])
        return [Section(c_string(strings, name), *rest) for name, *rest in rows]

    def data(self, name: str) -> bytes:
        """Return the unpacked contents of the sections of this name, joined as a linker would.

        A `.dwo` file is never linked, so GCC leaves a section in it for each type unit.
        """
        if name in self.named:
            return b"".join(map(self.contents, self.all_named(name)))
        parts = map(self.contents, self.all_named(".z" + name[1:]))
        return b"".join(_unpack(1, part[12:], int.from_bytes(part[4:12])) for part in parts)

    def all_named(self, name: str) -> list[Section]:
        return [s for s in self.sections if s.name == name and s.kind != NOBITS]

    def contents(self, section: Section) -> bytes:
        data = b"" if section.kind == NOBITS else self.read(section.offset, section.size)
        if not data or not section.flags & COMPRESSED:
            return data
        method, size = self._packing.unpack_from(data)
        return _unpack(method, data[self._packing.size :], size)

    def unpacked_size(self, name: str) -> int:
        """Return what the first section of this name says that it holds; 0 if there is none."""
        if (section := self.named.get(name)) is None or not section.flags & COMPRESSED:
            return section.size if section else 0
        return self._packing.unpack(self.read(section.offset, self._packing.size))[1]

    def build_id(self) -> bytes:
        places = [(s.offset, s.size) for s in self.sections if s.kind == NOTE]
        for offset, size in places or [
            (p.offset, p.size) for p in self.programs if p.kind == NOTES
        ]:
            data, at = self.read(offset, min(size, 1 << 16)), 0
            while at + 12 <= len(data):
                name_size, value_size, kind = struct.unpack_from(self.order + "III", data, at)
                value = at + 12 + (name_size + 3 & ~3)
                if kind == 3 and data[at + 12 : at + 16] == b"GNU\0":
                    return data[value : value + value_size]
                at = value + (value_size + 3 & ~3)
        return b""


def _unpack(method: int, packed: bytes, size: int) -> bytes:
    if method not in (1, 2) or not 0 < size <= MAX_UNPACKED_BYTES:
        raise ValueError("a compressed section has a bad header")
    if method == 2:
        return _unpack_zstd(packed, size)
    try:
        return isal_zlib.decompressobj().decompress(packed, size)
    except isal_zlib.error as error:  # type: ignore[misc]  # its stubs declare no class
        raise ValueError(f"a compressed section is damaged: {error}") from error


def _unpack_zstd(packed: bytes, size: int) -> bytes:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    try:
        # As a stream, since lld writes a frame for each MiB.
        with zstd.ZstdFile(io.BytesIO(packed)) as frames:
            return frames.read(size)
    except (zstd.ZstdError, EOFError) as error:
        raise ValueError(f"a compressed section is damaged: {error}") from error
