"""A chart of markers over time, with a title left of each row."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import QWidget

from profviewer.analysis.charts.boxes import Box, Window
from profviewer.analysis.charts.marker_lanes import Lanes
from profviewer.analysis.charts.ticks import tick_label, tick_step
from profviewer.gui.commands.command import BoundCommand, Command
from profviewer.gui.panes.charts.painting import box_rect, draw_ruler, draw_scene
from profviewer.gui.panes.charts.viewport import ChartViewport, Geometry
from profviewer.gui.panes.markers.scenes import Drawing, chart_drawing, waterfall_drawing
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.widgets.labels import tooltip
from profviewer.gui.widgets.table.painting import LEFT
from profviewer.gui.widgets.theme import blend, theme
from profviewer.model.table import NONE

_SLACK = 4  # pixels within which the pointer finds a thin marker


class MarkerChart(ChartViewport):
    """Markers as boxes in rows by name, or as a `waterfall` with a row for each request."""

    selected = Signal(int)  # a row of the marker list, chosen by the user
    activated = Signal()

    def __init__(self, parent: QWidget | None = None, *, waterfall: bool = False) -> None:
        self.lanes: Lanes | None = None
        super().__init__(parent)
        self.setAccessibleName("Network waterfall" if waterfall else "Marker chart")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.waterfall = waterfall
        self.drawing: Drawing | None = None
        self.marker, self._row = NONE, NONE
        self.empty_text = ""
        self._job = Job(self)

    def set_lanes(self, lanes: Lanes) -> None:
        if lanes is not self.lanes:
            self.lanes = lanes
            self._row = lanes.row_of(self.marker)
            self.set_rows(len(lanes))
            self.view_changed()

    def select(self, marker: int) -> None:
        self.marker = marker
        self._row = NONE if self.lanes is None else self.lanes.row_of(marker)
        if self._row != NONE:
            self.reveal_row(self._row)
        self.viewport().update()

    def marker_at(self, point: QPointF) -> int:
        geometry = self.chart_geometry()
        if self.lanes is None or point.y() < geometry.area.top():
            return NONE
        if not self.waterfall and point.x() < geometry.area.left():
            return NONE
        slack = math.inf if self.waterfall else _SLACK * geometry.pixel
        return self.lanes.nearest(
            geometry.row_at(point.y()), geometry.position_at(point.x()), slack
        )

    # The viewport's hooks

    def header_height(self) -> int:
        return self.row_height() + 1

    def view_changed(self) -> None:
        if (lanes := self.lanes) is None:
            return
        geometry, colors = self.chart_geometry(), theme()
        rows = range(max(geometry.rows.start - 10, 0), geometry.rows.stop + 10)
        window = Window(geometry.start, geometry.end, rows, geometry.pixel)
        draw = waterfall_drawing if self.waterfall else chart_drawing
        self._job.start(lambda _: draw(lanes, window, colors), self._show, interrupt=False)

    def hovered(self, point: QPointF | None) -> str:
        if point is None or self.lanes is None:
            return ""
        listing, row = self.lanes.listing, self.chart_geometry().row_at(point.y())
        if (marker := self.marker_at(point)) != NONE:
            return tooltip(*listing.marker(marker).details())
        title = self.drawing.titles.get(row) if self.drawing else None
        if title and point.x() < self.left_margin and row < len(self.lanes):
            return tooltip(title.text, listing.marker(self.lanes.first_of(row)).category.name)
        return ""

    def clicked(self, point: QPointF) -> None:
        self.selected.emit(self.marker_at(point))

    def double_clicked(self, point: QPointF) -> None:
        if self.marker_at(point) != NONE:
            self.activated.emit()

    def zoom_anchor(self) -> float:
        if self.lanes is not None and self._row != NONE:
            time = self.lanes.listing.markers.start.item(self.marker)
            if self.span[0] <= time <= self.span[1]:
                return time
        return super().zoom_anchor()

    def key_commands(self) -> list[BoundCommand]:
        steps = (Command("", k, partial(self._step, k)) for k in ("Up", "Down", "Left", "Right"))
        return [*super().key_commands(), *steps, Command("", "Enter", self.activated.emit)]

    def _step(self, key: str) -> None:
        if (lanes := self.lanes) is not None and len(lanes):
            self.selected.emit(marker := self._neighbour(lanes, key))
            start, end = self.span
            time, stop = (
                t.item(marker) for t in (lanes.listing.markers.start, lanes.listing.markers.end)
            )
            if time > end or (time < start and not stop >= start):
                self.move_to(time - (end - start) / 2, time + (end - start) / 2)

    def _neighbour(self, lanes: Lanes, key: str) -> int:
        if self._row == NONE:
            return lanes.nearest(
                min(self.chart_geometry().rows.start, len(lanes) - 1), self.span[0]
            )
        if key in ("Left", "Right"):
            return lanes.beside(self.marker, 1 if key == "Right" else -1)
        row = min(max(self._row + (1 if key == "Down" else -1), 0), len(lanes) - 1)
        return lanes.nearest(row, lanes.listing.markers.start.item(self.marker))

    def resizeEvent(self, event: QResizeEvent) -> None:
        line, width = self.fontMetrics().height(), self.viewport().width()
        self.left_margin = width * 2 // 5 if self.waterfall else min(13 * line, width // 3)
        super().resizeEvent(event)

    # Painting

    def _show(self, drawing: Drawing) -> None:
        self.drawing = drawing
        self.viewport().update()

    def export_drawing(self) -> Callable[[QPainter], None]:
        geometry, drawing, empty = self.chart_geometry(), self.drawing, self.empty_text
        current = drawing is not None and drawing.lanes is self.lanes
        marker, row = (self.marker, self._row) if current else (NONE, NONE)
        waterfall = self.waterfall

        def draw(painter: QPainter) -> None:
            if drawing is None:
                return
            _draw_rows(painter, geometry, drawing, row)
            _draw_ruler(painter, geometry, drawing.lanes.listing.zero)
            draw_scene(painter, drawing.scene, geometry, NONE)
            if waterfall:
                _draw_notes(painter, geometry, drawing)
            elif row != NONE:
                found = drawing.lanes.listing.marker(marker)
                left, right = found.span or (found.start, found.start)
                _outline(painter, geometry, Box(row, left, right, marker))
            if not len(drawing.lanes):
                painter.setPen(theme().dim)
                painter.drawText(geometry.area, Qt.AlignmentFlag.AlignCenter, empty)

        return draw


def _draw_rows(painter: QPainter, geometry: Geometry, drawing: Drawing, selected: int) -> None:
    colors, area, metrics = theme(), geometry.area, painter.fontMetrics()
    painter.save()
    painter.setClipRect(QRectF(0, area.top(), area.right(), area.height()))
    for row in geometry.rows:
        if (title := drawing.titles.get(row)) is None:
            continue
        band, head = (
            QRectF(0, geometry.y_of(row), area.right(), geometry.row_height),
            drawing.lanes.heads[row],
        )
        if row == selected:
            painter.fillRect(
                band.adjusted(0, 0, 0, -1), colors.linked if title.color else colors.selection
            )
        if head:
            painter.fillRect(
                QRectF(0, band.top() - 1, band.width(), 1), blend(colors.base, colors.border, 0.45)
            )
        if title.color:
            painter.fillRect(QRectF(0, band.top(), 3, band.height()), colors.category(title.color))
        # A group that has scrolled partly out of sight keeps its title.
        if head or row == geometry.rows.start:
            text = metrics.elidedText(
                title.text, Qt.TextElideMode.ElideMiddle, int(area.left()) - 14
            )
            painter.setPen(colors.text)
            painter.drawText(band.adjusted(9, 0, 0, -1), LEFT, text)
    painter.restore()
    painter.fillRect(QRectF(area.left() - 1, 0, 1, area.bottom()), colors.border)


def _draw_ruler(painter: QPainter, geometry: Geometry, zero: float) -> None:
    """Its ticks run down the whole chart."""
    area, faint = geometry.area, blend(theme().base, theme().border, 0.45)
    step = tick_step(geometry.end - geometry.start, area.width())
    draw_ruler(painter, geometry, zero, step, tick_label, area.top() - 1, (area.bottom(), faint))


def _draw_notes(painter: QPainter, geometry: Geometry, drawing: Drawing) -> None:
    """Write each request's outcome after its bar, or before it if there is no room."""
    area, lanes = geometry.area, drawing.lanes
    painter.save()
    painter.setClipRect(area)
    painter.setPen(theme().dim)
    for row in geometry.rows:
        if (title := drawing.titles.get(row)) is not None:
            width = painter.fontMetrics().horizontalAdvance(title.note) + 6
            left, right = geometry.x_of(lanes.left.item(row)), geometry.x_of(lanes.right.item(row))
            x = right + 8 if right + 8 + width <= area.right() else left - width
            if area.left() <= x <= area.right():
                painter.drawText(
                    QRectF(x, geometry.y_of(row), width, geometry.row_height - 1), LEFT, title.note
                )
    painter.restore()


def _outline(painter: QPainter, geometry: Geometry, box: Box) -> None:
    if box.right >= geometry.start and box.left <= geometry.end:
        painter.save()
        painter.setClipRect(geometry.area)
        painter.setPen(theme().text)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for grow in (0, 1):
            painter.drawRect(box_rect(box, geometry).adjusted(-1 - grow, -grow, 1 + grow, grow - 1))
        painter.restore()
