"""Scripts whose functions cannot be paired between runs, for lack of a source map."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from profviewer.diff.match.names import resource_key
from profviewer.model.profile import Profile
from profviewer.model.table import Ints, follow
from profviewer.runtimes.base import ANONYMOUS

_SHORT_NAME = 3
_FAR_COLUMN = 200  # where no function that a person wrote starts


class Unpaired(NamedTuple):
    cause: str  # a sentence
    funcs: list[int]  # of the joined profile


class _ScriptFunc(NamedTuple):
    run: int
    match: int
    name: str
    place: tuple[int, int]
    is_mapped: bool


def unpaired_scripts(
    runs: Sequence[Profile], matches: Sequence[Ints], names: Sequence[str]
) -> list[Unpaired]:
    """`matches` has the joined function of each run's own, and `names` names the runs."""
    scripts: dict[str, list[_ScriptFunc]] = defaultdict(list)
    for run, profile in enumerate(runs):
        funcs = profile.funcs
        is_mapped = funcs.generated >= 0
        source = np.where(
            is_mapped, follow(profile.locations.source, funcs.generated), funcs.source
        )
        rows = np.flatnonzero(funcs.is_js & (source >= 0) & (funcs.column > 1))
        keys = {row: _key(profile.source_path(row) or "") for row in set(source[rows].tolist())}
        for row in rows.tolist():
            place = funcs.line.item(row), funcs.column.item(row)
            scripts[keys[source.item(row)]].append(
                _ScriptFunc(
                    run, matches[run].item(row), profile.func_name(row), place, is_mapped.item(row)
                )
            )
    found = (_unpaired(script, funcs, names) for script, funcs in scripts.items())
    return [each for each in found if each]


def _key(path: str) -> str:
    """Packages have many a script of one name."""
    _, in_package, rest = path.rpartition("node_modules/")
    return rest if in_package else resource_key(path)


def _unpaired(script: str, funcs: list[_ScriptFunc], names: Sequence[str]) -> Unpaired | None:
    mapped = {func.run for func in funcs if func.is_mapped}
    lacking = {func.run for func in funcs} - mapped
    if mapped and lacking:
        # Code that no run has mapped may be the bundler's, or another script's of the same name.
        plain = {func.match for func in funcs if func.run in mapped and not func.is_mapped}
        cause = (
            f"{names[min(lacking)]} lacks the source map of {script}, and {names[min(mapped)]} "
            "has it. Point --sources at that build."
        )
        return Unpaired(cause, [func.match for func in funcs if func.match not in plain])
    if mapped or max(func.place[1] for func in funcs) < _FAR_COLUMN:
        return None
    short = [func for func in funcs if len(func.name) <= _SHORT_NAME]
    if not _has_moved(short):
        return None
    cause = (
        f"{script} is minified, and its names may stand for other functions in each build. "
        "Point --sources at the builds' source maps."
    )
    return Unpaired(cause, [f.match for f in (*short, *(f for f in funcs if f.name == ANONYMOUS))])


def _has_moved(funcs: list[_ScriptFunc]) -> bool:
    """Tell whether the runs are of different builds: in one, the names keep their places."""
    places: dict[int, set[tuple[str, tuple[int, int]]]] = defaultdict(set)
    for func in funcs:
        places[func.run].add((func.name, func.place))
    first, *others = places.values() or [set()]
    for other in others:
        names = {name for name, _ in first} & {name for name, _ in other}
        # A minifier uses a name again in other scopes, of which each run may sample its own.
        if len({name for name, _ in first & other}) < 0.9 * len(names):
            return True
    return False
