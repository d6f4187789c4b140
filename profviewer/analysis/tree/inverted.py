"""Inverted call nodes, made when someone expands their parent."""

from __future__ import annotations

import threading

import numpy as np

from profviewer.analysis.arrays import RangeSums, run_starts, spread_ranges, sum_by
from profviewer.analysis.tree.grouping import group_paths, preorder
from profviewer.analysis.tree.nodes import PARTLY_INLINED, ROOT, CallNodes, agreed_in_runs
from profviewer.analysis.tree.reversal import reverse_paths
from profviewer.model.forest import nearest, with_ancestors
from profviewer.model.table import (
    NONE,
    Floats,
    Ints,
    distinct_rows,
    distinct_values,
    follow,
    renumber,
    sort_keys,
)

_RUN_ROWS = 1 << 20
_MOST_PASSES = 100  # over the tips, before one running sum of them takes their place


class InvertedNodes:
    """The nodes of an inverted tree. Each is a range of one list of tips, which expansion sorts.

    A node keeps its number for good. Columns are replaced as they grow, so read them afresh.
    """

    # The columns. Every attribute that is annotated here is grown as one.
    parent: Ints
    func: Ints
    depth: Ints
    category: Ints
    inlined: Ints
    _start: Ints
    _stop: Ints
    _child: Ints  # the first child; NONE until the node is expanded
    _children: Ints

    def __init__(self, forward: CallNodes) -> None:
        self.forward = forward
        self._lock = threading.Lock()
        self._count = 0
        self._funcs = int(forward.func.max(initial=0)) + 1
        for name in InvertedNodes.__annotations__:
            setattr(self, name, np.zeros(0, np.int32))
        keys, self._tips = sort_keys(forward.tip_label)
        # For each listed tip: its forward node at the depth of its deepest inverted node so far.
        self._cursor = forward.tip_node.take(self._tips)
        starts = run_starts(keys)
        self.root_count = int(starts.sum())
        ranges = _ranges(np.arange(len(keys)), starts)
        self._add(self._cursor, starts, np.full(self.root_count, ROOT), 0, ranges)

    def expand(self, nodes: Ints) -> tuple[Ints, Ints]:
        """Return all children of the nodes: for each, its parent's place in `nodes`, and itself."""
        real = nodes != ROOT
        first, count = np.zeros(len(nodes), np.intp), np.full(len(nodes), self.root_count)
        with self._lock:
            wanted = nodes[real]
            if len(fresh := distinct_values(wanted[self._child[wanted] == NONE])):
                self._split(fresh)
            first[real], count[real] = self._child[wanted], self._children[wanted]
        return spread_ranges(first, first + count)

    def tips(self, nodes: Ints) -> tuple[Ints, Ints]:
        """Return the tips whose paths end in the nodes: for each, its place in `nodes`, and it."""
        with self._lock:
            owner, places = spread_ranges(self._start[nodes], self._stop[nodes])
            return owner, self._tips.take(places)

    def sums(self, nodes: Ints, tip_values: Floats) -> Floats:
        """Add up the values of each node's tips."""
        with self._lock:
            start, stop = self._start[nodes], self._stop[nodes]
            if (stop - start).sum() > _MOST_PASSES * len(self._tips):
                return RangeSums(tip_values.take(self._tips))(start, stop)
        owner, tips = self.tips(nodes)
        return sum_by(owner, tip_values.take(tips), len(nodes))

    def descendants(self, nodes: Ints) -> Ints:
        """Return all that lies below the nodes, parents first, without going level by level."""

        def under() -> np.ndarray:
            flagged = np.zeros(self._count, np.bool_)
            flagged[nodes] = True
            return nearest(self.parent[: self._count], flagged) != NONE

        with self._lock:
            if len(fresh := np.flatnonzero(under() & (self._child[: self._count] == NONE))):
                self._complete(fresh)
            return np.flatnonzero(follow(under(), self.parent[: self._count], False))

    def chain(self, node: int, most: int) -> list[int]:
        """Return up to `most` descendants in a row, as far as every tip follows the same one.

        For a very deep stack this is far quicker than expanding level by level.
        """
        chain: list[int] = []
        with self._lock:
            tips = (self._start.item(node), self._stop.item(node))
            while len(chain) < most and (child := self._child.item(node)) != NONE:
                if not self._children.item(node) or (
                    (self._start.item(child), self._stop.item(child)) != tips
                ):
                    return chain
                chain.append(node := child)
            return chain + self._extend(node, most - len(chain))

    def _extend(self, node: int, most: int) -> list[int]:
        """Add the unbranched run below a node that has not been expanded."""
        forward, places = self.forward, np.arange(self._start[node], self._stop[node])
        cursor: Ints = self._cursor.take(places)
        run = []
        for _ in range(min(most, _RUN_ROWS // len(places))):
            cursor = forward.parent.take(cursor)
            if cursor.min() == NONE or np.ptp(forward.func.take(cursor)):
                break
            run.append(cursor)
        if not run:
            return []
        made = np.arange(self._count, self._count + len(run))
        parents, starts = (
            np.append(node, made[:-1]),
            np.arange(len(run) * len(places)) % len(places) == 0,
        )
        depths = self.depth[node] + 1 + np.arange(len(run))
        self._add(np.concatenate(run), starts, parents, depths, (places[0], places[-1] + 1))
        self._cursor[places], self._child[parents], self._children[parents] = run[-1], made, 1
        return made.tolist()

    def _complete(self, nodes: Ints) -> None:
        """Add all descendants of nodes that have not been expanded."""
        forward = self.forward
        owner, places = spread_ranges(self._start[nodes], self._stop[nodes])
        ends = self._cursor.take(places)
        reached = with_ancestors(forward.parent, ends)
        kept, numbers = np.flatnonzero(reached), renumber(reached)
        # Paths stay apart where any trait differs, so that each node below sees all of its own.
        traits = distinct_rows(forward.func[kept], forward.category[kept], forward.inlined[kept])[1]
        parent, source, last = reverse_paths(
            follow(numbers, forward.parent[kept]), traits, numbers[ends], owner
        )
        source, label = kept[source], forward.func[kept[source]]
        # The roots are the given nodes: each has the rows that its paths start from.
        roots = nearest(parent, parent == NONE)
        label[roots[last]] = owner
        grouped = group_paths(parent, label)
        end_node = grouped.of_row[last]
        ending = np.bincount(end_node, minlength=len(grouped.parent)).astype(np.int32)
        start, stop = preorder(grouped.parent, own=ending)
        self._tips[places] = self._tips.take(places.take(sort_keys(start[end_node])[1]))

        made = slice(len(nodes), None)
        number = np.append(nodes, self._count + np.arange(len(grouped.parent) - len(nodes)))
        root = nearest(grouped.parent, grouped.parent == NONE)
        level = np.repeat(np.arange(len(grouped.level_sizes)), grouped.level_sizes)
        by_node, rows = (
            each[np.count_nonzero(parent == NONE) :] for each in sort_keys(grouped.of_row)
        )
        self._add(
            source[rows],
            run_starts(by_node),
            number[grouped.parent[made]],
            (self.depth[nodes[root]] + level)[made],
            (places[start[made]], places[stop[made] - 1] + 1),
        )
        first = grouped.parent.searchsorted(np.arange(len(number) + 1, dtype=np.int32))
        self._child[number] = first[:-1] + (self._count - len(number))
        self._children[number] = np.diff(first)

    def _split(self, nodes: Ints) -> None:
        owner, places = spread_ranges(self._start[nodes], self._stop[nodes])
        cursor = self.forward.parent.take(self._cursor.take(places))
        # Paths that end here sort first, under key 0, and make no child.
        width = self._funcs + 1
        keys = owner * width + np.where(cursor == NONE, 0, self.forward.func.take(cursor) + 1)
        keys, order = sort_keys(keys)
        self._tips[places] = self._tips.take(places.take(order))
        self._cursor[places] = cursor = cursor.take(order)
        going = cursor != NONE
        starts = run_starts(keys[going])
        owner = owner[going][starts]
        counts = np.bincount(owner, minlength=len(nodes))
        first = self._count + np.cumsum(counts) - counts
        ranges = _ranges(places[going], starts)
        self._add(cursor[going], starts, nodes[owner], self.depth[nodes[owner]] + 1, ranges)
        self._child[nodes], self._children[nodes] = first, counts

    def _add(
        self,
        cursor: Ints,
        starts: np.ndarray,
        parent: Ints,
        depth: Ints | int,
        tips: tuple[Ints, Ints],
    ) -> None:
        """Add a node for each run of forward nodes. `tips` has their ranges of the list of tips."""
        forward = self.forward
        new = slice(self._count, self._count + len(parent))
        if new.stop > len(self.parent):
            for name in InvertedNodes.__annotations__:
                setattr(self, name, np.resize(getattr(self, name), 2 * new.stop))
        self.parent[new], self.depth[new], self._child[new] = parent, depth, NONE
        self.func[new] = forward.func.take(cursor[starts])
        self.category[new] = agreed_in_runs(
            forward.category.take(cursor), starts, forward.default_category
        )
        self.inlined[new] = agreed_in_runs(forward.inlined.take(cursor), starts, PARTLY_INLINED)
        self._start[new], self._stop[new] = tips
        self._count = new.stop


def _ranges(places: Ints, starts: np.ndarray) -> tuple[Ints, Ints]:
    """Return where each run of consecutive places starts and stops."""
    return places[starts], places[np.roll(starts, -1)] + 1
