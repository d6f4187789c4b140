"""A tree as a flat list of rows in reading order, whatever its depth."""

from __future__ import annotations

import itertools

import numpy as np

from profviewer.analysis.tree.call_tree import CallTree, InvertedTree, Tree
from profviewer.analysis.tree.grouping import preorder
from profviewer.analysis.tree.nodes import ROOT
from profviewer.frozen import frozen
from profviewer.model.forest import depths, with_ancestors
from profviewer.model.table import NONE, Ints, follow, renumber

_DEEP = 300  # levels of an inverted tree, after which the rest is made at once


@frozen(eq=False)
class FlatTree:
    """A tree's rows in reading order."""

    node: Ints  # depth first, heaviest sibling first
    depth: Ints  # 0 for the children of the node that was flattened
    omitted: int  # rows that the limit cut


def flatten(
    tree: Tree, root: int = ROOT, depth: int | None = None, limit: int | None = None
) -> FlatTree:
    """List the shown nodes below `root`, for `depth` levels. A limit keeps the heaviest."""
    if isinstance(tree, CallTree) and depth is None:
        nodes, parent = _all_below(tree, root)
    else:
        nodes, parent = _by_levels(tree, root, depth)
    count = len(nodes)
    if limit is not None and limit < count:
        kept = with_ancestors(parent, np.argsort(-tree.magnitudes(nodes), kind="stable")[:limit])
        nodes, parent = nodes[kept], follow(renumber(kept), parent[kept])
    siblings = np.lexsort((tree.nodes.func[nodes], -np.abs(tree.totals(nodes)), parent))
    order = np.argsort(preorder(parent, siblings)[0])
    return FlatTree(nodes[order], depths(parent)[order], count - len(nodes))


def _all_below(tree: CallTree, root: int) -> tuple[Ints, Ints]:
    index = tree.nodes
    shown = tree.magnitudes(np.arange(len(index))) > 0
    if root != ROOT:
        shown &= (index.start > index.start[root]) & (index.start < index.stop[root])
    return np.flatnonzero(shown), follow(renumber(shown), index.parent[shown])


def _by_levels(tree: Tree, root: int, depth: int | None) -> tuple[Ints, Ints]:
    nodes: list[Ints] = [np.zeros(0, np.intp)]
    parents: list[Ints] = [np.zeros(0, np.intp)]
    level: Ints = np.array([root])
    places, count = np.array([NONE]), 0  # of the level's nodes in the list
    for step in itertools.count() if depth is None else range(depth):
        owner, level = tree.expand(level)
        if not len(level):
            break
        nodes.append(level.copy())
        parents.append(places[owner])
        places, count = count + np.arange(len(level)), count + len(level)
        if isinstance(tree, InvertedTree) and depth is None and step >= _DEEP:
            rest = tree.nodes.descendants(level)
            rest = rest[tree.magnitudes(rest) > 0]
            place_of = np.empty(len(tree.nodes.parent), np.intp)
            place_of[level], place_of[rest] = places, count + np.arange(len(rest))
            nodes.append(rest)
            parents.append(place_of[tree.nodes.parent[rest]])
            break
    return np.concatenate(nodes), np.concatenate(parents)
