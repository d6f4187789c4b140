"""Function bounds from an ELF file's unwind data, which stripping leaves in place."""

from __future__ import annotations

import numpy as np

from profviewer.symbols.binary.elf_sections import Elf
from profviewer.symbols.binary.frame_entries import FrameSection
from profviewer.symbols.binary.table import SymbolTable, ends_by_successor


def unwind_table(elf: Elf) -> SymbolTable:
    if ".ARM.exidx" in elf.named:
        return _arm_index(elf)
    bounds = np.array(list(FrameSection(elf, ".eh_frame").functions()), np.int64).reshape(-1, 3)
    return SymbolTable(bounds[:, 0], bounds[:, 0] + bounds[:, 1])


def _arm_index(elf: Elf) -> SymbolTable:
    section, text = elf.named[".ARM.exidx"], elf.named[".text"]
    words = np.frombuffer(elf.contents(section), elf.order + "i4")[::2]
    offsets = (words << 1 >> 1).astype(np.int64)  # signed, in 31 bits
    starts = (offsets + 8 * np.arange(len(words)) + section.address - elf.base) & ~1
    limits = np.full(len(starts), text.address + text.size - elf.base)
    return SymbolTable(starts, ends_by_successor(starts, limits, starts))
