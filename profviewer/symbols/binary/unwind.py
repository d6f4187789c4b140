"""Function bounds from an ELF file's unwind data, which stripping leaves in place."""

from __future__ import annotations

import struct

import numpy as np

from profviewer.symbols.binary.cursor import Cursor
from profviewer.symbols.binary.elf_sections import Elf
from profviewer.symbols.binary.table import SymbolTable, ends_by_successor

_LAYOUTS = {2: "H", 3: "I", 4: "Q", 10: "h", 11: "i", 12: "q"}
_PC_RELATIVE = 0x10


def unwind_table(elf: Elf) -> SymbolTable:
    if ".ARM.exidx" in elf.named:
        return _arm_index(elf)
    bounds = np.array(_frame_entries(elf), np.int64).reshape(-1, 2)
    return SymbolTable(bounds[:, 0], bounds[:, 0] + bounds[:, 1])


def _frame_entries(elf: Elf) -> list[tuple[int, int]]:
    data, at, found = elf.data(".eh_frame"), 0, []
    header = struct.Struct(elf.order + "II")
    layouts: dict[int, tuple[struct.Struct, bool]] = {}
    while at + 8 <= len(data):
        length, common = header.unpack_from(data, at)
        if length in (0, 0xFFFFFFFF):
            break
        if common == 0:
            encoding = _address_encoding(elf, Cursor(data, at + 8, elf.order))
            layout = struct.Struct(elf.order + 2 * _LAYOUTS.get(encoding & 15, elf.word))
            layouts[at] = layout, encoding & 0x70 == _PC_RELATIVE
        else:
            layout, relative = layouts[at + 4 - common]
            start, size = layout.unpack_from(data, at + 8)
            if relative:
                start += elf.named[".eh_frame"].address + at + 8
            if size > 0 and start >= elf.base:
                found.append((start - elf.base, size))
        at += 4 + length
    return found


def _address_encoding(elf: Elf, cursor: Cursor) -> int:
    """Read a common information entry for how its functions' addresses are written."""
    version, augmentation = cursor.number(1), cursor.string()
    if not augmentation.startswith("z"):
        return 0
    cursor.unsigned()  # code alignment
    cursor.signed()  # data alignment
    _return_register = cursor.number(1) if version == 1 else cursor.unsigned()
    cursor.unsigned()  # length of what follows
    for letter in augmentation[1:]:
        if letter == "R":
            return cursor.number(1)
        if letter == "L":
            cursor.number(1)
        elif letter == "P":
            cursor.take(struct.calcsize(_LAYOUTS.get(cursor.number(1) & 15, elf.word)))
    return 0


def _arm_index(elf: Elf) -> SymbolTable:
    section, text = elf.named[".ARM.exidx"], elf.named[".text"]
    words = np.frombuffer(elf.contents(section), elf.order + "i4")[::2]
    offsets = (words << 1 >> 1).astype(np.int64)  # signed, in 31 bits
    starts = (offsets + 8 * np.arange(len(words)) + section.address - elf.base) & ~1
    limits = np.full(len(starts), text.address + text.size - elf.base)
    return SymbolTable(starts, ends_by_successor(starts, limits, starts))
