"""The answer of `tree`. Its text and JSON come in pieces, so neither size nor depth is limited."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from profviewer.analysis.owners.ownership import ownership
from profviewer.analysis.short_names import terminal_names
from profviewer.analysis.tree.call_tree import Tree
from profviewer.analysis.tree.flatten import FlatTree, flatten
from profviewer.analysis.tree.nodes import INLINED
from profviewer.analysis.tree.start_up import start_up_chains
from profviewer.analysis.view import View
from profviewer.report.page import Report, json_text, omitted_note
from profviewer.report.totals import NO_SAMPLES, totals_report
from profviewer.text import format_percent, format_weight, plain_number

_ROWS_AT_ONCE = 1 << 14
# Indenting without end would make the output grow with the square of the depth.
_DEEPEST_INDENT = 200


def listed_tree(
    view: View, invert: bool, depth: int | None, limit: int | None
) -> tuple[Tree, FlatTree]:
    """Choose the nodes to print. A depth or limit of 0 is none."""
    tree = view.with_query(view.query.replace(invert=invert)).tree_to_depth(depth or None)
    return tree, flatten(tree, depth=depth or None, limit=limit or None)


def _nodes(view: View, tree: Tree, flat: FlatTree) -> Iterator[tuple[int, int, Report]]:
    """Yield each row's depth, function and node, the last without its children."""
    names, categories = view.funcs.names, [c.name for c in view.profile.categories]
    for at in range(0, len(flat.node), _ROWS_AT_ONCE):
        nodes, depths = flat.node[at : at + _ROWS_AT_ONCE], flat.depth[at : at + _ROWS_AT_ONCE]
        columns = (
            depths,
            tree.nodes.func[nodes],
            tree.selfs(nodes),
            tree.totals(nodes),
            tree.nodes.category[nodes],
            tree.nodes.inlined[nodes] == INLINED,
        )
        for depth, func, own, total, category, inlined in zip(
            *(c.tolist() for c in columns), strict=True
        ):
            node = {
                "name": names[func],
                "self": plain_number(own),
                "total": plain_number(total),
                "category": categories[category],
                "inlined": inlined,
            }
            yield depth, func, node


def tree_report(view: View, tree: Tree, flat: FlatTree) -> Report:
    roots: list[Report] = []
    siblings = [roots]  # at each depth on the way to the current row
    for depth, _, node in _nodes(view, tree, flat):
        node["children"] = []
        siblings[depth].append(node)
        siblings[depth + 1 :] = [node["children"]]
    return {**totals_report(view), "roots": roots}


def tree_json(view: View, tree: Tree, flat: FlatTree) -> Iterator[str]:
    yield json_text(totals_report(view))[:-1] + ',"roots":['
    last = -1
    for depth, _, node in _nodes(view, tree, flat):
        closing = "]}" * (last - depth + 1) + "," if depth <= last else ""
        yield f'{closing}{json_text(node)[:-1]},"children":['
        last = depth
    yield "]}" * (last + 2) + "\n"


def _folded(view: View, tree: Tree, flat: FlatTree) -> tuple[FlatTree, dict[int, list[int]]]:
    """Let the last node of each start-up chain stand for it. Also returns the chains, by that."""
    is_kept, depth, chains = np.ones(len(flat.node), np.bool_), flat.depth.copy(), {}
    for chain in start_up_chains(tree, ownership(view.profile).is_mine).values():
        rows = np.flatnonzero(np.isin(flat.node, chain))
        if len(rows) == len(chain):
            after = np.append(flat.depth[rows[-1] + 1 :], 0) <= flat.depth[rows[0]]
            depth[rows[-1] : rows[-1] + 1 + after.argmax()] -= len(chain) - 1
            is_kept[rows[:-1]], chains[chain[-1]] = False, chain
    return FlatTree(flat.node[is_kept], depth[is_kept], flat.omitted), chains


def tree_lines(
    view: View, tree: Tree, flat: FlatTree, *, whole_names: bool = False, fold: bool = True
) -> Iterator[str]:
    if not len(flat.node):
        yield NO_SAMPLES
        return
    unit, label, whole = view.unit, view.metric.label, view.denominator
    width = max(len(f"Total ({label})"), len(format_weight(-whole, "ms")))
    yield (f"{f'Total ({label})':>{width}}  {'%':>7}  {f'Self ({label})':>{width}}  Function")
    flat, chains = _folded(view, tree, flat) if fold else (flat, {})
    shorten = terminal_names(view.profile, whole=whole_names)
    for at, (depth, func, node) in zip(flat.node.data, _nodes(view, tree, flat), strict=True):
        total, own = (format_weight(node[key], unit) for key in ("total", "self"))
        share = format_percent(node["total"], whole)
        indent = "  " * min(depth, _DEEPEST_INDENT) + (
            f"[{depth}] " if depth > _DEEPEST_INDENT else ""
        )
        name = shorten(node["name"]) + " [inlined]" * node["inlined"]
        if chain := chains.get(at):
            first = shorten(view.profile.func_name(tree.nodes.func.item(chain[0])))
            name = f"{first} … {name} [{len(chain)} frames]"
        resource = view.profile.func_resource(func) or ""
        yield (f"{total:>{width}}  {share:>7}  {own:>{width}}  {indent}{name}  {resource}".rstrip())
    if flat.omitted > 0:
        yield omitted_note(flat.omitted)
