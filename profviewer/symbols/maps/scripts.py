"""Leading from a script's functions and positions to the source that people wrote."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from profviewer.model.table import NONE, Ints
from profviewer.runtimes.base import ANONYMOUS, ScriptFunction
from profviewer.symbols.maps.document import SourceMap
from profviewer.symbols.maps.syntax import ScriptText, own_name

# What may stand between a minified name and its function's position.
_BETWEEN = ("", "=", "=function", "=async ", "=async", "=async function", "=class{constructor")
_AFTER_NAME = frozenset(map(len, _BETWEEN))
_MINIFIED_LENGTH = 3


class Position(NamedTuple):
    """A place in an original file. Lines and columns count from 1."""

    file: str
    line: int
    column: int = NONE


class Origins(Protocol):
    """Where one script's code came from. None stands for what is not known."""

    def functions(self, generated: Sequence[ScriptFunction]) -> list[ScriptFunction | None]: ...

    def positions(self, line: Ints, column: Ints) -> list[Position | None]:
        """A column may be NONE."""


def is_top_level(function: ScriptFunction) -> bool:
    return (function.line, function.column or 1) == (1, 1)


def has_own_text(function: ScriptFunction) -> bool:
    """V8 also lists what it makes up for a class, such as `<instance_members_initializer>`."""
    return bool(function.column) and not is_top_level(function) and function.name[:1] != "<"


def misplaced(text: ScriptText, functions: Sequence[ScriptFunction]) -> list[ScriptFunction]:
    """Return the functions that are not where the profile says."""
    return [
        function
        for function in filter(has_own_text, functions)
        if not text.has_function(function.name, function.line or 0, function.column or 0)
    ]


class Mapped:
    """A script with a source map."""

    def __init__(self, source_map: SourceMap, read: Callable[[str], str | None]) -> None:
        """`read` gives the text of an original that the map does not hold."""
        self.map = source_map
        self._read = read
        self._text = functools.cache(self._text_of)

    def functions(self, generated: Sequence[ScriptFunction]) -> list[ScriptFunction | None]:
        line = np.array([function.line or NONE for function in generated], np.int64)
        column = np.array([function.column or NONE for function in generated], np.int64)
        return list(map(self._function, generated, self.positions(line, column)))

    def positions(self, line: Ints, column: Ints) -> list[Position | None]:
        rows = self.map.at(line, np.maximum(column, 1))
        rows[column < 1] = self.map.of_lines(line[column < 1])
        return self._positions_of(rows)

    def _positions_of(self, rows: Ints) -> list[Position | None]:
        segments, sources = self.map.segments.take(rows[rows >= 0]), self.map.sources
        files = map(sources.__getitem__, segments.source.tolist())
        found = map(Position, files, (segments.line + 1).tolist(), (segments.column + 1).tolist())
        return [next(found) if row != NONE else None for row in rows.tolist()]

    def _function(self, function: ScriptFunction, at: Position | None) -> ScriptFunction | None:
        if is_top_level(function):
            # A bundle's top level is no one file's.
            sources = self.map.sources
            return ScriptFunction(function.name, sources[0], 1, 1) if len(sources) == 1 else None
        if at is None:
            # For an old target, tsc moves an async function's body into one that has no segment.
            below = self.map.body_below(function.line or 0, function.column or 0)
            (body,) = self._positions_of(np.array([below]))
            if found := (self._around(body) if body else None) or self._state_machine(function):
                return found
            return ScriptFunction(function.name, *body) if body else None
        text = self._text(at.file)
        around = self._around(at) if text and text.starts_block(at.line, at.column) else None
        name = None if around else self._name(function, at)
        # Babel maps a generator's state machine to the end of the generator's parameters.
        if text and not name and function.name == ANONYMOUS and text.closes(at.line, at.column):
            around = self._around(at)
        return around or ScriptFunction(name or function.name, *at)

    def _state_machine(self, function: ScriptFunction) -> ScriptFunction | None:
        """For ES5, a generator's or async function's body is in a function some lines inside it."""
        if function.name != ANONYMOUS:
            return None
        rows = np.array(self.map.starts_around(function.line or 0), np.intp)
        for at in filter(None, self._positions_of(rows)):
            if name := self._name_in_text(at):
                return ScriptFunction(name, *at)
        return None

    def _around(self, body: Position) -> ScriptFunction | None:
        text = self._text(body.file)
        found = text.function_around(body.line, body.column) if text else None
        return ScriptFunction(found[0], body.file, found[1], body.column) if found else None

    def _name(self, function: ScriptFunction, at: Position) -> str | None:
        if not has_own_text(function):
            return function.name
        ways = [lambda: self._name_in_text(at), lambda: self._name_in_map(function)]
        # A file on disk may have been edited since the map was made.
        first, second = ways if at.file in self.map.contents else ways[::-1]
        return first() or second()

    def _name_in_text(self, at: Position) -> str | None:
        text = self._text(at.file)
        return text.function_name(at.line, at.column) if text else None

    def _name_in_map(self, function: ScriptFunction) -> str | None:
        if function.name == ANONYMOUS:
            return None
        before = self.map.names_before(function.line or 0, function.column or 0)
        found, distance = next((each for each in before if each[0] != "constructor"), ("", 0))
        name = own_name(function.name)
        if distance - len(name) not in (_AFTER_NAME if len(name) <= _MINIFIED_LENGTH else (0,)):
            return None
        # Some minifiers leave the mark of a private name out of the map.
        mark = "#" * (name[:1] == "#" != found[:1])
        return function.name.removesuffix(name) + mark + found if found else None

    def _text_of(self, file: str) -> ScriptText | None:
        text = self.map.contents.get(file) or self._read(file)
        return None if text is None else ScriptText(text)


