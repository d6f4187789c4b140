"""Saves the whole events of a trace that stops early, as when its writer was killed."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

_ARRAY = re.compile(rb'\s*\[\s*\{.{0,4096}?"ph"\s*:', re.DOTALL)
_EVENTS = re.compile(rb'"traceEvents"\s*:\s*\[')
_BLOCK = 1 << 22
_STEP = np.zeros(256, np.int8)
_STEP[list(b"[{")], _STEP[list(b"]}")] = 1, -1


def whole_events(chunks: Iterator[bytes]) -> tuple[bytes, str] | None:
    """Return the trace up to its last whole event, and a warning. None if it is no such trace."""
    head = next(chunks, b"")
    key = _EVENTS.search(head) if head.lstrip().startswith(b"{") else None
    if not key and not _ARRAY.match(head):
        return None
    data = b"".join([head, *chunks])
    outside, in_top, in_member = _last_closings(data)
    if outside:
        return None
    if key is None:
        end, closing = in_top, b"]"
    elif in_top >= key.end():
        end, closing = in_top, b"}"
    else:
        end, closing = in_member if in_member > key.end() else 0, b"]}"
    warning = (
        "The trace is cut short; the events before the cut are shown, "
        f"and its last {len(data) - end:,} bytes are left out."
    )
    return (data[:end] + closing, warning) if end else None


def _last_closings(data: bytes) -> list[int]:
    """For the depths 0, 1 and 2, return where the last bracket ends that comes back to it."""
    plain = np.frombuffer(data.replace(b"\\\\", b"__").replace(b'\\"', b"__"), np.uint8)
    ends, quotes, depth = [0, 0, 0], 0, 0
    for start in range(0, len(plain), _BLOCK):
        block = plain[start : start + _BLOCK]
        quoted = quotes + np.cumsum(block == ord('"'))
        step = np.where(quoted & 1, 0, _STEP[block])
        depths = depth + np.cumsum(step)
        for level in range(len(ends)):
            if len(found := np.flatnonzero((step < 0) & (depths == level))):
                ends[level] = start + found.item(-1) + 1
        quotes, depth = quoted.item(-1), depths.item(-1)
    return ends
