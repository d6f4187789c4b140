"""The marker table."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from profviewer.analysis.lists.markers import MarkerListing
from profviewer.analysis.markers.marker import Marker
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.widgets.labels import tooltip
from profviewer.gui.widgets.table.columns import Cell, SortOrder, TableColumn
from profviewer.gui.widgets.table.view import TableView
from profviewer.model.table import NONE
from profviewer.text import printable

_AHEAD, _MOST_KEPT, _LONGEST = 150, 20_000, 400


class MarkerTable(TableView):
    """Its items are rows of the list, and its columns' keys those of `MarkerListing.sorted_by`.

    Details need payloads, so they are fetched on a worker as their rows come into sight.
    """

    row_padding = 4

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__("Marker table", parent)
        self.order: SortOrder = SortOrder("start", descending=False)
        self.listing: MarkerListing | None = None
        self._details: dict[int, str] = {}  # by item
        self._asked: set[int] = set()
        self._job = Job(self)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.cells.set_table(self._columns(), ())

    def show_listing(self, listing: MarkerListing, *, with_threads: bool) -> None:
        if self.listing is None or self.listing.markers is not listing.markers:
            self._details = {}
        self.listing, self._asked = listing, set()
        self.hidden_keys = () if with_threads else ("thread",)
        self.cells.set_table(
            self.cells.columns, listing.rows, lambda item: tooltip(*listing.marker(item).details())
        )

    def select(self, marker: int) -> None:
        row = NONE if self.listing is None or marker == NONE else self.listing.place_of(marker)
        if row != self.current_row:
            self.set_current(row)

    def _columns(self) -> list[TableColumn]:
        def cell(text: Callable[[Marker], str]) -> Callable[[int], Cell]:
            def of_item(item: int) -> Cell:
                assert self.listing is not None
                return Cell(printable(text(self.listing.marker(item))[:_LONGEST]))

            return of_item

        start = cell(lambda marker: f"{(marker.start - marker.zero) / 1e3:,.6f}")
        duration = cell(lambda marker: marker.milliseconds_text)
        thread = cell(lambda marker: marker.store.profile.threads[marker.thread].name)
        return [
            TableColumn("Start (s)", start, "000.000000", right=True, key="start"),
            TableColumn("Duration (ms)", duration, 12, right=True, key="duration", descending=True),
            TableColumn("Name", cell(lambda marker: marker.name), 23, key="name"),
            TableColumn("Category", cell(lambda marker: marker.category.name), 10, key="category"),
            TableColumn("Thread", thread, 11, key="thread"),
            TableColumn("Details", self._details_cell, 11),
        ]

    def _details_cell(self, item: int) -> Cell:
        if item not in self._details and item not in self._asked and self.listing is not None:
            self._fetch(self.listing, self.listing.place_of(item))
        return Cell(self._details.get(item, ""))

    def _fetch(self, listing: MarkerListing, row: int) -> None:
        items = listing.rows[max(row - _AHEAD // 3, 0) : row + _AHEAD].tolist()
        self._asked = set(items)

        def work(_: object) -> dict[int, str]:
            labels = (listing.marker(item).label("table")[:_LONGEST] for item in items)
            texts = (printable(label.replace("\n", " ")) for label in labels)
            return dict(zip(items, texts, strict=True))

        def done(details: dict[int, str]) -> None:
            if self.listing is not None and self.listing.markers is listing.markers:
                kept = {} if len(self._details) > _MOST_KEPT else self._details
                self._details = kept | details
                self.cells.replace_columns(self.cells.columns)

        self._job.start(work, done, interrupt=False)
