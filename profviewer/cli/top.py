"""`profviewer top`."""

from __future__ import annotations

import argparse

from profviewer.cli.options import add_text_command_arguments, note_coverage, opened, row_limit
from profviewer.cli.output import print_json, print_page

_DEFAULT_ROWS = 30

add_arguments = add_text_command_arguments


def run(arguments: argparse.Namespace) -> int:
    with opened(arguments) as (_, view):
        note_coverage(arguments, view)
        from profviewer.report.top import top_report, write_top

        limit = row_limit(arguments, _DEFAULT_ROWS)
        if arguments.json:
            print_json(top_report(view, limit))
        else:
            print_page(write_top, view, limit)
    return 0
