"""The table inside a tree view: it paints the rows, and turns input into requests."""

from __future__ import annotations

from PySide6.QtCore import QPoint, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QScrollBar, QWidget

from profviewer.gui.panes.tree.model import TreeModel
from profviewer.gui.panes.tree.painting import NamePainter, indent, name_offset
from profviewer.gui.widgets.table.columns import TableColumn
from profviewer.gui.widgets.table.painting import PADDING
from profviewer.gui.widgets.table.view import ColumnBoxes, TableView

_Key = Qt.Key


class TreeRows(TableView):
    """Keys and clicks become signals, since the TreeView applies them to all linked trees."""

    open_requested = Signal(int, bool, bool)  # a row, whether to open it, and its descendants too
    row_chosen = Signal(int)
    row_activated = Signal(int)
    parent_requested = Signal(int)
    resized = Signal()
    widths_changed = Signal()

    def __init__(self, name: str, model: TreeModel, sideways: QScrollBar, parent: QWidget) -> None:
        super().__init__(name, parent, model)
        self._model, self._sideways = model, sideways
        self.empty_text = "Building the call tree…"
        self.widths: dict[str, int] = {}  # of the columns that the user has resized, by title
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAutoScroll(False)
        header = self.horizontalHeader()
        header.sectionHandleDoubleClicked.disconnect()
        header.sectionResized.connect(self._note_width)
        sideways.valueChanged.connect(lambda _: self.viewport().update())

    def height_for_rows(self) -> int:
        return round(self.fontMetrics().height() * 1.3)

    def width_for(self, column: TableColumn) -> int:
        return self.widths.get(column.title) or super().width_for(column)

    def widest_title(self, column: TableColumn) -> str:
        """Only the sorted column has room for the arrow, which leaves more for the names."""
        return "▾ " * bool(self.order and self.order.key == column.key) + column.lines[0]

    @property
    def name_room(self) -> int:
        return self.viewport().width() - self.columnViewportPosition(self._model.name_column)

    def column_boxes(self) -> ColumnBoxes:
        """Leave out the names, which `paintEvent` adds."""
        return super().column_boxes()[:-1]

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if (outline := self._model.outline) is not None and (rows := self.visible_rows()):
            left, top = self.viewport().width() - self.name_room, self.rowViewportPosition(rows[0])
            first = QRect(left, top, self.name_room, self.row_height)
            with QPainter(self.viewport()) as painter:
                names = NamePainter(painter, outline, self.row_height)
                names.paint(rows, first, self._sideways.value())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        outline, row, key = self._model.outline, self.current_row, event.key()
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
            self.open_requested.emit(row, outline.nodes[row] not in outline.state.open, deep)
        elif (
            left and outline.nodes[row] in outline.folded and point.x() > self.arrow_point(row).x()
        ):
            self.row_activated.emit(row)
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
        return near and in_names and outline.has_children(node)

    def _note_width(self, place: int, _old: int, width: int) -> None:
        if not self.quiet and place < self._model.name_column:
            self.widths[self.cells.columns[place].title] = width
            self.widths_changed.emit()
