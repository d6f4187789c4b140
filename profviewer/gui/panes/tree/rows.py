"""The table inside a tree view: it paints the rows, and turns input into requests."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QFrame, QHeaderView, QScrollBar, QTableView, QWidget

from profviewer.gui.panes.tree.model import TreeModel
from profviewer.gui.panes.tree.painting import PADDING, RowPainter, indent, name_offset
from profviewer.gui.widgets.controls import SortHeader
from profviewer.gui.widgets.theme import theme

_Key = Qt.Key
_WAITING = "Building the call tree…"


class TreeRows(QTableView):
    open_requested = Signal(int, bool, bool)  # a row, whether to open it, and its descendants too
    row_chosen = Signal(int)
    row_activated = Signal(int)
    parent_requested = Signal(int)
    resized = Signal()

    def __init__(self, model: TreeModel, sideways: QScrollBar, parent: QWidget) -> None:
        super().__init__(parent)
        self._model, self._sideways = model, sideways
        self.setModel(model)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerItem)
        self.setTabKeyNavigation(False)
        self.setAutoScroll(False)
        self.setShowGrid(False)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setMinimumSectionSize(1)
        header = SortHeader(self)
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setSortIndicatorShown(True)
        # A click on a header sorts; it must not select a column of every row.
        header.sectionPressed.disconnect()
        header.sectionEntered.disconnect()
        header.sectionHandleDoubleClicked.disconnect()
        sideways.valueChanged.connect(lambda _: self.viewport().update())
        self._fit_rows()

    @property
    def row_height(self) -> int:
        return self.verticalHeader().defaultSectionSize()

    @property
    def page(self) -> int:
        """How many rows fit."""
        return max(1, self.viewport().height() // self.row_height)

    @property
    def name_room(self) -> int:
        return self.viewport().width() - self.columnViewportPosition(self._model.name_column)

    def paintEvent(self, event: QPaintEvent) -> None:
        outline, first = self._model.outline, self.rowAt(0)
        if outline is None:
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme().dim)
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, _WAITING)
        if outline is None or first < 0:
            return
        edges = [self.columnViewportPosition(at) for at in range(self._model.name_column + 1)]
        edges.append(self.viewport().width())
        rows = range(first, min(first + self.page + 2, len(outline.nodes)))
        with QPainter(self.viewport()) as painter:
            RowPainter(painter, outline, edges, self.row_height).paint(
                rows,
                self.rowViewportPosition(first),
                self.currentIndex().row(),
                self.hasFocus(),
                self._sideways.value(),
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        outline, row, key = self._model.outline, self.currentIndex().row(), event.key()
        held = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        plain = not held & ~Qt.KeyboardModifier.ShiftModifier
        if outline is None or not outline.nodes or not plain:
            event.ignore()
            return
        last, node = len(outline.nodes) - 1, outline.nodes[row]
        moves: dict[int, int] = {
            _Key.Key_Up: row - 1,
            _Key.Key_Down: row + 1,
            _Key.Key_PageUp: row - self.page,
            _Key.Key_PageDown: row + self.page,
            _Key.Key_Home: 0,
            _Key.Key_End: last,
        }
        is_open = 0 <= row < last and outline.depths[row + 1] > outline.depths[row]
        if key in moves:
            self.row_chosen.emit(min(max(moves[key], 0), last))
        elif row < 0:
            event.ignore()
        elif key == _Key.Key_Left and is_open:
            self.open_requested.emit(row, False, False)
        elif key == _Key.Key_Left:
            self.parent_requested.emit(row)
        elif key == _Key.Key_Right and is_open:
            self.row_chosen.emit(row + 1)
        elif key in (_Key.Key_Return, _Key.Key_Enter) or (key == _Key.Key_Right and node < 0):
            self.row_activated.emit(row)
        elif key in (_Key.Key_Right, _Key.Key_Asterisk):
            self.open_requested.emit(row, True, key == _Key.Key_Asterisk)
        else:
            # Letters are commands, so they go up to the parents instead of starting a type-ahead.
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        outline, point = self._model.outline, event.position().toPoint()
        row, left = self.rowAt(point.y()), event.button() == Qt.MouseButton.LeftButton
        if outline is None or not (left or event.button() == Qt.MouseButton.RightButton):
            event.ignore()
        elif row < 0:
            return
        elif left and outline.nodes[row] < 0:
            self.row_activated.emit(row)
        elif left and self._on_arrow(row, point):
            deep = bool(event.modifiers() & Qt.KeyboardModifier.AltModifier)
            self.open_requested.emit(row, outline.nodes[row] not in outline.unfolding.open, deep)
        else:
            self.row_chosen.emit(row)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        row = self.rowAt(point.y())
        if row < 0 or event.button() != Qt.MouseButton.LeftButton or self._on_arrow(row, point):
            self.mousePressEvent(event)
        else:
            self.row_chosen.emit(row)
            self.row_activated.emit(row)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = event.angleDelta()
        if abs(turn.x()) > abs(turn.y()):
            QApplication.sendEvent(self._sideways, event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._sideways.setValue(self._sideways.value() - turn.y() // 2)
        else:
            super().wheelEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._fit_rows()

    def updateGeometries(self) -> None:
        super().updateGeometries()
        self.resized.emit()

    def arrow_point(self, row: int) -> QPoint:
        """Return the middle of a row's arrow, in the viewport."""
        assert self._model.outline is not None
        metrics = self.fontMetrics()
        x = name_offset(metrics, self._model.outline.depths[row]) - self._sideways.value()
        x += self.columnViewportPosition(self._model.name_column)
        y = self.rowViewportPosition(row) + self.row_height // 2
        return QPoint(x - PADDING - round(1.5 * indent(metrics)), y)

    def _on_arrow(self, row: int, point: QPoint) -> bool:
        assert self._model.outline is not None
        outline, node = self._model.outline, self._model.outline.nodes[row]
        near = abs(point.x() - self.arrow_point(row).x()) <= indent(self.fontMetrics()) * 0.8
        in_names = self.columnAt(point.x()) == self._model.name_column
        return near and in_names and node >= 0 and outline.figures([node])[node].has_children

    def _fit_rows(self) -> None:
        self.verticalHeader().setDefaultSectionSize(round(self.fontMetrics().height() * 1.3))
