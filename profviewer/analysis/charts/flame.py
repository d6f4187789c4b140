"""The flame graph's layout: a box per call node, as wide as its magnitude, heaviest on the left."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from profviewer.analysis.arrays import run_starts, sum_by
from profviewer.analysis.cache import lazy
from profviewer.analysis.charts.boxes import Box, Boxes, Window
from profviewer.analysis.tree.call_tree import CallTree, Tree
from profviewer.analysis.tree.nodes import ROOT
from profviewer.model.forest import sum_down
from profviewer.model.table import NONE, Bools, Floats, Ints
from profviewer.system.progress import SILENT, Progress

_LONG_WALK = 256  # rows
_SMALL_LEVEL = 64  # nodes


class _Level(NamedTuple):
    """Nodes of one row from left to right, in units of weight."""

    node: Ints
    left: Floats
    width: Floats

    def take(self, rows: Ints | Bools) -> _Level:
        return _Level(self.node[rows], self.left[rows], self.width[rows])


class FlameLayout:
    """Lays out the boxes of a flame graph, expanding only the nodes that show.

    Positions run from 0 to 1, and row 0 holds the roots.
    """

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        # Row -> the level above it, and the window that it was cut to (None if it is whole).
        self._checkpoints: dict[int, tuple[_Level, Window | None]] = {}

    @lazy
    def whole(self) -> float:
        return float(self.tree.tip_magnitudes.sum())

    @lazy
    def row_count(self) -> int:
        tree = self.tree
        nodes = tree.nodes if isinstance(tree, CallTree) else tree.nodes.forward
        # Nodes are numbered level by level, so the last one is among the deepest.
        deepest = int(nodes.tip_node[tree.tip_magnitudes > 0].max(initial=ROOT))
        count = 0
        while deepest != ROOT:
            deepest, count = nodes.parent.item(deepest), count + 1
        return count

    def boxes(self, window: Window, progress: Progress = SILENT) -> Boxes:
        """Lay out a window. The children that are narrower than a pixel share one box."""
        whole, parts = self.whole, []
        if not whole or not window.rows:
            return Boxes.concat([])
        scaled = Window(window.start * whole, window.end * whole, window.rows, window.pixel * whole)
        level = self._level_above(scaled, progress)
        for row in window.rows:
            progress.check()
            if not len(level.node):
                break
            found = _within(self._children(level, scaled.pixel), scaled)
            right = found.left + found.width
            parts.append(Boxes.of_row(row, found.left / whole, right / whole, found.node))
            level = _real(found)
        return Boxes.concat(parts)

    def find(self, node: int, start: float = 0, end: float = 1) -> Box | None:
        tree = self.tree
        path = np.array(tree.path(node), np.intp)
        if not len(path) or (widths := tree.magnitudes(path))[-1] <= 0:
            return None
        owner, sibling = tree.nodes.expand(np.append(ROOT, path[:-1]))
        width, func = tree.magnitudes(sibling), tree.nodes.func
        ahead = (width > widths[owner]) | (
            (width == widths[owner]) & (func[sibling] < func[path][owner])
        )
        left = float(width[ahead].sum())
        return Box(len(path) - 1, left / self.whole, (left + widths.item(-1)) / self.whole, node)

    def _children(self, level: _Level, narrowest: float) -> _Level:
        tree = self.tree
        owner, node = tree.nodes.expand(level.node)
        width = tree.magnitudes(node)
        wide = (width >= narrowest) & (width > 0)
        rest = sum_by(owner, np.where(wide, 0, width), len(level.node))
        merged = np.flatnonzero(rest > 0)
        owner, node, width = owner[wide], node[wide], width[wide]
        keys = (
            np.append(tree.nodes.func[node], merged),
            np.append(-width, np.zeros(len(merged))),
            owner := np.append(owner, merged),
        )
        order = np.lexsort(keys)
        owner, width = owner[order], np.append(width, rest[merged])[order]
        node = np.append(node, np.full(len(merged), NONE))[order]
        return _Level(node, level.left[owner] + _offsets(owner, width), width)

    def _level_above(self, window: Window, progress: Progress) -> _Level:
        """Return at least the nodes whose children show in the window's first row."""
        first = window.rows.start
        if first > _LONG_WALK and isinstance(self.tree, CallTree):
            depth = self.tree.nodes.depth
            nodes = np.arange(*depth.searchsorted(np.array([first - 1, first], depth.dtype)))
            left, width = self._all_lefts[nodes], self.tree.magnitudes(nodes)
            return _within(_Level(nodes, left, width).take(np.argsort(left, kind="stable")), window)
        row, level, cut = self._checkpoint_before(window)
        while row < first and len(level.node):
            progress.check()
            stop = min(first, (row // _LONG_WALK + 1) * _LONG_WALK)
            skipped, level = self._skip_unbranched(level, stop - row)
            if not skipped:
                # A level of few nodes is not cut to the window, so its checkpoint suits any zoom.
                below = None if cut else self._few_children(level)
                if below is None:
                    cut, below = window, _real(_within(self._children(level, window.pixel), window))
                level = below
            row += skipped or 1
            if row % _LONG_WALK == 0:
                self._checkpoints[row] = (level, cut)
        return level

    def _skip_unbranched(self, level: _Level, most: int) -> tuple[int, _Level]:
        """Pass the rows of an inverted tree in which no box changes its width."""
        tree, chains = self.tree, []
        if isinstance(tree, CallTree) or len(level.node) > _SMALL_LEVEL or level.node[0] == ROOT:
            return 0, level
        for node in level.node.tolist():
            chains.append(tree.nodes.chain(node, most))
            if not (most := len(chains[-1])):
                return 0, level
        return most, level._replace(node=np.array([chain[most - 1] for chain in chains]))

    def _few_children(self, level: _Level) -> _Level | None:
        few = len(self.tree.nodes.expand(level.node)[1]) <= _SMALL_LEVEL
        return self._children(level, 0) if few else None

    def _checkpoint_before(self, window: Window) -> tuple[int, _Level, Window | None]:
        for row in range(window.rows.start // _LONG_WALK * _LONG_WALK, 0, -_LONG_WALK):
            if row in self._checkpoints:
                level, cut = self._checkpoints[row]
                if cut is None:
                    return row, level, None
                if (cut.start, cut.end, cut.pixel) == (window.start, window.end, window.pixel):
                    return row, level, cut
        return 0, _Level(np.array([ROOT]), np.zeros(1), np.array([self.whole])), None

    @lazy
    def _all_lefts(self) -> Floats:
        """Every node's position at once, which beats walking down a very deep call tree."""
        nodes = self.tree.nodes
        width = self.tree.magnitudes(np.arange(len(nodes.parent)))
        order = np.lexsort((nodes.func, -width, nodes.parent))
        offset = np.empty(len(order))
        offset[order] = _offsets(nodes.parent[order], width[order])
        return sum_down(nodes.parent, offset)


def _offsets(owner: Ints, width: Floats) -> Floats:
    """Return how much of each owner's run of boxes comes before each box."""
    before = np.cumsum(width) - width
    starts = run_starts(owner)
    return before - before[starts][np.cumsum(starts) - 1]


def _within(level: _Level, window: Window) -> _Level:
    kept = (level.left < window.end) & (level.left + level.width > window.start)
    kept &= (level.width > 0) & ((level.width >= window.pixel) | (level.node == NONE))
    return level.take(kept)


def _real(level: _Level) -> _Level:
    """Leave out the boxes that stand for several narrow nodes."""
    return level.take(level.node != NONE)
