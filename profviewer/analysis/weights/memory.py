"""The weights of allocations and frees, in bytes. A free's weight is negative."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from profviewer.analysis.samples import SampleSet
from profviewer.analysis.weights.base import WeightKind
from profviewer.model.metric import BYTES
from profviewer.model.profile import Profile, Thread
from profviewer.model.table import NONE, Floats, Ints, follow
from profviewer.model.tables import Samples

_NO_ROWS = Samples(metric=BYTES)


def _js(profile: Profile, threads: tuple[int, ...]) -> SampleSet:
    tables = {index: profile.threads[index].js_allocations or _NO_ROWS for index in threads}
    return SampleSet.join(profile, tables).replace(of_samples=False)


def _native(profile: Profile, threads: tuple[int, ...], sign: int) -> SampleSet:
    """Only the rows whose weight has this sign keep their stacks."""
    tables = {index: profile.threads[index].native_allocations or _NO_ROWS for index in threads}
    rows = SampleSet.join(profile, tables).replace(of_samples=False)
    return rows.replace(stack=np.where(rows.weight * sign > 0, rows.stack, NONE))


_allocated, _frees = functools.partial(_native, sign=1), functools.partial(_native, sign=-1)


def _retained(profile: Profile, threads: tuple[int, ...]) -> SampleSet:
    return _allocated(profile, threads).replace(freed=_pair_in_processes(profile, threads)[0])


def _freed(profile: Profile, threads: tuple[int, ...]) -> SampleSet:
    return _frees(profile, threads).replace(stack=_pair_in_processes(profile, threads)[1])


def _pair_in_processes(profile: Profile, threads: tuple[int, ...]) -> tuple[Floats, Ints]:
    """Return `_pair` for the threads' rows. One thread may free what another allocated."""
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
        address, weight = rows.memory_address[order], rows.weights()[order]
        at = np.flatnonzero((address[:-1] == address[1:]) & (weight[:-1] > 0) & (weight[1:] < 0))
        freed[order[at]] = rows.time[order[at + 1]]
        undone[order[at + 1]] = follow(rows.stack, order[at])
    return freed, undone


def _native_tables(threads: Sequence[Thread]) -> list[Samples]:
    return [thread.native_allocations for thread in threads if thread.native_allocations]


def _has_js(_: Profile, threads: Sequence[Thread]) -> bool:
    return any(thread.js_allocations for thread in threads)


def _has_native(_: Profile, threads: Sequence[Thread]) -> bool:
    return bool(_native_tables(threads))


def _has_addresses(_: Profile, threads: Sequence[Thread]) -> bool:
    return any(table.memory_address is not None for table in _native_tables(threads))


def _has_frees(_: Profile, threads: Sequence[Thread]) -> bool:
    return any((table.weights() < 0).any() for table in _native_tables(threads))


KINDS = (
    WeightKind("js-allocations", "JS allocations", _has_js, _js),
    WeightKind("native-allocations", "Allocated memory", _has_native, _allocated),
    WeightKind("retained-memory", "Retained memory", _has_addresses, _retained),
    WeightKind("deallocated-memory", "Freed memory", _has_addresses, _freed),
    WeightKind("deallocation-sites", "Sites that free", _has_frees, _frees),
)
