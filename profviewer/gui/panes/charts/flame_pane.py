"""The flame graph of a controller's view."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from profviewer.analysis.view import View
from profviewer.gui.panes.charts.chart_pane import ChartPane
from profviewer.gui.panes.charts.flame_graph import FlameGraph
from profviewer.gui.panes.tree.content import matched_funcs
from profviewer.gui.state.controller import Controller


class FlamePane(ChartPane):
    def __init__(self, controller: Controller, parent: QWidget | None = None) -> None:
        self.graph = FlameGraph()
        super().__init__(controller, self.graph, parent)
        self._shown: View | None = None
        self.graph.selected.connect(self._select)
        controller.selection_changed.connect(self._follow_selection)

    def refresh(self, view: View) -> None:
        self._shown = view
        self.explain_if_empty(view)
        self.graph.set_tree(view.tree, view.profile, matches=matched_funcs(view), unit=view.unit)
        self._follow_selection()

    def _follow_selection(self) -> None:
        if not self.isVisible():
            self.invalidate()
        elif self._shown is self.controller.view:
            self.graph.select(self.controller.node)

    def _select(self, node: int) -> None:
        if self._shown is self.controller.view:
            self.controller.select_node(node)
