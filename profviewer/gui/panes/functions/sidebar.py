"""The hottest functions, and the selected node in detail."""

from __future__ import annotations

from PySide6.QtCore import QObject, QRect, QSize, Qt, Signal
from PySide6.QtGui import QFont, QKeyEvent, QKeySequence, QPainter
from PySide6.QtWidgets import (
    QApplication,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from profviewer.analysis.view import View
from profviewer.gui.panes.base import Pane
from profviewer.gui.panes.functions.facts import Fact, sidebar_facts
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.controls import column
from profviewer.gui.widgets.table.columns import Cell, TableColumn
from profviewer.gui.widgets.table.model import Index, TableModel
from profviewer.gui.widgets.table.painting import (
    LEFT,
    PADDING,
    RIGHT,
    draw_bar,
    draw_selection,
    draw_swatch,
)
from profviewer.gui.widgets.theme import theme


class _FactDelegate(QStyledItemDelegate):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.facts: list[Fact] = []

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(1, option.fontMetrics.height() + 4)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        fact, t = self.facts[index.row()], theme()
        rect, metrics = option.rect.adjusted(PADDING, 0, -PADDING, 0), option.fontMetrics
        if fact.kind == "heading":
            painter.fillRect(option.rect, t.window)
        # Only a function stays marked; for other lines the mark is just the keyboard's place.
        focused = option.widget.hasFocus()
        if option.state & QStyle.StateFlag.State_Selected and (fact.func or focused):
            draw_selection(painter, option.rect, focused)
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
    label = painter.fontMetrics().elidedText(fact.label, Qt.TextElideMode.ElideRight, rect.width())
    painter.drawText(rect, LEFT, label)


class _FactList(QListView):
    entered_on = Signal()
    copied = Signal()

    def keyboardSearch(self, search: str) -> None:
        """Letters are commands here."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.entered_on.emit()
        elif event.matches(QKeySequence.StandardKey.Copy):
            self.copied.emit()
        else:
            super().keyPressEvent(event)


class Sidebar(Pane):
    """A list of the hottest functions, then the selected node's weights, place and categories."""

    def __init__(self, controller: Controller, parent: QWidget | None = None) -> None:
        super().__init__(controller, parent)
        self.model, self.list = TableModel(self), _FactList()
        self._delegate = _FactDelegate(self.list)
        self._quiet = False
        self.list.setAccessibleName("Hottest functions and details of the selection")
        self.list.setModel(self.model)
        self.list.setItemDelegate(self._delegate)
        self.list.setFrameShape(QListView.Shape.NoFrame)
        self.list.setUniformItemSizes(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        column(self.content, self.list)
        self.setFocusProxy(self.list)
        self.list.selectionModel().currentRowChanged.connect(self._select)
        self.list.clicked.connect(self._select)
        self.list.doubleClicked.connect(self._open_code)
        self.list.entered_on.connect(self._open_code)
        self.list.copied.connect(self._copy)
        controller.selection_changed.connect(self.invalidate)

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
        bar, selection = self.list.verticalScrollBar(), self.controller.selection
        scroll, row = bar.value(), min(self.list.currentIndex().row(), len(facts) - 1)
        if not self.list.hasFocus() or (row >= 0 and facts[row].func is not None):
            funcs = [fact.func for fact in facts]
            row = funcs.index(selection.func) if selection and selection.func in funcs else -1
        self._quiet = True
        self._delegate.facts = facts
        lines = TableColumn("", lambda at: Cell(facts[at].text), 0)
        self.model.set_table([lines], range(len(facts)), lambda at: facts[at].tooltip)
        self.list.setCurrentIndex(self.model.index(row, 0))
        self.list.doItemsLayout()
        bar.setValue(scroll)
        self._quiet = False

    def _current(self) -> Fact | None:
        row = self.list.currentIndex().row()
        return self._delegate.facts[row] if row >= 0 else None

    def _select(self) -> None:
        fact, selection = self._current(), self.controller.selection
        if (
            not self._quiet
            and fact
            and fact.func
            and not (selection and selection.func == fact.func)
        ):
            self.controller.select_function(fact.func)

    def _open_code(self) -> None:
        self.controller.code_requested.emit()

    def _copy(self) -> None:
        if fact := self._current():
            QApplication.clipboard().setText(fact.full or fact.text)
