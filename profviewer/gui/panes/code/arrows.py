"""Branch arrows beside the instructions. Short ones run nearest the code."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from profviewer.gui.panes.code.table import CodeTable
from profviewer.gui.widgets.table.columns import Cell, TableColumn
from profviewer.gui.widgets.theme import blend, theme
from profviewer.model.table import NONE, Floats, Ints
from profviewer.workspace.code.listings import Disassembly

_LANES = 7
_BRANCH_LANES = 3  # the others are kept for loops, which matter most
_LONGEST_BRANCH = 40  # rows; a longer line would only be clutter
_STUB_ROWS = 0.45


class Arrows:
    """Make it on a worker. A branch that finds no free lane is drawn as stubs, until selected."""

    def __init__(self, code: Disassembly, table_rows: Ints | None = None) -> None:
        """`table_rows` has the table's row of each instruction, if the code is aligned."""
        jumps = np.array(code.jumps, np.intp)
        at = np.arange(len(jumps)) if table_rows is None else table_rows
        self._source, self._target = at[jumps != NONE], at[jumps[jumps != NONE]]
        lows, highs = np.minimum(self._source, self._target), np.maximum(self._source, self._target)
        self._lane = np.full(len(self._source), NONE)
        self._loop_at = {at.item(loop.latch): number for number, loop in enumerate(code.loops)}
        closes_loop = np.isin(self._source, list(self._loop_at))
        taken = [bytearray(at.max(initial=0) + 1) for _ in range(_LANES)]
        ends: dict[tuple[int, int], int] = {}
        for arrow in np.lexsort((closes_loop, highs - lows)).tolist():
            low, high, target = (a.item(arrow) for a in (lows, highs, self._target))
            branch_lanes = _BRANCH_LANES if high - low <= _LONGEST_BRANCH else 0
            for lane in range(_LANES if closes_loop[arrow] else branch_lanes):
                # Arrows to one target share a lane, so only the part that is new must be free.
                side = (lane, target if target == low else ~target)
                reach = ends.get(side, target - 1 if target == low else target + 1)
                start, stop = (reach + 1, high + 1) if target == low else (low, reach)
                if taken[lane].find(1, start, stop) < 0:
                    taken[lane][start:stop] = b"\1" * (stop - start)
                    self._lane[arrow], ends[side] = lane, high if target == low else low
                    break
        self._lanes = int(self._lane.max(initial=NONE)) + 1 + bool((self._lane == NONE).any())

    def column(self, table: CodeTable, hot_loops: Collection[int], heat: Floats) -> TableColumn:
        def paint(painter: QPainter, box: QRect, rows: range) -> None:
            self._paint(painter, box, rows, table, hot_loops)

        return TableColumn(
            "", lambda row: Cell(heat=heat.item(row)), (self._lanes * 3 + 3) // 4, paint=paint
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
        source, target = folds.place_of(self._source), folds.place_of(self._target)
        low, high = np.minimum(source, target), np.maximum(source, target)
        chosen = (self._source == current) | (self._target == current)
        crossing = (low < rows.stop) & (high >= rows.start)
        ends_here = (low >= rows.start) | (high < rows.stop)
        shown = np.flatnonzero(crossing & (chosen | (self._lane != NONE) | ends_here))
        ranked = []
        for arrow in shown.tolist():
            is_hot = self._loop_at.get(self._source.item(arrow)) in hot_loops
            if is_hot or folds.shown.item(source.item(arrow)) not in folds.at:
                ranked.append((2 if chosen[arrow] else int(is_hot), arrow))
        inks = (blend(colors.base, colors.dim, 0.6), colors.slower, colors.accent)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for rank, arrow in sorted(ranked):
            ends = self._lane.item(arrow), source.item(arrow), target.item(arrow)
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
        right, gap = box.right() + 0.5, (box.width() - 8) / max(self._lanes, 1)
        x = round(right - 8 - gap * (self._lanes - 1 if lane == NONE else lane)) - 0.5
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
