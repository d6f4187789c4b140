"""Keeping nodes open when their numbers change, by the functions on their paths."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from profviewer.analysis.funcs import FuncIndex
from profviewer.analysis.nodes import ROOT
from profviewer.analysis.query import FuncKey
from profviewer.analysis.tree import Tree

_MOST_NODES = 4000


@dataclass(frozen=True)
class OpenPaths:
    """For each open node, parents first: its parent's place here, or -1, and its function."""

    steps: tuple[tuple[int, FuncKey], ...] = ()

    @classmethod
    def of(cls, tree: Tree, funcs: FuncIndex, opened: Iterable[int]) -> OpenPaths:
        places, steps = {ROOT: -1}, []  # type: ignore[var-annotated]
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
        renamed = functools.cache(rename)
        found: list[int] = []
        opened = set()
        for parent, key in self.steps:
            node = ROOT if parent < 0 else found[parent]
            for step in renamed(key):
                children = tree.nodes.expand(np.array([node]))[1]
                called = tree.nodes.func[children]
                # Once its resource is collapsed, a function goes by the resource's name.
                names = funcs.find(step) + funcs.find(
                    FuncKey(step.resource or step.name, step.resource)
                )
                hits = [at for func in names for at in np.flatnonzero(called == func)]
                node = children.item(hits[0]) if hits else node
                opened.add(node)
            found.append(node)
        return opened - {ROOT}
