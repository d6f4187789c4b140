"""Small array idioms that the analyses share."""

from __future__ import annotations

import numpy as np

from profviewer.model.table import Bools, Floats, Ints, gather, repeat


def run_starts(values: Ints) -> Bools:
    """Mark the values that differ from the one before."""
    starts = np.empty(len(values), np.bool_)
    starts[:1] = True
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def spread_ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """List every position in the ranges. Returns each one's range, and the positions."""
    counts = stops - starts
    owner = repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (starts - (np.cumsum(counts) - counts))[owner]


def covered(starts: Ints, stops: Ints, length: int) -> Bools:
    """Mark the positions that lie in any of the ranges."""
    order = np.argsort(starts)
    starts, reach = starts[order], np.maximum.accumulate(np.maximum(starts, stops)[order])
    # Alternate stretches outside and inside; those that overlaps swallow have no length.
    edges = np.zeros(2 * len(starts) + 2, np.intp)
    edges[1:-1:2], edges[2::2], edges[-1] = starts, reach, length
    lengths = np.diff(np.maximum.accumulate(edges))
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)


def sum_by(groups: Ints, weights: Floats, count: int) -> Floats:
    """Sum the weights of each group in [0, count); those of group NONE are left out."""
    if 4 * np.count_nonzero(kept := groups >= 0) < len(groups):
        # Adding to one sum over and over is slow, since each step waits for the one before.
        groups, weights = groups.take(rows := kept.nonzero()[0]), weights.take(rows)
    return np.bincount(np.add(groups, 1, dtype=np.intp), weights, count + 1)[1:].astype(
        np.float64, copy=False
    )


class RangeSums:
    """Sums of any ranges of one array, in constant time each."""

    def __init__(self, values: Floats) -> None:
        # Whole numbers add exactly. Fractions get the extra digits that differences use up.
        whole = np.array_equal(values, np.rint(values))
        self.running: Floats = np.zeros(len(values) + 1, np.float64 if whole else np.longdouble)
        np.cumsum(values, dtype=self.running.dtype, out=self.running[1:])

    def __call__(self, starts: Ints, stops: Ints) -> Floats:
        sums = gather(self.running, stops)
        sums -= gather(self.running, starts)
        return sums.astype(np.float64, copy=False)
