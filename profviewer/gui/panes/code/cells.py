"""What a table of code shows, as plain data. Any listing, or two side by side, can be columns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRect
from PySide6.QtGui import QColor, QPainter

from profviewer.gui.widgets.labels import tooltip
from profviewer.model.table import NONE, Bools, Floats
from profviewer.text import format_percent, format_weight

Span = tuple[int, int, str]
"""A start and an end in a cell's text, and a style of `colors.syntax_color`."""


class Cell(NamedTuple):
    text: str = ""  # one line, already printable
    spans: Sequence[Span] = ()  # ascending and apart
    style: str = "text"  # of the rest of the text
    heat: float = 0.0  # the background: a share, from 0 to 1, of the hottest
    bar: float = 0.0  # the length of a bar, from 0 to 1
    background: QColor | None = None  # instead of heat
    badge: str = ""  # a hint at the right edge
    marked: Sequence[tuple[int, int]] = ()  # stretches of the text with a highlight behind them

    @property
    def plain(self) -> str:
        return f"{self.text}  {self.badge}" if self.badge else self.text


EMPTY = Cell()


@dataclass(frozen=True)
class Column:
    title: str
    cell: Callable[[int], Cell]  # asked for visible rows only; EMPTY is a gap
    chars: int  # its width; for a column that `stretches`, that of its longest text
    right: bool = False
    stretches: bool = False  # it takes the spare width and scrolls sideways; Find searches it
    tip: Callable[[int], str] | None = None  # made by `labels.tooltip`
    description: str = ""  # the header's tooltip
    paint: Callable[[QPainter, QRect, range], None] | None = None
    """Draws over the visible rows, given the first one's rectangle."""


def through(column: Column, rows: Sequence[int], title: str | None = None) -> Column:
    """Show a column in another order, in which NONE is a gap, as aligning two listings needs."""
    cell, tip = column.cell, column.tip
    return Column(
        column.title if title is None else title,
        lambda row: EMPTY if rows[row] == NONE else cell(rows[row]),
        column.chars,
        column.right,
        column.stretches,
        tip and (lambda row: "" if rows[row] == NONE else tip(rows[row])),
        column.description,
    )


def weight_column(
    title: str,
    weights: Floats,
    unit: str,
    denominator: float,
    scale: float | None = None,
    own: Bools | None = None,
) -> Column:
    """Weights with heat and bars. `scale` is the weight of a full bar; by default the largest.

    Rows that are not `own` get a dim number only, so that a caller's total sets no scale.
    """
    largest = float(np.abs(weights).max(initial=0))
    full = scale or float(np.abs(weights if own is None else weights[own]).max(initial=0)) or 1.0

    def cell(row: int) -> Cell:
        value = weights.item(row)
        if value and own is not None and not own[row]:
            return Cell(format_weight(value, unit), style="dim")
        share = min(abs(value) / full, 1.0)
        return Cell(format_weight(value, unit), heat=share, bar=share) if value else EMPTY

    def tip(row: int) -> str:
        value, whole = weights.item(row), format_weight(denominator, unit)
        share = f"{format_percent(value, denominator)} of {whole} {unit}"
        return tooltip(f"{title}: {value:,.12g} {unit}", share) if value else ""

    header = title if unit == "samples" else f"{title} ({unit})"
    chars = max(len(header), len(format_weight(-largest, unit)), 5)
    return Column(
        header, cell, chars, right=True, tip=tip, description=f"{title} weight, in {unit}"
    )
