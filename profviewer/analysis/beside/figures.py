"""Which figures can stand beside a view's weights, and their values.

Each comes from the View that choosing its metric would give, so the two always agree.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from profviewer.analysis.beside.ratios import LEAST_SAMPLES, RATIOS, Ratio
from profviewer.analysis.tree.labels import Weights
from profviewer.analysis.view import View
from profviewer.analysis.weights.recorded import PREFIX, other_metric_names
from profviewer.errors import ProfileError
from profviewer.frozen import frozen
from profviewer.model.metric import CALLS, Metric
from profviewer.model.table import Floats, Ints

Weigher = Callable[[Ints], Weights]
"""Gives the weights of a table's items, in their order."""


@frozen(eq=False)
class Figure:
    """The total or the self of another metric, or the ratio of two."""

    part: str  # "total" or "self"
    view: View  # under the metric; for a ratio, under the one above the line
    ratio: Ratio | None = None
    under: View | None = None

    @property
    def name(self) -> str:
        return self.ratio.title if self.ratio else self.view.metric.name

    @property
    def key(self) -> str:
        """Names it in settings and in the order of a table."""
        return f"{self.part} {'ratio' if self.ratio else 'of'} {self.name}"

    @property
    def title(self) -> str:
        return f"{self.part.title()} ({self.name if self.ratio else self.view.metric.label})"


@frozen()
class FigureChoice:
    """Which figures one kind of table shows."""

    part: str  # what it shows unless the user says otherwise, of every ratio and a few metrics
    room: int  # how many metrics that is
    chosen: Mapping[str, bool]  # what the user said, by `Figure.key`

    def among(self, figures: Sequence[Figure]) -> list[Figure]:
        usual = [figure for figure in figures if figure.part == self.part]
        metrics = [figure for figure in usual if not figure.ratio][: self.room]
        usual = [figure for figure in usual if figure.ratio or figure in metrics]
        return [figure for figure in figures if self.chosen.get(figure.key, figure in usual)]


@frozen(eq=False)
class WeighedFigure:
    """A figure, with its value for any items of one table. A ratio is NaN where it is unsure."""

    figure: Figure
    values: Callable[[Ints], Floats]


def figures_of(view: View) -> list[Figure]:
    """List what can stand beside the view's own weights; nothing if there is only one metric."""
    views = _recorded_views(view)
    parts = ("total", "self")
    others = [each for each in views.values() if each is not view]
    figures = [Figure(part, each) for each in others for part in parts]
    events = {name: each for name, each in views.items() if _events_per_weight(each.metric)}
    for ratio in RATIOS:
        over, under = (
            next(filter(None, map(events.get, names)), None) for names in (ratio.over, ratio.under)
        )
        if over and under:
            figures += [Figure(part, over, ratio, under) for part in parts]
    return figures


def weigh_figures(
    figures: Sequence[Figure], prepare: Callable[[View], Weigher]
) -> list[WeighedFigure]:
    """`prepare` does the slow part of weighing a table's items under one view."""
    weigher = functools.cache(prepare)
    counter = functools.cache(lambda view: prepare(_counting(view)))

    def weighed(figure: Figure) -> WeighedFigure:
        def part(weigh: Weigher, items: Ints) -> Floats:
            return weigh(items).total if figure.part == "total" else weigh(items).self

        if figure.under is None:
            return WeighedFigure(figure, functools.partial(part, weigher(figure.view)))
        pair = (figure.view, figure.under)
        amounts, counts = [*map(weigher, pair)], [*map(counter, pair)]
        scale = _events_per_weight(pair[0].metric) / _events_per_weight(pair[1].metric)

        def ratios(items: Ints) -> Floats:
            over, under = (part(each, items) for each in amounts)
            sure = np.minimum(*(part(each, items) for each in counts)) >= LEAST_SAMPLES
            unsure = np.full(len(items), np.nan)
            return np.divide(over * scale, under, out=unsure, where=sure & (under > 0))

        return WeighedFigure(figure, ratios)

    return [*map(weighed, figures)]


def _recorded_views(view: View) -> dict[str, View]:
    """Return the view under each metric that its threads recorded, by the metric's name."""
    threads, query = view.profile.threads, view.query
    if not view.engine.cached("has other metrics", lambda: bool(other_metric_names(threads))):
        return {}
    chosen = [threads[index] for index in query.threads]
    default = ["samples"] if any(len(thread.samples) for thread in chosen) else []
    views = {}
    for weight in [*default, *(PREFIX + name for name in other_metric_names(chosen))]:
        other = view.with_query(query.replace(weight=weight))
        # Threads whose units do not add up have no figure.
        with contextlib.suppress(ProfileError):
            name = other.metric.name
            if other.metric == CALLS:  # the function list has a column for them
                continue
            views[name] = view if weight == query.weight or other.metric == view.metric else other
    return views


def _events_per_weight(metric: Metric) -> float:
    """Return 0 if the weights do not tell how many events there were."""
    if metric.unit == "events":
        return 1.0
    return (metric.period or 0) if (metric.unit, metric.period_unit) == ("samples", "events") else 0


def _counting(view: View) -> View:
    """Weigh by the number of samples. A row that sums an unknown number counts as one."""
    if view.unit == "samples" and not view.metric.summed:
        return view
    return view.reweighted((view.samples.weight != 0).astype(np.float64))
