"""How busy threads were, by category, and which sample stands for a moment."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from profviewer.analysis.axis import is_timed
from profviewer.analysis.engine import Engine
from profviewer.analysis.owners.coloring import Coloring
from profviewer.analysis.query import TimeRange
from profviewer.analysis.selection import Selection, selection_of
from profviewer.analysis.threads import cpu_per_ms, has_cpu
from profviewer.analysis.timeline.binning import mean_heights, to_pixels
from profviewer.analysis.tree.nodes import ROOT
from profviewer.analysis.view import View
from profviewer.frozen import frozen
from profviewer.model.categories import stack_categories
from profviewer.model.forest import FEW_STEPS
from profviewer.model.profile import Profile, Thread
from profviewer.model.table import NONE, Floats, Ints, follow
from profviewer.model.tables import Samples

# How strongly a sample is drawn.
SELECTED, PLAIN, FILTERED = range(3)

_PIECE = 1 << 15


@frozen(eq=False)
class Activity:
    """One thread's activity graph, with an item for each sample.

    A sample is drawn at the height `before` from `left` to its time, then at `after` to `right`.
    """

    samples: Samples
    left: Floats
    right: Floats
    before: Floats  # the share of one core, from 0 to 1
    after: Floats
    category: Ints
    measured: bool  # the shares come from CPU deltas

    def sample_at(self, time: float) -> int:
        row = int(self.left.searchsorted(time, side="right")) - 1
        return row if row >= 0 and time <= self.right[row] else NONE


def thread_activity(engine: Engine, index: int) -> Activity:
    profile = engine.profile
    thread = profile.threads[index]
    samples = _drawn_rows(thread)
    time, measured = samples.time, has_cpu(profile, thread) and samples is thread.samples
    is_length = samples.unit == "ms" or (samples.unit != "samples" and not is_timed(profile))
    left, right = _reach(samples, profile.meta.interval, measured, is_length)
    share = np.ones(len(time) + 1)
    if measured and samples.cpu is not None:
        capacity = engine.cached("cpu per ms", lambda: cpu_per_ms(profile)) * np.diff(time)
        known = (capacity > 0) & np.isfinite(samples.cpu[1:])
        np.divide(samples.cpu[1:], capacity, out=share[1:-1], where=known)
        np.clip(share, 0, 1, out=share)
        share[[0, -1]] = 0
    category = _categories(engine, samples.stack)
    return Activity(samples, left, right, share[:-1], share[1:], category, measured)


def kept_activity(engine: Engine, index: int) -> Activity:
    """Return `thread_activity`, remembered if the thread is big enough to be worth an entry."""
    if len(engine.profile.threads[index].samples) <= _PIECE:
        return thread_activity(engine, index)
    return engine.cached(("activity", index), lambda: thread_activity(engine, index))


def recolored(activity: Activity, profile: Profile, colors: Coloring) -> Activity:
    """Put each sample's entry of a colouring in place of its category. Idle samples get none."""
    if colors.of_func is None:
        return activity
    func = follow(profile.frames.func, follow(profile.stacks.frame, activity.samples.stack))
    is_busy = np.array([each.color != "transparent" for each in profile.categories])
    entry = np.where(follow(is_busy, activity.category, False), follow(colors.of_func, func), NONE)
    return replace(activity, category=entry)


def _drawn_rows(thread: Thread) -> Samples:
    return thread.samples or thread.js_allocations or thread.native_allocations or thread.samples


def _reach(
    samples: Samples, interval: float, measured: bool, is_length: bool
) -> tuple[Floats, Floats]:
    """`is_length` says that a row takes as much of the axis as it weighs."""
    time = samples.time
    if not len(time):
        return time, time
    if is_length and samples.weight is not None and not measured:
        return time, np.minimum(time + np.abs(samples.weight), np.append(time[1:], np.inf))
    edges = np.concatenate([time[:1], (time[:-1] + time[1:]) / 2, time[-1:] + interval])
    left, right = edges[:-1], edges[1:]
    if measured or len(time) < 2:
        return left, right
    # Without CPU deltas, a long gap is the only sign that the thread slept.
    most = np.full(len(time), 2 * max(interval, float(np.median(np.diff(time)))))
    if samples.weight is not None and samples.unit == "samples":
        most = np.maximum(most, np.abs(samples.weight) * interval)
    return np.maximum(left, time - most), np.minimum(right, time + most)


