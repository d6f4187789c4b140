"""`profviewer asm`."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from profviewer.cli import source
from profviewer.cli.options import opened, row_limit
from profviewer.cli.output import note_omitted, print_json, print_line, print_table
from profviewer.text import format_weight

if TYPE_CHECKING:
    from profviewer.workspace.code.listings import AssemblyListing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source.add_arguments(parser)
    parser.add_argument("--syntax", choices=("intel", "att"), default="intel", help="for x86")


def run(arguments: argparse.Namespace) -> int:
    with opened(arguments, all_threads=True) as (session, view):
        from profviewer.report.code import describe_assembly, function_assembly
        from profviewer.workspace.filters import find_functions

        funcs = find_functions(view.engine, arguments.function)
        listings = function_assembly(session, view, funcs, arguments.syntax)
    for problem in dict.fromkeys(filter(None, (listing.code.problem for listing in listings))):
        source.warn_of(problem, "--symbols")
    if arguments.json:
        print_json(describe_assembly(view, funcs, listings, row_limit(arguments)))
        return 0
    for place, listing in enumerate(listings):
        if place:
            print_line()
        compilation, weight = listing.compilation, format_weight(listing.symbol_total, view.unit)
        count = f"[{place + 1}/{len(listings)}] " if len(listings) > 1 else ""
        print_line(f"{count}{compilation.name}  {compilation.lib.name}  {weight} {view.unit}")
        if listing.code.note:
            print_line(listing.code.note)
        _print_instructions(listing, view.unit, row_limit(arguments))
    return 0


def _print_instructions(listing: AssemblyListing, unit: str, limit: int | None) -> None:
    from profviewer.report.code import shown_rows
    from profviewer.workspace.code.wording import chain_text, instruction_text, row_hints

    code, hints = listing.code, row_hints(listing)
    rows = shown_rows(listing, range(len(listing)), limit)
    table = (
        (
            source.weight_cell(listing.total[row], unit),
            source.weight_cell(listing.self[row], unit),
            f"{code.instructions[row].address:#x}",
            instruction_text(code, row)[0],
            chain_text(code.chains[row]),
            hints.get(row, ""),
        )
        for row in rows
    )
    header = (f"Total ({unit})", f"Self ({unit})", "Address", "Instruction", "Line", "")
    print_table(header, table, ">>><<<")
    note_omitted(len(listing) - len(rows))
