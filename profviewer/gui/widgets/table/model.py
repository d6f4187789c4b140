"""Columns and items as a Qt model, which selection, tooltips and screen readers work from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from profviewer.gui.widgets.table.columns import TableColumn
from profviewer.gui.widgets.table.painting import LEFT, RIGHT
from profviewer.model.table import Ints

Index = QModelIndex | QPersistentModelIndex
NO_INDEX = QModelIndex()

# Looking up a member of a Qt enum takes microseconds, and Qt asks for many roles.
_TEXT_ROLES = (Qt.ItemDataRole.DisplayRole.value, Qt.ItemDataRole.AccessibleTextRole.value)
_TOOLTIP = Qt.ItemDataRole.ToolTipRole.value
_ALIGNMENT = Qt.ItemDataRole.TextAlignmentRole.value
_HORIZONTAL = Qt.Orientation.Horizontal


class TableModel(QAbstractTableModel):
    """A row for each of `items`, in their order. It keeps no object for a row or a cell."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.columns: Sequence[TableColumn] = ()
        self.items: Sequence[int] | Ints = ()
        self._tooltip: Callable[[int], str] | None = None

    def set_table(
        self,
        columns: Sequence[TableColumn],
        items: Sequence[int] | Ints,
        tooltip: Callable[[int], str] | None = None,
    ) -> None:
        """`tooltip` describes an item, in the columns that have no tooltip of their own."""
        self.beginResetModel()
        self.columns, self.items, self._tooltip = columns, items, tooltip
        self.endResetModel()

    def replace_columns(self, columns: Sequence[TableColumn]) -> None:
        """Show as many columns as before. The selection and the scroll position stay."""
        self.columns, last = columns, len(columns) - 1
        if columns:
            self.headerDataChanged.emit(_HORIZONTAL, 0, last)
        if columns and len(self.items):
            self.dataChanged.emit(self.index(0, 0), self.index(len(self.items) - 1, last))

    def item(self, row: int) -> int:
        # Qt takes a numpy integer for a pointer.
        return int(self.items[row])

    def rowCount(self, parent: Index = NO_INDEX) -> int:
        return 0 if parent.isValid() else len(self.items)

    def columnCount(self, parent: Index = NO_INDEX) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = 0) -> Any:
        if not index.isValid():
            return None
        column = self.columns[index.column()]
        if role in _TEXT_ROLES:
            return column.cell(self.item(index.row())).plain
        if role == _TOOLTIP and (tooltip := column.tooltip or self._tooltip):
            return tooltip(self.item(index.row())) or None
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != _HORIZONTAL or not 0 <= section < len(self.columns):
            return None
        column = self.columns[section]
        if role in _TEXT_ROLES:
            return (role == _TEXT_ROLES[0] and column.heading) or column.title
        if role == _ALIGNMENT:
            return RIGHT if column.right else LEFT
        return column.description or None if role == _TOOLTIP else None
