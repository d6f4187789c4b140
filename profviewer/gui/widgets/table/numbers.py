"""Columns of numbers that are computed for many items at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from profviewer.gui.widgets.table.columns import EMPTY, Cell, TableColumn, of_metric
from profviewer.model.metric import Metric
from profviewer.model.table import Floats, Ints
from profviewer.text import format_percent, format_weight

ValuesOf = Callable[[Ints], Floats]
"""Gives a number for each item. It may run on a worker."""


def number_column(
    key: str,
    title: str,
    values: ValuesOf,
    text: Callable[[int, float], str],
    width: str,
    *,
    style: Callable[[int], str | None] | None = None,
    full_bar: float = 0,
    sort_values: ValuesOf | None = None,
) -> TableColumn:
    """`text` formats an item's value, and `full_bar` is the value whose bar fills the cell.

    A negative item stands for a row without numbers.
    """
    known: dict[int, float] = {}

    def prefetch(items: Sequence[int]) -> None:
        if missing := [item for item in items if item >= 0 and item not in known]:
            known.update(zip(missing, values(np.array(missing)).tolist(), strict=True))

    def cell(item: int) -> Cell:
        if item < 0:
            return EMPTY
        if item not in known:
            prefetch([item])
        shown = text(item, known[item])
        usual = "dim" if shown == "—" else "text"
        bar = min(abs(known[item] / full_bar), 1) if full_bar else 0
        return Cell(shown, (style and style(item)) or usual, bar)

    def sizes(items: Ints) -> Floats:
        # Without the sign, so that what frees the most memory leads like what allocates the most.
        return np.abs(values(items))

    return TableColumn(
        title,
        cell,
        width,
        right=True,
        key=key,
        descending=True,
        sort_values=sort_values or sizes,
        prefetch=prefetch,
    )


def weight_column(
    key: str,
    name: str,
    values: ValuesOf,
    metric: Metric,
    whole: float,
    sort_values: ValuesOf | None = None,
) -> TableColumn:
    """Weights of a metric, none of which is larger than `whole`."""
    unit = metric.unit
    column = number_column(
        key,
        name,
        values,
        lambda _, value: format_weight(value, unit),
        format_weight(-whole, unit),
        sort_values=sort_values,
    )
    return of_metric(column, metric.label, unit)


def share_column(
    key: str, values: ValuesOf, whole: float, sort_values: ValuesOf | None = None
) -> TableColumn:
    """Percentages of `whole`, with bars."""
    return number_column(
        key,
        "%",
        values,
        lambda _, value: format_percent(value, whole),
        "100.0%",
        full_bar=whole,
        sort_values=sort_values,
    )
