"""Parses the numbers that fill most of a profile, all at once, with a few passes of numpy.

A *group* is the digits between two separators, which are commas and points. Each is first read as
if it were hexadecimal, into a 32-bit *word*: "1234" becomes 0x1234. Three steps then correct it.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

EXACT = 2**53
"""Floats hold every integer below this."""

_COMMA, _POINT, _ZERO, _NINE = b",.09"
_MOST_DIGITS = 8
_POWERS = 10.0 ** np.arange(_MOST_DIGITS + 1)
_NULL_WORD = 0xE5CC  # the low halves of the letters of null


def short_numbers(text: bytes) -> NDArray[Any] | None:
    """Parse the items between commas: nulls, and unsigned numbers with groups up to 8 long.

    Null is -1, or NaN if any number has a point. Returns None if there is anything else.
    """
    letters = np.frombuffer(text, np.uint8)
    if letters.min() < _COMMA or b"-" in text or b"/" in text:
        return None
    separators = (letters < _ZERO).nonzero()[0]
    # Bytes are the quickest to compute with, and will do if no group is 256 long.
    if _longest_stretch(separators) > 0xFF:
        return None
    places = separators.astype(np.uint8)
    lengths = places[1:] - places[:-1] - 1
    if np.count_nonzero(lengths - 1 >= _MOST_DIGITS):  # a length of 0 wraps around
        return None
    words = _eight_letters(text, separators[:-1], places[:-1])
    zero_leads = (words < 0x1000_0000) & (lengths > 1)
    words >>= (32 - 4 * lengths).astype(np.uint32)
    nulls = separators[:0]
    if letters.max() > _NINE:
        nulls = (words == _NULL_WORD).nonzero()[0]
        if not _are_all_nulls(text, separators.take(nulls)):
            return None
    is_point = None
    if b"." in text:
        is_point = letters.take(separators) == _POINT
        zero_leads &= ~is_point[:-1]
    if np.count_nonzero(zero_leads):
        return None
    values = _values(words)
    values[nulls] = -1
    return (
        values if is_point is None else _with_points(values, lengths, is_point[1:], len(nulls) > 0)
    )


def _longest_stretch(separators: NDArray[Any]) -> int:
    """Return the most letters that 16 groups take."""
    some = separators[::16]
    return max((some[1:] - some[:-1]).max(initial=0), separators[-1] - some[-1])


def _eight_letters(text: bytes, after: NDArray[Any], low_bytes: NDArray[Any]) -> NDArray[np.uint32]:
    """Return the low halves of the eight letters after each of these places, as a word."""
    pairs = np.frombuffer(text, "<u2", len(text) // 2) & 0x0F0F
    pairs *= 0x1001  # puts both halves in the upper byte
    pairs >>= 8
    packed = np.empty(len(pairs) + 8, np.uint8)
    packed[: len(pairs)] = pairs
    # numpy is slow to gather what is not aligned. These rows of 16 letters start 8 letters apart,
    # so that one of them has the whole word.
    rows = np.ndarray(len(pairs) // 4 + 1, ">u8", packed, strides=4).astype(np.uint64)
    words = rows.take(after >> 3)
    words >>= (28 - 4 * (low_bytes & 7)).astype(np.uint64)
    return words.astype(np.uint32)


def _are_all_nulls(text: bytes, after: NDArray[Any]) -> bool:
    """Whether a null follows each of these places, and all else is digits and separators."""
    if np.count_nonzero(np.frombuffer(text, np.uint8) > _NINE) != 4 * len(after):
        return False
    fours = np.ndarray(len(text) - 4, "<u4", text, 1, 1)
    return bool((fours[after] == int.from_bytes(b"null", "little")).all())


def _values(words: NDArray[Any]) -> NDArray[np.int32]:
    """In each two digits, then four, then eight, take off what the upper half counts too much."""
    for dtype, half, power in (np.uint8, 4, 10), (np.uint16, 8, 100), (np.uint32, 16, 10_000):
        both: NDArray[Any] = words.view(dtype)
        excess = both >> half
        excess *= (1 << half) - power
        both -= excess
    return words.view(np.int32)


def _with_points(
    groups: NDArray[Any], lengths: NDArray[Any], is_point: NDArray[Any], has_nulls: bool
) -> NDArray[np.float64] | None:
    """Join whole parts and fractions. One division of exact integers rounds as a parser must."""
    if np.count_nonzero(is_point[1:] & is_point[:-1]):
        return None
    all_have_points = 2 * np.count_nonzero(is_point) == len(groups)
    points = slice(None, None, 2) if all_have_points else is_point.nonzero()[0]
    whole, fraction, scale = groups[points], groups[1:][points], _POWERS.take(lengths[1:][points])
    if has_nulls and min(whole.min(), fraction.min()) < 0:
        return None
    joined = whole * scale
    joined += fraction
    if joined.max() >= EXACT:
        return None
    joined /= scale
    if all_have_points:
        return joined
    values = np.where(groups < 0, np.nan, groups) if has_nulls else groups.astype(np.float64)
    values[points] = joined
    return values.compress(np.append(True, ~is_point[:-1]))
