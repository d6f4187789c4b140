"""The timeline as the window sees it: breadcrumbs, the tracks, and a grip for their height."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from profviewer.analysis.timeline.tracks import Kind, Track, list_tracks
from profviewer.gui.panes.timeline.actions import TrackActions
from profviewer.gui.panes.timeline.decoration import DecoratedCanvas
from profviewer.gui.panes.timeline.gestures import Gestures
from profviewer.gui.panes.timeline.keys import Keys
from profviewer.gui.panes.timeline.zoom import Magnifier, ZoomBreadcrumbs
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.state.base import BaseController
from profviewer.gui.widgets.controls import flat_button
from profviewer.gui.widgets.theme import theme

if TYPE_CHECKING:
    from profviewer.gui.panes.timeline.chooser import TrackChooser

_USUAL_HEIGHT = 168  # of the tracks, until the user drags the grip
_LEAST_HEIGHT = 30


class TimelinePane(QWidget):
    """A profile's tracks under a ruler.

    It asks for the height that its tracks need, up to a limit, and for no more.
    """

    def __init__(
        self, controller: BaseController, parent: QWidget | None = None, *, compact: bool = False
    ) -> None:
        """`compact` shows one track of the selected threads."""
        super().__init__(parent)
        self.controller, self._compact = controller, compact
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._title = ""
        self._limit = _USUAL_HEIGHT
        self._threads: tuple[int, ...] | None = None
        self.track_actions = TrackActions(controller, self, compact=compact)
        self.canvas = DecoratedCanvas(controller, self, compact=compact)
        self.gestures = Gestures(self.canvas, self.track_actions)
        self.magnifier = Magnifier(self.canvas)
        self.breadcrumbs = ZoomBreadcrumbs(controller, self)
        self.tracks_button = QToolButton(self.canvas, autoRaise=True)
        self.all_button = flat_button("All", "Select all threads", self.track_actions.select_all)
        self.all_button.setParent(self.canvas)
        self.all_button.hide()
        self.chooser: TrackChooser | None = None
        self._grip = _Grip(self)
        Keys(self.canvas, self.track_actions)
        self._lay_out()
        self.setFocusProxy(self.canvas)
        self.tracks_button.setToolTip("Show, hide, search and merge tracks")
        self.tracks_button.clicked.connect(self.choose_tracks)
        self.track_actions.chooser_wanted.connect(self.choose_tracks)
        self.track_actions.rearranged.connect(self._show_rows)
        self._grip.dragged.connect(self._resize_tracks)
        self.track_actions.growth_wanted.connect(
            lambda more: self._resize_tracks(self.height() + more)
        )
        self.canvas.moved.connect(self._place_button)
        controller.query_changed.connect(self._follow_threads)
        controller.query_changed.connect(self._follow_zooms)
        self._follow_zooms()
        self._job = Job(self)
        self._job.failed.connect(lambda error: controller.failed.emit(str(error)))
        if compact:
            self._follow_threads()
        else:
            engine = controller.session.engine
            self._job.start(lambda _: list_tracks(engine.profile, engine.thread_choice), self._list)

    def set_title(self, title: str) -> None:
        """Name the one track of a compact timeline."""
        self._title = title
        self._show_rows()

    def choose_tracks(self) -> None:
        if not self._compact:
            from profviewer.gui.panes.timeline.chooser import TrackChooser

            self.chooser = self.chooser or TrackChooser(self.track_actions, self)
            self.chooser.open_below(self.tracks_button)

    def save_state(self) -> dict[str, Any]:
        return {**self.track_actions.arrangement.save(), "height": self._limit}

    def restore_state(self, state: dict[str, Any]) -> None:
        state = state if isinstance(state, dict) else {}
        height = state.get("height")
        self._limit = min(max(height, _LEAST_HEIGHT), 4000) if type(height) is int else self._limit
        self.track_actions.arrangement.restore(state)
        self._threads = None
        self._follow_threads()

    def sizeHint(self) -> QSize:
        tracks = min(max(self.canvas.content_height, _LEAST_HEIGHT), self._limit)
        return QSize(600, self._fixed_height() + tracks)

    def minimumSizeHint(self) -> QSize:
        return QSize(200, self._fixed_height() + _LEAST_HEIGHT)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self.updateGeometry()

    def _lay_out(self) -> None:
        middle, whole = QHBoxLayout(), QVBoxLayout(self)
        for layout in (middle, whole):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(0)
        # A layout's own hint would otherwise be used in place of ours.
        self.canvas.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.canvas.scrollbar.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Ignored)
        self.canvas.scrollbar.hide()
        middle.addWidget(self.canvas, 1)
        middle.addWidget(self.canvas.scrollbar)
        whole.addWidget(self.breadcrumbs)
        whole.addLayout(middle, 1)
        whole.addWidget(self._grip)
        self.tracks_button.setHidden(self._compact)
        self.breadcrumbs.hide()
        self._grip.hide()

    def _fixed_height(self) -> int:
        parts = (part for part in (self.breadcrumbs, self._grip) if not part.isHidden())
        return int(self.canvas.plot.top()) + sum(part.sizeHint().height() for part in parts)

    def _list(self, tracks: list[Track]) -> None:
        names = [thread.name for thread in self.controller.session.profile.threads]
        self.track_actions.arrangement.set_tracks(tracks, names)
        self._threads = None
        self._follow_threads()

    def _place_button(self) -> None:
        """The button takes the corner above the labels, which saves a row."""
        plot, button = self.canvas.plot, self.tracks_button
        button.setFont(self.canvas.small_font)
        width = min(button.sizeHint().width(), int(plot.left()) - 4)
        button.setGeometry(2, 0, width, int(plot.top()) - 1)
        self.all_button.setFont(self.canvas.small_font)
        width = min(self.all_button.sizeHint().width(), max(int(plot.left()) - 4 - width, 0))
        self.all_button.setGeometry(int(plot.left()) - 2 - width, 0, width, button.height())

    def _follow_zooms(self) -> None:
        if self.breadcrumbs.isHidden() == bool(self.controller.query.zooms):
            self.breadcrumbs.setVisible(self.breadcrumbs.isHidden())
            self.updateGeometry()

    def _follow_threads(self) -> None:
        """Keep a selected thread in sight, whoever selected it."""
        threads, canvas = self.controller.query.threads, self.canvas
        if threads == self._threads:
            return
        first, self._threads = self._threads is None, threads
        if self.track_actions.arrangement.reveal(threads) or first or self._compact:
            self._show_rows()
        arrangement, chosen = self.track_actions.arrangement, set(threads)
        sums = (track for track in arrangement.tracks if track.kind is Kind.ALL)
        self.all_button.setVisible(any(len(track.threads) > len(chosen) for track in sums))
        kind = Kind.ALL if arrangement.is_summed(chosen) else Kind.THREAD
        rows = [
            row
            for row, track in enumerate(canvas.rows)
            if track.kind is kind and not chosen.isdisjoint(track.threads)
        ]
        if rows and (first or not (canvas.hasFocus() or canvas.current in rows)):
            canvas.follow(rows[0])

    def _show_rows(self) -> None:
        arrangement = self.track_actions.arrangement
        self.canvas.set_rows([self._compact_track()] if self._compact else arrangement.rows())
        hidden = arrangement.hidden()
        idle = all(track.idle and not track.shown for track in hidden)
        count = f": {len(hidden):,} {'idle ' * idle}hidden" if hidden else ""
        self.tracks_button.setText(f"Tracks{count} ▾")
        self.tracks_button.setAccessibleName(f"Choose tracks, {len(hidden):,} hidden")
        self._place_button()
        self._grip.setHidden(len(self.canvas.rows) < 2)
        self.updateGeometry()

    def _compact_track(self) -> Track:
        threads, profile = self.controller.query.threads, self.controller.session.profile
        name = profile.threads[threads[0]].name if len(threads) == 1 else f"{len(threads)} threads"
        return Track("selected", Kind.THREAD, self._title or name, "", threads, leads=True)

    def _resize_tracks(self, height: int) -> None:
        most = max(self.window().height() * 2 // 3, _USUAL_HEIGHT)
        self._limit = min(max(height - self._fixed_height(), _LEAST_HEIGHT), most)
        self.updateGeometry()


class _Grip(QWidget):
    dragged = Signal(int)  # the height that the pane should have

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setCursor(Qt.CursorShape.SizeVerCursor)
        self.setAccessibleName("Timeline height")

    def sizeHint(self) -> QSize:
        return QSize(0, 5)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.dragged.emit(self.y() + int(event.position().y()) + self.height() // 2)

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(0, 0, self.width(), 1, theme().border)
            painter.fillRect(self.width() // 2 - 14, 2, 28, 2, theme().border)
