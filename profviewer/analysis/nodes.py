"""Call nodes: the distinct paths of functions, indexed so that any subtree is a range."""

from __future__ import annotations

import numpy as np

from profviewer.analysis.arrays import (
    RangeSums,
    covered,
    run_starts,
    sort_pairs,
    spread_ranges,
    sum_by,
)
from profviewer.analysis.cache import lazy
from profviewer.analysis.grouping import group_paths, preorder
from profviewer.model.forest import BLOCK, depths
from profviewer.model.table import NONE, Bools, Floats, Ints, follow, gather

ROOT = NONE
"""The invisible node above the roots."""

NOT_INLINED, INLINED, PARTLY_INLINED = 0, 1, 2


class PathIndex:
    """The distinct label paths of a forest. It knows no weights, so any range can reuse it.

    A *tip* is a node at which some sample ends. Tips are numbered depth-first, so those under a
    node are `first_tip[node]` up to `last_tip[node]`, and a total is one difference of sums.
    """

    def __init__(self, parent: Ints, label: Ints, sample_rows: Ints) -> None:
        grouped = group_paths(parent, label)
        self.parent, self.first_row, self.of_row = grouped.parent, grouped.first_row, grouped.of_row
        self.label = gather(label, self.first_row)
        self.start, self.stop = preorder(self.parent)
        self.of_sample = follow(self.of_row, sample_rows)
        sampled = np.zeros(len(self) + 1, np.bool_)
        sampled[self.of_sample] = True
        tips = np.flatnonzero(sampled[:-1])
        tips_before = np.zeros(len(self) + 1, np.int32)
        tips_before[self.start.take(tips) + 1] = 1
        np.cumsum(tips_before, out=tips_before)
        self.first_tip, self.last_tip = (
            gather(tips_before, self.start),
            gather(tips_before, self.stop),
        )
        self.tip_node = np.empty(len(tips), np.int32)
        self.tip_node[self.first_tip.take(tips)] = tips
        self.tip_label = self.label.take(self.tip_node)
        self.tip_of_sample = follow(self.first_tip, self.of_sample)

    def __len__(self) -> int:
        return len(self.parent)

    def expand(self, nodes: Ints) -> tuple[Ints, Ints]:
        """Return all children of the nodes: for each, its parent's place in `nodes`, and itself."""
        nodes = nodes.astype(self.parent.dtype)
        return spread_ranges(self.parent.searchsorted(nodes), self.parent.searchsorted(nodes + 1))

    def tips_under(self, flagged: Bools) -> Bools:
        """Mark the tips that are flagged nodes or lie below one."""
        nodes = np.flatnonzero(flagged)
        return covered(self.first_tip[nodes], self.last_tip[nodes], len(self.tip_node))

    def rows_under(self, flagged: Bools) -> Bools:
        """Mark the rows of the flagged nodes and of everything below them."""
        nodes = np.flatnonzero(flagged)
        in_preorder = covered(self.start[nodes], self.stop[nodes], len(self))
        return gather(gather(in_preorder, self.start), self.of_row)

    def tip_weights(self, sample_weights: Floats) -> Floats:
        return sum_by(self.tip_of_sample, sample_weights, len(self.tip_node))

    def label_totals(self, tip_weights: Floats, labels: int) -> Floats:
        """Return each label's weight, counting a sample once however often the label recurs."""
        sums, totals = RangeSums(tip_weights), np.zeros(labels)
        for label, starts, first, last in self._outermost:
            totals[label] += np.add.reduceat(sums(first, last), starts)
        return totals

    @lazy
    def depth(self) -> Ints:
        return depths(self.parent)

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


class CallNodes(PathIndex):
    """A PathIndex of functions, with what the rows of each node agree on."""

    def __init__(
        self,
        parent: Ints,
        func: Ints,
        sample_rows: Ints,
        category: Ints,
        inlined: Bools,
        default: int,
    ) -> None:
        super().__init__(parent, func, sample_rows)
        self.func = self.label
        self.default_category = default
        self.category = self._agreed(category, default)
        self.inlined = self._agreed(inlined.view(np.int8), PARTLY_INLINED)

    def _agreed(self, values: Ints, otherwise: int) -> Ints:
        agreed = gather(values, self.first_row)
        agreed[self.of_row[gather(agreed, self.of_row) != values]] = otherwise
        return agreed


def agreed_in_runs(values: Ints, starts: Bools, otherwise: int) -> Ints:
    """Return each run's value if all of it agrees, else `otherwise`."""
    agreed = values[starts]
    agreed[np.cumsum(starts)[run_starts(values) & ~starts] - 1] = otherwise
    return agreed
