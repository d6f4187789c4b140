"""An ELF binary or debug file: its id, symbols, code, and the files it points to."""

from __future__ import annotations

import functools
import os
import re
import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from profviewer.model.table import Ints
from profviewer.symbols.base import Datum
from profviewer.symbols.binary.base import ObjectFile, PinnedFile, Rank, Segment
from profviewer.symbols.binary.elf_sections import (
    EXECUTABLE,
    LOAD,
    NOBITS,
    WRITABLE,
    Elf,
    arch_name,
    c_string,
)
from profviewer.symbols.binary.elf_symbols import function_table, read_symbols, variable_table
from profviewer.symbols.binary.elf_values import ElfValues
from profviewer.symbols.binary.plt import plt_table, slot_names
from profviewer.symbols.binary.table import SymbolTable
from profviewer.symbols.binary.unwind import unwind_table
from profviewer.symbols.identity import elf_debug_id, is_safe_name
from profviewer.symbols.search import SYSTEM_DEBUG_FOLDER

_MAX_MINI_DEBUG_BYTES = 256 << 20
_CONTENT_BYTES = 64  # the widest vector


class ElfFile(ObjectFile):
    """An ELF binary or debug file."""

    def __init__(self, file: PinnedFile) -> None:
        super().__init__(file)
        self.elf = elf = Elf(file.read)
        self.arch = arch_name(elf.machine)
        self.base = elf.base
        self.has_lines = ".debug_info" in elf.named or ".zdebug_info" in elf.named
        # A debug file keeps the program headers, but its code sections are empty.
        if not elf.sections or any(s.flags & EXECUTABLE for s in elf.named.values()):
            self.segments = [
                Segment(p.address - elf.base, p.offset, p.size)
                for p in elf.programs
                if p.kind == LOAD and p.flags & 1
            ]
        build_id = elf.build_id()
        self.code_id = build_id.hex()
        self.debug_id = elf_debug_id(build_id or self._text_hash(), little_endian=elf.order == "<")

    @functools.cached_property
    def may_be_folded(self) -> bool:
        # GNU ld cannot, and is the only linker that does not sign its work.
        signed = re.search(rb"Linker: |mold |Wild ", self.elf.data(".comment"))
        return bool(signed) or ".note.gnu.gold-version" in self.elf.named

    def _text_hash(self) -> bytes:
        text = self.elf.named.get(".text")
        page = self.file.read(text.offset, min(text.size, 4096)) if text else b""
        blocks = np.frombuffer(page.ljust(4096, b"\0"), np.uint8).reshape(-1, 16)
        return np.bitwise_xor.reduce(blocks).tobytes()

    def _load_symbols(self, rank: Rank) -> SymbolTable | None:
        match rank:
            case Rank.FULL:
                return function_table(self.elf, ".symtab", self.elf.base)
            case Rank.MINI:
                return self._mini_debug_table()
            case Rank.EXPORTS:
                return function_table(self.elf, ".dynsym", self.elf.base)
            case Rank.STUBS:
                return plt_table(self.elf, self.arch)
            case Rank.UNWIND:
                return unwind_table(self.elf)
        return None

    def _mini_debug_table(self) -> SymbolTable:
        if not (packed := self.elf.data(".gnu_debugdata")):
            return SymbolTable.of([])
        import lzma

        try:
            data = lzma.LZMADecompressor().decompress(packed, _MAX_MINI_DEBUG_BYTES)
        except lzma.LZMAError as error:
            raise ValueError(f"its MiniDebugInfo is damaged: {error}") from error
        return function_table(Elf.from_bytes(data), ".symtab", self.elf.base)

    def debug_links(self) -> list[tuple[Path, int | None]]:
        link = self.elf.data(".gnu_debuglink")
        if not link or not is_safe_name(name := c_string(link, 0)):
            return []
        (crc,) = struct.unpack(self.elf.order + "I", link[-4:])
        folder = Path(os.path.realpath(self.path)).parent
        folders = folder, folder / ".debug", SYSTEM_DEBUG_FOLDER.joinpath(*folder.parts[1:])
        return [(folder / name, crc) for folder in folders]

    def slots(self, addresses: Sequence[int]) -> dict[int, int | str]:
        base = self.base
        tables = [section for name in (".got", ".got.plt") if (section := self.elf.named.get(name))]
        asked = [
            at + base
            for at in addresses
            if any(0 <= at + base - s.address < s.size for s in tables)
        ]
        if not asked:
            return {}
        names, own = slot_names(self.elf, asked)
        found: dict[int, int | str] = {slot - base: name for slot, name in names.items()}
        return found | {slot - base: target - base for slot, target in own.items()}

    @functools.cached_property
    def variables(self) -> SymbolTable:
        return variable_table(self.elf, ".symtab" if ".symtab" in self.elf.named else ".dynsym")

    def in_section(self, address: int) -> Datum | None:
        section = self._values.section_at(address)
        if section is None or section.flags & EXECUTABLE:
            return None
        into = address + self.base - section.address
        if section.flags & WRITABLE or section.kind == NOBITS:
            # The loader writes the pointers in `.data.rel.ro`, and then protects it.
            return Datum(section.name, into, False, is_writable=".rel.ro" not in section.name)
        return Datum(section.name, into, False, self.data_at(address, _CONTENT_BYTES))

    def data_at(self, address: int, size: int) -> bytes:
        return self._values.read(address, size)

    def initial_value(self, address: int, size: int) -> bytes:
        return self._values.without_pointers(address, size)

    @functools.cached_property
    def _values(self) -> ElfValues:
        return ElfValues(self.elf)

    @functools.cached_property
    def compilers(self) -> str | None:
        signed = self.elf.data(".comment").decode(errors="replace").split("\0")
        return "; ".join(sorted(each for each in signed if each and "Linker" not in each)) or None

    def arch_at(self, address: int) -> str:
        if self.arch != "arm":
            return self.arch
        # An odd function address means Thumb. Without a symbol, the entry point is the best guess.
        value = address + self.elf.base & ~1
        if value + 1 in self._function_values:
            return "thumb"
        plt = self.elf.named.get(".plt")
        if value in self._function_values or (plt and 0 <= value - plt.address < plt.size):
            return "arm"
        return "thumb" if self.elf.entry & 1 else "arm"

    @functools.cached_property
    def _function_values(self) -> Ints:
        tables = (read_symbols(self.elf, name)[0] for name in (".symtab", ".dynsym"))
        return np.concatenate([rows["value"][rows["info"] & 15 == 2] for rows in tables])
