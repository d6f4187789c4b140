"""The text of a profile's source files: embedded, kept, or found on disk."""

from __future__ import annotations

import dataclasses
import functools
from pathlib import Path

import numpy as np

from profviewer.analysis.cache import lazy
from profviewer.analysis.engine import Engine
from profviewer.model.profile import Lib
from profviewer.model.table import NONE, Ints, distinct_rows, distinct_values
from profviewer.symbols.sources.build import Build, Doubt, is_another_build
from profviewer.symbols.sources.found import SourceText
from profviewer.symbols.sources.recorded import parse_path
from profviewer.symbols.sources.text import split_lines
from profviewer.system.patterns import lazy_pattern
from profviewer.workspace.session import Session

DOUBTS = "profviewerSourceDoubts"
"""A key of a packed profile: for each embedded file that may have changed, the reason."""

_NO_CODE = lazy_pattern(r"\s*(?:$|// )")
_YEAR_2000 = 946_684_800


class SourceIndex:
    """Which libs and lines each source file has frames in."""

    def __init__(self, engine: Engine) -> None:
        self.profile = profile = engine.profile
        self.positions = engine.positions
        self.paths = profile.texts(profile.sources.path)
        started = profile.meta.start_time / 1000
        # Sums are laid end to end, so their range is no time: a gigabyte would last for days.
        is_timed = not any(table.metric.summed for t in profile.threads for table in t.sampled)
        lasted = engine.full_range[1] / 1000 if is_timed else 0.0
        self.recorded_at = started + lasted if started > _YEAR_2000 else None

    @staticmethod
    def of(engine: Engine) -> SourceIndex:
        return engine.cached("source index", lambda: SourceIndex(engine))

    @lazy
    def rows(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, path in enumerate(self.paths):
            rows.setdefault(path, []).append(row)
        return rows

    @lazy
    def libs(self) -> dict[str, list[int]]:
        """The libs that each sampled file was compiled into; none for interpreted code."""
        sources, libs = self.positions[0], self.profile.frames.lib
        first = distinct_rows(sources, libs)[0]
        found: dict[str, list[int]] = {}
        for source, lib in zip(sources[first].tolist(), libs[first].tolist(), strict=True):
            if source != NONE:
                found.setdefault(self.paths[source], []).extend([lib] if lib != NONE else [])
        return found

    def sampled_lines(self, file: str) -> Ints:
        """Return a file's lines that have frames, ascending."""
        starts, lines = self._lines_by_source
        parts = [lines[starts[row] : starts[row + 1]] for row in self.rows.get(file, ())]
        return distinct_values(np.concatenate([lines[:0], *parts]))

    @lazy
    def _lines_by_source(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.positions[0], kind="stable")
        starts = self.positions[0][order].searchsorted(np.arange(len(self.paths) + 1))
        return starts, self.positions[1][order]

    @lazy
    def namesakes(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in self.rows:
            by_name.setdefault(parse_path(path).name, []).append(path)
        return by_name

    def embedded(self, source: int) -> SourceText | None:
        text = (
            None if source == NONE else self.profile.text(self.profile.sources.content.item(source))
        )
        if text is None:
            return None
        doubts = self.profile.extra.get(DOUBTS)
        why = doubts.get(self.paths[source]) if isinstance(doubts, dict) else None
        return SourceText(text, doubt=Doubt.MAY_HAVE_CHANGED if why else None, why=why and str(why))


def build_of(session: Session, index: SourceIndex, file: str, lib: Lib | None = None) -> Build:
    if lib is None and index.libs.get(file):
        lib = index.profile.libs[index.libs[file][0]]
    return for_file(session, lib_build(session, index, lib), lib, file)


def for_file(session: Session, build: Build, lib: Lib | None, file: str) -> Build:
    """Add to a lib's build the checksum of one of its files."""
    if lib is None:
        return build
    checksum = functools.cache(lambda: session.symbolizer.source_checksum(lib, file))
    return dataclasses.replace(build, checksum=checksum)


def lib_build(session: Session, index: SourceIndex, lib: Lib | None) -> Build:
    if lib is None:
        return Build(recorded_at=index.recorded_at)
    status = session.symbolizer.status(lib)
    binary = Path(status.found) if status.found and status.origin == "file" else None
    # Files come before the cache, so one that was passed over there is another build.
    places = [] if status.origin == "map" else [parse_path(lib.path).local]
    # A WebAssembly module gives lines, but is never taken for the binary.
    if places and binary is None and session.path and lib.name and not lib.name.endswith(".wasm"):
        places.append(session.path.parent / parse_path(lib.name).name)
    return Build(
        id=lib.key if lib.debug_id.strip("0") or lib.code_id else None,
        recorded_path=lib.path,
        binary=binary,
        rebuilt=status.mismatched or any(is_another_build(at, binary) for at in places if at),
        recorded_at=index.recorded_at,
    )


def find_or_download(
    session: Session, index: SourceIndex, file: str, lib: Lib | None
) -> SourceText:
    """For a file that the user has asked to see. Only this may ask debuginfod."""
    build = build_of(session, index, file, lib)
    found = find_text(session, index, file, build)
    if lib is None:
        return found
    return session.source_downloads.improve(found, session.symbolizer.servers, lib, file, build)


def find_text(session: Session, index: SourceIndex, file: str, build: Build) -> SourceText:
    """Look in source maps, on disk and in the cache. See also `SourceIndex.embedded`."""
    if session.maps and (mapped := session.maps.text(file, build)):
        return mapped
    found = session.sources.find(file, build, index.namesakes.get(parse_path(file).name, ()))
    if found.text is None:
        return found
    text, sampled = split_lines(found.text), index.sampled_lines(file)
    # Runtimes put a script's start on its first line, and its end on or after its last.
    if (last := int(sampled.max(initial=0))) > len(text) + 1 and not found.is_proven:
        why = f"it ends before line {last:,}, which has samples"
        return dataclasses.replace(found, doubt=Doubt.CHANGED, why=why)
    inner = sampled[(sampled > 1) & (sampled < len(text))].tolist()
    empty = next((line for line in inner if _NO_CODE.match(text[line - 1])), None)
    if empty and not (found.doubt or found.is_proven):
        why = f"line {empty:,} has samples but no code"
        return dataclasses.replace(found, doubt=Doubt.MAY_HAVE_CHANGED, why=why)
    return found
