"""`profviewer diff`."""

from __future__ import annotations

import argparse
import contextlib
import math
import os
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from profviewer.cli import options
from profviewer.cli.output import note, print_json, terminal_progress, warn
from profviewer.diff.run_warnings import merged_warnings
from profviewer.errors import ProfileError
from profviewer.report.page import json_text
from profviewer.system.storage import refuse_input

if TYPE_CHECKING:
    from profviewer.diff.comparison import Comparison
    from profviewer.diff.difference import Difference
    from profviewer.diff.saved.choices import Choices


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    options.add_sides(parser)
    add(
        "--save", type=Path, metavar="OUT.pvcmp", help="write the runs, code and source as one file"
    )
    ignore = "do not use the options that a .pvcmp was saved with"
    add("--ignore-saved-options", action="store_true", help=ignore)
    add_answer_options(parser)


def add_answer_options(parser: argparse.ArgumentParser) -> None:
    """Add those that `ab` takes too."""
    add = parser.add_argument
    add("--function", metavar="F", help="add this function's lines and instructions")
    add("--brief", action="store_true", help="fold that code where it is unchanged or cold")
    add("--changed-code", action="store_true", help="list only functions whose code changed")
    add("--markdown", action="store_true", help="print Markdown, as for a pull request")
    add("--html", type=Path, metavar="OUT.html", help="also write one page to hand over")
    add(
        "--fail-over",
        type=_percent,
        metavar="PERCENT",
        help="exit with 1 if the total or a function is slower by over this share of the base",
    )
    undecided = "with --fail-over: exit with 3 if a regression of that size cannot be ruled out"
    add("--fail-undecided", action="store_true", help=undecided)
    add("--share", action="store_true", help="compare shares of each run's total, not time")
    add(
        "--drift",
        type=_percent,
        metavar="PERCENT",
        help="how much the machine's speed may differ between unpaired runs (default: 25)",
    )
    for side in ("base", "new"):
        span = f"--range, for the {side} side alone"
        add(f"--{side}-range", type=options.seconds_range, metavar="A:B", help=span)
    options.add_output_options(parser)
    options.add_names_option(parser)
    options.add_filter_options(parser)
    options.add_open_options(parser)


def check_answer_options(arguments: argparse.Namespace) -> None:
    if arguments.json and arguments.markdown:
        raise ProfileError("choose one of --json and --markdown")
    if arguments.fail_undecided and arguments.fail_over is None:
        raise ProfileError("--fail-undecided needs --fail-over, to say what size must be ruled out")


def check_html(arguments: argparse.Namespace, saving_to: Path | None) -> None:
    """Fail before the slow work."""
    if arguments.html is None:
        return
    from profviewer.record.outputs import check_writable

    if str(arguments.html) == "-":
        raise ProfileError("--html needs a file's name: standard output has the usual answer")
    check_writable(arguments.html, "--html")
    if saving_to and os.path.realpath(saving_to) == os.path.realpath(arguments.html):
        raise ProfileError(f"{saving_to}: the page and the saved comparison need two names")


def run(arguments: argparse.Namespace) -> int:
    check_answer_options(arguments)
    saved, output = options.saved_comparison(arguments), arguments.save
    check_html(arguments, output)
    if saved and not output:
        return answer_saved(saved, arguments, not arguments.ignore_saved_options)
    if output:
        _check_output(output, [saved] if saved else [*chain(*options.sides(arguments))])
    from profviewer.diff.opening import open_comparison
    from profviewer.system.heap import use_huge_pages

    use_huge_pages()
    if saved:
        comparison, chosen = _open_saved(saved, arguments, not arguments.ignore_saved_options)
    else:
        with terminal_progress() as progress:
            opening = options.open_options(arguments)
            comparison = open_comparison(*options.sides(arguments), opening, progress)
        chosen = choices(arguments)
    with contextlib.closing(comparison):
        difference = difference_of(comparison, chosen)
        if output:
            _save(comparison, chosen, output)
        return _answer(comparison, difference, arguments)


def answer_saved(path: Path, arguments: argparse.Namespace, with_its_options: bool = False) -> int:
    comparison, chosen = _open_saved(path, arguments, with_its_options)
    with contextlib.closing(comparison):
        return _answer(comparison, difference_of(comparison, chosen), arguments)


