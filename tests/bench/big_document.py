"""Recordings of the random program, as a processed profile of version 49, 55 or 70."""

from __future__ import annotations

from typing import Any

import numpy as np
import orjson

from tests.bench.big_program import (
    CATEGORIES,
    LIBS,
    NOUNS,
    SITES,
    Ints,
    Program,
    Recording,
    frame_categories,
    frame_libs,
    make_program,
    record,
)

Json = dict[str, Any]

MARKER_NAMES = ["Request", "Paint", "FileIO", "Tick"]


def nullable(values: Ints) -> orjson.Fragment:
    """Serialize non-negative integers, writing null for -1."""
    text = orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY)
    return orjson.Fragment(text.replace(b"-1", b"null"))


def compact(values: Ints, limit: int) -> tuple[Ints, Ints]:
    """Return the distinct values and each value's position among them."""
    used = np.zeros(limit, bool)
    used[values] = True
    return np.flatnonzero(used), (np.cumsum(used) - 1)[values]


def make_tables(program: Program, recordings: list[Recording], version: int) -> Json:
    """Build the tables that the given threads need. Marker names lead the strings."""
    all_frames = np.concatenate([r.frame for r in recordings])
    frames, stack_frame = compact(all_frames, len(program.frame_func))
    site = program.frame_site[frames]
    count = len(program.names)
    funcs, frame_func = compact(program.frame_func[frames], count)
    symbols, frame_symbol = compact(site // SITES, count)
    named, name = compact(np.concatenate([funcs, symbols]), count)
    files, func_file = compact(funcs // 20, count)
    strings = MARKER_NAMES + [lib[0] for lib in LIBS]
    name += len(strings)
    strings += [program.names[i] for i in named.tolist()]
    file_name = len(strings) + np.arange(len(files))
    strings += [f"src/{NOUNS[i % len(NOUNS)].lower()}/unit{i}.cpp" for i in files.tolist()]
    category = frame_categories(program, frames)
    no_frames, no_funcs = [None] * len(frames), [None] * len(funcs)

    stack_table: Json = {"length": len(stack_frame), "frame": stack_frame}
    frame_table: Json = {
        "length": len(frames),
        "address": program.func_address[site // SITES] + site % SITES * 13 + 4,
        "inlineDepth": program.frame_inline_depth[frames],
        "category": nullable(category),
        "subcategory": nullable(np.minimum(category, 0)),
        "func": frame_func,
        "nativeSymbol": frame_symbol,
        "innerWindowID": no_frames,
        "line": program.frame_func[frames] % 20 * 40 + site % SITES * 4 + 2,
        "column": no_frames,
    }
    func_table: Json = {
        "length": len(funcs),
        "name": name[: len(funcs)],
        "isJS": [False] * len(funcs),
        "relevantForJS": [False] * len(funcs),
        "resource": program.func_lib[funcs],
        "lineNumber": no_funcs,
        "columnNumber": no_funcs,
    }
    resource_table: Json = {
        "length": len(LIBS),
        "name": len(MARKER_NAMES) + np.arange(len(LIBS)),
        "host": [None] * len(LIBS),
        "type": [1] * len(LIBS),
    }
    tables: Json = {
        "frameTable": frame_table,
        "funcTable": func_table,
        "nativeSymbols": {
            "length": len(symbols),
            "address": program.func_address[symbols],
            "functionSize": np.diff(program.func_address, append=0).clip(128)[symbols],
            "libIndex": program.func_lib[symbols],
            "name": name[len(funcs) :],
        },
        "resourceTable": resource_table,
        "stackTable": stack_table,
        "stringArray": strings,
    }
    if version == 70:
        stack_table["prefixOffset"] = np.concatenate(
            [np.where(r.prefix < 0, 0, np.arange(len(r.prefix)) - r.prefix) for r in recordings]
        )
        frame_table.update(lib=frame_libs(program, frames), originalLocation=no_frames)
        func_table.update(source=func_file, originalLocation=no_funcs)
        no_files, ones = [None] * len(files), [1] * len(files)
        tables["sources"] = {
            "length": len(files),
            "id": no_files,
            "filename": file_name,
            "startLine": ones,
            "startColumn": ones,
            "sourceMapURL": no_files,
            "content": no_files,
        }
        tables["sourceLocationTable"] = {"length": 0, "source": [], "line": [], "column": []}
        return tables
    (recording,) = recordings
    stack_table["prefix"] = nullable(recording.prefix)
    func_table["fileName"] = file_name[func_file]
    resource_table["lib"] = np.arange(len(LIBS))
    if version == 49:
        stack_table["category"] = recording.category
        stack_table["subcategory"] = np.zeros(len(stack_frame), np.int8)
        frame_table["implementation"] = no_frames
    return tables


def make_markers(count: int, duration: float, rng: np.random.Generator) -> Json:
    """Interval markers with payloads, and instant "Tick" markers without."""
    start = np.sort(rng.uniform(0, duration, count)).round(6)
    end = np.minimum(start + rng.lognormal(0, 1.5, count), duration).round(6)
    name = rng.integers(0, len(MARKER_NAMES), count)
    instant = name == MARKER_NAMES.index("Tick")
    sizes = rng.integers(1, 1 << 20, count).tolist()
    data = [
        None if tick else {"type": "Work", "detail": f'item "{size % 997}" [a,b]', "size": size}
        for tick, size in zip(instant.tolist(), sizes, strict=False)
    ]
    return {
        "length": count,
        "category": np.array([4, 3, 2, 0])[name],
        "data": orjson.Fragment(orjson.dumps(data)),
        "endTime": np.where(instant, np.nan, end),
        "name": name,
        "phase": np.where(instant, 0, 1),
        "startTime": start,
    }


def make_samples(stack: Ints, duration: float, version: int, rng: np.random.Generator) -> Json:
    count = len(stack)
    nanoseconds = (
        (np.arange(count) + rng.uniform(0, 0.05, count)) * duration / count * 1e6
    ).round()
    samples: Json = {"length": count, "weightType": "samples", "stack": nullable(stack)}
    if version == 49:
        samples["time"] = nanoseconds / 1e6
    else:
        samples["timeDeltas"] = np.diff(nanoseconds, prepend=0) / 1e6
    samples["weight"] = np.ones(count, np.int8)
    samples["threadCPUDelta"] = (1000 * rng.beta(8, 1, count)).astype(np.int32)
    return samples


def make_meta(version: int) -> Json:
    fields = [
        {"key": "detail", "label": "Detail", "format": "string", "searchable": True},
        {"key": "size", "label": "Size", "format": "bytes"},
    ]
    schema = {
        "name": "Work",
        "display": ["marker-chart", "marker-table"],
        "tableLabel": "{marker.data.detail}",
        "data" if version == 49 else "fields": fields,
    }
    return {
        "categories": [{"name": n, "color": c, "subcategories": ["Other"]} for n, c in CATEGORIES],
        "debug": False,
        "extensions": {"baseURL": [], "id": [], "length": 0, "name": []},
        "interval": 1.0,
        "preprocessedProfileVersion": version,
        "processType": 0,
        "product": "app",
        "sampleUnits": {"eventDelay": "ms", "threadCPUDelta": "µs", "time": "ms"},
        "stackwalk": 1,
        "startTime": 1.7e12,
        "symbolicated": True,
        "version": 24,
        "usesOnlyOneStackType": True,
        "sourceCodeIsNotOnSearchfox": True,
        "markerSchema": [schema],
    }


def make_libs(build: int) -> list[Json]:
    return [
        {
            "arch": "x86_64",
            "name": name,
            "path": f"/opt/app/{name}",
            "debugName": name,
            "debugPath": f"/opt/app/{name}",
            "breakpadId": f"{build:016X}{i + 1:016X}0",
            "codeId": None,
        }
        for i, (name, _, _) in enumerate(LIBS)
    ]


def make_profile(
    samples: int, threads: int, seed: int, version: int, variant: str, functions: int
) -> Json:
    """Return the profile, ready for orjson.dumps with OPT_SERIALIZE_NUMPY."""
    program = make_program(seed, functions, variant)
    counts = [samples // (2 * (threads - 1)) for _ in range(threads - 1)]
    counts.insert(0, samples - sum(counts))
    duration = float(counts[0])
    profile: Json = {"meta": make_meta(version), "libs": make_libs(program.build)}
    recordings: list[Recording] = []
    profile["threads"] = []
    for i, count in enumerate(counts):
        rng = np.random.default_rng([seed, 1, i, program.build])
        recording = record(program, i, count, rng)
        stack = recording.stack
        if version == 70:
            stack = np.where(stack < 0, -1, stack + sum(len(r.prefix) for r in recordings))
            recordings.append(recording)
        thread: Json = {
            "name": f"worker-{i}" if i else "app",
            "isMainThread": i == 0,
            "processName": "app",
            "processType": "default",
            "pid": "1000",
            "tid": str(1000 + i),
            "processStartupTime": 0.0,
            "processShutdownTime": None,
            "registerTime": 0.0,
            "unregisterTime": None,
            "pausedRanges": [],
            "markers": make_markers(count // 10, duration, rng),
            "samples": make_samples(stack, duration, version, rng),
        }
        if version != 70:
            thread.update(make_tables(program, [recording], version))
        profile["threads"].append(thread)
    if version == 70:
        profile["shared"] = make_tables(program, recordings, version)
    profile.update(pages=[], profilerOverhead=[], counters=[])
    return profile
