"""What the marker and network panes share: search, a chart, the selection and its details."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import (
    QFrame,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QSplitter,
    QWidget,
)

from profviewer.analysis.charts.marker_lanes import Lanes
from profviewer.analysis.lists.markers import MarkerListing
from profviewer.analysis.markers.marker import Marker
from profviewer.gui.commands.command import BoundCommand, Command
from profviewer.gui.commands.menus import popup_menu
from profviewer.gui.panes.base import Pane
from profviewer.gui.panes.charts.range_link import RangeLink
from profviewer.gui.panes.markers.chart import MarkerChart
from profviewer.gui.panes.timeline.actions import select_range
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.clipboard import copy_names
from profviewer.gui.widgets.controls import (
    ElidedLabel,
    add_widgets,
    column,
    flat_button,
    row,
    rule,
    splitter,
)
from profviewer.model.table import NONE
from profviewer.report.markers import marker_rows
from profviewer.text import printable

_TYPING_MS = 120
_MOST_DETAIL_LINES, _LONGEST_LINE = 200, 2000
_SELECT_RANGE, _KEEP_SAMPLES = "Select This Marker's Range", "Keep Only Samples in Matching Markers"
_SEARCH_HELP = (
    "Searches names, categories, types and fields. Commas mean or; "
    "key:text looks in one field, and -key:text excludes."
)


class MarkerBrowser(Pane):
    """A pane with a search field and a marker chart. Subclasses find the markers."""

    def __init__(
        self, controller: Controller, chart: MarkerChart, parent: QWidget | None, what: str
    ) -> None:
        super().__init__(controller, parent)
        self.chart = chart
        self.listing: MarkerListing | None = None  # what is counted and exported
        self.marker: Marker | None = None
        self.can_keep = True  # False if the markers shown cannot filter the samples
        self._threads: tuple[int, ...] = ()
        self.search = QLineEdit(placeholderText=f"Search {what}", clearButtonEnabled=True)
        self.search.setAccessibleName(f"Search {what}")
        self.search.setToolTip(_SEARCH_HELP)
        self.search.setMaximumWidth(320)
        self.count = ElidedLabel(dim=True)
        self.details = QPlainTextEdit(
            readOnly=True, placeholderText="Select a marker to see its fields and stack."
        )
        self.details.setAccessibleName("Marker details")
        self.details.setFrameShape(QFrame.Shape.NoFrame)
        self.details.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse
            | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.range_button = flat_button("Select range", _SELECT_RANGE, self.select_range)
        self.keep_button = flat_button("Keep samples in matches", _KEEP_SAMPLES, self._keep_samples)
        copy = QShortcut(QKeySequence.StandardKey.Copy, self, self._copy)
        copy.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._typing.timeout.connect(self.apply_search)
        self.search.textChanged.connect(lambda _: self._typing.start())
        self.search.textChanged.connect(lambda _: self._enable_buttons())
        self.search.returnPressed.connect(self.apply_search)
        self.search.returnPressed.connect(self.setFocus)
        chart.selected.connect(self.select)
        chart.activated.connect(self.select_range)
        chart.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        chart.customContextMenuRequested.connect(self._chart_menu)
        RangeLink(controller, chart)
        self.setFocusProxy(chart)
        self._enable_buttons()

    def lay_out(self, main: QWidget) -> None:
        bar = QWidget()
        tools = row(bar)
        tools.addWidget(self.search, 2)
        tools.addWidget(self.count, 3)
        add_widgets(tools, self.range_button, self.keep_button)
        column(self.content, bar, rule(), main, stretch=main)

    def beside_details(self, widget: QWidget) -> QSplitter:
        both = splitter(Qt.Orientation.Horizontal, widget, self.details, folds=True)
        both.setCollapsible(0, False)
        both.setSizes([7300, 2700])
        return both

    def focus_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def apply_search(self) -> None:
        self._typing.stop()
        self.job.cancel()
        self.invalidate()

    def export_rows(self) -> Iterator[list[str | float]]:
        return iter(()) if self.listing is None else marker_rows(self.listing)

    def export_widget(self) -> QWidget:
        return self.chart

    def save_state(self) -> dict[str, Any]:
        return {"search": self.search.text()}

    def restore_state(self, state: dict[str, Any]) -> None:
        if type(text := state.get("search")) is str:
            self.search.setText(text)
            self.apply_search()

    def show_markers(self, threads: tuple[int, ...], lanes: Lanes, listing: MarkerListing) -> None:
        """The selection lasts while the threads are the same, since their markers' rows do."""
        kept = self.marker.index if self.marker and threads == self._threads else NONE
        stale = self.marker is not None and self.marker.markers is not listing.markers
        self._threads, self.listing = threads, listing
        self.show_content()
        self.chart.set_lanes(lanes)
        if stale:
            self.select(kept)
        self._enable_buttons()

    def select(self, index: int) -> None:
        """Select a row of the marker list, or NONE."""
        self.marker = None if index == NONE or self.listing is None else self.listing.marker(index)
        self.chart.select(index)
        self.details.clear()
        if self.marker is not None:
            title, *lines = self._detail_lines(self.marker)
            cursor, bold = QTextCursor(self.details.document()), QTextCharFormat()
            bold.setFontWeight(700)
            cursor.insertText(title, bold)
            cursor.insertText("\n" + "\n".join(lines), QTextCharFormat())
            self.details.moveCursor(QTextCursor.MoveOperation.Start)
            self.chart.setAccessibleDescription(f"{title}, {lines[0]}")
        self._enable_buttons()

    def select_range(self) -> None:
        if self.marker is not None and self.marker.span:
            select_range(self.controller, self.marker.span)

    def commands(self) -> list[BoundCommand]:
        return [
            Command(_SELECT_RANGE, "", self.select_range, enabled=self.range_button.isEnabled),
            Command(
                _KEEP_SAMPLES,
                "",
                self._keep_samples,
                shown=lambda: self.can_keep,
                enabled=self.keep_button.isEnabled,
            ),
            Command("Copy Marker", "Ctrl+C", self._copy, enabled=lambda: self.marker is not None),
        ]

    def open_menu(self, at: QPoint) -> QMenu:
        return popup_menu(self, self.commands(), at)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.search.text():
            self.search.clear()
            self.apply_search()
        else:
            super().keyPressEvent(event)

    def _enable_buttons(self) -> None:
        self.range_button.setEnabled(self.marker is not None and self.marker.span is not None)
        self.keep_button.setEnabled(self.can_keep and bool(self.search.text().strip()))

    def _keep_samples(self) -> None:
        self.controller.add_transform("filter-samples", text=self.search.text().strip())

    def _copy(self) -> None:
        if self.marker is not None:
            copy_names(*self.marker.details(_MOST_DETAIL_LINES))

    def _chart_menu(self, at: QPoint) -> None:
        if (marker := self.chart.marker_at(QPointF(at))) != NONE and self.chart.underMouse():
            self.select(marker)
        self.open_menu(self.chart.viewport().mapToGlobal(at))

    @staticmethod
    def _detail_lines(marker: Marker) -> list[str]:
        lines = marker.details(_MOST_DETAIL_LINES)[: 3 * _MOST_DETAIL_LINES]
        return [printable(line[:_LONGEST_LINE]) for line in lines]
