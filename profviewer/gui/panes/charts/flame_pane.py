"""The flame graph of a controller's view."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from profviewer.analysis.view import View
from profviewer.gui.panes.charts.chart_pane import ChartPane
from profviewer.gui.panes.charts.flame_graph import FlameGraph
from profviewer.gui.panes.tree.content import matched_funcs
from profviewer.gui.state.controller import Controller


class FlamePane(ChartPane):
    """Shows a FlameGraph, whose selection is the controller's. A subclass may show another tree."""

    def __init__(self, controller: Controller, parent: QWidget | None = None) -> None:
        self.graph = FlameGraph()
        super().__init__(controller, self.graph, parent)
        self.graph.selected.connect(self._select)
        controller.selection_changed.connect(self.follow_selection)

    def refresh(self, view: View) -> None:
        self.explain_if_empty(view)
        self.graph.set_tree(
            view.tree,
            view.profile,
            matches=matched_funcs(view),
            metric=view.metric,
            color_by=view.query.colors,
        )
        self.describe_colors(view)
        self.follow_selection()

    def follow_selection(self) -> None:
        if not self.isVisible():
            self.invalidate()
        elif self._is_current():
            self.graph.select(self.controller.node)

    def _select(self, node: int) -> None:
        if self._is_current():
            self.controller.select_node(node)

    def _is_current(self) -> bool:
        """Tell whether the graph and the controller number their nodes alike."""
        view, content = self.controller.view, self.graph.content
        return view is not None and content is not None and content.nodes is view.tree.nodes
