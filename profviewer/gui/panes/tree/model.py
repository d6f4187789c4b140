"""The Qt model of a call tree.

Its rows are the nodes on show, each with a depth, and opening a node inserts its children. Qt's
own nesting will not do: QTreeView lays out by recursion, calling Python for every open row.
"""

from __future__ import annotations

import dataclasses
from typing import Any

from PySide6.QtCore import QObject, Qt

from profviewer.analysis.tree.nodes import ROOT
from profviewer.gui.panes.tree.outline import Outline
from profviewer.gui.widgets.table.columns import Cell
from profviewer.gui.widgets.table.model import NO_INDEX, Index, TableModel

_SPOKEN = Qt.ItemDataRole.AccessibleDescriptionRole.value


class TreeModel(TableModel):
    """The content's number columns, then the function. Its items are the outline's nodes."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.outline: Outline | None = None

    @property
    def name_column(self) -> int:
        return len(self.columns) - 1

    def set_outline(self, outline: Outline) -> None:
        *numbers, names = outline.columns

        def name(node: int) -> Cell:
            return names.cell(node) if node >= 0 else Cell(outline.more_text(node))

        def tooltip(node: int) -> str:
            return outline.content.tooltip(node) if node >= 0 else ""

        self.outline = outline
        self.set_table([*numbers, dataclasses.replace(names, cell=name)], outline.nodes, tooltip)

    def lay_out_under(self, node: int) -> None:
        """Replace the rows below a node, after the outline's state has changed there."""
        outline = self.outline
        if outline is None or (row := -1 if node == ROOT else outline.row_of(node)) is None:
            return
        start, stop = row + 1, len(outline.nodes) if node == ROOT else outline.end_of(row)
        if stop > start:
            self.beginRemoveRows(NO_INDEX, start, stop - 1)
            del outline.nodes[start:stop], outline.depths[start:stop]
            self.endRemoveRows()
        if node == ROOT or node in outline.state.open:
            nodes, depths = outline.rows_under(node, -1 if node == ROOT else outline.depths[row])
            if nodes:
                self.beginInsertRows(NO_INDEX, start, start + len(nodes) - 1)
                outline.nodes[start:start], outline.depths[start:start] = nodes, depths
                self.endInsertRows()

    def data(self, index: Index, role: int = 0) -> Any:
        if role != _SPOKEN or self.outline is None or not index.isValid():
            return super().data(index, role)
        outline, node = self.outline, self.item(index.row())
        if node < 0:
            return None
        state = ", expanded" if node in outline.state.open else ", collapsed"
        return f"level {outline.depths[index.row()] + 1}" + state * outline.has_children(node)
