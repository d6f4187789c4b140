"""Numbering the places where samples end, so that the weight of any subtree is a range's sum."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from profviewer.analysis.arrays import RangeSums, covered, sum_by
from profviewer.analysis.cache import lazy
from profviewer.analysis.tree.grouping import preorder
from profviewer.model.forest import Runs
from profviewer.model.table import Bools, Floats, Ints, follow, gather, repeat, sort_keys
from profviewer.system.threads import both

T = TypeVar("T")

_PIECE_BITS = 16
_FEW_PIECES = 2  # are not worth a thread
_LOW_HALF = 0xFFFFFFFF


class TipIndex:
    """The labelled nodes of a forest. It knows no weights, so any range of time can reuse it.

    A *tip* is a node at which some sample ends. Tips are numbered depth-first, so those under a
    node are `first_tip[node]` up to `last_tip[node]`, and a total is one difference of sums.
    """

    def __init__(self, label: Ints, start: Ints, stop: Ints, of_sample: Ints) -> None:
        """`start` and `stop` are the nodes' `preorder`."""
        self.label, self.start, self.stop = label, start, stop
        sampled = np.zeros(len(self) + 1, np.bool_)
        sampled[of_sample] = True
        tips = np.flatnonzero(sampled[:-1])
        self._tips_before = tips_before = np.zeros(len(self) + 1, np.int32)
        tips_before[start.take(tips) + 1] = 1
        np.cumsum(tips_before, out=tips_before)
        self.first_tip, self.last_tip = gather(tips_before, start), gather(tips_before, stop)
        self.tip_node = np.empty(len(tips), np.int32)
        self.tip_node[self.first_tip.take(tips)] = tips
        self.tip_label = gather(label, self.tip_node)
        self.tip_of_sample = follow(self.first_tip, of_sample)

    def __len__(self) -> int:
        return len(self.label)

    def tips_under(self, flagged: Bools) -> Bools:
        """Mark the tips that are flagged nodes or lie below one."""
        nodes = np.flatnonzero(flagged)
        return covered(self.first_tip[nodes], self.last_tip[nodes], len(self.tip_node))

    def tip_weights(self, sample_weights: Floats) -> Floats:
        return sum_by(self.tip_of_sample, sample_weights, len(self.tip_node))

    def label_totals(self, tip_weights: Floats, labels: int) -> Floats:
        """Return each label's weight, counting a sample once however often the label recurs."""
        running, ends = RangeSums(tip_weights).running, self._counted_ends

        def weigh(share: list[slice]) -> Floats:
            totals = np.zeros(labels, running.dtype)
            for piece in share:
                weights = running.take(ends[piece] & _LOW_HALF)
                weights -= running.take(self._tips_before[piece])
                np.add.at(totals, ends[piece] >> 32, weights)
            return totals

        totals = np.sum(_by_halves(weigh, len(self), 1 << _PIECE_BITS), axis=0)
        return totals.astype(np.float64, copy=False)

    @lazy
    def _counted_ends(self) -> Ints:
        """The `_ends` depth first, where a node below one of its own label is left with no tips."""
        labels = int(self.label.max(initial=0)) + 1
        # A label and a place in the piece must fit 32 bits, which sort twice as fast as 64.
        bits = min(_PIECE_BITS, 32 - (labels - 1).bit_length())
        ends = np.empty(len(self), np.int64)

        def place(share: list[slice]) -> None:
            for piece in share:
                ends[self.start[piece].astype(np.intp)] = self._ends(piece)

        def empty_the_inner(share: list[slice]) -> None:
            reached = np.zeros(labels, np.int64)  # each label's furthest end before the piece
            if share and (at := share[0].start):
                above = np.flatnonzero((self.start < at) & (self.stop > at))
                np.maximum.at(reached, self.label[above], self._ends(above))
            for piece in share:
                own = ends[piece]
                inner = _inner(own, reached, bits)
                going_on = own[own.astype(np.int32) > self._tips_before[piece.stop]]
                np.maximum.at(reached, going_on >> 32, going_on)
                own[inner] = own.take(inner) & ~_LOW_HALF | self._tips_before[piece].take(inner)

        _by_halves(place, len(self), 1 << bits)
        _by_halves(empty_the_inner, len(self), 1 << bits)
        return ends

    def _ends(self, nodes: slice | Ints) -> Ints:
        """Return each node's label and `last_tip`, as the halves of one number."""
        ends = np.left_shift(self.label[nodes], 32, dtype=np.int64)
        ends |= self.last_tip[nodes]
        return ends


def _by_halves(work: Callable[[list[slice]], T], count: int, size: int) -> Sequence[T]:
    """Cut the nodes into pieces that fit the CPU's cache, and give each of two threads a half.

    It is two on any machine, so that fractions are always added in the same order.
    """
    pieces = [slice(at, min(at + size, count)) for at in range(0, count, size)]
    half = len(pieces) // 2
    if half < _FEW_PIECES:
        return [work(pieces)]
    return both(lambda: work(pieces[:half]), lambda: work(pieces[half:]))


def _inner(ends: Ints, reached: Ints, bits: int) -> Ints:
    """Return the places of the nodes that end no later than an earlier one of their label.

    Subtrees nest, so those lie below it.
    """
    label = ends >> 32
    is_inner = ends <= reached.take(label)
    keys = label.astype(np.uint32)
    keys <<= bits
    keys |= np.arange(len(keys), dtype=np.uint32)
    keys.sort()
    keys &= (1 << bits) - 1
    places = keys.astype(np.intp)  # by label, and then depth first
    ends = ends.take(places)
    is_inner[places[1:].compress(ends[1:] <= np.maximum.accumulate(ends[:-1]))] = True
    return is_inner.nonzero()[0]


class RowIndex(TipIndex):
    """Indexes stack rows as they are. Equal paths stay apart, which changes no label's total."""

    def __init__(self, parent: Ints, label: Ints, sample_rows: Ints) -> None:
        super().__init__(label, *_preorder_by_runs(Runs(parent)), sample_rows)


def _preorder_by_runs(runs: Runs) -> tuple[Ints, Ints]:
    """A run's own rows come first, then the runs that hang on it, from its last row upwards."""
    count, length = len(runs.of_row), runs.length
    start, stop = preorder(runs.parent, sort_keys(count - runs.above)[1], length)
    row_start = repeat(start - runs.start, length)
    row_start += np.arange(count, dtype=np.int32)
    # What hangs on the earlier rows of a run lies after a row's subtree. The running sum may wrap.
    hanging = np.zeros(count + 1, np.int32)
    np.add.at(hanging, runs.above + 1, stop - start)
    np.cumsum(hanging, out=hanging)
    row_stop = repeat(stop + hanging.take(runs.start), length)
    row_stop -= hanging[:-1]
    return row_start, row_stop
