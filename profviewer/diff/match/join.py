"""Joining all runs into one profile, so that one set of call nodes serves both sides."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from profviewer.analysis.cache import lazy
from profviewer.analysis.threads import cpu_per_ms
from profviewer.diff.match.functions import Matching, match_functions
from profviewer.diff.match.metrics import RunMetrics, addable, in_common_metric
from profviewer.diff.match.scripts import Unpaired, unpaired_scripts
from profviewer.frozen import frozen
from profviewer.model.merge import concatenate
from profviewer.model.profile import Profile, Thread
from profviewer.model.table import NONE, Floats, Ints, follow
from profviewer.model.tables import Resources, Samples
from profviewer.system.threads import both


@frozen(eq=False)
class Joined:
    """The base's runs come first. They lie end to end in time, so no marker reaches another run.

    Functions and resources are merged. Libs, symbols and frames are not, so each frame still leads
    to its own build's code.
    """

    profile: Profile
    base_count: int
    metrics: tuple[RunMetrics, ...]  # by run
    matching: Matching
    starts: Floats  # by run: its start in `profile`
    thread_run: Ints
    frame_run: Ints
    unpaired: Sequence[Unpaired] = ()

    @property
    def run_count(self) -> int:
        return len(self.starts)

    @lazy
    def uneven_inlines(self) -> bool:
        """Whether much code is split into inlined functions that only one side has heard of."""
        profile, frames = self.profile, self.profile.frames
        side, inlined = self.frame_run >= self.base_count, frames.inline_depth > 0
        slot = 2 * (profile.funcs.resource[frames.func] + 1) + side
        symbols, lines, inlines = np.zeros((3, 2 * len(profile.resources) + 2), np.bool_)
        symbols[slot[frames.native_symbol >= 0]] = True
        lines[slot[frames.line >= 0]] = inlines[slot[inlined]] = True
        lopsided = inlined & (symbols & ~inlines)[slot ^ 1]
        if not lopsided.any():
            return False
        known = np.zeros(2 * len(profile.funcs), np.bool_)
        known[2 * frames.func + side] = True
        lopsided &= ~known[2 * frames.func + ~side]
        # A side that has lines may simply inline nothing, and a helper or two may be new.
        if len(np.unique(frames.func[lopsided])) < 3:
            lopsided &= ~lines[slot ^ 1]
        stacks = np.concatenate([thread.samples.stack for thread in profile.threads])
        return follow(lopsided, follow(profile.stacks.frame, stacks), False).mean() > 0.01

    def first_thread(self, run: int) -> int:
        return int(self.thread_run.searchsorted(run))

    def runs_of(self, side: int) -> range:
        """Side 0 is the base."""
        return range(self.base_count, self.run_count) if side else range(self.base_count)


def join(runs: Sequence[Profile], base_count: int, names: Sequence[str]) -> Joined:
    spans = [run.full_range() for run in runs]
    runs = in_common_metric(list(map(_within_recorded_range, runs)))
    metrics = tuple(map(RunMetrics.of, runs, names))
    runs = addable(runs)
    # Whole numbers, so that whole times stay exactly inside or outside a range.
    starts = np.cumsum([0.0, *(np.ceil(end - start) + 1 for start, end in spans[:-1])])
    moved = (
        _normalised(run, span[0], start)
        for run, span, start in zip(runs, spans, starts.tolist(), strict=True)
    )
    profile, matching = both(
        lambda: concatenate(list(moved)), lambda: match_functions(runs, base_count)
    )
    has_cpu = all(run.meta.cpu_unit for run in runs)
    meta = profile.meta.replace(
        recorded_range=None,
        cpu_unit="µs" if has_cpu else None,
        visible_threads=None,
        selected_threads=None,
    )
    return Joined(
        profile=_merge_funcs(profile, runs, matching).replace(meta=meta, packed={}, counters=()),
        base_count=base_count,
        metrics=metrics,
        matching=matching,
        starts=starts,
        thread_run=np.repeat(np.arange(len(runs)), [len(run.threads) for run in runs]),
        frame_run=np.repeat(np.arange(len(runs)), [len(run.frames) for run in runs]),
        unpaired=unpaired_scripts(runs, matching.funcs, names),
    )


def _within_recorded_range(run: Profile) -> Profile:
    """Take the stacks from rows that do not count."""
    if (recorded := run.meta.recorded_range) is None:
        return run

    def cut(table: Samples) -> Samples:
        inside = (table.time >= recorded[0]) & (table.time < recorded[1])
        return table.replace(stack=np.where(inside, table.stack, NONE))

    return run.map_bounded(cut)


def _normalised(run: Profile, old_start: float, start: float) -> Profile:
    cpu_scale = 1e3 / cpu_per_ms(run)

    def shifted(table: Samples) -> Samples:
        cpu = table.cpu if table.cpu is None or cpu_scale == 1 else table.cpu * cpu_scale
        return table.replace(time=table.time - old_start + start, cpu=cpu)

    def thread(old: Thread) -> Thread:
        shift, markers = start - old_start, old.markers
        return old.replace(
            # Allocations are paired with frees within a process, and ids recur between runs.
            pid=f"{start:g}/{old.pid}",
            start=old.start + shift,
            end=None if old.end is None else old.end + shift,
            markers=markers.replace(start=markers.start + shift, end=markers.end + shift),
        )

    return run.replace(threads=tuple(thread(t.map_weighted(shifted)) for t in run.threads))


def _merge_funcs(profile: Profile, runs: Sequence[Profile], matching: Matching) -> Profile:
    offsets = np.cumsum([0, *(len(run.funcs) for run in runs)])
    run, row = matching.examples
    funcs = profile.funcs.take(offsets[run] + row)
    named = [name for name in dict.fromkeys(matching.resources) if name is not None]
    numbers = {name: number for number, name in enumerate(named)}
    resource = np.array([numbers.get(name, NONE) for name in matching.resources], np.int32)  # type: ignore[arg-type]
    kind = np.zeros(len(named) + 1, np.int8)
    kind[resource] = follow(profile.resources.kind, funcs.resource, 0)
    added = len(profile.strings) + np.arange(len(named) + len(funcs))
    return profile.replace(
        resources=Resources(name=added[: len(named)], kind=kind[:-1]),
        funcs=funcs.replace(name=added[len(named) :], resource=resource),
        frames=profile.frames.replace(func=np.concatenate(matching.funcs)[profile.frames.func]),
        strings=[*profile.strings, *named, *matching.names],
    )
