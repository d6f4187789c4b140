"""Whether two builds of a function are the same code."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from profviewer.diff.causes.bodies import Body, is_text, stable_name
from profviewer.symbols.base import Datum
from profviewer.symbols.disassembly.decode import effects
from profviewer.symbols.disassembly.instruction import Instruction

LINE_BYTES = 64
_NUMBER = re.compile(r"(?<!\w)(?:0x[0-9a-f]+|\d+)\b")


class CodeChange(IntEnum):
    """How a function's code differs between the builds."""

    UNKNOWN = 0
    SAME = 1
    REALIGNED = 2  # the same instructions and constants, elsewhere within their 64-byte lines
    CHANGED = 3


class CodeMatch(NamedTuple):
    """The result of comparing two stretches of code."""

    change: CodeChange
    data: tuple[tuple[Datum, Datum], ...] = ()  # the named data that it uses, where that differs


def compare_code(
    base: Body, new: Body, rows: tuple[Sequence[int], Sequence[int]] | None = None
) -> CodeMatch:
    """Compare two whole functions, or only some `rows` of each, whose jumps then do not count."""
    if not base.instructions or not new.instructions:
        return CodeMatch(CodeChange.UNKNOWN)
    old_rows, new_rows = rows or (range(len(base.instructions)), range(len(new.instructions)))
    if len(old_rows) != len(new_rows):
        return CodeMatch(CodeChange.CHANGED)
    matcher, in_doubt, moved = _Matcher(base, new, with_jumps=rows is None), False, False
    for old_row, new_row in zip(old_rows, new_rows, strict=True):
        old, now = base.instructions[old_row], new.instructions[new_row]
        moved = moved or bool((old.address - now.address) % LINE_BYTES)
        if old.encoding != now.encoding or old.target is not None or old.refers_to is not None:
            if (is_same := matcher.is_same(old_row, new_row)) is False:
                return CodeMatch(CodeChange.CHANGED)
            in_doubt = in_doubt or is_same is None
    data = tuple(matcher.data.values())
    if any(not was.is_writable for was, _ in data):
        return CodeMatch(CodeChange.CHANGED, data)
    if in_doubt:
        return CodeMatch(CodeChange.UNKNOWN, data)
    is_realigned = moved and not data and rows is None
    return CodeMatch(CodeChange.REALIGNED if is_realigned else CodeChange.SAME, data)


class _Matcher:
    """Compares instructions, and collects the variables and tables whose values differ."""

    def __init__(self, base: Body, new: Body, *, with_jumps: bool) -> None:
        self._base, self._new, self._with_jumps = base, new, with_jumps
        self.data: dict[str, tuple[Datum, Datum]] = {}

    def is_same(self, old_row: int, new_row: int) -> bool | None:
        """None if that cannot be told."""
        base, new = self._base, self._new
        old, now = base.instructions[old_row], new.instructions[new_row]
        if (old_text := base.spelling(old)) != (new_text := new.spelling(now)):
            only_numbers = _NUMBER.sub("", old_text) == _NUMBER.sub("", new_text)
            return None if only_numbers and not (base.is_resolved and new.is_resolved) else False
        old_at, new_at = base.outside(old), new.outside(now)
        if old_at is None or new_at is None:
            return old_at == new_at and (not self._with_jumps or base.goal(old) == new.goal(now))
        was, is_now = base.referred[old_at], new.referred[new_at]
        # In a program with fixed addresses, a plain number may look like one.
        may_be_number = old.target is None and "rip" not in old.operands
        if was is None or is_now is None:
            if not (base.is_resolved and new.is_resolved) or "rip" in old.operands:
                return None
            return not may_be_number or old.operands == now.operands
        is_number = may_be_number and old.operands == now.operands
        if was.is_symbol or is_now.is_symbol:
            if stable_name(was.name) == stable_name(is_now.name) and was.value != is_now.value:
                self.data[is_now.name] = was, is_now
            return is_number or bool(_places(was) & _places(is_now))
        if was.value == is_now.value or not was.value or not is_now.value:
            return True
        if base.literal(old_row, was) == new.literal(new_row, is_now):
            return True
        if old.mnemonic != "cmp" and is_text(was.value) and is_text(is_now.value):
            return False
        return self._is_no_literal(old, was, is_now) or (is_number and "[" not in old.operands)

    def _is_no_literal(self, instruction: Instruction, was: Datum, now: Datum) -> bool:
        """The end of an array, or its start less an index, points at whatever lies beside it."""
        offsets = [offset for _, offset in _places(was) & _places(now)]
        if effects(instruction, self._base.arch).loads:
            return "+" in instruction.operands.replace("rip +", "") and min(offsets, default=0) < 0
        return max(offsets, default=0) > 0


def _places(datum: Datum) -> set[tuple[str, int]]:
    """Its spellings as a symbol and an offset. An offset into code changes with that code."""
    own = [(datum.name, datum.offset)] * datum.is_symbol
    return {
        (stable_name(name), 0 if datum.is_code else offset)
        for name, offset in (*own, *datum.other_names)
    }
