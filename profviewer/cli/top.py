"""`profviewer top`."""

from __future__ import annotations

import argparse

from profviewer.cli.options import add_text_command_arguments, opened, row_limit
from profviewer.cli.output import note_no_samples, note_omitted, print_json, print_table
from profviewer.text import format_percent, format_weight

_DEFAULT_ROWS = 30
_LONGEST_RESOURCE = 28

add_arguments = add_text_command_arguments


def run(arguments: argparse.Namespace) -> int:
    with opened(arguments) as (_, view):
        from profviewer.report.profile import top_report

        report = top_report(view, row_limit(arguments, _DEFAULT_ROWS))
    if arguments.json:
        print_json(report)
        return 0
    if not report["functions"]:
        note_no_samples()
        return 0
    unit, whole = view.unit, view.denominator
    rows = (
        (
            format_weight(function["self"], unit),
            format_percent(function["self"], whole),
            format_weight(function["total"], unit),
            format_percent(function["total"], whole),
            _tail(function["resource"] or ""),
            function["name"],
        )
        for function in report["functions"]
    )
    header = (f"Self ({unit})", "%", f"Total ({unit})", "%", "Resource", "Function")
    print_table(header, rows, ">>>><<")
    note_omitted(len(view.functions) - len(report["functions"]))
    return 0


def _tail(resource: str) -> str:
    return (
        resource if len(resource) <= _LONGEST_RESOURCE else "…" + resource[1 - _LONGEST_RESOURCE :]
    )
