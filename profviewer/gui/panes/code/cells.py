"""Columns that suit any listing: weights with heat, and a column in the rows of an alignment."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

import numpy as np

from profviewer.gui.widgets.labels import tooltip
from profviewer.gui.widgets.table.columns import EMPTY, Cell, TableColumn, of_metric
from profviewer.model.metric import Metric
from profviewer.model.table import NONE, Bools, Floats
from profviewer.text import format_percent, format_weight, plain_number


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
    metric: Metric,
    denominator: float,
    scale: float | None = None,
    own: Bools | None = None,
) -> TableColumn:
    """Weights with heat and bars. `scale` is the weight of a full bar; by default the largest.

    Rows that are not `own` get a dim number only, so that a caller's total sets no scale.
    """
    unit, label = metric.unit, metric.label
    largest = float(np.abs(weights).max(initial=0))
    full = scale or float(np.abs(weights if own is None else weights[own]).max(initial=0))

    def cell(row: int) -> Cell:
        value = weights.item(row)
        if value and own is not None and not own[row]:
            return Cell(format_weight(value, unit), style="dim")
        return heat_cell(format_weight(value, unit), value, full)

    def tip(row: int) -> str:
        value, whole = weights.item(row), format_weight(denominator, unit)
        share = f"{format_percent(value, denominator)} of {whole} {label}"
        return tooltip(f"{title}: {plain_number(value):,} {label}", share) if value else ""

    chars = max(len(format_weight(-largest, unit)), 5)
    description = tooltip("", f"{title} weight, in {label}")
    column = TableColumn(title, cell, chars, right=True, tooltip=tip, description=description)
    if label == "samples":
        return column
    # Room is short, so "samples" is said only where they could be taken for the events themselves.
    is_plain = unit == "samples" and (metric.period_unit == "ms" or metric.period == 1)
    column = of_metric(column, label, unit)
    heading = f"{title}\n{column.lines[-1]}" if is_plain else column.heading or column.title
    return dataclasses.replace(column, heading=heading)
