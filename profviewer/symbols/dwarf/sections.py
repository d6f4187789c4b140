"""The DWARF sections of an ELF file, read piece by piece where they are large."""

from __future__ import annotations

import struct
from collections.abc import Mapping

from profviewer.symbols.binary.cursor import Cursor
from profviewer.symbols.binary.elf_sections import COMPRESSED, Elf

_WHOLE_BYTES = 16 << 20  # a smaller section is read once and kept
_WINDOW_BYTES = 256 << 10  # for strings and range lists, whose length is not stated
_PACKAGE_COLUMNS = {1: "info", 3: "abbrev", 6: "str_offsets", 8: "rnglists"}


class Sections:
    """The DWARF sections of one file.

    Names leave out `.debug_`. `starts` places one unit's part of each section in a package.
    """

    def __init__(self, elf: Elf, suffix: str = "", starts: Mapping[str, int] | None = None) -> None:
        self.elf = elf
        self._suffix = suffix
        self._starts = starts or {}
        self._whole: dict[str, bytes | None] = {}

    def _loaded(self, name: str) -> bytes | None:
        if name not in self._whole:
            parts = self.elf.all_named(name)
            is_plain = len(parts) == 1 and not parts[0].flags & COMPRESSED
            is_large = is_plain and parts[0].size > _WHOLE_BYTES
            self._whole[name] = None if is_large else self.elf.data(name)
        return self._whole[name]

    def size(self, name: str) -> int:
        name = f".debug_{name}{self._suffix}"
        data = self._loaded(name)
        return self.elf.named[name].size if data is None else len(data)

    def cursor(self, name: str, offset: int, size: int = _WINDOW_BYTES) -> Cursor:
        """Return a cursor from which at least `size` bytes can be read, if the section has them."""
        offset += self._starts.get(name, 0)
        name = f".debug_{name}{self._suffix}"
        if (data := self._loaded(name)) is not None:
            return Cursor(data, offset, self.elf.order)
        section = self.elf.named[name]
        data = self.elf.read(section.offset + offset, min(size, section.size - offset))
        return Cursor(data, 0, self.elf.order)

    def record(self, name: str, offset: int) -> tuple[Cursor, int, int]:
        """Open a record that starts with its length. Returns also its end and its offset size."""
        head = self.cursor(name, offset, 12)
        start = head.at
        cursor = self.cursor(name, offset, head.unit_length()[0] - start)
        return cursor, *cursor.unit_length()

    def in_package(self, unit_id: int) -> Sections | None:
        """Narrow a `.dwp` file's sections to those of one unit."""
        index, order = self.elf.data(".debug_cu_index"), self.elf.order
        columns, _, slots = struct.unpack_from(order + "3I", index, 4)
        slot, step = unit_id & slots - 1, unit_id >> 32 & slots - 1 | 1
        for _ in range(slots):
            (signature,) = struct.unpack_from(order + "Q", index, 16 + 8 * slot)
            (row,) = struct.unpack_from(order + "I", index, 16 + 8 * slots + 4 * slot)
            if not row:
                break
            if signature == unit_id:
                layout, table = f"{order}{columns}I", 16 + 12 * slots
                kinds = struct.unpack_from(layout, index, table)
                offsets = struct.unpack_from(layout, index, table + 4 * columns * row)
                names = (_PACKAGE_COLUMNS.get(kind, "") for kind in kinds)
                part = Sections(self.elf, self._suffix, dict(zip(names, offsets, strict=True)))
                part._whole = self._whole
                return part
            slot = slot + step & slots - 1
        return None
