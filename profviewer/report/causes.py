"""Whose code changed and the likely causes, as JSON and as text."""

from __future__ import annotations

from typing import Any

from profviewer.analysis.short_names import name_in_prose
from profviewer.diff.causes.cause import Cause
from profviewer.diff.causes.changes import code_changes
from profviewer.diff.causes.matching import CodeChange
from profviewer.diff.causes.ranking import Bystander, Explanation, explain
from profviewer.diff.comparison import Comparison
from profviewer.diff.difference import Difference
from profviewer.model.table import Ints
from profviewer.report.page import Report, TextPage
from profviewer.report.summary import figure
from profviewer.text import cut_end, plain_number

CODE_LABELS = {
    CodeChange.UNKNOWN: "?",
    CodeChange.SAME: "same",
    CodeChange.REALIGNED: "realigned",
    CodeChange.CHANGED: "changed",
}
LIKELIHOOD_LABELS = {"likely": "Likely", "possible": "Possibly", "unlinked": "Also differs"}
_IS_CHANGED = {
    CodeChange.UNKNOWN: None,
    CodeChange.SAME: False,
    CodeChange.REALIGNED: False,
    CodeChange.CHANGED: True,
}
_MOST_IN_FULL, _MOST_LISTED, _MOST_BYSTANDERS, _MOST_EFFECTS = 3, 8, 3, 4
_MOST_LINES, _LONGEST_LINE = 14, 120


def code_columns(comparison: Comparison, difference: Difference, funcs: Ints) -> dict[str, Any]:
    """The keys that each function of the JSON gets."""
    changes = code_changes(comparison, difference, funcs)
    return {
        "code_changed": map(_IS_CHANGED.__getitem__, changes.tolist()),
        "realigned": (changes == CodeChange.REALIGNED).tolist(),
    }


def code_cells(comparison: Comparison, difference: Difference, funcs: list[int]) -> dict[int, str]:
    """A table's column, by func. It is left out if nothing is known."""
    changes = code_changes(comparison, difference, funcs).tolist()
    labels = map(CODE_LABELS.__getitem__, changes)
    return dict(zip(funcs, labels, strict=True)) if any(changes) else {}


def with_changed_code(comparison: Comparison, difference: Difference, funcs: Ints) -> Ints:
    return funcs[code_changes(comparison, difference, funcs) == CodeChange.CHANGED]


def causes_report(comparison: Comparison, difference: Difference) -> Report:
    """The keys that the JSON gets."""
    found, name = explain(comparison, difference), difference.view.profile.func_name
    return {
        "causes": [
            {
                "kind": cause.kind,
                "text": cause.text,
                "file": cause.file,
                "line": cause.line,
                "functions": list(map(name, cause.funcs)),
                "likelihood": cause.likelihood,
                "evidence": cause.evidence,
            }
            for cause in found.causes
        ],
        "slower_unchanged": [
            {
                "name": name(each.func),
                "callers": [{"name": name(f), "delta": plain_number(d)} for f, d in each.callers],
            }
            for each in found.bystanders
        ],
    }


def causes_heading(found: Explanation) -> str:
    return "Why" if found.has_change else "What differs, though nothing changed beyond noise"


def cause_label(found: Explanation, cause: Cause) -> str:
    return LIKELIHOOD_LABELS[cause.likelihood] if found.has_change else "Differs"


def effects_text(difference: Difference, funcs: list[int]) -> str:
    delta = difference.judgement.rows.delta
    listed = [_with_change(difference, func, delta[func]) for func in funcs[:_MOST_EFFECTS]]
    return ", ".join(listed) + f" and {len(funcs) - len(listed)} more" * (len(funcs) > len(listed))


def bystander_text(difference: Difference, each: Bystander) -> str:
    name = name_in_prose(difference.view.profile.func_name(each.func))
    said = f"{name} is slower, but its code is unchanged"
    if each.host_changed:
        said += ", though that of the function around it is not"
    said += ", apart from its alignment." if each.is_realigned else "."
    callers = ", ".join(_with_change(difference, *caller) for caller in each.callers)
    extra = "time" if difference.view.unit in ("ms", "samples") else "cost"
    return f"{said} The extra {extra} came through {callers}." if callers else said


def write_causes(page: TextPage, difference: Difference, found: Explanation) -> None:
    if not found.causes and not found.bystanders:
        return
    page.heading(causes_heading(found))
    for rank, cause in enumerate(found.causes[:_MOST_LISTED]):
        is_in_full = rank == 0 or (rank < _MOST_IN_FULL and cause.likelihood != "unlinked")
        if rank <= _MOST_IN_FULL:
            page.gap()
        page.paragraph(f"{cause_label(found, cause)}: {cause.title}")
        if not is_in_full:
            continue
        if cause.lines:
            lines = [cut_end(line, _LONGEST_LINE) for line in cause.lines[:_MOST_LINES]]
            page.diff(lines + ["…"] * (len(cause.lines) > len(lines)))
        if cause.funcs and found.has_change:
            page.detail(f"Effect: {effects_text(difference, cause.funcs)}.")
        for sentence in cause.evidence:
            page.detail(sentence)
    if (more := len(found.causes) - _MOST_LISTED) > 0:
        page.paragraph(f"… {more:,} more (--json lists them)")
    page.gap()
    for each in found.bystanders[:_MOST_BYSTANDERS]:
        page.paragraph(bystander_text(difference, each))


def _with_change(difference: Difference, func: int, delta: float) -> str:
    name, unit = name_in_prose(difference.view.profile.func_name(func)), difference.unit
    return f"{name} ({figure(delta, unit, signed=True)} {unit})"
