"""One aligned listing: the base's code on the left, the new code on the right."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QRect
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QWidget

from profviewer.diff.code.aligned import Aligned, Edit
from profviewer.diff.difference import Difference
from profviewer.gui.commands.command import BoundCommand, Command
from profviewer.gui.panes.code.cells import heat_cell, through
from profviewer.gui.panes.code.folds import Folds
from profviewer.gui.panes.code.panel import CodePanel
from profviewer.gui.panes.code.table import CodeTable
from profviewer.gui.widgets.labels import tooltip
from profviewer.gui.widgets.table.columns import EMPTY, Cell, TableColumn, of_metric
from profviewer.gui.widgets.theme import blend, theme
from profviewer.model.table import NONE, Floats
from profviewer.report import summary
from profviewer.report.aligned_words import EDIT_TIPS, MOVED_TIP, SIDE_NAMES, fold_text

_CHANGED_CODE = QColor("#8a63d2")


class AlignedPanel(CodePanel):
    """Changed code is tinted violet. Changed cost has the colours of slower and faster."""

    def __init__(self, name: str, parent: QWidget) -> None:
        super().__init__(name, parent)
        self.aligned: Aligned[Any] | None = None
        self._is_folding = False
        self.title.show_text(name)

    def show_aligned(
        self,
        aligned: Aligned[Any],
        difference: Difference,
        text: Sequence[Sequence[TableColumn]],
        focus: int,
        *,
        stay: bool,
        folding: bool,
    ) -> None:
        """`text` has each side's own columns, by its listing's rows unless they `paint`."""
        self.aligned, unit, label = aligned, difference.unit, difference.label
        own = aligned.own if aligned.own.any() else np.ones(len(aligned), np.bool_)
        scale = float(max(np.abs(totals[own]).max(initial=0) for totals in aligned.totals))
        base, new = (
            [
                _weight_column(aligned, side, unit, label, scale),
                *(
                    _tinted(
                        each if each.paint else through(each, aligned.rows[side].tolist()),
                        aligned,
                        side,
                    )
                    for each in text[side]
                ),
            ]
            if aligned.sides[side]
            else []
            for side in (0, 1)
        )
        columns = [*base, *new]
        if base and new:
            changes = (
                _delta_column(aligned, unit),
                _block_column(aligned, unit, label, self.table),
            )
            columns = [*base, _edit_column(aligned), *new, *changes]
        folds = Folds(len(aligned), aligned.folds() if folding else (), partial(fold_text, aligned))
        if stay and self._is_folding and self.table.folds.count == len(aligned):
            folds = self.table.folds.still_in(folds)
        self._is_folding = folding
        self.table.set_columns(columns, aligned.delta * aligned.beyond_noise, focus, folds)
        if not stay:
            self.table.choose_row(focus, quietly=True, centre=True)
            page = len(self.table.visible_rows()) - 1
            for block in aligned.blocks:
                if block.start <= focus < block.stop and block.stop - block.start <= page + 1:
                    self.table.reveal((block.start + block.stop - 1) // 2, centre=True)

    def step_change(self, step: int) -> None:
        """Go to the next changed block or changed cost, going round."""
        if self.aligned is None:
            return
        stops = self.aligned.beyond_noise.copy()
        for block in self.aligned.blocks:
            stops[block.start : block.stop] = False
            stops[block.start] = self.table.folds.hiding(block.start) is None
        self.table.step_among(np.flatnonzero(stops), step)

    def row_commands(self) -> list[BoundCommand]:
        return [
            Command("Largest Change", "h", self.table.go_to_hottest),
            Command("Next Change", "n", lambda: self.step_change(1)),
            Command("Previous Change", "N", lambda: self.step_change(-1)),
        ]


def _is_changed(aligned: Aligned[Any], row: int) -> bool:
    return Edit.CHANGED <= aligned.edit.item(row) <= Edit.ADDED


def _tint(strength: float = 1.0) -> QColor:
    return blend(theme().base, _CHANGED_CODE, strength * (0.24 if theme().dark else 0.15))


def _tinted(column: TableColumn, aligned: Aligned[Any], side: int) -> TableColumn:
    def cell(row: int) -> Cell:
        found = column.cell(row)
        if not _is_changed(aligned, row):
            return found
        is_gap = aligned.rows[side].item(row) == NONE
        return found._replace(background=theme().window if is_gap else _tint())

    return dataclasses.replace(column, cell=cell)


def _weight_column(
    aligned: Aligned[Any], side: int, unit: str, label: str, scale: float
) -> TableColumn:
    totals, selfs, name = aligned.totals[side], aligned.selfs[side], SIDE_NAMES[side]

    def cell(row: int) -> Cell:
        return heat_cell(summary.figure(totals.item(row), unit), totals.item(row), scale)

    def tip(row: int) -> str:
        total, own = (summary.figure(w.item(row), unit) for w in (totals, selfs))
        return tooltip(f"{name}: {total} {label}", f"Self: {own}") if totals.item(row) else ""

    description = tooltip("", f"{name}: mean total per run, in {label}, with what the row calls")
    chars = _widest(totals, lambda value: summary.figure(value, unit))
    column = TableColumn(name, cell, chars, right=True, tooltip=tip, description=description)
    column = of_metric(column, label, unit)
    return dataclasses.replace(column, heading=column.heading or column.title)


def _widest(values: Floats, text: Callable[[float], str]) -> int:
    return max(len(text(-float(np.abs(values).max(initial=0)))), len(text(-0.001)))


def _edit_column(aligned: Aligned[Any]) -> TableColumn:
    def cell(row: int) -> Cell:
        mark = Edit(aligned.edit.item(row)).mark.strip()
        mark = mark.ljust(1) + "↕" if aligned.moved[row] else mark
        if _is_changed(aligned, row):
            return Cell(mark, background=_tint(2.2))
        return Cell(mark, style="dim", background=theme().window)

    def tip(row: int) -> str:
        text = EDIT_TIPS.get(Edit(aligned.edit.item(row)), "")
        moved = MOVED_TIP * aligned.moved.item(row)
        return tooltip("", text, moved) if text or moved else ""

    return TableColumn(
        "", cell, 1 + bool(aligned.moved.any()), tooltip=tip, description="How the code changed"
    )


def _style(delta: float, beyond_noise: bool) -> str:
    return "dim" if not beyond_noise else "slower" if delta > 0 else "faster"


def _delta_column(aligned: Aligned[Any], unit: str) -> TableColumn:
    deltas = aligned.delta

    def cell(row: int) -> Cell:
        delta, clear = deltas.item(row), aligned.beyond_noise.item(row)
        if abs(delta) < 1e-9 or aligned.edit.item(row) == Edit.UNKNOWN:
            return EMPTY
        return Cell(summary.marked_change(delta, clear, unit), style=_style(delta, clear))

    chars = _widest(deltas, lambda value: summary.marked_change(value, True, unit))
    return TableColumn("Δ", cell, chars, right=True, description="New minus base; ▲▼ beyond noise")


def _block_column(aligned: Aligned[Any], unit: str, label: str, table: CodeTable) -> TableColumn:
    blocks = aligned.blocks
    block_of = np.full(len(aligned), NONE)
    labelled = {}
    for number, block in enumerate(blocks):
        block_of[block.start : block.stop] = number
        # Beside the block's largest change, which is where the table opens.
        change = np.abs(
            aligned.totals[1][block.start : block.stop]
            - aligned.totals[0][block.start : block.stop]
        )
        labelled[block.start + int(change.argmax())] = block

    def text(row: int) -> str:
        block = labelled.get(row)
        if block is None or not (block.base or block.new):
            return ""
        return summary.block_text(block.base, block.new, block.beyond_noise, unit)

    def cell(row: int) -> Cell:
        if block_of[row] == NONE:
            return EMPTY
        block = blocks[block_of.item(row)]
        style = _style(block.new - block.base, block.beyond_noise)
        return Cell(text(row), style=style, background=_tint(0.5))

    def tip(row: int) -> str:
        if block_of[row] == NONE:
            return ""
        block = blocks[block_of.item(row)]
        totals = summary.block_text(block.base, block.new, block.beyond_noise, unit)
        return tooltip(f"This changed block: {totals} {label}")

    def brackets(painter: QPainter, first: QRect, rows: range) -> None:
        folds = table.folds
        shown = [row for row in folds.shown[rows.start : rows.stop].tolist() if row not in folds.at]
        for number in set(block_of[shown].tolist()) - {NONE}:
            start, last = folds.place_of(
                np.array([blocks[number].start, blocks[number].stop - 1])
            ).tolist()
            top = first.y() + (max(start, rows.start - 1) - rows.start) * first.height()
            bottom = first.y() + (min(last, rows.stop) + 1 - rows.start) * first.height()
            painter.fillRect(first.x() + 1, top + 2, 2, bottom - top - 4, _CHANGED_CODE)

    chars = max(len("Changed block"), *(len(text(row)) + 1 for row in [*labelled, NONE]))
    description = "The total of each stretch of changed code, base → new"
    return TableColumn(
        "Changed block",
        cell,
        chars,
        right=True,
        tooltip=tip,
        description=description,
        paint=brackets,
    )
