"""The columns of the other metrics and their ratios."""

from __future__ import annotations

import dataclasses
import math

import numpy as np

from profviewer.analysis.beside.figures import WeighedFigure
from profviewer.analysis.beside.ratios import LEAST_SAMPLES
from profviewer.gui.widgets.amounts import share_text
from profviewer.gui.widgets.labels import tooltip
from profviewer.gui.widgets.table.columns import TableColumn, of_metric
from profviewer.gui.widgets.table.numbers import number_column, weight_column
from profviewer.model.table import Floats, Ints


def figure_column(weighed: WeighedFigure) -> TableColumn:
    """Make it on a worker."""
    figure, values = weighed.figure, weighed.values
    title, metric, whole = figure.part.title(), figure.view.metric, figure.view.denominator
    if (ratio := figure.ratio) is None:

        def share(item: int) -> str:
            if item < 0:
                return ""
            return tooltip(f"{title}: {share_text(values(np.array([item])).item(), whole, metric)}")

        column = weight_column(figure.key, title, values, metric, whole)
        return dataclasses.replace(column, tooltip=share)

    def text(_: int, value: float) -> str:
        return "" if math.isnan(value) else ratio.text(value)

    def blanks_lowest(items: Ints) -> Floats:
        return np.nan_to_num(values(items), nan=-1)

    widest = ratio.text(1 if ratio.is_percent else 10)
    column = number_column(figure.key, title, values, text, widest, sort_values=blanks_lowest)
    note = tooltip(ratio.meaning, f"Blank where either event has under {LEAST_SAMPLES} samples")
    return dataclasses.replace(
        of_metric(column, ratio.title), description=note, tooltip=lambda _: note
    )
