"""`profviewer asm`."""

from __future__ import annotations

import argparse

from profviewer.cli import source
from profviewer.cli.options import filters, opened, row_limit
from profviewer.cli.output import print_json, print_page

_NEEDS = ("profviewer.report.code_pages", "profviewer.symbols.disassembly.x86_effects")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source.add_function_arguments(parser)
    parser.add_argument("--syntax", choices=("intel", "att"), default="intel", help="for x86")
    parser.add_argument(
        "--addresses",
        choices=("library", "objdump", "perf"),
        default="library",
        help="from the library's start, as objdump has them, or from the function's start",
    )
    parser.add_argument(
        "--percent", action="store_true", help="print weights as shares of the machine function"
    )
    parser.add_argument("--brief", action="store_true", help="fold long cold stretches")


def run(arguments: argparse.Namespace) -> int:
    with opened(arguments, all_threads=True, needs=_NEEDS) as (session, view):
        from profviewer.report.code import describe_assembly, function_assembly
        from profviewer.report.code_pages import ListingStyle, write_assembly

        funcs = filters(arguments).functions(view, arguments.function)
        listings = function_assembly(session, view, funcs, arguments.syntax)
    for problem in dict.fromkeys(filter(None, (listing.code.problem for listing in listings))):
        source.warn_of(problem, "--symbols")
    if arguments.json:
        print_json(describe_assembly(view, funcs, listings, row_limit(arguments)))
    else:
        style = ListingStyle(arguments.addresses, arguments.percent, arguments.brief)
        print_page(write_assembly, view, listings, row_limit(arguments), style)
    return 0
