"""A sortable table over a Listing."""

from __future__ import annotations

import functools
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QPoint,
    QRect,
    Qt,
    Signal,
)
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QMenu,
    QTableView,
)

from profviewer.gui.panes.functions.cells import (
    LEFT,
    PADDING,
    RIGHT,
    draw_bar,
    draw_selection,
    draw_swatch,
)
from profviewer.gui.panes.functions.listing import (
    COLUMNS,
    NAME,
    SELF,
    SELF_SHARE,
    TOTAL,
    TOTAL_SHARE,
    Listing,
    Order,
)
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.widgets.controls import SortHeader
from profviewer.gui.widgets.theme import theme
from profviewer.text import format_weight

Index = QModelIndex | QPersistentModelIndex

_DISPLAY, _TOOLTIP = int(Qt.ItemDataRole.DisplayRole), int(Qt.ItemDataRole.ToolTipRole)
_ALIGNMENT = int(Qt.ItemDataRole.TextAlignmentRole)
_HORIZONTAL, _DESCENDING = Qt.Orientation.Horizontal, Qt.SortOrder.DescendingOrder
_CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
_NO_PARENT = QModelIndex()
_SORTS = {TOTAL: "Total", SELF: "Self", NAME: "Name"}


class ListingModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.listing: Listing | None = None
        self._rows = 0

    def set_listing(self, listing: Listing | None) -> None:
        self.beginResetModel()
        self.listing, self._rows = listing, len(listing.weights) if listing else 0
        self.endResetModel()

    def rowCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else self._rows

    def columnCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(COLUMNS)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if self.listing is None or not index.isValid():
            return None
        if role == _DISPLAY:
            return self.listing.text(index.row(), index.column())
        return self.listing.tooltip(index.row()) if role == _TOOLTIP else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _ALIGNMENT) or orientation != _HORIZONTAL:
            return None
        if role == _ALIGNMENT:
            return RIGHT if section < NAME else LEFT
        return self.listing.header(section) if self.listing else ""


def _draw_number(painter: QPainter, cell: QRect, listing: Listing, row: int, column: int) -> None:
    text = listing.text(row, column)
    if column in (TOTAL_SHARE, SELF_SHARE) and (whole := listing.view.denominator):
        draw_bar(painter, cell.adjusted(3, 0, -3, 0), listing.value(row, column) / whole)
    painter.setPen(theme().dim if text == "—" else theme().text)
    # Part of a number would read as another number.
    fits = painter.fontMetrics().horizontalAdvance(text) <= cell.width() - PADDING
    painter.drawText(cell.adjusted(0, 0, -PADDING, 0), RIGHT, text if fits else "…")


def _draw_name(painter: QPainter, cell: QRect, listing: Listing, row: int) -> None:
    label, metrics, t = listing.weights.label.item(row), painter.fontMetrics(), theme()
    rect, elide = cell.adjusted(PADDING, 0, -PADDING, 0), Qt.TextElideMode.ElideMiddle
    if color := listing.color(label):
        rect.adjust(draw_swatch(painter, rect, color), 0, 0, 0)
    text = metrics.elidedText(listing.text(row, NAME), elide, rect.width())
    width = metrics.horizontalAdvance(text)
    if listing.matches is not None and listing.matches[label]:
        painter.fillRect(rect.left() - 2, rect.top() + 1, width + 4, rect.height() - 2, t.match)
    painter.setPen(t.text)
    painter.drawText(rect, LEFT, text)
    rect.adjust(width + 2 * PADDING, 0, 0, 0)
    origin = listing.origin(label)
    if rect.width() >= min(metrics.horizontalAdvance(origin), 7 * metrics.height()):
        painter.setPen(t.dim)
        painter.drawText(rect, LEFT, metrics.elidedText(origin, elide, rect.width()))


