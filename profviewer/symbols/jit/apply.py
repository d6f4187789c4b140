"""Giving a jitdump's frames their symbols and lines.

No inline frames are made: a line record names the innermost position only, so the calls that lead
to it are unknown. An inlined callee's line is the line of the frame that holds the code.
"""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Sequence

import numpy as np

from profviewer.model.compact import drop_unused
from profviewer.model.profile import Profile
from profviewer.model.table import NONE, Ints, distinct_rows
from profviewer.runtimes.registry import parse_name
from profviewer.symbols.base import Lookup, SourceFrame, Symbol
from profviewer.symbols.jit.additions import Additions
from profviewer.symbols.jit.fold import LINES_CHECKED, fold_tiers

Found = dict[int, Lookup]


def apply_jit(
    profile: Profile, lib: int, addresses: Sequence[int], lookups: Sequence[Lookup | None]
) -> Profile:
    """Apply what a jitdump says about these addresses of a lib. The libs keep their order.

    A function whose name gives no file is declared where its code starts, if that is among them.
    """
    found = {int(a): lookup for a, lookup in zip(addresses, lookups, strict=True) if lookup}
    if not found:
        return profile
    profile = fold_tiers(_with_symbols(profile, lib, found))
    profile = _with_lines(_with_declarations(profile, lib, found), lib, found)
    libs = list(profile.libs)
    libs[lib] = dataclasses.replace(libs[lib], extra={**libs[lib].extra, LINES_CHECKED: 1})
    return drop_unused(profile.replace(libs=tuple(libs)), "funcs", "native_symbols", "locations")


def _sites(profile: Profile, lib: int, found: Found) -> tuple[Ints, Ints, list[tuple[int, Lookup]]]:
    """Group the frames that were found by function and address.

    Returns those frames, the group of each, and every group's function and lookup.
    """
    frames = profile.frames
    known = np.isin(frames.address, np.fromiter(found, np.int64, len(found)))
    rows = np.flatnonzero((frames.lib == lib) & known)
    first, group = distinct_rows(frames.func[rows], frames.address[rows])
    funcs, addresses = frames.func[rows[first]].tolist(), frames.address[rows[first]].tolist()
    return rows, group, [(f, found[address]) for f, address in zip(funcs, addresses, strict=True)]


def _with_symbols(profile: Profile, lib: int, found: Found) -> Profile:
    additions = Additions(profile)
    rows, group, sites = _sites(profile, lib, found)
    symbols: dict[Symbol, int] = {}
    named: dict[str, int] = {}
    new_symbols, new_funcs = [], []
    for func, lookup in sites:
        symbol = lookup.symbol
        if symbol not in symbols:
            name, size = additions.string(symbol.name), symbol.size or NONE
            symbols[symbol] = additions.row(
                "native_symbols", lib=lib, address=symbol.address, name=name, size=size
            )
        if profile.func_name(func).startswith("0x"):
            if symbol.name not in named:
                name, resource = additions.string(symbol.name), profile.funcs.resource.item(func)
                named[symbol.name] = additions.row("funcs", name=name, resource=resource)
            func = named[symbol.name]
        new_symbols.append(symbols[symbol])
        new_funcs.append(func)
    return _with_frames(additions.applied(), rows, group, native_symbol=new_symbols, func=new_funcs)


def _with_declarations(profile: Profile, lib: int, found: Found) -> Profile:
    additions, funcs = Additions(profile), profile.funcs
    rows, group, sites = _sites(profile, lib, found)
    declared: dict[tuple[int, SourceFrame | None], int] = {}
    of_symbol: dict[tuple[int, Symbol], int] = {}
    for func, symbol in dict.fromkeys((func, lookup.symbol) for func, lookup in sites):
        start = found.get(symbol.address)
        if funcs.source.item(func) >= 0 or not start or len(start.frames) != 1:
            continue
        (frame,), name = start.frames, parse_name(symbol.name, generated=True)
        key = func, frame if name and name.runtime.has_overloads else None
        if key not in declared and frame.file:
            declared[key] = additions.row(
                "funcs",
                name=funcs.name.item(func),
                resource=funcs.resource.item(func),
                is_js=funcs.is_js.item(func),
                source=additions.source(frame.file),
                line=frame.line or NONE,
            )
        of_symbol[func, symbol] = declared.get(key, func)
    if not declared:
        return profile
    new = [of_symbol.get((func, lookup.symbol), func) for func, lookup in sites]
    profile = _with_frames(additions.applied(), rows, group, func=new)
    # Frames without lines go with the function's others, unless those are of several overloads.
    counts = Counter(func for func, _ in declared)
    only = {func: row for (func, _), row in declared.items() if counts[func] == 1}
    moved = np.arange(len(profile.funcs), dtype=np.int32)
    moved[list(only)] = list(only.values())
    return profile.replace(frames=profile.frames.replace(func=moved[profile.frames.func]))


def _with_lines(profile: Profile, lib: int, found: Found) -> Profile:
    additions = Additions(profile)
    rows, group, sites = _sites(profile, lib, found)
    sources = profile.funcs.source.copy()
    files: dict[int, str | None] = {}
    lines, columns, originals = [], [], []
    for func, lookup in sites:
        line = column = original = NONE
        if lookup.frames and (inner := lookup.frames[0]).file and inner.line:
            if files.setdefault(func, profile.func_file(func)) is None:
                files[func] = file = lookup.frames[-1].file or inner.file
                sources[func] = additions.source(file)
            if inner.file == files[func]:
                line, column = inner.line, inner.column or NONE
            else:
                # A line outside the function's file is stored as a location.
                source = additions.source(inner.file)
                original = additions.row(
                    "locations", source=source, line=inner.line, column=inner.column or NONE
                )
        lines.append(line)
        columns.append(column)
        originals.append(original)
    profile = additions.applied().replace(funcs=profile.funcs.replace(source=sources))
    # What a source map gave a saved profile stays, since the map may be gone.
    frames = profile.frames
    is_new = (frames.original[rows] < 0) | (profile.funcs.original[frames.func[rows]] < 0)
    rows, group = rows[is_new], group[is_new]
    return _with_frames(profile, rows, group, line=lines, column=columns, original=originals)


def _with_frames(profile: Profile, rows: Ints, group: Ints, **by_group: list[int]) -> Profile:
    columns = {name: getattr(profile.frames, name).copy() for name in by_group}
    for name, values in by_group.items():
        columns[name][rows] = np.array(values, np.int32)[group]
    return profile.replace(frames=profile.frames.replace(**columns))
