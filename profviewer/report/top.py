"""The answer of `top`: functions by self weight."""

from __future__ import annotations

import numpy as np

from profviewer.analysis.view import View
from profviewer.report.page import Report, TextPage
from profviewer.report.totals import NO_SAMPLES, totals_report
from profviewer.text import cut_start, format_percent, format_weight, plain_number

_LONGEST_RESOURCE = 28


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
    return {**totals_report(view), "functions": functions}


def write_top(page: TextPage, view: View, limit: int | None) -> None:
    report = top_report(view, limit)
    if not report["functions"]:
        page.paragraph(NO_SAMPLES)
        return
    unit, label, whole = view.unit, view.metric.label, view.denominator
    rows = (
        (
            format_weight(function["self"], unit),
            format_percent(function["self"], whole),
            format_weight(function["total"], unit),
            format_percent(function["total"], whole),
            cut_start(function["resource"] or "", _LONGEST_RESOURCE),
            function["name"],
        )
        for function in report["functions"]
    )
    header = (f"Self ({label})", "%", f"Total ({label})", "%", "Resource", "Function")
    page.listing([header, *rows], ">>>><<")
    page.omitted(len(view.functions) - len(report["functions"]))


def _libs_of_funcs(view: View) -> dict[int, list[str]]:
    frames, all_libs = view.profile.frames, view.profile.libs
    pairs = np.unique((frames.func.astype(np.int64) << 32 | frames.lib)[frames.lib >= 0])
    libs: dict[int, list[str]] = {}
    for func, lib in zip((pairs >> 32).tolist(), (pairs & 0xFFFFFFFF).tolist(), strict=True):
        libs.setdefault(func, []).append(all_libs[lib].name)
    return libs
