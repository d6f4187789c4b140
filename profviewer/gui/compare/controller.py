"""The view state of a comparison: one controller for the joined profile, and one for each side."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from profviewer.analysis.query import TimeRange
from profviewer.analysis.selection import Selection
from profviewer.diff.causes.cause import Cause
from profviewer.diff.causes.ranking import Explanation, explain
from profviewer.diff.comparison import Comparison
from profviewer.diff.difference import Difference, Scope
from profviewer.diff.match.threads import ThreadPair
from profviewer.diff.stats.verdicts import Verdict
from profviewer.frozen import frozen
from profviewer.gui.compare.side import SideController
from profviewer.gui.panes.tree.preview import MANY_STACKS
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.state.controller import Controller
from profviewer.model.table import NONE, Ints
from profviewer.report.notes import notes
from profviewer.report.overall import Measure, shown_measures
from profviewer.system.progress import Progress


@frozen()
class RankedDifference:
    """A difference, with all that the GUI thread would otherwise have to compute."""

    difference: Difference
    ranked: Ints
    notes: list[str]
    measures: list[Measure]
    explanation: Explanation | None = None  # if it was worked out in advance

    @classmethod
    def of(cls, difference: Difference) -> RankedDifference:
        difference.view.funcs.named("")  # builds the index of names that a selection needs
        return cls(difference, difference.ranked(), notes(difference), shown_measures(difference))

    def explained(self, comparison: Comparison, progress: Progress) -> RankedDifference:
        """Add the causes, for the window to open on. A big comparison opens without them."""
        if len(self.difference.view.profile.stacks) >= MANY_STACKS:
            return self
        progress("Looking for causes")
        return replace(self, explanation=explain(comparison, self.difference, progress))

    @property
    def first_cause(self) -> Cause | None:
        """The likeliest cause, if it is linked to a change beyond noise."""
        found = self.explanation
        first = next(iter(found.causes), None) if found and found.has_change else None
        return first if first and first.funcs else None

    def headline_func(self) -> int:
        """Where the likeliest cause is; else the largest change, or the hottest function."""
        if self.first_cause and self.first_cause.subject != NONE:
            return self.first_cause.subject
        judgement = self.difference.judgement
        if not len(self.ranked):
            return NONE
        if judgement.verdict[self.ranked[0]] <= Verdict.FASTER:
            return self.ranked.item(0)
        return self.ranked.item(np.abs(judgement.rows.new[self.ranked]).argmax())


class CompareController(QObject):
    """The view state of a comparison, and the work that keeps its `answer` current.

    `joined` has the query and the selection. `sides` drive the timelines, and own the ranges.
    No call nodes are built until `joined` is started.
    """

    changed = Signal()  # `answer` is new
    scope_changed = Signal()
    listing_changed = Signal()  # `only_changed_code` is new
    failed = Signal(str)

    def __init__(
        self,
        comparison: Comparison,
        first: RankedDifference,
        selection: Selection | None,
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self.comparison, self.answer, self.scope = comparison, first, first.difference.scope
        view, func = first.difference.view, first.headline_func()
        if selection is None and func != NONE:
            selection = Selection((view.funcs.key(func),), inverted=True)
        self.is_big = len(view.profile.stacks) >= MANY_STACKS
        self.joined = Controller(comparison.session, self, view.query, selection, started=False)
        self.pairing, self.only_changed_code = comparison.pairs, False
        self._spans: dict[int, TimeRange | None] = {}
        self._job = Job(self)
        self.sides = tuple(self._side_controller(side) for side in (0, 1))
        self._job.failed.connect(lambda error: self.failed.emit(str(error)))
        self.joined.failed.connect(self.failed)
        self.joined.view_changed.connect(self._refresh)

    @property
    def difference(self) -> Difference:
        return self.answer.difference

    @property
    def func(self) -> int:
        """The selected function, in `difference.view`; NONE if there is none."""
        selection = self.joined.selection
        return (
            next(iter(self.difference.view.funcs.find(selection.func)), NONE) if selection else NONE
        )

    def set_scope(self, scope: Scope) -> None:
        if scope != self.scope:
            self.scope = scope
            self.scope_changed.emit()
            self._refresh()

    def list_changed_code(self, only: bool) -> None:
        self.only_changed_code = only
        self.listing_changed.emit()

    def swap(self) -> None:
        self.set_scope(self.scope.replace(swapped=not self.scope.swapped))

    def counted_pairs(self) -> list[ThreadPair]:
        pools = self.comparison.thread_pools
        counted = {pools[thread] for thread in self.joined.query.threads}
        return [p for p in self.pairing if (0, p.base) in counted or (1, p.new) in counted]

    def set_pairing(self, pairing: tuple[ThreadPair, ...], counted: list[ThreadPair]) -> None:
        self.pairing = pairing
        self.joined.update(threads=self.comparison.threads_of(counted))

    def select_func(self, func: int) -> None:
        self.joined.select(Selection((self.difference.view.funcs.key(func),), inverted=True))
        if self.joined.view is None:
            self.changed.emit()

    def step_change(self, step: int) -> None:
        """Select the next function that has a verdict, going round."""
        ranked = self.answer.ranked
        changed = ranked[self.difference.judgement.verdict[ranked] != Verdict.SAME].tolist()
        if changed:
            at = changed.index(self.func) + step if self.func in changed else min(step, 0)
            self.select_func(changed[at % len(changed)])

    def clear_ranges(self) -> None:
        for controller in self.sides:
            controller.update(range=None, zooms=())

    def close(self) -> None:
        self._job.cancel()
        self.joined.close()

    def _side_controller(self, side: int) -> SideController:
        controller = SideController(self.comparison, side, self.joined, self.scope.ranges[side])
        self._spans[side] = controller.query.selected_range
        controller.query_changed.connect(partial(self._take_range, side))
        return controller

    def _take_range(self, side: int) -> None:
        span, whole = self.sides[side].query.selected_range, self.sides[side].full_range
        if span == self._spans[side]:
            return
        self._spans[side] = span
        ranges = list(self.scope.ranges)
        ranges[side] = None if span is None else (span[0] - whole[0], span[1] - whole[0])
        self.set_scope(self.scope.replace(ranges=tuple(ranges)))

    def _refresh(self) -> None:
        # Verdicts need no call nodes, so a swap or a range is answered even before there are any.
        view = self.joined.view or self.difference.view
        old, scope = self.difference, self.scope
        if (old.view.query, old.scope) == (view.query, scope) and not self._job.busy:
            self.changed.emit()
            return
        joined, pairing = self.comparison.joined, self.comparison.pairing
        self._job.start(
            lambda _: RankedDifference.of(Difference(joined, view, scope, pairing)),
            self._show,
            interrupt=False,
        )

    def _show(self, answer: RankedDifference) -> None:
        self.answer = answer
        self.changed.emit()
