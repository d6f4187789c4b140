"""Marker payloads, kept as JSON text until someone looks at them."""

from __future__ import annotations

import bisect
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from profviewer.system.json_text import json_bytes

Payload = dict[str, Any]

CHUNK = 2048


class Payloads:
    """An immutable list of payloads in chunks of JSON.

    A million dictionaries cost gigabytes and stall the garbage collector; their text is small, and
    crosses from the loader process without being parsed. A payload refers to no table: fields that
    files store as string indexes hold the text here, and the stack of a "cause" is a column.
    """

    def __init__(self, chunks: Sequence[tuple[int, bytes | memoryview]] = ()) -> None:
        self.chunks = tuple(chunks)  # (number of items, their JSON array)
        self._starts = [0, *itertools.accumulate(count for count, _ in self.chunks)]
        texts = [text for _, text in self.chunks]
        self._parse = functools.lru_cache(16)(lambda chunk: orjson.loads(texts[chunk]))

    @classmethod
    def of(cls, items: Sequence[Payload | None]) -> Payloads:
        parts = (items[at : at + CHUNK] for at in range(0, len(items), CHUNK))
        return cls([(len(p), json_bytes(p)) for p in parts])

    @classmethod
    def join(cls, parts: Sequence[Payloads]) -> Payloads:
        return cls([chunk for part in parts for chunk in part.chunks])

    def __reduce__(self) -> tuple[Any, ...]:
        return Payloads, ([(count, bytes(text)) for count, text in self.chunks],)

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[Payload | None]:
        """Yield fresh objects, which the caller may change."""
        for _, text in self.chunks:
            yield from orjson.loads(text)

    def get(self, index: int) -> Payload | None:
        """Return one payload, which must not be changed; None for NONE."""
        if index < 0:
            return None
        chunk = bisect.bisect_right(self._starts, index) - 1
        return self._parse(chunk)[index - self._starts[chunk]]