class ListingTable(QTableView):
    chosen = Signal(int)  # the user has moved to the row of this label
    opened = Signal(int)  # by Enter or a double click
    menu_requested = Signal(QPoint)

    def __init__(self, name: str, order: Order, hidden: tuple[int, ...] = ()) -> None:
        super().__init__()
        self.order, self.empty_text = order, ""
        self.listing_model, self._job = ListingModel(self), Job(self)
        self._quiet = False
        self._sized_for: list[int] = []
        self.setAccessibleName(name)
        self.setModel(self.listing_model)
        self.setFrameShape(QTableView.Shape.NoFrame)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header = SortHeader(self)
        header.setHighlightSections(False)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)
        header.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        for column in hidden:
            header.hideSection(column)
        header.sectionClicked.connect(self.sort_by)
        self._show_order()
        self.selectionModel().currentRowChanged.connect(self._row_changed)

    @property
    def listing(self) -> Listing | None:
        return self.listing_model.listing

    @property
    def label(self) -> int | None:
        """What the current row is about."""
        row = self.currentIndex().row()
        return self.listing.weights.label.item(row) if self.listing and row >= 0 else None

    def set_listing(self, listing: Listing | None, order: Order, label: int | None) -> None:
        """Show a listing that is sorted by `order`, with the row of `label` current."""
        self._job.cancel()
        old, before, scroll = self.listing, self.label, self.verticalScrollBar().value()
        same_rows = old and listing and old.title == listing.title
        seen = self.viewport().rect().intersects(self._current_rect())
        self.listing_model.set_listing(listing)
        self._size_columns()
        self.updateGeometries()
        self.verticalScrollBar().setValue(scroll if same_rows else 0)
        self.select(label, reveal=seen or not same_rows or label != before)
        if order != self.order:
            self._sort()

    def select(self, label: int | None, *, reveal: bool = True) -> None:
        """Make a row current, without a signal."""
        row = self.listing.row_of(label) if self.listing else None
        self._quiet = True
        self.setAutoScroll(False)
        self.setCurrentIndex(_NO_PARENT if row is None else self.listing_model.index(row, NAME))
        self.setAutoScroll(True)
        self._quiet = False
        if reveal and not self.viewport().rect().contains(self._current_rect().center()):
            self.scrollTo(self.currentIndex(), QTableView.ScrollHint.PositionAtCenter)

    def _current_rect(self) -> QRect:
        return self.visualRect(self.currentIndex())

    def sort_by(self, column: int) -> None:
        again = column == self.order[0]
        self.set_order((column, not self.order[1] if again else column < NAME))

    def set_order(self, order: Order) -> None:
        self.order = order
        self._show_order()
        self._sort()

    def add_sort_menu(self, menu: QMenu) -> None:
        sorts = menu.addMenu("Sort By")
        for column, title in _SORTS.items():
            if not self.isColumnHidden(column):
                sorts.addAction(title, functools.partial(self.sort_by, column))

    def _sort(self) -> None:
        listing, order = self.listing, self.order

        def show(result: Listing) -> None:
            self.set_listing(result, order, self.label)
            self.scrollToTop()

        if listing is not None:
            self._job.start(lambda _: listing.sorted(order), show)

    def _show_order(self) -> None:
        header, (column, descending) = self.horizontalHeader(), self.order
        header.setSortIndicatorShown(True)
        header.setSortIndicator(column, _DESCENDING if descending else Qt.SortOrder.AscendingOrder)

    def _size_columns(self) -> None:
        """Fit the columns to their numbers, unless those are as wide as the user last saw them."""
        listing, metrics = self.listing, self.fontMetrics()
        if listing is None:
            return
        self.verticalHeader().setDefaultSectionSize(metrics.height() + 5)
        widest = format_weight(-listing.view.denominator, listing.view.unit)
        width = metrics.horizontalAdvance
        needs = [
            max(width(f"▾ {listing.header(column)} "), width(text)) + 2 * PADDING + 2
            for column, text in enumerate((widest, "100.0%", widest, "100.0%"))
        ]
        if needs != self._sized_for:
            self._sized_for = needs
            for column, need in enumerate(needs):
                self.setColumnWidth(column, need)

    def _row_changed(self) -> None:
        if not self._quiet and self.label is not None:
            self.chosen.emit(self.label)

    def keyboardSearch(self, search: str) -> None:
        """Letters are commands here."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, rows = event.key(), self.listing_model.rowCount()
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.label is not None:
            self.opened.emit(self.label)
        elif key in (Qt.Key.Key_Home, Qt.Key.Key_End) and rows:
            row = 0 if key == Qt.Key.Key_Home else rows - 1
            self.setCurrentIndex(self.listing_model.index(row, NAME))
        else:
            super().keyPressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        if event.button() == Qt.MouseButton.LeftButton and index.isValid():
            self.setCurrentIndex(index)
            self.opened.emit(self.label)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        position = event.globalPos()
        if event.reason() != QContextMenuEvent.Reason.Mouse:
            position = self.viewport().mapToGlobal(self._current_rect().center())
        elif (index := self.indexAt(event.pos())).isValid():
            self.setCurrentIndex(index)
        self.menu_requested.emit(position)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._size_columns()

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw in one pass; a delegate would call Python several times for each cell."""
        listing, area = self.listing, self.viewport().rect()
        with QPainter(self.viewport()) as painter:
            if listing is None or not len(listing.weights):
                painter.setPen(theme().dim)
                painter.drawText(area, _CENTRED, self.empty_text)
                return
            height, current = self.rowHeight(0), self.currentIndex().row()
            shown = [column for column in COLUMNS if not self.isColumnHidden(column)]
            spans = {at: (self.columnViewportPosition(at), self.columnWidth(at)) for at in shown}
            first = max(self.rowAt(0), 0)
            tops = range(self.rowViewportPosition(first), area.height(), height)
            for row, top in zip(range(first, len(listing.weights)), tops, strict=False):
                line = QRect(0, top, area.width(), height)
                if row == current:
                    draw_selection(painter, line, self.hasFocus())
                elif row % 2:
                    painter.fillRect(line, theme().stripe)
                for column, (left, width) in spans.items():
                    if column == NAME:
                        _draw_name(painter, QRect(left, top, width, height), listing, row)
                    else:
                        _draw_number(painter, QRect(left, top, width, height), listing, row, column)
