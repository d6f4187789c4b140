"""Numbering the places where samples end, so that the weight of any subtree is a range's sum."""

from __future__ import annotations

import numpy as np

from profviewer.analysis.arrays import RangeSums, covered, run_starts, sum_by
from profviewer.analysis.cache import lazy
from profviewer.analysis.tree.grouping import preorder
from profviewer.model.forest import Runs
from profviewer.model.table import Bools, Floats, Ints, follow, gather, repeat, sort_keys

_PIECE_BITS = 16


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
        sums, totals = RangeSums(tip_weights), np.zeros(labels)
        for label, starts, first, last in self._outermost:
            totals[label] += np.add.reduceat(sums(first, last), starts)
        return totals

    @lazy
    def _outermost(self) -> list[tuple[Ints, Ints, Ints, Ints]]:
        """The nodes with no ancestor of their own label, in pieces that fit the CPU's cache.

        A piece has its labels, where each label's nodes start, and the nodes' ranges of tips.
        """
        labels = int(self.label.max(initial=0)) + 1
        # A label and a place in the piece must fit 32 bits, which sort twice as fast as 64.
        bits = min(_PIECE_BITS, 32 - (labels - 1).bit_length())
        size, places = 1 << bits, np.arange(min(1 << bits, len(self)), dtype=np.uint32)
        # Depth first, each node's label and the place after its subtree, as one number.
        ends = np.empty(len(self), np.int64)
        for at in range(0, len(self), size):
            end = self.label[at : at + size].astype(np.int64)
            end <<= 32
            end |= self.stop[at : at + size]
            ends[self.start[at : at + size].astype(np.intp)] = end
        reached = np.zeros(labels, np.int64)  # each label's furthest end in the earlier pieces
        pieces: list[tuple[Ints, Ints, Ints, Ints]] = []
        for at in range(0, len(self), size):
            end = ends[at : at + size]
            # By label, and then depth first, so that ancestors come before.
            keys = (end >> 32).astype(np.uint32) << bits | places[: len(end)]
            keys.sort()
            place, label = (keys & size - 1).astype(np.intp), (keys >> bits).astype(np.intp)
            end, reach = end.take(place), reached.take(label)
            np.maximum(reach[1:], np.maximum.accumulate(end[:-1]), out=reach[1:])
            # Subtrees nest, so one that ends after all the earlier ones lies in none of them.
            outer = (end > reach).nonzero()[0]
            label, end = label.take(outer), end.take(outer)
            starts = run_starts(label).nonzero()[0]
            label = label.take(starts)
            reached[label] = np.append(end.take(starts[1:] - 1), end[-1:])
            first = self._tips_before[at:].take(place.take(outer))
            pieces.append((label, starts, first, self._tips_before.take(end & 0xFFFFFFFF)))
        return pieces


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
