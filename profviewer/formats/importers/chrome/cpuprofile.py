"""V8's .cpuprofile, from Node or Chrome DevTools, and its sampling .heapprofile."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.importers import values, weights
from profviewer.formats.importers.chrome import lines, timing
from profviewer.formats.importers.chrome.nodes import CATEGORIES, NodeTree
from profviewer.formats.options import ReadOptions
from profviewer.model.builder import ProfileBuilder
from profviewer.model.metric import BYTES, WALL_TIME
from profviewer.model.profile import Meta, Profile, Thread
from profviewer.model.table import NONE
from profviewer.model.tables import Samples
from profviewer.system.progress import Progress
from profviewer.system.shapes import EMPTY, NUMERIC, check

_TIME = (EMPTY, *NUMERIC)
_PROFILE = {"startTime": _TIME, "endTime": _TIME, "samples": (EMPTY, list)}


def read(document: dict[str, Any], options: ReadOptions, progress: Progress) -> Profile:
    builder = ProfileBuilder(CATEGORIES)
    warnings: list[str] = []
    others: tuple[Samples, ...] = ()
    if "head" in document and "selfSize" in document["head"]:
        samples = _heap_samples(builder, document)
        meta = Meta(time_unit="bytes", recorded_range=weights.range_of([samples]))
    else:
        sampled, start, end = read_samples(builder, document, warnings)
        samples, others = timing.joined([sampled])
        if len(samples):
            # A sample outside the range would not count.
            start = min(start, samples.time.min())
            end = max(end, math.nextafter(samples.time.max(), math.inf))
        meta = Meta(
            interval=values.typical_gap([samples.time]),
            recorded_range=(float(start), float(end)) if end > start else None,
        )
    thread = Thread(name="Chrome Thread", tid="0:0", is_main=True)
    return builder.build(
        format="heapprofile" if samples.unit == "bytes" else "cpuprofile",
        meta=meta.replace(product="V8"),
        threads=(thread.replace(samples=samples, other_metrics=others),),
        warnings=tuple(warnings),
    )


def read_samples(
    builder: ProfileBuilder, raw: Mapping[str, Any], warnings: list[str]
) -> tuple[timing.Sampled, float, float]:
    """Return a CPU profile's samples, and when it starts and ends."""
    check(raw, _PROFILE, "profile")
    # The old shape nests its nodes under "head", and gives its start and end in seconds.
    nodes, scale = (_unnested(raw["head"]), 1e6) if "head" in raw else (raw["nodes"], 1)
    start, end = (float(raw.get(key) or 0) * scale for key in ("startTime", "endTime"))
    tree = NodeTree(builder)
    tree.add(nodes)
    ids = raw.get("samples")
    if not ids:
        hits = values.floats([node.get("hitCount") or 0 for node in nodes], "hitCount")
        samples = weights.counted(tree.stacks([node["id"] for node in nodes]), hits)
        step = (end - start) / 1000 / hits.sum() if end > start and hits.sum() > 0 else 1.0
        samples = samples.replace(time=start / 1000 + samples.time * step, metric=weights.COUNT)
        metric = WALL_TIME.replace(period=float(step), summed=True)
        times = samples.replace(weight=samples.weights() * step, metric=metric)
        is_timed = end > start and 0 < step < math.inf
        return timing.Sampled(samples, times if is_timed else None), start / 1000, end / 1000
    if "timeDeltas" in raw:
        deltas = check(raw["timeDeltas"], list, "timeDeltas")
    elif "timestamps" in raw:
        deltas = np.diff(values.floats(raw["timestamps"], "timestamps"), prepend=start)
    else:
        deltas = np.full(len(ids), (end - start) / len(ids))
    time = start + np.cumsum(timing.fitted(deltas, len(ids), warnings))
    stacks = tree.stacks_at(ids, lines.from_ticks(nodes, ids), np.full(len(ids), NONE))
    return timing.timed(stacks, time), start / 1000, end / 1000


def _heap_samples(builder: ProfileBuilder, raw: Mapping[str, Any]) -> Samples:
    nodes = _unnested(raw["head"])
    tree = NodeTree(builder)
    tree.add(nodes)
    holders = [node for node in nodes if node["selfSize"]]
    sizes = values.floats([node["selfSize"] for node in holders], "selfSize")
    # A node adds up its samples. Newer files list them too, which tells their mean size.
    count = len(check(raw.get("samples") or [], list, "samples"))
    each = float(sizes.sum()) / count if count and 0 < sizes.sum() < math.inf else None
    metric = BYTES.replace(period=each, period_unit="bytes", summed=True)
    return weights.end_to_end(tree.stacks([node["id"] for node in holders]), sizes, metric)


def _unnested(head: Mapping[str, Any]) -> list[dict[str, Any]]:
    nodes: list[dict[str, Any]] = []
    pending = [(head, None)]
    while pending:
        node, parent = pending.pop()
        if type(node) is not dict or type(node.get("children") or []) is not list:
            raise ProfileError("a node is not an object with a list of children")
        identifier = node.get("id", -1 - len(nodes))
        call = node.get("callFrame") or {
            **node,
            **{key: values.position(node.get(key)) - 1 for key in ("lineNumber", "columnNumber")},
        }
        nodes.append(
            {**node, "id": identifier, "parent": parent, "callFrame": call, "children": ()}
        )
        pending += [(child, identifier) for child in reversed(node.get("children") or ())]
    return nodes
