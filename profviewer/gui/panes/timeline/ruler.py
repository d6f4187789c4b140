"""Times along the top of the timeline, counted from the profile's start."""

from __future__ import annotations

import math
from typing import Any

import pyqtgraph as pg

from profviewer.analysis.charts.ticks import position_text, tick_step
from profviewer.gui.widgets.theme import theme
from profviewer.text import format_bytes


class Ruler(pg.AxisItem):
    def __init__(self, unit: str) -> None:
        super().__init__("top", maxTickLength=-4)
        self._unit = unit  # of the axis
        self.setStyle(tickTextOffset=1, hideOverlappingLabels=True, tickAlpha=255)

    def restyle(self, font: Any) -> None:
        self.setPen(theme().border)
        self.setTextPen(theme().dim)
        self.setTickFont(font)

    def tickSpacing(self, minVal: float, maxVal: float, size: float) -> list[tuple[float, float]]:
        return [(tick_step(maxVal - minVal, size), 0)] if math.isfinite(maxVal - minVal) else []

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self._unit == "bytes":
            return [format_bytes(value) for value in values]
        return [position_text(self._unit, value, spacing, self.range[1]) for value in values]
