"""Lifts the long columns of numbers out of a JSON stream, so that they never become objects."""

from __future__ import annotations

import functools
import os
import re
from typing import Any

from profviewer.formats.json import placeholders
from profviewer.formats.json.numbers import Numbers, NumbersBuilder, parse_numbers
from profviewer.formats.json.text import JsonText

_PIECE = 1 << 18  # small enough for the parser's arrays to stay in the CPU's cache
_LOOK_BACK = 256
_NUMERIC = re.compile(rb"[-+.,0-9eEnul \t\r\n]*")
# A quote that follows a brace or a comma is not escaped, so this is never inside a string.
_KEY = re.compile(rb'[{,]\s*"\w+"\s*:\s*\Z')


class ColumnScanner:
    """Parses long arrays of numbers into `columns`, and writes the rest of the JSON to `text`.

    There, each such array holds a placeholder string in place of the items that were lifted out.
    Any run of leading items can be lifted, so the scanner may stop wherever an array turns out to
    hold something other than numbers, and leave the judgement to the JSON parser.
    """

    def __init__(self, text: JsonText, *, stride: int = 2048, piece: int = _PIECE) -> None:
        self.columns: dict[str, Numbers] = {}
        self._text = text
        self._stride = stride  # arrays shorter than this may go unnoticed
        self._piece = piece
        self._token = os.urandom(8).hex()  # so that no file can hold a placeholder of its own
        self._pending = bytearray()
        self._searched = 0  # how much of `_pending` is known to start no column
        self._column: NumbersBuilder | None = None

    def feed(self, chunk: bytes | memoryview) -> None:
        self._pending += chunk
        while self._find_column() if self._column is None else self._read_piece():
            pass

    def finish(self) -> None:
        if self._column is not None:
            self._close(self._column, b",")
        self._pass(len(self._pending))

    def restore(self, document: Any, *, keep_arrays: bool) -> None:
        """Put the columns into the parsed text: as Numbers in tables, if `keep_arrays`."""
        resolve = functools.partial(resolve_column, columns=self.columns)
        placeholders.restore(document, resolve, self.columns.__len__, keep_arrays=keep_arrays)

    def _find_column(self) -> bool:
        """Probe the text at intervals for a run of numbers, and start a column at its bracket."""
        pending, stride = self._pending, self._stride
        probe = min(stride, 24)
        while self._searched + stride + probe <= len(pending):
            start, at = self._searched, self._searched + stride
            self._searched = at
            if not _NUMERIC.fullmatch(pending, at, at + probe):
                continue
            bracket = pending.rfind(b"[", start, at)
            if (
                bracket >= 0
                and _NUMERIC.fullmatch(pending, bracket + 1, at)
                and _KEY.search(pending, max(bracket - _LOOK_BACK, 0), bracket)
            ):
                self._pass(bracket + 1)
                self._searched = 0
                self._column = NumbersBuilder()
                return True
        self._pass(max(self._searched - _LOOK_BACK, 0))
        return False

    def _read_piece(self) -> bool:
        pending, column = self._pending, self._column
        assert column is not None
        end = pending.find(b"]", 0, self._piece)
        is_last = end >= 0
        if not is_last:
            if len(pending) < self._piece:
                return False
            end = pending.rfind(b",", 0, self._piece)
        with memoryview(pending) as view:
            numbers = parse_numbers(b"".join((view[:end], b","))) if end > 0 else None
        if numbers is None:
            self._close(column, b",")
            return True
        column.add(numbers)
        del pending[: end if is_last else end + 1]
        if is_last:
            self._close(column, b"")
        return True

    def _close(self, column: NumbersBuilder, separator: bytes) -> None:
        if len(numbers := column.build()):
            name = f"{self._token}{len(self.columns)}"
            self.columns[name] = numbers
            self._text.write(b'"%b"%b' % (name.encode(), separator))
        self._column = None

    def _pass(self, count: int) -> None:
        with memoryview(self._pending) as view:
            self._text.write(view[:count])
        del self._pending[:count]
        self._searched = max(self._searched - count, 0)


def resolve_column(value: Any, columns: dict[str, Numbers]) -> Any:
    """Return the array that a list with a placeholder stands for, and take it out of `columns`."""
    first = value[0] if type(value) is list and value else None
    if type(first) is not str or first not in columns:
        return value
    numbers = columns.pop(first)
    return numbers if len(value) == 1 else numbers.tolist() + value[1:]
