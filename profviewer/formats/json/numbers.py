"""Turns the text of a JSON array of numbers into a numpy array, a piece at a time."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from profviewer.formats.json.decimals import EXACT, short_numbers
from profviewer.frozen import frozen

_COMMA, _SPACE, _ZERO = b", 0"
_BLANKS = b" \t\r\n"
_LOOK_FOR_BLANKS = 24  # letters, which hold the first comma between short numbers
_GROWTH = 4


@frozen()
class Numbers:
    """A JSON array of numbers and nulls. Among floats, NaN is null."""

    values: NDArray[Any]
    minus_one_is_null: bool = False  # if so, the values are integers and none is really negative

    def __len__(self) -> int:
        return len(self.values)

    def floats(self) -> NDArray[np.float64]:
        floats = self.values.astype(np.float64, copy=False)
        if self.minus_one_is_null:
            floats[self.values < 0] = np.nan
        return floats

    def tolist(self) -> list[Any]:
        values = self.values.tolist()
        if self.minus_one_is_null:
            return [None if value < 0 else value for value in values]
        if self.values.dtype.kind != "f":
            return values
        # Whole numbers may be indexes, which must not come back as floats.
        return [
            int(v) if v.is_integer() and abs(v) < EXACT else None if math.isnan(v) else v
            for v in values
        ]


class NumbersBuilder:
    """Joins pieces in the narrowest type that holds them all, without keeping them twice."""

    def __init__(self) -> None:
        self._values: NDArray[Any] = np.empty(0, np.int8)
        self._count = 0
        self._nulls = self._negatives = False

    def add(self, piece: Numbers) -> None:
        dtype = np.promote_types(self._values.dtype, piece.values.dtype)
        nulls = self._nulls or piece.minus_one_is_null
        if dtype.kind != "f" and not piece.minus_one_is_null:
            self._negatives = self._negatives or piece.values.min() < 0
        if nulls and self._negatives:
            dtype = np.dtype(np.float64)
        stop = self._count + len(piece)
        if dtype != self._values.dtype or stop > len(self._values):
            # Room that is never written costs no memory, and numpy asks for huge pages for it.
            held = _as(Numbers(self._values[: self._count], self._nulls), dtype)
            self._values = np.empty(_GROWTH * stop, dtype)
            self._values[: self._count] = held
        self._values[self._count : stop] = _as(piece, dtype)
        self._count, self._nulls = stop, nulls and dtype.kind != "f"

    def build(self) -> Numbers:
        self._values.resize(self._count, refcheck=False)
        return Numbers(self._values, self._nulls)


def _as(numbers: Numbers, dtype: np.dtype[Any]) -> NDArray[Any]:
    return numbers.floats() if dtype.kind == "f" else numbers.values.astype(dtype, copy=False)


def parse_numbers(text: bytes) -> Numbers | None:
    """Parse the items between commas. None unless all are null or numbers that fit."""
    return (
        _digits(text) or _nulls(text) or _short_numbers(_without_blanks(text)) or _any_numbers(text)
    )


def from_list(items: list[Any]) -> Numbers | None:
    """Convert numbers, booleans and nulls. None if there is anything else."""
    kinds = set(map(type, items))
    if kinds == {type(None)}:
        return _all_null(len(items))
    if kinds <= {int, bool}:
        try:
            return Numbers(np.fromiter(items, np.int64, len(items)))
        except OverflowError:
            pass
    if kinds <= {int, bool, float, type(None)}:
        return Numbers(np.array(items, np.float64))
    return None


def _digits(text: bytes) -> Numbers | None:
    if len(text) % 2 == 0 or text[:32:2].strip(b","):
        return None
    values = np.frombuffer(text, "<u2", offset=1) - np.uint16(_COMMA << 8 | _ZERO)
    return Numbers(values.astype(np.int8)) if values.max() < 10 else None


def _nulls(text: bytes) -> Numbers | None:
    count = len(text) // 5
    if text.startswith(b",null,") and text == b",null" * count + b",":
        return _all_null(count)
    return None


def _all_null(count: int) -> Numbers:
    return Numbers(np.full(count, -1, np.int8), minus_one_is_null=True)


def _without_blanks(text: bytes) -> bytes:
    """Take out the blanks that writers put after commas and at the end, if there are no others."""
    if min(text[:_LOOK_FOR_BLANKS]) > _SPACE:
        return text
    letters = np.frombuffer(text[:-1].rstrip(_BLANKS), np.uint8)
    is_blank = letters <= _SPACE
    if np.count_nonzero(is_blank[1:] & ~is_blank[:-1] & (letters[:-1] != _COMMA)):
        return text
    return text.translate(None, _BLANKS)


def _short_numbers(text: bytes) -> Numbers | None:
    if (values := short_numbers(text)) is None:
        return None
    return Numbers(values, values.dtype.kind != "f" and b"n" in text)


def _any_numbers(text: bytes) -> Numbers | None:
    # Every other kind of value holds a quote, a bracket, or the first letter of a boolean.
    if any(sign in text for sign in b'"[]{tf'):
        return None
    try:
        items = orjson.loads(b"[%b0]" % text[1:])
    except orjson.JSONDecodeError:
        return None
    values = np.fromiter(items, np.float64, len(items) - 1)
    largest = np.fmax.reduce(np.abs(values), initial=0)
    if largest >= EXACT:
        return None
    if b"." in text or b"e" in text or b"E" in text:
        return Numbers(values)
    nulls = np.isnan(values)
    if has_nulls := bool(nulls.any()):
        if (values < 0).any():
            return Numbers(values)
        values[nulls] = -1
    return Numbers(values.astype(np.int32 if largest < 2**31 else np.int64), has_nulls)
