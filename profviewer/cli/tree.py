"""`profviewer tree`."""

from __future__ import annotations

import argparse
import itertools

from profviewer.cli.options import (
    add_names_option,
    add_text_command_arguments,
    count,
    note_coverage,
    opened,
    row_limit,
)
from profviewer.cli.output import note, print_line, write_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--invert", action="store_true", help="start from the sampled functions")
    parser.add_argument("--depth", type=count, metavar="N", help="levels to print; 0 for all")
    unfold = "give each start-up frame a row, as --depth does"
    parser.add_argument("--unfold", action="store_true", help=unfold)
    add_text_command_arguments(parser)
    add_names_option(parser)


def run(arguments: argparse.Namespace) -> int:
    with opened(arguments) as (_, view):
        note_coverage(arguments, view)
        from profviewer.analysis.call_costs import NO_STACKS
        from profviewer.report.tree import listed_tree, tree_json, tree_lines

        if view.profile.lacks_stacks:
            note(NO_STACKS)
        listed = listed_tree(view, arguments.invert, arguments.depth, row_limit(arguments))
    if arguments.json:
        pieces = tree_json(view, *listed)
        while batch := "".join(itertools.islice(pieces, 4096)):
            write_json(batch)
    else:
        fold = not (arguments.unfold or arguments.depth)
        for line in tree_lines(view, *listed, whole_names=arguments.full_names, fold=fold):
            print_line(line)
    return 0
