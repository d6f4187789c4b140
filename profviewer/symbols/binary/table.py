"""Address ranges with names, searched for many addresses at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from profviewer.model.table import NONE, Bools, Ints
from profviewer.symbols.base import Symbol


class SymbolTable:
    """Symbols that can be looked up by address.

    Rows may share a start (aliases) or nest. An address in a gap has no symbol. `name` is asked
    only for rows that are hit; without it, ranges are named after their address.
    """

    def __init__(self, starts: Ints, ends: Ints, name: Callable[[int], str] | None = None) -> None:
        self._rows = np.lexsort((ends, starts))
        self.starts = starts.astype(np.int64)[self._rows]
        self.ends = ends.astype(np.int64)[self._rows]
        self._name = name
        furthest = self.ends == np.maximum.accumulate(self.ends)
        self._enclosing = np.maximum.accumulate(np.where(furthest, np.arange(len(starts)), 0))

    @classmethod
    def of(cls, rows: Sequence[tuple[int, int, str]]) -> SymbolTable:
        """Build a table from (start, end, name) rows."""
        bounds = np.array([row[:2] for row in rows], np.int64).reshape(-1, 2)
        return cls(bounds[:, 0], bounds[:, 1], lambda row: rows[row][2])

    def find(self, addresses: Ints) -> Ints:
        """Return the row that covers each address, or NONE."""
        if not len(self.starts):
            return np.full(len(addresses), NONE)
        rows = np.searchsorted(self.starts, addresses, "right") - 1
        covering = np.where(addresses < self.ends[rows], rows, self._enclosing[rows])
        return np.where((rows >= 0) & (addresses < self.ends[covering]), covering, NONE)

    def symbol(self, row: int, name: str | None = None) -> Symbol:
        start = self.starts.item(row)
        return Symbol(start, self.ends.item(row) - start, name or self.aliases(row)[0])

    def names(self) -> list[tuple[int, str]]:
        """Return the start and linkage name of every symbol."""
        if self._name is None:
            return []
        return list(zip(self.starts.tolist(), map(self._name, self._rows.tolist()), strict=True))

    def aliases(self, row: int) -> list[str]:
        """Return the linkage names at a row's address, the one that callers wrote first."""
        start = self.starts.item(row)
        if self._name is None:
            return [f"fun_{start:x}"]
        rows = self._rows[
            self.starts.searchsorted(start) : self.starts.searchsorted(start, "right")
        ]
        names = [self._name(alias) or f"fun_{start:x}" for alias in rows.tolist()]
        return sorted(names, key=lambda name: len(name) - len(name.lstrip("_")))


def ends_by_successor(starts: Ints, limits: Ints, boundaries: Ints) -> Ints:
    """End each range at the next of the `boundaries`, or at its limit if that comes first."""
    ordered = np.sort(boundaries)
    following = np.append(ordered, np.iinfo(np.int64).max)[ordered.searchsorted(starts, "right")]
    return np.minimum(following, limits)


def infer_ends(starts: Ints, ends: Ints, limits: Ints) -> tuple[Ints, Bools]:
    """End each symbol that has no size at the next one. Returns the ends, and which symbols count.

    One without a size counts only outside those that have one.
    """
    sized = ends > starts
    bare, kept, inferred = np.flatnonzero(~sized), sized.copy(), np.minimum(ends, limits)
    if len(bare):
        kept[bare] = SymbolTable(starts[sized], ends[sized]).find(starts[bare]) < 0
        inferred[bare] = ends_by_successor(starts[bare], limits[bare], starts)
    return inferred, kept
