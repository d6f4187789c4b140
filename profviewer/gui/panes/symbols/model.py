"""The table of libs."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from profviewer.gui.panes.symbols.rows import LibRow
from profviewer.gui.widgets.labels import tooltip
from profviewer.gui.widgets.theme import theme
from profviewer.text import format_percent, format_weight

SELF, SHARE, TOTAL, NAME, STATE, SOURCE = range(6)
_ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter

Index = QModelIndex | QPersistentModelIndex


class LibsModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.rows: list[LibRow] = []
        self._unit, self._denominator = "samples", 0.0
        self._order = SELF, Qt.SortOrder.DescendingOrder

    def set_rows(self, rows: list[LibRow], unit: str, denominator: float) -> None:
        self.beginResetModel()
        column, order = self._order

        def key(row: LibRow) -> Any:
            numbers = row.self_weight, row.self_weight, row.total
            return (*map(abs, numbers), row.name.lower(), row.state, row.source)[column]

        self.rows = sorted(rows, key=key, reverse=order == Qt.SortOrder.DescendingOrder)
        self._unit, self._denominator = unit, denominator
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = max(column, SELF), order
        self.set_rows(self.rows, self._unit, self._denominator)

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else SOURCE + 1

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        if role == _Role.DisplayRole:
            unit = self._unit
            return (f"Self ({unit})", "%", f"Total ({unit})", "Library", "Symbols", "From")[section]
        return (_RIGHT if section < NAME else _LEFT) if role == _Role.TextAlignmentRole else None

    def data(self, index: Index, role: int = 0) -> Any:
        if not index.isValid():
            return None
        row, column = self.rows[index.row()], index.column()
        if role == _Role.DisplayRole:
            return self._text(row, column)
        if role == _Role.TextAlignmentRole:
            return _RIGHT if column < NAME else _LEFT
        if role == _Role.ToolTipRole:
            return tooltip(*row.details().partition("\nSearched:")[0].split("\n"))
        if role == _Role.ForegroundRole and column > NAME and not (row.status and row.status.found):
            return theme().dim
        return None

    def _text(self, row: LibRow, column: int) -> str:
        if column == SHARE:
            return format_percent(row.self_weight, self._denominator)
        if column < NAME:
            return format_weight(row.total if column == TOTAL else row.self_weight, self._unit)
        return (row.name, row.state, row.source)[column - NAME]
