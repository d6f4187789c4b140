"""The stack chart of a controller's view. Its zoom is the timeline's selected range."""

from __future__ import annotations

from collections.abc import Hashable

from PySide6.QtWidgets import QWidget

from profviewer.analysis.charts.stack_chart import StackLayout
from profviewer.analysis.selection import Selection, locate, selection_of
from profviewer.analysis.tree.nodes import ROOT
from profviewer.analysis.view import View
from profviewer.analysis.weights.recorded import PREFIX
from profviewer.frozen import frozen
from profviewer.gui.panes.charts.chart_pane import ChartPane
from profviewer.gui.panes.charts.range_link import RangeLink
from profviewer.gui.panes.charts.stack_chart import StackChart
from profviewer.gui.panes.tree.content import matched_funcs
from profviewer.gui.state.controller import Controller
from profviewer.system.progress import Progress


@frozen()
class _LaidOut:
    key: Hashable  # what `layout` depends on
    view: View
    layout: StackLayout
    selection: Selection | None
    node: int


class StackChartPane(ChartPane):
    """Shows a StackChart, whose nodes are never inverted."""

    def __init__(self, controller: Controller, parent: QWidget | None = None) -> None:
        self.stacks = StackChart()
        super().__init__(controller, self.stacks, parent, skip="d")
        self._shown: _LaidOut | None = None
        RangeLink(controller, self.stacks)
        self.stacks.selected.connect(self._select)
        controller.selection_changed.connect(self.invalidate)

    def refresh(self, view: View) -> None:
        old, selection, node = self._shown, self.controller.selection, self.controller.node
        query = view.query.replace(invert=False, range=None, zooms=())
        if query.weight not in ("samples", "cpu", "traced") and not query.weight.startswith(PREFIX):
            query = query.replace(weight="samples")
        key = (view.base_engine, query)

        def work(_: Progress) -> _LaidOut:
            own = view
            if query.weight != view.query.weight:
                own = view.with_query(view.query.replace(weight=query.weight))
            layout = old.layout if old and old.key == key else None
            if layout is None or layout.nodes is not own.nodes:
                layout = StackLayout(own)
            found = node
            if own is not view or view.query.invert:
                found = ROOT if selection is None else locate(own, selection, inverted=False)
            own.call_tree.children()  # built here, so that showing it costs the GUI thread nothing
            return _LaidOut(key, own, layout, selection, found)

        self.compute(work, self._show)

    def _show(self, answer: _LaidOut) -> None:
        old, self._shown = self._shown, answer
        # Zooming into a gap between samples must not take the chart from under the pointer.
        if answer.layout.lanes and answer.view.query.range:
            self.show_content()
        else:
            self.explain_if_empty(answer.view)
        self.describe_colors(answer.view)
        if old is None or old.layout is not answer.layout:
            self.stacks.set_layout(answer.layout, answer.view, matched_funcs(answer.view))
        if answer.selection == self.controller.selection:
            self.stacks.select(answer.node, reveal=old is None or old.selection != answer.selection)

    def _select(self, node: int) -> None:
        view, shown = self.controller.view, self._shown
        if view is None or shown is None:
            return
        if view.tree.nodes is shown.layout.nodes:
            self.controller.select_node(node)
        else:
            self.controller.select(selection_of(shown.view, shown.view.call_tree, node))
