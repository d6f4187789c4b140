"""Columns of cells as a Qt model, which selection, tooltips and screen readers work from."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from profviewer.gui.panes.code.cells import Column

Index = QModelIndex | QPersistentModelIndex

ROWS_PER_PIECE = 400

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
            return column.cell(index.row()).plain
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

    def aligned_text(self, rows: Sequence[int]) -> str:
        """Return these rows under their headers, as columns of plain text."""
        return "".join(self.aligned_pieces(rows))

    def aligned_pieces(self, rows: Sequence[int]) -> Iterator[str]:
        """Yield `aligned_text` in quick steps. They are empty until the widths are known."""
        columns = [column for column in self.columns if column.title]
        table = [[column.title] for column in columns]
        for start in range(0, len(rows), ROWS_PER_PIECE):
            for texts, column in zip(table, columns, strict=True):
                texts += [column.cell(row).plain for row in rows[start : start + ROWS_PER_PIECE]]
            yield ""
        layout = "  ".join(
            f"{{:{'>' if column.right else '<'}{max(map(len, texts))}}}"
            for texts, column in zip(table, columns, strict=True)
        )
        lines = (layout.format(*texts).rstrip() + "\n" for texts in zip(*table, strict=True))
        while piece := "".join(itertools.islice(lines, ROWS_PER_PIECE)):
            yield piece
