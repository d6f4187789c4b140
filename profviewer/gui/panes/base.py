"""What every pane has in common: waiting while hidden, and explaining itself when it is empty."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPalette, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QStackedLayout, QVBoxLayout, QWidget

from profviewer.analysis.view import View
from profviewer.errors import ProfileError
from profviewer.gui.commands.command import BoundCommand
from profviewer.gui.runtime.jobs import Job, Stage
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.controls import (
    Buttons,
    add_widgets,
    dim_label,
    discard,
    embolden,
    push_button,
)
from profviewer.gui.widgets.labels import plain_label
from profviewer.system.progress import Progress

T = TypeVar("T")

_WAIT_MS = 200  # quicker work shows no sign, which would only flicker
_TURN_SECONDS = 0.15


class Notice(QWidget):
    """A centred title, explanation and buttons, in place of content."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self.title, self.detail = plain_label(wrap=True), dim_label(wrap=True)
        embolden(self.title)
        self.detail.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.buttons: list[QPushButton] = []
        self._row = QHBoxLayout()
        self._row.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = QVBoxLayout(self)
        layout.addStretch()
        for label in (self.title, self.detail):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
            label.setMinimumSize(1, 1)
            layout.addWidget(label)
        layout.addLayout(self._row)
        layout.addStretch()

    def set_notice(self, title: str, detail: str = "", buttons: Buttons = ()) -> None:
        self.title.setText(title)
        self.detail.setText(detail)
        self.setAccessibleName(title)
        discard(self.buttons)
        self.buttons = [push_button(*each) for each in buttons]
        add_widgets(self._row, *self.buttons)


class Pane(QWidget):
    """Subclasses lay out `content` and implement `refresh`, which runs only while visible."""

    queued = True  # False for a pane whose work is always brief; see Job
    pace = 0.0  # the least seconds between refreshes while the user drags or types

    def __init__(self, controller: Controller, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.controller = controller
        self.content, self._pages = QWidget(self), QStackedLayout(self)
        self._pages.addWidget(self.content)
        self._wait = QTimer(self, interval=_WAIT_MS)
        self._wait.timeout.connect(self._show_wait)
        self.job = Job(self, queued=self.queued)
        self.job.failed.connect(self._show_failure)
        self._selected: object = None  # at the last refresh
        self._turn, self._has_begun = Job(self), False
        self._stale, self._refreshed_at, self._pause = True, 0.0, Job(self)
        controller.view_changed.connect(self.invalidate)

    @functools.cached_property
    def notice(self) -> Notice:
        self._pages.addWidget(notice := Notice(self))
        return notice

    @functools.cached_property
    def _working(self) -> Notice:
        self._pages.addWidget(notice := Notice(self))
        notice.set_notice("Working…")
        return notice

    def refresh(self, view: View) -> None:
        """Show this view. Anything slow goes through `compute`."""
        raise NotImplementedError

    def commands(self) -> list[BoundCommand]:
        """Return what the pane adds to the Profile menu and the palette.

        The pane makes their keys work, with `add_shortcuts` or `command_for`.
        """
        return []

    def focus_search(self) -> None:
        """Give the focus to the pane's own search field, if it has one."""

    def save_state(self) -> dict[str, Any]:
        """Return, as JSON values, what to restore when the file is next opened."""
        return {}

    def restore_state(self, state: dict[str, Any]) -> None:
        """Take what `save_state` returned. It comes from a file, so check every value."""

    def invalidate(self) -> None:
        """Refresh now if visible, else when next shown. Connect further signals to this."""
        view = self.controller.view
        self._stale = view is None or not self.isVisible()
        if view is None or self._stale:
            self._watch_work()
            return
        early = self._refreshed_at + self.pace - time.monotonic()
        if early <= 0 or not self.controller.previewing:
            self._pause.cancel()
            self._refreshed_at, self._selected = time.monotonic(), self._selection_state()
            self.refresh(view)
        else:
            self._pause.after(early, self.invalidate)

    def follow_selection(self) -> None:
        """Connect `selection_changed` to this. It often comes with a view, which has seen to it."""
        if self._selected != self._selection_state():
            self.invalidate()

    def compute(self, work: Callable[[Progress], T], done: Callable[[T], None]) -> None:
        """Run work off the GUI thread. Results arrive in order; the last one always does."""
        self.job.start(work, done, interrupt=False)
        self._watch_work()

    def compute_in_turn(
        self, stage: Stage, work: Callable[[Progress], T], done: Callable[[T], None]
    ) -> None:
        """Like `compute`, but the first work lets earlier stages be done and painted, if quick."""

        def begin() -> None:
            self._has_begun = True
            self.compute(work, done)

        if self._has_begun:
            begin()
        else:
            self._turn.when_quiet(stage, begin, _TURN_SECONDS)

    def cancel(self) -> None:
        self._turn.cancel()
        self.job.cancel()

    def put_above(self, strip: QWidget) -> None:
        """Show a strip above the content and any notice alike."""
        self._pages.setMenuBar(strip)

    def show_notice(self, title: str, detail: str = "", buttons: Buttons = ()) -> None:
        self.notice.set_notice(title, detail, buttons)
        self._pages.setCurrentWidget(self.notice)

    def show_content(self) -> None:
        self._pages.setCurrentWidget(self.content)

    def explain_if_empty(self, view: View) -> bool:
        """Show the content, or the filter that leaves no sample. Return True if none is left."""
        if view.denominator:
            self.show_content()
            return False
        if why := _why_empty(view):
            reason, action, change = why
            undo = functools.partial(self.controller.update, **change)
            self.show_notice(f"No samples {reason}", buttons=[(action, undo)])
            return True
        self.show_notice("No samples in this thread", "Select another track, or see its markers.")
        return True

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._stale:
            self.invalidate()

    def _selection_state(self) -> object:
        return self.controller.selection, self.controller.node

    def _watch_work(self) -> None:
        if self.isVisible() and not self._wait.isActive():
            self._wait.start()

    def _show_wait(self) -> None:
        """Content stays under a busy cursor. A notice is out of date, unless it tells of work."""
        page = self._pages.currentWidget()
        is_notice = page is not self.content
        if self.job.busy or (self.controller.view is None and self.controller.busy):
            self.setCursor(Qt.CursorShape.BusyCursor)
            if is_notice and page is self.notice and not self.notice.title.text().endswith("…"):
                self._pages.setCurrentWidget(self._working)
            return
        self._wait.stop()
        self.unsetCursor()
        if is_notice and page is self._working:
            self._pages.setCurrentWidget(self.notice)

    def _show_failure(self, error: ProfileError) -> None:
        self.show_notice("This view could not be computed", str(error))


def _why_empty(view: View) -> tuple[str, str, dict[str, Any]] | None:
    """Return why no sample counts, what a button could do about it, and that change."""
    query = view.query
    in_range = view.samples.within(view.span).any()
    if query.range and not in_range:
        return "in the selected range", "Clear the selection", {"range": None}
    if query.zooms and not in_range:
        return "in this zoom", "Zoom out", {"zooms": query.zooms[:-1]}
    if query.search:
        return f"match “{query.search}”", "Clear the search", {"search": ""}
    if query.only != "all":
        return "have frames of this kind", "Show all frames", {"only": "all"}
    if query.transforms:
        return "are left", "Remove the last transform", {"transforms": query.transforms[:-1]}
    if not query.idle:
        return "but idle ones", "Count idle samples", {"idle": True}
    if query.weight != "samples":
        return "have this weight", "Use the default weight", {"weight": "samples"}
    return None
