"""Small array idioms that the analyses share."""

from __future__ import annotations

import numpy as np

from profviewer.model.table import Bools, Floats, Ints


def sort_keys(keys: Ints, limit: int) -> tuple[Ints, Ints]:
    """Sort keys in [0, limit) stably. Returns them sorted, and their old positions."""
    bits = len(keys).bit_length()
    if limit.bit_length() + bits > 63:
        order = np.argsort(keys, kind="stable")
        return keys[order], order
    # Sorting plain integers is several times faster than argsort.
    packed = np.left_shift(keys, bits, dtype=np.int64)
    packed |= np.arange(len(keys))
    packed.sort()
    order = packed & ((1 << bits) - 1)
    packed >>= bits
    return packed, order


def run_starts(values: Ints) -> Bools:
    """Mark the values that differ from the one before."""
    starts = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def spread_ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """List every position in the ranges. Returns each one's range, and the positions."""
    counts = stops - starts
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (starts - (np.cumsum(counts) - counts))[owner]


def covered(starts: Ints, stops: Ints, length: int) -> Bools:
    """Mark the positions that lie in any of the ranges."""
    reach = np.zeros(length + 1, np.int32)
    np.maximum.at(reach, starts, stops.astype(np.int32))
    return np.maximum.accumulate(reach[:-1]) > np.arange(length, dtype=np.int32)


def sum_by(groups: Ints, weights: Floats, count: int) -> Floats:
    """Sum the weights of each group in [0, count); those of group NONE are left out."""
    return np.bincount(groups + 1, weights, count + 1)[1:].astype(np.float64, copy=False)


class RangeSums:
    """Sums of any ranges of one array, in constant time each."""

    def __init__(self, values: Floats) -> None:
        # Whole numbers add exactly. Fractions get the extra digits that differences use up.
        whole = np.array_equal(values, np.rint(values))
        self._running = np.zeros(len(values) + 1, np.float64 if whole else np.longdouble)
        np.cumsum(values, dtype=self._running.dtype, out=self._running[1:])

    def __call__(self, starts: Ints, stops: Ints) -> Floats:
        return (self._running.take(stops) - self._running.take(starts)).astype(np.float64)
