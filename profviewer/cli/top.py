"""`profviewer top`."""

from __future__ import annotations

import argparse

from profviewer.cli.options import (
    add_names_option,
    add_text_command_arguments,
    note_coverage,
    opened,
    row_limit,
)
from profviewer.cli.output import print_json, print_page
from profviewer.errors import ProfileError

_DEFAULT_ROWS = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_text_command_arguments(parser)
    add_names_option(parser)
    parser.add_argument(
        "--calls",
        action="store_true",
        help="list each function's callers and callees, for cProfile and callgrind",
    )


def run(arguments: argparse.Namespace) -> int:
    with opened(arguments, needs=["profviewer.report.top"]) as (_, view):
        note_coverage(arguments, view)
        from profviewer.analysis.lists.calls import call_pairs
        from profviewer.report.top import top_report, write_top

        if arguments.calls and call_pairs(view) is None:
            raise ProfileError(
                "--calls needs recorded calls, which no transform or filter has changed; "
                "`profviewer tree --invert` shows the callers in stacks"
            )
        limit = row_limit(arguments, _DEFAULT_ROWS)
        if arguments.json:
            print_json(top_report(view, limit))
        else:
            print_page(write_top, view, limit, arguments.calls, arguments.full_names)
    return 0
