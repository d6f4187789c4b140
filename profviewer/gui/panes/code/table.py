"""A table of code: heat, marked rows, hot-row keys and copying, for any columns."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from PySide6.QtCore import QEvent, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QWidget

from profviewer.gui.commands.command import BoundCommand, Command
from profviewer.gui.commands.keys import KeyFilter
from profviewer.gui.panes.code.painter import CellPainter
from profviewer.gui.panes.code.scrollbar import HeatScrollBar
from profviewer.gui.widgets.table.columns import TableColumn
from profviewer.gui.widgets.table.model import Index
from profviewer.gui.widgets.table.view import ColumnBoxes, TableView
from profviewer.gui.widgets.theme import blend, code_font, theme
from profviewer.model.table import NONE, Floats, Ints

_HOT_SHARE = 0.05  # of the hottest row's weight; `n` passes over cooler rows


class CodeTable(TableView):
    """Fixed-width rows of which many can be selected. Each row's item is its own number."""

    text_clicked = Signal(int, int, int)  # row, column, and character of a stretching cell
    shape_changed = Signal()  # other columns, or other widths

    def __init__(self, name: str = "Code", parent: QWidget | None = None) -> None:
        self.painter = CellPainter(code_font())
        super().__init__(name, parent)
        self.marked: frozenset[int] = frozenset()
        self.commands: list[BoundCommand] = [COPY_ROWS.on(self)]
        KeyFilter(self, lambda: self.commands)
        self._heat: Floats = np.zeros(0)
        self._hottest = self._hovered = self._centred = NONE
        self._scroll_bar = HeatScrollBar(self)
        self.setVerticalScrollBar(self._scroll_bar)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setMouseTracking(True)
        header = self.horizontalHeader()
        header.setMinimumSectionSize(4)
        header.sectionResized.connect(self.shape_changed)
        self._scroll_bar.actionTriggered.connect(self._stop_centring)

    # Content

    def set_columns(
        self, columns: Sequence[TableColumn], heat: Floats, hottest: int | None = None
    ) -> None:
        """Show a row for each item of `heat`, which the scroll bar and `n` follow."""
        if len(heat) != len(self.cells.items):
            self.mark(())
        self._heat = np.abs(heat)
        self._hottest = (
            (int(self._heat.argmax()) if len(heat) else NONE) if hottest is None else hottest
        )
        if (len(columns), len(heat)) == (self.cells.columnCount(), self.cells.rowCount()):
            self.cells.replace_columns(columns)
            self.fit_columns()
        else:
            self.cells.set_table(columns, range(len(heat)))
        self._scroll_bar.set_heat(self._heat)
        self.shape_changed.emit()

    def mark(self, rows: Iterable[int]) -> None:
        """Tint the rows that belong to a selection elsewhere."""
        self.marked = frozenset(rows)
        self._scroll_bar.set_marked(np.fromiter(self.marked, np.intp, len(self.marked)))
        self.viewport().update()

    def height_for_rows(self) -> int:
        return self.painter.row_height

    def width_for(self, column: TableColumn) -> int:
        lines = map(self.horizontalHeader().fontMetrics().horizontalAdvance, column.lines)
        heading = max(lines) + self.painter.width_of(0) + 2 if column.heading else 0
        return max(self.painter.width_of(column.chars), heading)

    def fit_font(self) -> None:
        if (font := code_font()) != self.painter.font:
            old, self.painter = self.painter, CellPainter(font)
            self.painter.sideways, self.painter.query = old.sideways, old.query
            super().fit_font()

    # Moving about

    def go_to_row(self, row: int) -> None:
        self.choose_row(row)

    def choose_row(self, row: int, *, quietly: bool = False, centre: bool = False) -> None:
        if not 0 <= row < len(self.cells.items):
            return
        self.reveal(row, centre=centre)
        self.set_current(row)
        if not quietly:
            self.item_chosen.emit(row)

    def reveal(self, row: int, *, centre: bool = False) -> None:
        """Scroll a row to the middle, unless it is in full view already."""
        if centre or row not in self.visible_rows()[:-1]:
            self._centred = row
            self._centre()

    def go_to_hottest(self) -> None:
        self.choose_row(self._hottest, centre=True)

    def step_hot(self, step: int) -> None:
        self.step_among(np.flatnonzero(self._heat > _HOT_SHARE * self._heat.max(initial=0)), step)

    def step_among(self, rows: Ints, step: int) -> None:
        """Go to the next of these ascending rows, or the previous, going round."""
        if len(rows):
            after = rows.searchsorted(self.current_row, side="right" if step > 0 else "left")
            self.choose_row(rows.item((after - (step < 0)) % len(rows)))

    def _centre(self) -> None:
        if 0 <= self._centred < len(self.cells.items):
            self.updateGeometries()
            self._scroll_bar.setValue(self._centred - (self.page - 1) // 2)

    def _stop_centring(self) -> None:
        self._centred = NONE

    # Qt's side

    def currentChanged(self, current: Index, previous: Index) -> None:
        if not self.quiet and current.isValid() and current.row() != previous.row():
            self._stop_centring()
        super().currentChanged(current, previous)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        # A listing often arrives before the layout has settled.
        self._centre()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ApplicationFontChange:
            self.fit_font()
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.text().strip() and event.text().isprintable():
            event.ignore()
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        before = self.current_row
        super().mousePressEvent(event)
        at = event.position().toPoint()
        row, column = self.rowAt(at.y()), self.columnAt(at.x())
        if row == before != NONE:
            self.item_chosen.emit(row)
        if event.button() == Qt.MouseButton.LeftButton and NONE not in (row, column):
            character = self.painter.character_at(at.x() - self.columnViewportPosition(column))
            self.text_clicked.emit(row, column, character)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._hover(self.rowAt(event.position().toPoint().y()))

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._hover(NONE)

    def _hover(self, row: int) -> None:
        for changed in {row, self._hovered} - {NONE} if row != self._hovered else ():
            top = self.rowViewportPosition(changed)
            self.viewport().update(0, top, self.viewport().width(), self.painter.row_height)
        self._hovered = row

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self.viewport().update()

    def paint_row(
        self, painter: QPainter, row: int, line: QRect, boxes: ColumnBoxes, selected: bool
    ) -> None:
        colors, marked = theme(), row in self.marked
        tint = colors.selection if selected else colors.linked if marked else None
        if tint or row == self._hovered:
            painter.fillRect(line, tint or blend(colors.base, colors.text, 0.05))
        painter.setFont(self.painter.font)
        for column, box in boxes:
            self.painter.paint(painter, box.translated(0, line.y()), column, column.cell(row), tint)
        if marked or (selected and self.hasFocus()):
            painter.fillRect(0, line.y(), 3, line.height(), colors.accent)


COPY_ROWS: Command[[CodeTable]] = Command("Copy", "Ctrl+C", CodeTable.copy)
HOT_ROW_COMMANDS: list[Command[[CodeTable]]] = [
    Command("Hottest Row", "h", CodeTable.go_to_hottest),
    Command("Next Hot Row", "n", lambda table: table.step_hot(1)),
    Command("Previous Hot Row", "N", lambda table: table.step_hot(-1)),
]
