"""Ctrl+F within a table of code."""

from __future__ import annotations

import functools
import time
from collections.abc import Iterator

from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QWidget

from profviewer.gui.commands.command import Command
from profviewer.gui.commands.keys import KeyFilter
from profviewer.gui.panes.code.table import CodeTable
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.widgets.controls import add_widgets, flat_button
from profviewer.gui.widgets.labels import plain_label

_SLICE_SECONDS = 0.015


class FindBar(QWidget):
    def __init__(self, table: CodeTable, parent: QWidget) -> None:
        super().__init__(parent)
        self._table = table
        self._job = Job(self)
        table.commands += [command.on(self) for command in FIND_COMMANDS]
        self.hide()

    @functools.cached_property
    def field(self) -> QLineEdit:
        """It is made, with the rest of the bar, when first needed."""
        field = QLineEdit(placeholderText="Find")
        field.setAccessibleName("Find in the code")
        field.textChanged.connect(lambda: self.step(0))
        KeyFilter(field, lambda: [command.on(self) for command in _FIELD_COMMANDS])
        self.outcome = plain_label()
        layout = QHBoxLayout(self)
        layout.setContentsMargins(6, 2, 4, 2)
        add_widgets(layout, field, self.outcome, stretch=field)
        layout.addWidget(flat_button("↑", "Previous match (Shift+Enter)", lambda: self.step(-1)))
        layout.addWidget(flat_button("↓", "Next match (Enter)", lambda: self.step(1)))
        layout.addWidget(flat_button("✕", "Close (Esc)", self.dismiss))
        return field

    def open(self) -> None:
        self.field.selectAll()
        self.show()
        self.field.setFocus()
        self._highlight(self.field.text())

    def dismiss(self) -> None:
        self._highlight("")
        self._table.setFocus()
        self.hide()

    def step(self, step: int) -> None:
        """Go to the next match, or the previous. A step of 0 may stay on the current row."""
        self._highlight(self.field.text())
        self.outcome.clear()
        count, start = self._table.folds.count, max(self._table.chosen_row, 0) + step
        self._job.cancel()
        self._search((start + (step or 1) * n) % count for n in range(count))

    def _highlight(self, text: str) -> None:
        self._table.painter.query = text.lower()
        self._table.viewport().update()

    def _search(self, rows: Iterator[int]) -> None:
        """A long listing is searched in slices, so that typing never waits for it."""
        table, until = self._table, time.monotonic() + _SLICE_SECONDS
        query = " ".join(table.painter.query.split())
        columns = [
            column for column in table.listing_columns if column.stretches or not column.tooltip
        ]
        for row in rows if query else ():
            texts = (column.cell(row).text for column in columns if row < table.folds.count)
            if any(query in " ".join(text.lower().split()) for text in texts):
                table.choose_row(row)
                return
            if time.monotonic() > until:
                self._job.after(0, lambda: self._search(rows))
                return
        self.outcome.setText("No match" if query else "")


FIND_COMMANDS: list[Command[[FindBar]]] = [
    Command("Find…", "Ctrl+F", FindBar.open),
    Command("Next Match", "F3", lambda bar: bar.step(1), in_menu=False),
    Command("Previous Match", "Shift+F3", lambda bar: bar.step(-1), in_menu=False),
    Command("Close Find", "Esc", FindBar.dismiss, shown=FindBar.isVisible, in_menu=False),
]
_FIELD_COMMANDS: list[Command[[FindBar]]] = [
    Command("Next Match", "Enter", lambda bar: bar.step(1)),
    Command("Previous Match", "Shift+Enter", lambda bar: bar.step(-1)),
    Command("Close Find", "Esc", FindBar.dismiss),
]
