"""Leaves the payloads of big marker tables as text, to be parsed a batch at a time.

A batch's objects then stay in the CPU's cache, and the next batch reuses their memory. That takes
half the time that making all of them first does.

Where such an array ends is only guessed. But if the rest of the text parses, with each stand-in in
its place, and so does every batch, then the whole is valid JSON and means just that. On any fault,
the file is read again without guessing, which also gives the right message.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from typing import Any

from profviewer.formats.json.text import JsonText
from profviewer.formats.options import WrongGuess

_BATCH = 1 << 17  # bytes; a shorter array is left where it is
_DEPTH = 4  # of the document, its threads, a thread and its markers
_FEW_TRIES = 50
_START = re.compile(rb'"data":\[(?=\{|null)')
_END = re.compile(rb"\](?<=[}l]\])")  # after an object or a null
_BETWEEN = re.compile(rb",(?<=[}l],)(?=\{|null)")
_NEXT_COLUMNS = tuple(b'],"%b":[' % key for key in b"name startTime endTime phase category".split())


class UnparsedItems:
    """The text between an array's brackets."""

    def __init__(self, text: memoryview, parser: JsonText) -> None:
        self._text, self._parser = text, parser

    def batches(self, count: int) -> Iterator[list[Any]]:
        """Yield the items, of which there must be `count`."""
        text, start, size = self._text, 0, _BATCH
        while start < len(text):
            between = _BETWEEN.search(text, start + size)
            stop = between.start() if between else len(text)
            if (batch := self._parser.parse_items(text[start:stop])) is None and between:
                size *= 2  # that comma may lie inside an item
                continue
            if batch is None or len(batch) > count:
                raise WrongGuess
            start, size, count = stop + 1, _BATCH, count - len(batch)
            yield batch
        if count:
            raise WrongGuess

    def tolist(self, count: int) -> list[Any]:
        return [item for batch in self.batches(count) for item in batch]


def lift_payloads(text: JsonText, max_nesting: int) -> dict[str, UnparsedItems]:
    """Put a name in place of each long array of payloads that lies beside a lifted column.

    The scanner has written each of those as a piece of its own, which starts with the text's token.
    """
    lifted: dict[str, UnparsedItems] = {}
    if max_nesting <= _DEPTH:
        return lifted
    parser, mark, pieces = JsonText(max_nesting - _DEPTH), f'"{text.token}'.encode(), list[bytes]()
    for _, group in itertools.groupby(text.pieces, lambda piece: piece.startswith(mark)):
        own = list(group)
        if _may_hold_payloads(own) and (span := _find(stretch := b"".join(own), parser)):
            name = f"{text.token}-{len(lifted)}"
            lifted[name] = UnparsedItems(memoryview(stretch)[span], parser)
            own = [stretch[: span.start - 1], f'"{name}"'.encode(), stretch[span.stop + 1 :]]
        pieces += own
    text.pieces = pieces
    return lifted


def _may_hold_payloads(pieces: list[bytes]) -> bool:
    if sum(map(len, pieces)) < _BATCH:
        return False
    head = b"".join(piece[:32] for piece in pieces[:2])
    tail = b"".join(piece[-32:] for piece in pieces[-2:])
    return head.startswith(b'],"data":[') or tail.endswith(_NEXT_COLUMNS)


def _find(text: bytes, parser: JsonText) -> slice | None:
    """Guess where the items of the first long array under the key "data" are.

    An array seems to end at the first bracket before which the last few items parse.
    """
    key, tries = _START.search(text), _FEW_TRIES + len(text) // _BATCH
    at = key.end() if key else 0
    while key and (tries := tries - 1) and (bracket := _END.search(text, at)):
        start, end, at = key.end(), bracket.start(), bracket.end()
        is_long = end - start > _BATCH
        between = _BETWEEN.search(text, end - _BATCH // 8, end) if is_long else None
        if is_long and between is None:
            continue
        if parser.parse_items(memoryview(text)[between.end() if between else start : end]):
            if is_long:
                return slice(start, end)
            key = _START.search(text, at)
            at = key.end() if key else at
    return None


def place_payloads(document: dict[str, Any], lifted: dict[str, UnparsedItems]) -> None:
    """Put each array where its name is, which must be in the markers of a thread."""
    threads, left = document.get("threads"), dict(lifted)
    for thread in threads if type(threads) is list else ():
        markers = thread.get("markers") if type(thread) is dict else None
        if type(markers) is dict and type(name := markers.get("data")) is str and name in left:
            markers["data"] = left.pop(name)
    if left:
        raise WrongGuess
