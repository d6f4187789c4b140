"""Edits to the source as causes: which functions each lies in, or is used by."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import NamedTuple

from profviewer.analysis.cache import lazy
from profviewer.diff.causes.cause import Cause, Touch
from profviewer.diff.causes.hunks import Hunk, diff_lines, find_hunks
from profviewer.diff.causes.inquiry import Inquiry
from profviewer.diff.causes.statements import Statements
from profviewer.diff.causes.versions import FilePair
from profviewer.model.table import NONE
from profviewer.symbols.sources.recorded import file_name

# What is left of an edit's strength at each step away from it.
_SAME_HOST = 0.8
_STEPS = {"definition": 0.92, "field": 0.7, "function": 0.6}
_COLD_LINES = 0.7  # the edit is in the function, but far from its sampled lines
_UNTOUCHED = 0.15  # the function's machine code and data are the same in spite of it
_BACKGROUND = 0.12
_NEAR_LINES = 3
_MOST_STEPS = 4
_MOST_MENTIONS = 300  # a name that is used more often says nothing of who depends on it


class _Use(NamedTuple):
    """A name whose meaning an edit changes, at first or second hand."""

    strength: float
    kind: str  # a key of `_STEPS`
    is_compiled_in: bool  # so the machine code or data of a function that uses it must change


class SourceEdits:
    """One cause for all the hunks within a function or a definition."""

    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry, self._files = inquiry, inquiry.files
        self._dependents = functools.cache(self._find_dependents)

    def causes(self) -> Iterator[Cause]:
        for pair in self._files.all_pairs:
            self._inquiry.progress.check()
            base, new = pair.sides
            if base is None or new is None or not pair.differs:
                continue
            groups: dict[tuple[int, tuple[str, ...]], list[Hunk]] = {}
            extents = self._extents(pair)
            for hunk in find_hunks(base.code, new.code):
                for piece in _by_definition(hunk, base.code, new.code):
                    names = _names(piece, base.code, new.code)
                    holder = self._holder(extents, piece, names)
                    groups.setdefault((holder, () if holder != NONE else names), []).append(piece)
            for (holder, names), hunks in groups.items():
                yield self._cause(pair, hunks, holder, names)

    def _cause(
        self, pair: FilePair, hunks: list[Hunk], holder: int, names: tuple[str, ...]
    ) -> Cause:
        inquiry, (base, new) = self._inquiry, pair.sides
        assert base is not None and new is not None
        line = min(hunks[0].at[1] + 1, len(new.code.lines)) or None
        place = f"{file_name(new.path)}:{line}" if line else file_name(new.path)
        sides = zip((base.code, new.code), hunks[0].rows, strict=True)
        is_function = any(code.is_function(rows[0]) for code, rows in sides if rows)
        name = inquiry.name(holder) if holder != NONE else next(iter(names), "")
        where = name and f"{'in' if is_function or holder != NONE else 'to'} {name}"
        cause = Cause("source", f"Edit {where} at {place}".replace("  ", " "))
        cause.lines, cause.file, cause.line = diff_lines(hunks, base.code, new.code), new.path, line
        cause.subject, cause.background, strength = holder, _BACKGROUND, 1.0
        if doubted := next((side for side in (base, new) if side.found.doubt), None):
            cause.evidence.append(f"This may not be the text that was built: {doubted.found.why}.")
        if holder != NONE:
            if inquiry.is_untouched(holder):
                strength, cause.background = _UNTOUCHED, 0.0
                cause.evidence.append(
                    f"It leaves the machine code of {inquiry.name(holder)} as it was."
                )
            elif self._is_idle_text(pair, holder, hunks):
                strength, cause.background = _UNTOUCHED, 0.0
                cause.evidence.append("It only rewords a message, on a line that has no samples.")
            cause.touches = self._around(holder, strength * self._heat(pair, holder, hunks))
            cause.touches |= self._jit_hosts(pair, holder, hunks)
            uses = {
                inquiry.identifier(holder): _Use(strength * _STEPS["function"], "function", False)
            }
        else:
            kind = "function" if is_function else "definition"
            uses = dict.fromkeys(names, _Use(_STEPS[kind], kind, not is_function))
        fields = (
            name for hunk in hunks for row in hunk.rows[1] for name in new.code.fields_set(row)
        )
        uses = dict.fromkeys(fields, _Use(strength * _STEPS["field"], "field", False)) | uses
        for func, touch in self._users(self._spread(uses), names[0] if names else ""):
            if touch.strength > cause.touches.get(func, Touch(0)).strength and func != holder:
                cause.touches[func] = touch
        return cause

    def _extents(self, pair: FilePair) -> list[tuple[int, range, range]]:
        found = [
            (func, self._files.extent(pair, 0, func), self._files.extent(pair, 1, func))
            for func in self._files.funcs_in(pair)
            if not self._inquiry.name(func).startswith("<module>")
        ]
        suspects = {func: rank for rank, func in enumerate(self._inquiry.suspects)}
        return sorted(
            found, key=lambda e: (max(map(len, e[1:])), suspects.get(e[0], len(suspects)))
        )

    def _holder(
        self, extents: list[tuple[int, range, range]], hunk: Hunk, names: tuple[str, ...]
    ) -> int:
        """The innermost sampled function that the hunk lies in, or is an attribute of."""
        around = [
            (func, sides)
            for func, *sides in extents
            if any(row in side for side, rows in zip(sides, hunk.rows, strict=True) for row in rows)
        ]
        # A closure that the edit itself wrote is part of the edit.
        older = (func for func, sides in around if sides[0] or sides[1].start not in hunk.rows[1])
        if around:
            return next(older, around[0][0])
        return next((func for func, *_ in extents if self._inquiry.identifier(func) in names), NONE)

    def _is_idle_text(self, pair: FilePair, holder: int, hunks: list[Hunk]) -> bool:
        """Whether only messages differ, in code that was not seen to run."""
        shapes = []
        for side, version in enumerate(pair.sides):
            rows = [row for hunk in hunks for row in hunk.rows[side]]
            sampled = self._inquiry.effects.lines.get((side, holder), {})
            if version is None or any(row + 1 in sampled for row in rows) or NONE in sampled:
                return False
            shapes.append([version.code.without_messages(row) for row in rows])
        return shapes[0] == shapes[1]

    def _heat(self, pair: FilePair, func: int, hunks: list[Hunk]) -> float:
        """From 1, for an edit beside the function's hottest lines, down to `_COLD_LINES`."""
        shares = []
        for side in (0, 1):
            weights = dict(self._inquiry.effects.lines.get((side, func), {}))
            if not self._inquiry.changes.is_compiled[func]:
                # A script's samples with no line are counted on the function's first.
                weights.pop(self._files.extent(pair, side, func).start + 1, None)
            spans = [(h.at[side] + 1, max(h.rows[side], default=h.at[side]) + 1) for h in hunks]
            near = sum(
                weight
                for line, weight in weights.items()
                if any(a - _NEAR_LINES <= line <= b + _NEAR_LINES for a, b in spans)
            )
            shares.append(min(3 * near / (sum(weights.values()) or 1), 1))
        return _COLD_LINES + (1 - _COLD_LINES) * max(shares)

    def _jit_hosts(self, pair: FilePair, holder: int, hunks: list[Hunk]) -> dict[int, Touch]:
        """A function that a JIT inlined has no frame, but its host has samples on its lines."""
        inquiry, rows = self._inquiry, self._files.extent(pair, 1, holder)
        if inquiry.changes.is_compiled[holder]:
            return {}
        return {
            func: Touch(self._heat(pair, func, hunks), f"holds the inlined {inquiry.name(holder)}")
            for func in set(inquiry.suspects).intersection(self._files.funcs_in(pair)) - {holder}
            if self._files.extent(pair, 1, func).start not in rows
            and any(line - 1 in rows for line in inquiry.effects.lines.get((1, func), ()))
        }

    def _around(self, holder: int, strength: float) -> dict[int, Touch]:
        """The function itself, and the others in a machine function that it is inlined into."""
        name, builds = self._inquiry.name(holder), self._inquiry.builds
        hosts = {copy.body for side in builds.placed(holder) for copy in side if copy.depth}
        touches = {}
        for func in self._inquiry.suspects if hosts else ():
            copies = [copy for side in builds.placed(func) for copy in side]
            depths = [copy.depth for copy in copies if copy.body in hosts]
            if 0 in depths:
                touches[func] = Touch(strength * _SAME_HOST, f"holds the inlined {name}")
            elif depths:
                # Its copies elsewhere are untouched. What it calls is reached through the host.
                part = 0.8 * _SAME_HOST * len(depths) / len(copies)
                touches[func] = Touch(strength * part, f"shares a host with {name}", False)
        return touches | {holder: Touch(strength)}

    def _spread(self, uses: dict[str, _Use]) -> dict[str, _Use]:
        """Add the macros, constants, fields and functions that depend on these names."""
        frontier = dict(uses)
        for _ in range(_MOST_STEPS):
            reached: dict[str, _Use] = {}
            for name, use in frontier.items():
                for other, kind in self._dependents(name) if use.kind != "function" else ():
                    # One field is set from another too often for that to say anything.
                    if other not in uses and not use.kind == kind == "field":
                        is_compiled_in = use.is_compiled_in and kind == "definition"
                        reached.setdefault(
                            other, _Use(use.strength * _STEPS[kind], kind, is_compiled_in)
                        )
            uses, frontier = uses | reached, reached
        return uses

    def _find_dependents(self, name: str) -> list[tuple[str, str]]:
        places = [(code, row) for code in self._texts for row in code.mentions.get(name, ())]
        found = []
        for code, row in places if len(places) <= _MOST_MENTIONS else ():
            kind = "function" if code.is_function(row) else "definition"
            found += [(owner, kind) for owner in code.owners(row)[:1]]
            found += [(field, "field") for field in code.fields_set(row)]
        return found

    def _users(self, uses: dict[str, _Use], edited: str) -> Iterator[tuple[int, Touch]]:
        for func, words in self._inquiry.words.items():
            names = sorted(words & uses.keys() - {self._inquiry.identifier(func)})
            if not names:
                continue
            name = max(names, key=lambda each: uses[each].strength)
            strength, kind, is_compiled_in = uses[name]
            how = f"{'calls' if kind == 'function' else 'uses'} {name}"
            if edited and name != edited:
                how += f", which depends on {edited}"
            if is_compiled_in and self._inquiry.is_untouched(func):
                strength *= _UNTOUCHED
            yield func, Touch(strength, how)

    @lazy
    def _texts(self) -> list[Statements]:
        versions = (pair.sides[1] or pair.sides[0] for pair in self._files.all_pairs)
        return [version.code for version in versions if version]


def _by_definition(hunk: Hunk, base: Statements, new: Statements) -> list[Hunk]:
    """Part the edits to neighbouring one-line definitions, such as two `#define`s."""
    old, now = hunk.rows
    names = [[code.owners(row) for row in rows[:20]] for code, rows in ((base, old), (new, now))]
    if len(old) != len(now) or len(old) > 20 or names[0] != names[1]:
        return [hunk]
    return (
        [Hunk(([a], [b]), (a, b)) for a, b in zip(old, now, strict=True)]
        if len({tuple(each) for each in names[0]}) == len(old)
        else [hunk]
    )


def _names(hunk: Hunk, base: Statements, new: Statements) -> tuple[str, ...]:
    rows = [
        (code, row) for code, own in ((new, hunk.rows[1]), (base, hunk.rows[0])) for row in own[:50]
    ]
    return tuple(dict.fromkeys(name for code, row in rows for name in code.owners(row)))
