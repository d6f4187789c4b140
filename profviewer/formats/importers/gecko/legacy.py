"""The shapes in which every sample lists its frames: old Firefox DevTools, and Cleopatra."""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import orjson

from profviewer.formats.firefox.categories import BIT_CATEGORIES, category_of_bits
from profviewer.formats.firefox.fields import Columns
from profviewer.formats.firefox.locations import old_label, parse_location
from profviewer.formats.firefox.markers import MarkerContext, read_markers
from profviewer.formats.firefox.return_addresses import adjust_return_addresses
from profviewer.formats.importers import values
from profviewer.formats.importers.gecko.document import gecko_meta
from profviewer.formats.importers.gecko.functions import Functions
from profviewer.formats.importers.gecko.processes import all_processes
from profviewer.formats.importers.stacks import flatten, stacks_of_paths
from profviewer.formats.options import ReadOptions
from profviewer.model.builder import Interner, ProfileBuilder
from profviewer.model.profile import Profile, Thread
from profviewer.model.table import NONE, Floats
from profviewer.model.tables import Markers, Samples
from profviewer.system.progress import Progress
from profviewer.system.shapes import EMPTY, ITERABLE, NUMERIC, SCALAR, check

_URL = re.compile(r"(?:https?|file|chrome|resource)://[^\s()]*")
_JAVASCRIPT_BIT = 64
_FRAME = (dict.fromkeys(("location", "line", "column", "category"), SCALAR), *SCALAR)
_SAMPLE = {"extraInfo": (EMPTY, dict), "frames": (EMPTY, *ITERABLE)}
_THREAD = {"samples": (EMPTY, [(EMPTY, _SAMPLE)]), "markers": (EMPTY, *ITERABLE)}


def read(document: Any, options: ReadOptions, progress: Progress) -> Profile:
    is_cleopatra = isinstance(document, dict) and "profileJSON" in document
    symbols = (document.get("symbolicationTable") or {}) if is_cleopatra else {}
    check(symbols, (dict, list), "symbolicationTable")
    root = _as_process(document)
    builder = ProfileBuilder(BIT_CATEGORIES)
    threads: list[Thread] = []
    paths: list[list[int]] = []
    for process in all_processes(root):
        frames = _LegacyFrames(builder, Functions(builder, process.raw, {}), symbols)
        check(process.meta, {"interval": (EMPTY, *NUMERIC)}, "meta")
        for raw in check(process.threads, [_THREAD], "threads"):
            progress("Reading threads")
            samples = [sample for sample in raw.get("samples") or () if sample]
            details = [sample.get("extraInfo") or sample for sample in samples]
            time = _times(details, float(process.meta.get("interval") or 1))
            delay = values.floats([d.get("responsiveness") for d in details], "responsiveness")
            table = Samples(
                time=time + process.shift,
                stack=np.arange(len(paths), len(paths) + len(samples)),
                responsiveness=None if np.isnan(delay).all() else delay,
            )
            listed = [sample.get("frames") or () for sample in samples]
            check(list(itertools.chain.from_iterable(listed)), [_FRAME], "frames")
            paths += map(frames.of, listed)
            markers = _markers(raw, details, time, builder, process.shift)
            thread = process.thread({"name": "GeckoMain", **raw}, len(threads))
            threads.append(thread.replace(samples=table, markers=markers))
    stacks, stack = stacks_of_paths(*flatten(paths))
    meta = root.get("meta") or {}
    if "interval" not in meta:
        meta = {**meta, "interval": values.typical_gap([t.samples.time for t in threads])}
    profile = builder.build(
        format="cleopatra" if is_cleopatra else "devtools",
        version=meta["version"] if type(meta.get("version")) is int else None,
        meta=gecko_meta(meta),
        stacks=stacks,
        threads=tuple(
            t.replace(samples=t.samples.replace(stack=stack[t.samples.stack])) for t in threads
        ),
    )
    return adjust_return_addresses(profile)


