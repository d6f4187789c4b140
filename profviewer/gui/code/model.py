"""Columns of cells as a Qt model, which selection, tooltips and screen readers work from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from profviewer.gui.code.cells import Column

Index = QModelIndex | QPersistentModelIndex

_ROOT = QModelIndex()
_TEXT_ROLES = (Qt.ItemDataRole.DisplayRole.value, Qt.ItemDataRole.AccessibleTextRole.value)
_TOOLTIP = Qt.ItemDataRole.ToolTipRole.value
_ALIGNMENT = Qt.ItemDataRole.TextAlignmentRole.value
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_HORIZONTAL = Qt.Orientation.Horizontal


class CodeModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.columns: Sequence[Column] = ()
        self.rows = 0

    def set_columns(self, columns: Sequence[Column], rows: int) -> None:
        """With the same shape as before, the selection and the scroll position stay."""
        if (len(columns), rows) != (len(self.columns), self.rows):
            self.beginResetModel()
            self.columns, self.rows = columns, rows
            self.endResetModel()
        elif columns:
            self.columns = columns
            self.headerDataChanged.emit(_HORIZONTAL, 0, len(columns) - 1)
            if rows:
                self.dataChanged.emit(self.index(0, 0), self.index(rows - 1, len(columns) - 1))

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self.rows

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = 0) -> Any:
        if not index.isValid():
            return None
        column = self.columns[index.column()]
        if role in _TEXT_ROLES:
            return self.text(index.row(), column)
        return column.tip(index.row()) or None if role == _TOOLTIP and column.tip else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != _HORIZONTAL or not 0 <= section < len(self.columns):
            return None
        column = self.columns[section]
        if role in _TEXT_ROLES:
            return column.title
        if role == _ALIGNMENT:
            return _RIGHT if column.right else _LEFT
        return column.description or None if role == _TOOLTIP else None

    @staticmethod
    def text(row: int, column: Column) -> str:
        cell = column.cell(row)
        return f"{cell.text}  {cell.badge}" if cell.badge else cell.text

    def aligned_text(self, rows: Sequence[int]) -> str:
        """Return these rows under their headers, as columns of plain text."""
        columns = [column for column in self.columns if column.title]
        table = [[c.title for c in columns], *([self.text(r, c) for c in columns] for r in rows)]
        widths = [max(map(len, texts)) for texts in zip(*table, strict=True)]
        lines = (
            "  ".join(
                text.rjust(width) if column.right else text.ljust(width)
                for text, width, column in zip(texts, widths, columns, strict=True)
            )
            for texts in table
        )
        return "".join(f"{line.rstrip()}\n" for line in lines)
