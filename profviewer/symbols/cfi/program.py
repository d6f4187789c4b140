"""Runs a function's call frame instructions, which give a row of rules for each stretch of it."""

from __future__ import annotations

import functools
from typing import NamedTuple

from profviewer.model.code_files import CFA, Value
from profviewer.symbols.binary.cursor import Cursor
from profviewer.symbols.binary.frame_entries import Common


class Expression(NamedTuple):
    code: bytes
    is_address: bool  # of the value, and not the value itself


Rule = Value | Expression | None
"""None means that the value is lost."""


Row = tuple[Rule, dict[int, Rule]]
"""The rules of the CFA and of the registers. A register that is not listed keeps its value."""

_value = functools.lru_cache(1024)(Value)  # a few recur, and finding one beats making it

_ADVANCE, _OFFSET, _RESTORE = 1, 2, 3  # in an instruction's top two bits
_ADVANCE_SIZES = {0x02: 1, 0x03: 2, 0x04: 4}
_CFA_OFFSET = 0x0E
_MOST_REGISTERS = 128


def rows_of(start: int, common: Common, program: bytes) -> tuple[list[int], list[Row]]:
    """Return where each row starts, and the rows. One after an unknown instruction has no CFA."""
    machine = _Machine(start, common)
    machine.run(common.program)
    machine.initial = machine.registers
    return machine.run(program)


class _Machine:
    def __init__(self, start: int, common: Common) -> None:
        self._address, self._common = start, common
        self._cfa: Rule = None
        self.registers: dict[int, Rule] = {}  # replaced and never changed, so rows share it
        self.initial = self.registers
        self._remembered: list[Row] = []

    def run(self, program: bytes) -> tuple[list[int], list[Row]]:
        cursor, starts, rows = Cursor(program, 0, "<"), [self._address], []
        while cursor.at < len(program):
            code = program[cursor.at]
            cursor.at += 1
            kind = code >> 6
            if kind == _ADVANCE or code in _ADVANCE_SIZES:
                rows.append((self._cfa, self.registers))
                steps = code & 63 if kind else cursor.number(_ADVANCE_SIZES[code])
                self._address += steps * self._common.code_factor
                starts.append(self._address)
            elif code == _CFA_OFFSET:  # by far the commonest of the others
                self._move_cfa(None, cursor.unsigned())
            elif kind == _OFFSET:
                self._set(code & 63, self._slot(cursor.unsigned()))
            elif kind == _RESTORE:
                self._restore(code & 63, self.initial)
            elif code and not self._other(code, cursor):
                self._cfa = None
                break
        return starts, [*rows, (self._cfa, self.registers)]

    def _slot(self, factored: int, *, is_loaded: bool = True) -> Value:
        return _value(CFA, factored * self._common.data_factor, is_loaded)

    def _set(self, register: int, rule: Rule) -> None:
        if register < _MOST_REGISTERS:
            self.registers = self.registers | {register: rule}

    def _restore(self, register: int, source: dict[int, Rule]) -> None:
        self.registers = self.registers.copy()
        self.registers.pop(register, None)
        if register in source:
            self.registers[register] = source[register]

    def _move_cfa(self, base: int | None = None, offset: int | None = None) -> None:
        cfa = self._cfa if isinstance(self._cfa, Value) else Value(0, 0)
        self._cfa = _value(
            cfa.base if base is None else base, cfa.offset if offset is None else offset
        )

    def _other(self, code: int, cursor: Cursor) -> bool:
        """Carry out a `DW_CFA_*` that has its operands after it. False if it is unknown."""
        unsigned, signed, factor = cursor.unsigned, cursor.signed, self._common.data_factor
        match code:
            case 0x0A:  # remember_state
                self._remembered.append((self._cfa, self.registers))
            case 0x0B:  # restore_state
                self._cfa, self.registers = self._remembered.pop()
            case 0x0C:  # def_cfa
                self._move_cfa(base=unsigned(), offset=unsigned())
            case 0x0D:  # def_cfa_register
                self._move_cfa(base=unsigned())
            case 0x12:  # def_cfa_sf
                self._move_cfa(base=unsigned(), offset=signed() * factor)
            case 0x13:  # def_cfa_offset_sf
                self._move_cfa(offset=signed() * factor)
            case 0x0F:  # def_cfa_expression
                self._cfa = Expression(cursor.take(unsigned()), is_address=False)
            case 0x05 | 0x11:  # offset_extended, and its signed form
                self._set(unsigned(), self._slot(unsigned() if code == 0x05 else signed()))
            case 0x2F:  # GNU_negative_offset_extended
                self._set(unsigned(), self._slot(-unsigned()))
            case 0x14 | 0x15:  # val_offset, and its signed form
                register, offset = unsigned(), unsigned() if code == 0x14 else signed()
                self._set(register, self._slot(offset, is_loaded=False))
            case 0x06 | 0x08:  # restore_extended, same_value
                self._restore(unsigned(), self.initial if code == 0x06 else {})
            case 0x07:  # undefined
                self._set(unsigned(), None)
            case 0x09:  # register
                self._set(unsigned(), Value(unsigned(), 0))
            case 0x10 | 0x16:  # expression, val_expression
                self._set(unsigned(), Expression(cursor.take(unsigned()), code == 0x10))
            case 0x2E:  # GNU_args_size
                unsigned()
            case 0x2C | 0x2D:  # AArch64's signing of the return address, which is always masked
                pass
            case _:
                return False
        return True
