"""The answer of `tree`. Its text and JSON come in pieces, so neither size nor depth is limited."""

from __future__ import annotations

from collections.abc import Iterator

from profviewer.analysis.tree.call_tree import Tree
from profviewer.analysis.tree.flatten import FlatTree, flatten
from profviewer.analysis.tree.nodes import INLINED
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


def tree_lines(view: View, tree: Tree, flat: FlatTree) -> Iterator[str]:
    if not len(flat.node):
        yield NO_SAMPLES
        return
    unit, label, whole = view.unit, view.metric.label, view.denominator
    width = max(len(f"Total ({label})"), len(format_weight(-whole, "ms")))
    yield (f"{f'Total ({label})':>{width}}  {'%':>7}  {f'Self ({label})':>{width}}  Function")
    for depth, func, node in _nodes(view, tree, flat):
        total, own = (format_weight(node[key], unit) for key in ("total", "self"))
        share = format_percent(node["total"], whole)
        indent = "  " * min(depth, _DEEPEST_INDENT) + (
            f"[{depth}] " if depth > _DEEPEST_INDENT else ""
        )
        name = node["name"] + " [inlined]" * node["inlined"]
        resource = view.profile.func_resource(func) or ""
        yield (f"{total:>{width}}  {share:>7}  {own:>{width}}  {indent}{name}  {resource}".rstrip())
    if flat.omitted > 0:
        yield omitted_note(flat.omitted)
