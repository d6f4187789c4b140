"""The selected call node, kept as a path of functions so that it outlives any one tree."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

import numpy as np

from profviewer.analysis.arrays import sum_by
from profviewer.analysis.broken_stacks import ROOT_NAME
from profviewer.analysis.engine import Engine
from profviewer.analysis.funcs import FuncIndex
from profviewer.analysis.own_language import function_to_open
from profviewer.analysis.query import FuncKey
from profviewer.analysis.tree.call_tree import CallTree, Tree
from profviewer.analysis.tree.nodes import ROOT
from profviewer.analysis.view import View
from profviewer.frozen import frozen
from profviewer.model.categories import idle_category
from profviewer.model.table import NONE, Ints, follow

_CANDIDATES = 32


@frozen()
class Selection:
    """A call node, named by its path, so that it outlives the tree in which it was chosen."""

    path: tuple[
        FuncKey, ...
    ]  # from a root of its tree; a lone key stands for the function anywhere
    inverted: bool = False

    @property
    def func(self) -> FuncKey:
        return self.path[-1]


def selection_of(view: View, tree: Tree, node: int) -> Selection:
    funcs = tree.nodes.func[tree.path(node)].tolist()
    return Selection(tuple(map(view.funcs.key, funcs)), tree.inverted)


def hottest(view: View) -> Selection | None:
    """Select the heaviest call of the function with most self weight, its inlinees included."""
    rows, weights = view.rows, np.abs(view.sample_weights)
    busy = weights * (view.sample_categories != idle_category(view.profile))
    weights = busy if busy.any() else weights
    if not weights.any():
        return None
    at, inlined = rows.of_sample.copy(), view.engine.inlined(rows) & (rows.parent >= 0)
    climbing = np.flatnonzero(follow(inlined, at, False))
    while len(climbing):
        at[climbing] = above = rows.parent.take(at.take(climbing))
        climbing = climbing[inlined.take(above)]
    funcs = follow(rows.func, at)
    chosen = funcs == function_to_open(
        view.profile, sum_by(funcs, weights, len(view.profile.funcs))
    )
    nodes, which = np.unique(view.nodes.of_row[at[chosen]], return_inverse=True)
    return selection_of(
        view, view.call_tree, nodes.item(np.bincount(which, weights[chosen]).argmax())
    )


def locate(view: View, selection: Selection, inverted: bool | None = None) -> int:
    """Return the shown node that best stands for a selection, or ROOT if there is none.

    The node is one of `view.tree`, unless `inverted` says which tree.
    """
    inverted = view.query.invert if inverted is None else inverted
    if selection.inverted:
        node = follow_path(view, view.inverted_tree, selection.path)
        found = _is_call_of(view, view.inverted_tree, node, selection.func)
        if found and inverted:
            return node
        forward = _forward_twin(view, node) if found else _best_call(view, selection.path[::-1], 0)
    else:
        forward = follow_path(view, view.call_tree, selection.path)
        if not _is_call_of(view, view.call_tree, forward, selection.func):
            best = _best_call(view, selection.path, -1)
            forward = forward if best == ROOT else best
    return _inverted_twin(view, forward) if inverted and forward != ROOT else forward


def follow_path(view: View, tree: Tree, path: tuple[FuncKey, ...]) -> int:
    """Walk down a path as far as it goes, passing over functions that are no longer on it."""
    node = _whole_path(view, tree, path) if isinstance(tree, CallTree) else ROOT
    if node == ROOT:
        for key in path:
            funcs = view.funcs.find(key)
            below = _child(tree, node, funcs)
            if below == ROOT and (top := broken_root(tree, view.funcs)) != ROOT:
                below = call if (call := _child(tree, top, funcs)) != top else ROOT
            node = below
    return node


def broken_root(tree: Tree, funcs: FuncIndex) -> int:
    """Return the node that gathers broken stacks, or ROOT. A path from before symbols lacks it."""
    named = () if tree.inverted else tuple(funcs.named(ROOT_NAME))
    return _child(tree, ROOT, named) if named else ROOT


def translate(old: Engine, new: Engine, key: FuncKey) -> tuple[FuncKey, ...]:
    """Return what a function became through symbolication: its inline chain, outermost first."""
    if found := new.funcs.find(key):
        return (key if new.funcs.names[found[0]] == key.name else new.funcs.key(found[0]),)
    before, after = old.profile.frames, new.profile.frames
    frames = np.flatnonzero(old.funcs.mask([key])[before.func] & (before.lib >= 0))
    if not len(frames):
        return ()
    lib = old.profile.libs[before.lib[frames[0]]].key
    libs = [index for index, other in enumerate(new.profile.libs) if other.key == lib]
    matches = np.flatnonzero(after.address == before.address[frames[0]])
    matches = matches[np.isin(after.lib[matches], libs)]
    chain = matches[np.unique(after.inline_depth[matches], return_index=True)[1]]
    return tuple(map(new.funcs.key, after.func[chain].tolist()))


def _whole_path(view: View, tree: CallTree, path: tuple[FuncKey, ...]) -> int:
    """Return the shown node with just this path, or ROOT. No step weighs anything: it is quick."""
    parents, called, node = tree.nodes.parent.data, tree.nodes.func, ROOT
    for key in path:
        first = bisect_left(parents, node)
        children, funcs = called[first : bisect_right(parents, node, first)], view.funcs.find(key)
        if len(funcs) != 1 or not len(hits := (children == funcs[0]).nonzero()[0]):
            return ROOT
        node = first + hits.item(0)
    return node if node != ROOT and tree.magnitudes(np.array([node])).all() else ROOT


def _child(tree: Tree, node: int, funcs: tuple[int, ...]) -> int:
    """Return the heaviest shown child that is one of the functions, or else the node itself."""
    children = tree.children(node)
    called = tree.nodes.func[children]
    hits = np.flatnonzero(called == funcs[0] if len(funcs) == 1 else np.isin(called, funcs))
    return children.item(hits[0]) if len(hits) else node


def _is_call_of(view: View, tree: Tree, node: int, key: FuncKey) -> bool:
    return node != ROOT and tree.nodes.func.item(node) in view.funcs.find(key)


def _best_call(view: View, path: tuple[FuncKey, ...], position: int) -> int:
    """Of the heavy calls of one function of a path, return the one sharing most of the path."""
    tree = view.call_tree
    calls: Ints = np.flatnonzero(view.funcs.mask([path[position]])[tree.nodes.func])
    weights = tree.magnitudes(calls)
    heaviest = np.argsort(-weights, kind="stable")[:_CANDIDATES]
    on_path = view.funcs.mask(set(path))

    def shared(node: int) -> int:
        return int(on_path[np.unique(tree.nodes.func[tree.path(node)])].sum())

    return max(calls[heaviest[weights[heaviest] > 0]].tolist(), key=shared, default=ROOT)


def _heaviest_path(view: View, tips: Ints) -> list[int]:
    tree = view.call_tree
    return tree.path(tree.nodes.tip_node.item(tips[tree.tip_magnitudes[tips].argmax()]))


def _forward_twin(view: View, node: int) -> int:
    tree = view.inverted_tree
    return _heaviest_path(view, tree.tips(node))[-1 - tree.nodes.depth.item(node)]


def _inverted_twin(view: View, node: int) -> int:
    tree, funcs = view.inverted_tree, view.nodes.func
    if (root := _child(tree, ROOT, (funcs.item(node),))) != ROOT:
        return root
    path, match = _heaviest_path(view, view.call_tree.tips(node)), NONE
    for step in reversed(path[path.index(node) :]):
        match = _child(tree, match, (funcs.item(step),))
    return match
