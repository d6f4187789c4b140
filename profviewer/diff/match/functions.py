"""Deciding which functions of several runs are the same function."""

from __future__ import annotations

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from profviewer.diff.match import names
from profviewer.frozen import frozen
from profviewer.model.builder import Interner
from profviewer.model.function_names import bare_name, base_name
from profviewer.model.profile import Profile
from profviewer.model.table import Ints
from profviewer.symbols.demangle import split_folded

T = TypeVar("T")

Place = tuple[int, ...]
"""What tells namesakes in one file apart: lambda numbers, then a script's line and column."""


@frozen()
class Matching:
    """Numbers that the runs share. `funcs[run][func]` is that func's match."""

    funcs: tuple[Ints, ...]
    names: list[str]  # by match: the newest run's spelling, without clone suffixes
    examples: Ints  # two rows: the run and the func that each match's name comes from
    resources: list[str | None]  # by match, in the newest run's spelling
    unnamed: tuple[str, ...]  # functions that stand for all of a library's bare addresses


@dataclass(slots=True)
class _Func:
    run: int
    row: int
    name: str
    resource: str
    stem: str
    place: Place
    path: tuple[str, ...]
    inline_only: bool


def match_functions(runs: Sequence[Profile], base_count: int) -> Matching:
    """Match the funcs of the base's runs, which come first, and those of the new runs."""
    funcs = _describe(runs)
    _pair_renamed_resources(funcs, base_count)
    unnamed = _pool_unnamed(funcs, runs)
    _pool_instances(funcs, base_count)
    _qualify_inlined_names(funcs)
    groups: dict[tuple[str, str], list[_Func]] = defaultdict(list)
    for func in funcs:
        groups[func.stem, func.resource].append(func)
    numbers, chosen = [[0] * len(run.funcs) for run in runs], list[_Func]()
    matches = [same for group in groups.values() for same in _split(group, base_count)]
    for same in _pair_vanished(matches, runs, base_count):
        # The newest spelling, but an inlined copy may know only a short name.
        best = same[0]
        for func in same:
            numbers[func.run][func.row] = len(chosen)
            if func.inline_only <= best.inline_only:
                best = func
        chosen.append(best)
    newest = {func.resource: func for func in funcs}
    resources = {key: runs[func.run].func_resource(func.row) for key, func in newest.items()}
    return Matching(
        funcs=tuple(np.array(of_run, np.int32) for of_run in numbers),
        names=[func.name for func in chosen],
        examples=np.array([[func.run for func in chosen], [func.row for func in chosen]], np.intp),
        resources=[resources[func.resource] for func in chosen],
        unnamed=unnamed,
    )


def _pair_vanished(
    matches: list[list[_Func]], runs: Sequence[Profile], base_count: int
) -> list[list[_Func]]:
    """Join a function that only the base has with the only new one of the same base name."""
    lone: dict[tuple[str, str], tuple[list[list[_Func]], ...]] = defaultdict(lambda: ([], []))
    gone = [same for same in matches if same[-1].run < base_count]
    new = [same for same in matches if same[0].run >= base_count]
    for side, of_side in enumerate((gone, new) if gone and new else ()):
        for same in of_side:
            lone[base_name(split_folded(same[0].name)[0]), same[0].resource][side].append(same)
    lib_keys = functools.cache(lambda run: _lib_keys(runs[run], run))
    for (name, _), (gone, new) in lone.items():
        if len(gone) == len(new) == 1 and name and not names.is_unnamed(name):
            # Within one build, two names are two functions, of which each side sampled one.
            builds = {lib_keys(same[0].run)[same[0].row] for same in (*gone, *new)}
            if len(builds) == 2:
                gone[0] += new[0]
                new[0].clear()
    return list(filter(None, matches))


