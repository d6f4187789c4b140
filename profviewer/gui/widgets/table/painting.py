"""Drawing cells and the parts of a row."""

from __future__ import annotations

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter

from profviewer.gui.widgets.table.columns import Cell
from profviewer.gui.widgets.theme import blend, theme

PADDING = 6
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_SHORTEST_NOTE = 7  # line heights; a note that is cut shorter says too little


def draw_cell(
    painter: QPainter, box: QRect, cell: Cell, right: bool, elide: Qt.TextElideMode
) -> None:
    if cell.bar:
        draw_bar(painter, box.adjusted(3, 0, -3, 0), cell.bar)
    painter.setPen(theme().ink(cell.style))
    if right:
        # Part of a number would read as another number.
        fits = painter.fontMetrics().horizontalAdvance(cell.text) <= box.width() - PADDING
        painter.drawText(box.adjusted(0, 0, -PADDING, 0), RIGHT, cell.text if fits else "…")
    else:
        _draw_words(painter, box.adjusted(PADDING, 0, -PADDING, 0), cell, elide)


def _draw_words(painter: QPainter, rect: QRect, cell: Cell, elide: Qt.TextElideMode) -> None:
    metrics = painter.fontMetrics()
    if cell.swatch:
        rect.adjust(draw_swatch(painter, rect, cell.swatch), 0, 0, 0)
    text = metrics.elidedText(cell.text, elide, rect.width())
    width = metrics.horizontalAdvance(text)
    if cell.marked:
        # All of the text, since eliding moves its parts.
        match = QRect(rect.left() - 2, rect.top() + 1, width + 4, rect.height() - 2)
        painter.fillRect(match, theme().match)
    painter.drawText(rect, LEFT, text)
    rect.adjust(width + 2 * PADDING, 0, 0, 0)
    needed = min(metrics.horizontalAdvance(cell.note), _SHORTEST_NOTE * metrics.height())
    if cell.note and rect.width() >= needed:
        painter.setPen(theme().dim)
        painter.drawText(rect, LEFT, metrics.elidedText(cell.note, elide, rect.width()))


def draw_selection(painter: QPainter, rect: QRect, focused: bool) -> None:
    t = theme()
    painter.fillRect(rect, t.selection if focused else blend(t.selection, t.border, 0.5))


def draw_bar(painter: QPainter, rect: QRect, share: float) -> None:
    """Draw a bar from the right edge, under a number."""
    if share:
        width = max(1, round(rect.width() * min(abs(share), 1)))
        painter.fillRect(rect.right() + 1 - width, rect.bottom() - 2, width, 2, theme().hot)


def draw_swatch(painter: QPainter, rect: QRect, color: str) -> int:
    """Draw a category's colour at the left edge, and return the width that it takes."""
    side, fill = round(painter.fontMetrics().height() * 0.56), theme().category(color)
    top = rect.top() + (rect.height() - side) // 2
    painter.fillRect(rect.left(), top, side, side, fill if fill.alpha() else theme().border)
    return side + PADDING
