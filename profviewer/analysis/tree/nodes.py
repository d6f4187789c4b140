"""Call nodes: the distinct paths of functions, indexed so that any subtree is a range."""

from __future__ import annotations

import copy
from typing import Self

import numpy as np

from profviewer.analysis.arrays import covered, run_starts, spread_ranges
from profviewer.analysis.cache import lazy
from profviewer.analysis.tree.grouping import group_paths
from profviewer.analysis.tree.ranges import TipIndex
from profviewer.analysis.tree.stacks import StackRows
from profviewer.model.table import NONE, Bools, Ints, follow, gather, scatter

ROOT = NONE
"""The invisible node above the roots."""

NOT_INLINED, INLINED, PARTLY_INLINED = 0, 1, 2


class PathIndex(TipIndex):
    """The distinct label paths of a forest."""

    _rows_are_nodes = False

    def __init__(self, parent: Ints, label: Ints, sample_rows: Ints) -> None:
        grouped = group_paths(parent, label)
        self.parent, self.of_row = grouped.parent, grouped.of_row
        self._level_sizes = grouped.level_sizes
        super().__init__(grouped.label, *grouped.preorder(), follow(self.of_row, sample_rows))

    def expand(self, nodes: Ints) -> tuple[Ints, Ints]:
        """Return all children of the nodes: for each, its parent's place in `nodes`, and itself."""
        nodes = nodes.astype(self.parent.dtype)
        return spread_ranges(self.parent.searchsorted(nodes), self.parent.searchsorted(nodes + 1))

    def rows_under(self, flagged: Bools) -> Bools:
        """Mark the rows of the flagged nodes and of everything below them."""
        nodes = np.flatnonzero(flagged)
        in_preorder = covered(self.start[nodes], self.stop[nodes], len(self))
        under = gather(in_preorder, self.start)
        return under if self._rows_are_nodes else gather(under, self.of_row)

    @lazy
    def of_sample(self) -> Ints:
        return follow(self.tip_node, self.tip_of_sample)

    @lazy
    def depth(self) -> Ints:
        return np.repeat(np.arange(len(self._level_sizes), dtype=np.int32), self._level_sizes)


class CallNodes(PathIndex):
    """The call nodes of some stacks: their function paths, with category and inlining."""

    def __init__(
        self,
        parent: Ints,
        func: Ints,
        sample_rows: Ints,
        category: Ints,
        inlined: Bools | Ints,
        default: int,
    ) -> None:
        super().__init__(parent, func, sample_rows)
        self.func = self.label
        self.default_category = default
        # Category and inlining share a byte if they fit, which halves the random memory accesses.
        traits: Ints = category.astype(np.min_scalar_type(4 * int(category.max(initial=0)) + 3))
        traits <<= 2
        traits |= inlined.view(np.uint8)
        agreed = np.empty(len(self), traits.dtype)
        scatter(agreed, self.of_row, traits)
        traits ^= gather(agreed, self.of_row)
        rows = np.flatnonzero(traits)
        nodes, differing = self.of_row.take(rows), traits.take(rows)
        self.category, self.inlined = (
            (agreed >> 2).astype(category.dtype),
            (agreed & 3).astype(np.int8),
        )
        self.category[nodes[differing > 3]] = default
        self.inlined[nodes[differing & 3 > 0]] = PARTLY_INLINED

    def as_rows(self) -> tuple[StackRows, Self]:
        """Return stack rows whose frames are the nodes and samples the tips, and their nodes."""
        own = copy.copy(self)
        own.of_row, own._rows_are_nodes = np.arange(len(self), dtype=np.int32), True
        return StackRows(self.parent, own.of_row, self.func, self.category, self.tip_node), own


class RegroupedNodes(CallNodes):
    """The call nodes of what a transform kept of `old.as_rows()`.

    They equal those of what it keeps of the real stack rows, of which there are more.
    """

    def __init__(self, old: CallNodes, kept: StackRows) -> None:
        inlined, default = gather(old.inlined, kept.frame), old.default_category
        left = np.flatnonzero(kept.of_sample >= 0)
        ends = kept.of_sample.take(left)
        super().__init__(kept.parent, kept.func, ends, kept.category, inlined, default)
        of_old_tip = np.full(len(kept.of_sample) + 1, NONE, np.int32)  # the last is for NONE
        of_old_tip[left] = self.tip_of_sample
        self.tip_of_sample = gather(of_old_tip, old.tip_of_sample)
        self._origin = len(old), old.of_row, kept.frame, vars(self).pop("of_row")

    @lazy
    def of_row(self) -> Ints:
        count, old_of_row, kept, of_kept = self._origin
        of_old = np.full(count, NONE, np.int32)
        scatter(of_old, kept, of_kept)
        nodes = gather(of_old, old_of_row)
        return nodes[nodes != NONE]


def agreed_in_runs(values: Ints, starts: Bools, otherwise: int) -> Ints:
    """Return each run's value if all of it agrees, else `otherwise`."""
    agreed = values[starts]
    agreed[np.cumsum(starts)[run_starts(values) & ~starts] - 1] = otherwise
    return agreed
