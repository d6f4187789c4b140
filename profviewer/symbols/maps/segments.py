"""A source map's `mappings`, decoded with numpy."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator

import numpy as np

from profviewer.errors import ProfileError
from profviewer.frozen import frozen
from profviewer.model.table import NONE, Bools, Ints, Table, column

_BASE64 = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"
_MORE, _COMMA, _SEMICOLON, _INVALID = 32, 64, 65, 66
_DIGITS = bytes(
    found if (found := f"{_BASE64},;".find(chr(byte))) >= 0 else _INVALID for byte in range(256)
)
_SEPARATOR = re.compile("[,;]")
_PIECE = 1 << 18  # characters; small enough for the processor's cache
_MAX_DIGITS = 7  # which hold 32 bits


@frozen(eq=False, kw_only=True)
class Segments(Table):
    """Stretches of generated text, in order, and where each came from. All count from 0."""

    start: Ints = column(np.int64)  # see `place`
    source: Ints = column()  # NONE for code that the compiler made up
    line: Ints = column()
    name: Ints = column()
    column: Ints = column()


def place(line: Ints, column: Ints | int) -> Ints:
    """Pack a line and a column into one number, which sorts as they do."""
    return (line.astype(np.int64) << 32) + column


def decode(mappings: str, source_count: int, name_count: int) -> Segments:
    """Raises ProfileError for text that is no mappings."""
    reader = _SegmentReader(source_count, name_count)
    return Segments.concat([reader.add(piece) for piece in _pieces(mappings)])


def _pieces(mappings: str) -> Iterator[bytes]:
    """Yield whole segments, the last of each piece with a separator after it."""
    start = 0
    while found := _SEPARATOR.search(mappings, start + _PIECE):
        yield mappings[start : (start := found.end())].encode(errors="replace")
    yield mappings[start:].encode(errors="replace") + b";"


class _SegmentReader:
    """Each number is a difference from the segment before, so it carries their sums along."""

    def __init__(self, source_count: int, name_count: int) -> None:
        self._limits = (source_count, 2**31 - 1, 2**31 - 1, name_count)
        self._sums = [0, 0, 0, 0]
        self._line = self._column = 0

    def add(self, piece: bytes) -> Segments:
        digits = np.frombuffer(piece.translate(_DIGITS), np.uint8)
        if digits.max() == _INVALID:
            raise ProfileError("its mappings hold a character that is not Base64")
        numbers, is_separator = _numbers(digits)
        ends = np.flatnonzero(is_separator)
        first = np.append(0, ends[:-1] + 1)
        count = ends - first
        if ((count == 2) | (count == 3) | (count > 5)).any():
            raise ProfileError("a segment of its mappings has the wrong number of fields")
        start = self._starts(numbers[first] * (count > 0), numbers[ends] != 0)
        used = count > 0
        first, count = first[used], count[used]
        source, line, column, name = (
            self._field(field, numbers.take(first + field + 1, mode="clip"), count > field + 1)
            for field in range(4)
        )
        return Segments(start=start[used], source=source, line=line, column=column, name=name)

    def _starts(self, steps: Ints, ends_line: Bools) -> Ints:
        """Generated columns start again on each line."""
        sums = self._column + np.cumsum(steps)
        lines_before: Ints = np.cumsum(ends_line) - ends_line
        column = sums - np.append(0, sums[ends_line])[lines_before]
        if column.min() < 0 or column.max() >= 2**31:
            raise ProfileError("a column in its mappings is out of range")
        start = place(lines_before + self._line, column)
        self._line += int(np.count_nonzero(ends_line))
        self._column = 0 if ends_line[-1] else column.item(-1)
        return start

    def _field(self, field: int, steps: Ints, present: Bools) -> Ints:
        sums = self._sums[field] + np.cumsum(steps * present)
        self._sums[field] = sums.item(-1) if len(sums) else self._sums[field]
        # Compilers do write the odd negative position. Such a segment tells nothing.
        is_sound = present & (sums >= 0) & (sums < self._limits[field])
        return np.where(is_sound, sums, NONE).astype(np.int32)


def _numbers(digits: Ints) -> tuple[Ints, Bools]:
    """Return the Base64 VLQ numbers and the separators, in order. A semicolon is 1, a comma 0."""
    last = np.flatnonzero(digits & _MORE == 0)
    top = digits[last]
    is_separator = top >= _COMMA
    numbers = (top & 31).astype(np.int64)
    # The lowest digit comes first. Before the piece's first lies its last, a separator.
    longer = np.flatnonzero(digits[last - 1] & _MORE)
    if is_separator[longer].any():
        raise ProfileError("a number in its mappings is cut short")
    for back in range(1, _MAX_DIGITS):
        numbers[longer] = numbers[longer] << 5 | digits[last[longer] - back] & 31
        longer = longer[digits[last[longer] - back - 1] & _MORE != 0]
    if len(longer):
        raise ProfileError("a number in its mappings is out of range")
    signed = np.where(numbers & 1, -(numbers >> 1), numbers >> 1)
    return np.where(is_separator, numbers, signed), is_separator
