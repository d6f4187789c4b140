"""Decodes the formats that are lines of text."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator

from profviewer.errors import ProfileError
from profviewer.system.progress import Progress

_HEAD = 1 << 16
_LONGEST_LINE = 64 << 20
_CHUNK = 1 << 22  # characters
_COUNT = re.compile(r"[0-9]{1,20}")
LOCAL_COUNT = re.compile(r"[0-9][0-9.,'’_]*[0-9]")


def as_text(data: bytes) -> io.TextIOWrapper:
    """Return a stream in which every line ends in a line feed, and bad bytes are replaced."""
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", errors="replace")


def first_lines(data: bytes) -> str:
    """Return the start of a text, up to the end of a line."""
    text = as_text(data)
    return (text.read(_HEAD) + text.readline(_LONGEST_LINE)).removesuffix("\n")


def chunks_of_lines(data: bytes, progress: Progress) -> Iterator[list[str]]:
    text, done = as_text(data), 0
    while chunk := text.read(_CHUNK) + text.readline():
        progress("Reading lines", done / len(data))
        done += len(chunk)
        yield chunk.removesuffix("\n").split("\n")


def each_line(data: bytes, progress: Progress) -> Iterator[str]:
    """Yield the lines, without the white space at their ends."""
    for lines in chunks_of_lines(data, progress):
        yield from map(str.rstrip, lines)


def whole_count(text: str) -> int | None:
    """Read a count that a tool printed. None if the text is no number."""
    if _COUNT.fullmatch(text):
        return int(text)
    if LOCAL_COUNT.fullmatch(text):
        raise ProfileError(f"the count {text[:40]!r} is not a whole number without separators")
    return None
