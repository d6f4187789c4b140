"""Columns that suit any listing: weights with heat, and a column in the rows of an alignment."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

import numpy as np

from profviewer.gui.widgets.labels import tooltip
from profviewer.gui.widgets.table.columns import EMPTY, Cell, TableColumn
from profviewer.model.table import NONE, Bools, Floats
from profviewer.text import format_percent, format_weight


def through(column: TableColumn, rows: Sequence[int], title: str | None = None) -> TableColumn:
    """Show a column in another order, in which NONE is a gap, as aligning two listings needs."""
    cell, tip = column.cell, column.tooltip
    return dataclasses.replace(
        column,
        title=column.title if title is None else title,
        cell=lambda row: EMPTY if rows[row] == NONE else cell(rows[row]),
        tooltip=tip and (lambda row: "" if rows[row] == NONE else tip(rows[row])),
        paint=None,
    )


def heat_cell(text: str, weight: float, scale: float) -> Cell:
    """A weight with heat and a bar, which is full at `scale`."""
    share = min(abs(weight) / (scale or 1.0), 1.0)
    return Cell(text, heat=share, bar=share) if weight else EMPTY


def heat_column(
    title: str,
    weights: Floats,
    unit: str,
    denominator: float,
    scale: float | None = None,
    own: Bools | None = None,
) -> TableColumn:
    """Weights with heat and bars. `scale` is the weight of a full bar; by default the largest.

    Rows that are not `own` get a dim number only, so that a caller's total sets no scale.
    """
    largest = float(np.abs(weights).max(initial=0))
    full = scale or float(np.abs(weights if own is None else weights[own]).max(initial=0))

    def cell(row: int) -> Cell:
        value = weights.item(row)
        if value and own is not None and not own[row]:
            return Cell(format_weight(value, unit), style="dim")
        return heat_cell(format_weight(value, unit), value, full)

    def tip(row: int) -> str:
        value, whole = weights.item(row), format_weight(denominator, unit)
        share = f"{format_percent(value, denominator)} of {whole} {unit}"
        return tooltip(f"{title}: {value:,.12g} {unit}", share) if value else ""

    header = title if unit == "samples" else f"{title} ({unit})"
    chars = max(len(header), len(format_weight(-largest, unit)), 5)
    return TableColumn(
        header, cell, chars, right=True, tooltip=tip, description=f"{title} weight, in {unit}"
    )
