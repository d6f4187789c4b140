"""`profviewer diff`."""

from __future__ import annotations

import argparse
import math
from typing import TYPE_CHECKING

from profviewer.cli import options
from profviewer.cli.output import print_json, report_error, terminal_progress, warn
from profviewer.errors import ProfileError
from profviewer.text import short_name

if TYPE_CHECKING:
    from profviewer.diff.comparison import Comparison
    from profviewer.diff.difference import Difference


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    options.add_sides(parser)
    add("--function", metavar="F", help="add this function's lines and instructions")
    add("--brief", action="store_true", help="fold that code where it is unchanged or cold")
    add("--markdown", action="store_true", help="print Markdown, as for a pull request")
    add(
        "--fail-over",
        type=_percent,
        metavar="PERCENT",
        help="exit with 1 if a function is slower by more than this share of the base's total",
    )
    add("--share", action="store_true", help="compare shares of each run's total, not time")
    add(
        "--drift",
        type=_percent,
        metavar="PERCENT",
        help="how much the machine's speed may differ between the sides (default: 25)",
    )
    for side in ("base", "new"):
        span = f"--range, for the {side} side alone"
        add(f"--{side}-range", type=options.seconds_range, metavar="A:B", help=span)
    options.add_output_options(parser)
    options.add_filter_options(parser)
    options.add_open_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.json and arguments.markdown:
        raise ProfileError("choose one of --json and --markdown")
    base, new = options.sides(arguments)
    from profviewer.diff.opening import open_comparison

    with terminal_progress() as progress:
        comparison = open_comparison(base, new, options.open_options(arguments), progress)
    try:
        for session in comparison.runs:
            for warning in session.warnings:
                warn(f"{session.path}: {warning}")
        return _answer(comparison, arguments)
    finally:
        comparison.close()


def _answer(comparison: Comparison, arguments: argparse.Namespace) -> int:
    from profviewer.report.comparison import code_report, diff_report, find_function, select
    from profviewer.report.comparison_pages import write_code, write_difference
    from profviewer.report.page import MarkdownPage, TextPage

    query, scope = select(
        comparison,
        options.filters(arguments),
        base_range=arguments.base_range,
        new_range=arguments.new_range,
        share=arguments.share,
        drift=arguments.drift,
    )
    difference = comparison.difference(query, scope)
    if arguments.json:
        limit = options.row_limit(arguments)
        print_json(diff_report(comparison, difference, limit, arguments.function))
    else:
        func = None if arguments.function is None else find_function(difference, arguments.function)
        page = MarkdownPage() if arguments.markdown else TextPage()
        write_difference(page, comparison, difference, arguments.limit)
        if func is not None:
            code = code_report(comparison, difference, func)
            write_code(page, code, difference.unit, brief=arguments.brief)
        print(page.text(), end="")
    return 0 if arguments.fail_over is None else _gate(difference, arguments.fail_over)


def _gate(difference: Difference, percent: float) -> int:
    from profviewer.report.summary import why_unjudged

    if cause := why_unjudged(difference, percent):
        raise ProfileError(f"the sides cannot be judged. {cause}")
    funcs = difference.regressions_over(percent)
    if not funcs:
        return 0
    names = [short_name(difference.view.profile.func_name(func)) for func in funcs[:3]]
    more = f" and {len(funcs) - len(names):,} more" if len(funcs) > len(names) else ""
    report_error(f"slower by over {percent:g}% of the base's total: {'; '.join(names)}{more}")
    return 1


def _percent(text: str) -> float:
    try:
        value = float(text.removesuffix("%"))
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a percentage of 0 or more")
    return value