def _describe(runs: Sequence[Profile]) -> list[_Func]:
    @functools.cache
    def respell(name: str) -> tuple[str, str, Place]:
        name = names.without_clone_suffix(name)
        return name, *names.split_ordinals(split_folded(name)[0])

    described, path_parts = [], functools.cache(names.path_parts)
    for run, profile in enumerate(runs):
        strings, table, frames = profile.strings, profile.funcs, profile.frames
        resources = [names.resource_key(strings[i]) for i in profile.resources.name.tolist()] + [""]
        paths = [path_parts(strings[i]) for i in profile.sources.path.tolist()] + [()]
        inline_only = np.zeros(len(table), np.bool_)
        inline_only[frames.func] = True
        inline_only[frames.func[frames.inline_depth == 0]] = False
        texts = _picked(strings, table.name)
        # All as they are first, without a Python loop, since few need more.
        funcs = list(
            map(
                _Func,
                itertools.repeat(run),
                itertools.count(),
                texts,
                _picked(resources, table.resource),
                texts,
                itertools.repeat(()),
                _picked(paths, table.source),
                inline_only.tolist(),
            )
        )
        for row in names.decorated(texts):
            func = funcs[row]
            func.name, func.stem, func.place = respell(func.name)
        # Native functions of one name and file are one, wherever their copies are declared.
        for row in np.flatnonzero(table.is_js & (table.line >= 0)).tolist():
            funcs[row].place += (table.line.item(row), table.column.item(row))
        described += funcs
    return described


def _picked(values: Sequence[T], rows: Ints) -> list[T]:
    return list(map(values.__getitem__, rows.tolist()))


def _pair_renamed_resources(funcs: list[_Func], base_count: int) -> None:
    """Treat `app-old` and `app-new` as one resource if they hold mostly the same functions."""
    base = {func.resource for func in funcs if func.run < base_count}
    new = {func.resource for func in funcs if func.run >= base_count}
    if base <= new or new <= base:
        return
    stems: dict[str, set[str]] = defaultdict(set)
    for func in funcs:
        if (func.resource in base) != (func.resource in new) and not names.is_unnamed(func.name):
            stems[func.resource].add(func.stem)
    holder = {stem: resource for resource in sorted(base - new) for stem in stems[resource]}
    renamed = {}
    for resource in sorted(new - base):
        votes = Counter(holder[stem] for stem in sorted(stems[resource]) if stem in holder)
        for old, shared in votes.most_common(1):
            if 2 * shared >= min(len(stems[old]), len(stems[resource])):
                renamed[resource] = old
    for func in funcs:
        func.resource = renamed.get(func.resource, func.resource)


def _pool_unnamed(funcs: list[_Func], runs: Sequence[Profile]) -> tuple[str, ...]:
    """Make one function of a library's bare addresses, unless all runs used the same build."""
    unnamed = [func for func in funcs if names.is_unnamed(func.name)]
    libs = [_lib_keys(profile, run) for run, profile in enumerate(runs)] if unnamed else []
    builds: dict[str, dict[int, set[str]]] = {func.resource: {} for func in unnamed}
    for func in funcs if unnamed else ():
        if func.resource in builds:
            builds[func.resource].setdefault(func.run, set()).add(libs[func.run][func.row])
    rebuilt = {name for name, seen in builds.items() if len({*map(frozenset, seen.values())}) > 1}
    pooled = set()
    for func in unnamed:
        if func.resource in rebuilt:
            where = f" in {func.resource}" if func.resource else ""
            func.name = func.stem = f"(unnamed code{where})"
            func.place, func.path = (), ()
            pooled.add(func.name)
    return tuple(sorted(pooled))


def _lib_keys(profile: Profile, run: int) -> list[str]:
    """Each func's lib. An address outside every lib means nothing in another run."""
    lib = np.full(len(profile.funcs), -1)
    lib[profile.frames.func] = profile.frames.lib
    keys = [*(each.key for each in profile.libs), f"run {run}"]
    return [keys[index] for index in lib.tolist()]


