"""What is painted behind and over the graphs: labels, the selected range and the cursors."""

from __future__ import annotations

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent, QPen

from profviewer.analysis.timeline.tracks import SAMPLED_KINDS, Kind, Track
from profviewer.gui.panes.timeline.canvas import Canvas
from profviewer.gui.widgets.table.painting import LEFT, RIGHT
from profviewer.gui.widgets.theme import blend, theme
from profviewer.text import printable


class DecoratedCanvas(Canvas):
    """The canvas with its labels, selected range and cursors."""

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            _paint_rows(painter, self)
            if self.graphs is None:
                self.paint_over(painter)

    def paint_over(self, painter: QPainter) -> None:
        _paint_selection(painter, self)


def _paint_rows(painter: QPainter, canvas: Canvas) -> None:
    colors, plot, width = theme(), canvas.plot, canvas.width()
    selected = set() if canvas.compact else set(canvas.controller.query.threads)
    painter.save()
    painter.fillRect(canvas.rect(), colors.window)
    painter.fillRect(plot, colors.base)
    painter.fillRect(QRectF(0, plot.top() - 1, width, 1), colors.border)
    painter.setClipRect(QRectF(0, plot.top(), width, plot.height()))
    faint = blend(colors.base, colors.border, 0.45)
    for row in canvas.rows_on_screen():
        track, rect = canvas.rows[row], canvas.row_rect(row)
        label = QRectF(0, rect.top(), plot.left() - 1, rect.height() - 1)
        if track.kind is Kind.PROCESS:
            painter.fillRect(rect, colors.window)
        elif _is_selected(track, selected):
            painter.fillRect(label, colors.selection)
            painter.fillRect(QRectF(0, label.top(), 3, label.height()), colors.accent)
        last = row + 1 == len(canvas.rows) or canvas.rows[row + 1].pid != track.pid
        painter.fillRect(QRectF(0, rect.bottom() - 1, width, 1), colors.border if last else faint)
        _paint_label(painter, canvas, track, label)
        if row == canvas.drop_row or (row == canvas.current and _keys_in_use(canvas)):
            painter.setPen(QPen(colors.accent, 1))
            painter.drawRect(label.adjusted(0, 0, -1, -1))
    painter.fillRect(QRectF(plot.left() - 1, 0, 1, canvas.height()), colors.border)
    painter.restore()


def _is_selected(track: Track, selected: set[int]) -> bool:
    if track.kind is Kind.ALL:
        return len(selected) == len(track.threads)
    return track.kind is Kind.THREAD and not selected.isdisjoint(track.threads)


def _keys_in_use(canvas: Canvas) -> bool:
    return canvas.hasFocus() and canvas.property("keyboard")


def _paint_label(painter: QPainter, canvas: Canvas, track: Track, rect: QRectF) -> None:
    colors, drawn = theme(), canvas.pictures.get(track)
    indent = 9 if track.leads else 20
    rect = rect.adjusted(indent, 0, -6, 0)
    font = QFont(canvas.font() if track.kind in SAMPLED_KINDS else canvas.small_font)
    font.setBold(track.leads)
    metrics, small = QFontMetrics(font), QFontMetrics(canvas.small_font)
    note = drawn.picture.note if drawn and not canvas.compact else ""
    name, detail = printable(track.label[:200]), printable((note or track.detail)[:40])
    taken = small.horizontalAdvance(detail) + 6
    # Where both do not fit, a thread's id is left out, but a graph's scale stays.
    if not note and metrics.horizontalAdvance(name) + taken > rect.width():
        detail, taken = "", 0
    painter.setFont(canvas.small_font)
    painter.setPen(colors.dim)
    painter.drawText(rect, RIGHT, detail)
    painter.setFont(font)
    painter.setPen(colors.text if track.kind in (*SAMPLED_KINDS, Kind.PROCESS) else colors.dim)
    room = int(rect.width() - taken) + 1
    painter.drawText(rect, LEFT, metrics.elidedText(name, Qt.TextElideMode.ElideRight, room))


def _paint_selection(painter: QPainter, canvas: Canvas) -> None:
    colors, plot, height = theme(), canvas.plot, canvas.height()
    painter.save()
    painter.setClipRect(QRectF(plot.left(), 0, plot.width(), height))
    if (selected := canvas.controller.query.range) is not None:
        left, right = (min(max(canvas.x_of(t), -9), canvas.width() + 9) for t in selected)
        left, right = round(left), max(round(right), round(left) + 1)
        veil = _faded(blend(colors.window, colors.border, 0.0 if colors.dark else 0.5), 0.55)
        painter.fillRect(QRectF(0, plot.top(), left, height), veil)
        painter.fillRect(QRectF(right, plot.top(), canvas.width(), height), veil)
        painter.fillRect(QRectF(left, 0, right - left, plot.top()), _faded(colors.accent, 0.16))
        for x in (left, right - 1):
            painter.fillRect(QRectF(x, 0, 1, height), colors.accent)
            painter.fillRect(QRectF(x - 2, 2, 5, plot.top() - 4), colors.accent)
    if canvas.hover is not None:
        painter.fillRect(QRectF(int(canvas.hover), plot.top(), 1, height), _faded(colors.text, 0.4))
    if canvas.time_cursor is not None and _keys_in_use(canvas):
        x = round(min(canvas.x_of(canvas.time_cursor), canvas.width() - 1))
        painter.fillRect(QRectF(x - 1, 0, 2, height), colors.text)
    painter.restore()


def _faded(color: QColor, alpha: float) -> QColor:
    return QColor(color.red(), color.green(), color.blue(), round(alpha * 255))
