"""Decodes the formats that are lines of text."""

from __future__ import annotations

import io

_HEAD = 1 << 16
_LONGEST_LINE = 64 << 20


def as_text(data: bytes) -> io.TextIOWrapper:
    """Return a stream in which every line ends in a line feed, and bad bytes are replaced."""
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", errors="replace")


def first_lines(data: bytes) -> str:
    """Return the start of a text, up to the end of a line."""
    text = as_text(data)
    return (text.read(_HEAD) + text.readline(_LONGEST_LINE)).removesuffix("\n")
