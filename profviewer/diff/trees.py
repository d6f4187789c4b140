"""Both sides' call trees and their difference, on one set of nodes."""

from __future__ import annotations

import numpy as np

from profviewer.analysis.cache import lazy
from profviewer.analysis.tree.call_tree import Tree
from profviewer.diff.difference import Difference
from profviewer.diff.stats.noise import Intervals
from profviewer.diff.stats.regions import one_sided
from profviewer.diff.stats.verdicts import Verdict
from profviewer.model.table import Floats, Ints

_NEARLY_ALL = 0.9


class TreePair:
    """A node is shown if either side has it, and its magnitude is the mean of the two."""

    def __init__(self, difference: Difference, inverted: bool) -> None:
        self.difference = difference
        base, new = (side.tip_weights for side in difference.sides)
        shape = difference.view.inverted_tree if inverted else difference.view.call_tree
        magnitude = (np.abs(base) + np.abs(new)) / 2
        self.base: Tree = shape.reweighted(base, magnitude)
        self.new: Tree = shape.reweighted(new, magnitude)
        self.both: Tree = shape.reweighted(magnitude, magnitude)
        self._whole = float(magnitude.sum())

    def deltas(self, nodes: Ints) -> Floats:
        return self.new.totals(nodes) - self.base.totals(nodes)

    def self_deltas(self, nodes: Ints) -> Floats:
        return self.new.selfs(nodes) - self.base.selfs(nodes)

    def judge(self, nodes: Ints) -> tuple[Intervals, Ints]:
        """Bound the change in each node's total, and give a verdict on it.

        The nodes of one depth share the false-alarm budget. An inverted root is a function's self
        weight, so it gets the function's own interval and verdict.
        """
        judgement, func = self.difference.judgement, self.both.nodes.func[nodes]
        if self.both.inverted and (self.both.nodes.parent[nodes] < 0).all():
            return judgement.rows.take(func), judgement.verdict[func]
        weights = np.stack([tree.totals(nodes) for tree in self._runs], axis=1)
        share = np.abs(weights).mean(axis=1) / (self._whole or 1)
        noise = judgement.noise
        found = noise.intervals(weights, noise.false_alarms * np.clip(share, 2e-8, 1))
        # A node that holds nearly everything must not contradict the total.
        is_total = (share > _NEARLY_ALL) & (judgement.total.sign == 0)
        found = found.including_zero(judgement.withheld[func] | is_total)
        # A function's own cost may have moved, while what it calls changed by far more.
        is_own = np.abs(found.delta) <= 2 * np.abs(judgement.rows.delta[func])
        moved = (judgement.verdict[func] == Verdict.MOVED) & (
            is_own | one_sided(found.base, found.new)
        )
        verdict = np.select(
            [found.sign == 0, moved, found.sign > 0],
            [Verdict.SAME, Verdict.MOVED, Verdict.SLOWER],
            Verdict.FASTER,
        )
        if self.both.inverted:
            root = self.both.nodes.parent[nodes] < 0
            verdict[root] = judgement.verdict[func[root]]
            found.low[root] = judgement.rows.low[func[root]]
            found.high[root] = judgement.rows.high[func[root]]
            found.detectable[root] = judgement.rows.detectable[func[root]]
        return found, verdict

    @lazy
    def _runs(self) -> list[Tree]:
        difference = self.difference
        if difference.joined.run_count == 2:
            return [self.base, self.new]
        tips = difference.view.nodes.tip_weights
        return [
            self.both.reweighted(tips(difference.mean_weights([run])))
            for run in difference.run_order
        ]
