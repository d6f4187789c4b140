"""The call tree of a V8 profile, which may arrive in chunks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.firefox.locations import url_resource
from profviewer.formats.importers import values
from profviewer.model.builder import ProfileBuilder
from profviewer.model.profile import Category
from profviewer.model.table import NONE, Ints, distinct_rows
from profviewer.runtimes.registry import is_transpiled
from profviewer.system.shapes import EMPTY, SCALAR, check, checked_lazily

CATEGORIES = (
    Category("Other"),
    Category("Idle", "transparent"),
    Category("JavaScript", "yellow"),
    Category("GC / CC", "orange"),
    Category("Graphics", "green"),
    Category("Native", "blue"),
)
_OTHER, _IDLE, _JAVASCRIPT, _GC, GRAPHICS, _NATIVE = range(len(CATEGORIES))
_PSEUDO = {"(root)": _OTHER, "(program)": _OTHER, "(idle)": _IDLE, "(garbage collector)": _GC}
_SCRIPT_WITHOUT_PLACE = ("<WASM UNNAMED>", "(unresolved function)")
_CALL = dict.fromkeys(("functionName", "url", "lineNumber", "columnNumber"), SCALAR)
_NODE = {
    "id": SCALAR,
    "parent": SCALAR,
    "children": (EMPTY, [SCALAR], dict, str),
    "callFrame": _CALL,
}


class NodeTree:
    def __init__(self, builder: ProfileBuilder) -> None:
        self._builder = builder
        self._frames: dict[Any, int] = {}
        self._parents: dict[Any, Any] = {}
        self._known_frames: dict[tuple[Any, ...], int] = {}
        self._scripted: dict[int, tuple[int, int]] = {}  # by frame: its function and first line

    def add(self, nodes: Sequence[Mapping[str, Any]]) -> None:
        """A node names its parent or its children, and nodes come in any order."""
        for node in check(nodes, [_NODE], "nodes"):
            self._frames[node["id"]] = self._frame(node["callFrame"])
            if node.get("parent") is not None:
                self._parents[node["id"]] = node["parent"]
            for child in node.get("children") or ():
                self._parents[child] = node["id"]

    def stacks(self, ids: Sequence[Any]) -> Ints:
        """Return the stack of each of these nodes."""
        stacks: dict[Any, int] = {None: NONE}
        with checked_lazily(ids, [SCALAR], "samples"):
            distinct = dict.fromkeys(ids)
        for node in distinct:
            path: list[Any] = []
            while node not in stacks:
                if node not in self._frames:
                    raise ProfileError(f"node {node!r:.40} is used, but missing from the profile")
                if len(path) > len(self._frames):
                    raise ProfileError(f"the nodes form a cycle: node {node} is its own ancestor")
                path.append(node)
                node = self._parents.get(node)
            stack = stacks[node]
            for node in reversed(path):
                stacks[node] = stack = self._builder.stack(stack, self._frames[node])
        return np.fromiter(map(stacks.__getitem__, ids), np.int32, len(ids))

    def stacks_at(self, ids: Sequence[Any], line: Ints, column: Ints) -> Ints:
        """Return the stack of each of these nodes, with its innermost frame at a position."""
        stacks = self.stacks(ids)
        rows = np.flatnonzero((line > 0) & (stacks >= 0))
        first, group = distinct_rows(stacks[rows], line[rows], column[rows])
        nodes = [ids[row] for row in rows[first].tolist()]
        callers = self.stacks([self._parents.get(node) for node in nodes]).tolist()
        frames = map(
            self._frame_at, nodes, line[rows[first]].tolist(), column[rows[first]].tolist()
        )
        stacks[rows] = np.array(list(map(self._builder.stack, callers, frames)), np.int32)[group]
        return stacks

    def _frame_at(self, node: Any, line: int, column: int) -> int:
        frame = self._frames[node]
        func, declared = self._scripted.get(frame, (NONE, NONE))
        # A line above a function is that of a callee which was inlined, perhaps from elsewhere.
        if func == NONE or line < declared:
            return frame
        return self._builder.frame(func, line=line, column=column, category=_JAVASCRIPT)

    def replace_missing(self, ids: Sequence[Any]) -> int:
        """Put a stand-in for each node that was never defined. Returns how many there are."""
        with checked_lazily(ids, [SCALAR], "samples"):
            missing = {*ids, *self._parents.values()} - self._frames.keys() - {None}
        if missing:
            lost = self._builder.frame(self._builder.func("(lost frames)"), category=_OTHER)
            self._frames |= dict.fromkeys(missing, lost)
        return len(missing)

    def _frame(self, call: Mapping[str, Any]) -> int:
        key = tuple(map(call.get, _CALL))
        if key not in self._known_frames:
            self._known_frames[key] = self._new_frame(*key)
        return self._known_frames[key]

    def _new_frame(self, name: str | None, url: str | None, line: Any, column: Any) -> int:
        builder = self._builder
        name = name or "(anonymous)"
        line, column = _from_one(line), _from_one(column)
        if name in _PSEUDO:
            return builder.frame(builder.func(name), category=_PSEUDO[name])
        if not url and line == NONE and name not in _SCRIPT_WITHOUT_PLACE:
            return builder.frame(builder.func(name, relevant_for_js=True), category=_NATIVE)
        if url and not isinstance(url, str):
            raise ProfileError("the url of a call frame is not text")
        func = builder.func(
            name,
            resource=builder.resource(*url_resource(url or "<unknown>")),
            source=builder.source(url) if url else NONE,
            line=line,
            column=column,
            is_js=True,
        )
        frame = builder.frame(func, category=_JAVASCRIPT)
        if url and line > 0:
            # Deno's lines are of other text than its functions' places. Source maps sort that out.
            self._scripted[frame] = func, 1 if is_transpiled(url) else line
        return frame


def _from_one(position: Any) -> int:
    """V8 counts lines and columns from 0."""
    return NONE if values.position(position) == NONE else values.position(position + 1)
