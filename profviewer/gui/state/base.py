"""The view state that a timeline needs, in a profile and in each side of a comparison."""

from __future__ import annotations

import math
from typing import Any

from PySide6.QtCore import QObject, Signal

from profviewer.analysis.engine import Engine
from profviewer.analysis.query import Query, TimeRange
from profviewer.analysis.selection import Selection
from profviewer.analysis.timeline.activity import ALONE
from profviewer.analysis.tree.nodes import ROOT
from profviewer.analysis.view import View
from profviewer.workspace.session import Session


class BaseController(QObject):
    """A session's query, and the view and selection that go with it.

    `Controller` computes the view. `SideController` takes it from a comparison's joined profile.
    """

    query_changed = Signal()  # for controls, which must not lag behind the user
    view_changed = Signal()  # `view` and `node` are new
    selection_changed = Signal()  # `selection` or `node` is new
    failed = Signal(str)  # the query has no answer; the old view stays

    placement = ALONE  # of the session's profile within that of `view`

    def __init__(self, session: Session, query: Query, parent: QObject | None) -> None:
        super().__init__(parent)
        self.session, self.query = session, query
        self.view: View | None = None
        self.selection: Selection | None = None
        self.node = ROOT  # the selection in `view.tree`; or what best stands for it

    @property
    def full_range(self) -> TimeRange:
        """The times that the timeline spans before any zoom."""
        raise NotImplementedError

    @property
    def shown_engine(self) -> Engine:
        """The engine of the profile whose tracks the timeline draws."""
        raise NotImplementedError

    def coming_view(self) -> View:
        """Return a view of the current query, for a worker to ask."""
        raise NotImplementedError

    def select(self, selection: Selection, *, record: bool = False) -> None:
        """Select a call. With `record`, Back returns to the old selection."""
        raise NotImplementedError

    def set_query(self, query: Query, *, record: bool = True) -> None:
        """Change the query. During a drag or typing pass `record=False`, then call `commit`."""
        if query != self.query:
            self.query = query
            self.query_changed.emit()

    def commit(self) -> None:
        """Make the current query a step that undo can return to, if there is a history."""

    @staticmethod
    def marked_node(view: View, node: int, selection: Selection | None) -> tuple[View, int]:
        """Return the node whose samples a timeline marks, with its view. Runs on a worker."""
        return view, node

    def update(self, *, record: bool = True, **changes: Any) -> None:
        self.set_query(self.query.replace(**changes), record=record)

    def change(self, field: str, value: object) -> None:
        self.set_query(self.query.replace(**{field: value}))

    @property
    def zoomed_range(self) -> TimeRange:
        """The times that the timeline spans."""
        return self.query.zooms[-1] if self.query.zooms else self.full_range

    def zoom_to_range(self) -> None:
        if self.query.range is not None:
            self.update(zooms=(*self.query.zooms, self.query.range), range=None)

    def zoom_out(self) -> None:
        if self.query.zooms:
            self.update(zooms=self.query.zooms[:-1], range=None)


def closed_range(span: TimeRange, whole: TimeRange) -> TimeRange:
    """Give an open-ended range the ends of the timeline."""
    start = span[0] if math.isfinite(span[0]) else min(whole[0], span[1] - 1)
    return start, span[1] if math.isfinite(span[1]) else max(whole[1], start + 1)
