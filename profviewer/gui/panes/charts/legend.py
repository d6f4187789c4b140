"""The strip under a chart that says what its colours stand for, and lets the user choose."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QWidget

from profviewer.analysis.arrays import sum_by
from profviewer.analysis.owners.coloring import COLORINGS, Coloring, coloring
from profviewer.analysis.view import View
from profviewer.gui.panes.charts.colors import category_colors
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.controls import row
from profviewer.gui.widgets.labels import tooltip
from profviewer.gui.widgets.theme import blend, theme
from profviewer.model.profile import Category
from profviewer.text import cut_end, format_percent, printable

_LONGEST_NAME, _MOST_ENTRIES = 24, 30
_MIDDLE_SHADE = np.array([2])  # a function that gets it

_Entries = Sequence[tuple[Category, str]]


class ColorLegend(QWidget):
    """Each colour in sight with its share of the self weight, the heaviest first."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.entries: _Entries = ()
        self._job, self.choice = Job(self), QComboBox()
        self.choice.setAccessibleName("Colour by")
        self.choice.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for key, title in COLORINGS.items():
            self.choice.addItem(f"Colour: {title.lower()}", key)
        self.choice.activated.connect(lambda at: controller.update(colors=self.choice.itemData(at)))
        layout = row(self)
        layout.addStretch()
        layout.addWidget(self.choice)

    def describe(self, view: View) -> None:
        self._job.start(lambda _: _entries(view), self._show, interrupt=False)

    def _show(self, answer: tuple[Coloring, _Entries]) -> None:
        colors, self.entries = answer
        self.choice.setCurrentIndex(self.choice.findData(colors.by))
        texts = [text for _, text in self.entries]
        self.setAccessibleName(f"Colours: {', '.join(texts)}")
        self.setToolTip(tooltip("Shares of the self weight", *texts))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        metrics, t = self.fontMetrics(), theme()
        side, x = metrics.ascent() - 2, 8
        baseline = (self.height() - metrics.height()) // 2 + metrics.ascent()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), blend(t.base, t.window, 0.5))
            painter.setPen(t.dim)
            for entry, text in self.entries:
                width = side + 20 + metrics.horizontalAdvance(text)
                if x + width > self.choice.x():
                    painter.drawText(x, baseline, "…")
                    break
                color = category_colors([entry], np.zeros(1, np.intp), _MIDDLE_SHADE, t).item()
                painter.fillRect(x, baseline - side + 1, side, side, QColor(color))
                painter.drawText(x + side + 5, baseline, text)
                x += width


def _entries(view: View) -> tuple[Coloring, _Entries]:
    colors, nodes = coloring(view.profile, view.query.colors), view.nodes
    entry, count = colors.of(nodes.func, nodes.category), len(colors.entries)
    selfs = sum_by(entry[nodes.tip_node], np.abs(view.tip_weights), count)
    drawn = np.flatnonzero(np.bincount(entry[view.call_tree.magnitudes(np.arange(len(nodes))) > 0]))
    whole, entries = float(selfs.sum()), []
    for at in drawn[np.argsort(-selfs[drawn], kind="stable")[:_MOST_ENTRIES]].tolist():
        name = cut_end(printable(colors.entries[at].name), _LONGEST_NAME)
        share = format_percent(selfs.item(at), whole) if selfs[at] else ""
        entries.append((colors.entries[at], f"{name} {share}".rstrip()))
    return colors, entries
