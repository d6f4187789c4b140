"""What a table shows, as plain data.

Each row shows an *item*: a number that means something to the table's owner, such as a call node,
a function or a line. Columns are functions of the item, so sorting only reorders the items.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRect
from PySide6.QtGui import QColor, QPainter

from profviewer.frozen import frozen
from profviewer.gui.widgets.labels import tooltip as tooltip_text
from profviewer.model.table import Floats, Ints
from profviewer.text import cut_end, printable

_LONGEST_METRIC = 22

TextSpan = tuple[int, int, str]
"""A start and an end in a cell's text, and the style of that part."""


class Cell(NamedTuple):
    """What a column shows for one item."""

    text: str = ""  # one line, already printable
    style: str = "text"  # a name that `Theme.ink` knows
    bar: float = 0.0  # the length of a bar under the text, from 0 to 1
    marked: Sequence[tuple[int, int]] = ()  # stretches of the text with a highlight behind them
    swatch: str | None = None  # the name of a category's colour, shown before the text
    note: str = ""  # dim text after the text, where there is room
    # Only tables of code draw the rest.
    spans: Sequence[TextSpan] = ()  # syntax colours; ascending and apart
    heat: float = 0.0  # the background: a share, from 0 to 1, of the hottest
    background: QColor | None = None  # instead of heat
    badge: str = ""  # a hint at the right edge

    @property
    def plain(self) -> str:
        """The text that is copied, and that a screen reader says."""
        return f"{self.text}  {self.badge}" if self.badge else self.text


EMPTY = Cell()


@frozen()
class TableColumn:
    """One column of any table. It holds no widget, so a worker can make it."""

    title: str
    cell: Callable[[int], Cell]  # of an item; asked for visible rows only
    width: str | int  # the widest text that must fit, or its length in characters
    right: bool = False  # aligned as numbers are
    stretches: bool = False  # it takes the spare width; if none does, the last column takes it
    tooltip: Callable[[int], str] | None = None  # of an item, made by `labels.tooltip`
    description: str = ""  # the header's tooltip
    heading: str = ""  # what the header shows, if not the title; it may have two lines
    key: str = ""  # its name in a SortOrder; without one, a click on its header does nothing
    descending: bool = False  # how the first click on its header sorts
    sort_values: Callable[[Ints], Floats] | None = None
    """What to sort these items by. With several rows, the earlier ones break ties in the last."""
    prefetch: Callable[[Sequence[int]], None] | None = None
    """Computes for many items at once what `cell` would compute for each."""
    paint: Callable[[QPainter, QRect, range], None] | None = None
    """Draws over the visible rows, given the first one's rectangle."""

    @property
    def lines(self) -> list[str]:
        """The header's text."""
        return self.heading.split("\n") if self.heading else [self.title]

    @property
    def chars(self) -> int:
        return self.width if isinstance(self.width, int) else len(self.width)


def of_metric(column: TableColumn, label: str, unit: str = "") -> TableColumn:
    """Add a metric's label to the title. Its name gets a line of its own, which saves width.

    The header shows `unit` beside the title, unless the label has none.
    """
    title = printable(f"{column.title} ({cut_end(label, 200)})")
    if label == unit:
        return dataclasses.replace(column, title=title)
    name = label.removesuffix(f" {unit}") if unit else label
    first = column.title if name == label else f"{column.title} ({unit})"
    return dataclasses.replace(
        column,
        title=title,
        heading=f"{first}\n{cut_end(printable(name), _LONGEST_METRIC)}",
        description=column.description or tooltip_text("", title),
    )


class SortOrder(NamedTuple):
    """How a table is sorted. It names the column, whose place can differ from result to result."""

    key: str
    descending: bool

    def place_in(self, columns: Sequence[TableColumn]) -> int:
        """Return which of the columns sorts: the first, if none has this key."""
        return next((at for at, column in enumerate(columns) if column.key == self.key), 0)

    def after_click(self, column: TableColumn) -> SortOrder:
        """Return the order that a click on a header asks for. A second click reverses it."""
        again = column.key == self.key
        return SortOrder(column.key, not self.descending if again else column.descending)

    def sort(self, columns: Sequence[TableColumn], items: Ints, *groups: Ints) -> Ints:
        """Return the items in this order, within ascending `groups`. Ties keep their order."""
        sort_values = columns[self.place_in(columns)].sort_values
        if sort_values is None or not len(items):
            return items
        values = np.atleast_2d(sort_values(items))
        return items[np.lexsort((*(-values if self.descending else values), *groups))]


def by_text(text: Callable[[int], str]) -> Callable[[Ints], Floats]:
    """Return `sort_values` that put items in the alphabetical order of their text."""

    def ranks(items: Ints) -> Floats:
        distinct, which = np.unique(items, return_inverse=True)
        texts = [text(item).casefold() for item in distinct.tolist()]
        rank = {each: at for at, each in enumerate(sorted(set(texts)))}
        return np.array([rank[each] for each in texts], np.float64)[which]

    return ranks
