"""The files of Python's cProfile, profile and pstats."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.importers import values
from profviewer.formats.importers.call_graph import call_graph_profile, cost_table, count_table
from profviewer.formats.importers.unmarshal import DictItems, unmarshal
from profviewer.formats.options import ReadOptions
from profviewer.model.builder import ProfileBuilder
from profviewer.model.metric import Metric
from profviewer.model.profile import LINES_NOTE, Category, Meta, Profile, Thread
from profviewer.model.table import NONE
from profviewer.model.tables import ResourceKind
from profviewer.system.progress import Progress

_TIME = Metric("time", "ms", method="timed")
_CATEGORIES = (Category("Other"), Category("Python", "yellow"), Category("Built-in", "blue"))
_PYTHON, _BUILT_IN = 1, 2
_NO_FILE = "~"
# Some built-in functions are named with an address, which differs from run to run.
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+(?=>$)")
_NO_CALL_TIMES = "The module `profile` counts each caller's calls, but does not time them."


def read(data: bytes, options: ReadOptions, progress: Progress) -> Profile:
    progress("Reading calls")
    builder = ProfileBuilder(_CATEGORIES)
    frames: dict[tuple[str, int, str], int] = {}

    def frame(key: Any) -> int:
        if type(key) is not tuple or [*map(type, key[:4])] != [str, int, str]:
            raise ProfileError("this cProfile file names a function without file, line and name")
        if key not in frames:
            frames[key] = _frame(builder, *key)
        return frames[key]

    rows = []  # stack, self, total, cost of the calls, number of calls
    warnings: tuple[str, ...] = ()
    for key, entry in unmarshal(data):
        if type(entry) is not tuple or len(entry) != 5 or type(entry[4]) is not DictItems:
            raise ProfileError("it is a Python marshal file, but holds no cProfile statistics")
        callee = frame(key)
        _, uncalled, own, total = _figures(entry[:4])
        for caller, figures in entry[4]:
            if type(figures) is int:
                figures, warnings = (figures, figures, 0, 0), (_NO_CALL_TIMES,)
            calls, _, _, cost = _figures(figures)
            rows.append((builder.stack_of([frame(caller), callee]), 0.0, 0.0, cost, calls))
            uncalled -= calls
        rows.append((builder.stack(NONE, callee), own, total, 0.0, max(uncalled, 0)))
        if len(rows) > len(data):
            raise ProfileError("this cProfile file is corrupt: it repeats its lists of callers")
    numbers, *seconds, counts = np.array(rows, np.float64).reshape(-1, 5).T
    stack = numbers.astype(np.int32)
    selfs, totals, costs = (1000 * each for each in seconds)
    thread = Thread(
        name="Program",
        is_main=True,
        samples=cost_table(_TIME, stack, selfs, totals, costs),
        other_metrics=(count_table(stack, counts),),
    )
    meta = Meta(
        product="cProfile", extra={LINES_NOTE: "cProfile times whole functions, not lines."}
    )
    return call_graph_profile(builder, [thread], meta, format="cprofile", warnings=warnings)


def _figures(found: Any) -> tuple[float, ...]:
    if type(found) is not tuple or len(found) != 4 or not {*map(type, found)} <= {int, float}:
        raise ProfileError("this cProfile file has a function without its counts and times")
    return found


def _frame(builder: ProfileBuilder, file: str, line: int, name: str) -> int:
    if file == _NO_FILE:
        return builder.frame(builder.func(_ADDRESS.sub("", name)), category=_BUILT_IN)
    func = builder.func(
        name,
        resource=builder.resource(file, ResourceKind.URL),
        source=builder.source(file),
        line=values.position(line or None),
    )
    return builder.frame(func, category=_PYTHON)