def _as_process(document: Any) -> dict[str, Any]:
    """Give the variants one shape: an object with a list of threads."""
    outer = document if isinstance(document, dict) else {}
    inner = outer.get("profileJSON", document)
    inner = orjson.loads(inner) if isinstance(inner, str) else inner
    if isinstance(inner, list):
        inner = {"samples": inner}
    threads = check(inner, dict, "profileJSON").get("threads", [inner])
    listed = list(threads.values()) if isinstance(threads, dict) else threads
    return {**outer, **inner, "threads": listed}


def _times(details: Sequence[Mapping[str, Any]], interval: float) -> Floats:
    """A sample without a time takes that of the one before it."""
    time = values.floats([detail.get("time") for detail in details], "the samples' times")
    known = np.flatnonzero(~np.isnan(time))
    if not len(known):
        return np.arange(len(time)) * interval
    return time[known[(np.searchsorted(known, np.arange(len(time)), "right") - 1).clip(0)]]


def _markers(
    thread: Mapping[str, Any],
    details: Sequence[Mapping[str, Any]],
    times: Floats,
    builder: ProfileBuilder,
    shift: float,
) -> Markers:
    """Markers are listed by the thread or, earlier still, by the sample that followed them."""
    found = [(marker, 0.0) for marker in thread.get("markers") or ()]
    check(details, [{"marker": (EMPTY, *ITERABLE)}], "samples")
    for detail, time in zip(details, times.tolist(), strict=True):
        found += [(marker, time) for marker in detail.get("marker") or ()]
    rows = [{"time": time, **(m if isinstance(m, dict) else {"name": m})} for m, time in found]
    names: Interner[str] = Interner()
    table = {
        "name": [names[str(row.get("name"))] for row in rows],
        "time": [row["time"] for row in rows],
        # A payload's stack is a thread of the same old shape, with no row to refer to.
        "data": [
            {k: v for k, v in data.items() if k != "stack"} if isinstance(data, dict) else None
            for data in (row.get("data") for row in rows)
        ],
    }
    intern = builder.strings.__getitem__
    context = MarkerContext(strings=list(names), schemas=(), intern=intern, shift=shift, sort=True)
    return read_markers(Columns(table, "markers"), context)


class _LegacyFrames(dict[Any, int]):
    """Numbers frames, which are objects, location strings or keys of the symbol table."""

    def __init__(self, builder: ProfileBuilder, functions: Functions, symbols: Any) -> None:
        self._builder = builder
        self._functions = functions
        self._symbols = dict(enumerate(symbols)) if isinstance(symbols, list) else symbols

    def of(self, frames: Sequence[Any]) -> list[int]:
        return [
            self[f["location"], f.get("line"), f.get("column"), f.get("category")]
            if type(f) is dict
            else self[f, None, None, None]
            for f in frames
        ]

    def __missing__(self, key: tuple[Any, Any, Any, Any]) -> int:
        location, line, column, bits = key
        text = self._symbols.get(str(location)) or self._symbols.get(location) or str(location)
        check(text, str, "symbolicationTable.*")
        func, lib, address = self._code(text, is_platform=bool(bits))
        if text == "EnterJIT":
            bits = _JAVASCRIPT_BIT
        self[key] = frame = self._builder.frame(
            func,
            lib=lib,
            address=address,
            line=values.position(line),
            column=values.position(column),
            category=category_of_bits(bits or None),
        )
        return frame

    def _code(self, text: str, *, is_platform: bool) -> tuple[int, int, int]:
        location = parse_location(text)
        if location.url is not None and is_platform:
            # Only platform frames have a category: this one names a script, but is not part of it.
            source = self._builder.source(location.url)
            return self._builder.func(location.name, source=source), NONE, NONE
        if location.url is None and not is_platform and (urls := _URL.findall(text)):
            # In this shape a script needs no line number.
            name = text.partition(" (")[0]
            return self._functions.script(text, name, urls[-1], NONE, NONE), NONE, NONE
        return self._functions.resolve(*old_label(text))
