"""Native stacks that do not reach their thread's start: how many, and one root for them all."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from profviewer.model.forest import nearest
from profviewer.model.profile import Profile
from profviewer.model.references import replace_rows
from profviewer.model.runtime_code import runtimes_in
from profviewer.model.table import NONE, Bools, Ints, distinct_values, follow, gather, renumber
from profviewer.model.tables import Frames, Funcs, Stacks

ROOT_NAME = "(broken or cut stacks)"
_LEAST_SHARE = 0.05  # a few stacks break in any recording, and are best left as they are
_FOR_BROKEN = "Record with --call-graph dwarf, or build native code with -fno-omit-frame-pointer."
_FOR_CUT = "For deeper stacks, record with perf record --call-graph dwarf,65528."
_NOWHERE = re.compile(r"0x[0-9a-fA-F]+|\[unknown\]")
# What threads start in. A stack that lacks only the frames above one of these is whole enough.
_ENTRY = re.compile(
    r"_*(?:start|main|clone[23]?|start_thread|thread_start|pthread_start|start_wqthread|dl_start\w*"
    r"|libc_start_(?:call_)?main\w*|libc_init|start_context|GI___clone3?|kthread|ret_from_fork\w*"
    r"|start_secondary|start_kernel|secondary_startup\w*|RtlUserThreadStart|BaseThreadInitThunk)"
    r"|runtime\.(?:goexit|main|mstart|mcall|morestack|rt0_go)(?:\.abi0)?"
)
_ENTRY_DEPTH = 3  # a stripped libc has this many frames without names above `main`


class Gathered(NamedTuple):
    """A profile in which the broken stacks have one root, and what to tell the user of them."""

    profile: Profile
    note: str | None = None


def gather_broken_stacks(profile: Profile) -> Gathered:
    """Every sample keeps its leaf. Only addresses at the root that lie in no library are lost."""
    stacks, frames = profile.stacks, profile.frames
    # A pprof file's roots are whatever its runtime chose to show.
    has_code = bool(profile.libs) or profile.is_from_perf
    if profile.format == "pprof" or profile.is_call_graph or not has_code:
        return Gathered(profile)
    roots = distinct_values(stacks.frame[stacks.parent < 0])
    starts = _named(profile, roots, _ENTRY)
    # With neither a thread's start nor a stray address at any root, nothing shows what is missing.
    if starts.all() or not (
        starts.any() or _named(profile, roots[frames.lib[roots] < 0], _NOWHERE).any()
    ):
        return Gathered(profile)
    stray = _stray_rows(profile)
    # The first row of each stack that is kept, and the one of these above each row.
    is_top = ~stray & follow(stray, stacks.parent, True)
    top = nearest(stacks.parent, is_top)
    tops = np.flatnonzero(is_top)
    func = frames.func[stacks.frame[tops]]
    is_called = np.zeros(len(profile.funcs), np.bool_)
    is_called[gather(frames.func, stacks.frame[stacks.parent >= 0])] = True
    is_native = (frames.lib[stacks.frame[tops]] >= 0) | profile.is_from_perf
    broken = np.zeros(len(stacks) + 1, np.bool_)
    broken[tops] = (stacks.parent[tops] >= 0) | (is_native & is_called[func])
    broken[top[_entry_rows(profile, is_top)]] = False
    sampled = [(t.samples.stack, np.abs(t.samples.weights())) for t in profile.threads]
    weight = sum(weights[broken[follow(top, stack)]].sum() for stack, weights in sampled)
    share = weight / (sum(weights[stack >= 0].sum() for stack, weights in sampled) or 1)
    if share < _LEAST_SHARE:
        return Gathered(profile)
    for_runtime = (runtime.for_stacks for runtime in runtimes_in(profile) if runtime.for_stacks)
    advice = next(for_runtime, _FOR_BROKEN if stray.any() else _FOR_CUT)
    note = (
        f"{share:.0%} of the stacks are broken or cut, and are shown under one root. Self weights "
        f"are right, but callers' totals are too low. {advice}"
    )
    return Gathered(_rerooted(profile, stray, is_top, broken[:-1]), note)


def _named(profile: Profile, frames: Ints, pattern: re.Pattern[str]) -> Bools:
    funcs, which = np.unique(profile.frames.func[frames], return_inverse=True)
    names = map(profile.func_name, funcs.tolist())
    return np.array([bool(pattern.fullmatch(name)) for name in names], np.bool_)[which]


def _stray_rows(profile: Profile) -> Bools:
    """Mark the frames at the root that are no code: an unwinder read them from a wrong place."""
    stacks = profile.stacks
    nowhere = np.zeros(len(profile.frames), np.bool_)
    outside = np.flatnonzero(profile.frames.lib < 0)
    nowhere[outside] = _named(profile, outside, _NOWHERE)
    stray = np.append(gather(nowhere, stacks.frame), False)
    for table in (table for thread in profile.threads for table in thread.weighted()):
        stray[table.stack] = False
    return nearest(stacks.parent, ~stray[:-1]) < 0


def _entry_rows(profile: Profile, is_top: Bools) -> Ints:
    near = is_top
    for _ in range(_ENTRY_DEPTH):
        near = near | follow(near, profile.stacks.parent, False)
    rows = np.flatnonzero(near)
    return rows[_named(profile, profile.stacks.frame[rows], _ENTRY)]


def _rerooted(profile: Profile, stray: Bools, is_top: Bools, broken: Bools) -> Profile:
    old, numbers = profile.stacks, np.where(stray, NONE, renumber(~stray) + 1)
    parent = np.where(broken, 0, np.where(is_top, NONE, follow(numbers, old.parent)))
    stacks = Stacks(
        frame=np.append(len(profile.frames), old.frame[~stray]),
        parent=np.append(NONE, parent[~stray]),
    )
    return replace_rows(profile, "stacks", stacks, numbers).replace(
        strings=[*profile.strings, ROOT_NAME],
        funcs=Funcs.concat([profile.funcs, Funcs(name=np.array([len(profile.strings)]))]),
        frames=Frames.concat([profile.frames, Frames(func=np.array([len(profile.funcs)]))]),
    )
