"""The sidebar's lines. Made on a worker."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from profviewer.analysis.arrays import sum_by
from profviewer.analysis.lists.calls import call_counts
from profviewer.analysis.lists.details import (
    CategoryShare,
    NodeDetails,
    Traced,
    category_shares,
    hottest_functions,
    node_details,
)
from profviewer.analysis.owners.coloring import coloring
from profviewer.analysis.query import FuncKey
from profviewer.analysis.tree.nodes import ROOT
from profviewer.analysis.view import View
from profviewer.frozen import frozen
from profviewer.gui.panes.functions.colors import func_colors
from profviewer.gui.panes.tree.content import shown_function, whereabouts
from profviewer.gui.widgets.amounts import share_text
from profviewer.gui.widgets.labels import tooltip
from profviewer.model.table import Ints
from profviewer.text import (
    cut_end,
    format_duration,
    format_percent,
    format_weight,
    plain_number,
    printable,
)

_HOTTEST, _THREADS, _LONGEST_LABEL = 5, 8, 22


@frozen()
class Fact:
    """One line of the sidebar."""

    kind: str  # "heading", "figure", "part" (of the figure above), "place" or "function"
    label: str
    value: str = ""
    percent: str = ""
    share: float = 0  # of its bar
    color: str | None = None
    tooltip: str = ""
    func: FuncKey | None = None
    full: str = ""  # what Ctrl+C copies, if not the line as it is shown

    @property
    def text(self) -> str:
        return "  ".join(filter(None, (self.label, self.value, self.percent)))


def sidebar_facts(view: View, node: int) -> list[Fact]:
    facts = list(_hottest(view))
    if node == ROOT:
        shares = category_shares(view, np.flatnonzero(view.counted))
        owners = _owners(view, np.arange(len(view.tip_weights)))
        return [*facts, *owners, *_categories(view, shares, "Categories of all samples")]
    details, func = node_details(view, view.tree, node), view.tree.nodes.func.item(node)
    name = view.profile.func_name(func)
    shown = shown_function(view.profile, func)
    facts.append(Fact("heading", shown, _label(view), tooltip=tooltip(name), full=name))
    facts += _weights(view, details)
    if (counts := call_counts(view)) is not None:
        tip = tooltip("Calls", "Of the function from anywhere, recursive ones included.")
        facts.append(Fact("figure", "Calls", percent=format_weight(counts.item(func)), tooltip=tip))
    if details.traced is not None:
        facts += _traced(view, details.traced)
    for label, text in whereabouts(view.profile, func):
        facts.append(Fact("place", label, printable(text[:2000]), tooltip=tooltip(text), full=text))
    facts += _owners(view, view.tree.tips(node))
    return [*facts, *_categories(view, details.categories, "Categories")]


def _label(view: View) -> str:
    return cut_end(printable(view.metric.label), _LONGEST_LABEL)


def _figure(
    view: View, kind: str, label: str, weight: float, note: str = "", color: str | None = None
) -> Fact:
    whole, unit = view.denominator, view.unit
    return Fact(
        kind,
        printable(label),
        format_weight(weight, unit),
        format_percent(weight, whole),
        weight / whole if whole else 0,
        color,
        tooltip(label, share_text(weight, whole, view.metric) if weight else "None", note),
    )


def _hottest(view: View) -> Iterator[Fact]:
    note = "Self weight, with what is inlined into the function. Idle samples are left out."
    inlines = view.engine.cached("has inlines", lambda: view.profile.frames.inline_depth.any())
    measure = "self + inlined" if inlines and not view.query.fold_inlines else "self"
    yield Fact("heading", "Hottest", measure, tooltip=tooltip("Hottest functions", note))
    profile, color = view.profile, func_colors(view)
    for func, (weight, _) in hottest_functions(view, _HOTTEST).as_dict().items():
        name = profile.func_name(func)
        figure = _figure(view, "function", name, weight, note)
        yield Fact(
            "function",
            shown_function(profile, func),
            percent=figure.percent,
            share=figure.share,
            color=color(func),
            tooltip=figure.tooltip,
            func=view.funcs.key(func),
            full=name,
        )


def _weights(view: View, details: NodeDetails) -> Iterator[Fact]:
    everywhere = "The function wherever it is called, as in the function list."
    if view.profile.lacks_stacks:
        yield _figure(view, "figure", "Total", details.func_total, everywhere)
        yield _figure(view, "figure", "Self", details.func_self, everywhere)
        return
    for label, note, here, anywhere in (
        ("Total", "This call and everything it calls.", details.total, details.func_total),
        ("Self", "This call alone.", details.self, details.func_self),
    ):
        yield _figure(view, "figure", label, here, note)
        if plain_number(here) != plain_number(anywhere):
            yield _figure(view, "part", "all calls", anywhere, everywhere)


def _traced(view: View, traced: Traced) -> Iterator[Fact]:
    waits = "Time off the CPU is left out."
    if not traced.on_cpu:
        waits = "The file does not say when the thread waited, so waits count too."

    def duration(kind: str, label: str, time: float) -> Fact:
        exact = f"{round(time, 6):,} ms"
        tip = tooltip(
            label, exact, "By real sample times: each lasts until its thread's next.", waits
        )
        shown = format_duration(time) if time else "—"
        return Fact(kind, printable(label), percent=shown, tooltip=tip)

    yield duration("figure", "Traced running" if traced.on_cpu else "Traced total", traced.total)
    if len(view.samples.threads) > 1:
        for index, time in traced.threads[:_THREADS]:
            thread = view.profile.threads[index]
            yield duration("part", f"{thread.name} ({thread.tid})", time)
        if rest := traced.threads[_THREADS:]:
            yield duration("part", f"{len(rest):,} more", sum(time for _, time in rest))
    yield duration("figure", "Traced self", traced.self)


def _owners(view: View, tips: Ints) -> Iterator[Fact]:
    """Split the weight of these tips by whose code they end in, if that is what colours say."""
    colors = coloring(view.profile, view.query.colors)
    if colors.of_func is None:
        return
    owner = colors.of_func[view.nodes.tip_label[tips]]
    weights = sum_by(owner, view.tip_weights[tips], len(colors.entries))
    yield Fact("heading", "Whose code", _label(view))
    for at in np.argsort(-np.abs(weights), kind="stable")[: np.count_nonzero(weights)].tolist():
        entry = colors.entries[at]
        yield _figure(view, "figure", entry.name, weights.item(at), color=entry.color)


def _categories(view: View, shares: list[CategoryShare], title: str) -> Iterator[Fact]:
    is_colored = coloring(view.profile, view.query.colors).by == "category"
    yield Fact("heading", title, _label(view))
    for share in shares:
        category = view.profile.categories[share.category]
        color = category.color if is_colored else None
        yield _figure(view, "figure", category.name, share.weight, color=color)
        # The first subcategory is the catch-all, which says nothing when it is alone.
        if any(subcategory for subcategory, _ in share.subcategories):
            for subcategory, weight in share.subcategories:
                yield _figure(view, "part", category.subcategories[subcategory], weight)
