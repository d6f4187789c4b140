"""Keeps the call chains of a recording, with few repeats."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from profviewer.formats.importers import values
from profviewer.formats.importers.perf_data.chains import slices
from profviewer.formats.importers.perf_data.fields import Data, numbers
from profviewer.formats.importers.perf_data.grouping import like_rows
from profviewer.formats.importers.stacks import counts_within
from profviewer.model.table import Ints

_FEW = 2048


class Chains:
    """Chains by number. Of many that are added together, the equal ones share one."""

    def __init__(self) -> None:
        self._words: Ints = np.zeros(0, "<u8")
        self._edges: Ints = np.zeros(1, np.int64)  # where each starts, and the last ends
        self._count = 0

    def add(self, data: Data, starts: Ints, lengths: Ints) -> Ints:
        """Return the numbers of the chains at these offsets, whose lengths are in words."""
        if len(starts) <= _FEW:
            # Looking for repeats among each length would take longer than they cost later.
            words = numbers(data, np.repeat(starts, lengths) + 8 * counts_within(lengths))
            return self._append(words, lengths) + np.arange(len(starts))
        found = np.empty(len(starts), np.int64)
        for rows in values.rows_by_key(lengths):
            width = lengths.item(rows[0])
            table = np.zeros((len(rows), 0), "<u8")
            if width:
                table = numbers(data, starts[rows], f"V{8 * width}").view("<u8").reshape(-1, width)
            first, group = like_rows(table)
            found[rows] = self._append(table[first].ravel(), np.full(len(first), width)) + group
        return found

    def add_texts(self, chains: Iterable[bytes]) -> Ints:
        texts = list(chains)
        sizes = np.fromiter(map(len, texts), np.int64, len(texts))
        return self.add(b"".join(texts), np.cumsum(sizes) - sizes, sizes // 8)

    def lengths(self, chains: Ints) -> Ints:
        return self._edges[chains + 1] - self._edges[chains]

    def words(self, chains: Ints) -> Ints:
        """Return the chains end to end."""
        lengths = self.lengths(chains)
        return self._words[np.repeat(self._edges[chains], lengths) + counts_within(lengths)]

    def texts(self, chains: Ints) -> list[bytes]:
        ends = 8 * np.cumsum(lengths := self.lengths(chains))
        return list(slices(self.words(chains).tobytes(), ends - 8 * lengths, ends))

    def _append(self, words: Ints, lengths: Ints) -> int:
        """Return the number of the first."""
        first, start = self._count, self._edges.item(self._count)
        self._words = _written(self._words, start, words)
        self._edges = _written(self._edges, first + 1, start + np.cumsum(lengths))
        self._count += len(lengths)
        return first


def _written(array: Ints, at: int, more: Ints) -> Ints:
    if at + len(more) > len(array):
        array, old = np.empty(2 * (at + len(more)), array.dtype), array
        array[:at] = old[:at]
    array[at : at + len(more)] = more
    return array
