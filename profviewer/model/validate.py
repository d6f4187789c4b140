"""The one check that follows every reader. After it, no other code needs to distrust an index."""

from __future__ import annotations

import math
import weakref
from typing import TypeVar

import numpy as np

from profviewer.errors import ProfileError
from profviewer.model.compact import drop_unused
from profviewer.model.profile import Category, Profile, Thread
from profviewer.model.references import all_tables, keep_rows, referenced, thread_tables
from profviewer.model.table import NONE, Ints, Table, all_within, follow
from profviewer.model.tables import CounterSamples, Samples, Stacks

Timed = TypeVar("Timed", Samples, CounterSamples)

# Far beyond real times and weights, and small enough that sums and squares stay finite.
_LARGEST = 1e100
_BLOCK = 1 << 19  # rows checked at a time, which stay in the CPU's cache
# Tables cannot change. These passed the check, with so many frames.
_sound_stacks: weakref.WeakKeyDictionary[Stacks, int] = weakref.WeakKeyDictionary()


def validate(profile: Profile) -> Profile:
    """Refuse a broken profile, and put a sound one in normal form.

    Normal form: rows in order of time, no unused lib, a default category, subcategories in range.
    """
    check_references(profile)
    if not set(map(type, profile.strings)) <= {str}:
        raise ProfileError("the string table holds something that is not text")
    meta = profile.meta
    if not all(math.isfinite(x) for x in (meta.interval, *(meta.recorded_range or ()))):
        raise ProfileError("the sampling interval or the recorded range is not a number")
    profile = profile.replace(
        threads=tuple(_sorted_thread(t, index) for index, t in enumerate(profile.threads)),
        counters=tuple(
            counter.replace(samples=_in_time_order(counter.samples, f"counters[{index}]"))
            for index, counter in enumerate(profile.counters)
        ),
    )
    # A cached profile is validated again, and already has its warnings.
    warnings = tuple(dict.fromkeys(profile.warnings + _range_warnings(profile)))
    return _without_unused_libs(_with_sound_categories(profile.replace(warnings=warnings)))


def check_references(profile: Profile) -> None:
    """Refuse an index out of range, or a stack that does not come after its parent."""
    # The stacks are the largest table by far, and a reader may have had them checked already.
    are_sound = _sound_stacks.get(profile.stacks, math.inf) <= len(profile.frames)
    for label, table in all_tables(profile):
        if not (are_sound and table is profile.stacks):
            _check_table(profile, label, table)
    if not are_sound:
        _check_order(profile.stacks.parent)
        _sound_stacks[profile.stacks] = len(profile.frames)


def _check_order(parent: Ints) -> None:
    rows = np.arange(min(len(parent), _BLOCK), dtype=np.int32)
    for start in range(0, len(parent), _BLOCK):
        block = parent[start : start + _BLOCK]
        late = block - start >= rows[: len(block)]
        if late.any():
            row = start + late.argmax()
            raise ProfileError(
                f"the stacks form a cycle or are out of order: stack {row} has stack "
                f"{parent[row]} as its parent, but a parent must come first"
            )


def check_thread(profile: Profile, thread: Thread, index: int) -> None:
    """Refuse an index out of range in a thread that is not part of the profile yet."""
    for label, table in thread_tables(thread, index):
        _check_table(profile, label, table)


def _check_table(profile: Profile, label: str, table: Table) -> None:
    for name, spec in table.columns().items():
        values = getattr(table, name)
        if spec.refers is None or not len(values):
            continue
        lowest, count = NONE if spec.fill == NONE else 0, len(getattr(profile, spec.refers))
        if not all_within(values, lowest, count):
            row = ((values < lowest) | (values >= count)).argmax()
            raise ProfileError(
                f"index out of range: row {row} of {label} has {name} {values[row]}, "
                f"but there are {count:,} {spec.refers.replace('_', ' ')}"
            )


def _sorted_thread(thread: Thread, index: int) -> Thread:
    labels = {id(table): label for label, table in thread_tables(thread, index)}
    for table in thread.weighted():
        if table.metric.period is not None and not 0 < table.metric.period < math.inf:
            raise ProfileError(f"{labels[id(table)]} has a period that is not above zero")
    return thread.map_weighted(lambda table: _in_time_order(table, labels[id(table)]))


def _in_time_order(table: Timed, label: str) -> Timed:
    for name in ("time", "weight"):
        values = getattr(table, name, None)
        if (
            values is not None
            and len(values)
            and not -_LARGEST < values.min() <= values.max() < _LARGEST
        ):
            row = (~(np.abs(values) < _LARGEST)).argmax()
            raise ProfileError(f"row {row} of {label} has a {name} that is missing or absurd")
    for name in ("total", "call_cost"):
        values = getattr(table, name, None)
        if values is not None and (np.abs(values) >= _LARGEST).any():
            raise ProfileError(f"{label} has an absurd {name.replace('_', ' ')}")
    if (table.time[1:] >= table.time[:-1]).all():
        return table
    return table.take(np.argsort(table.time, kind="stable"))


def _range_warnings(profile: Profile) -> tuple[str, ...]:
    """A few samples outside the recorded range are usual. If most are, the range may be wrong."""
    if (edges := profile.meta.recorded_range) is None:
        return ()
    times = [thread.samples.time for thread in profile.threads]
    count = sum(map(len, times))
    inside = sum(max(np.diff(np.searchsorted(time, edges)).item(), 0) for time in times)
    if 2 * inside >= count:
        return ()
    return (
        f"{count - inside:,} of {count:,} samples lie outside the range that the file says it "
        f"recorded ({edges[0]:,.0f} to {edges[1]:,.0f} ms), and do not count.",
    )


def _with_sound_categories(profile: Profile) -> Profile:
    categories = tuple(
        c if c.subcategories else c.replace(subcategories=("Other",)) for c in profile.categories
    )
    if not any(category.color == "grey" for category in categories):
        categories += (Category("Other"),)
    frames = profile.frames
    counts = np.array([len(category.subcategories) for category in categories], np.int32)
    unknown = (frames.subcategory < 0) | (frames.subcategory >= follow(counts, frames.category, 1))
    if unknown.any():
        # A subcategory only refines a label, and subcategory 0 is the category itself.
        frames = frames.replace(subcategory=np.where(unknown, 0, frames.subcategory))
    return profile.replace(categories=categories, frames=frames)


def _without_unused_libs(profile: Profile) -> Profile:
    in_frames = np.zeros(len(profile.libs) + 1, np.bool_)
    in_frames[profile.frames.lib] = True
    if in_frames[:-1].all():
        return profile
    wanted = referenced(profile, "native_symbols") | in_frames[profile.native_symbols.lib]
    return drop_unused(keep_rows(profile, "native_symbols", wanted), "libs")
