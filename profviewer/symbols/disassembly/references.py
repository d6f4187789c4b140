"""Names for the data that instructions refer to: a variable, a string or a constant."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np

from profviewer.symbols.base import Datum
from profviewer.symbols.disassembly.decode import operations
from profviewer.symbols.disassembly.instruction import Effects, Flow, Instruction
from profviewer.system.patterns import lazy_pattern

_TEXT = lazy_pattern(r"[^\0-\x06\x0e-\x1a\x1c-\x1f\x7f\ufffd]*")
_FLOATS = {"f16": "<f2", "f32": "<f4", "f64": "<f8"}
_IMMEDIATE = lazy_pattern(r"(?:^|\$|, )(-?0x[0-9a-f]+)(?=$|,)")
_INDEXED = lazy_pattern(r"\*[248]|, [248]\)")
_SMALL_NUMBER = lazy_pattern(r", #?(0x[0-9a-f]{1,2}|\d)$|^\$(0x[0-9a-f]{1,2}|\d),")
_SHORTEST_UNENDED_TEXT = 4


class DataKind(Enum):
    """What is known of the data. The text of the first four does not depend on where it lies."""

    SYMBOL = "symbol"  # `_PyRuntime+0x28b2c`
    STRING = "string"  # `"%s\n"`; with `…` after it where its end is not known, as in Rust
    CONSTANT = "constant"  # `0.5`, `{1, 2, 3, 4}`, `4 × 0xff`
    TABLE = "table"  # `jump table`
    SECTION = "section"  # `.rodata+0x1c40`


class DataName(NamedTuple):
    """What an instruction refers to."""

    kind: DataKind
    text: str


def name_data(
    instructions: Sequence[Instruction],
    arch: str,
    find: Callable[[Sequence[int]], Sequence[Datum | None]],
    base: int = 0,
) -> dict[int, DataName]:
    """Name, by row, what one symbol's instructions refer to. `base` is that of their `Code`."""
    rows = {row: i.refers_to for row, i in enumerate(instructions) if i.refers_to is not None}
    addresses = sorted(set(rows.values()))
    data = dict(zip(addresses, find(addresses), strict=True))
    starts = {instruction.address for instruction in instructions}
    names = {}
    for row, address in rows.items():
        if (datum := data[address]) is None:
            continue
        if _is_jump_table(datum, address, base, starts):
            names[row] = DataName(DataKind.TABLE, "jump table")
        elif name := _name(instructions[row], arch, datum, address + base):
            is_unended = name.kind is DataKind.STRING and name.text.endswith("…")
            names[row] = (
                _cut_to_length(name, datum, instructions[row + 1 : row + 4]) if is_unended else name
            )
    return names


def _is_jump_table(datum: Datum, address: int, base: int, starts: set[int]) -> bool:
    """Whether it lists places in this function, as offsets from itself or as addresses."""
    if datum.is_symbol or len(datum.content) < 32:
        return False
    offsets, pointers = (struct.unpack_from(form, datum.content) for form in ("<4i", "<4q"))
    readings = [address + at in starts for at in offsets], [p - base in starts for p in pointers]
    # Some cases may lie in the function's cold part; but a short string may come before a table.
    return any(sum(hits) >= 2 and (hits[0] or not _string(datum.content)) for hits in readings)


def _name(instruction: Instruction, arch: str, datum: Datum, value: int) -> DataName | None:
    place = datum.name + (f"+{datum.offset:#x}" if datum.offset else "")
    is_immediate = f"{value:#x}" in _IMMEDIATE.findall(instruction.operands)
    if datum.is_symbol:
        # A plain number can fall inside a symbol, but seldom on a field or a function's start.
        is_chance = is_immediate and datum.offset and (datum.is_code or value % 4)
        return None if is_chance else DataName(DataKind.SYMBOL, place)
    if datum.content and instruction.flow is Flow.NEXT:
        (does,) = operations([instruction], arch)
        if does.loads and not is_immediate:
            is_whole = 0 < does.memory_bytes <= len(datum.content)
            if is_whole and not _INDEXED.search(instruction.operands):
                return DataName(DataKind.CONSTANT, _constant(datum.content, does))
        elif text := _string(datum.content):
            return DataName(DataKind.STRING, text)
    return None if is_immediate else DataName(DataKind.SECTION, place)


def _string(content: bytes) -> str | None:
    whole, end, _ = content.partition(b"\0")
    decoded = whole.decode(errors="replace")
    text = _TEXT.match(decoded)[0]  # type: ignore[index]
    is_ended = bool(end) and text == decoded
    # Small numbers look like strings of one character, or of none.
    is_number = len(whole) < 2 and content[len(whole) : 4].count(0) > 2
    if is_number or (not is_ended and len(text) < _SHORTEST_UNENDED_TEXT):
        return None
    escaped = repr(text + "'\"")[1:-4].replace("\\'", "'").replace('"', '\\"')
    return f'"{escaped}"' + "…" * (not is_ended)


def _cut_to_length(name: DataName, datum: Datum, following: Sequence[Instruction]) -> DataName:
    """Rust and Go keep strings end to end, and load a string's length just after its address."""
    moves = (_SMALL_NUMBER.search(i.operands) for i in following if i.mnemonic.startswith("mov"))
    length = next((int(match[1] or match[2], 0) for match in moves if match), 0)
    text = _string(datum.content[:length])
    return name._replace(text=text) if text else name


def _constant(content: bytes, does: Effects) -> str:
    content = content[: does.memory_bytes]
    values = _floats(content, does) or _integers(content, does.element)
    if len(set(values)) == 1:
        return values[0] if len(values) == 1 else f"{len(values)} × {values[0]}"
    return "{" + ", ".join(values) + "}"


def _floats(content: bytes, does: Effects) -> list[str]:
    """Moves and masks carry any bits whatever their name says, so only likely floats count."""
    if does.element not in _FLOATS or len(content) % np.dtype(_FLOATS[does.element]).itemsize:
        return []
    values = np.frombuffer(content, _FLOATS[does.element])
    sizes = np.abs(values[values != 0]).tolist()
    is_likely = does.computes or len(values) == 1 or all(1e-20 < size < 1e20 for size in sizes)
    is_mask = np.isnan(values).any() or (not sizes and len(values) > 1)
    return [str(value) for value in values] if is_likely and not is_mask else []


def _integers(content: bytes, element: str) -> list[str]:
    width = int(element.lstrip("bfi") or 32) // 8
    width = width if len(content) % width == 0 else len(content)
    parts = (content[at : at + width] for at in range(0, len(content), width))
    numbers = (int.from_bytes(part, "little") for part in parts)
    return [str(number) if number < 10 else f"{number:#x}" for number in numbers]
