"""The text of a profile's source files: embedded, kept, or found on disk."""

from __future__ import annotations

import dataclasses
import functools
from pathlib import Path

import numpy as np

from profviewer.analysis.cache import lazy
from profviewer.analysis.engine import Engine
from profviewer.analysis.labels import frame_positions
from profviewer.model.profile import Lib
from profviewer.model.table import NONE, Ints, distinct_rows
from profviewer.symbols.sources.build import Build, Doubt, is_another_build
from profviewer.symbols.sources.finder import SourceText
from profviewer.symbols.sources.recorded import parse_path
from profviewer.symbols.sources.text import split_lines
from profviewer.workspace.session import Session

DOUBTS = "profviewerSourceDoubts"
"""A key of a packed profile: for each embedded file that may have changed, the reason."""

_YEAR_2000 = 946_684_800


class SourceIndex:
    """Which libs and lines each source file has frames in."""

    def __init__(self, engine: Engine) -> None:
        self.profile = profile = engine.profile
        self.positions = engine.cached("positions", lambda: frame_positions(profile))
        self.paths = [profile.strings[path] for path in profile.sources.path.tolist()]
        started = profile.meta.start_time / 1000
        self.recorded_at = started + engine.full_range[1] / 1000 if started > _YEAR_2000 else None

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

    @lazy
    def last_lines(self) -> Ints:
        last = np.zeros(len(self.paths) + 1, np.int32)
        np.maximum.at(last, *self.positions)
        return last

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
    if lib is None:
        return Build(recorded_at=index.recorded_at)
    status = session.symbolizer.status(lib)
    binary = Path(status.found) if status.found and status.origin == "file" else None
    # Files come before the cache, so one that was passed over there is another build.
    homes = [parse_path(lib.path).local]
    if binary is None and session.path and lib.name:
        homes.append(session.path.parent / parse_path(lib.name).name)
    return Build(
        id=lib.key if lib.debug_id.strip("0") or lib.code_id else None,
        recorded_path=lib.path,
        binary=binary,
        rebuilt=status.mismatched or any(is_another_build(home, binary) for home in homes if home),
        recorded_at=index.recorded_at,
        checksum=functools.cache(lambda: session.symbolizer.source_checksum(lib, file)),
    )


def find_text(session: Session, index: SourceIndex, file: str, build: Build) -> SourceText:
    """Look on disk and in the cache. Text that the profile embeds is `SourceIndex.embedded`."""
    found = session.sources.find(file, build, index.namesakes.get(parse_path(file).name, ()))
    last = int(index.last_lines[index.rows.get(file, [])].max(initial=0))
    # Some runtimes put a script's end on the line after its last.
    if found.text is not None and last > len(split_lines(found.text)) + 1:
        why = f"it ends before line {last:,}, which has samples"
        return dataclasses.replace(found, doubt=Doubt.CHANGED, why=why)
    return found
