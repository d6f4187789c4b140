"""The rows of a table of functions or groups. Made and sorted on a worker."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Sequence

import numpy as np

from profviewer.analysis.beside.figures import Figure, WeighedFigure, Weigher, weigh_figures
from profviewer.analysis.lists.groups import GROUPINGS, group_weights
from profviewer.analysis.owners.coloring import COLORINGS, coloring
from profviewer.analysis.tree.labels import Weights
from profviewer.analysis.view import View
from profviewer.frozen import frozen
from profviewer.gui.panes.functions.colors import func_colors
from profviewer.gui.panes.tree.content import matched_funcs, origin, shown_function, whereabouts
from profviewer.gui.panes.tree.painting import shown_name
from profviewer.gui.widgets.amounts import share_text
from profviewer.gui.widgets.labels import tooltip
from profviewer.gui.widgets.table.columns import Cell, SortOrder, TableColumn, by_text
from profviewer.gui.widgets.table.figures import figure_column
from profviewer.gui.widgets.table.numbers import number_column, share_column, weight_column
from profviewer.model.table import NONE, Bools, Floats, Ints
from profviewer.report.export import Rows, weight_cells, weight_headers
from profviewer.text import format_weight, printable

# The columns' keys.
TOTAL, TOTAL_SHARE, SELF, SELF_SHARE, NAME = "total", "total share", "self", "self share", "name"
_CALLS = "calls"


@frozen(eq=False)
class WeightListing:
    """Functions or groups with their weights. The items of its table are the weights' labels."""

    view: View
    weights: Weights
    title: str  # of the name column
    name: Callable[[int], str]  # of a label
    color: Callable[[int], str | None]  # the name of a category's colour
    by: str | None = None  # a key of GROUPINGS; None if the labels are functions
    matches: Bools | None = None
    beside: Sequence[WeighedFigure] = ()
    calls: Floats | None = None  # by label

    @property
    def has_totals(self) -> bool:
        """Pairs of caller and callee do not tell how long a group was on the stack."""
        return not (self.by and self.view.profile.lacks_stacks)

    def with_figures(
        self, figures: Sequence[Figure], weigh: Callable[[View], Weights]
    ) -> WeightListing:
        """Add columns, and rows for what only their metrics sampled. Call it before sorting."""
        if not figures:
            return self
        weigh = functools.cache(weigh)
        labels = functools.reduce(
            np.union1d, (weigh(f.view).label for f in figures), self.weights.label
        )

        def prepare(view: View) -> Weigher:
            return weigh(view).at(np.arange(labels.max(initial=0) + 1)).take

        beside = weigh_figures(figures, prepare)
        return dataclasses.replace(self, weights=self.weights.at(labels), beside=beside)

    def sorted(self, order: SortOrder) -> WeightListing:
        labels = order.sort(self.columns(), np.sort(self.weights.label))
        return dataclasses.replace(self, weights=self.weights.take(self._row_by_label[labels]))

    def columns(self) -> list[TableColumn]:
        metric, whole = self.view.metric, self.view.denominator

        def totals(labels: Ints) -> Floats:
            return self.weights.total[self._row_by_label[labels]]

        def selfs(labels: Ints) -> Floats:
            return self.weights.self[self._row_by_label[labels]]

        def by_total(labels: Ints) -> Floats:
            return np.abs([selfs(labels), totals(labels)])

        def by_self(labels: Ints) -> Floats:
            return by_total(labels)[::-1]

        by_name = by_text(self.name)
        total_columns = [
            weight_column(TOTAL, "Total", totals, metric, whole, by_total),
            share_column(TOTAL_SHARE, totals, whole, by_total),
        ]
        return [
            *(total_columns if self.has_totals else ()),
            weight_column(SELF, "Self", selfs, metric, whole, by_self),
            share_column(SELF_SHARE, selfs, whole, by_self),
            *self._calls_columns(),
            *map(figure_column, self.beside),
            TableColumn(
                self.title, self._name_cell, 0, stretches=True, key=NAME, sort_values=by_name
            ),
        ]

    def _calls_columns(self) -> list[TableColumn]:
        if (calls := self.calls) is None:
            return []
        widest = format_weight(calls.max(initial=0))
        return [number_column(_CALLS, "Calls", calls.take, lambda _, n: format_weight(n), widest)]

    def row_of(self, label: int | None) -> int:
        rows = np.flatnonzero(self.weights.label == label)
        return rows.item(0) if len(rows) else NONE

    def tooltip(self, label: int) -> str:
        view, row = self.view, self.row_of(label)
        places = [] if self.by else whereabouts(view.profile, label)
        total, own = self.weights.total.item(row), self.weights.self.item(row)
        return tooltip(
            self.name(label),
            f"Total: {share_text(total, view.denominator, view.metric)}" * self.has_totals,
            f"Self: {share_text(own, view.denominator, view.metric)}"
            * bool(own or self.calls is None),
            *(f"{what}: {text}" for what, text in places),
        )

    def table(self) -> Rows:
        view = self.view
        places = () if self.by else ("Resource", "File", "Line")
        titles = (each.figure.title for each in self.beside)
        first = 0 if self.has_totals else 2  # the total and its share come first
        counted = () if self.calls is None else (self.calls,)
        yield (
            self.title,
            *weight_headers(view)[first:],
            *("Calls" for _ in counted),
            *titles,
            *places,
        )
        beside = [each.values(self.weights.label).tolist() for each in self.beside]
        for row, (label, (own, total)) in enumerate(self.weights.as_dict().items()):
            key = None if self.by else view.funcs.key(label)
            place = (key.resource, key.file, key.line) if key else ()
            yield (
                self.name(label),
                *weight_cells(view, total, own)[first:],
                *(each.item(label) for each in counted),
                *(each[row] for each in beside),
                *place,
            )

    @functools.cached_property
    def _row_by_label(self) -> Ints:
        rows = np.zeros(self.weights.label.max(initial=0) + 1, np.intp)
        rows[self.weights.label] = np.arange(len(self.weights))
        return rows

    def _name_cell(self, label: int) -> Cell:
        name, swatch = self.name(label), self.color(label)
        if self.by:
            return Cell(printable(name), swatch=swatch)
        text = shown_function(self.view.profile, label)
        note = shown_name(origin(self.view.profile, label))
        found = self.matches is not None and self.matches[label]
        return Cell(text, marked=[(0, len(text))] if found else (), swatch=swatch, note=note)


def function_listing(
    view: View, weights: Weights, title: str, calls: Floats | None = None
) -> WeightListing:
    return WeightListing(
        view,
        weights,
        title,
        view.profile.func_name,
        func_colors(view),
        matches=matched_funcs(view),
        calls=calls,
    )


def group_listing(view: View, by: str) -> WeightListing:
    names, weights = group_weights(view, by)
    entries = coloring(view.profile, by).entries if by in COLORINGS else ()
    colors = {each.name: each.color for each in entries}
    return WeightListing(
        view, weights, GROUPINGS[by], names.__getitem__, lambda at: colors.get(names[at]), by
    )
