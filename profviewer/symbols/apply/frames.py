"""Puts looked-up symbols into a profile: functions, inline frames, lines and machine functions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

import numpy as np

from profviewer.model.builder import Interner
from profviewer.model.compact import drop_unused
from profviewer.model.profile import Profile
from profviewer.model.references import replace_rows
from profviewer.model.table import NONE, Bools, Ints, distinct_rows, distinct_values, follow
from profviewer.model.tables import (
    Funcs,
    Locations,
    NativeSymbols,
    ResourceKind,
    Resources,
    Sources,
)
from profviewer.symbols.apply.function_files import function_files
from profviewer.symbols.base import Lookup, SourceFrame, Symbol
from profviewer.symbols.demangle import bare_name, is_qualified
from profviewer.system.patterns import lazy_pattern

ADDRESS_NAME = lazy_pattern(r"0x[0-9a-fA-F]+|\[unknown\]")
"""What a function is called before it is symbolicated."""
_LAST_LINE = 2**31 - 1


class Found(NamedTuple):
    """The lookups of one lib's addresses, and the frames that they belong to."""

    lib: int
    frames: Ints  # rows of the frame table
    results: Ints  # for each of them, a row of `lookups`
    lookups: Sequence[Lookup | None]


def apply_symbols(profile: Profile, found: Sequence[Found]) -> Profile:
    """Name the frames that are bare addresses. Named ones only gain what they lack."""
    if not any(any(item.lookups) for item in found):
        return profile
    edit = _Edit(profile)
    for item in found:
        known = np.array([lookup is not None for lookup in item.lookups], np.bool_)[item.results]
        frames, results = item.frames[known], item.results[known]
        bare = _is_bare(profile, frames)
        edit.set_symbols(item, frames, results, bare)
        edit.complete(item, frames[~bare], results[~bare])
        edit.name(item, frames[bare], results[bare])
    return drop_unused(edit.finish(), "funcs", "native_symbols")


def _is_bare(profile: Profile, frames: Ints) -> Bools:
    names, rows = np.unique(profile.funcs.name[profile.frames.func[frames]], return_inverse=True)
    matches = [bool(ADDRESS_NAME.fullmatch(profile.strings[name])) for name in names.tolist()]
    return np.array(matches, np.bool_)[rows] & (profile.frames.inline_depth[frames] == 0)


def _line(frame: SourceFrame) -> int:
    return frame.line if frame.line and 0 < frame.line <= _LAST_LINE else NONE


def _array(values: Iterable[int]) -> Ints:
    return np.fromiter(values, np.int32)


def _spread(counts: Ints) -> tuple[Ints, Ints]:
    """Repeat each row `counts` times. Returns each copy's row, and its number among the copies."""
    rows = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    firsts = (np.cumsum(counts) - counts).astype(np.int32)
    return rows, np.arange(len(rows), dtype=np.int32) - firsts[rows]


