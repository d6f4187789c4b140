"""Vectorised walks over a `parent` column in which parents come before their children.

Rows are handled a block at a time, by pointer doubling, so the work stays in the CPU's cache and a
chain of any depth costs only its logarithm.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profviewer.model.table import NONE, Bools, Ints, follow, gather, repeat

BLOCK = 1 << 14
FEW_STEPS = 32
"""Climbing this far, a step at a time, from some rows beats one pass over all of them."""


class Runs:
    """The forest of the runs of rows that each hang on the row before.

    Recorders add a new stack's rows together, so this forest is several times smaller.
    """

    def __init__(self, parent: Ints) -> None:
        self.of_row = np.empty(len(parent), np.int32)
        starts, count = [self.of_row[:0]], 0
        places = np.arange(min(len(parent), 4 * BLOCK), dtype=np.int32)
        for at in range(0, len(parent), 4 * BLOCK):
            block, of_row = parent[at : at + 4 * BLOCK], self.of_row[at : at + 4 * BLOCK]
            is_start = block - (at - 1) != places[: len(block)]
            is_start[0] |= at == 0
            starts.append(np.add(is_start.nonzero()[0], at, dtype=np.int32))
            of_row[:] = is_start
            of_row[0] += count - 1
            np.add.accumulate(of_row, out=of_row)
            count += len(starts[-1])
        self.start = np.concatenate(starts)
        self.length = np.diff(self.start, append=np.int32(len(parent)))
        self.above = gather(parent, self.start)  # the row that a run hangs on
        self.parent = follow(self.of_row, self.above)

    def depths(self) -> Ints:
        """Return the depth of each run's first row."""
        steps = self.above + 1 - follow(self.start, self.parent, 0)
        return sum_down(self.parent, steps.astype(np.int32, copy=False))

    def nearest_ranks(self, flagged: Bools, *queries: Ints) -> list[Ints]:
        """Answer `nearest` for some rows only, which may be NONE, counting just flagged rows."""
        before = np.zeros(len(flagged) + 1, np.int32)
        before[1:] = flagged
        np.cumsum(before, out=before)
        first = gather(before, self.start)

        def within_run(rows: Ints, runs: Ints, otherwise: Ints | int) -> Ints:
            rank = gather(before, rows + 1) - 1
            return np.where(rank >= follow(first, runs, 0), rank, otherwise)

        above = within_run(self.above, self.parent, NONE)
        inherited = follow(above, nearest(self.parent, above >= 0))
        in_runs = ((rows, follow(self.of_row, rows)) for rows in queries)
        return [within_run(rows, runs, follow(inherited, runs)) for rows, runs in in_runs]


def _blocks(count: int, *, backwards: bool = False) -> Iterator[tuple[int, int]]:
    starts = range(0, count, BLOCK)
    for start in reversed(starts) if backwards else starts:
        yield start, min(start + BLOCK, count)


def _local_links(parent: Ints, start: int, stop: int) -> Ints:
    """Return the block's parents counted from 1; slot 0 stands for everything outside it."""
    links = np.zeros(stop - start + 1, np.intp)
    np.maximum(parent[start:stop] - (start - 1), 0, out=links[1:])
    return links


def nearest(parent: Ints, flagged: Bools) -> Ints:
    """Return each row's closest flagged row among itself and its ancestors, or NONE."""
    found = np.empty(len(parent) + 1, np.int32)
    found[NONE] = NONE
    for start, stop in _blocks(len(parent)):
        block = found[start:stop]
        block[:] = np.where(flagged[start:stop], np.arange(start, stop), parent[start:stop])
        while not np.array_equal(jumped := found.take(block), block):
            block[:] = jumped
    return found[:-1]


def first_above(parent: Ints, skipped: Bools, rows: Ints) -> Ints:
    """For each of `rows`, which are all the skipped ones, return the first ancestor that is not.

    Only chains of skipped rows need a walk, so this is quick if they are few.
    """
    above = parent[rows]
    within = np.full(len(rows), NONE, np.int32)
    chained = np.flatnonzero(follow(skipped, above, False))
    within[chained] = rows.searchsorted(above[chained])
    return above[nearest(within, within == NONE)]


def sum_down(parent: Ints, values: NDArray[Any]) -> NDArray[Any]:
    """Return each row's value plus those of its ancestors."""
    total = np.zeros(len(parent) + 1, values.dtype)
    for start, stop in _blocks(len(parent)):
        links = _local_links(parent, start, stop)
        sums = np.zeros(len(links), values.dtype)
        # Totals inside the block are still 0, so only parents outside it add anything here.
        sums[1:] = values[start:stop] + total.take(parent[start:stop])
        while links.any():
            sums += sums.take(links)
            links = links.take(links)
        total[start:stop] = sums[1:]
    return total[:-1]


def depths(parent: Ints) -> Ints:
    """Return each row's number of ancestors."""
    last = parent[-BLOCK:]
    continues_run = last == np.arange(len(parent) - len(last), len(parent)) - 1
    if 4 * np.count_nonzero(continues_run) < len(last):
        return sum_down(parent, (parent >= 0).astype(np.int32))  # the runs are too short to help
    runs = Runs(parent)
    depth = repeat(runs.depths() - runs.start, runs.length)
    depth += np.arange(len(parent), dtype=np.int32)
    return depth


def sum_up(parent: Ints, values: NDArray[Any]) -> NDArray[np.float64]:
    """Return each row's value plus those of its descendants."""
    total = np.append(values.astype(np.float64), 0.0)
    for start, stop in _blocks(len(parent), backwards=True):
        links = _local_links(parent, start, stop)
        leaving = np.flatnonzero(links[1:] == 0) + start
        sums = np.append(0.0, total[start:stop])
        while links.any():
            sums[1:] += np.bincount(links, sums, len(links))[1:]
            links = links.take(links)
        total[start:stop] = sums[1:]
        np.add.at(total, parent[leaving], total[leaving])
    return total[:-1]


def with_ancestors(parent: Ints, rows: Ints, levels: int | None = None) -> Bools:
    """Mark the given rows, which may include NONE, and all their ancestors."""
    marked = np.zeros(len(parent) + 1, np.bool_)
    marked[rows] = True
    if levels is not None and levels <= FEW_STEPS:
        # Rows known to lie within a few levels of the roots are quicker to climb from.
        rows = np.flatnonzero(marked[:-1])
        for _ in range(levels):
            rows = parent[rows]
            rows = rows[(rows >= 0) & ~marked[rows]]
            marked[rows] = True
        return marked[:-1]
    for start, stop in _blocks(len(parent), backwards=True):
        if not marked[start:stop].any():
            continue
        links = _local_links(parent, start, stop)
        local = np.append(True, marked[start:stop])
        count = 0
        while len(current := np.flatnonzero(local)) > count:
            count = len(current)
            local[links.take(current)] = True
            links = links.take(links)
        marked[start:stop] = local[1:]
        marked[parent.take(current[1:] + (start - 1))] = True
    return marked[:-1]
