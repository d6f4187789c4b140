"""Keeping nodes open when their numbers change, by the functions on their paths."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from profviewer.analysis.funcs import FuncIndex
from profviewer.analysis.query import FuncKey
from profviewer.analysis.selection import broken_root
from profviewer.analysis.tree.call_tree import Tree
from profviewer.analysis.tree.nodes import ROOT
from profviewer.frozen import frozen

_MOST_NODES = 4000


@frozen()
class OpenPaths:
    """For each open node, parents first: its parent's place here, or -1, and its function."""

    steps: tuple[tuple[int, FuncKey], ...] = ()

    @classmethod
    def of(cls, tree: Tree, funcs: FuncIndex, opened: Iterable[int]) -> OpenPaths:
        places = {ROOT: -1}
        steps: list[tuple[int, FuncKey]] = []
        # In both kinds of tree a child is numbered after its parent.
        for node in sorted(opened)[:_MOST_NODES]:
            if (parent := tree.nodes.parent.item(node)) in places:
                places[node] = len(steps)
                steps.append((places[parent], funcs.key(tree.nodes.func.item(node))))
        return cls(tuple(steps))

    def nodes_in(
        self,
        tree: Tree,
        funcs: FuncIndex,
        rename: Callable[[FuncKey], Sequence[FuncKey]] = lambda key: (key,),
    ) -> set[int]:
        """Find the nodes in another tree, passing over functions that have left their paths."""

        @functools.cache
        def chain(key: FuncKey) -> list[tuple[int, ...]]:
            # Once its resource is collapsed, a function goes by the resource's name.
            return [
                funcs.find(step) + funcs.find(FuncKey(step.resource or step.name, step.resource))
                for step in rename(key)
            ]

        found, opened, top = {-1: ROOT}, set(), broken_root(tree, funcs)
        for level in self._levels():
            chains = {place: chain(self.steps[place][1]) for place in level}
            found.update({place: found[self.steps[place][0]] for place in level})
            for link in range(max(map(len, chains.values()))):
                going = {place: each[link] for place, each in chains.items() if link < len(each)}
                parents, called = {found[place] for place in going}, set().union(*going.values())
                calls = _calls(tree, parents, called)
                if ROOT in parents and top != ROOT:
                    gathered = _calls(tree, {top}, called)
                    calls = {(ROOT, func): node for (_, func), node in gathered.items()} | calls
                for place, names in going.items():
                    node = found[place]
                    found[place] = next((calls[node, f] for f in names if (node, f) in calls), node)
                    opened.add(found[place])
        opened -= {ROOT}
        if top != ROOT and any(tree.nodes.parent[node] == top for node in opened):
            opened.add(top)
        return opened

    def _levels(self) -> Iterable[list[int]]:
        """The places of the steps at each depth, so that a tree is asked once a level."""
        depths, levels = {-1: -1}, defaultdict(list)
        for place, (parent, _) in enumerate(self.steps):
            depths[place] = depths[parent] + 1
            levels[depths[place]].append(place)
        return levels.values()


def _calls(tree: Tree, parents: set[int], funcs: set[int]) -> dict[tuple[int, int], int]:
    """Return the parents' children that are of these functions, by parent and function."""
    children = tree.nodes.expand(np.fromiter(parents, np.intp))[1]
    children = children[np.isin(tree.nodes.func[children], list(funcs))]
    columns = (tree.nodes.parent[children].tolist(), tree.nodes.func[children].tolist())
    return dict(zip(zip(*columns, strict=True), children.tolist(), strict=True))