class Renamed:
    """An original whose runtime applied the map to positions but not to names, as Bun does."""

    def __init__(self, script: str, text: ScriptText) -> None:
        self._script, self._text = script, text

    def explains(self, functions: Sequence[ScriptFunction]) -> bool:
        return all(map(self._name, functions))

    def functions(self, generated: Sequence[ScriptFunction]) -> list[ScriptFunction | None]:
        return [ScriptFunction(name) if name else None for name in map(self._name, generated)]

    def positions(self, line: Ints, column: Ints) -> list[Position | None]:
        return [
            Position(self._script, *at) for at in zip(line.tolist(), column.tolist(), strict=True)
        ]

    def _name(self, function: ScriptFunction) -> str | None:
        if len(own_name(function.name)) > _MINIFIED_LENGTH or not has_own_text(function):
            return None
        text, at = self._text, (function.line or 0, function.column or 0)
        around = text.function_around(*at) if text.starts_block(*at) else None
        return around[0] if around else text.function_name(*at)


class HalfMapped:
    """An original whose runtime applied the map to functions but not to lines, as Deno does."""

    def __init__(self, script: str, lines: Mapped | None) -> None:
        self._script, self._lines = script, lines

    def functions(self, generated: Sequence[ScriptFunction]) -> list[ScriptFunction | None]:
        return [function._replace(script=self._script) for function in generated]

    def positions(self, line: Ints, column: Ints) -> list[Position | None]:
        return self._lines.positions(line, column) if self._lines else [None] * len(line)


class Transpiled:
    """A script that ran as other text than its file holds, and left no map.

    Only a function's name tells where it is, and nothing tells where in it the time went.
    """

    def __init__(self, script: str, text: ScriptText) -> None:
        self._script, self._text = script, text

    def functions(self, generated: Sequence[ScriptFunction]) -> list[ScriptFunction | None]:
        # The columns stay, since they are all that tells anonymous functions apart.
        return [
            function._replace(script=self._script, line=self._text.declaration(function.name))
            for function in generated
        ]

    def positions(self, line: Ints, column: Ints) -> list[Position | None]:
        return [None] * len(line)
