"""Finding a build's functions by their names as we show them, without demangling every symbol."""

from __future__ import annotations

import bisect
import functools
import itertools
from collections.abc import Sequence

import numpy as np

from profviewer.model.function_names import base_name
from profviewer.symbols.binary.base import ObjectFile, Rank
from profviewer.symbols.demangle import (
    source_name,
    split_folded,
    without_clone_suffix,
    without_rust_hash,
)
from profviewer.system.patterns import lazy_pattern

_CLONE_NOTE = lazy_pattern(r" ?\[clone [^\]]*\]| \(\.[\w.]+\)$")
_WORD = lazy_pattern(r"[A-Za-z_]\w*")
# C++ mangling abbreviates these.
_NOT_SPELT = lazy_pattern(r"std|operator|new|delete|allocator|basic_string|(?:basic_)?i?o?stream")


class NameIndex:
    """A mangled name holds its identifiers, so a search of the text leaves few to demangle."""

    def __init__(self, files: Sequence[ObjectFile]) -> None:
        self._files = files

    @property
    def is_complete(self) -> bool:
        """Whether it has the local functions too, so that one that it lacks does not exist."""
        return self._listed[0]

    def starts_of(self, name: str) -> list[int]:
        stem = _stem(name)
        words = (word for word in _WORD.findall(stem) if not _NOT_SPELT.fullmatch(word))
        needle = max(words, key=len, default="")
        symbols, (text, edges) = self._listed[1], self._text
        found: dict[int, None] = {}
        at = text.find(needle) if needle else -1
        while at >= 0:
            row = bisect.bisect_right(edges, at) - 1
            if _stem(source_name(symbols[row][1])) == stem:
                found[symbols[row][0]] = None
            at = text.find(needle, edges[row + 1])
        return list(found)

    @functools.cached_property
    def _listed(self) -> tuple[bool, list[tuple[int, str]]]:
        for rank, file in itertools.product((Rank.FULL, Rank.EXPORTS), self._files):
            table = file.symbols(rank, np.zeros(0, np.int64))
            if table is not None and (names := table.names()):
                return rank == Rank.FULL, names
        return False, []

    @functools.cached_property
    def _text(self) -> tuple[str, list[int]]:
        names = [f"{name}\n" for _, name in self._listed[1]]
        return "".join(names), [0, *itertools.accumulate(map(len, names))]


def _stem(name: str) -> str:
    name = without_rust_hash(_CLONE_NOTE.sub("", split_folded(name)[0]))
    return base_name(without_clone_suffix(name))
