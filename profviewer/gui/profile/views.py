"""The views of a profile, one at a time under a row of tabs. Each is built when first shown."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from profviewer.analysis.markers.kinds import has_markers, has_network
from profviewer.analysis.query import Query
from profviewer.gui.charts.flame_pane import FlamePane
from profviewer.gui.charts.stack_pane import StackChartPane
from profviewer.gui.controller import Controller
from profviewer.gui.functions.pane import FunctionsPane
from profviewer.gui.markers.network_pane import NetworkPane
from profviewer.gui.markers.pane import MarkersPane
from profviewer.gui.tree.pane import TreePane
from profviewer.model.profile import Profile

# The names are stored with saved views, and are those of `screenshot --view`.
VIEWS: dict[str, tuple[str, Callable[[Controller], QWidget]]] = {
    "tree": ("Call tree", TreePane),
    "functions": ("Functions", FunctionsPane),
    "flame": ("Flame graph", FlamePane),
    "chart": ("Stack chart", StackChartPane),
    "markers": ("Markers", MarkersPane),
    "network": ("Network", NetworkPane),
}
OF_MARKERS = ("markers", "network")


def default_view(profile: Profile, query: Query) -> str:
    threads = [profile.threads[index] for index in query.threads]
    weighted = any(len(t.samples) or t.js_allocations or t.native_allocations for t in threads)
    return "tree" if weighted or not has_markers(profile) else "markers"


class Views(QStackedWidget):
    """`bar` is for the owner to place."""

    changed = Signal()

    def __init__(self, controller: Controller, states: dict[str, Any]) -> None:
        super().__init__()
        self._controller, self._states = controller, states
        self.panes: dict[str, QWidget] = {}
        self.name = ""
        self.bar = QTabBar()
        self.bar.setAccessibleName("Views")
        self.bar.setExpanding(False)
        self.bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for title, _ in VIEWS.values():
            self.bar.addTab(title)
        self.bar.setTabVisible(len(VIEWS) - 1, has_network(controller.session.profile))
        self.bar.currentChanged.connect(self._follow_bar)

    @property
    def pane(self) -> Any:
        return self.panes[self.name]

    def offered(self) -> list[str]:
        return [name for at, name in enumerate(VIEWS) if self.bar.isTabVisible(at)]

    def show_view(self, name: str) -> None:
        if name == self.name:
            return
        if name not in self.panes:
            pane = self.panes[name] = VIEWS[name][1](self._controller)
            pane.setAccessibleName(VIEWS[name][0])
            restore_state(pane, self._states.get(name))
            self.addWidget(pane)
        self.name = name
        self.setCurrentWidget(self.panes[name])
        self.setFocusProxy(self.panes[name])
        self.bar.setCurrentIndex(list(VIEWS).index(name))
        self.changed.emit()

    def _follow_bar(self, index: int) -> None:
        self.show_view(list(VIEWS)[index])
        if not self.bar.hasFocus():
            self.setFocus()


def restore_state(pane: Any, state: object) -> None:
    if isinstance(state, dict) and hasattr(pane, "restore_state"):
        pane.restore_state(state)