def _categories(engine: Engine, stacks: Ints) -> Ints:
    """Return each sample's category; NONE if it has no stack."""
    profile = engine.profile
    found = np.full(len(stacks), NONE, np.int16)
    samples = np.flatnonzero(stacks >= 0)
    at = stacks[samples]
    for _ in range(FEW_STEPS):
        found[samples] = own = follow(
            profile.frames.category, follow(profile.stacks.frame, at), profile.default_category
        )
        samples, at = samples[own < 0], profile.stacks.parent[at[own < 0]]
        if not len(samples):
            return found
    return follow(engine.cached("stack categories", lambda: stack_categories(profile)), stacks)


@frozen()
class Placement:
    """Where a profile's threads and times lie in a profile that joins it with others."""

    first_thread: int = 0
    shift: float = 0.0


ALONE = Placement()


class Emphasis:
    """Which of a view's samples are under the selected node, and which are filtered out."""

    def __init__(self, view: View, node: int, placement: Placement = ALONE) -> None:
        self._view, self._placement = view, placement
        self._chosen = None if node == ROOT else view.samples_of(view.tree.tips(node))

    def levels(self, thread: int) -> Ints | int:
        """Return SELECTED, PLAIN or FILTERED for each sample of the thread, or one for all."""
        view, thread = self._view, thread + self._placement.first_thread
        if thread not in view.query.threads or not (
            view.query.weight == "samples" or view.samples.of_samples
        ):
            return PLAIN
        rows = view.samples.rows_of(thread)
        if rows.stop - rows.start != len(_drawn_rows(view.profile.threads[thread])):
            return PLAIN
        levels = np.where(view.passing[rows], PLAIN, FILTERED)
        return levels if self._chosen is None else np.where(self._chosen[rows], SELECTED, levels)

    def selected_times(self, thread: int) -> Floats:
        """Return the times of the node's samples, or of its allocations."""
        thread += self._placement.first_thread
        if self._chosen is None or thread not in self._view.query.threads:
            return np.zeros(0)
        rows = self._view.samples.rows_of(thread)
        return self._view.samples.time[rows][self._chosen[rows]] - self._placement.shift


def binned_activity(
    parts: Sequence[tuple[Activity, Ints | int]], span: TimeRange, width: int
) -> dict[tuple[int, int], Floats]:
    """Return the mean number of busy cores in each pixel, by category and level."""
    bands: dict[tuple[int, int], Floats] = {}
    for activity, levels, rows in _pieces(parts, span):
        category = activity.category[rows].astype(np.int64)
        code = (category + 1) * 3 + (levels if isinstance(levels, int) else levels[rows])
        present = np.bincount(code) > 0
        used, band = np.flatnonzero(present), (np.cumsum(present) - 1)[code]
        left, time, right = (
            to_pixels(times[rows], span, width)
            for times in (activity.left, activity.samples.time, activity.right)
        )
        heights = mean_heights(left, time, activity.before[rows], band, len(used), width)
        heights += mean_heights(time, right, activity.after[rows], band, len(used), width)
        for each, height in zip(used.tolist(), heights, strict=True):
            if each >= 3:
                key = (each // 3 - 1, each % 3)
                bands[key] = bands[key] + height if key in bands else height
    return bands


def _pieces(
    parts: Sequence[tuple[Activity, Ints | int]], span: TimeRange
) -> Iterator[tuple[Activity, Ints | int, slice]]:
    """Yield the rows within the span, few enough at a time to stay in the CPU's cache."""
    for activity, levels in parts:
        first, last = activity.right.searchsorted(span[0]), activity.left.searchsorted(span[1])
        for start in range(first, last, _PIECE):
            yield activity, levels, slice(start, min(start + _PIECE, last))


def sample_selection(view: View, threads: Sequence[int], time: float) -> Selection | None:
    """Select the stack of the sample drawn at a time, or else of the nearest one that counts."""
    best, least = NONE, (True, np.inf)
    for thread in set(threads) & set(view.query.threads):
        rows = view.samples.rows_of(thread)
        counted = np.flatnonzero(view.counted[rows])
        if not len(counted):
            continue
        times, activity = view.samples.time[rows], thread_activity(view.base_engine, thread)
        drawn = activity.sample_at(time) if len(times) == len(activity.samples) else NONE
        hit = drawn != NONE and bool(view.counted[rows][drawn])
        row = drawn if hit else counted.item(np.abs(times[counted] - time).argmin())
        if (distance := (not hit, abs(times.item(row) - time))) < least:
            best, least = rows.start + row, distance
    if best == NONE:
        return None
    node = view.nodes.tip_node.item(view.nodes.tip_of_sample.item(best))
    return selection_of(view, view.call_tree, node)
