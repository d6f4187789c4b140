"""Self weight by function, by the machine function that holds it, and by that one's callers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from profviewer.analysis.arrays import run_starts, sum_by
from profviewer.frozen import frozen
from profviewer.model.table import Bools, Floats, Ints, distinct_rows, follow, gather, sort_keys
from profviewer.system.threads import in_parallel

_ODD = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9], np.uint64)
_PIECE = 1 << 15  # stacks whose callers stay in the CPU's cache between one step up and the next


@frozen()
class Costs:
    """A row for each distinct combination of the four funcs."""

    func: Ints
    host: Ints  # the machine function that the code is in; `func` itself unless that is inlined
    caller: Ints  # the machine function that called the host, or NONE
    grandcaller: Ints
    weights: Floats  # a column a run

    def sum_by(self, group: Ints, count: int) -> Floats:
        return sum_rows(self.weights, group, count)


def sum_rows(weights: Floats, group: Ints, count: int) -> Floats:
    """Add up a matrix's rows within each of `count` groups."""
    columns = [np.bincount(group, column, count) for column in weights.T]
    return np.stack(columns, axis=1).astype(np.float64, copy=False)


@frozen()
class StackTable:
    """Just enough of some stacks to find the machine function and callers of each."""

    parent: Ints
    frame: Ints
    func: Ints  # by frame
    inlined: Bools  # by frame

    def cost_funcs(self, leaves: Ints) -> list[Ints]:
        """Return the four funcs of `Costs` for each of these stacks."""
        host = self.machine_rows(leaves)
        caller = self.callers(host)
        rows = (leaves, host, caller, self.callers(caller))
        return [follow(self.func, follow(self.frame, each)) for each in rows]

    def machine_rows(self, rows: Ints) -> Ints:
        """Climb out of inlined code. A transform may have cut the stack short of its host."""
        rows = rows.copy()
        climbing = np.flatnonzero(gather(self.inlined, gather(self.frame, rows)) & (rows >= 0))
        while len(climbing):
            above = self.parent.take(rows.take(climbing))
            climbing, above = climbing[above >= 0], above[above >= 0]
            rows[climbing] = above
            climbing = climbing[self.inlined.take(self.frame.take(above))]
        return rows

    def callers(self, rows: Ints) -> Ints:
        return self.machine_rows(follow(self.parent, rows))


def gather_costs(table: StackTable, samples: Sequence[tuple[Ints, Floats]]) -> Costs:
    """`samples` has each run's stacks and their weights."""

    def of_run(run: tuple[Ints, Floats]) -> tuple[Ints, Floats]:
        stacks, weights = run
        # Each stack once, and in order, which makes the walks up the table cache-friendly.
        stacks, order = sort_keys(stacks)
        starts = np.flatnonzero(run_starts(stacks))
        weights = np.add.reduceat(weights.take(order), starts)
        leaves = stacks.take(starts)[weights != 0].astype(np.int32)
        funcs = np.empty((len(leaves), 4), np.int32)
        for at in range(0, len(leaves), _PIECE):
            funcs[at : at + _PIECE] = np.transpose(table.cost_funcs(leaves[at : at + _PIECE]))
        return _mostly_merged(funcs, weights[weights != 0])

    found = in_parallel(of_run, samples)
    funcs = np.concatenate([rows for rows, _ in found]).T
    first, group = distinct_rows(*funcs)
    groups = np.split(group, np.cumsum([len(weights) for _, weights in found[:-1]], dtype=np.intp))
    sums = [sum_by(own, each, len(first)) for own, (_, each) in zip(groups, found, strict=True)]
    func, host, caller, grandcaller = funcs[:, first]
    return Costs(func, host, caller, grandcaller, np.stack(sums, axis=1))


def _mostly_merged(funcs: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """Add up equal rows with one sort, by a hash. A collision only leaves some of them apart."""
    pairs = funcs.view(np.uint64)
    hashes = (pairs[:, 0] * _ODD[0] + pairs[:, 1]) * _ODD[1]
    hashes ^= hashes >> np.uint64(32)
    order = sort_keys(hashes.astype(np.uint32))[1]
    pairs = pairs.take(order, axis=0)
    starts = np.flatnonzero(run_starts(pairs[:, 0]) | run_starts(pairs[:, 1]))
    return pairs.take(starts, axis=0).view(np.int32), np.add.reduceat(weights.take(order), starts)
