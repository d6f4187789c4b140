"""`profviewer source`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from profviewer.cli.options import add_text_command_arguments, opened, row_limit
from profviewer.cli.output import note_omitted, print_json, print_line, print_table, warn
from profviewer.text import format_weight, printable

if TYPE_CHECKING:
    from profviewer.workspace.code.listings import Problem, SourceListing

_PLACES_SHOWN = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_text_command_arguments(parser)
    parser.add_argument("function", metavar="FUNCTION", help="a full name, or a part of one")


def run(arguments: argparse.Namespace) -> int:
    with opened(arguments, all_threads=True) as (session, view):
        from profviewer.report.code import describe_source, function_source, shown_rows
        from profviewer.workspace.filters import find_functions

        funcs = find_functions(view.engine, arguments.function)
        listing = function_source(session, view, funcs)
    name = view.profile.func_name(funcs[0])
    if others := {view.profile.func_file(func) for func in funcs} - {listing.file, None}:
        warn(f"there is also a '{name}' in {min(map(str, others))}; choose with NAME@FILE")
    if listing.problem:
        warn_of(listing.problem, "--sources")
    if listing.warning:
        warn(listing.warning)
    if listing.note:
        print(f"profviewer: note: {printable(listing.note)}", file=sys.stderr)
    if arguments.json:
        print_json(describe_source(view, funcs, listing, row_limit(arguments)))
        return 0
    own = listing.own.nonzero()[0].tolist()
    rows = shown_rows(listing, own, row_limit(arguments))
    print_line(f"{name}  {listing.file}")
    header = (f"Total ({view.unit})", f"Self ({view.unit})", "Line", "Source")
    print_table(header, _table(listing, rows, view.unit), ">>><")
    note_omitted(len(own) - len(rows))
    return 0


def warn_of(problem: Problem, option: str) -> None:
    places = ", ".join(problem.searched[:_PLACES_SHOWN])
    more = ", …" * (len(problem.searched) > _PLACES_SHOWN)
    looked = f" Looked for: {places}{more}." if places else ""
    advice = f" Give its folder with {option}." if problem.can_locate else ""
    warn(f"{problem}{looked}{advice}")


def weight_cell(value: float, unit: str) -> str:
    """Most rows of a listing have no weight, and blanks let the others stand out."""
    return format_weight(value, unit) if value else ""


def _table(listing: SourceListing, rows: Sequence[int], unit: str) -> Iterator[tuple[str, ...]]:
    for row, previous in zip(rows, [None, *rows], strict=False):
        if previous is not None and row > previous + 1:
            yield "", "", "⋮", ""
        weights = (weight_cell(column[row], unit) for column in (listing.total, listing.self))
        yield *weights, str(listing.numbers[row]), (listing.lines[row] or "").expandtabs(4)
