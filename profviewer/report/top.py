"""The answer of `top`: functions by self weight."""

from __future__ import annotations

from collections import Counter

import numpy as np

from profviewer.analysis.lists.calls import CallPairs, call_counts, call_pairs
from profviewer.analysis.short_names import terminal_names
from profviewer.analysis.view import View
from profviewer.model.table import distinct_values
from profviewer.report.page import Report, TextPage
from profviewer.report.totals import NO_SAMPLES, totals_report
from profviewer.symbols.sources.recorded import file_name
from profviewer.text import cut_start, format_percent, format_weight, plain_number

_LONGEST_RESOURCE = 28
_NEIGHBOURS = {"callers": "  called by ", "callees": "  calls "}


def top_report(view: View, limit: int | None = None) -> Report:
    profile, listed = view.profile, view.functions.by_self()
    libs = _libs_of_funcs(view)
    rows = zip(
        listed.label[:limit].tolist(), listed.self.tolist(), listed.total.tolist(), strict=False
    )
    functions = [
        {
            "name": profile.func_name(func),
            "self": plain_number(self_weight),
            "total": plain_number(total),
            "resource": profile.func_resource(func),
            "libs": libs.get(func, []),
        }
        for func, self_weight, total in rows
    ]
    funcs, counts, pairs = listed.label[:limit].tolist(), call_counts(view), call_pairs(view)
    if counts is not None:
        for func, function in zip(funcs, functions, strict=True):
            function["calls"] = plain_number(counts.item(func))
    if pairs is not None:
        _add_neighbours(view, dict(zip(funcs, functions, strict=True)), pairs)
    return {**totals_report(view), "functions": functions}


def _add_neighbours(view: View, functions: dict[int, Report], pairs: CallPairs) -> None:
    for function in functions.values():
        function.update(callers=[], callees=[])
    order = np.argsort(-np.abs(pairs.cost), kind="stable")
    for caller, callee, cost, calls in zip(*(c[order].tolist() for c in pairs), strict=True):
        for func, key, other in ((callee, "callers", caller), (caller, "callees", callee)):
            if func in functions:
                functions[func][key].append(
                    {
                        "name": view.profile.func_name(other),
                        "resource": view.profile.func_resource(other),
                        "calls": plain_number(calls),
                        "total": plain_number(cost),
                    }
                )


def write_top(
    page: TextPage, view: View, limit: int | None, calls: bool = False, whole_names: bool = False
) -> None:
    """`calls` lists each function's callers and callees under it."""
    report = top_report(view, limit)
    if not report["functions"]:
        page.paragraph(NO_SAMPLES)
        return
    unit, label, whole = view.unit, view.metric.label, view.denominator
    is_counted = "calls" in report["functions"][0]

    shorten = terminal_names(view.profile, whole=whole_names)
    places = _places_of_namesakes(view, view.functions.by_self().label[:limit].tolist())

    def row(function: Report, rank: str = "", mark: str = "", place: str = "") -> tuple[str, ...]:
        own = function.get("self")
        return (
            rank,
            "" if own is None else format_weight(own, unit),
            "" if own is None else format_percent(own, whole),
            format_weight(function["total"], unit),
            format_percent(function["total"], whole),
            *([format_weight(function["calls"])] if is_counted else []),
            cut_start(function["resource"] or "", _LONGEST_RESOURCE),
            mark + shorten(function["name"]) + place,
        )

    rows = []
    for rank, (function, place) in enumerate(zip(report["functions"], places, strict=True), 1):
        rows.append(row(function, str(rank), place=place))
        for key, mark in _NEIGHBOURS.items() if calls else ():
            rows += [row(other, mark=mark) for other in function[key]]
    header = ("#", f"Self ({label})", "%", f"Total ({label})", "%", *["Calls"] * is_counted)
    page.listing([(*header, "Resource", "Function"), *rows], ">" * len(header) + "<<")
    page.omitted(len(view.functions) - len(report["functions"]))


def _places_of_namesakes(view: View, funcs: list[int]) -> list[str]:
    """Return what follows each name: its file and line, if its row would look like another."""
    keys = list(map(view.funcs.key, funcs))
    uses = Counter((key.name, key.resource) for key in keys)
    return [
        f"  {file_name(key.file)}{f':{key.line}' if key.line else ''}"
        if key.file and uses[key.name, key.resource] > 1
        else ""
        for key in keys
    ]


def _libs_of_funcs(view: View) -> dict[int, list[str]]:
    frames, all_libs = view.profile.frames, view.profile.libs
    pairs = distinct_values((frames.func.astype(np.int64) << 32 | frames.lib)[frames.lib >= 0])
    libs: dict[int, list[str]] = {}
    for func, lib in zip((pairs >> 32).tolist(), (pairs & 0xFFFFFFFF).tolist(), strict=True):
        libs.setdefault(func, []).append(all_libs[lib].name)
    return libs
