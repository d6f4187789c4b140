"""Joining profiles into one: for `convert`, comparisons, and files with tables per thread."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from profviewer.model.builder import Interner
from profviewer.model.profile import Category, Lib, Profile, Thread
from profviewer.model.references import SHARED_TABLES, map_thread, merge_rows, redirect
from profviewer.model.table import NONE, Ints, Table, follow
from profviewer.model.tables import Frames

Numbers = dict[str, Ints | int]  # for each table, the new number of each row, or an offset


def concatenate(profiles: Sequence[Profile]) -> Profile:
    """Put the profiles' tables, threads and counters end to end, in order.

    Strings merge by text, categories by name and colour, and libs by `Lib.key`, so two builds stay
    apart. Every other row stays, offset by the rows before it. Times are not shifted, and the
    metadata is the first profile's, with all marker schemas. References must have been checked.
    """
    first = profiles[0]
    strings: Interner[str] = Interner()
    lib_numbers: Interner[str] = Interner()
    libs: dict[str, Lib] = {}
    categories = _Categories(first.categories)
    # The threads of one file may share their strings, libs and sources; each is taken once.
    string_rows: dict[int, Ints] = {}
    lib_rows: dict[int, Ints] = {}
    one_sources = all(p.sources is first.sources and p.strings is first.strings for p in profiles)
    offsets = dict.fromkeys(SHARED_TABLES, 0)
    pieces: dict[str, list[tuple[Table, Numbers]]] = {name: [] for name in SHARED_TABLES}
    threads: list[Thread] = []
    counters = []
    for profile in profiles:
        if id(profile.strings) not in string_rows:
            string_rows[id(profile.strings)] = strings.number_all(profile.strings)
        if id(profile.libs) not in lib_rows:
            lib_rows[id(profile.libs)] = lib_numbers.number_all([lib.key for lib in profile.libs])
            for lib in profile.libs:
                libs.setdefault(lib.key, lib)
        numbers: Numbers = {
            **offsets,
            "strings": string_rows[id(profile.strings)],
            "libs": lib_rows[id(profile.libs)],
        }
        if profile.categories != first.categories:
            numbers["categories"], frames = categories.add(profile)
            profile = profile.replace(frames=frames)
        counters += [c.replace(thread=c.thread + len(threads)) for c in profile.counters]
        threads += [
            map_thread(t, functools.partial(redirect, old_to_new=numbers)) for t in profile.threads
        ]
        for name in SHARED_TABLES:
            if name == "sources" and one_sources:
                pieces[name] = pieces[name] or [(profile.sources, numbers)]
            else:
                pieces[name].append((getattr(profile, name), numbers))
                offsets[name] += len(getattr(profile, name))
    schemas: dict[Any, Any] = {}
    for profile in profiles:
        for schema in profile.meta.marker_schemas:
            schemas.setdefault(schema.get("name"), schema)
    return first.replace(
        meta=first.meta.replace(marker_schemas=tuple(schemas.values())),
        strings=list(strings),
        libs=tuple(libs.values()),
        categories=tuple(categories.merged),
        threads=tuple(threads),
        counters=tuple(counters),
        packed={
            key: data for profile in reversed(profiles) for key, data in profile.packed.items()
        },
        warnings=tuple(dict.fromkeys(w for profile in profiles for w in profile.warnings)),
        **{name: _join(tables) for name, tables in pieces.items()},
    )


def _join(pieces: list[tuple[Table, Numbers]]) -> Any:
    """Renumber and concatenate in one step, so that a big table is copied only once."""
    tables = [table for table, _ in pieces]
    stops = list(itertools.accumulate(map(len, tables)))
    columns: dict[str, Any] = {}
    for name, spec in tables[0].columns().items():
        joined = columns[name] = np.empty(stops[-1], spec.dtype)
        for (table, numbers), stop in zip(pieces, stops, strict=True):
            values, change = getattr(table, name), numbers.get(spec.refers or "", 0)
            target = joined[stop - len(values) : stop]
            if not isinstance(change, int):
                target[:] = follow(change, values)
            elif not change:
                target[:] = values
            else:
                np.add(values, change, out=target)
                if spec.fill == NONE:
                    target[values < 0] = NONE
    extra = {
        name: [cell for table in tables for cell in table.extra.get(name, [None] * len(table))]
        for name in dict.fromkeys(name for table in tables for name in table.extra)
    }
    return tables[0].replace(**columns, extra=extra)


def merge_equal_rows(profile: Profile) -> Profile:
    """Merge the resources, sources, symbols and funcs that say the same. Needs unique strings."""
    r = profile.resources
    profile = merge_rows(profile, "resources", r.name, r.kind, r.host)
    s = profile.sources
    profile = merge_rows(profile, "sources", s.path, s.id, s.content, s.start_line, s.start_column)
    n = profile.native_symbols
    profile = merge_rows(profile, "native_symbols", n.lib, n.address)
    f = profile.funcs
    keys = (f.name, f.resource, f.source, f.line, f.column, f.is_js, f.relevant_for_js)
    return merge_rows(profile, "funcs", *keys)


def _identity(category: Category) -> tuple[str, str]:
    # Only the first category named Idle counts as idle, so there must not be a second.
    return category.name, "" if category.name == "Idle" else category.color


class _Categories:
    def __init__(self, categories: Sequence[Category]) -> None:
        self.merged = list(categories)

    def add(self, profile: Profile) -> tuple[Ints, Frames]:
        """Return the new number of each category, and the frames with new subcategories."""
        numbers, starts, subcategories = [], [], [0]
        for category in profile.categories:
            known = list(map(_identity, self.merged))
            if _identity(category) not in known:
                known.append(_identity(category))
                self.merged.append(category)
            number = known.index(_identity(category))
            old = self.merged[number].subcategories
            names = old + tuple(n for n in dict.fromkeys(category.subcategories) if n not in old)
            self.merged[number] = self.merged[number].replace(subcategories=names)
            numbers.append(number)
            starts.append(len(subcategories))
            subcategories += [names.index(name) for name in category.subcategories]
        frames = profile.frames
        slot = follow(np.array(starts), frames.category, 0) + frames.subcategory
        return np.array(numbers), frames.replace(
            subcategory=np.take(subcategories, slot, mode="clip")
        )
