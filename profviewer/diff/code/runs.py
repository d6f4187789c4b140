"""One run's part of a comparison, as the listings of source and assembly need it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from profviewer.analysis.cache import lazy
from profviewer.analysis.call_costs import CallCosts
from profviewer.analysis.funcs import first_collapsed_func
from profviewer.analysis.tree.labels import LabelIndex
from profviewer.analysis.tree.stacks import StackRows
from profviewer.analysis.weighted_stacks import WeightedStacks
from profviewer.diff.comparison import Comparison
from profviewer.diff.difference import Difference
from profviewer.model.metric import Metric
from profviewer.model.table import NONE, Floats, Ints, gather


class Run(WeightedStacks):
    """The comparison's own stack rows and weights, with frames numbered as in the run's profile.

    So lines and instructions add up to the comparison's functions under every query.
    """

    def __init__(self, comparison: Comparison, difference: Difference, run: int) -> None:
        super().__init__(comparison.engines[run])
        self._difference, self._run = difference, run
        self.session = comparison.runs[run]
        self.matches = comparison.joined.matching.funcs[run]  # the joined func of each of its own
        self.quantum = 0.0 if difference.is_counted else difference.quanta.item(run)

    def own_funcs(self, joined: Sequence[int]) -> list[int]:
        return np.flatnonzero(np.isin(self.matches, joined)).tolist()

    @property
    def metric(self) -> Metric:
        return self._difference.view.metric

    @property
    def sample_weights(self) -> Floats:
        return self._difference.run_weights(self._run)

    @lazy
    def rows(self) -> StackRows:
        difference, view = self._difference, self._difference.view
        frames = difference.joined.frame_run.searchsorted([self._run, self._run + 1]).tolist()
        # The runs' frames lie end to end, and so do their rows.
        own = slice(*(int(np.count_nonzero(view.rows.frame < edge)) for edge in frames))
        frame = view.rows.frame[own] - frames[0]
        collapsed = view.rows.func[own] >= first_collapsed_func(view.profile)
        func = gather(self.profile.frames.func, frame)
        func[collapsed] = first_collapsed_func(self.profile)

        def renumbered(rows: Ints) -> Ints:
            return np.maximum(rows - own.start, NONE)

        of_sample = renumbered(view.rows.of_sample[difference.run_samples[self._run]])
        parent = renumbered(view.rows.parent[own])
        return StackRows(parent, frame, func, view.rows.category[own], of_sample)

    @lazy
    def call_costs(self) -> CallCosts | None:
        return self._difference.call_costs(self._run, self.rows)

    def cached_index(self, key: Hashable, build: Callable[[], LabelIndex]) -> LabelIndex:
        return self._difference.view.cached_index(("run", self._run, key), build)


def side_runs(comparison: Comparison, difference: Difference, side: int) -> list[Run]:
    return [Run(comparison, difference, run) for run in difference.runs_of(side)]