def choices(arguments: argparse.Namespace) -> Choices:
    from profviewer.diff.saved.choices import Choices

    ranges = arguments.base_range, arguments.new_range
    return Choices(options.filters(arguments), *ranges, arguments.share, arguments.drift)


def difference_of(comparison: Comparison, chosen: Choices) -> Difference:
    from profviewer.report.comparison import select

    return comparison.difference(*select(comparison, **vars(chosen)))


def by_language(comparison: Comparison, difference: Difference) -> Difference | None:
    """An interpreter's own functions say nothing of which of the program's got slower."""
    query = difference.view.query
    if query.only == "all" and comparison.hidden_language:
        return comparison.difference(query.replace(only="js"), difference.scope)
    return None


def _open_saved(
    path: Path, arguments: argparse.Namespace, with_its_options: bool
) -> tuple[Comparison, Choices]:
    from profviewer.diff.saved.reading import open_saved

    with terminal_progress() as progress:
        comparison, saved = open_saved(path, options.open_options(arguments), progress)
    if not (with_its_options and saved.to_json()):
        return comparison, choices(arguments)
    listed = ", ".join(f"{name}={json_text(value)}" for name, value in saved.to_json().items())
    note(f"{path.name} was saved with {listed}; --ignore-saved-options leaves that out")
    return comparison, choices(arguments).over(saved)


def _check_output(output: Path, inputs: list[Path]) -> None:
    from profviewer.diff.saved.writing import check_comparison_name

    check_comparison_name(output)
    refuse_input(output, inputs)


def _save(comparison: Comparison, chosen: Choices, output: Path) -> None:
    from profviewer.diff.saved.writing import ComparisonWriter

    writer = ComparisonWriter()
    with terminal_progress() as progress:
        for side, runs in enumerate(comparison.sides):
            for session in runs:
                writer.add(side, session, progress)
        writer.write(output, comparison, chosen, progress)
    # The profiles chose these paths, so the user must see them before sharing the file.
    for file in writer.source_files:
        note(f"packed source: {file}")
    for reason in writer.skipped:
        warn(f"not packed: {reason}")


def _answer(comparison: Comparison, difference: Difference, arguments: argparse.Namespace) -> int:
    from profviewer.diff.causes.ranking import explain
    from profviewer.report.causes import write_causes
    from profviewer.report.comparison import code_report, diff_report, find_function
    from profviewer.report.comparison_pages import write_code, write_difference
    from profviewer.report.page import MarkdownPage, TextPage

    for warning in merged_warnings((str(run.path), run.warnings) for run in comparison.runs):
        warn(warning)
    in_language = by_language(comparison, difference)
    only = arguments.changed_code
    func = None if arguments.function is None else find_function(difference, arguments.function)
    if arguments.json:
        limit = options.row_limit(arguments)
        report = diff_report(comparison, difference, limit, arguments.function, changed_code=only)
        if in_language:
            in_its_terms = diff_report(comparison, in_language, limit, changed_code=only)
            report["language_functions"] = in_its_terms["functions"]
            report["causes"] = in_its_terms["causes"]
        print_json(report)
    else:
        page = MarkdownPage() if arguments.markdown else TextPage()
        style = {"changed_code": only, "whole_names": arguments.full_names}
        if in_language:
            # First, since the interpreter's own functions seldom show what changed.
            page.heading(f"By {comparison.hidden_language} function (--only js)")
            write_difference(page, comparison, in_language, arguments.limit, **style)
            page.heading("By all frames")
        write_difference(page, comparison, difference, arguments.limit, **style)
        write_causes(
            page, in_language or difference, explain(comparison, in_language or difference)
        )
        if func is not None:
            code = code_report(comparison, difference, func)
            write_code(page, code, difference.unit, brief=arguments.brief)
        print(page.text(), end="")
    if arguments.html:
        from profviewer.report.html.document import HtmlReport

        html = HtmlReport(comparison, difference, in_language, func, arguments.limit, only)
        with terminal_progress() as progress:
            html.save(arguments.html, progress)
    if arguments.fail_over is None:
        return 0
    from profviewer.cli.gate import exit_status

    judged = [each for each in (in_language, difference) if each]
    return exit_status(comparison, judged, arguments.fail_over, arguments.fail_undecided)


def _percent(text: str) -> float:
    try:
        value = float(text.removesuffix("%"))
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a percentage of 0 or more")
    return value
