"""The rows that carry weight: some threads' samples, CPU time or allocations."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from profviewer.analysis.query import WEIGHTS, TimeRange
from profviewer.analysis.threads import cpu_per_ms, has_cpu
from profviewer.errors import ProfileError
from profviewer.model.profile import Profile, Thread
from profviewer.model.table import NONE, Bools, Floats, Ints, follow
from profviewer.model.tables import Samples


@dataclass(frozen=True, eq=False)
class SampleSet:
    """The threads' rows end to end, each thread's in order of time.

    For samples, CPU time and traced time, a thread's rows are exactly those of its samples table.
    """

    threads: tuple[int, ...]
    offsets: Ints  # where each thread's rows start, and the last one's end
    time: Floats
    stack: Ints
    weight: Floats
    unit: str
    freed: Floats | None  # for retained memory: when each allocation was freed

    def rows_of(self, thread: int) -> slice:
        at = self.threads.index(thread)
        return slice(self.offsets.item(at), self.offsets.item(at + 1))

    def within(self, span: TimeRange | None) -> Bools:
        if span is None and self.freed is None:
            return np.ones(len(self.time), np.bool_)
        start, end = span or (-np.inf, np.inf)
        inside = (self.time >= start) & (self.time < end)
        return inside if self.freed is None else inside & (self.freed >= end)


def available_weights(profile: Profile, threads: tuple[int, ...]) -> list[str]:
    """Return the keys of WEIGHTS that mean something for these threads, the default first."""
    chosen = [profile.threads[index] for index in threads]
    sampled = [thread for thread in chosen if len(thread.samples)]
    native = [t.native_allocations for t in chosen if t.native_allocations]
    paired = any(table.memory_address is not None for table in native)
    offered = {
        "samples": bool(sampled),
        "cpu": any(has_cpu(profile, thread) for thread in sampled),
        "traced": bool(sampled) and all(_is_unweighted(thread.samples) for thread in sampled),
        "js-allocations": any(thread.js_allocations for thread in chosen),
        "native-allocations": bool(native),
        "retained-memory": paired,
        "deallocated-memory": paired,
        "deallocation-sites": any((_weights(table) < 0).any() for table in native),
    }
    return [kind for kind in WEIGHTS if offered[kind]] or ["samples"]


def select_samples(profile: Profile, threads: tuple[int, ...], kind: str) -> SampleSet:
    """Gather the rows. Threads with only allocations are weighted by them even for "samples"."""
    if kind == "samples" and not any(len(profile.threads[index].samples) for index in threads):
        kind = available_weights(profile, threads)[0]
    reference = cpu_per_ms(profile) if kind == "cpu" else 1.0
    tables = [_weighted_rows(profile, profile.threads[i], kind, reference) for i in threads]
    offsets = np.cumsum([0, *map(len, tables)])
    units = {t.unit for t in tables if len(t)} or {t.unit for t in tables[:1]} or {"samples"}
    if units == {"samples", "ms"}:
        interval = profile.meta.interval
        tables = [t if t.unit == "ms" else t.replace(weight=_weights(t) * interval) for t in tables]
        units = {"ms"}
    if len(units) > 1:
        raise ProfileError(
            f"these threads are weighted in {' and in '.join(sorted(units))}, which cannot be "
            "added; select threads of one kind"
        )
    rows = Samples.concat([Samples(time=t.time, stack=t.stack, weight=t.weight) for t in tables])
    stack, weight, freed = rows.stack, _weights(rows), None
    if kind in ("retained-memory", "deallocated-memory"):
        # One thread may free what another allocated, so pairs are sought in whole processes.
        freed, allocated_by = _pair_in_processes(profile, threads)
        if kind == "deallocated-memory":
            stack, freed = allocated_by, None
    if kind in ("native-allocations", "retained-memory"):
        stack = np.where(weight > 0, stack, NONE)
    elif kind in ("deallocation-sites", "deallocated-memory"):
        stack = np.where(weight < 0, stack, NONE)
    return SampleSet(threads, offsets, rows.time, stack, weight, units.pop(), freed)


def _weights(table: Samples) -> Floats:
    return np.ones(len(table)) if table.weight is None else table.weight


def _is_unweighted(samples: Samples) -> bool:
    return samples.unit == "samples" and (
        samples.weight is None or bool((samples.weight == 1).all())
    )


def _weighted_rows(profile: Profile, thread: Thread, kind: str, cpu_reference: float) -> Samples:
    samples = thread.samples
    if kind == "samples":
        return samples
    if kind == "cpu":
        weight = np.zeros(len(samples))
        if samples.cpu is not None:
            # The first delta covers time before the recording.
            weight[1:] = np.nan_to_num(samples.cpu[1:], posinf=0, neginf=0) / cpu_reference
        return samples.replace(weight=weight, unit="ms")
    if kind == "traced":
        weight = np.full(len(samples), profile.meta.interval, np.float64)
        weight[:-1] = np.diff(samples.time)
        return samples.replace(weight=weight, unit="ms")
    table = thread.js_allocations if kind == "js-allocations" else thread.native_allocations
    return Samples(unit="bytes") if table is None else table


def _pair_in_processes(profile: Profile, threads: tuple[int, ...]) -> tuple[Floats, Ints]:
    """Return, for the threads' native allocation rows, `_pair` over their processes."""
    pairs: dict[int, tuple[Floats, Ints]] = {}
    for pid in {profile.threads[index].pid for index in threads}:
        tables = {
            index: thread.native_allocations
            for index, thread in enumerate(profile.threads)
            if thread.pid == pid and thread.native_allocations
        }
        freed, stack = _pair(Samples.concat(list(tables.values())))
        start = 0
        for index, table in tables.items():
            own = slice(start, start + len(table))
            pairs[index], start = (freed[own], stack[own]), own.stop
    chosen = [(np.zeros(0), np.zeros(0, np.int32))] + [pairs[i] for i in threads if i in pairs]
    return np.concatenate([p[0] for p in chosen]), np.concatenate([p[1] for p in chosen])


def _pair(rows: Samples) -> tuple[Floats, Ints]:
    """Return when each allocation was freed (or infinity), and the stack that each free undid."""
    freed, undone = np.full(len(rows), np.inf), np.full(len(rows), NONE, np.int32)
    if rows.memory_address is not None:
        order = np.lexsort((rows.time, rows.memory_address))
        address, weight = rows.memory_address[order], _weights(rows)[order]
        at = np.flatnonzero((address[:-1] == address[1:]) & (weight[:-1] > 0) & (weight[1:] < 0))
        freed[order[at]] = rows.time[order[at + 1]]
        undone[order[at + 1]] = follow(rows.stack, order[at])
    return freed, undone
