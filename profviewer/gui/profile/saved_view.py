"""Where the user left each file, kept beside the settings."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from profviewer.analysis.frame_filters.kinds import FRAME_FILTERS
from profviewer.analysis.query import FuncKey, Query, TimeRange, Transform
from profviewer.analysis.selection import Selection
from profviewer.analysis.transforms.kinds import TRANSFORMS
from profviewer.analysis.weights.kinds import WEIGHTS
from profviewer.gui.settings.store import settings
from profviewer.gui.start.request import Request
from profviewer.system.storage import atomic_write, read_regular, trim_cache

T = TypeVar("T")

VERSION = 1
_MAX_BYTES = 16 << 20
_LONGEST_SELECTION = 2000


@dataclass(frozen=True)
class SavedView:
    query: Query
    selection: Selection | None = None  # None unless the user made one
    view: str = "tree"
    panes: dict[str, Any] = field(default_factory=dict)  # what each pane's `save_state` gave


def place_of(request: Request) -> Path | None:
    """Return where a file's view is kept. Another recording under the same name gets another."""
    stored, read = settings().path, request.options.read
    if stored is None or request.stamp is None:
        return None
    identity = [os.path.realpath(request.path), request.stamp, read.member, read.sample_type]
    name = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]
    return stored.parent / "views" / f"{name}.json"


def store(place: Path, saved: SavedView) -> None:
    if saved.selection is not None and len(saved.selection.path) > _LONGEST_SELECTION:
        saved = dataclasses.replace(saved, selection=Selection((saved.selection.func,)))
    with atomic_write(place, private=True) as file:
        file.write(json.dumps({"version": VERSION, **dataclasses.asdict(saved)}).encode())
    trim_cache(place.parent, _MAX_BYTES)


def recall(place: Path, thread_count: int) -> SavedView | None:
    """Return None if there is no view, or none that makes sense: the file then opens afresh."""
    try:
        document = json.loads(read_regular(place, _MAX_BYTES))
        query, chosen = _query(document["query"]), document.get("selection")
        selection = chosen and Selection(_keys(chosen["path"]), bool(chosen["inverted"]))
        saved = SavedView(query, selection, _a(str, document["view"]), _a(dict, document["panes"]))
        usable = document["version"] <= VERSION and (selection is None or selection.path)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
    return saved if usable and all(0 <= at < thread_count for at in query.threads) else None


def _query(raw: dict[str, Any]) -> Query:
    """Fields that an earlier release did not write keep their defaults."""
    plain = {
        name: _a(type(default), raw[name])
        for name, default in vars(Query()).items()
        if isinstance(default, bool | str) and name in raw
    }
    query = Query(
        threads=tuple(sorted({_a(int, thread) for thread in raw["threads"]})),
        zooms=tuple(map(_range, raw.get("zooms", ()))),
        range=_range(raw["range"]) if raw.get("range") else None,
        transforms=tuple(map(_transform, raw.get("transforms", ()))),
    ).replace(**plain)
    if query.weight not in WEIGHTS or query.only not in FRAME_FILTERS:
        raise ValueError(query)
    return query


def _transform(raw: dict[str, Any]) -> Transform:
    made = Transform(raw["kind"], _keys(raw["funcs"]), _a(str, raw["text"]), raw["only"])
    if TRANSFORMS[made.kind].argument.is_text == bool(made.funcs) or made.only not in FRAME_FILTERS:
        raise ValueError(made)
    return made


def _keys(raw: list[dict[str, Any]]) -> tuple[FuncKey, ...]:
    kinds = {"resource": str, "file": str, "line": int, "column": int}
    return tuple(
        FuncKey(
            _a(str, key["name"]),
            **{name: _a(kind, key[name]) for name, kind in kinds.items() if key[name] is not None},
        )
        for key in raw
    )


def _range(raw: list[float]) -> TimeRange:
    start, end = map(float, raw)
    if not start < end:
        raise ValueError(raw)
    return start, end


def _a(kind: type[T], value: object) -> T:
    if type(value) is not kind:
        raise TypeError(value)
    return value
