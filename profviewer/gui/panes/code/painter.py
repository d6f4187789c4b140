"""Drawing one cell of code."""

from __future__ import annotations

from collections.abc import Iterator

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from profviewer.gui.panes.code.colors import syntax_color
from profviewer.gui.widgets.table.columns import Cell, TableColumn, TextSpan
from profviewer.gui.widgets.theme import blend, theme
from profviewer.text import cut_end, cut_start

PADDING = 5
_BAR_HEIGHT = 3


class CellPainter:
    """Draws cells in a fixed-width font, with heat, syntax colours and matches."""

    def __init__(self, font: QFont) -> None:
        self.font = font
        self._metrics = metrics = QFontMetricsF(font)
        self.char_width = metrics.horizontalAdvance("0" * 100) / 100
        self.row_height = round(metrics.height()) + 3
        self._baseline = 1 + metrics.ascent()
        self.sideways = 0  # how many characters the stretching columns are scrolled by
        self.query = ""  # lower case; highlighted in the stretching columns

    def width_of(self, chars: int) -> int:
        return round(chars * self.char_width) + 2 * PADDING + 1

    def character_at(self, x: float) -> int:
        """Return which character of a stretching cell is this far from its left edge."""
        return int((x - PADDING) // self.char_width) + self.sideways

    def paint(
        self,
        painter: QPainter,
        box: QRect,
        column: TableColumn,
        cell: Cell,
        row_color: QColor | None,
    ) -> None:
        """`row_color` is that of a selected or marked row."""
        colors = theme()
        if background := cell_background(cell, row_color):
            painter.fillRect(box, background)
        if cell.bar:
            length = max(cell.bar * (box.width() - 2), 1.0)
            top = box.y() + box.height() - _BAR_HEIGHT
            painter.fillRect(QRectF(box.right() - length, top, length, _BAR_HEIGHT - 1), colors.hot)
        room = box.width() - 2.0 * PADDING
        if cell.badge:
            spare = int(room / self.char_width) - (len(cell.text) - self.sideways)
            room -= self._paint_badge(painter, box, fitted_badge(cell.badge, spare))
        if cell.text:
            self._paint_text(painter, box, column, cell, max(int(room / self.char_width + 0.1), 1))

    def _paint_text(
        self, painter: QPainter, box: QRect, column: TableColumn, cell: Cell, fits: int
    ) -> None:
        first = self.sideways if column.stretches else 0
        text = cell.text[first : first + fits + 1]
        if len(text) > fits:
            # A location ends in its line number, which matters most.
            keeps_end = not column.stretches and not column.right
            text = cut_start(cell.text, fits) if keeps_end else cut_end(text, fits)
        left = box.x() + PADDING
        if column.right:
            left = round(box.right() - PADDING - len(text) * self.char_width)

        def x_of(at: int) -> float:
            plain = text.isascii()
            return left + (
                at * self.char_width if plain else self._metrics.horizontalAdvance(text[:at])
            )

        for start, end in (*cell.marked, *(self._matches(cell.text) if column.stretches else ())):
            start, end = max(start - first, 0), min(end - first, len(text))
            if start < end:
                mark = QRectF(x_of(start), box.y() + 1, x_of(end) - x_of(start), box.height() - 2)
                painter.fillRect(mark, theme().match)
                painter.setPen(theme().hot)
                painter.drawRect(mark.adjusted(-0.5, -0.5, 0.5, -0.5))
        for start, end, style in _runs(cell, first, len(text)):
            if not text[start:end].isspace():
                painter.setPen(syntax_color(style))
                origin = QPointF(x_of(start), box.y() + self._baseline)
                painter.drawText(origin, text[start:end])
                if style == "link":
                    painter.drawLine(origin + QPointF(0, 2), QPointF(x_of(end), origin.y() + 2))

    def _matches(self, text: str) -> Iterator[tuple[int, int]]:
        at, lowered = -1, text.lower() if self.query else ""
        while self.query and (at := lowered.find(self.query, at + 1)) >= 0:
            yield at, at + len(self.query)

    def _paint_badge(self, painter: QPainter, box: QRect, text: str) -> float:
        colors, width = theme(), len(text) * self.char_width + 8
        pill = QRectF(box.right() - width - 2, box.y() + 1.5, width, box.height() - 3)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(blend(colors.border, colors.dim, 0.3))
        painter.setBrush(colors.window)
        painter.drawRoundedRect(pill, 4, 4)
        painter.setPen(colors.text)
        painter.drawText(pill, Qt.AlignmentFlag.AlignCenter, text)
        painter.restore()
        return width


def fitted_badge(badge: str, spare: int) -> str:
    """Shorten a skid hint to its arrow, rather than cover the hottest instruction's operands."""
    return badge if len(badge) < spare else badge.replace("↑ skid?", "↑")


def cell_background(cell: Cell, row_color: QColor | None) -> QColor | None:
    """A selection hides a row's heat, but not a weight's; a mark only tints it."""
    colors = theme()
    if row_color is colors.selection and not cell.bar:
        return row_color
    if cell.background is not None or not cell.heat:
        return cell.background or row_color
    heat = colors.heat(cell.heat)
    return heat if row_color is None else blend(row_color, heat, min(3 * cell.heat, 1.0))


def _runs(cell: Cell, first: int, length: int) -> Iterator[TextSpan]:
    """Cover the shown part of a cell's text with stretches of one style."""
    at = 0
    for start, end, style in cell.spans:
        start, end = max(start - first, at), min(end - first, length)
        if start < end:
            if at < start:
                yield at, start, cell.style
            yield start, end, style
            at = end
    if at < length:
        yield at, length, cell.style
