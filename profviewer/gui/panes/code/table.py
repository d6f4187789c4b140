"""A table of code: heat, marked rows, hot-row keys and copying, for any columns."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from PySide6.QtCore import QEvent, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QWidget

from profviewer.gui.commands.command import BoundCommand, Command
from profviewer.gui.commands.keys import KeyFilter
from profviewer.gui.panes.code.folds import Folds
from profviewer.gui.panes.code.painter import CellPainter
from profviewer.gui.panes.code.scrollbar import HeatScrollBar
from profviewer.gui.widgets.table.columns import TableColumn
from profviewer.gui.widgets.table.model import Index
from profviewer.gui.widgets.table.view import ColumnBoxes, TableView
from profviewer.gui.widgets.theme import blend, code_font, theme
from profviewer.model.table import NONE, Floats, Ints

_HOT_SHARE = 0.05  # of the hottest row's weight; `n` passes over cooler rows


class CodeTable(TableView):
    """Fixed-width rows of which many can be selected. Some stretches may be folded.

    An item is a row of the listing, and so is every row that this class's own methods take.
    """

    text_clicked = Signal(int, int, int)  # row, column, and character of a stretching cell
    shape_changed = Signal()  # other columns, or other widths

    def __init__(self, name: str = "Code", parent: QWidget | None = None) -> None:
        self.painter = CellPainter(code_font())
        super().__init__(name, parent)
        self.marked: frozenset[int] = frozenset()
        self.commands: list[BoundCommand] = [COPY_ROWS.on(self)]
        KeyFilter(self, lambda: self.commands)
        self.folds = Folds(0)
        self.listing_columns: Sequence[TableColumn] = ()  # as they are without folds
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
        self,
        columns: Sequence[TableColumn],
        heat: Floats,
        hottest: int | None = None,
        folds: Folds | None = None,
    ) -> None:
        """Show a row for each item of `heat`, which the scroll bar and `n` follow."""
        if len(heat) != self.folds.count:
            self.marked = frozenset()
        self._heat = np.abs(heat)
        self._hottest = (
            (int(self._heat.argmax()) if len(heat) else NONE) if hottest is None else hottest
        )
        self.listing_columns = columns
        self._fold(folds or Folds(len(heat)))

    def _fold(self, folds: Folds) -> None:
        earlier, self.folds = self.folds, folds
        columns = folds.apply(self.listing_columns)
        if len(columns) == self.cells.columnCount() and np.array_equal(earlier.shown, folds.shown):
            self.cells.replace_columns(columns)
            self.fit_columns()
        else:
            row, from_top = self.chosen_row, self.current_row - self._scroll_bar.value()
            self.cells.set_table(columns, folds.shown)
            if row != NONE and earlier.count == folds.count:
                self.set_current(place := folds.place_of(row).item())
                self.updateGeometries()
                self._scroll_bar.setValue(place - from_top)
        heat = np.maximum.reduceat(self._heat, folds.shown) if folds.count else self._heat
        self._scroll_bar.set_heat(heat)
        self.mark(self.marked)
        self.shape_changed.emit()

    def unfold(self, row: int) -> bool:
        """Open the fold that hides a row. Returns whether there was one."""
        if fold := self.folds.hiding(row):
            self._fold(self.folds.opened(fold))
        return fold is not None

    def mark(self, rows: Iterable[int]) -> None:
        """Tint the rows that belong to a selection elsewhere."""
        self.marked = frozenset(rows)
        self._scroll_bar.set_marked(self.folds.place_of(np.fromiter(self.marked, np.intp)))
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

    @property
    def chosen_row(self) -> int:
        return NONE if (row := self.current_item) is None else row

    def go_to_row(self, row: int) -> None:
        if 0 <= row < self.cells.rowCount():
            self.choose_row(self.cells.item(row))

    def choose_row(self, row: int, *, quietly: bool = False, centre: bool = False) -> None:
        if not 0 <= row < self.folds.count:
            return
        self.reveal(row, centre=centre)
        self.set_current(self.folds.place_of(row).item())
        if not quietly:
            self.item_chosen.emit(row)

    def reveal(self, row: int, *, centre: bool = False) -> None:
        """Scroll a row to the middle, unless it is in full view already."""
        self.unfold(row)
        if centre or self.folds.place_of(row).item() not in self.visible_rows()[:-1]:
            self._centred = row
            self._centre()

    def go_to_hottest(self) -> None:
        self.choose_row(self._hottest, centre=True)

    def step_hot(self, step: int) -> None:
        self.step_among(np.flatnonzero(self._heat > _HOT_SHARE * self._heat.max(initial=0)), step)

    def step_among(self, rows: Ints, step: int) -> None:
        """Go to the next of these ascending rows, or the previous, going round."""
        if len(rows):
            after = rows.searchsorted(self.chosen_row, side="right" if step > 0 else "left")
            self.choose_row(rows.item((after - (step < 0)) % len(rows)))

    def _centre(self) -> None:
        if 0 <= self._centred < self.folds.count:
            self.updateGeometries()
            place = self.folds.place_of(self._centred).item()
            self._scroll_bar.setValue(place - (self.page - 1) // 2)

    def _stop_centring(self) -> None:
        self._centred = NONE

    def _open_current(self) -> None:
        if self.chosen_row != NONE and not self.unfold(self.chosen_row):
            super()._open_current()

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
        if NONE in (row, column):
            return
        item, is_left = self.cells.item(row), event.button() == Qt.MouseButton.LeftButton
        if is_left and not event.modifiers() and self.unfold(item):
            return
        if row == before:
            self.item_chosen.emit(item)
        if is_left:
            character = self.painter.character_at(at.x() - self.columnViewportPosition(column))
            self.text_clicked.emit(item, column, character)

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
        colors, item = theme(), self.cells.item(row)
        marked = item in self.marked
        tint = colors.selection if selected else colors.linked if marked else None
        if tint or row == self._hovered:
            painter.fillRect(line, tint or blend(colors.base, colors.text, 0.05))
        painter.setFont(self.painter.font)
        for column, box in boxes:
            self.painter.paint(
                painter, box.translated(0, line.y()), column, column.cell(item), tint
            )
        if marked or (selected and self.hasFocus()):
            painter.fillRect(0, line.y(), 3, line.height(), colors.accent)


COPY_ROWS: Command[[CodeTable]] = Command("Copy", "Ctrl+C", CodeTable.copy)
HOT_ROW_COMMANDS: list[Command[[CodeTable]]] = [
    Command("Hottest Row", "h", CodeTable.go_to_hottest),
    Command("Next Hot Row", "n", lambda table: table.step_hot(1)),
    Command("Previous Hot Row", "N", lambda table: table.step_hot(-1)),
]
