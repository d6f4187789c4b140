"""Call nodes: the distinct paths of functions, indexed so that any subtree is a range."""

from __future__ import annotations

import numpy as np

from profviewer.analysis.arrays import covered, run_starts, spread_ranges
from profviewer.analysis.cache import lazy
from profviewer.analysis.tree.grouping import group_paths, preorder
from profviewer.analysis.tree.ranges import TipIndex
from profviewer.model.table import NONE, Bools, Ints, follow, gather, scatter

ROOT = NONE
"""The invisible node above the roots."""

NOT_INLINED, INLINED, PARTLY_INLINED = 0, 1, 2


class PathIndex(TipIndex):
    """The distinct label paths of a forest."""

    def __init__(self, parent: Ints, label: Ints, sample_rows: Ints) -> None:
        grouped = group_paths(parent, label)
        self.parent, self.of_row = grouped.parent, grouped.of_row
        self._level_sizes = grouped.level_sizes
        self.start, self.stop = preorder(self.parent)
        self.of_sample = follow(self.of_row, sample_rows)
        super().__init__(grouped.label, self.start, self.stop, self.of_sample)

    def expand(self, nodes: Ints) -> tuple[Ints, Ints]:
        """Return all children of the nodes: for each, its parent's place in `nodes`, and itself."""
        nodes = nodes.astype(self.parent.dtype)
        return spread_ranges(self.parent.searchsorted(nodes), self.parent.searchsorted(nodes + 1))

    def rows_under(self, flagged: Bools) -> Bools:
        """Mark the rows of the flagged nodes and of everything below them."""
        nodes = np.flatnonzero(flagged)
        in_preorder = covered(self.start[nodes], self.stop[nodes], len(self))
        return gather(gather(in_preorder, self.start), self.of_row)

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
        inlined: Bools,
        default: int,
    ) -> None:
        super().__init__(parent, func, sample_rows)
        self.func = self.label
        self.default_category = default
        # Category and inlining share a byte if they fit, which halves the random memory accesses.
        traits: Ints = category.astype(np.min_scalar_type(2 * int(category.max(initial=0)) + 1))
        traits <<= 1
        traits |= inlined
        agreed = np.empty(len(self), traits.dtype)
        scatter(agreed, self.of_row, traits)
        traits ^= gather(agreed, self.of_row)
        rows = np.flatnonzero(traits)
        nodes, differing = self.of_row.take(rows), traits.take(rows)
        self.category, self.inlined = (
            (agreed >> 1).astype(category.dtype),
            (agreed & 1).astype(np.int8),
        )
        self.category[nodes[differing > 1]] = default
        self.inlined[nodes[differing & 1 > 0]] = PARTLY_INLINED


def agreed_in_runs(values: Ints, starts: Bools, otherwise: int) -> Ints:
    """Return each run's value if all of it agrees, else `otherwise`."""
    agreed = values[starts]
    agreed[np.cumsum(starts)[run_starts(values) & ~starts] - 1] = otherwise
    return agreed
