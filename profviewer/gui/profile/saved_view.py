"""Where the user left each file, kept beside the settings."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import json
import os
import typing
from dataclasses import field
from pathlib import Path
from types import UnionType
from typing import Any

from profviewer.analysis.frame_filters.kinds import FRAME_FILTERS
from profviewer.analysis.query import FuncKey, Query, Transform
from profviewer.analysis.selection import Selection
from profviewer.analysis.transforms.kinds import TRANSFORMS
from profviewer.analysis.weights.kinds import is_weight
from profviewer.formats.options import ReadOptions
from profviewer.frozen import frozen
from profviewer.gui.settings.store import settings
from profviewer.gui.start.request import Stamp
from profviewer.system.cache import DiskCache
from profviewer.system.shapes import NUMBER, check
from profviewer.system.stored import StoredJson

_MAX_BYTES = 16 << 20
_LONGEST_SELECTION = 2000


@frozen()
class SavedView:
    """What a profile's page shows, to be restored when the file is opened again."""

    query: Query
    selection: Selection | None = None  # None unless the user made one
    view: str = "tree"
    panes: dict[str, Any] = field(default_factory=dict)  # what each pane's `save_state` gave


# The stored format: each field's name in the file. To rename a field, change only its key here.
# An unlisted field is stored under its own name. One that a file lacks takes its default.
STORED_NAMES: dict[type, dict[str, str]] = {
    SavedView: {"query": "query", "selection": "selection", "view": "view", "panes": "panes"},
    Query: {
        "threads": "threads",
        "weight": "weight",
        "zooms": "zooms",
        "range": "range",
        "fold_inlines": "fold_inlines",
        "crates": "crates",
        "transforms": "transforms",
        "idle": "idle",
        "only": "only",
        "search": "search",
        "regex": "regex",
        "invert": "invert",
        "colors": "colors",
    },
    Transform: {"kind": "kind", "funcs": "funcs", "text": "text", "only": "only"},
    FuncKey: {
        "name": "name",
        "resource": "resource",
        "file": "file",
        "line": "line",
        "column": "column",
    },
    Selection: {"path": "path", "inverted": "inverted"},
}


def place_of(path: Path, read: ReadOptions, stamp: Stamp | None) -> Path | None:
    """Return where a file's view is kept. Another recording under the same name gets another."""
    stored = settings().path
    if stored is None or stamp is None:
        return None
    identity = [os.path.realpath(path), stamp, read.member, read.sample_type]
    name = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]
    return stored.parent / "views" / f"{name}.json"


def store(place: Path, saved: SavedView) -> None:
    if saved.selection is not None and len(saved.selection.path) > _LONGEST_SELECTION:
        saved = dataclasses.replace(saved, selection=Selection((saved.selection.func,)))
    _file(place).write(_encoded(saved))
    DiskCache(place.parent, _MAX_BYTES).trim()


def recall(place: Path, thread_count: int) -> SavedView | None:
    """Return None if there is no view, or none that makes sense: the file then opens afresh."""
    file = _file(place)
    if (document := file.read()) is None or document["version"] > file.version:
        return None
    try:
        saved: SavedView = _decoded(SavedView, document)
    except (ValueError, OverflowError):
        return None
    query = saved.query.replace(threads=tuple(sorted(set(saved.query.threads))))
    is_sound = _is_sound(query, thread_count) and (saved.selection is None or saved.selection.path)
    return dataclasses.replace(saved, query=query) if is_sound else None


def _file(place: Path) -> StoredJson:
    return StoredJson(place, {"query": dict})


def _is_sound(query: Query, thread_count: int) -> bool:
    return (
        all(0 <= thread < thread_count for thread in query.threads)
        and is_weight(query.weight)
        and query.only in FRAME_FILTERS
        and all(start < end for start, end in filter(None, (*query.zooms, query.range)))
        and all(
            step.kind in TRANSFORMS
            and TRANSFORMS[step.kind].argument.is_text != bool(step.funcs)
            and step.only in FRAME_FILTERS
            for step in query.transforms
        )
    )


@functools.cache
def _fields(record: type) -> list[tuple[dataclasses.Field[Any], str, Any]]:
    """Return each field with its stored name and its type."""
    names, kinds = STORED_NAMES.get(record, {}), typing.get_type_hints(record)
    return [(f, names.get(f.name, f.name), kinds[f.name]) for f in dataclasses.fields(record)]


def _encoded(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        record: type = type(value)
        return {name: _encoded(getattr(value, f.name)) for f, name, _ in _fields(record)}
    return [*map(_encoded, value)] if isinstance(value, tuple) else value


def _decoded(kind: Any, raw: Any) -> Any:
    """Make a value of a field's type from JSON. Raises ValueError if it does not fit."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (UnionType, typing.Union):  # X | None
        return None if raw is None else _decoded(arguments[0], raw)
    if origin is tuple:
        items = check(raw, list, "")
        kinds = arguments[:1] * len(items) if ... in arguments else arguments
        return tuple(_decoded(*pair) for pair in zip(kinds, items, strict=True))
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        values, raw = {}, check(raw, dict, "")
        for each, name, inner in _fields(kind):
            if name in raw:
                values[each.name] = _decoded(inner, raw[name])
            elif each.default is each.default_factory is dataclasses.MISSING:
                raise ValueError(f"{name} is missing")
        return kind(**values)
    return float(check(raw, NUMBER, "")) if kind is float else check(raw, origin or kind, "")
