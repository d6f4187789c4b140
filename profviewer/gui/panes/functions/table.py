"""The sortable table of a WeightListing."""

from __future__ import annotations

import functools
from collections.abc import Collection

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QMouseEvent

from profviewer.gui.commands.command import BoundCommand, Command
from profviewer.gui.panes.functions.listing import NAME, SELF, TOTAL, WeightListing
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.widgets.labels import button_text
from profviewer.gui.widgets.table.columns import EMPTY, SortOrder, TableColumn
from profviewer.gui.widgets.table.view import TableView
from profviewer.model.table import NONE

_SORT_MENU = {TOTAL: "Total", SELF: "Self", NAME: "Name"}
_BLANK_HEADER = (TableColumn("", lambda _: EMPTY, 0),)


class ListingTable(TableView):
    """Starts with the heaviest in the column `key` first, and sorts on a worker."""

    def __init__(self, name: str, key: str, hidden_keys: Collection[str] = ()) -> None:
        super().__init__(name)
        self.order: SortOrder = SortOrder(key, descending=True)
        self.hidden_keys = hidden_keys
        self.listing: WeightListing | None = None
        self._job = Job(self)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.order_changed.connect(self._sort)

    def set_listing(
        self, listing: WeightListing | None, order: SortOrder, label: int | None
    ) -> None:
        """Show a listing that is sorted by `order`, with the row of `label` current."""
        self._job.cancel()
        old, before, scroll = self.listing, self.current_item, self.verticalScrollBar().value()
        same_rows = old and listing and old.title == listing.title
        seen = self.current_row in self.visible_rows()
        self.listing = listing
        if listing is None:
            self.cells.set_table(_BLANK_HEADER, ())
        else:
            self.cells.set_table(listing.columns(), listing.weights.label, listing.tooltip)
        self.updateGeometries()
        self.verticalScrollBar().setValue(scroll if same_rows else 0)
        self.select(label, reveal=seen or not same_rows or label != before)
        if order != self.order:
            self._sort()

    def select(self, label: int | None, *, reveal: bool = True) -> None:
        """Make a row current, without a signal."""
        row = self.listing.row_of(label) if self.listing else NONE
        self.setAutoScroll(False)
        self.set_current(row, len(self.cells.columns) - 1)
        self.setAutoScroll(True)
        middle = QPoint(0, self.rowViewportPosition(row) + self.row_height // 2)
        if reveal and row != NONE and not self.viewport().rect().contains(middle):
            self.scrollTo(self.currentIndex(), self.ScrollHint.PositionAtCenter)

    def sort_commands(self) -> list[BoundCommand]:
        return [
            Command(
                _SORT_MENU.get(column.key) or button_text(column.title),
                "",
                functools.partial(self.sort_by, place),
            )
            for place, column in enumerate(self.cells.columns)
            if column.title != "%" and column.key and not self.isColumnHidden(place)
        ]

    def _sort(self) -> None:
        listing, order = self.listing, self.order

        def show(result: WeightListing) -> None:
            self.set_listing(result, order, self.current_item)
            self.scrollToTop()

        if listing is not None:
            self._job.start(lambda _: listing.sorted(order), show)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        # Qt forgets the first click if a new listing arrives before the second.
        index = self.indexAt(event.position().toPoint())
        if event.button() == Qt.MouseButton.LeftButton and index.isValid():
            self.setCurrentIndex(index)
            self.item_opened.emit(self.current_item)
