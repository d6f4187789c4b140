"""The answers of `info`, `top` and `tree`, as their JSON and the Python API give them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from profviewer.analysis.tree.call_tree import Tree
from profviewer.analysis.tree.flatten import FlatTree
from profviewer.analysis.tree.nodes import INLINED
from profviewer.analysis.view import View
from profviewer.analysis.weights.kinds import select_samples
from profviewer.model.profile import Lib
from profviewer.text import plain_number
from profviewer.workspace.session import Session

Report = dict[str, Any]

_ROWS_AT_ONCE = 1 << 14


def info_report(session: Session, limit: int | None = None) -> Report:
    profile = session.profile

    def thread_report(index: int) -> Report:
        thread, rows = profile.threads[index], select_samples(profile, (index,), "samples")
        return {
            "index": index,
            "name": thread.name,
            "process": thread.process_name,
            "pid": thread.pid,
            "tid": thread.tid,
            "samples": len(rows.time),
            "weight": plain_number(rows.weight.sum()),
            "unit": rows.unit,
        }

    def lib_report(lib: Lib) -> Report:
        found, why = None, "symbolication is turned off"
        if session.options.symbolicate:
            status = session.symbolizer.status(lib)
            found, why = status.found, status.why  # type: ignore[assignment]
        return {"name": lib.name, "debug_id": lib.debug_id, "found": found, "why": why}

    start, end = session.engine.full_range
    return {
        "format": profile.format,
        "version": profile.version,
        "duration_ms": plain_number(end - start),
        "interval_ms": plain_number(profile.meta.interval),
        "threads": [thread_report(index) for index in range(len(profile.threads))[:limit]],
        "libs": [lib_report(lib) for lib in profile.libs[:limit]],
    }


def top_report(view: View, limit: int | None = None) -> Report:
    profile, listed = view.profile, view.functions.by_self()
    libs = _libs_of_funcs(view)
    rows = zip(
        listed.label[:limit].tolist(), listed.self.tolist(), listed.total.tolist(), strict=False
    )
    functions = [
        {
            "name": profile.func_name(func),
            "self": plain_number(self_weight),
            "total": plain_number(total),
            "resource": profile.func_resource(func),
            "libs": libs.get(func, []),
        }
        for func, self_weight, total in rows
    ]
    return {**totals_report(view), "functions": functions}


def totals_report(view: View) -> Report:
    return {"unit": view.unit, "total": plain_number(view.total)}


def tree_rows(view: View, tree: Tree, flat: FlatTree) -> Iterator[tuple[int, int, Report]]:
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
    for depth, _, node in tree_rows(view, tree, flat):
        node["children"] = []
        siblings[depth].append(node)
        siblings[depth + 1 :] = [node["children"]]
    return {**totals_report(view), "roots": roots}


def _libs_of_funcs(view: View) -> dict[int, list[str]]:
    frames, all_libs = view.profile.frames, view.profile.libs
    pairs = np.unique((frames.func.astype(np.int64) << 32 | frames.lib)[frames.lib >= 0])
    libs: dict[int, list[str]] = {}
    for func, lib in zip((pairs >> 32).tolist(), (pairs & 0xFFFFFFFF).tolist(), strict=True):
        libs.setdefault(func, []).append(all_libs[lib].name)
    return libs
