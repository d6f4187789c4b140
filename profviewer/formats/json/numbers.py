"""Turns the text of a JSON array of numbers into a numpy array, a piece at a time."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

_COMMA, _ZERO = b",0"
_EXACT = 2**53  # floats hold every integer below this


@dataclass(frozen=True)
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
        self._bytes = bytearray()
        self._dtype: np.dtype[Any] = np.dtype(np.int8)
        self._nulls = self._negatives = False

    def add(self, piece: Numbers) -> None:
        dtype = np.promote_types(self._dtype, piece.values.dtype)
        nulls = self._nulls or piece.minus_one_is_null
        if dtype.kind != "f" and not piece.minus_one_is_null:
            self._negatives = self._negatives or piece.values.min() < 0
        if nulls and self._negatives:
            dtype = np.dtype(np.float64)
        if dtype != self._dtype:
            self._bytes = bytearray(_as(self.build(), dtype).data)
        self._bytes += _as(piece, dtype).data
        self._dtype, self._nulls = dtype, nulls and dtype.kind != "f"

    def build(self) -> Numbers:
        return Numbers(np.frombuffer(self._bytes, self._dtype), self._nulls)


def _as(numbers: Numbers, dtype: np.dtype[Any]) -> NDArray[Any]:
    return numbers.floats() if dtype.kind == "f" else numbers.values.astype(dtype, copy=False)


def parse_numbers(text: bytes) -> Numbers | None:
    """Parse items that each end in a comma. None unless all are null or numbers that fit."""
    return _digits(text) or _nulls(text) or _short_integers(text) or _any_numbers(text)


def from_list(items: list[Any]) -> Numbers | None:
    """Convert numbers, booleans and nulls. None if there is anything else."""
    kinds = set(map(type, items))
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
        return Numbers(np.full(count, -1, np.int8), minus_one_is_null=True)
    return None


# By an item's size with its comma: which of the 8 bytes before the comma are the item's, and the
# least value that it can have without a leading zero.
_MASKS = np.array([0] + [(1 << 64) - (1 << 64 - 8 * digits) for digits in range(9)], np.uint64)
_LEAST = np.array([0, 1, 0] + [10**digits for digits in range(1, 8)], np.int32)
_ZEROS = np.uint64(0x3030303030303030)
_NULL = np.uint64(int.from_bytes(b"0000null", "little")) ^ _ZEROS


def _short_integers(text: bytes) -> Numbers | None:
    """Parse nulls and unsigned integers of up to 8 digits, each as one 64-bit word."""
    if b"." in text or b" " in text or b"-" in text:
        return None
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == _COMMA)
    sizes = np.empty_like(ends)
    sizes[0] = ends[0] + 1
    np.subtract(ends[1:], ends[:-1], out=sizes[1:])
    if sizes.max() > 9:
        return None
    words = np.ndarray(len(text), "<u8", bytes(8) + text, strides=(1,))[ends]
    words ^= _ZEROS
    words &= _MASKS.take(sizes, mode="clip")
    nulls = np.flatnonzero(words == _NULL) if b"n" in text else ends[:0]
    nulls = nulls[sizes[nulls] == 5]
    words[nulls] = sizes[nulls] = 0
    if words.view(np.uint8).max() > 9:
        return None
    # Each step joins neighbouring groups: digits into pairs, pairs into fours, fours into one.
    words *= np.uint64(10 << 8 | 1)
    words >>= np.uint64(8)
    words &= np.uint64(0x00FF00FF00FF00FF)
    words *= np.uint64(100 << 16 | 1)
    words >>= np.uint64(16)
    words &= np.uint64(0x0000FFFF0000FFFF)
    words *= np.uint64(10000 << 32 | 1)
    words >>= np.uint64(32)
    values = words.astype(np.int32)
    if (values < _LEAST.take(sizes, mode="clip")).any():
        return None
    values[nulls] = -1
    return Numbers(values, minus_one_is_null=len(nulls) > 0)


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
