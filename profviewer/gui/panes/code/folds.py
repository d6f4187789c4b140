"""The rows that a table of code shows, when stretches of its listing are folded."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from profviewer.gui.widgets.labels import tooltip
from profviewer.gui.widgets.table.columns import Cell, TableColumn
from profviewer.gui.widgets.theme import theme
from profviewer.model.table import Ints
from profviewer.workspace.code.folding import unfolded_rows


class Folds:
    """A fold shows as one row, which stands for its first. `text` says what it hides."""

    def __init__(
        self, count: int, folds: Iterable[range] = (), text: Callable[[range], str] = str
    ) -> None:
        self.count, self._text = count, text
        self.at = {fold.start: fold for fold in folds}
        self.shown = unfolded_rows(count, self.at.values())

    def place_of(self, rows: Ints | int) -> Ints:
        """Return where in the table these rows of the listing show, or the folds that hide them."""
        return np.asarray(self.shown.searchsorted(rows, side="right")) - 1

    def hiding(self, row: int) -> range | None:
        return self.at.get(self.shown.item(self.place_of(row).item()))

    def opened(self, fold: range) -> Folds:
        return Folds(self.count, (each for each in self.at.values() if each != fold), self._text)

    def still_in(self, later: Folds) -> Folds:
        """Keep the folds that new weights leave as dull as they were, so that few rows move."""
        kept = (f for f in self.at.values() if f.stop <= (later.hiding(f.start) or range(0)).stop)
        return Folds(later.count, kept, later._text)

    def apply(self, columns: Sequence[TableColumn]) -> list[TableColumn]:
        """Return the columns with a fold's text in the first that stretches."""
        first = next((each for each in columns if each.stretches), None)
        return [self._column(each, each is first) if self.at else each for each in columns]

    def _column(self, column: TableColumn, has_text: bool) -> TableColumn:
        def cell(row: int) -> Cell:
            if row not in self.at:
                return column.cell(row)
            text = f"⋯ {self._text(self.at[row])}" if has_text else ""
            return Cell(text, style="dim", background=theme().window)

        def tip(row: int) -> str:
            if row in self.at:
                return tooltip("", "Click or press Enter to show these rows")
            return column.tooltip(row) if column.tooltip else ""

        return dataclasses.replace(column, cell=cell, tooltip=tip)
