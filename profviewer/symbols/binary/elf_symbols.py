"""The functions and variables in an ELF symbol table."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from profviewer.model.table import Bools
from profviewer.symbols.binary.elf_sections import EXECUTABLE, Elf, c_string
from profviewer.symbols.binary.table import SymbolTable, infer_ends
from profviewer.system.patterns import lazy_pattern

_WIDE = {"name": "u4", "info": "u1", "other": "u1", "section": "u2", "value": "u8", "size": "u8"}
_NARROW = {"name": "u4", "value": "u4", "size": "u4", "info": "u1", "other": "u1", "section": "u2"}
_LABEL, _OBJECT, _FUNCTION, _INDIRECT_FUNCTION = 0, 1, 2, 10
_ARM = 40
_OLD_VERSION = lazy_pattern(rb"@(?<!@@)(?!@)")


def read_symbols(elf: Elf, name: str) -> tuple[NDArray[Any], bytes]:
    """Return a symbol section's rows and the strings that they refer to."""
    layout = np.dtype([(k, elf.order + v) for k, v in (_WIDE if elf.wide else _NARROW).items()])
    if (section := elf.named.get(name)) is None:
        return np.zeros(0, layout), b"\0"
    return np.frombuffer(elf.contents(section), layout), elf.contents(elf.sections[section.link])


def _is_outdated(elf: Elf, name: str, rows: NDArray[Any], strings: bytes) -> Bools:
    """Mark the names that only old programs link to, such as `cfree` for `free`."""
    if name == ".dynsym" and len(versions := elf.data(".gnu.version")) == 2 * len(rows):
        return np.frombuffer(versions, elf.order + "i2") < 0
    marks = (match.start() for match in _OLD_VERSION.finditer(strings))
    is_start = np.zeros(len(strings), np.bool_)
    is_start[[strings.rfind(0, 0, mark) + 1 for mark in marks]] = True
    return is_start[rows["name"]]


def function_table(elf: Elf, name: str, base: int) -> SymbolTable:
    rows, strings = read_symbols(elf, name)
    code_ends = np.array(
        [s.address + s.size - base if s.flags & EXECUTABLE else 0 for s in elf.sections] + [0],
        np.int64,
    )
    limits = code_ends[np.minimum(rows["section"].astype(np.int64), len(elf.sections))]
    kinds = rows["info"] & 15
    # Assembly routines are often plain labels; `$x` and `.L` labels only annotate code.
    initials = np.frombuffer(strings, np.uint8)[rows["name"]]
    labels = (kinds == _LABEL) & (initials != 0) & (initials != ord("$")) & (initials != ord("."))
    is_code = labels | (kinds == _FUNCTION) | (kinds == _INDIRECT_FUNCTION)
    wanted = np.flatnonzero(is_code & (limits > 0))
    # Among aliases: current names, then global ones, then the last, as in LLVM.
    not_global = rows["info"][wanted] >> 4 != 1
    wanted = wanted[
        np.lexsort((-wanted, not_global, _is_outdated(elf, name, rows, strings)[wanted]))
    ]
    rows, limits = rows[wanted], limits[wanted]

    starts = (rows["value"].astype(np.uint64) - np.uint64(base)).astype(np.int64)
    if elf.machine == _ARM:
        starts &= ~1
    ends, kept = infer_ends(starts, starts + rows["size"].astype(np.int64), limits)
    kept &= (starts >= 0) & (ends > starts)
    names = rows["name"][kept]
    return SymbolTable(
        starts[kept], ends[kept], lambda row: c_string(strings, names.item(row)).partition("@")[0]
    )


def variable_table(elf: Elf, name: str) -> SymbolTable:
    rows, strings = read_symbols(elf, name)
    rows = rows[(rows["info"] & 15 == _OBJECT) & (rows["section"] != 0) & (rows["size"] != 0)]
    starts, names = rows["value"].astype(np.int64) - elf.base, rows["name"]
    return SymbolTable(
        starts,
        starts + rows["size"].astype(np.int64),
        lambda row: c_string(strings, names.item(row)).partition("@")[0],
    )
