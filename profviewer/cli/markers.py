"""`profviewer markers`."""

from __future__ import annotations

import argparse

from profviewer.cli.options import add_text_command_arguments, opened, row_limit
from profviewer.cli.output import print_json, print_page

_DEFAULT_ROWS = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_text_command_arguments(parser)
    parser.epilog = (
        "Here --search looks at markers: their names, categories, types and fields. Commas "
        "mean or, KEY:TEXT looks in one field, and --search=-KEY:TEXT excludes."
    )


def run(arguments: argparse.Namespace) -> int:
    with opened(arguments) as (_, view):
        from profviewer.report.markers import markers_report, on_default_threads, write_markers

        view = view if arguments.thread else on_default_threads(view)
        limit = row_limit(arguments, _DEFAULT_ROWS)
        if arguments.json:
            print_json(markers_report(view, limit))
        else:
            print_page(write_markers, view, limit, named_threads=bool(arguments.thread))
    return 0
