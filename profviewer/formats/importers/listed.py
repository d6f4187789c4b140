"""Builds a profile from a list of stacks with a figure each, which is all that many tools print."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from profviewer.formats.importers import weights
from profviewer.formats.importers.stacks import stacks_of_paths
from profviewer.model.builder import Interner, ProfileBuilder
from profviewer.model.metric import SAMPLES, Metric
from profviewer.model.profile import Category, Meta, Profile, Thread
from profviewer.model.table import NONE, Floats, Ints
from profviewer.model.tables import Samples, Stacks

NO_STACK = "(no stack)"
"""The function of samples that were printed without a frame."""

_CATEGORIES = (
    Category("Other"),
    Category("Native", "blue"),
    Category("Java", "yellow"),
    Category("Kernel", "orange"),
)
# An inlined frame is of its caller's kind.
_MARK_CATEGORY = {"_[j]": 2, "_[0]": 2, "_[1]": 2, "_[k]": 3, "_[i]": NONE}
# A recording has rare stacks, and takes a day of CPU time to collect this many samples at 1 kHz.
_HUGE_COUNT = 10_000
_HUGE_TOTAL = 100_000_000
_JAVA_LINE = re.compile(r"[^\s:]++:\d++_\[j\]")


class StackList:
    """Collects paths of frames as text, root first. Each distinct text is parsed once."""

    def __init__(self) -> None:
        self.builder = ProfileBuilder(_CATEGORIES)
        self.texts: Interner[str] = Interner()
        self._frames: list[Ints] = [np.zeros(0, np.int32)]
        self._lengths: list[int] = []

    def add(self, path: Sequence[str]) -> None:
        self.add_all(path or [NO_STACK], [len(path) or 1])

    def add_all(self, texts: Sequence[str], lengths: Sequence[int]) -> None:
        """Add paths that lie end to end."""
        self._frames.append(self.texts.number_all(texts))
        self._lengths += lengths

    def frame(self, name: str, module: str | None = None) -> int:
        builder = self.builder
        resource = builder.resource(module) if module else NONE
        # The mark of a name with a line stays, since it shows that the number is one.
        shown = name if _JAVA_LINE.fullmatch(name) else name.removesuffix("_[j]")
        func = builder.func(shown, resource=resource)
        return builder.frame(func, category=_MARK_CATEGORY.get(name[-4:], 1))

    def stacks(self, frame_of: Callable[[str], int]) -> tuple[Stacks, Ints]:
        """Return the table, and each path's stack."""
        frames = np.fromiter(map(frame_of, self.texts), np.int32, len(self.texts))
        lengths = np.array(self._lengths, np.int64)
        return stacks_of_paths(frames[np.concatenate(self._frames)], lengths)


def unstated(counts: Floats, name: str = SAMPLES.name) -> Metric:
    """Return the metric of figures whose file does not say what they count."""
    sizes = np.abs(counts[counts != 0])
    summed = len(sizes) > 0 and (
        (sizes != np.floor(sizes)).any() or sizes.min() >= _HUGE_COUNT or sizes.sum() >= _HUGE_TOTAL
    )
    return Metric(name, "samples", period_unit="", summed=bool(summed))


def laid_out(stack: Ints, figures: Floats, metric: Metric) -> Samples:
    """Make the rows of stacks that have no times."""
    if metric.unit != "samples" or metric.summed:
        return weights.end_to_end(stack, figures, metric)
    samples = weights.counted(stack, figures)
    return samples.replace(time=samples.time * _interval(metric), metric=metric)


def _interval(metric: Metric) -> float:
    is_time = (metric.period_unit if metric.unit == "samples" else metric.unit) == "ms"
    return metric.period if is_time and metric.period else 1.0


def only_thread(samples: Samples, *others: Samples) -> Thread:
    span = weights.range_of([samples])
    # Rows that all weigh nothing have no length to stretch.
    fitted = tuple(weights.stretched(t, span) if t.weights().any() else t for t in others)
    return Thread(name="Program", is_main=True, samples=samples, other_metrics=fitted)


def listed_profile(
    builder: ProfileBuilder, threads: Sequence[Thread], meta: Meta, **fields: Any
) -> Profile:
    """Make the profile. `meta` gains what follows from the threads' metric."""
    metric = threads[0].samples.metric
    meta = meta.replace(
        interval=_interval(metric),
        time_unit="bytes" if metric.unit == "bytes" else "ms",
        recorded_range=weights.range_of([table for each in threads for table in each.sampled]),
    )
    return builder.build(meta=meta, threads=tuple(threads), **fields)
