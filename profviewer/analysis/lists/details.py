"""The figures of the sidebar: one node in detail, and the hottest machine functions."""

from __future__ import annotations

import numpy as np

from profviewer.analysis.arrays import sum_by
from profviewer.analysis.axis import is_timed
from profviewer.analysis.engine import structure_of
from profviewer.analysis.tree.call_tree import Tree
from profviewer.analysis.tree.labels import Weights
from profviewer.analysis.view import View
from profviewer.analysis.weights.kinds import available_weights
from profviewer.analysis.weights.sampled import running_times
from profviewer.frozen import frozen
from profviewer.model.categories import idle_category
from profviewer.model.forest import nearest
from profviewer.model.table import Floats, Ints, follow


@frozen()
class CategoryShare:
    """The weight of some samples in one category."""

    category: int
    weight: float
    subcategories: list[tuple[int, float]]  # heaviest first


@frozen()
class Traced:
    """Milliseconds by real sample times: each lasts until the next, unless the thread waited."""

    total: float
    self: float
    threads: list[tuple[int, float]]  # each thread's part of the total, longest first
    on_cpu: bool  # waits are left out; False if the file does not show them


@frozen()
class NodeDetails:
    """What the sidebar shows for one call node."""

    total: float
    self: float
    func_total: float  # of all the function's calls, wherever they are
    func_self: float
    traced: Traced | None  # None where samples carry their own weights
    categories: list[CategoryShare]  # of the node's samples, heaviest first


def node_details(view: View, tree: Tree, node: int) -> NodeDetails:
    nodes, one = view.nodes, np.array([node])
    samples = np.flatnonzero(view.samples_of(tree.tips(node)) & view.counted)
    if tree.inverted:
        own = samples[: len(samples) if tree.nodes.parent[node] < 0 else 0]
    else:
        own = samples[nodes.of_sample[samples] == node]
    func = tree.nodes.func.item(node)
    func_total = float(view.tip_weights[nodes.tips_under(nodes.func == func)].sum())
    if view.call_costs is not None:
        func_total = view.functions.at(np.array([func])).total.item()
    return NodeDetails(
        tree.totals(one).item(),
        tree.selfs(one).item(),
        func_total,
        float(view.tip_weights[nodes.tip_label == func].sum()),
        _traced(view, samples, own),
        category_shares(view, samples),
    )


def category_shares(view: View, samples: Ints) -> list[CategoryShare]:
    """Split these samples' weight by the category of each one's leaf, as it was recorded."""
    categories = view.profile.categories
    category, subcategory = view.sample_categories[samples], view.sample_subcategories[samples]
    widths = np.array([max(len(each.subcategories), 1) for each in categories])
    starts = np.cumsum(widths) - widths
    known = (subcategory >= 0) & (subcategory < widths[category])
    places = starts[category] + subcategory * known
    sums = sum_by(places, view.sample_weights[samples], int(widths.sum()))
    shares = [
        CategoryShare(index, float(parts.sum()), _ranked(parts))
        for index, parts in enumerate(np.split(sums, starts[1:]))
        if parts.any()
    ]
    return sorted(shares, key=lambda share: -abs(share.weight))


def hottest_functions(view: View, count: int) -> Weights:
    """Rank functions by self weight, what is inlined into them included and idle samples not."""

    def hosts() -> Ints:
        rows = view.rows
        inlined = view.engine.inlined(rows) & (rows.parent >= 0)
        host = follow(nearest(rows.parent, ~inlined), rows.of_sample)
        return follow(rows.func, host)

    host = view.engine.cached(("host funcs", structure_of(view.query)), hosts)
    busy = view.sample_weights * (view.sample_categories != idle_category(view.profile))
    selfs = sum_by(host, busy if busy.any() else view.sample_weights, len(view.profile.funcs))
    funcs = np.flatnonzero(selfs)
    funcs = funcs[np.argsort(-np.abs(selfs[funcs]), kind="stable")[:count]]
    return Weights(funcs, selfs[funcs], selfs[funcs])


def _traced(view: View, samples: Ints, own: Ints) -> Traced | None:
    query, threads = view.query, view.samples.threads
    if query.weight not in ("samples", "cpu", "traced") or not is_timed(view.profile):
        return None
    offered = view.engine.cached(
        ("weights offered", threads), lambda: available_weights(view.profile, threads)
    )
    if "traced" not in offered:
        return None
    traced = view.engine.samples(query.replace(weight="traced"))
    running = view.engine.cached(("running", threads), lambda: running_times(view.profile, traced))
    lasts = traced.weight if running is None else running
    lane = view.samples.offsets.searchsorted(samples, side="right") - 1
    sums = sum_by(lane, lasts[samples], len(threads))
    ranked = [(threads[at], time) for at, time in _ranked(sums)]
    return Traced(float(sums.sum()), float(lasts[own].sum()), ranked, running is not None)


def _ranked(values: Floats) -> list[tuple[int, float]]:
    order = np.argsort(-np.abs(values), kind="stable")[: np.count_nonzero(values)]
    return list(zip(order.tolist(), values[order].tolist(), strict=True))
