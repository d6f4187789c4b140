"""Writing original names and positions into a profile.

A saved profile keeps the generated positions in its functions and frames, and the original ones in
their `original` locations, as the Firefox Profiler does. The views get `on_original_sources`.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import numpy as np

from profviewer.model.compact import drop_unused
from profviewer.model.profile import Profile
from profviewer.model.table import NONE, Bools, Ints, distinct_rows, follow
from profviewer.model.tables import Frames, Funcs, Locations, ResourceKind
from profviewer.runtimes.base import ScriptFunction
from profviewer.symbols.jit.additions import Additions
from profviewer.symbols.maps.scripts import Origins

_PACKAGE = re.compile(r".*(?:^|[/\\])node_modules[/\\]((?:@[^/\\]+[/\\])?[^./\\][^/\\]*)[/\\]")


def rows_by_source(source: Ints, wanted: Bools) -> dict[int, Ints]:
    """Group the wanted rows of a table, given the source of each."""
    rows = np.flatnonzero(wanted & (source >= 0))
    rows = rows[np.argsort(source[rows], kind="stable")]
    sources, starts = np.unique(source[rows], return_index=True)
    return dict(zip(sources.tolist(), np.split(rows, starts[1:]), strict=False))


def script_functions(profile: Profile, rows: Ints) -> list[ScriptFunction]:
    funcs = profile.funcs
    places = zip(funcs.line[rows].tolist(), funcs.column[rows].tolist(), strict=True)
    return [
        ScriptFunction(name, None, line, column if column > 0 else None)
        for name, (line, column) in zip(profile.texts(funcs.name[rows]), places, strict=True)
    ]


def with_origins(
    profile: Profile, origins: Mapping[int, Origins], in_place: Sequence[int] = ()
) -> Profile:
    """Apply what is known of these rows of the sources. What has an original keeps it.

    The scripts `in_place` were transpiled under the names of their originals.
    """
    if not origins:
        return profile
    additions = Additions(profile)
    funcs = _mapped_funcs(profile, origins, additions)
    frames = _mapped_frames(profile, origins, in_place, additions)
    return drop_unused(additions.applied().replace(funcs=funcs, frames=frames), "locations")


def _mapped_funcs(profile: Profile, origins: Mapping[int, Origins], additions: Additions) -> Funcs:
    funcs = profile.funcs
    name, original, resource = funcs.name.copy(), funcs.original.copy(), funcs.resource.copy()
    wanted = np.isin(funcs.source, list(origins)) & (funcs.original < 0) & (funcs.line > 0)
    # A web host or an add-on stays the resource of its scripts. A bundle does not.
    is_script = follow(profile.resources.kind, funcs.resource, 0) == ResourceKind.URL
    for source, rows in rows_by_source(funcs.source, wanted).items():
        found = origins[source].functions(script_functions(profile, rows))
        for func, function in zip(rows.tolist(), found, strict=True):
            if function:
                name[func] = additions.string(function.name)
            if function and (file := function.script):
                original[func] = _location(additions, file, function.line, function.column)
                if is_script[func] and file != profile.source_path(source):
                    resource[func] = additions.script_resource(file)
    return funcs.replace(name=name, original=original, resource=resource)


def _mapped_frames(
    profile: Profile, origins: Mapping[int, Origins], in_place: Sequence[int], additions: Additions
) -> Frames:
    frames, funcs, locations = profile.frames, profile.funcs, profile.locations
    # Code that was inlined from another script has its generated position as a location.
    source, line, column = (
        np.where(frames.original >= 0, follow(there, frames.original), here)
        for here, there in (
            (funcs.source[frames.func], locations.source),
            (frames.line, locations.line),
            (frames.column, locations.column),
        )
    )
    # The line that a function starts on may hold other functions too, or all of them.
    on_first_line = (column < 1) & (frames.original < 0) & (line == funcs.line[frames.func])
    is_in_place = np.isin(source, in_place)
    on_first_line &= ~is_in_place
    # There, only its function tells a location that was saved from one that has yet to be mapped.
    is_done = is_in_place & (frames.original >= 0) & (funcs.original[frames.func] >= 0)
    original = frames.original.copy()
    wanted = np.isin(source, list(origins)) & (line > 0) & ~is_done
    for script, rows in rows_by_source(source, wanted).items():
        first, group = distinct_rows(line[rows], column[rows])
        found = origins[script].positions(line[rows[first]], column[rows[first]])
        made = np.array([_location(additions, *at) if at else NONE for at in found], np.int32)
        original[rows] = made[group]
    original[wanted & on_first_line] = NONE
    return frames.replace(original=original)


def _location(additions: Additions, file: str, line: int | None, column: int | None) -> int:
    source = additions.source(file)
    return additions.row("locations", source=source, line=line or NONE, column=column or NONE)


def without_lines_above(profile: Profile, scripts: Sequence[int], mapped: bool = False) -> Profile:
    """Forget V8's lines above their functions: those are of callees, perhaps in other files."""
    if not scripts:
        return profile
    frames, funcs = profile.frames, profile.funcs
    line = follow(profile.locations.line, frames.original) if mapped else frames.line
    is_above = (line > 0) & (line < funcs.line[frames.func]) & (frames.lib < 0)
    is_above &= np.isin(funcs.source, scripts)[frames.func] & (mapped | (frames.original < 0))
    if not is_above.any():
        return profile
    names = ("line", "column", "original")
    cleared = {name: np.where(is_above, NONE, getattr(frames, name)) for name in names}
    return profile.replace(frames=frames.replace(**cleared))


def with_package_resources(profile: Profile) -> Profile:
    """Make each package under `node_modules` the resource of its functions."""
    funcs = profile.funcs
    source = np.where(
        funcs.original < 0, funcs.source, follow(profile.locations.source, funcs.original)
    )
    paths = enumerate(profile.texts(profile.sources.path))
    packages = {row: m[1] for row, p in paths if "node_modules" in p and (m := _PACKAGE.match(p))}
    if not packages:
        return profile
    additions, of_source = Additions(profile), np.full(len(profile.sources), NONE, np.int32)
    for row, package in packages.items():
        of_source[row] = additions.script_resource(package.replace("\\", "/"))
    package_of = follow(of_source, source)
    resource = np.where(funcs.is_js & (package_of >= 0), package_of, funcs.resource)
    profile = additions.applied().replace(funcs=funcs.replace(resource=resource))
    return drop_unused(profile, "resources")


def on_original_sources(profile: Profile) -> Profile:
    """Move each mapped function to its original file, and note where it was as `generated`."""
    funcs, locations = profile.funcs, profile.locations
    rows = np.flatnonzero((funcs.original >= 0) & (funcs.source >= 0) & (funcs.generated < 0))
    if not len(rows):
        return profile
    names = ("source", "line", "column")
    before = Locations(**{name: getattr(funcs, name)[rows] for name in names})
    columns = {name: getattr(funcs, name).copy() for name in (*names, "generated")}
    for name in names:
        columns[name][rows] = getattr(locations, name)[funcs.original[rows]]
    columns["generated"][rows] = len(locations) + np.arange(len(rows))
    return profile.replace(
        funcs=funcs.replace(**columns), locations=Locations.concat([locations, before])
    )
