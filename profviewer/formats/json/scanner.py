"""Lifts the long columns of numbers out of a JSON stream, so that they never become objects."""

from __future__ import annotations

import functools
import re
from collections import deque
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from profviewer.formats.json import placeholders
from profviewer.formats.json.numbers import Numbers, NumbersBuilder, parse_numbers
from profviewer.formats.json.text import JsonText

if TYPE_CHECKING:
    from concurrent.futures import Executor

_PIECE = 1 << 19  # bytes parsed at a time; with fewer, two threads keep waiting for the GIL
_SHARE_OF_PIECE = 8  # less than an eighth of that is not worth offering to another thread
_AHEAD = 16  # pieces and stretches of other text that may wait to be written
_LOOK_BACK = 256
_NUMERIC = re.compile(rb"[-+.,0-9eEnul \t\r\n]*")
# A quote that follows a brace or a comma is not escaped, so this is never inside a string.
_KEY = re.compile(rb'[{,]\s*"\w+"\s*:\s*\Z')


class _Piece:
    """Some items of an array that seems to hold numbers. Whichever thread is free parses them."""

    def __init__(self, text: memoryview, is_last: bool, helper: Executor | None) -> None:
        self.text = text
        self.is_last = is_last  # or else a comma follows, which is not in `text`
        self._is_parsed = False
        self._numbers: Numbers | None = None
        self._offer = helper.submit(self._parse) if helper else None

    def parse_here(self) -> bool:
        """Parse it, unless that is done or the helper is at it. Returns whether it is done."""
        if not self._is_parsed and (self._offer is None or self._offer.cancel()):
            self._parse()
        return self._is_parsed

    def numbers(self) -> Numbers | None:
        if not self.parse_here() and self._offer:
            self._offer.result()
        return self._numbers

    def _parse(self) -> None:
        if self.text:
            self._numbers = parse_numbers(b"".join((b",", self.text, b",")))
        self._is_parsed = True


class ColumnScanner:
    """Parses long arrays of numbers into `columns`, and writes the rest of the JSON to `text`.

    There, each such array holds a placeholder string in place of the items that were lifted out.
    Any run of leading items can be lifted, so the scanner may stop wherever an array turns out to
    hold something other than numbers, and leave the judgement to the JSON parser.

    Long pieces are offered to the `helper`, which may have other work, while the search goes on.
    """

    def __init__(
        self,
        text: JsonText,
        helper: Executor | None = None,
        *,
        stride: int = 2048,
        piece: int = _PIECE,
    ) -> None:
        self.columns: dict[str, Numbers] = {}
        self._text = text
        self._helper = helper
        self._stride = stride  # arrays shorter than this may go unnoticed
        self._piece = piece
        self._data = b""
        self._start = 0  # of what is left of `_data`
        self._searched = 0  # up to here, it is known to start no column
        self._in_array = False
        self._found: deque[memoryview | _Piece] = deque()  # cut from the data, but not yet written
        self._column: NumbersBuilder | None = NumbersBuilder()  # None if the array is given up

    def scan(self, chunks: Iterable[bytes | memoryview]) -> None:
        for chunk in chunks:
            self._data = b"".join((memoryview(self._data)[self._start :], chunk))
            self._start, self._searched = 0, max(self._searched - self._start, 0)
            while self._cut_piece() if self._in_array else self._find_array():
                pass
            self._write(_AHEAD)
        self._write(0)
        self._close(b",")
        self._text.write(self._cut(len(self._data)))

    def restore(self, document: Any, *, keep_arrays: bool) -> None:
        """Put the columns into the parsed text: as Numbers in tables, if `keep_arrays`."""
        resolve = functools.partial(resolve_column, columns=self.columns)
        placeholders.restore(document, resolve, self.columns.__len__, keep_arrays=keep_arrays)

    def _find_array(self) -> bool:
        """Probe the text at intervals for a run of numbers, and stop after its bracket."""
        data, stride = self._data, self._stride
        probe = min(stride, 24)
        start = max(self._searched, self._start)
        while (at := start + stride) + probe <= len(data):
            if (
                _NUMERIC.fullmatch(data, at, at + probe)
                and (bracket := data.rfind(b"[", start, at)) >= 0
                and _NUMERIC.fullmatch(data, bracket + 1, at)
                and _KEY.search(data, max(bracket - _LOOK_BACK, self._start), bracket)
            ):
                self._found.append(self._cut(bracket + 1))
                self._in_array = True
                return True
            start = at
        self._searched = start
        self._found.append(self._cut(max(start - _LOOK_BACK, self._start)))
        return False

    def _cut_piece(self) -> bool:
        data, limit = self._data, self._start + self._piece
        end = data.find(b"]", self._start, limit)
        if not (is_last := end >= 0):
            if 2 * (len(data) - self._start) < self._piece:
                return False
            end = data.rfind(b",", self._start, limit)
        if end < 0:
            # Nothing so long is a number. An empty piece ends the column before it.
            end, is_last = self._start, True
        text = self._cut(end)
        self._start += not is_last
        is_long = _SHARE_OF_PIECE * len(text) >= self._piece
        self._found.append(_Piece(text, is_last, self._helper if is_long else None))
        self._in_array = not is_last
        return True

    def _cut(self, end: int) -> memoryview:
        start, self._start = self._start, end
        return memoryview(self._data)[start:end]

    def _write(self, ahead: int) -> None:
        """Take what was found, in order, but leave so much for later."""
        while len(self._found) > ahead:
            found = self._found.popleft()
            if isinstance(found, _Piece):
                self._add(found)
            else:
                self._text.write(found)

    def _add(self, piece: _Piece) -> None:
        # Sooner than wait for the helper, do what it would do next.
        for later in self._found:
            if piece.parse_here():
                break
            if isinstance(later, _Piece):
                later.parse_here()
        numbers = piece.numbers()
        if self._column is not None and numbers is not None:
            self._column.add(numbers)
        else:
            self._close(b",")
            self._text.write(piece.text)
            self._text.write(b"" if piece.is_last else b",")
        if piece.is_last:
            self._close(b"")
            self._column = NumbersBuilder()

    def _close(self, separator: bytes) -> None:
        if self._column is not None and len(numbers := self._column.build()):
            name = f"{self._text.token}{len(self.columns)}"
            self.columns[name] = numbers
            self._text.write(b'"%b"%b' % (name.encode(), separator))
        self._column = None


def resolve_column(value: Any, columns: dict[str, Numbers]) -> Any:
    """Return the array that a list with a placeholder stands for, and take it out of `columns`."""
    first = value[0] if type(value) is list and value else None
    if type(first) is not str or first not in columns:
        return value
    numbers = columns.pop(first)
    return numbers if len(value) == 1 else numbers.tolist() + value[1:]
