"""Following and rewriting the references between tables."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

from profviewer.model.profile import Profile, Thread
from profviewer.model.table import Bools, Ints, Table, distinct_rows, follow, renumber

SHARED_TABLES = ("stacks", "frames", "funcs", "native_symbols", "locations", "sources", "resources")
"""Each refers only to itself, to those after it, and to libs, strings and categories."""

T = TypeVar("T", bound=Table)


def all_tables(profile: Profile) -> Iterator[tuple[str, Table]]:
    """Yield every table that can hold references, with a name for messages."""
    for name in SHARED_TABLES:
        yield name, getattr(profile, name)
    for index, thread in enumerate(profile.threads):
        yield from thread_tables(thread, index)


def thread_tables(thread: Thread, index: int) -> Iterator[tuple[str, Table]]:
    for name in ("samples", "markers", "js_allocations", "native_allocations"):
        if (table := getattr(thread, name)) is not None:
            yield f"threads[{index}].{name}", table
    for at, table in enumerate(thread.other_metrics):
        yield f"threads[{index}].other_metrics[{at}]", table


def map_thread(thread: Thread, change: Callable[[Any], Any]) -> Thread:
    """Return the thread with `change` applied to each of `thread_tables`."""
    return thread.map_weighted(change).replace(markers=change(thread.markers))


def map_tables(profile: Profile, change: Callable[[Any], Table]) -> Profile:
    """Return the profile with `change` applied to each of `all_tables`."""
    return profile.replace(
        threads=tuple(map_thread(thread, change) for thread in profile.threads),
        **{name: change(getattr(profile, name)) for name in SHARED_TABLES},
    )


def redirect(table: T, old_to_new: Mapping[str, Ints | int]) -> T:
    """Renumber a table's references. For each target, give a map or an offset to add."""
    if not len(table):
        return table
    changes = {}
    for name, spec in table.columns().items():
        change, values = old_to_new.get(spec.refers or "", 0), getattr(table, name)
        if not isinstance(change, int):
            changes[name] = follow(change, values)
        elif change:
            changes[name] = np.where(values < 0, values, values + change)
    return table.replace(**changes) if changes else table


def replace_rows(profile: Profile, name: str, rows: Any, old_to_new: Ints) -> Profile:
    """Swap a shared table (or the libs or strings) and renumber every reference to it.

    References within `rows`, as in the stacks' parents, must already use the new numbers.
    """
    empty = type(getattr(profile, name))()
    emptied = profile.replace(**{name: empty})
    return map_tables(emptied, lambda t: redirect(t, {name: old_to_new})).replace(**{name: rows})


def referenced(profile: Profile, name: str) -> Bools:
    """Mark the rows of a shared table (or the libs or strings) that other tables refer to."""
    used = np.zeros(len(getattr(profile, name)) + 1, np.bool_)
    for label, table in all_tables(profile):
        for column, spec in table.columns().items():
            if spec.refers == name != label:
                used[getattr(table, column)] = True
    return used[:-1]


def keep_rows(profile: Profile, name: str, kept: Bools) -> Profile:
    """Delete the other rows of a shared table (or the libs or strings), keeping the order."""
    if kept.all():
        return profile
    old, rows, numbers = getattr(profile, name), np.flatnonzero(kept), renumber(kept)
    if isinstance(old, Table):
        return replace_rows(profile, name, redirect(old.take(rows), {name: numbers}), numbers)
    return replace_rows(profile, name, tuple(old[row] for row in rows.tolist()), numbers)


def merge_rows(profile: Profile, name: str, *keys: Any) -> Profile:
    """Merge the rows of a shared table (not the stacks) that agree in all the key arrays.

    The first of each group supplies the other columns.
    """
    table = getattr(profile, name)
    first, group = distinct_rows(*keys)
    return (
        profile
        if len(first) == len(table)
        else replace_rows(profile, name, table.take(first), group)
    )
