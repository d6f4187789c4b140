"""Reads specimens, and sums them up with plain loops that share nothing with the analysis."""

from collections import Counter

import orjson

from profviewer.formats.options import ReadOptions
from profviewer.formats.read import read_bytes
from tests.formats.documents import frames_of


def encoded(content):
    if isinstance(content, bytes):
        return content
    return content.encode() if isinstance(content, str) else orjson.dumps(content)


def read(content, **options):
    return read_bytes(encoded(content), ReadOptions(**options))


def column_of(profile, stack, name):
    return [getattr(profile.frames, name).item(frame) for frame in frames_of(profile, stack)]


def stack_weights(samples):
    sums = Counter()
    weights = [1] * len(samples) if samples.weight is None else samples.weight.tolist()
    for stack, weight in zip(samples.stack.tolist(), weights, strict=True):
        if stack >= 0:
            sums[stack] += weight
    return sums


def folded(profile, samples=None):
    """Return the weight of each path of names, for the first thread unless told otherwise."""
    paths = Counter()
    table = profile.threads[0].samples if samples is None else samples
    for stack, weight in stack_weights(table).items():
        paths[";".join(map(profile.func_name, column_of(profile, stack, "func")))] += weight
    return dict(paths)


def functions(profile, samples):
    """Return (name, resource, self, total) for each function."""
    own, total = Counter(), Counter()
    for stack, weight in stack_weights(samples).items():
        funcs = column_of(profile, stack, "func")
        own[funcs[-1]] += weight
        for func in set(funcs):
            total[func] += weight
    return [(profile.func_name(f), profile.func_resource(f), own[f], total[f]) for f in total]


def markers(profile, thread=0):
    table = profile.threads[thread].markers
    columns = (table.name, table.start, table.end, table.payload)
    return [
        (profile.text(name), start, None if end != end else end, table.payloads.get(payload))
        for name, start, end, payload in zip(*(c.tolist() for c in columns), strict=True)
    ]
