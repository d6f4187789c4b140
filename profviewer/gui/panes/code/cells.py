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

_HUGE = 1e8  # a tenth of a million is then at most 0.1% of the whole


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


def percent_column(column: TableColumn, title: str, weights: Floats, whole: float) -> TableColumn:
    """Turn a `heat_column` into one of shares."""

    def cell(row: int) -> Cell:
        found = column.cell(row)
        return found._replace(text=found.text and format_percent(weights.item(row), whole))

    description = tooltip("", f"{column.title}, as a share of this machine function")
    return dataclasses.replace(
        column, title=f"{title} (%)", heading="", cell=cell, width=6, description=description
    )


def heat_column(
    title: str,
    weights: Floats,
    metric: Metric,
    denominator: float,
    scale: float | None = None,
    own: Bools | None = None,
    *,
    crowded: bool = False,
) -> TableColumn:
    """Weights with heat and bars. `scale` is the weight of a full bar; by default the largest.

    Rows that are not `own` get a dim number only, so that a caller's total sets no scale.
    Huge counts are shown in millions, and so are bytes if the table is `crowded`.
    """
    unit, label = metric.unit, metric.label
    largest = float(np.abs(weights).max(initial=0))
    full = scale or float(np.abs(weights if own is None else weights[own]).max(initial=0))

    in_millions = denominator >= _HUGE and (unit == "events" or (unit == "bytes" and crowded))

    def text(value: float) -> str:
        if not in_millions:
            return format_weight(value, unit)
        return "−" * (value < 0) + (f"{abs(value) / 1e6:,.1f}" if abs(value) >= 5e4 else "<0.1")

    def cell(row: int) -> Cell:
        value = weights.item(row)
        if value and own is not None and not own[row]:
            return Cell(text(value), style="dim")
        return heat_cell(text(value), value, full)

    def tip(row: int) -> str:
        value, whole = weights.item(row), format_weight(denominator, unit)
        share = f"{format_percent(value, denominator)} of {whole} {label}"
        return tooltip(f"{title}: {plain_number(value):,} {label}", share) if value else ""

    chars = max(len(text(-largest)), 5)
    description = tooltip("", f"{title} weight, in {label}")
    column = TableColumn(title, cell, chars, right=True, tooltip=tip, description=description)
    if label == "samples":
        return column
    if in_millions:
        millions = "MB" if unit == "bytes" else "M"
        column = of_metric(
            column, millions if label == "bytes" else f"{metric.name} {millions}", millions
        )
        return dataclasses.replace(column, heading=column.heading or column.title)
    # Room is short, so "samples" is said only where they could be taken for the events themselves.
    is_plain = unit == "samples" and metric.period_unit == "ms"
    column = of_metric(column, label, unit)
    heading = f"{title}\n{column.lines[-1]}" if is_plain else column.heading or column.title
    return dataclasses.replace(column, heading=heading)
