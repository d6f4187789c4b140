"""`profviewer source`."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from profviewer.cli.options import add_text_command_arguments, filters, opened, row_limit
from profviewer.cli.output import note, print_json, print_page, warn

if TYPE_CHECKING:
    from profviewer.workspace.code.listings import Problem

_PLACES_SHOWN = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_function_arguments(parser)
    shared = "count every function on the function's lines, such as a template's other instances"
    parser.add_argument("--whole-file", action="store_true", help=shared)


def add_function_arguments(parser: argparse.ArgumentParser) -> None:
    add_text_command_arguments(parser)
    parser.add_argument(
        "function", metavar="FUNCTION", help="a full name, a part of one, or a rank in `top`"
    )


def run(arguments: argparse.Namespace) -> int:
    with opened(arguments, all_threads=True) as (session, view):
        from profviewer.report.code import describe_source, function_source
        from profviewer.report.code_pages import write_source

        funcs = filters(arguments).functions(view, arguments.function)
        listing = function_source(session, view, funcs)
    name = view.profile.func_name(funcs[0])
    if others := {view.profile.func_file(func) for func in funcs} - {listing.file, None}:
        warn(f"there is also a '{name}' in {min(map(str, others))}; choose with NAME@FILE")
    if listing.problem:
        warn_of(listing.problem, "--sources")
    if listing.warning:
        warn(listing.warning)
    if listing.note:
        note(listing.note)
    if arguments.json:
        print_json(describe_source(view, funcs, listing, row_limit(arguments)))
    else:
        if arguments.whole_file:
            listing = listing.whole_file()
        elif listing.shares_lines:
            note("Other functions have weight on these lines too; --whole-file adds it.")
        print_page(write_source, view, name, listing, row_limit(arguments))
    return 0


def warn_of(problem: Problem, option: str) -> None:
    places = ", ".join(problem.searched[:_PLACES_SHOWN])
    more = ", …" * (len(problem.searched) > _PLACES_SHOWN)
    looked = f" Looked for: {places}{more}." if places else ""
    advice = f" Give its folder with {option}." if problem.can_locate else ""
    warn(f"{problem}{looked}{advice}")
