"""The source positions of two builds' instructions, numbered alike though lines have shifted."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from profviewer.diff.code.alignment import Pair
from profviewer.model.builder import Interner
from profviewer.model.table import NONE
from profviewer.symbols.sources.recorded import file_name
from profviewer.workspace.code.listings import Chain

_Place = tuple[str, int]  # a file's name and a line


class RowPlaces(NamedTuple):
    """A number for each instruction of one build; NONE where it has no line."""

    exact: list[int]  # its whole inline chain
    line: list[int]  # the line of the machine function itself, which inlining does not change


def number_places(
    base: Sequence[Chain], new: Sequence[Chain], anchors: Iterable[Pair]
) -> tuple[RowPlaces, RowPlaces]:
    """`anchors` are rows that surely pair. They show how far an edit has shifted each line."""
    spelt = {chain: _spelt(chain) for chain in {*base, *new}}
    shifts = _Shifts((spelt[base[i]], spelt[new[j]]) for i, j in anchors)
    numbers: Interner[Hashable] = Interner()

    def numbered(chains: Sequence[Chain], places: dict[Chain, tuple[_Place, ...]]) -> RowPlaces:
        known = {c: (numbers[p], numbers[p[-1]]) if p else (NONE, NONE) for c, p in places.items()}
        both = [known[chain] for chain in chains]
        return RowPlaces([exact for exact, _ in both], [line for _, line in both])

    shifted = {chain: tuple(map(shifts.apply, spelt[chain])) for chain in set(base)}
    return numbered(base, shifted), numbered(new, spelt)


def _spelt(chain: Chain) -> tuple[_Place, ...]:
    return tuple((file_name(frame.file or ""), frame.line) for frame in chain if frame.line)


class _Shifts:
    """Where the base's lines are in the new build. A line shifts as the nearest known one does."""

    def __init__(self, seen: Iterable[tuple[tuple[_Place, ...], tuple[_Place, ...]]]) -> None:
        votes: Counter[tuple[str, int, int]] = Counter()
        for old, now in seen:
            for (file, line), (other, moved_to) in zip(old[::-1], now[::-1], strict=False):
                votes[file, line, moved_to - line] += file == other
        lines_with = Counter((file, shift) for file, _, shift in +votes)
        files = Counter(file for file, _, _ in +votes)
        found: dict[str, dict[int, int]] = {}
        for (file, line, shift), _ in reversed((+votes).most_common()):
            # A macro gives the same code on many lines, so a shift that few lines share is chance.
            if not shift or lines_with[file, shift] >= min(5, files[file] / 3):
                found.setdefault(file, {})[line] = shift
        self._known = {file: sorted(shifts.items()) for file, shifts in found.items()}

    def apply(self, place: _Place) -> _Place:
        file, line = place
        known = self._known.get(file, [(line, 0)])
        at = bisect_left(known, (line,))
        _, shift = min(known[max(at - 1, 0) : at + 1], key=lambda each: abs(each[0] - line))
        return file, line + shift
