"""Painting a tree's name column: indentation, arrows, categories, badges and origins."""

from __future__ import annotations

import functools

from PySide6.QtCore import QPointF, QRect, QRectF
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen

from profviewer.analysis.tree.nodes import INLINED, NOT_INLINED
from profviewer.gui.panes.tree.content import LONGEST_NAME, origin
from profviewer.gui.panes.tree.outline import Outline
from profviewer.gui.widgets.table.painting import PADDING
from profviewer.gui.widgets.theme import blend, theme
from profviewer.text import printable, short_name


@functools.lru_cache(4096)
def shown_name(name: str) -> str:
    return printable(short_name(name)[:LONGEST_NAME])


def indent(metrics: QFontMetrics) -> int:
    return round(metrics.height() * 0.8)


def name_offset(metrics: QFontMetrics, depth: int) -> int:
    """Return how far into its column a row's name starts, after the arrow and the colour."""
    return 2 * PADDING + (depth + 2) * indent(metrics)


class NamePainter:
    def __init__(self, painter: QPainter, outline: Outline, height: int) -> None:
        self._painter, self._outline, self._height = painter, outline, height
        self._content, self._theme = outline.content, theme()
        self._metrics = painter.fontMetrics()
        self._baseline = (height - self._metrics.height()) // 2 + self._metrics.ascent()
        self._indent = indent(self._metrics)
        self._font, self._small = painter.font(), QFont(painter.font())
        self._small.setPointSizeF(self._font.pointSizeF() * 0.8)

    def paint(self, rows: range, first: QRect, shift: int) -> None:
        """`first` is the first row's cell, and `shift` how far the names are scrolled sideways."""
        painter, outline, t, left = self._painter, self._outline, self._theme, first.x()
        outline.prefetch(outline.nodes[rows.start : rows.stop])
        tops = range(first.y(), first.y() + len(rows) * self._height, self._height)
        painter.fillRect(left - 1, 0, 1, painter.device().height(), blend(t.base, t.border, 0.6))
        painter.setClipRect(left, 0, first.width(), painter.device().height())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for row, y in zip(rows, tops, strict=True):
            node = outline.nodes[row]
            x = left - shift + name_offset(self._metrics, outline.depths[row])
            if node >= 0 and x < left:
                # Scrolled out of sight, the row would be numbers with no name.
                self._text(f"‹ {self._content.shown_name(node)}", left + PADDING, y, t.dim)
            elif node >= 0:
                self._function(node, x, y)
            else:
                self._text(outline.more_text(node), x - self._indent - PADDING // 2, y, t.accent)

    def _function(self, node: int, x: int, y: int) -> None:
        painter, t, content = self._painter, self._theme, self._content
        nodes, step, middle = content.tree.nodes, self._indent, y + self._height / 2
        func = nodes.func.item(node)
        if self._outline.has_children(node):
            is_open = node in self._outline.state.open
            self._arrow(x - PADDING - 1.5 * step, middle, is_open)
        color = t.category(content.color(node))
        side = round(step * 0.7)
        swatch = QRectF(x - PADDING - side, round(middle - side / 2), side, side)
        painter.fillRect(swatch, color if color.alpha() else t.border)
        if chain := self._outline.folded.get(node):
            label = f"{content.shown_name(chain[0])} … {content.shown_name(node)}"
            self._text(label, x, y, t.dim)
            x += self._metrics.horizontalAdvance(label) + PADDING
            self._text(f"Show {len(chain)} frames", x + PADDING, y, t.accent)
            return
        name = content.shown_name(node)
        width = self._metrics.horizontalAdvance(name)
        if content.matches is not None and content.matches[func]:
            painter.fillRect(x - 2, y + 1, width + 4, self._height - 2, t.match)
        remark, dimmed = content.remark(node) if content.remark else ("", False)
        self._text(name, x, y, t.dim if dimmed else t.text)
        x += width + PADDING
        if (inlined := nodes.inlined.item(node)) != NOT_INLINED:
            x += self._badge("inl" if inlined == INLINED else "(inl)", x, y) + PADDING
        self._text(shown_name(remark or origin(content.profile, func)), x + PADDING, y, t.dim)

    def _arrow(self, x: float, y: float, is_open: bool) -> None:
        size = self._indent / 4
        corners = ((-size, -size / 2), (0, size / 2), (size, -size / 2))
        self._painter.setPen(QPen(self._theme.dim, 1.5))
        self._painter.drawPolyline(
            [QPointF(x + a, y + b) if is_open else QPointF(x + b, y + a) for a, b in corners]
        )

    def _badge(self, text: str, x: int, y: int) -> int:
        painter = self._painter
        painter.setFont(self._small)
        width = painter.fontMetrics().horizontalAdvance(text) + PADDING + 2
        painter.setPen(blend(self._theme.border, self._theme.dim, 0.4))
        painter.drawRoundedRect(QRectF(x + 0.5, y + 3.5, width, self._height - 7), 3, 3)
        self._text(text, x + PADDING // 2 + 2, y - 1, self._theme.dim)
        painter.setFont(self._font)
        return width

    def _text(self, text: str, x: int, y: int, color: QColor) -> None:
        if text:
            self._painter.setPen(color)
            self._painter.drawText(x, y + self._baseline, text)
