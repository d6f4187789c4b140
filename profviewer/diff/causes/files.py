"""The source files of both builds, paired, and where their functions lie in them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from profviewer.analysis.cache import lazy
from profviewer.diff.causes.builds import Builds
from profviewer.diff.causes.matching import CodeChange
from profviewer.diff.causes.statements import Statements
from profviewer.model.table import NONE, Ints, distinct_rows, follow
from profviewer.symbols.sources.build import Doubt
from profviewer.symbols.sources.finder import SourceText
from profviewer.symbols.sources.recorded import parse_path, shared_tail
from profviewer.workspace.code.extent import function_rows
from profviewer.workspace.code.texts import SourceIndex, build_of, find_text
from profviewer.workspace.session import Session


@dataclass(frozen=True, eq=False)
class Version:
    """One build's text of a file."""

    path: str  # as recorded
    found: SourceText
    session: Session

    @lazy
    def code(self) -> Statements:
        return Statements(self.path, self.found.text or "")


@dataclass(frozen=True, eq=False)
class FilePair:
    """A file in both builds. A side is None if its text is missing, or is known to be wrong."""

    paths: tuple[str | None, str | None]
    sides: tuple[Version | None, Version | None]
    extents: tuple[dict[int, range], ...] = field(default_factory=lambda: ({}, {}))

    @property
    def is_known(self) -> bool:
        """One text, in doubt, may be the later version standing in for both."""
        base, new = self.sides
        if base is None or new is None:
            return False
        return base.found.text != new.found.text or not (base.found.doubt or new.found.doubt)

    @property
    def differs(self) -> bool:
        base, new = self.sides
        return base is not None and new is not None and base.found.text != new.found.text


