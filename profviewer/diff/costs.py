"""Self weight by function, by the machine function that holds it, and by that one's callers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from profviewer.analysis.arrays import sum_by
from profviewer.diff.parallel import in_parallel
from profviewer.model.table import NONE, Bools, Floats, Ints


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class StackTable:
    parent: Ints
    frame: Ints
    func: Ints  # by frame
    inlined: Bools  # by frame

    def funcs_at(self, rows: Ints) -> Ints:
        return np.where(rows < 0, NONE, self.func.take(self.frame.take(rows)))

    def machine_rows(self, rows: Ints) -> Ints:
        """Climb out of inlined code. A transform may have cut the stack short of its host."""
        rows = rows.copy()
        climbing = np.flatnonzero(self.inlined.take(self.frame.take(rows)) & (rows >= 0))
        while len(climbing):
            above = self.parent.take(rows.take(climbing))
            climbing, above = climbing[above >= 0], above[above >= 0]
            rows[climbing] = above
            climbing = climbing[self.inlined.take(self.frame.take(above))]
        return rows

    def callers(self, rows: Ints) -> Ints:
        return self.machine_rows(np.where(rows < 0, NONE, self.parent.take(rows)))


def gather_costs(
    table: StackTable, samples: Sequence[tuple[Ints, Floats]], func_count: int
) -> Costs:
    """`samples` has each run's stacks and their weights."""

    def of_run(run: tuple[Ints, Floats]) -> tuple[Ints, Floats]:
        stacks, weights = run
        # Each stack once, and in order, which makes the walks up the table cache-friendly.
        lowest = stacks.min(initial=len(table.parent))
        weights = sum_by(stacks - lowest, weights, int(stacks.max(initial=lowest) - lowest) + 1)
        leaves = np.flatnonzero(weights)
        host = table.machine_rows(leaves + lowest)
        caller = table.callers(host)
        rows = (leaves + lowest, host, caller, table.callers(caller))
        funcs = [table.funcs_at(each) for each in rows]
        first, group = _group(funcs, func_count + 1)
        return np.stack([each[first] for each in funcs]), sum_by(group, weights[leaves], len(first))

    found = in_parallel(of_run, samples)
    funcs = np.concatenate([columns for columns, _ in found], axis=1)
    first, group = _group(list(funcs), func_count + 1)
    run = np.repeat(np.arange(len(found)), [len(weights) for _, weights in found])
    weights = np.zeros((len(first), len(found)))
    weights[group, run] = np.concatenate([weights for _, weights in found])
    func, host, caller, grandcaller = funcs[:, first]
    return Costs(func, host, caller, grandcaller, weights)


def _group(columns: list[Ints], size: int) -> tuple[Ints, Ints]:
    """Number the distinct rows, and give one example of each. Values are from -1 to `size` - 2."""
    count = len(columns[0])
    row_bits = max(count, 1).bit_length()
    key, span = np.zeros(count, np.int64), 1
    first = np.zeros(0, np.int64)
    for index, column in enumerate(columns, 1):
        key, span = key * size + (column + 1), span * size
        if index == len(columns) or span * size >= 1 << (63 - row_bits):
            # Sorting packed values is several times faster than an argsort.
            if span < 1 << (63 - row_bits):
                order = np.sort(key << row_bits | np.arange(count)) & ((1 << row_bits) - 1)
            else:
                order = np.argsort(key)
            starts = np.diff(key[order], prepend=-1) != 0
            first = order[starts]
            key[order], span = np.cumsum(starts) - 1, len(first)
    return first, key
