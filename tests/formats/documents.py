"""Processed documents made by hand, and a naive count to check what is read from them."""

import json
from collections import Counter

from profviewer.formats.options import ReadOptions
from profviewer.formats.read import read_bytes

CATEGORIES = [
    {"name": "Other", "color": "grey", "subcategories": ["Other"]},
    {"name": "JavaScript", "color": "yellow", "subcategories": ["Other"]},
]
STRINGS = ["main", "work", "idle", "libapp.so", "app.c", "Note", "hello"]
LIB = {
    "name": "libapp.so",
    "path": "/opt/libapp.so",
    "debugName": "libapp.so",
    "debugPath": "/opt/libapp.so",
    "breakpadId": "A1" * 16 + "0",
    "arch": "x86_64",
}
UNUSED_LIB = {**LIB, "name": "libz.so", "debugName": "libz.so", "breakpadId": "B2" * 16 + "0"}
COUNTS = {"main": (1, 7), "work": (5, 5), "idle": (1, 1)}
"""Self and total in `document` of any version from 29 on; before that every weight is 1."""


def table(**columns):
    return {"length": len(next(iter(columns.values()))), **columns}


def document(version):
    """Return one recording as that version stores it: main calls work (native) and idle."""
    strings, tables = list(STRINGS), _tables(version)
    times = {"timeDeltas": [1, 1, 1, 1, 1]} if version >= 50 else {"time": [1, 2, 3, 4, 5]}
    weight = {"weight": [2, 3, 1, 9, 1], "weightType": "samples"} if version >= 29 else {}
    when = {"startTime": [2], "endTime": [0], "phase": [0]} if version >= 30 else {"time": [2]}
    text = 6 if version >= 33 else "hello"
    thread = {
        "name": "app",
        "pid": "7" if version >= 47 else 7,
        "tid": 7,
        "samples": table(stack=[1, 1, 2, None, 0], **times, **weight),
        "markers": table(
            name=[5], data=[{"type": "Note", "text": text, "cause": {"stack": 2}}], **when
        ),
    }
    meta = {"interval": 1, "startTime": 1000, "product": "app"}
    result = {"meta": meta, "threads": [thread]}
    if version:
        meta["preprocessedProfileVersion"] = version
    if version >= 12:
        meta["categories"] = json.loads(json.dumps(CATEGORIES))
    if version >= 33:
        fields = [{"key": "text", "format": "unique-string"}]
        meta["markerSchema"] = [
            {"name": "Note", "display": [], "fields" if version >= 55 else "data": fields}
        ]
    (result if version >= 41 else thread)["libs"] = [dict(UNUSED_LIB), dict(LIB)]
    shared = result.setdefault("shared", {}) if version >= 56 else thread
    shared["stringArray"] = strings
    if version >= 58:
        shared["sources"] = table(filename=[4], id=[None])
    (shared if version >= 60 else thread).update(tables)
    return result


def _tables(version):
    parents = {"prefixOffset": [0, 1, 2]} if version >= 66 else {"prefix": [None, 0, 0]}
    category = 1 if version >= 12 else 64
    frames = {"address": [16, 32, -1], "category": [category, None, None], "line": [3, 9, None]}
    funcs = {"resource": [0, 0, -1], "isJS": [False] * 3}
    resources = {"name": [3], "type": [1]}
    if version < 38:
        frames["address"][0] += 1
    if version >= 71:
        frames = {"flags": [22, 18, 0], "address": [16, 32, 0], "lib": [1, 1, 0]}
        frames |= {"category": [1, 0, 0], "line": [3, 9, 0]}
    elif version == 70:
        frames["lib"] = [1, 1, -1]
    else:
        resources["lib"] = [1]
    if version >= 75:
        funcs = {"flags": [12, 12, 0], "resource": [0, 0, 0], "source": [0, 0, 0]}
    elif version >= 58:
        funcs["source"] = [0, 0, None]
    else:
        funcs["fileName"] = [4, 4, None]
    return {
        "stackTable": table(frame=[0, 1, 2], **parents),
        "frameTable": table(func=[0, 1, 2], **frames),
        "funcTable": table(name=[0, 1, 2], **funcs),
        "resourceTable": table(**resources),
    }


def encode(value, **arguments):
    return json.dumps(value, **arguments).encode()


def read(value, **options):
    return read_bytes(encode(value), ReadOptions(**options), "test.json")


def frames_of(profile, stack):
    """Return the frames of a stack, root first."""
    frames = []
    while stack >= 0:
        frames.append(profile.stacks.frame.item(stack))
        stack = profile.stacks.parent.item(stack)
    return frames[::-1]


def names_of(profile, stack):
    return [profile.func_name(profile.frames.func.item(f)) for f in frames_of(profile, stack)]


def counts(profile, thread=0, key=None):
    """Return each function's self and total weight, one sample at a time."""
    key = key or profile.func_name
    samples = profile.threads[thread].samples
    weights = [1] * len(samples) if samples.weight is None else samples.weight.tolist()
    own, total = Counter(), Counter()
    for stack, weight in zip(samples.stack.tolist(), weights, strict=True):
        keys = [key(profile.frames.func.item(frame)) for frame in frames_of(profile, stack)]
        if keys:
            own[keys[-1]] += weight
        for name in set(keys):
            total[name] += weight
    return {name: (own[name], weight) for name, weight in total.items()}


def described(profile):
    """Return all that a user could see, with no row numbers in it."""

    def cells(column):
        return None if column is None else [None if v != v else v for v in column.tolist()]

    def frame(row):
        f, func = profile.frames, profile.frames.func.item(row)
        lib, symbol = f.lib.item(row), f.native_symbol.item(row)
        return (
            (profile.func_name(func), profile.func_resource(func), profile.func_file(func)),
            (profile.funcs.is_js.item(func), profile.funcs.line.item(func)),
            (profile.libs[lib] if lib >= 0 else None, f.address.item(row), f.line.item(row)),
            profile.text(profile.native_symbols.name.item(symbol)) if symbol >= 0 else None,
            (f.category.item(row), f.subcategory.item(row), f.inline_depth.item(row)),
        )

    frames = [frame(row) for row in range(len(profile.frames))]

    def stacks(column):
        return [[frames[f] for f in frames_of(profile, stack)] for stack in column.tolist()]

    def samples(t):
        if t is None:
            return None
        return t.unit, cells(t.time), cells(t.weight), cells(t.cpu), stacks(t.stack), t.extra

    def markers(m):
        names = profile.texts(m.name)
        payloads = [m.payloads.get(row) for row in m.payload.tolist()]
        return names, cells(m.start), cells(m.end), cells(m.phase), payloads, stacks(m.stack)

    return {
        "meta": (profile.meta.interval, profile.meta.recorded_range, profile.meta.cpu_unit),
        "categories": profile.categories,
        "threads": [(t.name, t.pid, t.tid, t.is_main, t.process_name) for t in profile.threads],
        "samples": [samples(t.samples) for t in profile.threads],
        "allocations": [samples(t.native_allocations) for t in profile.threads],
        "markers": [markers(t.markers) for t in profile.threads],
        "counters": [
            (c.name, c.thread, cells(c.samples.time), cells(c.samples.count), c.display)
            for c in profile.counters
        ],
    }
