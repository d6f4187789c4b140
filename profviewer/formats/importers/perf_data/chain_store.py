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


class Chains:
    """Chains by number. Equal chains that are added together share one."""

    def __init__(self) -> None:
        self._words: Ints = np.zeros(0, "<u8")
        self._edges: Ints = np.zeros(1, np.int64)  # where each starts, and the last ends
        self._count = 0

    def add(self, data: Data, starts: Ints, lengths: Ints) -> Ints:
        """Return the numbers of the chains at these offsets, whose lengths are in words."""
        found = np.empty(len(starts), np.int64)
        for rows in values.rows_by_key(lengths):
            width = lengths.item(rows[0])
            table = np.zeros((len(rows), 0), "<u8")
            if width:
                table = numbers(data, starts[rows], f"V{8 * width}").view("<u8").reshape(-1, width)
            first, group = like_rows(table)
            found[rows] = self._count + group
            self._append(table[first])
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

    def _append(self, table: Ints) -> None:
        count, width = table.shape
        start = self._edges.item(self._count)
        self._words = _written(self._words, start, table.ravel())
        ends = start + width * np.arange(1, count + 1)
        self._edges = _written(self._edges, self._count + 1, ends)
        self._count += count


def _written(array: Ints, at: int, more: Ints) -> Ints:
    if at + len(more) > len(array):
        array, old = np.empty(2 * (at + len(more)), array.dtype), array
        array[:at] = old[:at]
    array[at : at + len(more)] = more
    return array
