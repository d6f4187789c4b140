"""A scroll bar that shows where the hot rows are."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QScrollBar, QWidget

from profviewer.gui.widgets.theme import theme
from profviewer.model.table import Floats, Ints

_MARK_HEIGHT = 3


class HeatScrollBar(QScrollBar):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, parent)
        self._heat: Floats = np.zeros(0)
        self._marked: Ints = np.zeros(0, np.intp)

    def set_heat(self, heat: Floats) -> None:
        self._heat = heat
        self.update()

    def set_marked(self, rows: Ints) -> None:
        self._marked = rows
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        groove = self.rect()  # our style sheet gives a scroll bar no arrows
        slots = groove.height() // _MARK_HEIGHT
        if not len(self._heat) or slots <= 0 or not self.maximum():
            return
        rows = np.flatnonzero(self._heat)
        hottest = np.zeros(slots)
        np.maximum.at(hottest, rows * slots // len(self._heat), self._heat[rows])
        with QPainter(self) as painter:
            for slot in np.flatnonzero(hottest).tolist():
                share, color = hottest[slot] / hottest.max(), QColor(theme().hot)
                color.setAlphaF(0.55 + 0.45 * share)
                width = round(3 + share * (groove.width() - 6))
                top = groove.y() + slot * _MARK_HEIGHT
                painter.fillRect(groove.right() - width, top, width, _MARK_HEIGHT, color)
            for slot in set((self._marked * slots // len(self._heat)).tolist()):
                top = groove.y() + slot * _MARK_HEIGHT
                painter.fillRect(groove.x() + 1, top, 2, _MARK_HEIGHT, theme().accent)
