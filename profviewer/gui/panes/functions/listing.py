"""The rows of a table of functions or groups. Made and sorted on a worker."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from profviewer.analysis.engine import structure_of
from profviewer.analysis.lists.groups import GROUPINGS, group_weights
from profviewer.analysis.tree.labels import Weights
from profviewer.analysis.view import View
from profviewer.gui.panes.charts.chart_pane import matched_funcs
from profviewer.gui.panes.charts.node_style import share_text
from profviewer.gui.panes.tree.content import origin, whereabouts
from profviewer.gui.panes.tree.painting import shown_name
from profviewer.gui.widgets.labels import tooltip
from profviewer.model.table import Bools, Ints
from profviewer.report.export import Rows, weight_cells, weight_headers
from profviewer.text import format_percent, format_weight, printable

TOTAL, TOTAL_SHARE, SELF, SELF_SHARE, NAME = COLUMNS = range(5)
Order = tuple[int, bool]  # a column, and whether it descends


@dataclass(frozen=True, eq=False)
class Listing:
    view: View
    weights: Weights
    title: str  # of the name column
    name: Callable[[int], str]  # of a label
    color: Callable[[int], str | None]  # the name of a category's colour
    by: str | None = None  # a key of GROUPINGS; None if the labels are functions
    matches: Bools | None = None

    def sorted(self, order: Order) -> Listing:
        column, descending = order
        weights = self.weights.take(np.argsort(self.weights.label))
        if column == NAME:
            texts = [self.name(label).casefold() for label in weights.label.tolist()]
            by_text = sorted(range(len(texts)), key=texts.__getitem__, reverse=descending)
            rows = np.array(by_text, np.intp)
        else:
            keys = np.abs([weights.self, weights.total]) * (-1 if descending else 1)
            rows = np.lexsort(keys if column < SELF else keys[::-1])
        return dataclasses.replace(self, weights=weights.take(rows))

    def row_of(self, label: int | None) -> int | None:
        rows = np.flatnonzero(self.weights.label == label)
        return int(rows[0]) if len(rows) else None

    def origin(self, label: int) -> str:
        return "" if self.by else shown_name(origin(self.view.profile, label))

    def header(self, column: int) -> str:
        unit = self.view.unit
        return [f"Total ({unit})", "%", f"Self ({unit})", "%", self.title][column]

    def value(self, row: int, column: int) -> float:
        return (self.weights.total if column < SELF else self.weights.self).item(row)

    def text(self, row: int, column: int) -> str:
        label = self.weights.label.item(row)
        if column == NAME:
            return printable(self.name(label)) if self.by else shown_name(self.name(label))
        if column in (TOTAL, SELF):
            return format_weight(self.value(row, column), self.view.unit)
        return format_percent(self.value(row, column), self.view.denominator)

    def tooltip(self, row: int) -> str:
        view, label = self.view, self.weights.label.item(row)
        places = [] if self.by else whereabouts(view.profile, label)
        return tooltip(
            self.name(label),
            f"Total: {share_text(self.value(row, TOTAL), view.denominator, view.unit)}",
            f"Self: {share_text(self.value(row, SELF), view.denominator, view.unit)}",
            *(f"{what}: {text}" for what, text in places),
        )

    def table(self) -> Rows:
        view = self.view
        places = () if self.by else ("Resource", "File", "Line")
        yield (self.title, *weight_headers(view), *places)
        for label, (own, total) in self.weights.as_dict().items():
            key = None if self.by else view.funcs.key(label)
            place = (key.resource, key.file, key.line) if key else ()
            yield (self.name(label), *weight_cells(view, total, own), *place)


def function_listing(view: View, weights: Weights, title: str) -> Listing:
    profile, categories = view.profile, func_categories(view)

    def color(func: int) -> str:
        return profile.categories[categories.item(func)].color

    return Listing(view, weights, title, profile.func_name, color, matches=matched_funcs(view))


def group_listing(view: View, by: str) -> Listing:
    names, weights = group_weights(view, by)
    colors = {each.name: each.color for each in view.profile.categories if by == "category"}
    return Listing(
        view, weights, GROUPINGS[by], names.__getitem__, lambda at: colors.get(names[at]), by
    )


def func_categories(view: View) -> Ints:
    """Return the category of each function's outermost call."""

    def compute() -> Ints:
        categories = np.full(len(view.profile.funcs), view.profile.default_category)
        categories[view.nodes.func[::-1]] = view.nodes.category[::-1]
        return categories

    return view.engine.cached(("func categories", structure_of(view.query)), compute)
