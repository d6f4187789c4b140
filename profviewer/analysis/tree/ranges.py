"""Numbering the places where samples end, so that the weight of any subtree is a range's sum."""

from __future__ import annotations

import numpy as np

from profviewer.analysis.arrays import RangeSums, covered, run_starts, sort_keys, sort_pairs, sum_by
from profviewer.analysis.cache import lazy
from profviewer.analysis.tree.grouping import preorder
from profviewer.model.forest import BLOCK, Runs
from profviewer.model.table import Bools, Floats, Ints, follow, gather, repeat


class TipIndex:
    """The labelled nodes of a forest. It knows no weights, so any range of time can reuse it.

    A *tip* is a node at which some sample ends. Tips are numbered depth-first, so those under a
    node are `first_tip[node]` up to `last_tip[node]`, and a total is one difference of sums.
    """

    def __init__(self, label: Ints, start: Ints, stop: Ints, of_sample: Ints) -> None:
        """`start` and `stop` are the nodes' `preorder`."""
        self.label = label
        sampled = np.zeros(len(self) + 1, np.bool_)
        sampled[of_sample] = True
        tips = np.flatnonzero(sampled[:-1])
        tips_before = np.zeros(len(self) + 1, np.int32)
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
        tips = len(self.tip_node)
        bits = tips.bit_length()
        # Within a label, by first tip and then widest first, so that ancestors come before.
        keys = np.left_shift(self.label, bits, dtype=np.int64)
        keys |= self.first_tip
        keys, shortfall = sort_pairs(keys, tips - self.last_tip, tips + 1)
        pieces: list[tuple[Ints, Ints, Ints, Ints]] = []
        reached = 0
        for at in range(0, len(keys), BLOCK):
            key, last = keys[at : at + BLOCK], tips - shortfall[at : at + BLOCK]
            first = key.astype(np.int32) & ((1 << bits) - 1)
            reach = np.maximum.accumulate(np.append(reached, key + (last - first)))
            outer, reached = np.flatnonzero(key >= reach[:-1]), reach[-1]
            label = key.take(outer) >> bits
            starts = np.flatnonzero(run_starts(label))
            pieces.append((label.take(starts), starts, first.take(outer), last.take(outer)))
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
