"""The unwind rule at any address of an ELF file. Only the entries that are hit are read."""

from __future__ import annotations

import bisect
import functools
from typing import NamedTuple

import numpy as np

from profviewer.model.code_files import CFA, UnwindRule, Value
from profviewer.model.table import Ints
from profviewer.symbols.binary.base import reading
from profviewer.symbols.binary.elf import ElfFile
from profviewer.symbols.binary.frame_entries import Common, FrameSection
from profviewer.symbols.cfi import stubs
from profviewer.symbols.cfi.expressions import Term, loaded, reduced
from profviewer.symbols.cfi.program import Expression, Row, Rule, rows_of

# Version 1, a 4-byte pointer and count, and 4-byte entries that count from the section's start.
_USUAL_INDEX = bytes.fromhex("011b033b")
_PC_REGISTERS = {"x86_64": 16, "aarch64": 32}
_LARGEST_OFFSET = 1 << 40


class _Function(NamedTuple):
    end: int
    common: Common
    starts: list[int]  # of the rows
    rows: list[Row]
    rules: dict[int, UnwindRule | None]  # of the rows that are the same at all their addresses


class _Index:
    """The functions of one section, by their starts."""

    def __init__(self, section: FrameSection, starts: Ints, offsets: Ints) -> None:
        self._section, self._offsets = section, offsets
        self._starts = starts.data  # `bisect` on this is quicker than a call to numpy
        self._read: dict[int, _Function] = {}

    @classmethod
    def scanned(cls, section: FrameSection) -> _Index:
        starts, _, offsets = np.array(sorted(section.functions()), np.int64).reshape(-1, 3).T
        return cls(section, starts.copy(), offsets)

    def find(self, address: int) -> _Function | None:
        at = bisect.bisect_right(self._starts, address) - 1
        if at < 0:
            return None
        if at not in self._read:
            start, size, common, program = self._section.function(self._offsets.item(at))
            self._read[at] = _Function(start + size, common, *rows_of(start, common, program), {})
        function = self._read[at]
        return function if function.starts[0] <= address < function.end else None


class UnwindTables:
    """A binary's `.eh_frame`, and its `.debug_frame` for what that lacks."""

    def __init__(self, file: ElfFile) -> None:
        self._file = file
        self._pc = _PC_REGISTERS.get(file.arch, -1)
        self._rules: dict[tuple[object, ...], UnwindRule | None] = {}

    def rule(self, address: int) -> UnwindRule | None:
        """Return the rule at a lib-relative address. Raises ProfileError for damaged tables."""
        file = self._file
        with reading(file.path):
            function = self._eh_frame.find(address) or self._debug_frame.find(address)
            if function is None:
                return stubs.plt_rule(file, address) or stubs.signal_rule(file, address)
            # Where AArch64's vdso describes its trampoline at all, it skips the interrupted frame.
            is_partial = function.common.is_signal and file.arch == "aarch64"
            return (is_partial and stubs.signal_rule(file, address)) or self._in(function, address)

    @functools.cached_property
    def _eh_frame(self) -> _Index:
        elf = self._file.elf
        section, index = FrameSection(elf, ".eh_frame"), elf.data(".eh_frame_hdr")
        if not index.startswith(_USUAL_INDEX) or ".eh_frame" not in elf.named:
            return _Index.scanned(section)
        count = int.from_bytes(index[8:12], "little")
        starts, entries = np.frombuffer(index, "<i4", 2 * count, 12).astype(int).reshape(-1, 2).T
        origin = elf.named[".eh_frame_hdr"].address
        return _Index(section, starts + (origin - elf.base), entries + (origin - section.address))

    @functools.cached_property
    def _debug_frame(self) -> _Index:
        return _Index.scanned(FrameSection(self._file.elf, ".debug_frame"))

    def _in(self, function: _Function, address: int) -> UnwindRule | None:
        at = bisect.bisect_right(function.starts, address) - 1
        if at in function.rules:
            return function.rules[at]
        (cfa, registers), common = function.rows[at], function.common
        if Expression in map(type, (cfa, *registers.values())):
            return self._of_row(function.rows[at], common, address)
        # Most functions save the same few registers in the same order.
        key = cfa, common.return_register, common.is_signal, *registers.items()
        if key not in self._rules:
            self._rules[key] = self._of_row(function.rows[at], common, address)
        rule = function.rules[at] = self._rules[key]
        return rule

    def _of_row(self, row: Row, common: Common, address: int) -> UnwindRule | None:
        column, registers = common.return_register, row[1]
        returns = registers.get(column, Value(column, 0))
        cfa, return_address = self._value(row[0], address, []), self._value(returns, address)
        if cfa is None or (returns is not None and return_address is None):
            return None
        values = ((number, self._value(rule, address)) for number, rule in registers.items())
        saved = tuple((number, value) for number, value in values if value and number != self._pc)
        return UnwindRule(cfa, return_address, saved, common.is_signal)

    def _value(self, rule: Rule, address: int, start: list[Term] | None = None) -> Value | None:
        if isinstance(rule, Expression):
            stack = [Value(CFA, 0)] if start is None else start
            value = reduced(rule.code, [*stack], self._pc, address + self._file.base)
            rule = loaded(value) if rule.is_address else value
        is_sane = rule and abs(rule.offset) < _LARGEST_OFFSET and abs(rule.addend) < _LARGEST_OFFSET
        return rule if is_sane else None
