"""Drawing the parts of a row, the same in the function list and the sidebar."""

from __future__ import annotations

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter

from profviewer.gui.widgets.theme import blend, theme

PADDING = 6
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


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
