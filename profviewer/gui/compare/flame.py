"""The differential flame graph. A box is as wide as both sides' mean, so what vanished shows."""

from __future__ import annotations

import numpy as np
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from profviewer.analysis.view import View
from profviewer.diff.stats.verdicts import Verdict
from profviewer.diff.trees import TreePair
from profviewer.gui.compare.columns import TreeColumns
from profviewer.gui.compare.controller import CompareController
from profviewer.gui.compare.pane import ComparePane
from profviewer.gui.panes.charts.flame_pane import FlamePane
from profviewer.gui.panes.charts.node_style import NodeStyle
from profviewer.gui.widgets.theme import blend, theme
from profviewer.model.table import Floats, Ints
from profviewer.report import summary
from profviewer.report.findings import tint_share


def box_colors(verdict: Ints, strength: Floats) -> Ints:
    """Orange and blue stay apart under every kind of colour blindness. `strength` is 0 to 1."""
    colors = theme()
    tints = np.array([*map(_channels, (colors.slower, colors.faster, colors.dim, colors.dim))])
    share = tint_share(verdict, strength)
    base = np.array(_channels(colors.base))
    return (base + (tints[verdict] - base) * share[:, None]).round().astype(np.int64)


def _channels(color: QColor) -> tuple[int, int, int]:
    return color.red(), color.green(), color.blue()


class _Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(self.fontMetrics().height() + 6)
        self.setAccessibleName("Orange is slower, blue faster, and pale grey no change found")

    def paintEvent(self, event: QPaintEvent) -> None:
        metrics, colors = self.fontMetrics(), theme()
        side, x, baseline = metrics.ascent() - 2, 8, 3 + metrics.ascent()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), blend(colors.base, colors.window, 0.5))
            painter.setPen(colors.dim)
            for verdict, rgb in zip(Verdict, box_colors(np.arange(4), np.ones(4)), strict=True):
                painter.fillRect(x, baseline - side + 1, side, side, QColor(*rgb.tolist()))
                painter.drawText(x + side + 5, baseline, summary.VERDICT_LABELS[verdict])
                x += side + 22 + metrics.horizontalAdvance(summary.VERDICT_LABELS[verdict])
            painter.drawText(x, baseline, "Width: the mean of both sides")


class DifferenceFlamePane(ComparePane, FlamePane):
    """The profile's flame graph, coloured by each node's verdict, above a legend."""

    def __init__(self, compare: CompareController) -> None:
        super().__init__(compare)
        self.graph.setAccessibleName("Differential flame graph")
        self.graph.fills_selection = False
        self.body.addWidget(_Legend())

    def refresh(self, view: View) -> None:
        difference = self.compare.difference
        self.compute(
            lambda _: TreeColumns(TreePair(difference, difference.view.query.invert)), self._show
        )

    def _show(self, columns: TreeColumns) -> None:
        pair = columns.pair
        profile = pair.difference.view.profile
        style = NodeStyle(pair.both, profile)
        self.explain_if_blank(pair.difference)

        def colors(nodes: Ints) -> Ints:
            # On the worker, so that painting the labels finds every box judged.
            columns.judge(nodes)
            found = [columns.finding(node) for node in nodes.tolist()]
            strength = np.array([each.strength for each in found])
            return box_colors(np.array([each.verdict for each in found], np.intp), strength)

        self.graph.set_tree(
            pair.both,
            profile,
            colors=colors,
            node_tooltip=lambda node: style.tooltip(node, *columns.describe(node)),
            label=lambda node: columns.finding(node).box_label(style.label(node)),
        )
        self.follow_selection()
