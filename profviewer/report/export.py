"""Results as text for other programs: folded stacks, CSV, and a subtree as text or Markdown."""

from __future__ import annotations

import csv
import io
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from profviewer.analysis.beside.figures import Figure, weigh_figures
from profviewer.analysis.beside.same_paths import SamePaths
from profviewer.analysis.tree.call_tree import Tree
from profviewer.analysis.tree.flatten import FlatTree, flatten
from profviewer.analysis.tree.nodes import ROOT
from profviewer.analysis.view import View
from profviewer.text import (
    aligned_lines,
    format_percent,
    format_weight,
    markdown_text,
    plain_number,
    printable,
    spreadsheet_text,
)

Cell = str | int | float | None
Rows = Iterable[Sequence[Cell]]
"""A table, its header first. Text cells stay text in a spreadsheet, and numbers stay numbers."""

COPIED_ROWS = 250_000
# An inverted tree can have as many nodes as all stacks together have frames.
INVERTED_ROWS = 2_000_000
_DEEPEST_INDENT = 40
_CHUNK = 8192


def folded_stacks(view: View) -> Iterator[str]:
    """Yield a line for each distinct stack, root first, as flamegraph.pl and speedscope read."""
    # A semicolon, as in Rust's `[u8; 4]`, would split its frame in two.
    names = [printable(name).replace(";", ":") for name in view.funcs.names]
    path: list[str] = []
    for depth, func, _, weight in _walk(view.call_tree, flatten(view.call_tree)):
        path[depth:] = [names[func]]
        if weight:
            yield f"{';'.join(path)} {_digits(weight)}\n"


def tree_rows(
    view: View, tree: Tree | None = None, top: int = ROOT, figures: Sequence[Figure] = ()
) -> Rows:
    tree = tree or view.tree
    listed, note = _outline(tree, top, None)
    weighed = weigh_figures(
        figures,
        lambda other: (
            SamePaths(tree, other.inverted_tree if tree.inverted else other.call_tree).weigh
        ),
    )
    beside = [each.values(listed.node) for each in weighed]
    titles = (figure.title for figure in figures)
    yield ("Depth", "Function", *weight_headers(view), *titles, "Resource", "File", "Line")
    for row, (depth, func, total, own) in enumerate(_walk(tree, listed)):
        key = view.funcs.key(func)
        cells = (*weight_cells(view, total, own), *(each.item(row) for each in beside))
        yield (depth, key.name, *cells, key.resource, key.file, key.line)
    if note:
        yield (None, note)


def weight_headers(view: View) -> tuple[str, ...]:
    return f"Total ({view.metric.label})", "Total (%)", f"Self ({view.metric.label})", "Self (%)"


def weight_cells(view: View, total: float, own: float) -> tuple[float, ...]:
    scale = 100 / view.denominator if view.denominator else 0
    return total, round(total * scale, 4), own, round(own * scale, 4)


def csv_text(rows: Rows) -> Iterator[str]:
    """Yield a CSV file in pieces."""
    rows = iter(rows)
    while chunk := list(itertools.islice(rows, 512)):
        text = io.StringIO()
        csv.writer(text).writerows([_csv_cell(cell) for cell in row] for row in chunk)
        yield text.getvalue()


def subtree_text(view: View, tree: Tree, top: int = ROOT, *, markdown: bool = False) -> str:
    """Return a node and its descendants as aligned text, or as a Markdown table."""
    listed, note = _outline(tree, top, COPIED_ROWS)
    escape, space = (markdown_text, "&nbsp;") if markdown else (spreadsheet_text, " ")
    table = [(f"Total ({view.metric.label})", "%", f"Self ({view.metric.label})", "Function")]
    for depth, func, total, own in _walk(tree, listed):
        # Past some depth a number replaces the indent, which would grow as its square.
        indent = space * 2 * min(depth, _DEEPEST_INDENT)
        name = (f"({depth}) " if depth > _DEEPEST_INDENT else "") + view.profile.func_name(func)
        total_text, own_text = format_weight(total, view.unit), format_weight(own, view.unit)
        share = format_percent(total, view.denominator)
        table.append((total_text, share, own_text, indent + escape(name)))
    if markdown:
        table.insert(1, ("--:", "--:", "--:", ":--"))
        lines = [f"| {' | '.join(row)} |" for row in table]
    else:
        lines = aligned_lines(table, ">>><")
    return "\n".join([*lines, *(["", note] if note else []), ""])


def _outline(tree: Tree, top: int, limit: int | None) -> tuple[FlatTree, str]:
    """List a node and its descendants. Also returns a note on what a limit left out, if any."""
    depth, note = None, ""
    if tree.inverted:
        sizes = itertools.accumulate(len(level) for _, level in tree.levels(top))
        depth = next((at for at, size in enumerate(sizes) if at and size > INVERTED_ROWS), None)
    flat = flatten(tree, top, depth, limit)
    if depth is not None:
        note = f"Callers more than {depth:,} levels down are left out. "
    if flat.omitted:
        note += f"The {flat.omitted:,} lightest calls are left out."
    if top != ROOT:
        flat = FlatTree(np.append(top, flat.node), np.append(0, flat.depth + 1), flat.omitted)
    return flat, note.strip()


def _walk(tree: Tree, listed: FlatTree) -> Iterator[tuple[int, int, float, float]]:
    """Yield each node's depth, function, total and self."""
    for start in range(0, len(listed.node), _CHUNK):
        nodes, depth = listed.node[start : start + _CHUNK], listed.depth[start : start + _CHUNK]
        columns = (depth, tree.nodes.func[nodes], tree.totals(nodes), tree.selfs(nodes))
        yield from zip(*(column.tolist() for column in columns), strict=True)


def _csv_cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return spreadsheet_text(cell)
    if isinstance(cell, float | np.floating):
        return _digits(cell) if math.isfinite(cell) else ""
    return "" if cell is None else str(cell)


def _digits(value: float) -> str:
    number = plain_number(value)
    return str(number) if isinstance(number, int) else np.format_float_positional(number, trim="-")
