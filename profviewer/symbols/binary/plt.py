"""Names for an ELF file's PLT stubs, from the slots that they jump through."""

from __future__ import annotations

import itertools
import re
import struct
from collections.abc import Iterator

import numpy as np

from profviewer.model.table import is_among
from profviewer.symbols.binary.elf_sections import Elf, Section, c_string
from profviewer.symbols.binary.elf_symbols import read_symbols
from profviewer.symbols.binary.table import SymbolTable
from profviewer.system.patterns import lazy_pattern

# An optional endbr and bnd prefix, then an indirect jump.
_X86_STUB = lazy_pattern(rb"(?:\xf3\x0f\x1e[\xfa\xfb])?\xf2?\xff([\x25\xa3])(....)", re.DOTALL)
_X86_64_RELATIVE = 8
_AARCH64_BTI = 0xD503245F

_Stub = tuple[int, int, int]  # offset in the section, size, address of the slot


def plt_table(elf: Elf, arch: str) -> SymbolTable:
    finder = {"x86": _x86, "x86_64": _x86, "aarch64": _aarch64, "arm": _arm}.get(arch)
    stubs = [
        (section.address + offset - elf.base, size, slot)
        for name in (".plt", ".plt.sec", ".plt.got", ".iplt")
        if finder and (section := elf.named.get(name))
        for offset, size, slot in finder(elf, section)
    ]
    names = slot_names(elf, [slot for _, _, slot in stubs])[0] if stubs else {}
    return SymbolTable.of(
        [
            (start, start + size, names[slot] + "@plt")
            for start, size, slot in stubs
            if slot in names
        ]
    )


def relocations(elf: Elf, name: str) -> np.ndarray:
    """Return rows of slot, info and, if there is one, addend."""
    for prefix, width in ((".rela", 3), (".rel", 2)):
        if prefix + name in elf.named:
            words = np.frombuffer(elf.data(prefix + name), elf.order + elf.word)
            return words.reshape(-1, width)
    return np.zeros((0, 2), np.uint64)


def slot_names(elf: Elf, slots: list[int]) -> tuple[dict[int, str], dict[int, int]]:
    """Return what fills these slots: named functions, and the addresses of the file's own."""
    symbols, strings = read_symbols(elf, ".dynsym")
    indirect = symbols[symbols["info"] & 15 == 10]
    resolvers = dict(zip(indirect["value"].tolist(), indirect["name"].tolist(), strict=True))
    names, own = {}, {}
    for section in (".dyn", ".plt"):
        rows = relocations(elf, section)
        for slot, info, *addend in rows[is_among(rows[:, 0], np.array(slots, np.uint64))].tolist():
            if symbol := info >> (32 if elf.wide else 8):
                names[slot] = c_string(strings, symbols["name"].item(symbol))
            elif addend and info == _X86_64_RELATIVE:
                own[slot] = addend[0]
            elif addend:
                # The slot is filled by calling a resolver, as for libc's own `memcpy`.
                name = resolvers.get(addend[0])
                names[slot] = c_string(strings, name) if name else f"*ABS*+{addend[0]:#x}"
    return names, own


def _x86(elf: Elf, section: Section) -> Iterator[_Stub]:
    data = elf.contents(section)
    table = elf.named.get(".got.plt") or elf.named.get(".got")
    for offset in range(0, len(data), 8):
        if match := _X86_STUB.match(data, offset):
            slot = int.from_bytes(match[2], "little", signed=True)
            if elf.machine != 3:
                slot += section.address + match.end()
            elif match[1] == b"\xa3" and table:
                slot += table.address
            short = data[match.end() : offset + 8] in (b"\x66\x90", b"\x90")
            yield offset, 8 if short else 16, slot % (1 << 64 if elf.wide else 1 << 32)


def _aarch64(elf: Elf, section: Section) -> Iterator[_Stub]:
    words = [word for (word,) in struct.iter_unpack("<I", elf.contents(section))]
    for index, (page, load) in enumerate(itertools.pairwise(words)):
        # adrp x16, PAGE; ldr x17, [x16, OFFSET]
        if page & 0x9F00001F == 0x90000010 and load & 0xFFC003FF == 0xF9400211:
            pages = (page >> 3 & 0x1FFFFC | page >> 29 & 3) - (page >> 23 & 1) * 0x200000
            slot = (section.address + 4 * index & ~0xFFF) + (pages << 12) + (load >> 10 & 0xFFF) * 8
            landing = 4 if index and words[index - 1] == _AARCH64_BTI else 0
            yield 4 * index - landing, 16 + landing, slot % (1 << 64)


def _arm(elf: Elf, section: Section) -> Iterator[_Stub]:
    # Stubs follow a header in the order of their relocations; GNU ld and lld differ in sizes.
    slots = relocations(elf, ".plt")[:, 0].tolist()
    for header, size in ((20, 12), (32, 16)):
        if section.name == ".plt" and section.size == header + size * len(slots):
            yield from ((header + size * index, size, slot) for index, slot in enumerate(slots))
