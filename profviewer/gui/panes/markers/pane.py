"""The markers of the selected threads, as a chart above a table."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from profviewer.analysis.charts.marker_lanes import Lanes, chart_lanes
from profviewer.analysis.lists.markers import MarkerListing, find_markers
from profviewer.analysis.markers.schema import CHART, TABLE
from profviewer.analysis.view import View
from profviewer.gui.commands.command import BoundCommand, Command
from profviewer.gui.panes.markers.browser import MarkerBrowser
from profviewer.gui.panes.markers.chart import MarkerChart
from profviewer.gui.panes.markers.table import MarkerTable
from profviewer.gui.panes.timeline.actions import select_threads
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.controls import splitter
from profviewer.model.table import NONE
from profviewer.system.progress import Progress
from profviewer.text import counted


class MarkersPane(MarkerBrowser):
    """The chart and the table share one search and one selected marker."""

    def __init__(self, controller: Controller, parent: QWidget | None = None) -> None:
        super().__init__(controller, MarkerChart(), parent, "markers")
        self.table = MarkerTable()
        self.table.item_chosen.connect(self.select)
        self.table.item_opened.connect(self.select_range)
        self.table.order_changed.connect(self.invalidate)
        self.table.menu_requested.connect(self.open_menu)
        below = self.beside_details(self.table)
        halves = splitter(Qt.Orientation.Vertical, self.chart, below, folds=True)
        halves.setSizes([5800, 4200])
        self.lay_out(halves)
        self._asked: tuple[object, ...] = ()

    def refresh(self, view: View) -> None:
        engine, query, order = view.base_engine, view.query, self.table.order
        text, threads, zoom = self.search.text(), query.threads, query.zooms[-1:]

        def work(progress: Progress) -> tuple[Lanes, MarkerListing]:
            found = find_markers(engine, threads, text, progress)
            # The chart's rows ignore the selected range, which is only its window.
            span = zoom[0] if zoom else engine.full_range
            lanes = engine.cached(
                ("marker lanes", threads, text, span),
                lambda: chart_lanes(found.within(span).shown_in(CHART)),
            )
            progress.check()
            return lanes, found.within(query.selected_range).shown_in(TABLE).sorted_by(*order)

        asked = (engine, threads, text, query.selected_range, zoom, order)
        self.compute(work, lambda answer: self._show(asked, threads, *answer))

    def commands(self) -> list[BoundCommand]:
        sorts: list[BoundCommand] = [
            Command(f"Sort Markers by {each.key.title()}", "", partial(self.table.sort_by, place))
            for place, each in enumerate(self.table.cells.columns[:3])
        ]
        return [*super().commands(), *sorts]

    def select(self, index: int) -> None:
        super().select(index)
        self.table.select(index)

    def _show(
        self,
        asked: tuple[object, ...],
        threads: tuple[int, ...],
        lanes: Lanes,
        listing: MarkerListing,
    ) -> None:
        if asked == self._asked:
            return
        self._asked, total = asked, len(listing.markers)
        self.chart.empty_text = "No markers match" if asked[2] else "No markers in this range"
        self.table.show_listing(listing, with_threads=len(threads) > 1)
        self.show_markers(threads, lanes, listing)
        self.table.select(self.marker.index if self.marker else NONE)
        self.count.setText(
            f"{len(listing):,} of " * (len(listing) != total) + counted(total, "marker")
        )
        if not total:
            self._explain_none()

    def _explain_none(self) -> None:
        threads = self.controller.session.profile.threads
        if others := [index for index, thread in enumerate(threads) if len(thread.markers)]:
            action = (
                "Select the threads with markers",
                lambda: select_threads(self.controller, others),
            )
            self.show_notice("No markers in the selected threads", buttons=[action])
        else:
            self.show_notice("This profile has no markers")