class SourceFiles:
    """A file is named by the joined profile's path for it. Texts are read when first asked for."""

    def __init__(self, builds: Builds) -> None:
        self._builds, self._comparison = builds, builds.comparison
        self._pairs: dict[tuple[int, str], FilePair] = {}

    def pair(self, side: int, path: str) -> FilePair:
        if (side, path) not in self._pairs:
            other = self._partners.get((side, path))
            paths = (other, path) if side else (path, other)
            base, new = (self.version(at, each) for at, each in enumerate(paths))
            made = FilePair(paths, (base, new))
            self._pairs[side, path] = made
            if other is not None and self._partners.get((1 - side, other)) == path:
                self._pairs[1 - side, other] = made
        return self._pairs[side, path]

    def version(self, side: int, path: str | None) -> Version | None:
        if path is None:
            return None
        runs = self._builds.runs[side]
        indexes = {run: SourceIndex.of(self._comparison.engines[run]) for run in runs}
        run = next((run for run in runs if path in indexes[run].libs), runs[0])
        session, index = self._comparison.runs[run], indexes[run]
        found = index.embedded(index.rows.get(path, [NONE])[0]) or find_text(
            session, index, path, build_of(session, index, path)
        )
        is_usable = found.text is not None and found.doubt is not Doubt.CHANGED
        return Version(path, found, session) if is_usable else None

    def of_func(self, func: int) -> FilePair | None:
        side = int(self.file_of[1][func] != NONE)
        number = self.file_of[side].item(func)
        return None if number == NONE else self.pair(side, self.paths[side][number])

    def funcs_in(self, pair: FilePair) -> list[int]:
        """The sampled functions that either build defines in a file."""
        found = np.zeros(self._builds.count, np.bool_)
        for side, path in enumerate(pair.paths):
            if path in self._numbers[side]:
                found |= self.file_of[side] == self._numbers[side][path]
        return np.flatnonzero(found).tolist()

    def extent(self, pair: FilePair, side: int, func: int) -> range:
        """A function's rows in one build's text, even if only the other build sampled it."""
        version, known = pair.sides[side], pair.extents[side]
        if version is not None and func not in known:
            if self.file_of[side][func] != NONE:
                known[func] = self._sampled_extent(version, side, func)
            elif (other := pair.sides[1 - side]) and self.file_of[1 - side][func] != NONE:
                known[func] = version.code.counterpart(
                    other.code, self.extent(pair, 1 - side, func)
                )
        return known.get(func, range(0))

    def verdicts(self, pending: int) -> Ints:
        """By func: `pending` if it has a file, and else UNKNOWN."""
        return np.where(np.maximum(*self.file_of) != NONE, pending, CodeChange.UNKNOWN)

    def text_change(self, func: int) -> CodeChange:
        pair = self.of_func(func)
        if pair is None or not pair.is_known:
            return CodeChange.UNKNOWN
        if not pair.differs:
            return CodeChange.SAME
        base, new = (
            version.code.within(self.extent(pair, side, func)) if version else []
            for side, version in enumerate(pair.sides)
        )
        if not base and not new:
            return CodeChange.UNKNOWN
        return CodeChange.SAME if base == new else CodeChange.CHANGED

    @property
    def paths(self) -> list[list[str]]:
        """Each side's sampled files."""
        return [list(numbers) for numbers in self._numbers]

    @lazy
    def file_of(self) -> list[Ints]:
        """For each side, each func's file as a number of `paths`; NONE if it has none there."""
        found = [np.full(self._builds.count, NONE) for _ in (0, 1)]
        for run, engine in enumerate(self._comparison.engines):
            side, profile = self._builds.side_of(run), engine.profile
            numbers = [self._numbers[side].get(path, NONE) for path in SourceIndex.of(engine).paths]
            # Not the engine's frames: it adds a root for broken stacks, which is not matched.
            table, func = profile.funcs, np.unique(self._comparison.runs[run].profile.frames.func)
            original = follow(profile.locations.source, table.original[func])
            file = follow(
                np.array(numbers, np.intp), np.where(original >= 0, original, table.source[func])
            )
            joined = self._comparison.joined.matching.funcs[run][func]
            found[side][joined[file != NONE]] = file[file != NONE]
        return found

    @lazy
    def _numbers(self) -> list[dict[str, int]]:
        sides = []
        for runs in self._builds.runs:
            indexes = (SourceIndex.of(self._comparison.engines[run]) for run in runs)
            paths = sorted({path for index in indexes for path in index.libs})
            sides.append({path: number for number, path in enumerate(paths)})
        return sides

    @lazy
    def _partners(self) -> dict[tuple[int, str], str]:
        """Files pair by the functions that they share, and else by the ends of their paths."""
        paths, (base, new) = self.paths, self.file_of
        both = (base != NONE) & (new != NONE)
        first, group = distinct_rows(base[both], new[both])
        shared = zip(base[both][first].tolist(), new[both][first].tolist(), strict=True)
        counts = Counter(dict(zip(shared, np.bincount(group).tolist(), strict=True)))
        by_name: list[dict[str, list[str]]] = [{}, {}]
        for side in (0, 1):
            for path in paths[side]:
                by_name[side].setdefault(parse_path(path).name, []).append(path)
        found: dict[tuple[int, str], str] = {}
        for (old, now), _ in counts.most_common():
            one, two = paths[0][old], paths[1][now]
            names = parse_path(one).name, parse_path(two).name
            # A function may have moved to another file, which both builds have.
            if names[0] == names[1] or (names[0] not in by_name[1] and names[1] not in by_name[0]):
                found.setdefault((0, one), two)
                found.setdefault((1, two), one)
        for side in (0, 1):
            roots = dict.fromkeys(_roots(a, b) for (at, a), b in found.items() if at == side)
            for path in paths[side]:
                if (side, path) in found:
                    continue
                # The other build never ran it, but has it where it has its other files.
                fitting = [each for each in roots if path.startswith(each[0])]
                own, other = max(fitting, key=lambda each: len(each[0]), default=("", ""))
                found[side, path] = other + path.removeprefix(own)
        return found

    def _sampled_extent(self, version: Version, side: int, func: int) -> range:
        hit: set[int] = set()
        name, declared = "", None
        for run in self._builds.runs[side]:
            engine = self._comparison.engines[run]
            profile, index = engine.profile, SourceIndex.of(engine)
            own = np.flatnonzero(self._comparison.joined.matching.funcs[run] == func)
            frames = np.flatnonzero(np.isin(profile.frames.func, own))
            frames = frames[np.isin(index.positions[0][frames], index.rows.get(version.path, []))]
            hit.update(index.positions[1][frames].tolist())
            for each in own[:1].tolist():
                original = profile.funcs.original.item(each)
                line = (
                    profile.funcs.line[each] if original < 0 else profile.locations.line[original]
                )
                name, declared = profile.func_name(each), int(line) - 1 if line > 0 else None
        lines = version.code.lines
        rows = sorted(line - 1 for line in hit if 0 < line <= len(lines))
        declared = declared if declared is not None and declared < len(lines) else None
        return next(iter(function_rows(lines, name, declared, rows)), range(0))


def _roots(one: str, other: str) -> tuple[str, str]:
    """Cut two spellings of a path where they begin to agree: `/a/` and `/b/` for `…/src/x.c`."""
    first, second = one.split("/"), other.split("/")
    shared = max(shared_tail(tuple(first), tuple(second)), 1)
    return "".join(f"{p}/" for p in first[:-shared]), "".join(f"{p}/" for p in second[:-shared])
