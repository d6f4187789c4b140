"""The controller behind one side's timeline in a comparison."""

from __future__ import annotations

from profviewer.analysis.engine import Engine
from profviewer.analysis.query import Query, TimeRange
from profviewer.analysis.selection import Selection, follow_path
from profviewer.analysis.timeline.activity import Placement
from profviewer.analysis.tree.nodes import ROOT
from profviewer.analysis.view import View
from profviewer.diff.comparison import Comparison
from profviewer.gui.state.base import BaseController, closed_range
from profviewer.gui.state.controller import Controller


class SideController(BaseController):
    """The range and zooms of one side's timeline, which shows the side's first run.

    `view`, `node` and `selection` are those of the joined profile, so it builds no call nodes.
    """

    def __init__(
        self, comparison: Comparison, side: int, joined: Controller, span: TimeRange | None
    ) -> None:
        """`span` counts from the run's start, and may be open-ended."""
        runs = [comparison.joined.runs_of(each)[0] for each in (0, 1)]
        spans = [comparison.engines[run].full_range for run in runs]
        run, start = runs[side], spans[side][0]
        # Both timelines have one scale, so that the longer run looks longer.
        self._whole = start, start + max(last - first for first, last in spans)
        first_thread = comparison.joined.first_thread(run)
        self.placement = Placement(first_thread, comparison.joined.starts.item(run) - start)
        self._joined, self._own_engine = joined, comparison.engines[run]
        span = span and closed_range((start + span[0], start + span[1]), self._whole)
        query = Query(threads=self._threads(), range=span)
        super().__init__(comparison.runs[run], query, joined.parent())
        joined.query_changed.connect(lambda: self.update(threads=self._threads(), record=False))
        for signal in (joined.view_changed, joined.selection_changed):
            signal.connect(self._follow_joined)

    @property
    def full_range(self) -> TimeRange:
        return self._whole

    @property
    def shown_engine(self) -> Engine:
        return self._own_engine

    def coming_view(self) -> View:
        span, shift = self.query.selected_range, self.placement.shift
        query = self._joined.query.replace(range=span and (span[0] + shift, span[1] + shift))
        return self._joined.session.view(query)

    @staticmethod
    def marked_node(view: View, node: int, selection: Selection | None) -> tuple[View, int]:
        """Mark the function under all its callers, since the heaviest may be in only one build."""
        if selection is not None and selection.inverted and not view.query.invert:
            inverted = view.with_query(view.query.replace(invert=True))
            if (found := follow_path(inverted, inverted.tree, selection.path)) != ROOT:
                return inverted, found
        return view, node

    def select(self, selection: Selection, *, record: bool = False) -> None:
        self._joined.select(selection, record=record)

    def _threads(self) -> tuple[int, ...]:
        own = (thread - self.placement.first_thread for thread in self._joined.query.threads)
        return tuple(t for t in own if 0 <= t < len(self._own_engine.profile.threads))

    def _follow_joined(self) -> None:
        joined = self._joined
        self.view, self.node, self.selection = joined.view, joined.node, joined.selection
        self.view_changed.emit()
