"""Branch arrows beside the instructions."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from profviewer.gui.panes.code.lanes import ArrowLanes
from profviewer.gui.panes.code.table import CodeTable
from profviewer.gui.widgets.table.columns import Cell, TableColumn
from profviewer.gui.widgets.theme import blend, theme
from profviewer.model.table import NONE, Floats

_STUB_ROWS = 0.45


class Arrows:
    def __init__(self, lanes: ArrowLanes) -> None:
        self._lanes = lanes

    def column(self, table: CodeTable, hot_loops: Collection[int], heat: Floats) -> TableColumn:
        def paint(painter: QPainter, box: QRect, rows: range) -> None:
            self._paint(painter, box, rows, table, hot_loops)

        return TableColumn(
            "", lambda row: Cell(heat=heat.item(row)), (self._lanes.count * 3 + 3) // 4, paint=paint
        )

    def _paint(
        self,
        painter: QPainter,
        box: QRect,
        rows: range,
        table: CodeTable,
        hot_loops: Collection[int],
    ) -> None:
        colors, folds, current = theme(), table.folds, table.chosen_row
        source, target = folds.place_of(self._lanes.source), folds.place_of(self._lanes.target)
        low, high = np.minimum(source, target), np.maximum(source, target)
        chosen = (self._lanes.source == current) | (self._lanes.target == current)
        crossing = (low < rows.stop) & (high >= rows.start)
        ends_here = (low >= rows.start) | (high < rows.stop)
        shown = np.flatnonzero(crossing & (chosen | (self._lanes.lane != NONE) | ends_here))
        ranked = []
        for arrow in shown.tolist():
            is_hot = self._lanes.loop_at.get(self._lanes.source.item(arrow)) in hot_loops
            if is_hot or folds.shown.item(source.item(arrow)) not in folds.at:
                ranked.append((2 if chosen[arrow] else int(is_hot), arrow))
        inks = (blend(colors.base, colors.dim, 0.6), colors.slower, colors.accent)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for rank, arrow in sorted(ranked):
            ends = self._lanes.lane.item(arrow), source.item(arrow), target.item(arrow)
            self._draw(painter, box, rows, ends, inks[rank], rank)
        painter.restore()

    def _draw(
        self,
        painter: QPainter,
        box: QRect,
        rows: range,
        arrow: tuple[int, int, int],
        ink: QColor,
        rank: int,
    ) -> None:
        def y_of(row: float) -> float:
            clamped = min(max(row, rows.start - 1), rows.stop)
            return round(box.y() + (clamped - rows.start + 0.5) * box.height()) - 0.5

        lane, source, target = arrow
        right, gap = box.right() + 0.5, (box.width() - 8) / max(self._lanes.count, 1)
        x = round(right - 8 - gap * (self._lanes.count - 1 if lane == NONE else lane)) - 0.5
        start, end = y_of(source), y_of(target)
        painter.setPen(QPen(ink, 1.6 if rank else 1.0))
        if lane == NONE and rank < 2:
            stub = _STUB_ROWS * box.height() * (1 if target > source else -1)
            painter.drawPolyline(
                [QPointF(right, start), QPointF(x, start), QPointF(x, start + stub)]
            )
            painter.drawPolyline([QPointF(x, end - stub), QPointF(x, end), QPointF(right - 3, end)])
        else:
            corners = ((right, start), (x, start), (x, end), (right - 3, end))
            painter.drawPolyline([QPointF(*corner) for corner in corners])
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(ink)
        painter.drawPolygon(
            [QPointF(right + 1, end), QPointF(right - 4, end - 3), QPointF(right - 4, end + 3)]
        )
