"""Reduces the DWARF expressions of unwind data to a `Value`, without the registers' contents.

Those in use are few: a slot of a signal's context or of a realigned stack, and a PLT's, which
depends only on the address.
"""

from __future__ import annotations

import operator
from collections.abc import Callable

from profviewer.model.code_files import Value
from profviewer.symbols.binary.cursor import Cursor

_DEREF, _CONSTU, _CONSTS, _DUP, _DROP = 0x06, 0x10, 0x11, 0x12, 0x13
_MINUS, _PLUS, _PLUS_CONSTANT, _LITERALS, _REGISTERS, _BREGX = 0x1C, 0x22, 0x23, 0x30, 0x70, 0x92
_FIXED_CONSTANTS = range(0x08, 0x10)  # of 1, 2, 4 and 8 bytes, each unsigned and then signed
_ON_NUMBERS: dict[int, Callable[[int, int], int]] = {
    0x1A: operator.and_,
    _MINUS: operator.sub,
    0x1E: lambda a, b: a * b & 2**64 - 1,
    0x21: operator.or_,
    _PLUS: operator.add,
    0x24: lambda a, b: a << (b & 63) & 2**64 - 1,
    0x25: lambda a, b: a >> (b & 63),
    0x29: operator.eq,
    0x2A: operator.ge,
    0x2B: operator.gt,
    0x2C: operator.le,
    0x2D: operator.lt,
    0x2E: operator.ne,
}

Term = int | Value


def reduced(expression: bytes, start: list[Term], pc_register: int, pc: int) -> Value | None:
    """Evaluate with `start` on the stack. None if the result has no such simple form."""
    cursor, stack = Cursor(expression, 0, "<"), list(start)
    while cursor.at < len(expression):
        code = cursor.number(1)
        term: Term | None
        if _REGISTERS <= code < _REGISTERS + 32 or code == _BREGX:
            register = cursor.unsigned() if code == _BREGX else code - _REGISTERS
            term = _plus(pc if register == pc_register else Value(register, 0), cursor.signed())
        elif code == _DROP:
            stack.pop()
            continue
        else:
            term = _operation(code, cursor, stack)
        if term is None:
            return None
        stack.append(term)
    return stack[-1] if stack and isinstance(stack[-1], Value) else None


def loaded(value: Term | None) -> Value | None:
    """Return the word at an address."""
    if not isinstance(value, Value) or value.is_loaded:
        return None
    return value._replace(is_loaded=True)


def _operation(code: int, cursor: Cursor, stack: list[Term]) -> Term | None:
    if _LITERALS <= code < _LITERALS + 32:
        return code - _LITERALS
    if code in _FIXED_CONSTANTS:
        size = 1 << (code - _FIXED_CONSTANTS.start >> 1)
        return int.from_bytes(cursor.take(size), "little", signed=bool(code & 1))
    if code in (_CONSTU, _CONSTS):
        return cursor.unsigned() if code == _CONSTU else cursor.signed()
    if code == _DUP:
        return stack[-1]
    if code == _DEREF:
        return loaded(stack.pop())
    if code == _PLUS_CONSTANT:
        return _plus(stack.pop(), cursor.unsigned())
    if code not in _ON_NUMBERS:
        return None
    right, left = stack.pop(), stack.pop()
    if isinstance(left, int) and isinstance(right, int):
        return int(_ON_NUMBERS[code](left, right))
    if isinstance(right, int) and code in (_PLUS, _MINUS):
        return _plus(left, right if code == _PLUS else -right)
    return _plus(right, left) if isinstance(left, int) and code == _PLUS else None


def _plus(term: Term, number: int) -> Term:
    if isinstance(term, int):
        return term + number
    if term.is_loaded:
        return term._replace(addend=term.addend + number)
    return term._replace(offset=term.offset + number)
