"""Reads a raw Gecko profile of any version, feature by feature."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from profviewer.errors import ProfileError
from profviewer.formats.firefox.categories import BIT_CATEGORIES, read_categories
from profviewer.formats.firefox.counters import read_counter
from profviewer.formats.firefox.fields import Fields, whole
from profviewer.formats.firefox.markers import MarkerContext
from profviewer.formats.firefox.meta import read_meta
from profviewer.formats.firefox.pages import upgrade_pages
from profviewer.formats.firefox.processed import OWN_KEY
from profviewer.formats.firefox.return_addresses import adjust_return_addresses
from profviewer.formats.firefox.schemas import upgrade_schemas
from profviewer.formats.importers.gecko import tables
from profviewer.formats.importers.gecko.functions import Functions, addon_names
from profviewer.formats.importers.gecko.markers import read_thread_markers
from profviewer.formats.importers.gecko.processes import Process, all_processes
from profviewer.formats.importers.gecko.rows import Rows
from profviewer.formats.options import ReadOptions
from profviewer.model.builder import ProfileBuilder
from profviewer.model.profile import Counter, Json, Meta, Profile, Thread
from profviewer.model.tables import Frames, Stacks
from profviewer.system.progress import Progress
from profviewer.system.shapes import EMPTY, check

NEWEST = 36

# Keys that are read, that hold indexes which would go stale, or that the processed format reserves.
_NOT_KEPT = {
    *("meta", "libs", "threads", "processes", "pausedRanges", "sources", "counters", "pages"),
    *("profilerOverhead", "profilerOverhead_UNSTABLE", "jsTracerDictionary", "shared", OWN_KEY),
}
_PROCESS = {
    "threads": (EMPTY, [({"stringTable": list}, str)]),
    "counters": (EMPTY, [{"sample_groups": (EMPTY, [dict], dict)}]),
    "pages": (EMPTY, list),
    "profilingLog": (EMPTY, dict),
    "profileGatheringLog": (EMPTY, dict),
}


def read(document: dict[str, Any], options: ReadOptions, progress: Progress) -> Profile:
    version = whole(document["meta"]["version"])
    if type(version) is not int:
        raise ProfileError("the version of this Gecko profile is not a whole number")
    if version > NEWEST:
        raise ProfileError(
            f"this Gecko profile has version {version}, and the newest that this release reads is "
            f"{NEWEST}. Update profviewer."
        )
    processes = list(all_processes(document))
    check([process.raw for process in processes], [_PROCESS], "processes")
    schemas = upgrade_schemas([s for p in processes for s in p.meta.get("markerSchema") or ()])
    reader = _Reader(document["meta"], schemas)
    counters: list[Counter] = []
    count = sum(len(process.threads) for process in processes)
    addons = addon_names(document["meta"])
    for process in processes:
        functions = Functions(reader.builder, process.raw, addons)
        first = len(reader.threads)
        for raw in process.threads:
            progress("Reading threads", len(reader.threads) / count)
            reader.add(raw, process, functions)
        counters += _counters(process, reader.threads[first:], first)
    profile = reader.builder.build(
        format="gecko",
        version=version,
        meta=gecko_meta(document["meta"]).replace(marker_schemas=schemas),
        frames=Frames.concat(reader.frames),
        stacks=Stacks.concat(reader.stacks),
        threads=tuple(reader.threads),
        counters=tuple(counters),
        extra=_extra(processes),
    )
    return adjust_return_addresses(profile)


def gecko_meta(raw: Mapping[str, Any]) -> Meta:
    """Return the root process's metadata as the processed format has it."""
    moved = ("presymbolicated", "shutdownTime", "markerSchema", "extensions")
    meta = {key: value for key, value in raw.items() if key not in moved}
    meta["symbolicated"] = raw.get("presymbolicated") is True
    if rows := Rows(raw.get("extensions"), "meta.extensions"):
        columns = {name: rows.cells(name) for name in ("id", "name", "baseURL")}
        meta["extensions"] = {**columns, "length": len(rows)}
    return read_meta(meta)


class _Reader:
    """Puts the threads' own tables end to end."""

    def __init__(self, meta: Mapping[str, Any], schemas: Sequence[Json]) -> None:
        self._uses_bits = not meta.get("categories")
        self._schemas = schemas
        self._frame_count = self._stack_count = 0
        self.builder = ProfileBuilder(
            BIT_CATEGORIES if self._uses_bits else read_categories(meta["categories"])
        )
        self.frames: list[Frames] = []
        self.stacks: list[Stacks] = []
        self.threads: list[Thread] = []

    def add(self, raw: Mapping[str, Any], process: Process, functions: Functions) -> None:
        label = f"threads[{len(self.threads)}]"

        def rows(name: str) -> Rows:
            return Rows(raw[name], f"{label}.{name}")

        strings, first_stack = raw["stringTable"], self._stack_count
        category_count = len(self.builder.categories)
        frames = tables.read_frames(
            rows("frameTable"), strings, functions, None if self._uses_bits else category_count
        )
        stacks = tables.read_stacks(rows("stackTable"), len(frames), self._frame_count, first_stack)
        samples = tables.read_samples(rows("samples"), len(stacks), first_stack, process.shift)
        context = MarkerContext(
            strings=strings,
            schemas=self._schemas,
            intern=self.builder.strings.__getitem__,
            stack_offset=first_stack,
            shift=process.shift,
            sort=True,
        )
        markers, js, native = read_thread_markers(
            Rows(raw.get("markers"), f"{label}.markers"), context, len(stacks), category_count
        )
        self.frames.append(frames)
        self.stacks.append(stacks)
        self._frame_count += len(frames)
        self._stack_count += len(stacks)
        if len(markers) and markers.stack.max() >= self._stack_count:
            raise ProfileError(f"index out of range: a marker of {label} has an unknown stack")
        self.threads.append(
            process.thread(raw, len(self.threads)).replace(
                samples=samples, markers=markers, js_allocations=js, native_allocations=native
            )
        )


def _counters(process: Process, threads: Sequence[Thread], first: int) -> Iterator[Counter]:
    if not threads:
        return
    main = next((index for index, thread in enumerate(threads) if thread.is_main), 0)
    for raw in process.raw.get("counters") or ():
        groups = raw.pop("sample_groups", None) or raw
        rows = Rows((groups[0] if isinstance(groups, list) else groups).get("samples"), "a counter")
        if not rows:
            continue
        samples = {name: rows.cells(name) for name in ("time", "count", "number")}
        counter = read_counter(Fields(raw | {"samples": samples}, "a counter"), threads)
        yield counter.replace(
            pid=threads[main].pid,
            thread=first + main,
            samples=counter.samples.replace(time=counter.samples.time + process.shift),
        )


def _extra(processes: Sequence[Process]) -> dict[str, Any]:
    extra = {key: value for key, value in processes[0].raw.items() if key not in _NOT_KEPT}
    if pages := [page for process in processes for page in process.raw.get("pages") or ()]:
        extra["pages"] = upgrade_pages(pages)
    for key in ("profilingLog", "profileGatheringLog"):
        if log := {pid: entry for p in processes for pid, entry in (p.raw.get(key) or {}).items()}:
            extra[key] = log
    return extra
