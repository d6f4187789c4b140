"""Ranges of addresses that cover one another over time, searched for many addresses at once."""

from __future__ import annotations

import numpy as np

from profviewer.model.table import NONE, Ints, distinct_values


class Ranges:
    """Ranges in several address spaces. A later row hides an earlier one where they overlap.

    A segment tree over the pieces between the ranges' edges: a range is filed under a few nodes,
    and a search looks at one node a level. Ranges that never overlap need only the lowest level.
    """

    def __init__(self, space: Ints, start: Ints, end: Ints) -> None:
        self._count = len(start)
        self._edges = distinct_values(np.concatenate([start, end]))
        low, high = self._keys(space, start), self._keys(space, end)
        self._pieces = distinct_values(np.concatenate([low, high]))
        low, high = self._pieces.searchsorted(low), self._pieces.searchsorted(high)
        rows = np.arange(self._count)
        self._levels: list[Ints] = []  # each holds node * count + row, ascending
        while (left := low < high).any():
            low, high, rows = low[left], high[left], rows[left]
            # A range takes the nodes at its ends that their parents would reach beyond.
            first, last = low & 1 == 1, high & 1 == 1
            nodes = np.concatenate([low[first], high[last] - 1])
            filed = nodes * self._count + np.concatenate([rows[first], rows[last]])
            self._levels.append(np.append(NONE, np.sort(filed)))
            low, high = (low + 1) >> 1, high >> 1

    def _keys(self, space: Ints, address: Ints) -> Ints:
        rank = self._edges.searchsorted(address, "right")
        return space.astype(np.int64) * (len(self._edges) + 1) + rank

    def find(self, space: Ints, address: Ints, before: Ints) -> Ints:
        """Return the last row below `before` that covers each address, or NONE."""
        found = np.full(len(address), NONE)
        if not self._levels:
            return found
        piece = self._pieces.searchsorted(self._keys(space, address), "right") - 1
        for level, filed in enumerate(self._levels):
            first = (piece >> level) * self._count
            row = filed[np.maximum(filed.searchsorted(first + before) - 1, 0)] - first
            np.maximum(found, row, out=found)
        found[piece < 0] = NONE
        return found
