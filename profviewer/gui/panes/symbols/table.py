"""The table of libs."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTableView, QWidget

from profviewer.gui.panes.symbols.rows import FULL_STATE, LibRow
from profviewer.gui.widgets.labels import tooltip
from profviewer.gui.widgets.table.columns import Cell, SortOrder, TableColumn, by_text, of_metric
from profviewer.gui.widgets.table.view import TableView
from profviewer.model.metric import Metric
from profviewer.text import format_percent, format_weight


class LibsTable(TableView):
    """Its items are places in `libs`. The selection stays with its lib, or else is the first."""

    row_padding = 6

    def __init__(self, parent: QWidget) -> None:
        super().__init__("Libraries", parent)
        self.order: SortOrder = SortOrder("self", descending=True)
        self.libs: Sequence[LibRow] = ()
        self.setFrameShape(QTableView.Shape.StyledPanel)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.order_changed.connect(lambda: self._show(self.libs, self.cells.columns))

    @property
    def selected(self) -> LibRow | None:
        return None if self.current_item is None else self.libs[self.current_item]

    def show_libs(self, libs: Sequence[LibRow], metric: Metric, whole: float) -> None:
        self._show(libs, _columns(libs, metric, whole))

    def keyboardSearch(self, search: str) -> None:
        """No letter is a command in this dialog, so typing finds a row."""
        QTableView.keyboardSearch(self, search)

    def _show(self, libs: Sequence[LibRow], columns: Sequence[TableColumn]) -> None:
        def describe(at: int) -> str:
            return tooltip(*libs[at].details().partition("\nSearched:")[0].split("\n"))

        key = self.selected.lib.key if self.selected else None
        self.libs, items = libs, self.order.sort(columns, np.arange(len(libs))).tolist()
        self.cells.set_table(columns, items, describe)
        self.go_to_row(next((row for row, at in enumerate(items) if libs[at].lib.key == key), 0))


def _columns(libs: Sequence[LibRow], metric: Metric, whole: float) -> list[TableColumn]:
    def weights(
        key: str, title: str, values: list[float], text: Callable[[float], str]
    ) -> TableColumn:
        def cell(at: int) -> Cell:
            return Cell(text(values[at]))

        return TableColumn(
            title, cell, text(-whole), right=True, key=key, sort_values=np.abs(values).take
        )

    def amounts(key: str, title: str, values: list[float]) -> TableColumn:
        column = weights(key, title, values, lambda value: format_weight(value, metric.unit))
        return of_metric(column, metric.label, metric.unit)

    def words(title: str, text: Callable[[int], str], width: str, *, dims: bool) -> TableColumn:
        def cell(at: int) -> Cell:
            status = libs[at].status
            return Cell(text(at), "dim" if dims and not (status and status.found) else "text")

        return TableColumn(title, cell, width, key=title, sort_values=by_text(text))

    selfs, totals = [lib.self_weight for lib in libs], [lib.total for lib in libs]
    return [
        amounts("self", "Self", selfs),
        weights("self share", "%", selfs, lambda value: format_percent(value, whole)),
        amounts("total", "Total", totals),
        words("Library", lambda at: libs[at].name, "ld-linux-x86-64.so.2.0", dims=False),
        words("Symbols", lambda at: libs[at].state, FULL_STATE, dims=True),
        words("From", lambda at: libs[at].source, "The cache", dims=True),
    ]
