"""The flame graph of any tree. It needs no controller, so comparisons use it too."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolButton, QWidget

from profviewer.analysis.charts.boxes import Box
from profviewer.analysis.charts.flame import FlameLayout
from profviewer.analysis.owners.coloring import AUTOMATIC
from profviewer.analysis.tree.call_tree import Tree
from profviewer.gui.commands.command import BoundCommand
from profviewer.gui.panes.charts.box_chart import BoxChart, ChartContent
from profviewer.gui.panes.charts.colors import pack_channels, packed
from profviewer.gui.panes.charts.node_style import NodeStyle
from profviewer.gui.widgets.amounts import share_text
from profviewer.gui.widgets.labels import tooltip
from profviewer.gui.widgets.theme import blend, theme
from profviewer.model.metric import SAMPLES, Metric
from profviewer.model.profile import Profile
from profviewer.model.table import NONE, Bools, Ints


class FlameGraph(BoxChart):
    """Roots are at the bottom; an inverted tree hangs from the top."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAccessibleName("Flame graph")
        self.reset_button = QToolButton(self)
        self.reset_button.setToolTip("Show the whole graph (0)")
        self.reset_button.setAccessibleName("Show the whole graph")
        self.reset_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.reset_button.clicked.connect(self.reset_zoom)
        self.reset_button.hide()

    def set_tree(
        self,
        tree: Tree,
        profile: Profile,
        *,
        colors: Callable[[Ints], Ints] | None = None,
        node_tooltip: Callable[[int], str] | None = None,
        label: Callable[[int], str] | None = None,
        matches: Bools | None = None,
        metric: Metric = SAMPLES,
        color_by: str = AUTOMATIC,
    ) -> None:
        """Show a tree, each node as wide as its magnitude. Zoom stays if the nodes are the same.

        `colors` maps nodes to 0xRRGGBB, or to rows of red, green and blue. It runs on a worker,
        and again when the theme changes. `matches` marks the functions to highlight.
        """
        layout, style = FlameLayout(tree), NodeStyle(tree, profile, matches, color_by)

        def usual(nodes: Ints) -> Ints:
            if tree.tip_magnitudes is tree.tip_weights:
                return style.colors(nodes)
            negative = packed(blend(theme().base, theme().faster, 0.45))
            return np.where(tree.totals(nodes) < 0, negative, style.colors(nodes))

        def paint(nodes: Ints) -> Ints:
            return style.highlighted(nodes, pack_channels((colors or usual)(nodes)))

        def describe(box: Box) -> str:
            if box.node == NONE:
                return tooltip("Calls too narrow to draw", "Double-click to zoom in on them")
            if node_tooltip is not None:
                return node_tooltip(box.node)
            nodes = np.array([box.node])
            total = share_text(tree.totals(nodes).item(), layout.whole, metric)
            own = share_text(tree.selfs(nodes).item(), layout.whole, metric)
            return style.tooltip(box.node, f"Total: {total}", f"Self: {own}")

        new_nodes = self.content is None or self.content.nodes is not tree.nodes
        self.set_content(
            ChartContent(
                tree.nodes, layout, paint, label or style.label, describe, not tree.inverted
            )
        )
        if new_nodes:
            self.set_span(*self.extent)
            self.verticalScrollBar().setValue(0)

    def key_commands(self) -> list[BoundCommand]:
        # With nowhere to pan to, `d` is free to drop samples, as it does in the tree.
        return [c for c in super().key_commands() if self.zoomed or "d" not in c.key.split()]

    def view_changed(self) -> None:
        super().view_changed()
        button = self.reset_button
        button.setVisible(self.zoomed)
        if self.zoomed:
            factor = 1 / (self.span[1] - self.span[0])
            button.setText(f"{factor:,.{0 if factor >= 10 else 1}f}×  Reset zoom")
            button.adjustSize()
            # In the corner that is farthest from the roots, where boxes are fewest.
            room = self.viewport().size() - button.size()
            button.move(room.width() - 6, 6 if self.upward else room.height() - 6)
