"""The rows that a tree shows, given which nodes are open. A worker can lay it out."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from profviewer.analysis.short_names import short_names
from profviewer.analysis.tree.nodes import ROOT
from profviewer.gui.panes.tree.content import BY_TOTAL, TreeContent
from profviewer.gui.widgets.table.columns import SortOrder
from profviewer.model.table import Ints

FIRST_PAGE = 200  # children listed before an "N more" row
ROW_BUDGET = 2000  # rows that one "expand all" may add


def more_row(parent: int) -> int:
    """Return what stands in `Outline.nodes` for a node's "N more" row, and the reverse."""
    return -3 - parent


@dataclass
class OutlineState:
    """What the user has opened and sorted by. It holds for trees with the same node numbers."""

    open: set[int] = field(default_factory=set)
    limits: dict[int, int] = field(default_factory=dict)  # where more children were asked for
    pinned: set[int] = field(default_factory=set)  # listed however light they are
    order: SortOrder = BY_TOTAL
    unfolded: set[int] = field(default_factory=set)  # the first nodes of start-up chains

    def copy(self) -> OutlineState:
        return OutlineState(
            set(self.open), dict(self.limits), set(self.pinned), self.order, set(self.unfolded)
        )


class Outline:
    """A tree's rows, as `nodes` and their `depths`. Nothing below a closed node is looked at."""

    def __init__(self, content: TreeContent, state: OutlineState, *reveal: int) -> None:
        self.content, self.state = content, state
        self.columns = (*content.columns, content.name_column())
        self._children: dict[int, Ints] = {}
        self._has_children: dict[int, bool] = {}
        # The last node of a folded chain has the row that stands for all of it.
        self.folded = {
            chain[-1]: chain
            for first, chain in content.chains.items()
            if first not in state.unfolded
            and not (
                content.matches is not None
                and content.matches[content.tree.nodes.func[chain]].any()
            )
        }
        for node in reveal:
            self.open_path(node)
        self.nodes, self.depths = self.rows_under(ROOT, -1)
        # While still on the worker, since an inverted node's numbers take a pass over its stacks.
        self.prefetch(self.nodes[:ROW_BUDGET])
        short_names(content.profile)  # or else the first painting would sort all names

    def row_of(self, node: int) -> int | None:
        try:
            return self.nodes.index(node)
        except ValueError:
            return None

    def parent(self, node: int) -> int:
        first = self.folded[node][0] if node in self.folded else node
        return self.content.tree.nodes.parent.item(first) if node >= 0 else more_row(node)

    def unfold(self, node: int) -> None:
        """Give each node of the chain that this row stands for a row of its own."""
        chain = self.folded.pop(node)
        self.state.unfolded.add(chain[0])
        self.state.open.update(chain[:-1])

    def end_of(self, row: int) -> int:
        """Return the first row after this one's descendants."""
        depth, below = self.depths[row], itertools.islice(self.depths, row + 1, None)
        return next((at for at, d in enumerate(below, row + 1) if d <= depth), len(self.depths))

    def prefetch(self, nodes: Iterable[int]) -> None:
        """Compute at once what the rows of these nodes show."""
        if missing := [node for node in nodes if node >= 0 and node not in self._has_children]:
            for column in self.columns:
                if column.prefetch:
                    column.prefetch(missing)
            branching = self.content.tree.has_children(np.array(missing)).tolist()
            self._has_children.update(zip(missing, branching, strict=True))

    def has_children(self, node: int) -> bool:
        self.prefetch([node])
        return node >= 0 and self._has_children[node]

    def more_text(self, row_node: int) -> str:
        """Return the text of an "N more" row, given what stands for it in `nodes`."""
        parent = more_row(row_node)
        return f"{len(self._children[parent]) - len(self._listed(parent)):,} more…"

    def list_more(self, parent: int) -> None:
        self.state.limits[parent] = 10 * self.state.limits.get(parent, FIRST_PAGE)

    def open_path(self, node: int) -> None:
        path = self.content.tree.path(node)
        for last in [last for last, chain in self.folded.items() if node in chain[:-1]]:
            self.unfold(last)
        self.state.open.update(path[:-1])
        self.state.pinned.update(path)

    def descendants_to_open(self, node: int) -> list[int]:
        """Return the node and its heaviest descendants, as many as fit the row budget."""
        tree, level = self.content.tree, np.array([node])
        # A path that does not branch costs a row a level, which bounds the depth.
        found, rows = [(level, tree.magnitudes(level), np.zeros(1, np.intp))], 0
        while len(level) and rows < 4 * ROW_BUDGET and len(found) < ROW_BUDGET // 10:
            owner, children = tree.expand(level)
            counts = np.minimum(np.bincount(owner, minlength=len(level)), FIRST_PAGE + 1)
            found[-1] = (*found[-1][:2], counts)
            weights = tree.magnitudes(children)
            heaviest = np.argsort(-weights, kind="stable")[: ROW_BUDGET // 10 + 1000 // len(found)]
            level, rows = children[heaviest], rows + len(heaviest)
            found.append((level, weights[heaviest], np.zeros(len(level), np.intp)))
        nodes, weights, costs = (np.concatenate(part) for part in zip(*found, strict=True))
        order = np.argsort(-weights, kind="stable")
        return nodes[order[(np.cumsum(costs[order]) <= ROW_BUDGET) & (costs[order] > 0)]].tolist()

    def prepare(self, parents: list[int]) -> None:
        """Do the slow part of opening these nodes. It changes no row, so a worker can."""
        self._load([node for node in parents if node not in self._children])
        self.prefetch(
            child for node in parents for child in self._children[node][:FIRST_PAGE].tolist()
        )

    def rows_under(self, top: int, depth: int) -> tuple[list[int], list[int]]:
        """Return the nodes and depths of the rows below an open node."""
        opened = self.state.open
        self._load([node for node in {top, *opened} if node not in self._children])
        nodes, depths, stack = [], [], [iter(self._rows_of(top))]
        while stack:
            for node in stack[-1]:
                nodes.append(node)
                depths.append(depth + len(stack))
                if node in opened:
                    stack.append(iter(self._rows_of(node)))
                    break
            else:
                stack.pop()
        return nodes, depths

    def _rows_of(self, parent: int) -> list[int]:
        listed = self._listed(parent)
        if self.folded:
            lasts = {chain[0]: last for last, chain in self.folded.items()}
            listed = [lasts.get(node, node) for node in listed]
        return [*listed, more_row(parent)] if len(listed) < len(self._children[parent]) else listed

    def _listed(self, parent: int) -> list[int]:
        children, limit = self._children[parent], self.state.limits.get(parent, FIRST_PAGE)
        if len(children) <= limit + 1:
            return children.tolist()
        rest = children[limit:]
        return children[:limit].tolist() + rest[np.isin(rest, list(self.state.pinned))].tolist()

    def _load(self, parents: list[int]) -> None:
        if not parents:
            return
        owner, children = self.content.tree.expand(np.array(parents))
        if (roots := self.content.roots) is not None:
            listed = (np.array(parents)[owner] != ROOT) | roots[
                self.content.tree.nodes.func[children]
            ]
            owner, children = owner[listed], children[listed]
        children = self.state.order.sort(self.columns, children, owner)
        edges = owner.searchsorted(np.arange(len(parents) + 1)).tolist()
        for parent, (start, stop) in zip(parents, itertools.pairwise(edges), strict=True):
            self._children[parent] = children[start:stop]
