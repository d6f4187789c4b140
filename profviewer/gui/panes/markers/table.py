"""The marker table."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView, QWidget

from profviewer.analysis.lists.markers import Listing
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.widgets.controls import SortHeader
from profviewer.gui.widgets.labels import tooltip
from profviewer.model.table import NONE
from profviewer.text import printable

# The header, what it sorts by, and its width in line heights.
COLUMNS = (
    ("Start (s)", "start", 5.5),
    ("Duration (ms)", "duration", 7.5),
    ("Name", "name", 14),
    ("Category", "category", 6.5),
    ("Thread", "thread", 7),
    ("Details", None, 10),
)
THREAD, DETAILS = 4, 5

_Index = QModelIndex | QPersistentModelIndex
_DISPLAY, _TOOLTIP = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole
_ALIGNMENT = Qt.ItemDataRole.TextAlignmentRole
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_NO_PARENT = QModelIndex()
_AHEAD, _MOST_KEPT, _LONGEST = 150, 20_000, 400


class MarkerModel(QAbstractTableModel):
    """Details need payloads, so they are fetched on a worker as their rows come into sight."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.listing: Listing | None = None
        self._count = 0
        self._details: dict[int, str] = {}  # by row of the marker list
        self._asked = range(0)
        self._job = Job(self)

    def set_listing(self, listing: Listing) -> None:
        self.beginResetModel()
        if self.listing is None or self.listing.markers is not listing.markers:
            self._details = {}
        self.listing, self._count, self._asked = listing, len(listing), range(0)
        self.endResetModel()

    def rowCount(self, parent: _Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else self._count

    def columnCount(self, parent: _Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role == _DISPLAY and orientation == Qt.Orientation.Horizontal:
            return COLUMNS[section][0]
        return (_RIGHT if section < 2 else _LEFT) if role == _ALIGNMENT else None

    def data(self, index: _Index, role: int = _DISPLAY) -> Any:
        if role == _ALIGNMENT:
            return _RIGHT if index.column() < 2 else _LEFT
        if role not in (_DISPLAY, _TOOLTIP) or self.listing is None or not index.isValid():
            return None
        marker, column = self.listing.marker(self.listing.rows.item(index.row())), index.column()
        if role == _TOOLTIP:
            return tooltip(*marker.details())
        if column == DETAILS:
            if marker.index not in self._details:
                self._fetch(self.listing, index.row())
            return self._details.get(marker.index, "")
        if column < 2:
            return (
                marker.milliseconds_text if column else f"{(marker.start - marker.zero) / 1e3:,.6f}"
            )
        thread = marker.store.profile.threads[marker.thread]
        return printable((marker.name, marker.category.name, thread.name)[column - 2][:_LONGEST])

    def _fetch(self, listing: Listing, row: int) -> None:
        if row in self._asked:
            return
        rows = self._asked = range(max(row - _AHEAD // 3, 0), min(row + _AHEAD, len(listing)))

        def work(_: object) -> dict[int, str]:
            markers = map(listing.marker, listing.rows[rows.start : rows.stop].tolist())
            return {
                m.index: printable(m.label("table")[:_LONGEST].replace("\n", " ")) for m in markers
            }

        def done(details: dict[int, str]) -> None:
            if self.listing is not None and self.listing.markers is listing.markers:
                self._details = (
                    details if len(self._details) > _MOST_KEPT else self._details | details
                )
            if self.listing is listing:
                self.dataChanged.emit(self.index(rows[0], DETAILS), self.index(rows[-1], DETAILS))

        self._job.start(work, done, interrupt=False)


class MarkerTable(QTableView):
    selected = Signal(int)  # a row of the marker list
    chosen = Signal()
    order_changed = Signal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.markers = MarkerModel(self)
        self.order = ("start", False)
        self._following = False
        self.setModel(self.markers)
        self.setAccessibleName("Marker table")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header = SortHeader(self)
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        header.sectionClicked.connect(self.sort_by)
        self._fit_font()
        self.selectionModel().currentRowChanged.connect(self._announce)
        self.doubleClicked.connect(lambda _: self.chosen.emit())

    def show_listing(self, listing: Listing, marker: int) -> None:
        self.markers.set_listing(listing)
        self.select(marker)

    def select(self, marker: int) -> None:
        listing = self.markers.listing
        row = NONE if listing is None or marker == NONE else listing.place_of(marker)
        if row != self.currentIndex().row():
            self._following = True
            self.setCurrentIndex(self.markers.index(row, 0))
            self._following = False

    def sort_by(self, column: int) -> None:
        """Choosing the same column again reverses it. Durations start with the longest."""
        if key := COLUMNS[column][1]:
            self.order = (key, not self.order[1] if key == self.order[0] else key == "duration")
            self.order_changed.emit()
        shown = [sorts for _, sorts, _ in COLUMNS].index(self.order[0])
        self.horizontalHeader().setSortIndicator(shown, Qt.SortOrder(int(self.order[1])))

    def keyboardSearch(self, search: str) -> None:
        """Letters are commands, not type-ahead."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        ends = {Qt.Key.Key_Home: 0, Qt.Key.Key_End: self.markers.rowCount() - 1}
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.chosen.emit()
        elif event.key() in ends:
            self.setCurrentIndex(self.markers.index(ends[Qt.Key(event.key())], 0))
        else:
            super().keyPressEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._fit_font()

    def _fit_font(self) -> None:
        line = self.fontMetrics().height()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(line + 4)
        for column, (_, _, width) in enumerate(COLUMNS[:-1]):
            self.setColumnWidth(column, round(width * line))

    def _announce(self, current: QModelIndex) -> None:
        if not self._following and current.isValid() and self.markers.listing is not None:
            self.selected.emit(self.markers.listing.rows.item(current.row()))
