"""Joining profiles into one: for `convert`, comparisons, and files with tables per thread."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from profviewer.model.builder import Interner
from profviewer.model.profile import Category, Lib, Profile
from profviewer.model.references import SHARED_TABLES, map_tables, merge_rows, redirect
from profviewer.model.table import Ints, follow
from profviewer.model.tables import Frames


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
    offsets = dict.fromkeys(SHARED_TABLES, 0)
    parts: list[Profile] = []
    counters, thread_count = [], 0
    for profile in profiles:
        for lib in profile.libs:
            libs.setdefault(lib.key, lib)
        numbers: dict[str, Ints | int] = {
            **offsets,
            "strings": strings.number_all(profile.strings),
            "libs": lib_numbers.number_all([lib.key for lib in profile.libs]),
        }
        if profile.categories != first.categories:
            numbers["categories"], frames = categories.add(profile)
            profile = profile.replace(frames=frames)
        parts.append(map_tables(profile, lambda table: redirect(table, numbers)))  # noqa: B023
        counters += [c.replace(thread=c.thread + thread_count) for c in profile.counters]
        thread_count += len(profile.threads)
        for name in SHARED_TABLES:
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
        threads=tuple(thread for part in parts for thread in part.threads),
        counters=tuple(counters),
        packed={
            key: data for profile in reversed(profiles) for key, data in profile.packed.items()
        },
        warnings=tuple(dict.fromkeys(w for profile in profiles for w in profile.warnings)),
        **{
            n: type(getattr(first, n)).concat([getattr(p, n) for p in parts]) for n in SHARED_TABLES
        },
    )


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


class _Categories:
    def __init__(self, categories: Sequence[Category]) -> None:
        self.merged = list(categories)

    def add(self, profile: Profile) -> tuple[Ints, Frames]:
        """Return the new number of each category, and the frames with new subcategories."""
        numbers, starts, subcategories = [], [], [0]
        for category in profile.categories:
            known = [(c.name, c.color) for c in self.merged]
            if (category.name, category.color) not in known:
                known.append((category.name, category.color))
                self.merged.append(category)
            number = known.index((category.name, category.color))
            old = self.merged[number].subcategories
            names = old + tuple(n for n in dict.fromkeys(category.subcategories) if n not in old)
            self.merged[number] = Category(category.name, category.color, names)
            numbers.append(number)
            starts.append(len(subcategories))
            subcategories += [names.index(name) for name in category.subcategories]
        frames = profile.frames
        slot = follow(np.array(starts), frames.category, 0) + frames.subcategory
        return np.array(numbers), frames.replace(
            subcategory=np.take(subcategories, slot, mode="clip")
        )
