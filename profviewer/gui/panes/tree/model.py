"""The Qt model of a call tree.

Its rows are the nodes on show, each with a depth, and opening a node inserts its children. Qt's
own nesting will not do: QTreeView lays out by recursion, calling Python for every open row.
"""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from profviewer.analysis.tree.nodes import ROOT
from profviewer.gui.panes.tree.outline import Outline, more_row
from profviewer.text import printable

Index = QModelIndex | QPersistentModelIndex

_TOP = QModelIndex()
_DISPLAY, _TOOLTIP = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole
_ALIGNMENT, _SPOKEN = Qt.ItemDataRole.TextAlignmentRole, Qt.ItemDataRole.AccessibleDescriptionRole
_HORIZONTAL = Qt.Orientation.Horizontal
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class TreeModel(QAbstractTableModel):
    """The content's number columns, then the function."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.outline: Outline | None = None
        self.name_column = -1

    def set_outline(self, outline: Outline) -> None:
        self.beginResetModel()
        self.outline, self.name_column = outline, len(outline.content.columns)
        self.endResetModel()

    def lay_out_under(self, node: int) -> None:
        """Replace the rows below a node, after the outline's unfolding has changed there."""
        outline = self.outline
        if outline is None or (row := -1 if node == ROOT else outline.row_of(node)) is None:
            return
        start, stop = row + 1, len(outline.nodes) if node == ROOT else outline.end_of(row)
        if stop > start:
            self.beginRemoveRows(_TOP, start, stop - 1)
            del outline.nodes[start:stop], outline.depths[start:stop]
            self.endRemoveRows()
        if node == ROOT or node in outline.unfolding.open:
            nodes, depths = outline.rows_under(node, -1 if node == ROOT else outline.depths[row])
            if nodes:
                self.beginInsertRows(_TOP, start, start + len(nodes) - 1)
                outline.nodes[start:start], outline.depths[start:start] = nodes, depths
                self.endInsertRows()

    def text(self, node: int, column: int) -> str:
        assert self.outline is not None
        content = self.outline.content
        if column < self.name_column:
            values = self.outline.figures([node])[node].values if node >= 0 else None
            return content.columns[column].text(node, values[column]) if values else ""
        if node < 0:
            return f"{self.outline.unlisted(more_row(node)):,} more…"
        return printable(content.name(node))

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if self.outline is None or parent.isValid() else len(self.outline.nodes)

    def columnCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else self.name_column + 1

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if self.outline is None or not index.isValid():
            return None
        outline, node = self.outline, self.outline.nodes[index.row()]
        if role == _DISPLAY:
            return self.text(node, index.column())
        if role == _TOOLTIP and node >= 0:
            return outline.content.tooltip(node)
        if role == _SPOKEN and node >= 0:
            state = "expanded" if node in outline.unfolding.open else "collapsed"
            leaf = not outline.figures([node])[node].has_children
            return f"level {outline.depths[index.row()] + 1}" + ("" if leaf else f", {state}")
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation != _HORIZONTAL or self.outline is None or role not in (_DISPLAY, _ALIGNMENT):
            return None
        if section >= self.name_column:
            return "Function" if role == _DISPLAY else _LEFT
        return self.outline.content.columns[section].header if role == _DISPLAY else _RIGHT
