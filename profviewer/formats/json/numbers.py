"""Turns the text of a JSON array of numbers into a numpy array, a piece at a time."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from profviewer.frozen import frozen

_COMMA, _POINT, _ZERO = b",.0"
_GROWTH = 4
_EXACT = 2**53  # floats hold every integer below this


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
            int(v) if v.is_integer() and abs(v) < _EXACT else None if math.isnan(v) else v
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
    """Parse items that each end in a comma. None unless all are null or numbers that fit."""
    return _digits(text) or _nulls(text) or _short_numbers(text) or _any_numbers(text)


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
    if len(text) % 2 or text[1:32:2].strip(b","):
        return None
    values = np.frombuffer(text, "<u2") - np.uint16(_COMMA << 8 | _ZERO)
    return Numbers(values.astype(np.int8)) if values.max() < 10 else None


def _nulls(text: bytes) -> Numbers | None:
    count = len(text) // 5
    if text.startswith(b"null,") and text == b"null," * count:
        return _all_null(count)
    return None


def _all_null(count: int) -> Numbers:
    return Numbers(np.full(count, -1, np.int8), minus_one_is_null=True)


_MOST_DIGITS = 8
_POWERS = 10.0 ** np.arange(_MOST_DIGITS + 1)


def _short_numbers(text: bytes) -> Numbers | None:
    """Parse nulls, and unsigned numbers with up to 8 digits on each side of any point."""
    if b" " in text or b"-" in text:
        return None
    padded = np.frombuffer(b"0," * (_MOST_DIGITS // 2) + text, np.uint8)
    digits = padded - np.uint8(_ZERO)
    is_digit, is_comma, has_points = digits < 10, padded == _COMMA, b"." in text
    # A group of digits, or a null, ends at a comma or a point.
    is_end = is_comma | (padded == _POINT) if has_points else is_comma
    ends = is_end[_MOST_DIGITS:].nonzero()[0]
    nulls = ends[:0]
    if b"n" in text:
        nulls = (~is_digit[_MOST_DIGITS - 1 :].take(ends)).nonzero()[0]
        if (padded[ends[nulls, None] + np.arange(3, 9)] != list(b",null,")).any():
            return None
    if (
        np.count_nonzero(is_digit[_MOST_DIGITS:]) + len(ends) + 4 * len(nulls) != len(text)
        or np.count_nonzero(is_end[:-1] & is_end[1:])
        or np.count_nonzero(
            is_comma[_MOST_DIGITS - 1 : -2]
            & (digits[_MOST_DIGITS:-1] == 0)
            & is_digit[_MOST_DIGITS + 1 :]
        )
        or (values := _groups(digits, is_digit, ends)) is None
    ):
        return None  # another character, an empty group, a leading zero or too many digits
    values[nulls] = -1
    if has_points:
        return _with_points(values, ends, padded[_MOST_DIGITS:].take(ends) == _POINT)
    return Numbers(values, minus_one_is_null=len(nulls) > 0)


def _groups(
    digits: NDArray[Any], is_digit: NDArray[Any], ends: NDArray[Any]
) -> NDArray[Any] | None:
    """Return the value of the digits before each end. None if there are too many."""
    # Each place gets the value of its last two digits, then four, and whether it has so many.
    one = digits * is_digit.view(np.uint8)
    two = one[:-1] * is_digit[1:].view(np.uint8)
    two *= np.uint8(10)
    two += one[1:]
    has_two = is_digit[1:] & is_digit[:-1]
    four = (two[:-2] * has_two[2:].view(np.uint8)).astype(np.uint16)
    four *= np.uint16(100)
    four += two[2:]
    has_four = has_two[2:] & has_two[:-2]
    has_five = has_four[4:] & is_digit[3:-4]
    values = four[4:].take(ends, mode="clip").astype(np.int32)
    if has_five.any():
        if np.count_nonzero(has_five[1:] & has_four[:-5]):
            return None
        higher = four.take(ends, mode="clip") * has_five.take(ends, mode="clip")
        values += higher * np.int32(10_000)
    return values


def _with_points(
    groups: NDArray[Any], ends: NDArray[Any], is_point: NDArray[Any]
) -> Numbers | None:
    """Join whole parts and fractions. One division of exact integers rounds as a parser must."""
    if np.count_nonzero(is_point[1:] & is_point[:-1]):
        return None
    points = is_point.nonzero()[0]
    scale = _POWERS.take((ends[1:] - ends[:-1]).take(points) - 1)
    scaled = groups.take(points) * scale + groups[1:].take(points)
    if scaled.max() >= _EXACT:
        return None
    if 2 * len(points) == len(groups):
        return Numbers(scaled / scale)
    values = Numbers(groups, minus_one_is_null=True).floats()
    values[points] = scaled / scale
    return Numbers(values.compress(np.append(True, ~is_point[:-1])))


def _any_numbers(text: bytes) -> Numbers | None:
    # Every other kind of value holds a quote, a bracket, or the first letter of a boolean.
    if any(sign in text for sign in b'"[]{tf'):
        return None
    try:
        items = orjson.loads(b"[%b0]" % text)
    except orjson.JSONDecodeError:
        return None
    values = np.fromiter(items, np.float64, len(items) - 1)
    largest = np.fmax.reduce(np.abs(values), initial=0)
    if largest >= _EXACT:
        return None
    if b"." in text or b"e" in text or b"E" in text:
        return Numbers(values)
    nulls = np.isnan(values)
    if has_nulls := bool(nulls.any()):
        if (values < 0).any():
            return Numbers(values)
        values[nulls] = -1
    return Numbers(values.astype(np.int32 if largest < 2**31 else np.int64), has_nulls)
