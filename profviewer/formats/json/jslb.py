"""The JsonSlabs container: a JSON document whose big arrays are stored as raw binary slabs."""

from __future__ import annotations

import itertools
import re
import struct
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.json import placeholders
from profviewer.formats.json.numbers import Numbers
from profviewer.formats.json.scanner import ColumnScanner, resolve_column
from profviewer.formats.json.text import JsonText
from profviewer.formats.unpack import SLABS_MAGIC

if TYPE_CHECKING:
    from concurrent.futures import Executor

_VERSION = 1
_HEADER = struct.Struct("<8sIII")  # magic, version, number of slabs, root slab
_ENTRY = struct.Struct("<III")  # type, offset, size in bytes
_TYPES = [np.dtype(f"<{code}") for code in "bBhHiIfdqQ"]
_JSON = len(_TYPES)
_KEY = "$s"
_FEED = 1 << 20
_PAST_THE_END = "it is truncated: a JsonSlabs slab runs past the end of the file"


def gather(chunks: Iterator[bytes]) -> memoryview:
    """Read the container into one buffer, sized by its table so that it never has to grow."""
    head: bytes | bytearray = next(chunks, b"")
    while len(head) < (table_end := _table_end(head)) and (chunk := next(chunks, None)):
        head = bytearray(head) if type(head) is bytes else head
        head += chunk
    if len(head) < table_end:
        return memoryview(head)
    table = np.frombuffer(head[_HEADER.size : table_end], "<u4").astype(np.int64)
    size = max(table_end, int((table[1::3] + table[2::3]).max(initial=0)))
    if len(head) >= size and not sum(map(len, chunks)):
        return memoryview(head)
    try:
        # Pages that a false table claims are never touched, and so cost nothing.
        data, filled = np.empty(size, np.uint8).data, 0
    except MemoryError:
        if len(head) + sum(map(len, chunks)) < size:
            raise ProfileError(_PAST_THE_END) from None
        raise
    for chunk in itertools.chain([bytes(head)], chunks):
        count = min(len(chunk), size - filled)
        data[filled : filled + count] = memoryview(chunk)[:count]
        filled += count
    return data[:filled]


def _table_end(head: bytes | bytearray) -> int:
    count = _HEADER.unpack_from(head)[2] if len(head) >= _HEADER.size else 0
    return _HEADER.size + count * _ENTRY.size


def decode(
    data: memoryview,
    max_nesting: int,
    takes_arrays: Callable[[Any], bool],
    helper: Executor | None = None,
) -> Any:
    """Return the document. If `takes_arrays` of it, its columns are views of `data`."""
    return _Decoder(data, max_nesting, helper).document(takes_arrays)


class _Decoder:
    def __init__(self, data: memoryview, max_nesting: int, helper: Executor | None) -> None:
        if len(data) < _HEADER.size:
            raise ProfileError("it is truncated: the JsonSlabs header stops early")
        _, version, count, self._root = _HEADER.unpack_from(data)
        if version != _VERSION:
            raise ProfileError(
                f"it has version {version} of the JsonSlabs container, "
                f"and this profviewer reads version {_VERSION}"
            )
        self._data, self._max_nesting, self._helper = data, max_nesting, helper
        self._entries = list(_ENTRY.iter_unpack(self._slice(_HEADER.size, count * _ENTRY.size)))
        for index, (kind, offset, size) in enumerate(self._entries):
            self._slice(offset, size)
            if kind > _JSON or (kind < _JSON and size % _TYPES[kind].itemsize):
                raise ProfileError(f"JsonSlabs slab {index} has an unknown type or a wrong size")
        if self._root >= count or self._entries[self._root][0] != _JSON:
            raise ProfileError("the root of the JsonSlabs container is not a JSON slab")
        self._parsed: set[int] = set()
        # Slabs may be shared or overlap, but a small file must not stand for endless data.
        self._budget = 4 * len(data)
        self._pending = 0
        self._text_columns: dict[str, Numbers] = {}

    def document(self, takes_arrays: Callable[[Any], bool]) -> Any:
        document = self._resolve(self._slab(self._root))
        if type(document) is not dict:
            raise ProfileError("the JsonSlabs container does not hold a profile")
        if "meta" in document:
            document["meta"] = self._resolve(document["meta"])
        placeholders.restore(
            document,
            self._resolve,
            lambda: self._pending + len(self._text_columns),
            keep_arrays=takes_arrays(document),
        )
        return document

    def _slice(self, offset: int, size: int) -> memoryview:
        if offset + size > len(self._data):
            raise ProfileError(_PAST_THE_END)
        return self._data[offset : offset + size]

    def _resolve(self, value: Any) -> Any:
        while type(value) is dict and len(value) == 1 and _KEY in value:
            index = value[_KEY]
            if type(index) is not int or not 0 <= index < len(self._entries):
                raise ProfileError(f"index out of range: there is no slab {str(index)[:40]}")
            self._pending -= 1
            value = self._slab(index)
        return resolve_column(value, self._text_columns)

    def _slab(self, index: int) -> Any:
        kind, offset, size = self._entries[index]
        self._budget -= size
        if self._budget < 0 or index in self._parsed:
            raise ProfileError("the JsonSlabs slabs form a cycle, or are used over and over")
        if kind != _JSON:
            return Numbers(np.frombuffer(self._slice(offset, size), _TYPES[kind]))
        self._parsed.add(index)
        text = JsonText(self._max_nesting)
        content, scanner = self._slice(offset, size), ColumnScanner(text, self._helper)
        scanner.scan(content[start : start + _FEED] for start in range(0, size, _FEED))
        self._text_columns |= scanner.columns
        self._pending += text.count(b'"$s"')
        return text.parse(is_whole=False)


class Encoder:
    """Writes JsonSlabs. `array` adds a slab, and returns the placeholder for the document."""

    def __init__(self) -> None:
        self._slabs: list[tuple[int, memoryview]] = []

    def array(self, values: np.ndarray[Any, Any]) -> dict[str, int]:
        dtype = values.dtype.newbyteorder("<")
        self._slabs.append(
            (_TYPES.index(dtype), np.ascontiguousarray(values, dtype).view(np.uint8).data)
        )
        return {_KEY: len(self._slabs) - 1}

    def pieces(self, text: Iterable[bytes | memoryview]) -> Iterator[bytes | memoryview]:
        """Yield the file whose root is this JSON text. Raises ValueError if there can be none."""
        root = b"".join(text)
        # Quotes in strings are escaped, so only real objects can match.
        if len(re.findall(rb'\{"\$s":(?:[^,}]*\}|[\[{"])', root)) != len(self._slabs):
            raise ValueError('JsonSlabs cannot hold an object with the key "$s"; save as JSON')
        slabs = [*self._slabs, (_JSON, memoryview(root))]
        position = _HEADER.size + _ENTRY.size * len(slabs)
        entries, body = [], list[bytes | memoryview]()
        for kind, content in slabs:
            padding = -position % 8
            entries.append((kind, position + padding, len(content)))
            body += [bytes(padding), content]
            position += padding + len(content)
        if position >= 2**32:
            raise ValueError("JsonSlabs cannot hold more than 4 GB; save as JSON")
        yield _HEADER.pack(SLABS_MAGIC, _VERSION, len(slabs), len(slabs) - 1)
        yield b"".join(_ENTRY.pack(*entry) for entry in entries)
        yield from body
