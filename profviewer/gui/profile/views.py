"""The views of a profile, one at a time under a row of tabs. Each is built when first shown."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from profviewer.analysis.markers.kinds import has_network
from profviewer.gui.state.controller import Controller

# A name -> its title, and its module and class, which are imported when it is first shown.
# The names are stored with saved views, and are those of `screenshot --view`.
VIEWS = {
    "tree": ("Call tree", "tree.pane", "TreePane"),
    "functions": ("Functions", "functions.pane", "FunctionsPane"),
    "flame": ("Flame graph", "charts.flame_pane", "FlamePane"),
    "chart": ("Stack chart", "charts.stack_pane", "StackChartPane"),
    "markers": ("Markers", "markers.pane", "MarkersPane"),
    "network": ("Network", "markers.network_pane", "NetworkPane"),
}
OF_MARKERS = ("markers", "network")


def pane_class(name: str) -> Callable[[Controller, QWidget], QWidget]:
    _, module, kind = VIEWS[name]
    return getattr(importlib.import_module(f"profviewer.gui.panes.{module}"), kind)


class Views(QStackedWidget):
    """`bar` is for the owner to place."""

    changed = Signal()

    def __init__(self, controller: Controller, states: dict[str, Any], parent: QWidget) -> None:
        super().__init__(parent)
        self._controller, self._states = controller, states
        self.panes: dict[str, QWidget] = {}
        self.name = ""
        self.bar = QTabBar()
        self.bar.setAccessibleName("Views")
        self.bar.setExpanding(False)
        self.bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for title, *_ in VIEWS.values():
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
            pane = self.panes[name] = pane_class(name)(self._controller, self)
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
