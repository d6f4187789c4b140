"""How DWARF encodes attribute values, and the few attributes that we read."""

from __future__ import annotations

from typing import Any

from profviewer.symbols.binary.cursor import Cursor

NAME, STMT_LIST, LOW_PC, HIGH_PC, COMP_DIR = 0x03, 0x10, 0x11, 0x12, 0x1B
ABSTRACT_ORIGIN, SPECIFICATION, RANGES, CALL_FILE, CALL_LINE = 0x31, 0x47, 0x55, 0x58, 0x59
LINKAGE_NAME, STR_OFFSETS_BASE, ADDR_BASE, RNGLISTS_BASE, DWO_NAME = 0x6E, 0x72, 0x73, 0x74, 0x76
PRODUCER, GNU_DWO_ID, GNU_RANGES_BASE = 0x25, 0x2131, 0x2132
STANDARD_NAMES = {0x2007: LINKAGE_NAME, 0x2130: DWO_NAME, 0x2133: ADDR_BASE}
"""Attributes that were extensions before they were standardised."""

ADDRESS, STRING, STRP, REF_ADDR, LINE_STRP = 0x01, 0x08, 0x0E, 0x10, 0x1F
IMPLICIT_CONST, RNGLISTX = 0x21, 0x23
ADDRESS_INDEXES = frozenset({0x1B, 0x29, 0x2A, 0x2B, 0x2C, 0x1F01})
STRING_INDEXES = frozenset({0x1A, 0x25, 0x26, 0x27, 0x28, 0x1F02})
SHARED_STRINGS = frozenset({0x1D, 0x1F21})  # in the file that dwz shares among binaries
SHARED_REFERENCES = frozenset({0x1C, 0x24, 0x1F20})
LOCAL_REFERENCES = frozenset({0x11, 0x12, 0x13, 0x14, 0x15})

_SIGNED, _INDIRECT = 0x0D, 0x16
_UNSIGNED = frozenset({0x0F, 0x15, 0x1A, 0x1B, 0x22, 0x23, 0x1F01, 0x1F02})
_BLOCK_LENGTHS = {0x03: 2, 0x04: 4, 0x0A: 1, 0x09: 0, 0x18: 0}  # 0: a variable-length number
_OFFSETS = (STRP, REF_ADDR, 0x17, 0x1D, LINE_STRP, 0x1F20, 0x1F21)
_BY_SIZE = {
    0: (0x19, IMPLICIT_CONST),
    1: (0x0B, 0x0C, 0x11, 0x25, 0x29),
    2: (0x05, 0x12, 0x26, 0x2A),
    3: (0x27, 0x2B),
    4: (0x06, 0x13, 0x1C, 0x28, 0x2C),
    8: (0x07, 0x14, 0x20, 0x24),
    16: (0x1E,),
}
_FIXED = {form: size for size, forms in _BY_SIZE.items() for form in forms}

Value = tuple[int, Any]
"""A form, and a number, text or block."""


def number(value: Value) -> int:
    """Return a value that must be a number. A damaged file may give it any form."""
    if type(value[1]) is not int:
        raise ValueError(f"a DWARF attribute has the form {value[0]:#x}, which is not a number")
    return value[1]


def fixed_sizes(version: int, address_size: int, offset_size: int) -> dict[int, int]:
    sizes = _FIXED | dict.fromkeys(_OFFSETS, offset_size) | {ADDRESS: address_size}
    return sizes | {REF_ADDR: address_size} if version == 2 else sizes


def read_value(cursor: Cursor, form: int, sizes: dict[int, int]) -> Value:
    if form == _INDIRECT:
        form = cursor.unsigned()
    if form in sizes:
        return form, cursor.number(sizes[form])
    if form in _UNSIGNED:
        return form, cursor.unsigned()
    if form == STRING:
        return form, cursor.string()
    if form == _SIGNED:
        return form, cursor.signed()
    if form not in _BLOCK_LENGTHS:
        raise ValueError(f"unknown DWARF form {form:#x}")
    width = _BLOCK_LENGTHS[form]
    return form, cursor.take(cursor.number(width) if width else cursor.unsigned())
