"""Keeps a chart's zoom and the timeline's selected range the same."""

from __future__ import annotations

from collections.abc import Hashable

from PySide6.QtCore import QObject, QTimer

from profviewer.gui.panes.charts.viewport import ChartViewport
from profviewer.gui.state.controller import Controller

_PUBLISH_AFTER_MS, _COMMIT_AFTER_MS = 120, 700


class RangeLink(QObject):
    """A burst of zooming recomputes the other panes once, and is one step to undo."""

    def __init__(self, controller: Controller, chart: ChartViewport) -> None:
        super().__init__(chart)
        self._controller, self._chart = controller, chart
        self._range: Hashable = None
        self._publishing = QTimer(self, singleShot=True, interval=_PUBLISH_AFTER_MS)
        self._committing = QTimer(self, singleShot=True, interval=_COMMIT_AFTER_MS)
        self._publishing.timeout.connect(self._publish)
        self._committing.timeout.connect(controller.commit)
        chart.moved.connect(self._publishing.start)
        chart.moved.connect(self._committing.stop)
        controller.query_changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        wanted = (self._controller.zoomed_range, self._controller.query.range)
        if wanted != self._range:
            self._range = wanted
            self._publishing.stop()
            self._chart.set_extent(*wanted[0], wanted[1])

    def _publish(self) -> None:
        span = self._chart.span if self._chart.zoomed else None
        self._range = (self._controller.zoomed_range, span)
        self._controller.update(range=span, record=False)
        self._committing.start()
