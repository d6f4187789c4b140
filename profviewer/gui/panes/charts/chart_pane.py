"""What the flame graph's and the stack chart's panes share: the menu, the keys and the export."""

from __future__ import annotations

from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QWidget

from profviewer.analysis.view import View
from profviewer.gui.commands.command import BoundCommand, Command
from profviewer.gui.commands.menus import popup_menu
from profviewer.gui.panes.base import Pane
from profviewer.gui.panes.charts.box_chart import BoxChart
from profviewer.gui.panes.charts.legend import ColorLegend
from profviewer.gui.panes.charts.painting import box_rect
from profviewer.gui.panes.node_menu import NodeMenu
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.controls import column


class ChartPane(Pane):
    """A pane around a BoxChart. `skip` has the transform keys that the chart uses itself."""

    def __init__(
        self, controller: Controller, chart: BoxChart, parent: QWidget | None, skip: str = ""
    ) -> None:
        super().__init__(controller, parent)
        self.chart = chart
        self.menu = NodeMenu(controller, chart, skip=skip)
        self.body = column(self.content, chart, stretch=chart)
        self.legend: ColorLegend | None = None
        self.setFocusProxy(chart)
        # Again, to go before the menu's filter: a key that pans is never also a transform.
        chart.installEventFilter(chart.keys)
        chart.job.failed.connect(self.job.failed)
        chart.activated.connect(lambda _: controller.code_requested.emit())

    def describe_colors(self, view: View) -> None:
        """Show the legend of a view's usual colours."""
        if self.legend is None:
            self.legend = ColorLegend(self.controller)
            self.body.addWidget(self.legend)
        self.legend.describe(view)

    def export_widget(self) -> QWidget:
        return self.chart if self.content.isVisible() else self

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        chart, position = self.chart, event.globalPos()
        if not chart.isVisible():
            return
        if event.reason() != QContextMenuEvent.Reason.Mouse and chart.cursor_box is not None:
            chart.reveal_row(chart.cursor_box.row)
            corner = box_rect(chart.cursor_box, chart.chart_geometry()).bottomLeft()
            position = chart.viewport().mapToGlobal(corner.toPoint())
        fit, reset = chart.zoom_to_selection, chart.reset_zoom
        zooms: list[BoundCommand] = [
            Command("Zoom to This Box", "z", fit, "zoom", enabled=lambda: chart.cursor_box),
            Command("Reset Zoom", "0", reset, "zoom", enabled=lambda: chart.zoomed),
        ]
        popup_menu(chart, [*self.menu.commands(), *zooms], position)