def _pool_instances(funcs: list[_Func], base_count: int) -> None:
    """Make one function of a Rust generic's instances, if only one side tells them apart."""
    typed = [f for f in funcs if f.stem.endswith(">") and f.path and f.path[-1].endswith(".rs")]
    if not typed:
        return
    plain = {(f.stem, f.resource, f.run < base_count) for f in funcs if not f.inline_only}
    stems = [names.without_type_arguments(func.stem) for func in typed]
    told = {(stem, f.resource, f.run < base_count) for f, stem in zip(typed, stems, strict=True)}
    for func, stem in zip(typed, stems, strict=True):
        if (other := (stem, func.resource, func.run >= base_count)) in plain and other not in told:
            func.name = func.stem = stem


def _qualify_inlined_names(funcs: list[_Func]) -> None:
    """Give an inlined `step` the name of the `app::step` that the same file defines."""
    short = [f for f in funcs if f.inline_only and f.path and "::" not in f.stem.partition("<")[0]]
    wanted = {(func.resource, func.path[-1]) for func in short}
    full_names: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    for func in funcs:
        if not func.inline_only and func.path and (func.resource, func.path[-1]) in wanted:
            full_names[func.resource, func.path[-1], bare_name(func.stem)].add(func.stem)
    for func in short:
        if "(" not in func.stem:
            found = full_names.get((func.resource, func.path[-1], bare_name(func.stem)), ())
            if len(found) == 1:
                (func.stem,) = found


def _split(group: list[_Func], base_count: int) -> list[list[_Func]]:
    path, place = group[0].path, group[0].place
    for func in group:
        if func.path != path or func.place != place:
            files = _split_by_file(group)
            return [same for in_file in files for same in _split_by_place(in_file, base_count)]
    return [group]


def _split_by_file(group: list[_Func]) -> list[list[_Func]]:
    """Keep namesakes in different files apart, by the shortest path ending that does so."""
    paths = {func.path for func in group} - {()}
    if len(paths) <= 1:
        return [group]
    in_runs = {(func.run, func.path) for func in group if func.path}
    length = next(
        length
        for length in range(1, max(map(len, paths)) + 1)
        if len({(run, path[-length:]) for run, path in in_runs}) == len(in_runs)
    )
    if len({path[-length:] for path in paths}) == 1:
        return [group]
    return _grouped(group, [func.path[-length:] for func in group])


def _split_by_place(group: list[_Func], base_count: int) -> list[list[_Func]]:
    places = {func.place for func in group} - {()}
    if len(places) <= 1:
        return [group]
    base = sorted({func.place for func in group if func.run < base_count})
    new = sorted({func.place for func in group if func.run >= base_count})
    origin = pair_places(base, new)
    return _grouped(
        group,
        [f.place if f.run < base_count else origin.get(f.place, ("new", f.place)) for f in group],
    )


def pair_places(base: list[Place], new: list[Place]) -> dict[Place, Place]:
    """Return the base's place for each new one. An edit shifts many places by the same amount."""
    origin: dict[Place, Place] = {}
    for _ in range(8):
        votes = Counter(
            tuple(after - before for before, after in zip(old, place, strict=True))
            for rank, place in enumerate(new)
            for centre in [rank * len(base) // len(new)]
            for old in base[max(centre - 8, 0) : centre + 9]
            if len(old) == len(place)
        )
        if not votes:
            break
        # Staying put needs no explanation, so it wins a tie.
        shift = max(votes, key=lambda s: (votes[s], -sum(map(abs, s))))
        if votes[shift] < 2 and any(shift):
            break
        left = set(base)
        for place in new:
            old = tuple(number - by for number, by in zip(place, shift, strict=False))
            if len(place) == len(shift) and old in left:
                origin[place] = old
                left.remove(old)
        base, new = sorted(left), [place for place in new if place not in origin]
    if len(base) == len(new):
        origin.update(zip(new, base, strict=True))
    return origin


def _grouped(funcs: list[_Func], keys: Sequence[Hashable]) -> list[list[_Func]]:
    numbers: Interner[Hashable] = Interner()
    groups: dict[int, list[_Func]] = defaultdict(list)
    for func, key in zip(funcs, keys, strict=True):
        groups[numbers[key]].append(func)
    return list(groups.values())
