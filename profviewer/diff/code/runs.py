"""One run as the single-profile code views need it, counting what the comparison counts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from profviewer.analysis.query import TRANSFORMS, Query, Transform
from profviewer.analysis.view import View
from profviewer.diff.comparison import Comparison
from profviewer.diff.difference import Difference
from profviewer.model.table import Ints
from profviewer.workspace.session import Session


@dataclass(frozen=True)
class Run:
    session: Session
    view: View  # of the run's own profile, in the comparison's unit
    matches: Ints  # the joined func of each of its funcs
    quantum: float

    def funcs(self, joined: Sequence[int]) -> list[int]:
        return np.flatnonzero(np.isin(self.matches, joined)).tolist()


def side_runs(comparison: Comparison, difference: Difference, side: int) -> list[Run]:
    return [_run(comparison, difference, run) for run in difference.runs_of(side)]


def _run(comparison: Comparison, difference: Difference, run: int) -> Run:
    joined, query, engine = comparison.joined, difference.view.query, comparison.engines[run]
    matches, first = joined.matching.funcs[run], joined.first_thread(run)

    def in_own_names(transform: Transform) -> Transform:
        chosen = difference.view.funcs.mask(transform.funcs)[matches]
        keys = tuple(map(engine.funcs.key, np.flatnonzero(chosen).tolist()))
        return Transform(transform.kind, keys, only=transform.only)

    # The weights already leave out every sample that the comparison drops. The query is needed
    # only for what moves weight from one frame to another.
    own = Query(
        threads=tuple(t - first for t in query.threads if joined.thread_run[t] == run),
        weight=query.weight,
        fold_inlines=query.fold_inlines,
        only=query.only,
        transforms=tuple(
            in_own_names(t) for t in query.transforms if TRANSFORMS[t.kind][0] == "function"
        ),
    )
    view = View(engine, own, difference.run_weights(run))
    quantum = difference.quanta.item(run)
    return Run(comparison.runs[run], view, matches, quantum)
