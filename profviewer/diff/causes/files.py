"""The source files of both builds, paired, and where their functions lie in them."""

from __future__ import annotations

from collections import Counter

import numpy as np

from profviewer.analysis.cache import lazy
from profviewer.diff.causes.builds import Builds
from profviewer.diff.causes.matching import CodeChange
from profviewer.diff.causes.versions import FilePair, Version
from profviewer.model.table import NONE, Ints, distinct_rows, follow
from profviewer.symbols.sources.build import Doubt
from profviewer.symbols.sources.found import SourceText
from profviewer.symbols.sources.includes import is_installed
from profviewer.symbols.sources.recorded import parse_path, shared_tail
from profviewer.workspace.code.extent import function_rows
from profviewer.workspace.code.related import RelatedFiles, packed_related
from profviewer.workspace.code.texts import SourceIndex, build_of, find_text

_MOST_PROBES = 200


class SourceFiles:
    """Each side has its own path for a file. Texts are read when first asked for."""

    def __init__(self, builds: Builds) -> None:
        self._builds, self._comparison = builds, builds.comparison
        self._pairs: dict[tuple[str, str], FilePair] = {}

    def pair(self, side: int, path: str) -> FilePair:
        other = self._partners.get((side, path)) or self._elsewhere(side, path)
        paths = (other, path) if side else (path, other)
        if paths not in self._pairs:
            self._pairs[paths] = FilePair(
                paths, (self._version(0, paths[0]), self._version(1, paths[1]))
            )
        return self._pairs[paths]

    @lazy
    def all_pairs(self) -> list[FilePair]:
        """The sampled files whose code may differ, and then the files that those include."""
        sampled = [(side, path) for side in (0, 1) for path in self._rebuilt_paths(side)]
        # Where the sources are absent, a few failed searches will do.
        own = [each for each in sampled if not is_installed(each[1])] or sampled
        if not any(
            self.pair(*each).sides[each[0]] for each in own[:: len(own) // _MOST_PROBES + 1]
        ):
            return []
        related = [(side, path) for side in (0, 1) for path in self._related_paths(side)]
        return list(dict.fromkeys(self.pair(*each) for each in sampled + related))

    def is_sampled(self, side: int, path: str) -> bool:
        return path in self._numbers[side]

    def _version(self, side: int, path: str) -> Version | None:
        runs = [(self._comparison.runs[r], self._indexes[r]) for r in self._builds.runs[side]]
        found: SourceText | None
        if own := next((each for each in runs if path in each[1].libs), None):
            session, index = own
            found = index.embedded(index.rows[path][0]) or find_text(
                session, index, path, build_of(session, index, path)
            )
        elif (packed := self._packed[side]) is not None:
            found = SourceText(packed.get(path))
        else:
            found = (file := self._related[side].find(path)) and file.found
        is_usable = found and found.text is not None and found.doubt is not Doubt.CHANGED
        return Version(path, found) if found and is_usable else None

    def _rebuilt_paths(self, side: int) -> list[str]:
        paths = set()
        for run in self._builds.runs[side]:
            index = self._indexes[run]
            is_shared = [self._builds.is_shared(side, lib) for lib in index.profile.libs]
            paths |= {
                p
                for p, libs in index.libs.items()
                if not libs or not all(is_shared[lib] for lib in libs)
            }
        return sorted(paths)

    def _related_paths(self, side: int) -> list[str]:
        packed = self._packed[side]
        return sorted(self._related[side].all() if packed is None else packed)

    def _elsewhere(self, side: int, path: str) -> str:
        """The other build never ran the file, but has it where it has its other files."""
        fitting = (each for each in self._roots[side] if path.startswith(each[0]))
        own, other = max(fitting, key=lambda each: len(each[0]), default=("", ""))
        return other + path.removeprefix(own)

    @lazy
    def _roots(self) -> list[list[tuple[str, str]]]:
        """The folders in which each side's files lie, each with the other side's."""
        found = [
            Counter(_differing_heads(a, b) for (at, a), b in self._partners.items() if at == side)
            for side in (0, 1)
        ]
        return [[roots for roots, _ in counts.most_common()] for counts in found]

    @lazy
    def _indexes(self) -> list[SourceIndex]:
        return list(map(SourceIndex.of, self._comparison.engines))

    @lazy
    def _packed(self) -> list[dict[str, str] | None]:
        """A side that was packed never has its files looked for on this machine."""
        found = [
            [packed_related(self._indexes[run].profile) for run in runs]
            for runs in self._builds.runs
        ]
        return [
            None if texts[0] is None else {k: v for each in texts for k, v in (each or {}).items()}
            for texts in found
        ]

    @lazy
    def _related(self) -> list[RelatedFiles]:
        return [
            RelatedFiles(self._comparison.runs[runs[0]], [self._indexes[run] for run in runs])
            for runs in self._builds.runs
        ]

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

    @lazy
    def paths(self) -> list[list[str]]:
        """Each side's sampled files."""
        return [list(numbers) for numbers in self._numbers]

    @lazy
    def file_of(self) -> list[Ints]:
        """For each side, each func's file as a number of `paths`; NONE if it has none there."""
        found = [np.full(self._builds.count, NONE) for _ in (0, 1)]
        for run, engine in enumerate(self._comparison.engines):
            side, profile = self._builds.side_of(run), engine.profile
            # Not the engine's frames: it adds a root for broken stacks, which is not matched.
            table, func = profile.funcs, np.unique(self._comparison.runs[run].profile.frames.func)
            original = follow(profile.locations.source, table.original[func])
            source = np.where(original >= 0, original, table.source[func])
            file = follow(self._file_numbers(run), source)
            joined = self._comparison.joined.matching.funcs[run][func]
            found[side][joined[file != NONE]] = file[file != NONE]
        return found

    @lazy
    def _numbers(self) -> list[dict[str, int]]:
        sides = []
        for runs in self._builds.runs:
            indexes = (self._indexes[run] for run in runs)
            paths = sorted({path for index in indexes for path in index.libs})
            sides.append({path: number for number, path in enumerate(paths)})
        return sides

    @lazy
    def _partners(self) -> dict[tuple[int, str], str]:
        """Sampled files pair by the functions that they share."""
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
        return found

    def _sampled_extent(self, version: Version, side: int, func: int) -> range:
        funcs, lines, declared = self._lines[side]
        own = slice(*funcs.searchsorted([func, func + 1]).tolist())
        text, name = version.code.lines, self._comparison.joined.profile.func_name(func)
        rows = [line - 1 for line in np.unique(lines[own]).tolist() if 0 < line <= len(text)]
        first = int(declared[own].max(initial=NONE))
        found = function_rows(text, name, first - 1 if 0 < first <= len(text) else None, rows)
        return next(iter(found), range(0))

    @lazy
    def _lines(self) -> list[tuple[Ints, ...]]:
        """For each side, in order of func: its sampled lines in its file, and its first line."""
        sides = []
        for side, runs in enumerate(self._builds.runs):
            parts = []
            for run in runs:
                profile, (source, line) = self._indexes[run].profile, self._indexes[run].positions
                matches = self._comparison.joined.matching.funcs[run]
                rows = distinct_rows(profile.frames.func, source, line)[0]
                rows = rows[profile.frames.func[rows] < len(matches)]
                own, table = profile.frames.func[rows], profile.funcs
                func = matches[own]
                is_own = follow(self._file_numbers(run), source[rows]) == self.file_of[side][func]
                original = follow(profile.locations.line, table.original[own])
                declared = np.where(table.original[own] >= 0, original, table.line[own])
                parts.append((func, np.where(is_own, line[rows], NONE), declared))
            columns = [np.concatenate(each) for each in zip(*parts, strict=True)]
            order = np.argsort(columns[0], kind="stable")
            sides.append(tuple(column[order] for column in columns))
        return sides

    def _file_numbers(self, run: int) -> Ints:
        """Each of a run's sources as a number of its side's `paths`."""
        numbers = self._numbers[self._builds.side_of(run)]
        return np.array([numbers.get(path, NONE) for path in self._indexes[run].paths], np.intp)


def _differing_heads(one: str, other: str) -> tuple[str, str]:
    """Cut two spellings of a path where they begin to agree: `/a/` and `/b/` for `…/src/x.c`."""
    first, second = one.split("/"), other.split("/")
    shared = max(shared_tail(tuple(first), tuple(second)), 1)
    return "".join(f"{p}/" for p in first[:-shared]), "".join(f"{p}/" for p in second[:-shared])
