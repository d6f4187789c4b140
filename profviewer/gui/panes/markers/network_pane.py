"""Network requests as a waterfall."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from profviewer.analysis.charts.marker_lanes import Lanes, row_each
from profviewer.analysis.lists.markers import find_markers
from profviewer.analysis.markers.kinds import NETWORK, network_threads
from profviewer.analysis.view import View
from profviewer.gui.panes.markers.browser import MarkerBrowser
from profviewer.gui.panes.markers.chart import MarkerChart
from profviewer.gui.state.controller import Controller
from profviewer.system.progress import Progress
from profviewer.text import counted


class NetworkPane(MarkerBrowser):
    """Shows the selected threads' requests, or every thread's if those made none."""

    def __init__(self, controller: Controller, parent: QWidget | None = None) -> None:
        super().__init__(controller, MarkerChart(waterfall=True), parent, "requests")
        self.lay_out(self.beside_details(self.chart))

    def refresh(self, view: View) -> None:
        engine, text, zoom = view.base_engine, self.search.text(), view.query.zooms[-1:]

        def requests(threads: tuple[int, ...], progress: Progress) -> Lanes:
            found = find_markers(engine, threads, text, progress).within(zoom[0] if zoom else None)
            return row_each(found.only(found.store.of_type(found.markers, [NETWORK])))

        def work(progress: Progress) -> tuple[tuple[int, ...], bool, Lanes]:
            having = engine.cached("network threads", lambda: network_threads(engine.profile))
            own = tuple(sorted(set(having) & set(view.query.threads)))
            key = ("requests", own or having, text, zoom)
            lanes = engine.cached(key, lambda: requests(own or having, progress))
            return own or having, bool(own), lanes

        self.compute(work, lambda answer: self._show(*answer))

    def _show(self, threads: tuple[int, ...], selected: bool, lanes: Lanes) -> None:
        self.chart.empty_text = "No requests match" if self.search.text() else "No requests here"
        # The transform looks only at the markers of the selected threads.
        self.can_keep = selected
        self.show_markers(threads, lanes, lanes.listing)
        others = "" if selected else " in other threads; the selected ones made none"
        self.count.setText(counted(len(lanes), "request") + others)
        if not threads:
            self.show_notice("This profile has no network requests")
