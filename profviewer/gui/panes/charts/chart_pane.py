"""What the flame graph's and the stack chart's panes share: the menu, the keys and the export."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QContextMenuEvent, QKeyEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from profviewer.gui.panes.base import Pane
from profviewer.gui.panes.charts.box_chart import BoxChart
from profviewer.gui.panes.charts.painting import box_rect
from profviewer.gui.panes.node_menu import NodeMenu
from profviewer.gui.state.controller import Controller


class ChartPane(Pane):
    def __init__(
        self, controller: Controller, chart: BoxChart, parent: QWidget | None, skip: str = ""
    ) -> None:
        super().__init__(controller, parent)
        self.chart = chart
        self.menu = NodeMenu(controller, chart, skip=skip)
        layout = QVBoxLayout(self.content)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(chart)
        self.setFocusProxy(chart)
        chart.installEventFilter(self)
        chart.job.failed.connect(self.job.failed)
        chart.activated.connect(lambda _: controller.code_requested.emit())

    def export_widget(self) -> QWidget:
        return self.chart if self.content.isVisible() else self

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # This filter runs before the menu's, so a key that pans is never also a transform.
        pressed = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress
        if pressed and (command := self.chart.command_of(event)):  # type: ignore[arg-type]
            self.chart.run_command(command)
            return True
        return False

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        chart, position = self.chart, event.globalPos()
        if not chart.isVisible():
            return
        if event.reason() != QContextMenuEvent.Reason.Mouse and chart.cursor_box is not None:
            chart.reveal_row(chart.cursor_box.row)
            corner = box_rect(chart.cursor_box, chart.chart_geometry()).bottomLeft()
            position = chart.viewport().mapToGlobal(corner.toPoint())
        menu = self.menu.popup(position)
        menu.addSeparator()
        fit = menu.addAction("Zoom to This Box\tz", chart.zoom_to_selection)
        fit.setEnabled(chart.cursor_box is not None)
        menu.addAction("Reset Zoom\t0", lambda: chart.run_command("all")).setEnabled(chart.zoomed)
        menu.popup(position)
