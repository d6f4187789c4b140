"""Totals of profiles that record what each call cost, as cProfile's and callgrind's do.

Their stacks do not say who called, or not from which line, so totals cannot come from those.
"""

from __future__ import annotations

import numpy as np

from profviewer.analysis.arrays import sum_by
from profviewer.analysis.query import Query
from profviewer.analysis.samples import SampleSet
from profviewer.analysis.tree.labels import Weights
from profviewer.analysis.tree.ranges import RowIndex
from profviewer.analysis.tree.stacks import StackRows
from profviewer.frozen import frozen
from profviewer.model.table import NONE, Floats, Ints, distinct_rows, follow

NO_STACKS = (
    "This profile has no whole stacks, so a tree has only self costs, under any callers that the "
    "file names. The list of functions has the recorded totals, callers and callees."
)


@frozen(eq=False)
class CallCosts:
    """The columns of `Samples` with these names, and the weights. A row that is left out has 0."""

    rows: StackRows
    weight: Floats
    total: Floats  # NaN where the row's stack is whole
    call_cost: Floats

    @staticmethod
    def apply_to(samples: SampleSet, query: Query) -> bool:
        """Under a filter, whole stacks know better than costs that were summed without it."""
        is_filtered = query.changes_stacks or bool(query.search)
        return samples.call_cost is not None and (samples.total is not None or not is_filtered)

    @staticmethod
    def of(samples: SampleSet, part: slice, scale: Floats, rows: StackRows) -> CallCosts:
        """Take some of the samples, each times its `scale`. `rows` has only theirs."""
        assert samples.call_cost is not None
        total = np.nan if samples.total is None else samples.total[part]
        cost = np.nan_to_num(samples.call_cost[part])
        return CallCosts(rows, scale * samples.weight[part], scale * total, scale * cost)

    @property
    def site(self) -> Ints:
        """The stack row from which each sample's last frame was called."""
        return follow(self.rows.parent, self.rows.of_sample)

    def function_totals(self, count: int) -> Floats:
        rows, whole = self.rows, np.isnan(self.total)
        totals = sum_by(follow(rows.func, rows.of_sample), np.nan_to_num(self.total), count)
        if whole.any():
            index = RowIndex(rows.parent, rows.func, rows.of_sample)
            totals = totals + index.label_totals(index.tip_weights(self.weight * whole), count)
        return totals

    def shared_among_callers(self) -> Floats:
        """Return weights in which each function's self lies on the rows of the calls to it.

        The shares are a guess from the calls' costs, good for telling where an inlined function's
        cost went, and not for showing. They are whole numbers, so that their sums stay exact.
        """
        rows, site = self.rows, self.site
        func, count = follow(rows.func, rows.of_sample), int(rows.func.max(initial=0)) + 1
        calls = np.flatnonzero(
            (self.call_cost > 0) & (follow(rows.func, site) != func) & (site >= 0)
        )
        calls = calls[np.argsort(-self.call_cost[calls], kind="stable")]
        callee, cost = func[calls], self.call_cost[calls]
        is_shared = (site < 0) & np.isin(func, callee)
        selfs = sum_by(func, self.weight * is_shared, count)
        shares = np.floor(selfs[callee] * cost / sum_by(callee, cost, count)[callee])
        called, costliest = np.unique(callee, return_index=True)
        shares[costliest] += (selfs - sum_by(callee, shares, count))[called]
        weights = self.weight * ~is_shared
        weights[calls] += shares
        return weights

    def code_weights(self, label: Ints) -> Weights:
        """Weigh lines or instructions, given a label for each stack row.

        A total is the code's own cost and that of the calls it makes. Recursion would count some
        of that again, so no part of a function gets more than the function.
        """
        rows = self.rows
        places = np.concatenate([rows.of_sample, self.site])
        own = np.concatenate([self.weight, np.zeros(len(self.weight))])
        cost = np.concatenate([self.weight, self.call_cost])
        kept = (follow(label, places) != NONE) & (cost != 0)
        labels, funcs = label[places[kept]], rows.func[places[kept]]
        first, cell = distinct_rows(labels, funcs)
        most = self.function_totals(int(rows.func.max(initial=0)) + 1)[funcs[first]]
        selfs = sum_by(cell, own[kept], len(first))
        totals = np.maximum(np.minimum(sum_by(cell, cost[kept], len(first)), most), selfs)
        found, group = np.unique(labels[first], return_inverse=True)
        return Weights(found, sum_by(group, selfs, len(found)), sum_by(group, totals, len(found)))
