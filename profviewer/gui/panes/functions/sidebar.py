"""The hottest functions, and the selected node in detail."""

from __future__ import annotations

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QFont, QKeyEvent, QKeySequence, QPainter
from PySide6.QtWidgets import (
    QWidget,
)

from profviewer.analysis.view import View
from profviewer.gui.panes.base import Pane
from profviewer.gui.panes.functions.facts import Fact, sidebar_facts
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.clipboard import copy_names
from profviewer.gui.widgets.controls import column
from profviewer.gui.widgets.names import fitted_name
from profviewer.gui.widgets.table.columns import Cell, TableColumn
from profviewer.gui.widgets.table.painting import (
    LEFT,
    PADDING,
    RIGHT,
    draw_bar,
    draw_selection,
    draw_swatch,
)
from profviewer.gui.widgets.table.view import ColumnBoxes, TableView
from profviewer.gui.widgets.theme import theme


class _FactList(TableView):
    """One column without a header. Its items are places in `facts`."""

    row_padding = 4

    def __init__(self) -> None:
        super().__init__("Hottest functions and details of the selection")
        self.facts: list[Fact] = []
        self.horizontalHeader().hide()
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    @property
    def current_fact(self) -> Fact | None:
        return None if self.current_item is None else self.facts[self.current_item]

    def show_facts(self, facts: list[Fact], row: int) -> None:
        self.facts, scroll = facts, self.verticalScrollBar().value()
        lines = TableColumn("", lambda at: Cell(facts[at].text), 0)
        self.cells.set_table([lines], range(len(facts)), lambda at: facts[at].tooltip)
        self.set_current(row)
        self.updateGeometries()
        self.verticalScrollBar().setValue(scroll)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy) and (fact := self.current_fact):
            copy_names(fact.full or fact.text)
        else:
            super().keyPressEvent(event)

    def paint_row(
        self, painter: QPainter, row: int, line: QRect, boxes: ColumnBoxes, selected: bool
    ) -> None:
        fact, t = self.facts[row], theme()
        rect, metrics = line.adjusted(PADDING, 0, -PADDING, 0), self.fontMetrics()
        if fact.kind == "heading":
            painter.fillRect(line, t.window)
        # Only a function stays marked; for other lines the mark is just the keyboard's place.
        if selected and (fact.func or self.hasFocus()):
            draw_selection(painter, line, self.hasFocus())
        painter.save()
        if fact.kind == "place":
            _draw_place(painter, rect, fact)
        else:
            if fact.percent:
                width = metrics.horizontalAdvance("100.0%") + PADDING
                width = max(width, metrics.horizontalAdvance(fact.percent))
                cell = QRect(rect.right() + 1 - width, rect.top(), width, rect.height())
                draw_bar(painter, cell.adjusted(3, 0, 3, 0), fact.share)
                painter.setPen(t.dim if fact.percent == "—" else t.text)
                painter.drawText(cell, RIGHT, fact.percent)
                rect.setRight(cell.left() - 3)
            _draw_figure(painter, rect, fact)
        painter.restore()


def _draw_place(painter: QPainter, rect: QRect, fact: Fact) -> None:
    metrics = painter.fontMetrics()
    painter.setPen(theme().dim)
    painter.drawText(rect, LEFT, fact.label)
    room = rect.width() - metrics.horizontalAdvance(fact.label) - 2 * PADDING
    # The end of a path says most, so it loses its folders before any of its name.
    name = fact.value[fact.value.rstrip("/").rfind("/") + 1 :]
    spare = room - metrics.horizontalAdvance(name)
    if spare > metrics.horizontalAdvance("…/"):
        text = metrics.elidedText(
            fact.value.removesuffix(name), Qt.TextElideMode.ElideMiddle, spare
        )
        text += name
    else:
        text = metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, room)
    painter.setPen(theme().text)
    painter.drawText(rect, RIGHT, text)


def _draw_figure(painter: QPainter, rect: QRect, fact: Fact) -> None:
    t = theme()
    if fact.value:
        painter.setPen(t.dim if fact.kind == "heading" or fact.value == "—" else t.text)
        painter.drawText(rect, RIGHT, fact.value)
        rect.adjust(0, 0, -painter.fontMetrics().horizontalAdvance(fact.value) - PADDING, 0)
    if fact.color is not None:
        rect.adjust(draw_swatch(painter, rect, fact.color), 0, 0, 0)
    elif fact.kind == "part":
        rect.adjust(painter.fontMetrics().height(), 0, 0, 0)
    elif fact.kind == "heading":
        font = QFont(painter.font())
        font.setBold(True)
        painter.setFont(font)
    painter.setPen(t.dim if fact.kind == "part" else t.text)
    label = fitted_name(painter.fontMetrics(), fact.label, rect.width())
    painter.drawText(rect, LEFT, label)


class Sidebar(Pane):
    """A list of the hottest functions, then the selected node's weights, place and categories."""

    def __init__(self, controller: Controller, parent: QWidget | None = None) -> None:
        super().__init__(controller, parent)
        self.list = _FactList()
        column(self.content, self.list)
        self.setFocusProxy(self.list)
        self.list.item_chosen.connect(self._select)
        self.list.clicked.connect(self._select)
        self.list.item_opened.connect(lambda _: controller.code_requested.emit())
        controller.selection_changed.connect(self.follow_selection)

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().height() * 17, 200)

    def minimumSizeHint(self) -> QSize:
        return QSize(self.fontMetrics().height() * 11, 40)

    def refresh(self, view: View) -> None:
        node = self.controller.node
        self.compute(lambda _: sidebar_facts(view, node) if view.denominator else [], self._show)

    def _show(self, facts: list[Fact]) -> None:
        if not facts:
            self.show_notice("", "No samples")
            return
        self.show_content()
        selection, row = self.controller.selection, min(self.list.current_row, len(facts) - 1)
        if not self.list.hasFocus() or (row >= 0 and facts[row].func is not None):
            funcs = [fact.func for fact in facts]
            row = funcs.index(selection.func) if selection and selection.func in funcs else -1
        self.list.show_facts(facts, row)

    def _select(self) -> None:
        fact, selection = self.list.current_fact, self.controller.selection
        if fact and fact.func and not (selection and selection.func == fact.func):
            self.controller.select_function(fact.func)
