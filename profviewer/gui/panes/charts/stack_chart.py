"""The stack chart: calls over time, under a ruler, with a heading for each thread."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import QWidget

from profviewer.analysis.axis import axis_unit, is_timed
from profviewer.analysis.charts.boxes import Box
from profviewer.analysis.charts.stack_chart import StackLayout
from profviewer.analysis.charts.ticks import length_text, position_text, tick_step
from profviewer.analysis.view import View
from profviewer.gui.panes.charts.box_chart import BoxChart, ChartContent
from profviewer.gui.panes.charts.node_style import NodeStyle
from profviewer.gui.panes.charts.painting import draw_ruler
from profviewer.gui.panes.charts.viewport import Geometry
from profviewer.gui.widgets.amounts import amount_text
from profviewer.gui.widgets.table.painting import LEFT
from profviewer.gui.widgets.theme import theme
from profviewer.model.profile import Profile, Thread
from profviewer.model.table import Bools, Ints
from profviewer.text import printable

_USUAL_ROW = 18  # pixels; larger text gets fewer ticks


class StackChart(BoxChart):
    """The stacks of samples in time order, with a lane for each thread."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAccessibleName("Stack chart")
        self._profile, self._zero = Profile(), 0.0

    def set_layout(self, layout: StackLayout, view: View, matches: Bools | None) -> None:
        profile = self._profile = view.profile
        zero = self._zero = view.base_engine.full_range[0]
        style = NodeStyle(view.call_tree, profile, matches, view.query.colors)

        def colors(nodes: Ints) -> Ints:
            return style.highlighted(nodes, style.colors(nodes))

        def describe(box: Box) -> str:
            rows, lane = layout.rows_in(box), layout.lane_of(box.row)
            begins = box.left - zero
            start = _time_text(begins, (box.right - box.left) / 10, begins, profile)
            weight = amount_text(float(view.samples.weight[rows].sum()), view.metric)
            span = f"{length_text(profile, box.right - box.left)} from {start}, "
            return style.tooltip(
                box.node,
                span * is_timed(profile) + weight,
                _thread_title(profile.threads[lane.thread]) if lane and layout.headed else "",
            )

        self.set_content(ChartContent(layout.nodes, layout, colors, style.label, describe))

    def header_height(self) -> int:
        return self.row_height() + 2

    def export_drawing(self) -> Callable[[QPainter], None]:
        boxes, geometry = super().export_drawing(), self.chart_geometry()
        layout, profile, zero = self.shown and self.shown.layout, self._profile, self._zero

        def draw(painter: QPainter) -> None:
            boxes(painter)
            if isinstance(layout, StackLayout) and layout.headed:
                _draw_headings(painter, geometry, layout, profile)
            _draw_ruler(painter, geometry, zero, profile)

        return draw


def _thread_title(thread: Thread) -> str:
    process = thread.process_name or "process"
    return f"{thread.name} ({thread.tid}) · {process} ({thread.pid})"


def _draw_headings(
    painter: QPainter, geometry: Geometry, layout: StackLayout, profile: Profile
) -> None:
    """The heading of the thread at the top stays in sight while its rows scroll."""
    painter.save()
    font = QFont(painter.font())
    font.setBold(True)
    painter.setFont(font)
    painter.setPen(theme().text)
    lanes = {lane.top: lane for row in geometry.rows if (lane := layout.lane_of(row))}
    for lane in lanes.values():
        lowest = geometry.y_of(lane.top + lane.depth - 1)
        top = min(max(geometry.y_of(lane.top - 1), geometry.area.top()), lowest)
        band = QRectF(0, top, geometry.area.right(), geometry.row_height - 1)
        painter.fillRect(band, theme().window)
        title = printable(_thread_title(profile.threads[lane.thread]))[:300]
        painter.drawText(band.adjusted(4, 0, 0, 0), LEFT, title)
    painter.restore()


def _draw_ruler(painter: QPainter, geometry: Geometry, zero: float, profile: Profile) -> None:
    height, width = geometry.area.top(), geometry.area.right()
    painter.fillRect(QRectF(0, 0, width, height), theme().base)
    step = tick_step(geometry.end - geometry.start, width * _USUAL_ROW / geometry.row_height)
    label = partial(_time_text, profile=profile)
    draw_ruler(painter, geometry, zero, step, label, height - 2, (height - 5, theme().border))


def _time_text(time: float, step: float, last: float, profile: Profile) -> str:
    return position_text(axis_unit(profile), time, step, last)
