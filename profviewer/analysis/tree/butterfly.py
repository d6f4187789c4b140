"""A function's callers and callees.

A row is about one kind of call, from one function directly to another. Its total is the weight of
the samples with that call on their stack, once each however often it recurs; its self is that of
the samples whose stack ends in it.
"""

from __future__ import annotations

import numpy as np

from profviewer.analysis.arrays import sum_by
from profviewer.analysis.tree.call_tree import CallTree
from profviewer.analysis.tree.labels import Weights
from profviewer.analysis.tree.nodes import ROOT
from profviewer.model.table import Ints


def callers(tree: CallTree, func: int) -> Weights:
    nodes = tree.nodes
    calls = np.flatnonzero(nodes.func == func)
    calls = calls[nodes.parent[calls] != ROOT]
    return _weigh_calls(tree, calls, nodes.func[nodes.parent[calls]])


def callees(tree: CallTree, func: int) -> Weights:
    nodes = tree.nodes
    calls = nodes.expand(np.flatnonzero(nodes.func == func))[1]
    return _weigh_calls(tree, calls, nodes.func[calls])


def _weigh_calls(tree: CallTree, calls: Ints, funcs: Ints) -> Weights:
    shown = tree.magnitudes(calls) > 0
    labels, group = np.unique(funcs[shown], return_inverse=True)
    calls = calls[shown]
    # Subtrees nest or are apart. Moved to a stretch of its own, each group's are put in order,
    # and one that starts before an earlier one has ended is a recursive call.
    offset = group.astype(np.int64) * (len(tree.nodes) + 1)
    start, stop = tree.nodes.start[calls] + offset, tree.nodes.stop[calls] + offset
    order = np.argsort(start)
    outermost = np.ones(len(calls), np.bool_)
    outermost[order[1:]] = start[order[1:]] >= np.maximum.accumulate(stop[order])[:-1]
    selfs = sum_by(group, tree.selfs(calls), len(labels))
    return Weights(labels, selfs, sum_by(group, tree.totals(calls) * outermost, len(labels)))
