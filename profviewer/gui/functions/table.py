"""A sortable table over a Listing."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QPoint,
    Qt,
    Signal,
)
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QMenu,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from profviewer.gui.functions.cells import (
    LEFT,
    PADDING,
    RIGHT,
    draw_bar,
    draw_selection,
    draw_swatch,
)
from profviewer.gui.functions.listing import (
    NAME,
    ORIGIN,
    SELF,
    SELF_SHARE,
    TOTAL,
    TOTAL_SHARE,
    Listing,
    Order,
)
from profviewer.gui.jobs import Job
from profviewer.gui.theme import theme
from profviewer.text import format_weight

Index = QModelIndex | QPersistentModelIndex

_DISPLAY, _TOOLTIP = int(Qt.ItemDataRole.DisplayRole), int(Qt.ItemDataRole.ToolTipRole)
_ALIGNMENT = int(Qt.ItemDataRole.TextAlignmentRole)
_HORIZONTAL, _DESCENDING = Qt.Orientation.Horizontal, Qt.SortOrder.DescendingOrder
_NO_PARENT = QModelIndex()
_SORTS = {TOTAL: "Total", SELF: "Self", NAME: "Name", ORIGIN: "Resource"}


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
        return 0 if parent.isValid() else ORIGIN + 1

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


class _Cells(QStyledItemDelegate):
    """One call per cell, where the default delegate would ask the model for seven roles."""

    def __init__(self, table: ListingTable) -> None:
        super().__init__(table)
        self._model = table.listing_model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        listing, row, column, t = self._model.listing, index.row(), index.column(), theme()
        assert listing is not None
        if not draw_selection(painter, option) and row % 2:
            painter.fillRect(option.rect, t.stripe)
        rect, text = option.rect.adjusted(PADDING, 0, -PADDING, 0), listing.text(row, column)
        metrics = painter.fontMetrics()
        painter.setPen(t.dim if column == ORIGIN or text == "—" else t.text)
        if column < NAME:
            if column in (TOTAL_SHARE, SELF_SHARE) and (whole := listing.view.denominator):
                draw_bar(painter, rect.adjusted(-3, 0, 3, 0), listing.value(row, column) / whole)
            # Part of a number would read as another number.
            fits = metrics.horizontalAdvance(text) <= rect.width() + PADDING
            painter.drawText(rect.adjusted(-PADDING, 0, 0, 0), RIGHT, text if fits else "…")
            return
        label = listing.weights.label.item(row)
        if column == NAME and (color := listing.color(label)):
            rect.adjust(draw_swatch(painter, rect, color), 0, 0, 0)
        path = listing.by is not None or column == ORIGIN
        elide = Qt.TextElideMode.ElideMiddle if path else Qt.TextElideMode.ElideRight
        text = metrics.elidedText(text, elide, rect.width())
        if column == NAME and listing.matches is not None and listing.matches[label]:
            width = metrics.horizontalAdvance(text) + 4
            painter.fillRect(rect.left() - 2, rect.top() + 1, width, rect.height() - 2, t.match)
        painter.drawText(rect, LEFT, text)


class ListingTable(QTableView):
    chosen = Signal(int)  # the user has moved to the row of this label
    opened = Signal(int)  # by Enter or a double click
    menu_requested = Signal(QPoint)

    def __init__(self, name: str, order: Order, hidden: tuple[int, ...] = ()) -> None:
        super().__init__()
        self.order, self.empty_text = order, ""
        self.listing_model, self._job = ListingModel(self), Job(self)
        self._hidden, self._quiet = hidden, False
        self._sized_for: list[int] = []
        self.setAccessibleName(name)
        self.setModel(self.listing_model)
        self.setItemDelegate(_Cells(self))
        self.setFrameShape(QTableView.Shape.NoFrame)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)
        header.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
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
        old, scroll = self.listing, self.verticalScrollBar().value()
        same_rows = old and listing and old.title == listing.title
        seen = self.viewport().rect().intersects(self.visualRect(self.currentIndex()))
        self.listing_model.set_listing(listing)
        self._size_columns()
        self.updateGeometries()
        self.verticalScrollBar().setValue(scroll if same_rows else 0)
        self.select(label, reveal=seen or not same_rows)
        if order != self.order:
            self._sort()

    def select(self, label: int | None, *, reveal: bool = True) -> None:
        """Make a row current, without a signal."""
        row = self.listing.row_of(label) if self.listing else None
        self._quiet = True
        self.setAutoScroll(reveal)
        self.setCurrentIndex(_NO_PARENT if row is None else self.listing_model.index(row, NAME))
        self.setAutoScroll(True)
        self._quiet = False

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
            if column != ORIGIN or not self.isColumnHidden(column):
                sorts.addAction(title, lambda column=column: self.sort_by(column))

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
        for column in range(ORIGIN + 1):
            self.setColumnHidden(
                column, column in self._hidden or (column == ORIGIN and bool(listing.by))
            )
        self.verticalHeader().setDefaultSectionSize(metrics.height() + 5)
        widest = format_weight(-listing.view.denominator, listing.view.unit)
        width = metrics.horizontalAdvance
        needs = [
            max(width(listing.header(column)) + metrics.height(), width(text))
            for column, text in enumerate((widest, "100.0%", widest, "100.0%", "", "0" * 14))
        ]
        if needs[:NAME] != self._sized_for:
            self._sized_for = needs[:NAME]
            for column, need in enumerate(needs):
                self.setColumnWidth(column, need + 2 * PADDING)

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
            position = self.viewport().mapToGlobal(self.visualRect(self.currentIndex()).center())
        elif (index := self.indexAt(event.pos())).isValid():
            self.setCurrentIndex(index)
        self.menu_requested.emit(position)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._size_columns()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.listing_model.rowCount():
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme().dim)
                centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect(), centred, self.empty_text)
