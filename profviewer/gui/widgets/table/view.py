"""The view that every table is built on."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from PySide6.QtCore import QEvent, QItemSelectionModel, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from profviewer.gui.runtime.jobs import Job
from profviewer.gui.widgets.controls import give_viewport
from profviewer.gui.widgets.table.columns import SortOrder, TableColumn
from profviewer.gui.widgets.table.copying import copy_rows
from profviewer.gui.widgets.table.header import SortHeader
from profviewer.gui.widgets.table.model import Index, TableModel
from profviewer.gui.widgets.table.painting import PADDING, draw_cell, draw_selection
from profviewer.gui.widgets.theme import theme

ColumnBoxes = Sequence[tuple[TableColumn, QRect]]
"""The columns to paint, each with the rectangle of its cell in a row at the viewport's top."""

_CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
_SELECT_ROW = (
    QItemSelectionModel.SelectionFlag.ClearAndSelect | QItemSelectionModel.SelectionFlag.Rows
)


class TableView(QTableView):
    """Shows the model `cells`, sizes its columns, and turns clicks on the header into an `order`.

    Its owner sorts the items when `order_changed`, since that may need a worker. All visible cells
    are painted in one pass; a delegate would cost several calls from Qt for each.
    """

    item_chosen = Signal(int)  # the user has moved to the row of this item
    item_opened = Signal(int)  # by Enter or a double click
    menu_requested = Signal(QPoint)  # a global position
    order_changed = Signal()

    row_padding = 5

    def __init__(
        self, name: str, parent: QWidget | None = None, model: TableModel | None = None
    ) -> None:
        super().__init__(parent)
        give_viewport(self)
        self.cells = model or TableModel(self)
        self.order: SortOrder | None = None  # None for a table that cannot be sorted
        self.hidden_keys: Collection[str] = ()  # of the columns to leave out from the next reset on
        self.empty_text = ""
        self.quiet = False  # the program, not the user, is moving the current row or sizing columns
        self._fitted: list[tuple[str, int]] = []
        self._copying = Job(self)
        self.setAccessibleName(name)
        self.setModel(self.cells)
        self.setFrameShape(QTableView.Shape.NoFrame)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerItem)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self._set_up_headers()
        self.cells.modelAboutToBeReset.connect(self._begin_reset)
        self.cells.modelReset.connect(self.fit_columns)
        self.doubleClicked.connect(self._open_current)

    def _set_up_headers(self) -> None:
        header, rows = SortHeader(Qt.Orientation.Horizontal, self), self.verticalHeader()
        self.setHorizontalHeader(header)
        header.sectionClicked.connect(self.sort_by)
        rows.hide()
        rows.setMinimumSectionSize(1)
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setDefaultSectionSize(self.height_for_rows())
        # Otherwise each header asks, row by row, whether its whole section is selected.
        for each in (header, rows):
            each.setSelectionModel(QItemSelectionModel(self.cells, self))

    # Sizes

    def height_for_rows(self) -> int:
        return self.fontMetrics().height() + self.row_padding

    def width_for(self, column: TableColumn) -> int:
        widest = column.width if isinstance(column.width, str) else "0" * column.width
        texts = (self.widest_title(column), *column.lines[1:], widest)
        return max(map(self.fontMetrics().horizontalAdvance, texts)) + 2 * PADDING + 2

    def widest_title(self, column: TableColumn) -> str:
        return f"▾ {column.lines[0]} "

    def _begin_reset(self) -> None:
        # When columns are added, Qt resizes the one that was last, before `fit_columns` runs.
        self.quiet = True

    def fit_columns(self) -> None:
        """Size the columns whose needs changed. The others keep the width the user gave them."""
        header, columns, modes = self.horizontalHeader(), self.cells.columns, QHeaderView.ResizeMode
        needs = [(each.title, 0 if each.stretches else self.width_for(each)) for each in columns]
        fitted = self._fitted if len(self._fitted) == len(needs) else None
        self.quiet = True
        header.setStretchLastSection(not any(column.stretches for column in columns))
        for at, column in enumerate(columns):
            header.setSectionHidden(at, column.key in self.hidden_keys)
            if fitted is None or fitted[at] != needs[at]:
                mode = modes.Stretch if column.stretches else modes.Interactive
                header.setSectionResizeMode(at, mode)
                if not column.stretches:
                    header.resizeSection(at, needs[at][1])
        self.quiet, self._fitted = False, needs
        self._show_order()

    def fit_font(self) -> None:
        self.verticalHeader().setDefaultSectionSize(self.height_for_rows())
        self.fit_columns()

    @property
    def row_height(self) -> int:
        return self.verticalHeader().defaultSectionSize()

    @property
    def page(self) -> int:
        """How many rows fit."""
        return max(1, self.viewport().height() // self.row_height)

    def visible_rows(self) -> range:
        first = max(self.rowAt(0), 0)
        count = self.viewport().height() // self.row_height + 1
        return range(first, min(first + count, len(self.cells.items)))

    # Sorting

    def sort_by(self, place: int) -> None:
        """Do what a click on this column's header does."""
        if self.order is not None and (column := self.cells.columns[place]).key:
            self.set_order(self.order.after_click(column))
        # Qt moves the arrow on any click.
        self._show_order()

    def set_order(self, order: SortOrder) -> None:
        self.order = order
        self._show_order()
        self.order_changed.emit()

    def _show_order(self) -> None:
        header, columns = self.horizontalHeader(), self.cells.columns
        sortable = any(column.key for column in columns)
        header.setSectionsClickable(sortable)
        header.setSortIndicatorShown(sortable)
        if self.order is not None:
            direction = Qt.SortOrder(int(self.order.descending))
            header.setSortIndicator(self.order.place_in(columns), direction)

    # The selection

    @property
    def current_row(self) -> int:
        return self.currentIndex().row()

    @property
    def current_item(self) -> int | None:
        return self.cells.item(row) if (row := self.current_row) >= 0 else None

    def set_current(self, row: int, place: int = 0) -> None:
        """Select only this row, or none if it is negative, without `item_chosen`."""
        self.quiet = True
        self.selectionModel().setCurrentIndex(self.cells.index(row, place), _SELECT_ROW)
        self.quiet = False

    def selected_ranges(self) -> list[range]:
        selection = self.selectionModel().selection()
        parts = map(selection.at, range(selection.count()))
        return [range(part.top(), part.bottom() + 1) for part in parts]

    def copy(self) -> None:
        """Copy the selected rows under their headers, as columns of plain text."""
        if rows := sorted({row for part in self.selected_ranges() for row in part}):
            copy_rows(self._copying, self.cells.columns, [self.cells.item(row) for row in rows])

    def go_to_row(self, row: int) -> None:
        """Move to a row as the user would."""
        self.setCurrentIndex(self.cells.index(row, max(self.currentIndex().column(), 0)))

    def _open_current(self) -> None:
        if self.current_item is not None:
            self.item_opened.emit(self.current_item)

    # Qt's side

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self.viewport().update()
        if not self.quiet and current.isValid() and current.row() != previous.row():
            self.item_chosen.emit(self.cells.item(current.row()))

    def keyboardSearch(self, search: str) -> None:
        """Letters are commands here, not type-ahead."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._open_current()
        elif event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End):
            self.go_to_row(0 if event.key() == Qt.Key.Key_Home else len(self.cells.items) - 1)
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        position = event.globalPos()
        if event.reason() != QContextMenuEvent.Reason.Mouse:
            position = self.viewport().mapToGlobal(self.visualRect(self.currentIndex()).center())
        self.menu_requested.emit(position)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        # A style sheet can change the font before there is a model.
        if event.type() == QEvent.Type.FontChange and self.model() is not None:
            self.fit_font()

    # Painting

    def paintEvent(self, event: QPaintEvent) -> None:
        rows, height, dirty = self.visible_rows(), self.row_height, event.rect()
        with QPainter(self.viewport()) as painter:
            if not rows:
                painter.setPen(theme().dim)
                painter.drawText(self.viewport().rect(), _CENTRED, self.empty_text)
                return
            top, boxes = self.rowViewportPosition(rows.start), self.column_boxes()
            items = [self.cells.item(row) for row in rows]
            for column, _ in boxes:
                if column.prefetch:
                    column.prefetch(items)
            selected, width = self.selected_ranges(), self.viewport().width()
            for row in rows:
                line = QRect(0, top + (row - rows.start) * height, width, height)
                if line.intersects(dirty):
                    self.paint_row(painter, row, line, boxes, any(row in part for part in selected))
            for column, box in boxes:
                if column.paint:
                    column.paint(painter, box.translated(0, top), rows)

    def column_boxes(self) -> ColumnBoxes:
        return [
            (column, QRect(self.columnViewportPosition(at), 0, width, self.row_height))
            for at, column in enumerate(self.cells.columns)
            if (width := self.columnWidth(at))
        ]

    def paint_row(
        self, painter: QPainter, row: int, line: QRect, boxes: ColumnBoxes, selected: bool
    ) -> None:
        if selected:
            draw_selection(painter, line, self.hasFocus())
        elif row % 2:
            painter.fillRect(line, theme().stripe)
        item, elide = self.cells.item(row), self.textElideMode()
        for column, box in boxes:
            draw_cell(painter, box.translated(0, line.y()), column.cell(item), column.right, elide)
