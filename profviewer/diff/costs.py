"""Self weight by function, by the machine function that holds it, and by that one's callers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from profviewer.model.table import NONE, Bools, Floats, Ints, follow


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


def gather_costs(
    parent: Ints,
    frame: Ints,
    func_of: Ints,
    inlined: Bools,
    samples: Sequence[tuple[Ints, Floats]],
    func_count: int,
) -> Costs:
    """Gather from a stack table, two columns by frame, and each run's stacks and weights."""
    stack = np.concatenate([stacks for stacks, _ in samples])
    run = np.repeat(np.arange(len(samples)), [len(stacks) for stacks, _ in samples])
    weight = np.concatenate([weights for _, weights in samples])

    def machine_rows(rows: Ints) -> Ints:
        """Climb out of inlined code. A transform may have cut the stack short of its host."""
        rows = rows.copy()
        climbing = np.flatnonzero(rows >= 0) if inlined.any() else rows[:0]
        while len(climbing):
            at = rows[climbing]
            climbing = climbing[inlined[frame[at]] & (parent[at] >= 0)]
            rows[climbing] = parent[rows[climbing]]
        return rows

    def above(rows: Ints) -> Ints:
        return machine_rows(np.where(rows < 0, NONE, parent[rows]))

    host = machine_rows(stack)
    caller = above(host)
    funcs = [
        follow(func_of, np.where(rows < 0, NONE, frame[rows]))
        for rows in (stack, host, caller, above(caller))
    ]
    first, group = _group(funcs, func_count + 1)
    runs = len(samples)
    weights = np.bincount(group * runs + run, weight, len(first) * runs).reshape(-1, runs)
    func, host, caller, grandcaller = (column[first] for column in funcs)
    return Costs(func, host, caller, grandcaller, weights.astype(np.float64, copy=False))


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
