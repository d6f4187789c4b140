"""A table of code: heat, marked rows, hot-row keys and copying, for any columns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from PySide6.QtCore import QEvent, QItemSelectionModel, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView, QWidget

from profviewer.gui.panes.code.cells import Column
from profviewer.gui.panes.code.copier import Copier
from profviewer.gui.panes.code.model import CodeModel, Index
from profviewer.gui.panes.code.painter import CellPainter
from profviewer.gui.panes.code.scrollbar import HeatScrollBar
from profviewer.gui.widgets.theme import blend, code_font, theme
from profviewer.model.table import NONE, Floats

_HOT_SHARE = 0.05  # of the hottest row's weight; `n` passes over cooler rows
_CHORD = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.MetaModifier


class CodeTable(QTableView):
    """Paints all visible cells in one pass; a delegate would cost a call from Qt for each."""

    row_chosen = Signal(int)  # the user, or `choose_row`, made a row current
    text_clicked = Signal(int, int, int)  # row, column, and character of a stretching cell
    shape_changed = Signal()  # other columns, or other widths

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.cells = CodeModel(self)
        self.painter = CellPainter(code_font())
        self.marked: frozenset[int] = frozenset()
        self.keys: dict[str, Callable[[], object]] = {
            "n": lambda: self.step_hot(1),
            "N": lambda: self.step_hot(-1),
            "h": self.go_to_hottest,
            "Ctrl+C": self.copy,
        }
        """Actions by the character typed, or by key sequence. They win over the window's."""
        self._heat: Floats = np.zeros(0)
        self._hottest = self._hovered = self._centred = NONE
        self._copier = Copier(self)
        self._quiet = False
        self._fitted: list[tuple[str, int]] = []
        self._scroll_bar = HeatScrollBar(self)
        self.setModel(self.cells)
        self.setVerticalScrollBar(self._scroll_bar)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerItem)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setFrameShape(QTableView.Shape.NoFrame)
        self.setTabKeyNavigation(False)
        self.setMouseTracking(True)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.painter.row_height)
        header = self.horizontalHeader()
        header.setMinimumSectionSize(4)
        header.setHighlightSections(False)
        header.setSectionsClickable(False)
        # Otherwise each header asks, row by row, whether its whole section is selected.
        for each in (header, self.verticalHeader()):
            each.setSelectionModel(QItemSelectionModel(self.cells, self))
        header.sectionResized.connect(self.shape_changed)
        self._scroll_bar.actionTriggered.connect(self._stop_centring)

    # Content

    def set_columns(
        self, columns: Sequence[Column], heat: Floats, hottest: int | None = None
    ) -> None:
        """Show a row for each item of `heat`, which the scroll bar and `n` follow."""
        if len(heat) != self.cells.rows:
            self.mark(())
        self._heat = np.abs(heat)
        self._hottest = (
            (int(self._heat.argmax()) if len(heat) else NONE) if hottest is None else hottest
        )
        if (len(columns), len(heat)) != (len(self.cells.columns), self.cells.rows):
            self._fitted = []
        self.cells.set_columns(columns, len(heat))
        self._scroll_bar.set_heat(self._heat)
        self._fit_columns()
        self.shape_changed.emit()

    def mark(self, rows: Iterable[int]) -> None:
        """Tint the rows that belong to a selection elsewhere."""
        self.marked = frozenset(rows)
        self._scroll_bar.set_marked(np.fromiter(self.marked, np.intp, len(self.marked)))
        self.viewport().update()

    def _fit_columns(self) -> None:
        """Size the columns whose content changed. The others keep the width the user gave them."""
        header, wanted = self.horizontalHeader(), [(c.title, c.chars) for c in self.cells.columns]
        for place, column in enumerate(self.cells.columns):
            if self._fitted[place : place + 1] != [wanted[place]]:
                modes = QHeaderView.ResizeMode
                header.setSectionResizeMode(
                    place, modes.Stretch if column.stretches else modes.Interactive
                )
                if not column.stretches:
                    header.resizeSection(place, self.painter.width_of(column.chars))
        self._fitted = wanted

    # Moving about

    @property
    def current_row(self) -> int:
        return self.currentIndex().row()

    def selected_rows(self) -> list[int]:
        ranges = self.selectionModel().selection()
        spans = (ranges.at(place) for place in range(ranges.count()))
        return sorted({row for span in spans for row in range(span.top(), span.bottom() + 1)})

    def visible_rows(self) -> range:
        first = max(self.rowAt(0), 0)
        count = self.viewport().height() // self.painter.row_height + 1
        return range(first, min(first + count, self.cells.rows))

    def choose_row(self, row: int, *, quietly: bool = False, centre: bool = False) -> None:
        if not 0 <= row < self.cells.rows:
            return
        self.reveal(row, centre=centre)
        flags = QItemSelectionModel.SelectionFlag
        self._quiet = True
        self.selectionModel().setCurrentIndex(
            self.cells.index(row, 0), flags.ClearAndSelect | flags.Rows
        )
        self._quiet = False
        if not quietly:
            self.row_chosen.emit(row)

    def reveal(self, row: int, *, centre: bool = False) -> None:
        """Scroll a row to the middle, unless it is in full view already."""
        if centre or row not in self.visible_rows()[:-1]:
            self._centred = row
            self._centre()

    def go_to_hottest(self) -> None:
        self.choose_row(self._hottest, centre=True)

    def step_hot(self, step: int) -> None:
        rows = np.flatnonzero(self._heat > _HOT_SHARE * self._heat.max(initial=0))
        if len(rows):
            after = rows.searchsorted(self.current_row, side="right" if step > 0 else "left")
            self.choose_row(rows.item((after - (step < 0)) % len(rows)))

    def copy(self) -> None:
        if rows := self.selected_rows():
            self._copier.copy(self.cells, rows)

    def _centre(self) -> None:
        if 0 <= self._centred < self.cells.rows:
            self.updateGeometries()
            shown = self.viewport().height() // self.painter.row_height
            self._scroll_bar.setValue(self._centred - (shown - 1) // 2)

    def _stop_centring(self) -> None:
        self._centred = NONE

    # Qt's side

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if not self._quiet and current.isValid() and current.row() != previous.row():
            self._stop_centring()
            self.row_chosen.emit(current.row())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        # A listing often arrives before the layout has settled.
        self._centre()

    def keyboardSearch(self, search: str) -> None:
        """Letters are commands here, never type-ahead."""

    def _action_for(self, event: QKeyEvent) -> Callable[[], object] | None:
        typed = event.text()
        if typed and typed.isprintable() and not event.modifiers() & _CHORD:
            return self.keys.get(typed)
        return self.keys.get(QKeySequence(event.keyCombination()).toString())

    def event(self, event: QEvent) -> bool:
        kind = event.type()
        if isinstance(event, QKeyEvent) and kind == QEvent.Type.ShortcutOverride:
            if self._action_for(event):
                event.accept()
                return True
        elif kind in (QEvent.Type.ApplicationFontChange, QEvent.Type.FontChange):
            self._use_font()
        return super().event(event)

    def _use_font(self) -> None:
        if hasattr(self, "_scroll_bar") and (font := code_font()) != self.painter.font:
            old, self.painter = self.painter, CellPainter(font)
            self.painter.sideways, self.painter.query = old.sideways, old.query
            self.verticalHeader().setDefaultSectionSize(self.painter.row_height)
            self._fitted = []
            self._fit_columns()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if action := self._action_for(event):
            action()
        elif event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End):
            self.choose_row(0 if event.key() == Qt.Key.Key_Home else self.cells.rows - 1)
        elif event.text().strip() and event.text().isprintable():
            event.ignore()
        else:
            super().keyPressEvent(event)

    def character_at(self, position: QPoint) -> tuple[int, int, int]:
        row, column = self.rowAt(position.y()), self.columnAt(position.x())
        return (
            row,
            column,
            self.painter.character_at(position.x() - self.columnViewportPosition(column)),
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        before = self.current_row
        super().mousePressEvent(event)
        row, column, character = self.character_at(event.position().toPoint())
        if row == before != NONE:
            self.row_chosen.emit(row)
        if event.button() == Qt.MouseButton.LeftButton and NONE not in (row, column):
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

    def paintEvent(self, event: QPaintEvent) -> None:
        rows, height, colors = self.visible_rows(), self.painter.row_height, theme()
        boxes = [
            QRect(self.columnViewportPosition(place), 0, self.columnWidth(place), height)
            for place in range(len(self.cells.columns))
        ]
        top, dirty, width = (
            self.rowViewportPosition(rows.start),
            event.rect(),
            self.viewport().width(),
        )
        ranges = self.selectionModel().selection()
        selected = [(ranges.at(i).top(), ranges.at(i).bottom()) for i in range(ranges.count())]
        with QPainter(self.viewport()) as painter:
            painter.setFont(self.painter.font)
            for row in rows:
                y = top + (row - rows.start) * height
                if y > dirty.bottom() or y + height <= dirty.top():
                    continue
                is_selected = any(first <= row <= last for first, last in selected)
                tint = (
                    colors.selection
                    if is_selected
                    else colors.linked
                    if row in self.marked
                    else None
                )
                if tint or row == self._hovered:
                    painter.fillRect(
                        0, y, width, height, tint or blend(colors.base, colors.text, 0.05)
                    )
                for box, column in zip(boxes, self.cells.columns, strict=True):
                    self.painter.paint(
                        painter, box.translated(0, y), column, column.cell(row), tint
                    )
                if row in self.marked or (is_selected and self.hasFocus()):
                    painter.fillRect(0, y, 3, height, colors.accent)
            for box, column in zip(boxes, self.cells.columns, strict=True):
                if column.paint and rows:
                    column.paint(painter, box.translated(0, top), rows)
