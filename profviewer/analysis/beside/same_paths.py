"""Weighing one tree's nodes in another, which has the same functions but its own nodes."""

from __future__ import annotations

import threading

import numpy as np

from profviewer.analysis.arrays import run_starts
from profviewer.analysis.tree.call_tree import Tree
from profviewer.analysis.tree.labels import Weights
from profviewer.analysis.tree.nodes import ROOT
from profviewer.model.table import Ints

_ABSENT, _UNKNOWN = -2, -3


class SamePaths:
    """Finds the node with the same path when it is asked for, as an inverted tree needs."""

    def __init__(self, tree: Tree, other: Tree) -> None:
        self._tree, self._other = tree, other
        self._same: Ints = np.array([ROOT], np.int32)  # by node + 1, so that ROOT has a place
        self._lock = threading.Lock()

    def weigh(self, nodes: Ints) -> Weights:
        with self._lock:
            matches = self._find(nodes)
        selfs, totals, found = np.zeros(len(nodes)), np.zeros(len(nodes)), matches >= 0
        selfs[found], totals[found] = (
            self._other.selfs(matches[found]),
            self._other.totals(matches[found]),
        )
        return Weights(nodes, selfs, totals)

    def _find(self, nodes: Ints) -> Ints:
        table = self._tree.nodes
        if (more := len(table.parent) + 1 - len(self._same)) > 0:
            self._same = np.pad(self._same, (0, more), constant_values=_UNKNOWN)
        wanted, above = [], nodes
        while len(above := np.unique(above[self._same[above + 1] == _UNKNOWN])):
            self._same[above + 1] = _ABSENT
            wanted.append(above)
            above = table.parent[above]
        if wanted:
            todo = np.concatenate(wanted)
            todo = todo[np.argsort(table.depth[todo], kind="stable")]
            for level in np.split(todo, np.flatnonzero(run_starts(table.depth[todo]))[1:]):
                self._match(level)
        return self._same[nodes + 1]

    def _match(self, level: Ints) -> None:
        """Find the matches of nodes whose parents' matches are known."""
        ours, theirs = self._tree.nodes, self._other.nodes
        above = self._same[ours.parent[level] + 1]
        level, above = level[above != _ABSENT], above[above != _ABSENT]
        parents, which = np.unique(above, return_inverse=True)
        owner, children = theirs.expand(parents)
        _, at, match = np.intersect1d(
            which.astype(np.int64) << 32 | ours.func[level],
            owner.astype(np.int64) << 32 | theirs.func[children],
            assume_unique=True,
            return_indices=True,
        )
        self._same[level[at] + 1] = children[match]
