"""Zooming: the magnifier on the selected range, and the breadcrumbs that lead back out."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QHBoxLayout, QToolButton, QWidget

from profviewer.analysis.axis import axis_unit
from profviewer.analysis.charts.ticks import length_text, range_text
from profviewer.analysis.query import TimeRange
from profviewer.gui.panes.timeline.canvas import Canvas
from profviewer.gui.state.base import BaseController
from profviewer.gui.widgets.controls import add_widgets, discard
from profviewer.gui.widgets.labels import plain_label
from profviewer.gui.widgets.theme import theme

_MOST_CRUMBS = 5


def _length(controller: BaseController, span: TimeRange) -> str:
    return length_text(controller.session.profile, span[1] - span[0])


class Magnifier(QAbstractButton):
    """Sits on the ruler, in the selected range or beside it, and tells its length."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self.setAccessibleName("Zoom to the selected range")
        self.setToolTip("Zoom to the selected range (Enter)")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.clicked.connect(canvas.controller.zoom_to_range)
        canvas.moved.connect(self._place)
        self.hide()

    def _place(self) -> None:
        canvas, selected = self._canvas, self._canvas.controller.query.range
        self.setVisible(selected is not None)
        if selected is None:
            return
        self.setFont(canvas.small_font)
        self.setText(_length(canvas.controller, selected))
        plot, (left, right) = canvas.plot, map(canvas.x_of, selected)
        height = int(plot.top()) - 3
        width = self.fontMetrics().horizontalAdvance(self.text()) + height + 10
        x = (left + right - width) / 2
        if right - left < width + 30:  # it would cover the handles
            x = right + 6 if right + 6 + width <= plot.right() else left - 6 - width
        self.setGeometry(int(min(max(x, plot.left()), plot.right() - width)), 1, width, height)

    def paintEvent(self, _: QPaintEvent) -> None:
        colors, size = theme(), self.height()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colors.accent)
            painter.drawRoundedRect(QRectF(self.rect()), size / 2, size / 2)
            painter.setPen(QPen(colors.base, 1.4))
            centre, radius = QPointF(size * 0.6, size * 0.44), size * 0.21
            painter.drawEllipse(centre, radius, radius)
            corner = QPointF(radius, radius)
            painter.drawLine(centre + corner * 0.75, centre + corner * 1.6)
            painter.drawText(
                self.rect().adjusted(size, 0, -4, 0), Qt.AlignmentFlag.AlignCenter, self.text()
            )


class ZoomBreadcrumbs(QWidget):
    def __init__(self, controller: BaseController, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAccessibleName("Zoom levels")
        self.buttons: list[QToolButton] = []
        self._controller = controller
        self._zooms: tuple[TimeRange, ...] | None = None
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(2, 0, 2, 0)
        self._row.setAlignment(Qt.AlignmentFlag.AlignLeft)
        self._row.setSpacing(0)
        self._parts: list[QWidget] = []
        controller.query_changed.connect(self._rebuild)
        self._rebuild()

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def _rebuild(self) -> None:
        controller, zooms = self._controller, self._controller.query.zooms
        if zooms == self._zooms:
            return
        discard(self._parts)
        self._zooms, self._parts, self.buttons = zooms, [], []
        full, first = controller.session.engine.full_range, max(len(zooms) - _MOST_CRUMBS, 0) + 1
        unit = axis_unit(controller.session.profile)
        for depth in (0, *range(first, len(zooms) + 1)):
            span = zooms[depth - 1] if depth else full
            name = range_text(unit, span[0] - full[0], span[1] - full[0]) if depth else "Full range"
            button = QToolButton(self, autoRaise=True)
            button.setText(name if depth < len(zooms) else f"{name} ({_length(controller, span)})")
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.clicked.connect(partial(self._return_to, depth))
            font = button.font()
            font.setBold(depth == len(zooms))
            button.setFont(font)
            if depth:
                self._parts.append(plain_label("› … ›" if depth == first > 1 else "›", self))
            self._parts.append(button)
            self.buttons.append(button)
        add_widgets(self._row, *self._parts)

    def _return_to(self, depth: int, _: bool = False) -> None:
        self._controller.update(zooms=self._controller.query.zooms[:depth], range=None)
