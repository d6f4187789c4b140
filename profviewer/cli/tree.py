"""`profviewer tree`. Rows are written as they come, so neither size nor depth is limited."""

from __future__ import annotations

import argparse
import itertools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from profviewer.cli.options import add_text_command_arguments, count, opened, row_limit
from profviewer.cli.output import json_text, note_no_samples, note_omitted, print_line, write_json
from profviewer.text import format_percent, format_weight

if TYPE_CHECKING:
    from profviewer.analysis.view import View

Rows = Iterable[tuple[int, int, dict[str, Any]]]

# Indenting without end would make the output grow with the square of the depth.
_DEEPEST_INDENT = 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--invert", action="store_true", help="start from the sampled functions")
    parser.add_argument("--depth", type=count, metavar="N", help="levels to print; 0 for all")
    add_text_command_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    with opened(arguments) as (_, view):
        from profviewer.analysis.tree.flatten import flatten
        from profviewer.report.profile import totals_report, tree_rows

        view, depth = (
            view.with_query(view.query.replace(invert=arguments.invert)),
            arguments.depth or None,
        )
        tree = view.tree_to_depth(depth)
        flat = flatten(tree, depth=depth, limit=row_limit(arguments))
    rows = tree_rows(view, tree, flat)
    if arguments.json:
        pieces = _json_pieces(totals_report(view), rows)
        while batch := "".join(itertools.islice(pieces, 4096)):
            write_json(batch)
    elif not len(flat.node):
        note_no_samples()
    else:
        _print_rows(view, rows)
        note_omitted(flat.omitted)
    return 0


def _json_pieces(totals: dict[str, Any], rows: Rows) -> Iterator[str]:
    yield json_text(totals)[:-1] + ',"roots":['
    last = -1
    for depth, _, node in rows:
        closing = "]}" * (last - depth + 1) + "," if depth <= last else ""
        yield f'{closing}{json_text(node)[:-1]},"children":['
        last = depth
    yield "]}" * (last + 2) + "\n"


def _print_rows(view: View, rows: Rows) -> None:
    unit, whole = view.unit, view.denominator
    width = max(len(f"Total ({unit})"), len(format_weight(-whole, "ms")))
    print_line(f"{f'Total ({unit})':>{width}}  {'%':>7}  {f'Self ({unit})':>{width}}  Function")
    for depth, func, node in rows:
        total, own = (format_weight(node[key], unit) for key in ("total", "self"))
        share = format_percent(node["total"], whole)
        indent = "  " * min(depth, _DEEPEST_INDENT) + (
            f"[{depth}] " if depth > _DEEPEST_INDENT else ""
        )
        name = node["name"] + " [inlined]" * node["inlined"]
        resource = view.profile.func_resource(func) or ""
        print_line(
            f"{total:>{width}}  {share:>7}  {own:>{width}}  {indent}{name}  {resource}".rstrip()
        )
