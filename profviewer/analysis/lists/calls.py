"""Who called whom, how often, and at what cost."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from profviewer.analysis.arrays import sum_by
from profviewer.analysis.tree import butterfly
from profviewer.analysis.tree.labels import Weights
from profviewer.analysis.tree.stacks import StackRows
from profviewer.analysis.view import View
from profviewer.analysis.weights.recorded import PREFIX
from profviewer.model.metric import CALLS
from profviewer.model.table import Floats, Ints, distinct_rows, follow


class CallPairs(NamedTuple):
    """A row for each function and a function that it called."""

    caller: Ints
    callee: Ints
    cost: Floats  # of the callee and all that it called in turn
    calls: Floats


class Neighbours(NamedTuple):
    """The callers or the callees of one function."""

    weights: Weights
    calls: Floats | None = None  # by func; None if the profile does not count calls


def call_counts(view: View) -> Floats | None:
    """Return how often each func was called, recursive calls included, if that was recorded."""
    if (counting := _counting(view)) is None:
        return None
    called = follow(counting.rows.func, counting.rows.of_sample)
    return sum_by(called, counting.sample_weights, len(view.profile.funcs))


def call_pairs(view: View) -> CallPairs | None:
    """Return the recorded calls, if there are any that fit the query."""
    if (costs := view.call_costs) is None or (counting := _counting(view)) is None:
        return None
    ends = np.concatenate([_ends(costs.rows), _ends(counting.rows)], axis=1)
    cost = np.concatenate([costs.call_cost, np.zeros(len(counting.sample_weights))])
    calls = np.concatenate([np.zeros(len(costs.call_cost)), counting.sample_weights])
    kept = (ends[0] >= 0) & ((cost != 0) | (calls != 0))
    first, pair = distinct_rows(*ends[:, kept])
    caller, callee = ends[:, kept][:, first]
    cost, calls = (sum_by(pair, each[kept], len(first)) for each in (cost, calls))
    # A call that recurs is summed at each level, yet cannot cost more than either end did.
    for totals in (view.functions.at(end).total for end in (caller, callee)):
        cost = np.where(totals > 0, np.minimum(cost, totals), cost)
    return CallPairs(caller, callee, cost, calls)


def neighbours(view: View, func: int) -> tuple[Neighbours, Neighbours]:
    """Return a function's callers and its callees."""
    if (pairs := call_pairs(view)) is None:
        tree = view.call_tree
        return Neighbours(butterfly.callers(tree, func)), Neighbours(butterfly.callees(tree, func))

    def side(own: Ints, other: Ints) -> Neighbours:
        rows = np.flatnonzero(own == func)
        rows = rows[np.argsort(other[rows])]
        weights = Weights(other[rows], np.zeros(len(rows)), pairs.cost[rows])
        return Neighbours(weights, sum_by(other[rows], pairs.calls[rows], len(view.profile.funcs)))

    return side(pairs.callee, pairs.caller), side(pairs.caller, pairs.callee)


def _counting(view: View) -> View | None:
    """Return the view that weighs calls. A changed stack would give its count to another."""
    tables = (table for at in view.query.threads for table in view.profile.threads[at].sampled)
    if view.query.transforms or not any(table.metric == CALLS for table in tables):
        return None
    plain = view.query.replace(weight=PREFIX + CALLS.name, only="all", fold_inlines=False)
    return View(view.base_engine, plain)


def _ends(rows: StackRows) -> Ints:
    """Return the funcs of each sample's last two frames."""
    site = follow(rows.parent, rows.of_sample)
    return np.stack([follow(rows.func, site), follow(rows.func, rows.of_sample)])
