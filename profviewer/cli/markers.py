"""`profviewer markers`."""

from __future__ import annotations

import argparse
import itertools

from profviewer.cli.options import add_text_command_arguments, opened, row_limit
from profviewer.cli.output import note_omitted, print_json, print_line, print_table

_DEFAULT_ROWS = 100
_LONGEST_NAME, _LONGEST_DETAILS = 40, 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_text_command_arguments(parser)
    parser.epilog = (
        "Here --search looks at markers: their names, categories, types and fields. Commas "
        "mean or, KEY:TEXT looks in one field, and --search=-KEY:TEXT excludes."
    )


def run(arguments: argparse.Namespace) -> int:
    with opened(arguments) as (_, view):
        from profviewer.report.markers import markers_report, view_markers

        limit = row_limit(arguments, _DEFAULT_ROWS)
        if arguments.json:
            print_json(markers_report(view, limit))
            return 0
        listing = view_markers(view)
    if not len(listing):
        print_line("No markers." + " --thread all looks in every thread." * (not arguments.thread))
        return 0
    several, threads = len(view.query.threads) > 1, view.profile.threads
    rows = [
        (
            f"{(marker.start - marker.zero) / 1000:,.6f}",
            marker.milliseconds_text,
            *[threads[marker.thread].name] * several,
            marker.category.name,
            _cut(marker.name, _LONGEST_NAME),
            _cut(marker.label("table"), _LONGEST_DETAILS),
        )
        for marker in itertools.islice(listing, limit)
    ]
    header = ("Start (s)", "Duration (ms)", *["Thread"] * several, "Category", "Name", "Details")
    print_table(header, rows, ">>".ljust(len(header), "<"))
    note_omitted(len(listing) - len(rows))
    return 0


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
