"""Where a source file may be, most likely first."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from profviewer.symbols.sources import rust
from profviewer.symbols.sources.build import Build
from profviewer.symbols.sources.recorded import RecordedPath, parse_path, shared_head
from profviewer.symbols.sources.remaps import Remap

_MAX_LEVELS_UP = 3
_JAVA_ROOTS = ("", "src/main/java", "src/test/java", "src")  # its paths start at the package

Listed = Callable[[str], frozenset[str]]
"""Gives the names in a folder, in lower case."""


class SourceCandidate(NamedTuple):
    """A local path at which a recorded source file may be."""

    path: Path
    guessed: bool = False  # only the end of the recorded path matches
    is_version: bool | None = None  # of published code: whether it is the recorded version


class Folders(NamedTuple):
    """The folders and mappings in which to look for source files."""

    profile: Path | None
    given: Sequence[Path]
    located: Sequence[Remap]  # by the user, for this profile
    remembered: Sequence[Remap]
    listed: Listed | None = None  # if given, guesses at subfolders that it lacks are left out


def places(path: RecordedPath, build: Build, folders: Folders) -> Iterator[SourceCandidate]:
    yield from _remapped(path, folders.located)
    yield from _with_suffixes(path, folders.given, folders.listed)
    as_recorded = (
        [SourceCandidate(path.local, is_version=path.in_crate or None)] if path.local else []
    )
    # Once the binary has moved, the recorded path may hold the source of a later build.
    moved = build.rebuilt or (
        build.binary is not None and build.binary != Path(build.recorded_path)
    )
    if not moved:
        yield from as_recorded
    near = list(
        dict.fromkeys(f for f in (build.binary and build.binary.parent, folders.profile) if f)
    )
    yield from _beside_binary(path, build, near)
    yield from _with_suffixes(path, near, folders.listed)
    if moved:
        yield from as_recorded
    yield from _remapped(path, folders.remembered)
    if folders.profile:
        yield from _with_suffixes(path, [folders.profile.parent], folders.listed, shortest=2)
    if path.in_crate:
        yield from (SourceCandidate(file, is_version=True) for file in rust.crate_files(path))
    if path.rust_commit:
        yield from (
            SourceCandidate(file, is_version=same)
            for file, same in rust.standard_library_files(path)
        )


def _remapped(path: RecordedPath, remaps: Sequence[Remap]) -> Iterator[SourceCandidate]:
    for remap in remaps:
        if local := remap.applied(path):
            yield SourceCandidate(local)


def _with_suffixes(
    path: RecordedPath, folders: Sequence[Path], listed: Listed | None, shortest: int = 1
) -> Iterator[SourceCandidate]:
    for suffix in path.suffixes(shortest):
        for folder in folders:
            for root in _JAVA_ROOTS if path.name.endswith(".java") else ("",):
                is_below = len(suffix) > 1 and not root
                if listed and is_below and suffix[0].casefold() not in listed(str(folder)):
                    continue
                yield SourceCandidate(folder.joinpath(root, *suffix), guessed=True)


def _beside_binary(
    path: RecordedPath, build: Build, folders: Sequence[Path]
) -> Iterator[SourceCandidate]:
    """Assume that source and binary moved together, as in `../hot.js` from a jitdump."""
    binary_folder = parse_path(build.recorded_path).parts[:-1]
    common = shared_head(binary_folder, path.parts[:-1])
    levels = len(binary_folder) - common
    if common and levels <= _MAX_LEVELS_UP and not path.published:
        for folder in folders:
            above = (folder, *folder.parents)
            if levels < len(above):
                yield SourceCandidate(above[levels].joinpath(*path.parts[common:]), guessed=True)
