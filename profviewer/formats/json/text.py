"""Parses JSON under a nesting limit, forgiving the faults of encoding that real writers make."""

from __future__ import annotations

import os
import re
from typing import Any

import orjson

from profviewer.errors import ProfileError

# orjson refuses to go deeper than this. Wrapping a text in arrays uses up the levels above our own
# limit, so that the limit costs no second pass.
_PARSER_DEPTH = 1024
_NOT_BLANK = re.compile(r"\S")
_ESCAPES = re.compile(
    rb"\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(\\u[dD][89a-fA-F][0-9a-fA-F]{2})"
)


class NotJson(ProfileError):
    """The text does not parse. It may be in another format."""


class JsonText:
    """Collects a text in pieces, then parses it."""

    def __init__(self, max_nesting: int) -> None:
        self._limit = min(max_nesting, _PARSER_DEPTH - 1)
        self._wrapping = _PARSER_DEPTH - self._limit
        self.pieces: list[bytes] = []  # a growing buffer would be moved again and again
        # Placeholders start with this, so that no file can hold one of its own.
        self.token = os.urandom(8).hex()
        self.warnings: tuple[str, ...] = ()

    def write(self, piece: bytes | bytearray | memoryview) -> None:
        if piece:
            self.pieces.append(bytes(piece))

    def count(self, part: bytes) -> int:
        return self._whole().count(part)

    def take(self) -> bytes:
        """Give up the text, after `parse` has failed."""
        text, self.pieces = self._whole(), []
        return text

    def parse(self, *, is_whole: bool = True) -> Any:
        """Return the document. Unless the text is a whole file, faults have no line number."""
        wrapped, self.pieces = self._wrapped(*self.pieces), []
        # Repairing every text first would double the time that one with many strings takes.
        try:
            return self._parse_wrapped(wrapped)
        except ValueError:
            self.pieces = [wrapped[self._wrapping : -self._wrapping]]
        del wrapped
        document = self._parse_repaired(is_whole)
        self.pieces = []
        return document

    def parse_items(self, items: memoryview) -> list[Any] | None:
        """Parse these as the inside of an array, with no repairs. None if that fails."""
        try:
            return self._parse_wrapped(self._wrapped(b"[", items, b"]"))
        except ValueError:
            return None

    def _whole(self) -> bytes:
        self.pieces = [b"".join(self.pieces)]
        return self.pieces[0]

    def _wrapped(self, *pieces: bytes | memoryview) -> bytes:
        return b"".join((b"[" * self._wrapping, *pieces, b"]" * self._wrapping))

    def _parse_wrapped(self, text: bytes) -> Any:
        document = orjson.loads(text)
        for _ in range(self._wrapping):
            (document,) = document
        return document

    def _parse_repaired(self, is_whole: bool) -> Any:
        text = self._whole()
        if not text.isascii():
            text = text.decode(errors="replace").encode()
        # JavaScript writes half of a surrogate pair when it cuts a string short.
        if b"\\ud" in text or b"\\uD" in text:
            text = _ESCAPES.sub(lambda escape: rb"\ufffd" if escape[1] else escape[0], text)
        try:
            orjson.loads(text)  # without the wrapping, so that a fault is told at its true place
            document = self._parse_wrapped(self._wrapped(text))
        except orjson.JSONDecodeError as error:
            raise self._explain(error, is_whole) from None
        self.warnings = ("Some text is not valid UTF-8; the bad characters are shown as \ufffd.",)
        return document

    def _explain(self, error: orjson.JSONDecodeError, is_whole: bool) -> Exception:
        # The parser sizes its memory from the text, so unclosed brackets can exhaust it too.
        if "memory" in error.msg and (error.pos == 0 or len(error.doc) == 0):
            return MemoryError()
        if "memory" in error.msg:
            return NotJson("it is truncated or not valid JSON: brackets are left open")
        if "depth" in error.msg:
            advice = "" if self._wrapping == 1 else ". Raise it with --max-nesting"
            return ProfileError(
                f"its JSON is nested more than {self._limit:,} levels deep, "
                f"which is past the nesting limit{advice}"
            )
        if "end of data" in error.msg or not _NOT_BLANK.search(error.doc, error.pos):
            return NotJson("it is truncated: the JSON stops early")
        place = f" at line {error.lineno:,}, column {error.colno:,}" if is_whole else ""
        near = error.doc[error.pos : error.pos + 50].partition(f'"{self.token}')[0][:30]
        return NotJson(f"it is not valid JSON{place}: {error.msg}, near {near!r}")
