"""Call trees: call nodes with weights. A tree is cheap; its nodes are shared between trees."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Generic, Self, TypeVar

import numpy as np

from profviewer.analysis.arrays import RangeSums, sum_by
from profviewer.analysis.cache import lazy
from profviewer.analysis.tree.inverted import InvertedNodes
from profviewer.analysis.tree.nodes import ROOT, CallNodes
from profviewer.model.table import Bools, Floats, Ints

Nodes = TypeVar("Nodes", CallNodes, InvertedNodes)


class _Tree(ABC, Generic[Nodes]):
    """Methods take arrays of nodes. `nodes` has the columns parent, func, category and inlined.

    A node is shown if it has some *magnitude*: the sum of the tips' absolute weights, which is its
    total unless weights are negative.
    """

    inverted: bool

    def __init__(self, nodes: Nodes, tip_weights: Floats, magnitude: Floats | None = None) -> None:
        self.nodes: Nodes = nodes
        self.tip_weights = tip_weights
        if magnitude is None:
            magnitude = tip_weights if tip_weights.min(initial=0) >= 0 else np.abs(tip_weights)
        self.tip_magnitudes = magnitude
        self._children: dict[int, Ints] = {}

    def reweighted(self, tip_weights: Floats, magnitude: Floats | None = None) -> Self:
        """Return a tree with the same node numbers. `magnitude` decides which nodes it shows."""
        return type(self)(self.nodes, tip_weights, magnitude)

    @abstractmethod
    def totals(self, nodes: Ints) -> Floats: ...

    @abstractmethod
    def selfs(self, nodes: Ints) -> Floats: ...

    @abstractmethod
    def magnitudes(self, nodes: Ints) -> Floats: ...

    @abstractmethod
    def has_children(self, nodes: Ints) -> Bools: ...

    @abstractmethod
    def tips(self, node: int) -> Ints:
        """Return the tips whose samples count towards the node."""

    def expand(self, nodes: Ints) -> tuple[Ints, Ints]:
        """Return the shown children of the nodes, heaviest first within each parent.

        For each child: its parent's place in `nodes`, and the child.
        """
        owner, children = self.nodes.expand(nodes)
        magnitude = self.magnitudes(children)
        shown = magnitude > 0
        owner, children, size = owner[shown], children[shown], magnitude[shown]
        if self.tip_magnitudes is not self.tip_weights:
            size = np.abs(self.totals(children))
        order = np.lexsort((self.nodes.func[children], -size, owner))
        return owner[order], children[order]

    def children(self, node: int = ROOT) -> Ints:
        if node not in self._children:
            self._children[node] = self.expand(np.array([node]))[1]
        return self._children[node]

    def path(self, node: int) -> list[int]:
        """Return the nodes from a root down to this one."""
        path, parent = [], self.nodes.parent
        while node != ROOT:
            path.append(node)
            node = parent.item(node)
        return path[::-1]

    def levels(self, node: int = ROOT) -> Iterator[tuple[Ints, Ints]]:
        """Yield `expand` of the node, then of those children, and so on."""
        nodes: Ints = np.array([node])
        while True:
            owner, nodes = self.expand(nodes)
            if not len(nodes):
                return
            yield owner, nodes


class CallTree(_Tree[CallNodes]):
    """The weights of call nodes, from the roots down to the leaves."""

    inverted = False

    @lazy
    def _sums(self) -> RangeSums:
        return RangeSums(self.tip_weights)

    @lazy
    def _magnitude_sums(self) -> RangeSums:
        same = self.tip_magnitudes is self.tip_weights
        return self._sums if same else RangeSums(self.tip_magnitudes)

    def totals(self, nodes: Ints) -> Floats:
        return self._sums(self.nodes.first_tip[nodes], self.nodes.last_tip[nodes])

    def magnitudes(self, nodes: Ints) -> Floats:
        return self._magnitude_sums(self.nodes.first_tip[nodes], self.nodes.last_tip[nodes])

    def selfs(self, nodes: Ints) -> Floats:
        is_tip = self._is_tip(nodes)
        selfs = np.zeros(len(nodes))
        selfs[is_tip] = self.tip_weights[self.nodes.first_tip[nodes[is_tip]]]
        return selfs

    def has_children(self, nodes: Ints) -> Bools:
        below = self.nodes.first_tip[nodes] + self._is_tip(nodes)
        return self._magnitude_sums(below, self.nodes.last_tip[nodes]) > 0

    def tips(self, node: int) -> Ints:
        return np.arange(self.nodes.first_tip[node], self.nodes.last_tip[node])

    def _is_tip(self, nodes: Ints) -> Bools:
        if not len(self.nodes.tip_node):
            return np.zeros(len(nodes), np.bool_)
        return self.nodes.tip_node.take(self.nodes.first_tip[nodes], mode="clip") == nodes


class TopTree(CallTree):
    """The first `levels` levels of a call tree.

    The nodes go one level deeper. That level is hidden, since its self weights include all below.
    """

    def __init__(self, nodes: CallNodes, tip_weights: Floats, levels: int) -> None:
        super().__init__(nodes, tip_weights)
        self._levels = levels

    def magnitudes(self, nodes: Ints) -> Floats:
        return super().magnitudes(nodes) * (self.nodes.depth[nodes] < self._levels)


class InvertedTree(_Tree[InvertedNodes]):
    """The weights of inverted call nodes: leaves are roots, and callers are their children."""

    inverted = True

    @lazy
    def _root_totals(self) -> Floats:
        return self._sum_roots(self.tip_weights)

    @lazy
    def _root_magnitudes(self) -> Floats:
        same = self.tip_magnitudes is self.tip_weights
        return self._root_totals if same else self._sum_roots(self.tip_magnitudes)

    def totals(self, nodes: Ints) -> Floats:
        return self._sum(nodes, self.tip_weights, self._root_totals)

    def magnitudes(self, nodes: Ints) -> Floats:
        return self._sum(nodes, self.tip_magnitudes, self._root_magnitudes)

    def selfs(self, nodes: Ints) -> Floats:
        is_root = nodes < self.nodes.root_count
        selfs = np.zeros(len(nodes))
        selfs[is_root] = self._root_totals[nodes[is_root]]
        return selfs

    def has_children(self, nodes: Ints) -> Bools:
        owner, tips = self.nodes.tips(nodes)
        forward = self.nodes.forward
        going = forward.depth[forward.tip_node[tips]] > self.nodes.depth[nodes][owner]
        return sum_by(owner, going * self.tip_magnitudes[tips], len(nodes)) > 0

    def tips(self, node: int) -> Ints:
        return self.nodes.tips(np.array([node]))[1]

    def _sum_roots(self, tip_values: Floats) -> Floats:
        funcs = self.nodes.func[: self.nodes.root_count]
        return sum_by(self.nodes.forward.tip_label, tip_values, funcs.max(initial=0) + 1)[funcs]

    def _sum(self, nodes: Ints, tip_values: Floats, of_roots: Floats) -> Floats:
        is_root = nodes < self.nodes.root_count
        sums = np.empty(len(nodes))
        sums[is_root] = of_roots[nodes[is_root]]
        if not is_root.all():
            sums[~is_root] = self.nodes.sums(nodes[~is_root], tip_values)
        return sums


Tree = CallTree | InvertedTree
