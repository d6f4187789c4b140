"""Puts arrays back into a document from which they were lifted."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

from profviewer.formats.json.numbers import Numbers

_TABLES = [
    "stackTable",
    "frameTable",
    "funcTable",
    "resourceTable",
    "nativeSymbols",
    "sources",
    "sourceLocationTable",
]
_THREAD_TABLES = [*_TABLES[:5], "samples", "markers", "jsAllocations", "nativeAllocations"]
# Where the processed format has the tables that its reader takes arrays from. None is any item.
_TABLE_PATHS: set[tuple[str | None, ...]] = {
    *(("shared", name) for name in _TABLES),
    *(("threads", None, name) for name in _THREAD_TABLES),
    ("counters", None, "samples"),
}
_DEEPEST = 3
_LONG = 1000


def restore(
    document: Any, resolve: Callable[[Any], Any], pending: Callable[[], int], *, keep_arrays: bool
) -> None:
    """Replace each list or object by `resolve` of it, until no placeholder is `pending`.

    The walk is breadth first, so it finds the columns without visiting a million marker payloads.
    Numbers become plain lists, except the columns of tables if `keep_arrays`.
    """
    holders: deque[tuple[Any, tuple[Any, ...]]] = deque([(document, ())])
    long: deque[tuple[Any, tuple[Any, ...]]] = deque()  # such as of strings, which go last
    while (holders or long) and pending():
        holder, path = (holders or long).popleft()
        is_object = type(holder) is dict
        for key, value in holder.items() if is_object else enumerate(holder):
            if type(value) not in (dict, list):
                continue
            value = resolve(value)
            if type(value) is Numbers and not (keep_arrays and is_object and path in _TABLE_PATHS):
                value = value.tolist()
            elif type(value) in (dict, list):
                step = key if is_object else None
                queue = long if len(value) > _LONG and type(value) is list else holders
                queue.append((value, path if len(path) > _DEEPEST else (*path, step)))
            holder[key] = value
