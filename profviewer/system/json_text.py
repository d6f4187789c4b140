"""Writing as JSON whatever could be read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import orjson


def json_bytes(value: Any) -> bytes:
    """Like `orjson.dumps`, which refuses deep nesting, long integers and names not in UTF-8."""
    try:
        return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)
    except orjson.JSONEncodeError:
        return b"".join(_tokens(value))


def _tokens(value: Any) -> Iterator[bytes]:
    pending = [value]  # values, and punctuation as bytes; the next is last
    while pending:
        match pending.pop():
            case bytes(token):
                yield token
            case dict(members):
                parts = [part for key, item in members.items() for part in (b",", key, b":", item)]
                pending += [b"}", *parts[:0:-1], b"{"]
            case list(items) | tuple(items):
                parts = [part for item in items for part in (b",", item)]
                pending += [b"]", *parts[:0:-1], b"["]
            case str(text):
                yield orjson.dumps(text.encode(errors="replace").decode())
            case int(number) if not isinstance(number, bool):
                yield b"%d" % number
            case other:
                yield orjson.dumps(other, option=orjson.OPT_SERIALIZE_NUMPY)
