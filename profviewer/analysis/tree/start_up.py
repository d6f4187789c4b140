"""The unbranched chains of others' frames that lead from a thread's start to the user's code."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from profviewer.analysis.tree.call_tree import Tree
from profviewer.analysis.tree.nodes import ROOT
from profviewer.model.table import Bools, Ints

Chains = dict[int, list[int]]
"""The nodes of each chain, outermost first, by the first of them."""

_SHORTEST = 3
_DEEPEST = 100
_LEAST_SHARE = 0.01  # of all weight, which keeps the search to a hundred nodes a level


def start_up_chains(tree: Tree, is_mine: Bools) -> Chains:
    """In a chain, each node but the last has one child and no self weight: all weigh the same."""
    if tree.inverted:
        return {}
    least = _LEAST_SHARE * float(tree.magnitudes(tree.children()).sum())
    level: Ints = np.array([ROOT])
    parents: dict[int, int] = {}
    only_children: set[int] = set()
    callers: set[int] = set()  # of the user's code
    for _ in range(_DEEPEST):
        place, children = tree.expand(level)
        is_users = is_mine[tree.nodes.func[children]]
        callers.update(level[place[is_users]].tolist())
        goes_on = ~is_users & (tree.magnitudes(children) >= least)
        is_only = goes_on & (np.bincount(place, minlength=len(level))[place] == 1)
        is_only[is_only] = (level[place[is_only]] != ROOT) & (
            tree.selfs(level[place[is_only]]) == 0
        )
        only_children.update(children[is_only].tolist())
        parents.update(zip(children[goes_on].tolist(), level[place[goes_on]].tolist(), strict=True))
        if not len(level := children[goes_on]):
            break
    for node in reversed(parents):
        if node in callers:
            callers.add(parents[node])
    first: dict[int, int] = {}
    chains: defaultdict[int, list[int]] = defaultdict(list)
    for node in filter(callers.__contains__, parents):
        first[node] = first[parents[node]] if node in only_children else node
        chains[first[node]].append(node)
    return {head: chain for head, chain in chains.items() if len(chain) >= _SHORTEST}
