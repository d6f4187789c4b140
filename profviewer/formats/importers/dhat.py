"""Valgrind's DHAT, and dhat-rs: bytes per allocation stack, measured in up to four ways."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.firefox.fields import whole
from profviewer.formats.importers import values
from profviewer.formats.importers.stacks import flatten, stacks_of_paths
from profviewer.formats.options import ReadOptions
from profviewer.model.builder import ProfileBuilder
from profviewer.model.metric import Metric
from profviewer.model.profile import Meta, Profile, Thread
from profviewer.model.table import NONE
from profviewer.model.tables import Samples
from profviewer.system.progress import Progress
from profviewer.system.shapes import NUMBER, check

_MEASURES = {
    "tb": "Total Bytes",
    "mb": "Maximum Bytes",
    "gb": "Bytes at Global Max",
    "eb": "Bytes at End",
}
_ADDRESS = re.compile(r"0x[0-9a-fA-F]+: ")
_POSITION = re.compile(r"(.*?)(?::([0-9]{1,9}))?(?::([0-9]{1,9}))?", re.DOTALL)


def read(document: dict[str, Any], options: ReadOptions, progress: Progress) -> Profile:
    version = document["dhatFileVersion"]
    if version != 2:
        raise ProfileError(f"this DHAT file has version {version!r:.20}; only version 2 is read")
    check(document, {"ftbl": [str], "pps": [{"fs": [NUMBER]}]}, "")
    builder = ProfileBuilder()
    command = str(document.get("cmd") or "[root]")
    root = builder.frame(builder.func(command))
    frames = [_frame(builder, text) for text in document["ftbl"]]
    points = document["pps"]
    paths = [
        [root, *(frames[i] for i in reversed(_rows(point["fs"], len(frames))))] for point in points
    ]
    stacks, stack = stacks_of_paths(*flatten(paths))
    # In ad hoc mode the program counts events of its own, and names their unit.
    unit = "bytes" if document.get("bsu", "bytes") == "bytes" else "samples"
    # DHAT does not sample: it counts every byte.
    metric = Metric(unit, unit, 1.0, "bytes" if unit == "bytes" else "events", unit == "bytes")
    threads = tuple(
        Thread(
            name=name if unit == "bytes" else f"Total {document['bsu']}",
            pid=str(whole(document.get("pid", 0))),
            tid=index,
            native_allocations=Samples(
                time=np.zeros(len(points)),
                stack=stack,
                weight=values.floats([point[key] for point in points], f"'{key}'"),
                metric=metric,
            ),
        )
        for index, (key, name) in enumerate(_MEASURES.items())
        if key == "tb" or (points and key in points[0])
    )
    # The threads measure the same allocations, so their sum means nothing.
    meta = Meta(product=f"{command} (DHAT)", selected_threads=(0,), keep_thread_order=True)
    return builder.build(format="dhat", version=2, meta=meta, stacks=stacks, threads=threads)


def _rows(path: list[Any], count: int) -> list[int]:
    if path and not 0 <= min(path) <= max(path) < count:
        raise ProfileError(f"index out of range: a stack has a frame beyond the {count:,}")
    return path if type(sum(path)) is int else check([*map(whole, path)], [(int, bool)], "a frame")


def _frame(builder: ProfileBuilder, text: str) -> int:
    """Read `0x1F: name (file:line:column)` or `0x1F: name (in /path/lib.so)`."""
    address = _ADDRESS.match(text)
    name, _, place = text[address.end() if address else 0 :].rpartition(" (")
    if not address or not name or not place.endswith(")"):
        return builder.frame(builder.func(text))
    if place.startswith("in "):
        return builder.frame(builder.func(name, resource=builder.resource(place[3:-1])))
    position = _POSITION.fullmatch(place[:-1])
    assert position is not None  # every part of the pattern may be empty
    file, line, column = position.groups()
    func = builder.func(name, source=NONE if file == "???" else builder.source(file))
    return builder.frame(func, line=int(line or 0) or NONE, column=int(column or 0) or NONE)
