"""Android ART method traces. A stack weighs the time until its thread's next event."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.importers import art_records, values, weights
from profviewer.formats.options import ReadOptions
from profviewer.model.builder import ProfileBuilder
from profviewer.model.metric import Metric
from profviewer.model.profile import Category, Meta, Profile, Thread
from profviewer.model.table import NONE, Floats, Ints
from profviewer.system.progress import Progress

# The first whose prefixes match a method's name is its category.
_CATEGORIES = (
    (Category("Idle", "transparent"), ("android.os.MessageQueue.nativePollOnce",)),
    (Category("Blocked", "lightblue"), ("java.lang.Object.wait",)),
    (Category("Android", "yellow"), ("android.", "com.android.", "dalvik.", "libcore.")),
    (Category("AndroidX", "orange"), ("androidx.",)),
    (Category("Java", "blue"), ("java.", "javax.", "sun.", "com.sun.")),
    (Category("Kotlin", "purple"), ("kotlin.", "kotlinx.")),
    (Category("Other"), ("",)),
)
_ACTION = 3  # a mask: 0 enters the method, 1 returns from it, 2 leaves it by an exception


def read(data: bytes, options: ReadOptions, progress: Progress) -> Profile:
    trace = art_records.parse(data)
    events = trace.events()
    action = events["method"] & _ACTION
    if (action == _ACTION).any():
        raise ProfileError("a record of this ART trace neither enters nor leaves a method")
    builder = ProfileBuilder(category for category, _ in _CATEGORIES)
    methods, method = np.unique(events["method"] - action, return_inverse=True)
    frames = np.array([_frame(builder, trace.methods, m) for m in methods.tolist()], np.int32)
    entered = np.where(action == 0, frames[method], NONE)
    by_thread = values.rows_by_key(events["tid"])
    times = [_milliseconds(events["time"][rows]) for rows in by_thread]
    interval = values.typical_gap(times)
    width = weights.slice_width(max((time[-1] for time in times), default=0), len(times))
    threads: list[Thread] = []
    for rows, time in zip(by_thread, times, strict=True):
        tid = events["tid"].item(rows[0])
        progress("Reading threads", len(threads) / len(times))
        # Nothing says how long the last stack lasted: the thread may have ended.
        edges = np.append(time, time[-1] + interval)
        name = trace.threads.get(tid, f"Thread {tid}")
        samples = weights.sliced(
            _stacks(builder, entered[rows].tolist()), edges, width, Metric.of_unit("ms")
        )
        pid = trace.details.get("pid", "0")
        threads.append(Thread(name=name, pid=pid, tid=tid, is_main=name == "main", samples=samples))
    meta = Meta(
        product="Android (ART)",
        interval=interval,
        recorded_range=weights.range_of([thread.samples for thread in threads]),
    )
    return builder.build(
        format="art-trace",
        version=trace.version,
        meta=meta,
        threads=tuple(threads),
        warnings=_warnings(trace),
    )


def _frame(builder: ProfileBuilder, methods: Mapping[int, Sequence[str]], method: int) -> int:
    fields = methods.get(method)
    name = ".".join(fields[:2]) if fields else f"<unknown method {method:#x}>"
    category = next(i for i, (_, prefixes) in enumerate(_CATEGORIES) if name.startswith(prefixes))
    return builder.frame(builder.func(name), category=category)


def _milliseconds(microseconds: Ints) -> Floats:
    """Undo the wrap of the 32-bit clock after 71 minutes, and any small step back."""
    unwrapped = np.unwrap(microseconds.astype(np.float64), period=2.0**32)
    return np.maximum.accumulate(unwrapped) / 1000


def _stacks(builder: ProfileBuilder, entered: Sequence[int]) -> Ints:
    """Return the stack after each event. NONE stands for leaving a method."""
    stack, callers, after = NONE, [], []
    for frame in entered:
        if frame != NONE:
            callers.append(stack)
            stack = builder.stack(stack, frame)
        elif callers:  # or else the method was entered before the trace began
            stack = callers.pop()
        after.append(stack)
    return np.array(after, np.int32)


def _warnings(trace: art_records.Trace) -> tuple[str, ...]:
    if trace.is_cut_short:
        return ("The trace is cut short; the events before the cut are shown.",)
    if trace.details.get("data-file-overflow") == "true":
        return ("The trace buffer overflowed, so the end of the recording is missing.",)
    return ()
