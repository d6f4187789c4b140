"""A chart's pan and zoom: a window on a horizontal extent, over rows that scroll."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QFrame, QToolTip, QWidget

from profviewer.frozen import frozen
from profviewer.gui.commands.command import BoundCommand, Command
from profviewer.gui.commands.keys import KeyFilter
from profviewer.gui.widgets.theme import theme
from profviewer.model.table import Floats

X = TypeVar("X", float, Floats)

_MODIFIER = Qt.KeyboardModifier
_KEY_ZOOM, _WHEEL_ZOOM, _KEY_PAN = 1.4, 1.3, 0.1
_NARROWEST = 1e-9  # the deepest zoom, as a share of the extent


@frozen()
class Geometry:
    """Where positions and rows lie in the viewport at one moment. Safe to hand to a worker."""

    start: float
    end: float
    area: QRectF  # the viewport without its header and left margin
    row_height: int
    scroll: int
    upward: bool  # row 0 is at the bottom

    @property
    def pixel(self) -> float:
        return (self.end - self.start) / max(self.area.width(), 1)

    @property
    def rows(self) -> range:
        """The rows that are at least partly in sight, whether or not the chart has them."""
        reach = self.scroll + self.area.height()
        return range(self.scroll // self.row_height, math.ceil(reach / self.row_height))

    def x_of(self, position: X) -> X:
        return (position - self.start) / self.pixel + self.area.left()

    def position_at(self, x: float) -> float:
        return self.start + (x - self.area.left()) * self.pixel

    def y_of(self, row: int) -> float:
        """Return the top of a row."""
        offset = row * self.row_height - self.scroll
        if self.upward:
            return self.area.bottom() - offset - self.row_height
        return self.area.top() + offset

    def row_at(self, y: float) -> int:
        offset = self.area.bottom() - 1 - y if self.upward else y - self.area.top()
        return int((offset + self.scroll) // self.row_height)


class ChartViewport(QAbstractScrollArea):
    """Subclasses implement `export_drawing`, and whichever of the hooks after it they need."""

    moved = Signal()  # the user has panned sideways or zoomed; see `span`

    left_margin = 0

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.extent = self.span = (0.0, 1.0)
        self.row_count = 0
        self.upward = False
        self._press: QPointF | None = None
        self._dragging = False
        self.keys = KeyFilter(self, self.key_commands)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setMouseTracking(True)

    def export_drawing(self) -> Callable[[QPainter], None]:
        """Return a function that draws the viewport as it is now, on any thread."""
        raise NotImplementedError

    def draw(self, painter: QPainter, geometry: Geometry) -> None:
        self.export_drawing()(painter)

    def view_changed(self) -> None:
        """The window, scroll position, size or theme is new: lay out what is in sight."""

    def hovered(self, point: QPointF | None) -> str:
        """The pointer has moved, or left (None). Return the tooltip, made by `labels.tooltip`."""
        return ""

    def clicked(self, point: QPointF) -> None:
        """A click that was no drag."""

    def double_clicked(self, point: QPointF) -> None:
        """A double click. `clicked` has been called for its first click."""

    def zoom_anchor(self) -> float:
        """Return the position that stays put when the keyboard zooms."""
        return sum(self.span) / 2

    def header_height(self) -> int:
        return 0

    def row_height(self) -> int:
        return self.fontMetrics().height() + 3

    # Position

    def chart_geometry(self) -> Geometry:
        area = QRectF(self.viewport().rect()).adjusted(self.left_margin, self.header_height(), 0, 0)
        bar = self.verticalScrollBar()
        return Geometry(*self.span, area, self.row_height(), bar.value(), self.upward)

    @property
    def zoomed(self) -> bool:
        return self.span != self.extent

    def set_extent(self, start: float, end: float, span: tuple[float, float] | None = None) -> None:
        """Set what can be panned over, and the part of it to show; by default all."""
        self.extent = (start, end if end > start else start + 1)
        self.set_span(*(span or self.extent))

    def set_span(self, start: float, end: float) -> None:
        low, high = self.extent
        width = max(end - start, self._least_width())
        if width >= (high - low) * (1 - 1e-9):
            start, end = low, high
        elif start < low or end > high or width != end - start:
            start = min(max(start, low), high - width)
            end = start + width
        if (start, end) != self.span:
            self.span = (start, end)
            self._changed()

    def set_rows(self, count: int, *, upward: bool = False) -> None:
        if (count, upward) != (self.row_count, self.upward):
            self.row_count, self.upward = count, upward
            self.verticalScrollBar().setInvertedAppearance(upward)
            self.verticalScrollBar().setInvertedControls(not upward)
            self._fit()

    def reveal_row(self, row: int, margin: int = 2) -> None:
        """Scroll as little as keeps `margin` rows around a row; centre one that is far off."""
        bar, height = self.verticalScrollBar(), self.row_height()
        if not -2 * height < row * height - bar.value() < bar.pageStep() + height:
            margin = bar.pageStep()
        spare = min(margin * height, max(bar.pageStep() - height, 0) // 2)
        lowest = (row + 1) * height + spare - bar.pageStep()
        bar.setValue(min(max(bar.value(), lowest), row * height - spare))

    def move_to(self, start: float, end: float) -> None:
        """Like `set_span`, for something that the user did."""
        before = self.span
        self.set_span(start, end)
        if self.span != before:
            self.moved.emit()

    def reset_zoom(self) -> None:
        self.move_to(*self.extent)

    def zoom(self, factor: float, anchor: float) -> None:
        start, end = self.span
        factor = min(factor, (end - start) / self._least_width())
        self.move_to(anchor - (anchor - start) / factor, anchor + (end - anchor) / factor)

    def pan(self, right: float, down: float) -> None:
        """Move the window by some pixels."""
        bar, shift = self.verticalScrollBar(), right * self.chart_geometry().pixel
        bar.setValue(bar.value() + round(-down if self.upward else down))
        if shift:
            self.move_to(self.span[0] + shift, self.span[1] + shift)

    def _least_width(self) -> float:
        low, high = self.extent
        # Floats far from zero are coarse, which limits how narrow a window can be.
        return max((high - low) * _NARROWEST, math.ulp(max(abs(low), abs(high))) * 4096)

    def _fit(self) -> None:
        bar, height = self.verticalScrollBar(), self.viewport().height() - self.header_height()
        bar.setPageStep(height)
        bar.setSingleStep(self.row_height())
        bar.setRange(0, min(max(self.row_count * self.row_height() - height, 0), 2**31 - 1))
        self._changed()

    def _changed(self) -> None:
        self._hover(None)
        self.view_changed()
        self.viewport().update()

    # Keys

    def key_commands(self) -> list[BoundCommand]:
        """Return what the keys do now. A subclass adds those that select."""
        bar, anchor = self.verticalScrollBar(), self.zoom_anchor
        across, down = self.viewport().width() * _KEY_PAN, self.row_height() * 3
        return [
            Command("Pan Left", "a h", partial(self.pan, -across, 0)),
            Command("Pan Right", "d l", partial(self.pan, across, 0)),
            Command("Pan Up", "w k", partial(self.pan, 0, -down)),
            Command("Pan Down", "s j", partial(self.pan, 0, down)),
            Command("Page Up", "PgUp", partial(self.pan, 0, -bar.pageStep())),
            Command("Page Down", "PgDown", partial(self.pan, 0, bar.pageStep())),
            Command("First Row", "Home", partial(bar.setValue, 0)),
            Command("Last Row", "End", partial(bar.setValue, bar.maximum())),
            Command("Zoom In", "q y Ctrl+Up", lambda: self.zoom(_KEY_ZOOM, anchor())),
            Command("Zoom Out", "e u Ctrl+Down", lambda: self.zoom(1 / _KEY_ZOOM, anchor())),
            Command("Reset Zoom", "0", self.reset_zoom),
        ]

    # The mouse

    def wheelEvent(self, event: QWheelEvent) -> None:
        angle, pixels = event.angleDelta(), event.pixelDelta()
        if event.modifiers() & (_MODIFIER.ControlModifier | _MODIFIER.ShiftModifier):
            # Some systems turn the wheel sideways while Shift is held.
            self._zoom_at(_WHEEL_ZOOM ** ((angle.y() or angle.x()) / 120), event.position())
        elif not pixels.isNull():
            self.pan(-pixels.x(), -pixels.y())
        else:
            scale = self.row_height() * QApplication.wheelScrollLines() / 120
            self.pan(-angle.x() * scale, -angle.y() * scale)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._press, self._dragging = event.position(), False
        else:
            event.ignore()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press is None:
            self._hover(event.position())
            return
        delta = self._press - event.position()
        if self._dragging or delta.manhattanLength() >= QApplication.startDragDistance():
            self._press, self._dragging = event.position(), True
            self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
            self.pan(delta.x(), delta.y())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._press is not None:
            self._press = None
            self.viewport().unsetCursor()
            if not self._dragging:
                self.clicked(event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.double_clicked(event.position())
        else:
            event.ignore()

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._hover(None)
        elif (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self._zoom_at(max(1 + event.value(), 0.1), event.position())
            return True
        return super().viewportEvent(event)

    def _zoom_at(self, factor: float, point: QPointF) -> None:
        anchor = self.chart_geometry().position_at(max(point.x(), self.left_margin))
        self.zoom(factor, anchor)

    def _hover(self, point: QPointF | None) -> None:
        text = self.hovered(point)
        if point is not None and text:
            QToolTip.showText(self.viewport().mapToGlobal(point.toPoint()), text, self.viewport())
        elif point is not None or self.underMouse():
            QToolTip.hideText()

    # Painting

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), theme().base)
            self.draw(painter, self.chart_geometry())

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self.view_changed()
        elif event.type() == QEvent.Type.FontChange:
            self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self._changed()