class _Edit:
    """The rows to add to a profile, and the changes to its frames."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._string_count, self._func_count = len(profile.strings), len(profile.funcs)
        self._strings: Interner[str] = Interner()
        self._resources: Interner[int] = Interner()
        self._sources: Interner[int] = Interner()
        self._symbols: Interner[tuple[int, int, int, int]] = Interner()
        self._funcs: Interner[tuple[int, int, int]] = Interner()
        self._locations: Interner[tuple[int, int]] = Interner()
        self._source_rows = {profile.source_path(row): row for row in range(len(profile.sources))}
        self._named_funcs: dict[tuple[str, int, int], int] = {}
        self._func_source = profile.funcs.source.copy()
        self._symbol_size = profile.native_symbols.size.copy()
        self._frame_symbol = profile.frames.native_symbol.copy()
        self._frame_func = profile.frames.func.copy()
        self._frame_line = profile.frames.line.copy()
        self._frame_original = profile.frames.original.copy()
        # A newly named frame becomes `length` frames: the links from `first` on, outermost first.
        self._links = np.zeros((0, 3), np.int32)  # func, line, location
        self._first = np.full(len(profile.frames), NONE, np.int32)
        self._length = np.ones(len(profile.frames), np.int32)

    def _string(self, text: str) -> int:
        return self._string_count + self._strings[text]

    def _source(self, path: str | None) -> int:
        if not path:
            return NONE
        if path not in self._source_rows:
            self._source_rows[path] = len(self._profile.sources) + self._sources[self._string(path)]
        return self._source_rows[path]

    def _func(self, name: str, resource: int, source: int) -> int:
        if (old := self._named_funcs.get((name, resource, source))) is not None:
            return old
        return self._func_count + self._funcs[self._string(name), resource, source]

    def _resource(self, lib: int, frames: Ints) -> int:
        profile = self._profile
        if (resource := profile.funcs.resource[profile.frames.func[frames]].max()) >= 0:
            return int(resource)
        return len(profile.resources) + self._resources[self._string(profile.libs[lib].name)]

    def set_symbols(self, found: Found, frames: Ints, results: Ints, bare: Bools) -> None:
        old = self._profile.native_symbols
        count, mine = len(old), np.flatnonzero(old.lib == found.lib)
        rows = dict(zip(old.address[mine].tolist(), mine.tolist(), strict=True))

        def row_of(symbol: Symbol) -> int:
            size = NONE if symbol.size is None else symbol.size
            row = rows.get(symbol.address)
            if row is None or ADDRESS_NAME.fullmatch(self._profile.strings[old.name.item(row)]):
                key = found.lib, symbol.address, self._string(symbol.name), size
                return count + self._symbols[key]
            if self._symbol_size[row] < 0:
                self._symbol_size[row] = size
            return row

        symbols = dict.fromkeys(item.symbol for item in found.lookups if item)
        made = {symbol: row_of(symbol) for symbol in symbols}
        numbers = np.array([made[item.symbol] if item else NONE for item in found.lookups])
        lacking = (self._frame_symbol[frames] < 0) | bare
        self._frame_symbol[frames[lacking]] = numbers[results[lacking]]

    def complete(self, found: Found, frames: Ints, results: Ints) -> None:
        """Give lines and files to frames that came with names only, as those of `perf script`."""
        if not len(frames):
            return
        profile = self._profile
        funcs, depths = profile.frames.func[frames], profile.frames.inline_depth[frames]
        first, group = distinct_rows(results, funcs, depths)
        lines, places = np.full((2, len(first)), NONE, np.int32)
        lacking = (self._frame_line[frames] < 0) & (self._frame_original[frames] < 0)
        for row in distinct_values(group[lacking]).tolist():
            func, lookup = funcs.item(first[row]), found.lookups[results.item(first[row])]
            assert lookup is not None
            frame = _same_frame(lookup, profile.func_name(func), depths.item(first[row]))
            if frame is not None and frame.file and frame.line:
                if self._func_source[func] < 0:
                    self._func_source[func] = self._source(frame.file)
                lines[row], places[row] = self._position(frame, self._func_source.item(func))
        self._frame_line[frames[lacking]] = lines[group[lacking]]
        self._frame_original[frames[lacking]] = places[group[lacking]]
        for func in distinct_values(funcs).tolist():
            place = profile.funcs.resource.item(func), self._func_source.item(func)
            self._named_funcs[profile.func_name(func), *place] = func
        self._qualify(found, frames[depths == 0], results[depths == 0])

    def _qualify(self, found: Found, frames: Ints, results: Ints) -> None:
        """A recorded name does not say which instance ran, nor what was folded into it."""
        names = [
            item.symbol.name if item and is_qualified(item.symbol.name) else ""
            for item in found.lookups
        ]
        chosen = np.array(list(map(bool, names)), np.bool_)[results]
        frames, results = frames[chosen], results[chosen]
        funcs = self._profile.frames.func[frames]
        first, group = distinct_rows(results, funcs)
        resources = self._profile.funcs.resource
        made = _array(
            self._func(names[result], resources.item(func), self._func_source.item(func))
            for result, func in zip(results[first].tolist(), funcs[first].tolist(), strict=True)
        )
        self._frame_func[frames] = made[group]

    def name(self, found: Found, frames: Ints, results: Ints) -> None:
        if not len(frames):
            return
        resource = self._resource(found.lib, frames)
        used, rows = np.unique(results, return_inverse=True)
        lookups = cast("list[Lookup]", [found.lookups[result] for result in used.tolist()])
        chains = [item.frames[::-1] or (SourceFrame(item.symbol.name),) for item in lookups]
        lengths = _array(map(len, chains))
        starts = np.cumsum(lengths) - lengths
        # Each frame of each chain, with the file of its function.
        links = [(frame, frame.file) for chain in chains for frame in chain]
        start_of = dict(zip(used.tolist(), starts.tolist(), strict=True))
        for (result, depth), file in function_files(found.lookups).items():
            if (start := start_of.get(result)) is not None:
                links[start + depth] = links[start + depth][0], file
        distinct: Interner[tuple[SourceFrame, str | None]] = Interner()
        numbers, made = distinct.number_all(links), list[int]()
        for frame, path in distinct:
            source = self._source(path)
            made += self._func(frame.function, resource, source), *self._position(frame, source)
        self._first[frames] = len(self._links) + starts[rows]
        self._length[frames] = lengths[rows]
        self._links = np.concatenate([self._links, _array(made).reshape(-1, 3)[numbers]])

    def _position(self, frame: SourceFrame, func_source: int) -> tuple[int, int]:
        """Return a line and a location: a line outside the function's file needs a location."""
        line = _line(frame) if frame.file else NONE
        if line == NONE or (source := self._source(frame.file)) == func_source:
            return line, NONE
        return NONE, len(self._profile.locations) + self._locations[source, line]

    def finish(self) -> Profile:
        old = self._profile
        funcs = np.array(list(self._funcs), np.int64).reshape(-1, 3).T
        symbols = np.array(list(self._symbols), np.int64).reshape(-1, 4).T
        places = np.array(list(self._locations), np.int64).reshape(-1, 2).T
        kinds = [ResourceKind.LIBRARY] * len(self._resources)
        profile = old.replace(
            meta=old.meta.replace(symbolicated=True),
            strings=[*old.strings, *self._strings],
            resources=Resources.concat(
                [old.resources, Resources(name=_array(self._resources), kind=_array(kinds))]
            ),
            sources=Sources.concat([old.sources, Sources(path=_array(self._sources))]),
            locations=Locations.concat(
                [old.locations, Locations(source=places[0], line=places[1])]
            ),
            funcs=Funcs.concat(
                [
                    old.funcs.replace(source=self._func_source),
                    Funcs(name=funcs[0], resource=funcs[1], source=funcs[2]),
                ]
            ),
            native_symbols=NativeSymbols.concat(
                [
                    old.native_symbols.replace(size=self._symbol_size),
                    NativeSymbols(
                        lib=symbols[0], address=symbols[1], name=symbols[2], size=symbols[3]
                    ),
                ]
            ),
        )
        return self._with_inline_stacks(self._with_inline_frames(profile))

    def _with_inline_frames(self, profile: Profile) -> Profile:
        rows, depth = _spread(self._length)
        frames = profile.frames.replace(
            func=self._frame_func,
            native_symbol=self._frame_symbol,
            line=self._frame_line,
            original=self._frame_original,
        ).take(rows)
        funcs, lines, places = self._links.T
        named = self._first[rows] >= 0
        link = np.where(named, self._first[rows] + depth, NONE)
        return profile.replace(
            frames=frames.replace(
                func=np.where(named, follow(funcs, link), frames.func),
                line=np.where(named, follow(lines, link), frames.line),
                original=np.where(named, follow(places, link), frames.original),
                inline_depth=frames.inline_depth + depth,
            )
        )

    def _with_inline_stacks(self, profile: Profile) -> Profile:
        """Turn each stack row into a chain. Children and samples move to its innermost row."""
        if (self._length == 1).all():
            return profile
        old = profile.stacks
        counts = self._length[old.frame]
        rows, depth = _spread(counts)
        innermost = np.cumsum(counts, dtype=np.int32) - 1
        parent = np.arange(-1, len(rows) - 1, dtype=np.int32)
        parent[innermost - counts + 1] = follow(innermost, old.parent)
        outer_frame = np.cumsum(self._length, dtype=np.int32) - self._length
        stacks = old.take(rows)
        stacks = stacks.replace(frame=outer_frame[stacks.frame] + depth, parent=parent)
        return replace_rows(profile, "stacks", stacks, innermost)


def _same_frame(lookup: Lookup, name: str, depth: int) -> SourceFrame | None:
    """Find the looked-up frame that a recorded one stands for."""
    chain = lookup.frames[::-1]
    if depth == 0:
        return chain[0] if chain else None
    if depth < len(chain) and bare_name(chain[depth].function) == bare_name(name):
        return chain[depth]
    return None
