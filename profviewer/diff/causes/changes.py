"""Whether each function's code changed between the builds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from profviewer.analysis.cache import lazy
from profviewer.diff.causes.bodies import Body, stable_name
from profviewer.diff.causes.builds import BodyPair, Builds, SampledCopy
from profviewer.diff.causes.files import SourceFiles
from profviewer.diff.causes.matching import CodeChange, compare_code
from profviewer.diff.comparison import Comparison
from profviewer.diff.difference import Difference
from profviewer.model.profile import Lib
from profviewer.model.table import Bools, Ints
from profviewer.system.progress import SILENT, Progress

_PENDING = -1


def code_changes(
    comparison: Comparison,
    difference: Difference,
    funcs: Ints | Sequence[int],
    progress: Progress = SILENT,
) -> Ints:
    """Return a `CodeChange` for each of these funcs. It reads their code, which is slow."""
    return CodeChanges.of(comparison, difference.scope.swapped).of_funcs(funcs, progress)


class CodeChanges:
    """Compiled functions are judged by their machine code, and others by their source text."""

    def __init__(self, builds: Builds) -> None:
        self.builds, self.files = builds, SourceFiles(builds)
        self._paired: dict[int, list[tuple[BodyPair, str | None]]] = {}

    @staticmethod
    def of(comparison: Comparison, swapped: bool = False) -> CodeChanges:
        return comparison.session.engine.cached(
            ("code changes", swapped), lambda: CodeChanges(Builds(comparison, swapped))
        )

    def of_funcs(self, funcs: Ints | Sequence[int], progress: Progress = SILENT) -> Ints:
        # A func past the last stands for a collapsed resource.
        funcs, known = np.minimum(np.asarray(funcs, np.intp), self.builds.count), self.known
        for func in funcs[known[funcs] == _PENDING].tolist():
            progress.check()
            known[func] = self._judge(func)
        return known[funcs]

    def of_func(self, func: int) -> CodeChange:
        return CodeChange(self.of_funcs([func]).item())

    def pairs(self, func: int) -> list[tuple[BodyPair, str | None]]:
        """The machine functions that hold a function, each with its name there if it is inlined."""
        if func not in self._paired:
            self._paired[func] = list(dict.fromkeys(self._pairs(func)))
        return self._paired[func]

    def rows_of(self, body: Body, inlined: str, *, nested: bool = False) -> list[int]:
        """The instructions of an inlined function; if `nested`, with those inlined into it."""
        names = {frame.function for chain in body.chains for frame in chain[:-1]}
        ours = {name for name in names if stable_name(name) == inlined}
        return [
            row
            for row, chain in enumerate(body.chains)
            if any(frame.function in ours for frame in chain[: -1 if nested else 1])
        ]

    def needs(self) -> dict[tuple[int, Lib], tuple[list[int], list[str]]]:
        """By side and lib: the starts of the functions that are compared, and the names sought.

        The functions on the most stacks come first.
        """
        profile = self.builds.comparison.joined.profile
        found: dict[tuple[int, Lib], tuple[list[int], list[str]]] = {}
        uses = np.bincount(profile.frames.func[profile.stacks.frame], minlength=self.builds.count)
        funcs = np.flatnonzero(self._readable)
        for func in funcs[np.argsort(-uses[funcs], kind="stable")].tolist():
            for pair, _ in self.pairs(func):
                for side, body in enumerate((pair.base, pair.new)):
                    if body is not None:
                        found.setdefault((side, body.lib), ([], []))[0].append(body.symbol.address)
        for side, lib, name in self.builds.looked_up:
            found.setdefault((side, lib), ([], []))[1].append(name)
        return found

    @lazy
    def is_compiled(self) -> Bools:
        return self.builds.funcs_in([True] * len(self.builds.libs))

    @lazy
    def _readable(self) -> Bools:
        builds = self.builds
        return builds.funcs_in(
            [not builds.is_shared(*e) and builds.has_code(*e) for e in builds.libs]
        )

    @lazy
    def known(self) -> Ints:
        """By func, what has been found so far; negative until then. Most needs no code read."""
        builds = self.builds
        known = np.where(np.maximum(*self.files.file_of) >= 0, _PENDING, CodeChange.UNKNOWN)
        known[self.is_compiled] = CodeChange.SAME
        known[builds.funcs_in([not builds.is_shared(*e) for e in builds.libs])] = CodeChange.UNKNOWN
        known[self._readable] = _PENDING
        return np.append(known, CodeChange.UNKNOWN).astype(np.int8)

    def _judge(self, func: int) -> CodeChange:
        if not self.is_compiled[func]:
            return self.files.text_change(func)
        found = [self._compare(pair, inlined) for pair, inlined in self.pairs(func)]
        if CodeChange.CHANGED in found:
            return CodeChange.CHANGED
        if not found or CodeChange.UNKNOWN in found:
            return CodeChange.UNKNOWN
        # None stands for unchanged instructions in a host that changed, where more than their
        # alignment differs.
        return CodeChange.SAME if None in found else max(filter(None, found))

    def _compare(self, pair: BodyPair, inlined: str | None) -> CodeChange | None:
        base, new = pair.base, pair.new
        if any(body and body.symbol.name.endswith("@plt") for body in (base, new)):
            return CodeChange.SAME  # a stub holds only its own number
        if base is None or new is None:
            return CodeChange.CHANGED if pair.is_certain else CodeChange.UNKNOWN
        whole = self.builds.match(base, new).change
        if inlined is None or whole != CodeChange.CHANGED:
            return whole
        if not base.has_lines or not new.has_lines:
            return CodeChange.UNKNOWN
        own = compare_code(base, new, (self.rows_of(base, inlined), self.rows_of(new, inlined)))
        return None if own.change == CodeChange.SAME else own.change

    def _pairs(self, func: int) -> Iterator[tuple[BodyPair, str | None]]:
        sides = self.builds.placed(func)
        for side, own in enumerate(sides):
            sampled = list(dict.fromkeys(each.body for each in sides[1 - side]))
            for placed in own:
                yield self.builds.pair(side, placed.body, sampled), _inlined_name(placed)


def _inlined_name(placed: SampledCopy) -> str | None:
    """A function's name as the debug information has it, which the profile may have improved."""
    if not placed.depth:
        return None
    body = placed.body
    found = body.session.symbolizer.lookup(body.lib, [placed.address])[0]
    frames = found.frames if found else ()
    return stable_name(frames[-1 - placed.depth].function) if placed.depth < len(frames) else ""
