"""The machine functions of both builds, paired."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from profviewer.analysis.cache import lazy
from profviewer.diff.causes.bodies import Body, stable_name
from profviewer.diff.causes.matching import CodeMatch, compare_code
from profviewer.diff.comparison import Comparison
from profviewer.diff.match.names import is_unnamed
from profviewer.model.profile import Lib
from profviewer.model.table import Bools, Ints, distinct_rows
from profviewer.symbols.base import Symbol
from profviewer.symbols.identity import has_id
from profviewer.symbols.jit.dump import is_jitdump
from profviewer.workspace.session import Session


class SampledCopy(NamedTuple):
    """A function's code in one machine function: its own, or a host's."""

    body: Body
    depth: int  # of inlining
    address: int  # one that was sampled


class BodyPair(NamedTuple):
    """One machine function in both builds. None where a build lacks it, or may."""

    base: Body | None
    new: Body | None
    is_certain: bool = True  # a build that is None is known to have no such function


class _Sites(NamedTuple):
    """A frame for each function in each machine function of each run, in order of function."""

    func: Ints
    run: Ints
    frame: Ints
    lib: Ints  # a row of `Builds.libs`


class Builds:
    """What the sides ran. Side 0 is the base, even if swapped, and funcs are the joined ones."""

    def __init__(self, comparison: Comparison, swapped: bool) -> None:
        self.comparison = comparison
        self.runs = [comparison.joined.runs_of(side ^ swapped) for side in (0, 1)]
        self.count = len(comparison.joined.profile.funcs)
        self.looked_up: dict[tuple[int, Lib, str], None] = {}  # side, lib and name
        self._bodies: dict[tuple[int, str, int], Body] = {}
        self.has_code = functools.cache(self._has_code)
        self.placed = functools.cache(self._placed)
        self._matches: dict[tuple[Body, Body], CodeMatch] = {}

    def side_of(self, run: int) -> int:
        return int(run in self.runs[1])

    def sessions(self, side: int, lib: Lib) -> list[Session]:
        runs = (self.comparison.runs[run] for run in self.runs[side])
        return [session for session in runs if lib in session.profile.libs]

    @lazy
    def libs(self) -> list[tuple[int, Lib]]:
        """The side and lib of all compiled code. A JIT's is judged by its source."""
        found = (
            (self.side_of(run), lib)
            for run, engine in enumerate(self.comparison.engines)
            for lib in engine.profile.libs
        )
        return [each for each in dict.fromkeys(found) if not is_jitdump(each[1])]

    @lazy
    def partners(self) -> dict[tuple[int, Lib], Lib]:
        """Each lib's other build: itself, its namesake, or that with most of its functions."""
        sites, libs = self._sites, self.libs
        first = distinct_rows(sites.func, sites.lib)[0]
        func, lib = sites.func[first], sites.lib[first]
        order = np.lexsort((lib, func))
        func, lib = func[order], lib[order]
        beside = np.flatnonzero(func[1:] == func[:-1])
        shared = Counter(zip(lib[beside].tolist(), lib[beside + 1].tolist(), strict=True))
        found: dict[tuple[int, Lib], Lib] = {}
        for name in ("name", "key"):
            known = {(side, getattr(each, name)): each for side, each in libs}
            for side, each in libs:
                if other := known.get((1 - side, getattr(each, name))):
                    found[side, each] = other
        for (one, other_row), _ in shared.most_common():
            if libs[one][0] != libs[other_row][0]:
                found.setdefault(libs[one], libs[other_row][1])
                found.setdefault(libs[other_row], libs[one][1])
        return found

    def is_shared(self, side: int, lib: Lib) -> bool:
        """Whether both sides ran this very build."""
        other = self.partners.get((side, lib))
        return other is not None and has_id(lib) and other.key == lib.key

    def is_one_sided(self, side: int, lib: Lib) -> bool:
        """Whether the other side ran none of its functions, not even without addresses."""
        funcs = self.funcs_in([each == (side, lib) for each in self.libs])
        engines, joined = self.comparison.engines, self.comparison.joined.matching.funcs
        others = (joined[run][engines[run].profile.frames.func] for run in self.runs[1 - side])
        return not any(funcs[ran].any() for ran in others)

    def funcs_in(self, chosen: Sequence[bool]) -> Bools:
        """Mark the funcs that have code in the chosen rows of `libs`."""
        marked = np.zeros(self.count, np.bool_)
        marked[self._sites.func[np.array(chosen, np.bool_)[self._sites.lib]]] = True
        return marked

    def libs_of(self, func: int) -> list[tuple[int, Lib]]:
        return [self.libs[row] for row in np.unique(self._sites.lib[self._rows(func)]).tolist()]

    def _has_code(self, side: int, lib: Lib) -> bool:
        """Whether its code is at hand, and so is that of its other build."""
        if (other := self.partners.get((side, lib))) is None:
            return False
        one, two = (
            self.sessions(at, each)[0].symbolizer.status(each)
            for at, each in ((side, lib), (1 - side, other))
        )
        # Without ids, one file would stand for both builds.
        is_one_file = not has_id(lib) and one.origin == "file" and one.found == two.found
        return one.has_code and two.has_code and not is_one_file

    def _placed(self, func: int) -> tuple[list[SampledCopy], list[SampledCopy]]:
        """Each side's sampled code of a function."""
        found: tuple[dict[tuple[Body, bool], SampledCopy], ...] = ({}, {})
        rows = self._rows(func)
        for run, frame in zip(*(c[rows].tolist() for c in self._sites[1:3]), strict=True):
            profile, side = self.comparison.engines[run].profile, self.side_of(run)
            frames, symbols = profile.frames, profile.native_symbols
            if (row := frames.native_symbol.item(frame)) < 0:
                continue
            name, size = profile.strings[symbols.name.item(row)], symbols.size.item(row)
            symbol = Symbol(symbols.address.item(row), size if size > 0 else None, name)
            lib, depth = profile.libs[frames.lib.item(frame)], frames.inline_depth.item(frame)
            body = self._body(side, self.comparison.runs[run], lib, symbol)
            found[side].setdefault(
                (body, depth > 0), SampledCopy(body, depth, frames.address.item(frame))
            )
        return list(found[0].values()), list(found[1].values())

    def pair(self, side: int, body: Body, sampled: Sequence[Body]) -> BodyPair:
        """Find a machine function in the other build: among the `sampled`, or else by its name."""
        name, lib = body.symbol.name, self.partners.get((side, body.lib))
        other, is_certain = _namesake(name, sampled), True
        if other is None and lib is not None and not is_unnamed(name):
            other, is_certain = self._unsampled(1 - side, lib, name)
        elif other is None:
            is_certain = False
        return BodyPair(other, body, is_certain) if side else BodyPair(body, other, is_certain)

    def match(self, base: Body, new: Body) -> CodeMatch:
        if (base, new) not in self._matches:
            self._matches[base, new] = compare_code(base, new)
        return self._matches[base, new]

    def _unsampled(self, side: int, lib: Lib, name: str) -> tuple[Body | None, bool]:
        self.looked_up[side, lib, name] = None
        # Each packed run has the code of only those functions that it sampled.
        for session in self.sessions(side, lib):
            if (symbols := session.symbolizer.named(lib, name)) is not None:
                bodies = [self._body(side, session, lib, symbol) for symbol in symbols]
                alike = [b for b in bodies if stable_name(b.symbol.name) == stable_name(name)]
                return _namesake(name, alike), not alike
        return None, False

    def _body(self, side: int, session: Session, lib: Lib, symbol: Symbol) -> Body:
        key = side, lib.key, symbol.address
        if key not in self._bodies:
            if symbol.size is None and (found := session.symbolizer.lookup(lib, [key[2]])[0]):
                symbol = found.symbol if found.symbol.address == symbol.address else symbol
            self._bodies.setdefault(key, Body(session, lib, symbol))
        return self._bodies[key]

    def _rows(self, func: int) -> slice:
        return slice(*self._sites.func.searchsorted([func, func + 1]).tolist())

    @lazy
    def _sites(self) -> _Sites:
        numbers = {each: row for row, each in enumerate(self.libs)}
        parts = []
        for run, engine in enumerate(self.comparison.engines):
            frames, side = engine.profile.frames, self.side_of(run)
            rows_of = np.array([*(numbers.get((side, lib), -1) for lib in engine.profile.libs), -1])
            rows = np.flatnonzero((rows_of[frames.lib] >= 0) & (frames.address >= 0))
            func, inlined = frames.func[rows], frames.inline_depth[rows] > 0
            rows = rows[distinct_rows(func, frames.native_symbol[rows], inlined.astype(np.int8))[0]]
            joined = self.comparison.joined.matching.funcs[run][frames.func[rows]]
            parts.append((joined, np.full(len(rows), run), rows, rows_of[frames.lib[rows]]))
        columns = [np.concatenate(each) for each in zip(*parts, strict=True)]
        order = np.argsort(columns[0], kind="stable")
        return _Sites(*(column[order] for column in columns))


def _namesake(name: str, bodies: Sequence[Body]) -> Body | None:
    """The one of that name, or else the one that differs only in the compiler's numbering."""
    stable, is_cold = stable_name(name), ".cold" in name
    names = [body.symbol.name for body in bodies]
    for fits in (
        [each == name for each in names],
        [stable_name(each) == stable and (".cold" in each) == is_cold for each in names],
    ):
        if sum(fits) == 1:
            return bodies[fits.index(True)]
    return None
