"""Where the timeline's tracks and times lie, and which pictures are on screen."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QPointF, QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QFont, QPainter, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QAbstractScrollArea, QScrollBar, QWidget

from profviewer.analysis.axis import axis_unit
from profviewer.analysis.timeline.tracks import Kind, Track
from profviewer.gui.panes.timeline.picture import Picture, PixelGrid, Spot, track_height
from profviewer.gui.panes.timeline.picture_cache import PictureCache
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.runtime.plotting import plotting
from profviewer.gui.state.base import BaseController
from profviewer.gui.widgets.controls import give_viewport
from profviewer.gui.widgets.theme import theme

if TYPE_CHECKING:
    from profviewer.gui.panes.timeline.plot import Plot

_AHEAD = 60  # pixels beyond each edge whose tracks are drawn before they scroll in


class Canvas(QAbstractScrollArea):
    """Input is handled by `Gestures` and `Keys`. The ruler and graphs wait for pyqtgraph."""

    moved = Signal()  # times now lie at other pixels

    def __init__(self, controller: BaseController, parent: QWidget, *, compact: bool) -> None:
        self.rows: Sequence[Track] = ()
        self.graphs: Plot | None = None
        self._ready = False
        super().__init__(parent)
        self.controller, self.compact = controller, compact
        self.current = 0  # the row that keys act on
        self.time_cursor: float | None = None  # the moment that keys act on
        self.hover: float | None = None  # the pointer's x
        self.drop_row: int | None = None  # where a dragged track would land
        self.scrollbar = QScrollBar(Qt.Orientation.Vertical, parent)
        self.pictures = PictureCache(controller, self)
        self._adding = Job(self)
        self._tops = [0]
        self._following = False
        self._state: object = None
        give_viewport(self)
        self.setFrameShape(self.Shape.NoFrame)
        self.setAccessibleName("Timeline")
        self._ready = True
        self.scrollbar.setAccessibleName("Scroll tracks")
        self.scrollbar.valueChanged.connect(self._scrolled)
        self.pictures.changed.connect(self._place_images)
        for signal in (
            controller.query_changed,
            controller.view_changed,
            controller.selection_changed,
        ):
            signal.connect(self._follow_controller)
        plotting().loaded.connect(self.refresh)

    def paint_over(self, painter: QPainter) -> None:
        """Paint what lies over the graphs."""

    # Geometry

    @property
    def small_font(self) -> QFont:
        font = QFont(self.font())
        font.setPointSizeF(font.pointSizeF() * 0.88)
        return font

    @property
    def plot(self) -> QRectF:
        """Where the graphs are: right of the labels, below the ruler."""
        line = self.fontMetrics().height()
        left = min(line * (6 if self.compact else 13), self.width() // 3)
        return QRectF(left, line + 3, max(self.width() - left, 1), self.height() - line - 3)

    @property
    def content_height(self) -> int:
        return self._tops[-1]

    def x_of(self, time: float) -> float:
        (start, end), plot = self.controller.zoomed_range, self.plot
        return plot.left() + (time - start) / (end - start or 1.0) * plot.width()

    def time_at(self, x: float) -> float:
        (start, end), plot = self.controller.zoomed_range, self.plot
        share = (x - plot.left()) / plot.width()
        return start if share <= 0 else end if share >= 1 else start + share * (end - start)

    def row_at(self, y: float) -> int | None:
        inside = y - self.plot.top()
        row = bisect.bisect_right(self._tops, inside + self.scrollbar.value()) - 1
        return row if inside >= 0 and row < len(self.rows) else None

    def row_rect(self, row: int) -> QRectF:
        top = self.plot.top() + self._tops[row] - self.scrollbar.value()
        return QRectF(0, top, self.width(), self._tops[row + 1] - self._tops[row])

    def rows_on_screen(self, margin: int = 0) -> range:
        top = self.scrollbar.value()
        first = max(bisect.bisect_right(self._tops, top - margin) - 1, 0)
        last = bisect.bisect_left(self._tops, top + self.plot.height() + margin)
        return range(first, min(last, len(self.rows)))

    def picture_at(self, position: QPointF) -> tuple[Picture, Spot] | None:
        row = self.row_at(position.y())
        drawn = None if row is None else self.pictures.get(self.rows[row])
        if row is None or drawn is None or position.x() < self.plot.left():
            return None
        y = (position.y() - self.row_rect(row).top()) * drawn.grid.scale
        return drawn.picture, Spot(self.time_at(position.x()), y, self.controller.query.range)

    # Content

    def set_rows(self, rows: Sequence[Track]) -> None:
        keys = [track.key for track in rows]
        old = self.rows[self.current].key if self.rows else None
        self.current = keys.index(old) if old in keys else min(self.current, max(len(keys) - 1, 0))
        self.drop_row = None  # a key can change the rows in the middle of a drag
        self.rows, line = rows, self.fontMetrics().height()
        self._tops = [0, *itertools.accumulate(track_height(track, line) for track in rows)]
        self.refresh()

    def scroll_to(self, row: int) -> None:
        least = self._tops[row + 1] - int(self.plot.height())
        self.scrollbar.setValue(min(max(self.scrollbar.value(), least), self._tops[row]))

    def follow(self, row: int) -> None:
        """Make a row the current one, and keep it in sight until the user scrolls."""
        self.current, self._following = row, True
        self.refresh()

    def _keep_in_sight(self) -> None:
        """Show the current row, under the start of its process if there is room for both."""
        top, bottom = self._tops[self.current : self.current + 2]
        room, pid, head = int(self.plot.height()), self.rows[self.current].pid, self.current
        if top < self.scrollbar.value() or bottom > self.scrollbar.value() + room:
            while head and self.rows[head - 1].pid == pid and bottom - self._tops[head - 1] <= room:
                head -= 1
            with QSignalBlocker(self.scrollbar):
                self.scrollbar.setValue(self._tops[head])

    def _scrolled(self) -> None:
        self._following = False
        self.refresh()

    def refresh(self) -> None:
        if not self._ready or not self.isVisible():
            return
        plot = self.plot
        hidden = max(self.content_height - int(plot.height()), 0)
        with QSignalBlocker(self.scrollbar):
            self.scrollbar.setRange(0, hidden)
        if self._following and self.rows:
            self._keep_in_sight()
        self.scrollbar.setPageStep(int(plot.height()))
        self.scrollbar.setSingleStep(20)
        if self.scrollbar.isHidden() == (hidden > 0 and not self.compact):
            self.scrollbar.setVisible(self.scrollbar.isHidden())
            # At once, or the tracks would be drawn for a width that is about to change.
            if (parent := self.parentWidget()) and (layout := parent.layout()):
                layout.activate()
            plot = self.plot
        if self.graphs is not None:
            self._draw_graphs(self.graphs, plot)
        elif not plotting().is_loaded:
            plotting().load_when_quiet()
        elif not self._adding.busy:
            self._adding.after(0, self._add_graphs)  # not in the turn that shows the page
        self._place_images()
        self.moved.emit()

    def _add_graphs(self) -> None:
        from profviewer.gui.panes.timeline.plot import Plot

        unit = axis_unit(self.controller.session.profile)
        self.graphs = Plot(self.viewport(), unit, self.paint_over)
        self.graphs.ruler.restyle(self.small_font)
        self.graphs.show()
        self.refresh()

    def _draw_graphs(self, graphs: Plot, plot: QRectF) -> None:
        engine, span = self.controller.shown_engine, self.controller.zoomed_range
        graphs.setGeometry(self.viewport().rect())
        graphs.show_times(plot, [time - engine.full_range[0] for time in span])
        scale = self.devicePixelRatioF()
        width = max(round(plot.width() * scale), 1)
        grid = PixelGrid(engine, span, width, scale, theme(), self.controller.query.colors)
        rows = [r for r in self.rows_on_screen(_AHEAD) if self.rows[r].kind is not Kind.PROCESS]
        sizes = [(self.rows[row], grid.size(self.row_rect(row).height() - 1)) for row in rows]
        self.pictures.request(grid, sizes)

    def _follow_controller(self) -> None:
        """A drag changes only the range, which is painted over the pictures."""
        controller, view = self.controller, self.controller.view
        shown = view and (view.base_engine, view.query.replace(range=None))
        state = (controller.query.zooms, shown, controller.node, controller.selection)
        if state != self._state:
            self._state = state
            self.refresh()
        else:
            self.viewport().update()
            self.moved.emit()

    def _place_images(self) -> None:
        placed = []
        for row in self.rows_on_screen():
            if drawn := self.pictures.get(self.rows[row]):
                # Until its successor arrives, a picture of another zoom is stretched into place.
                (left, right), rect = map(self.x_of, drawn.grid.span), self.row_rect(row)
                if 0 < right - left < 100 * self.width():
                    place = QRectF(left, rect.top(), right - left, rect.height() - 1)
                    placed.append((drawn.picture, place))
        if self.graphs is not None:
            self.graphs.show_pictures(placed)
        self.viewport().update()

    # Qt

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if self._ready and event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            if self.graphs is not None:
                self.graphs.ruler.restyle(self.small_font)
            self.set_rows(self.rows)
