"""Parses the text into columns, with compressed names and positions written out."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.importers.stacks import counts_within
from profviewer.model.builder import Interner
from profviewer.model.table import NONE, Floats, Ints

_SETTING = re.compile(r"(\w+)([=:])[ \t]*(.*)")
_COMPRESSED = re.compile(r"\((\d+)\)[ \t]*(.*)")
_NAME_KINDS = {
    **dict.fromkeys(("ob", "cob"), "object"),
    **dict.fromkeys(("fl", "fi", "fe", "cfi", "cfl", "jfi"), "file"),
    **dict.fromkeys(("fn", "cfn", "jfn"), "function"),
}
_POSITION_STARTS = frozenset("0123456789+-*")
_MOST_EVENTS = 64


class CostCenter(NamedTuple):
    """A function. Its name may go on with its level of recursion and its callers."""

    object: str
    file: str
    name: str


class CostColumns(NamedTuple):
    """A row for each line of costs. Those from `callee` on describe a call, if it is one."""

    thread: Ints
    context: Ints
    file: Ints
    address: Ints
    line: Ints
    callee: Ints
    entry_address: Ints
    entry_line: Ints
    calls: Ints


class CostLines:
    """All parts of one file. The text is a state machine, so it takes a loop over its lines."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.header: dict[str, str] = {}
        self.events: list[str] = []
        self.threads: Interner[tuple[str, str]] = Interner()  # pid and thread
        self.contexts: Interner[CostCenter] = Interner()
        self.files: Interner[str] = Interner()
        self.stated_totals: list[list[int]] = []  # of each part
        self.is_finished = False  # the totals follow the last costs
        self._names: dict[tuple[str, str], str] = {}
        self._current: dict[str, str] = {}  # by the key that sets it
        self._kinds, self._last = ["line"], [0]
        self._place: tuple[int, int, int] | None = None  # thread, context and file
        self._call: tuple[int, int, int, int] | None = None
        self._rows, self._costs, self._lengths = array("q"), array("d"), array("q")
        for number, line in enumerate(lines, 1):
            try:
                if line[:1] in _POSITION_STARTS:
                    self._add_costs(line.split())
                elif line and line[0] != "#":
                    self._set(line)
            except (ValueError, OverflowError) as error:
                raise ProfileError(
                    f"line {number:,} is not in callgrind's format: {line[:80]!r}"
                ) from error
            except ProfileError as error:
                raise ProfileError(f"line {number:,}: {error}") from error

    def columns(self) -> CostColumns:
        rows = np.frombuffer(self._rows, np.int64).reshape(-1, len(CostColumns._fields))
        return CostColumns(*rows.T)

    def costs(self) -> Floats:
        """Return a column for each event. A line may leave out its last zeros."""
        lengths = np.frombuffer(self._lengths, np.int64)
        costs = np.zeros((len(lengths), len(self.events)))
        costs[np.repeat(np.arange(len(lengths)), lengths), counts_within(lengths)] = self._costs
        return costs

    def _add_costs(self, fields: list[str]) -> None:
        self._last = self._position(fields)
        costs, call, self._call = fields[len(self._last) :], self._call, None
        if not costs and call is None:  # where a jump starts
            return
        if len(costs) > len(self.events):
            raise ProfileError(f"it has {len(costs)} costs, for {len(self.events)} events")
        self._place = self._place or self._find_place()
        self._rows.extend(
            (*self._place, *self._address_and_line(self._last), *(call or (NONE, NONE, NONE, 0)))
        )
        self._costs.extend(map(_number, costs))
        self._lengths.append(len(costs))
        self.is_finished = False

    def _position(self, fields: list[str]) -> list[int]:
        if len(fields) < len(self._last):
            raise ValueError
        return [
            last if text == "*" else _number(text) + (last if text[0] in "+-" else 0)
            for text, last in zip(fields, self._last, strict=False)
        ]

    def _address_and_line(self, position: list[int]) -> tuple[int, int]:
        kinds = self._kinds
        address = position[0] if kinds[0] == "instr" else NONE
        return address, position[-1] if kinds[-1] == "line" else NONE

    def _find_place(self) -> tuple[int, int, int]:
        current, header = self._current.get, self.header.get
        context = CostCenter(current("ob", ""), current("declared", ""), current("fn", "???"))
        thread = self.threads[header("pid", "0"), header("thread", "")]
        return thread, self.contexts[context], self.files[current("file", "")]

    def _set(self, line: str) -> None:
        if not (found := _SETTING.fullmatch(line)):
            raise ValueError
        key, sign, value = found.groups()
        if sign == ":":
            self._set_header(key, value)
        elif key in _NAME_KINDS:
            self._set_name(key, self._name(_NAME_KINDS[key], value))
        elif key == "calls":
            self._start_call(*value.split() or [""])
        elif key not in ("jump", "jcnd"):
            raise ValueError

    def _set_header(self, key: str, value: str) -> None:
        self.header[key], self._place = value, None
        if key == "events":
            if self.events and value.split() != self.events:
                raise ProfileError("its parts count different events")
            self.events = value.split()
            if not 0 < len(set(self.events)) == len(self.events) <= _MOST_EVENTS:
                raise ProfileError(f"it must name 1 to {_MOST_EVENTS} events, each once")
        elif key == "positions":
            self._kinds = value.split()
            self._last = [0] * len(self._kinds)
            if not self._kinds or not {*self._kinds} <= {"instr", "bb", "line"}:
                raise ValueError
        elif key in ("totals", "summary"):
            self.is_finished = key == "totals" or bool(self._lengths)
            if key == "totals":
                self.stated_totals.append([*map(_number, value.split())])

    def _name(self, kind: str, text: str) -> str:
        if not (found := _COMPRESSED.fullmatch(text)):
            return text
        if found[2]:
            self._names[kind, found[1]] = found[2]
        elif (kind, found[1]) not in self._names:
            raise ProfileError(f"the {kind} ({found[1]}) is used before it is named")
        return self._names[kind, found[1]]

    def _set_name(self, key: str, name: str) -> None:
        current = self._current
        current["cfi" if key == "cfl" else key] = name
        if key in ("fl", "fi", "fe"):
            current["file"] = name
        elif key == "fn":
            current["file"] = current["declared"] = current.get("fl", "")
        self._place = None

    def _start_call(self, count: str, *target: str) -> None:
        """The callee's object and file hold for one call. The next line has the call's cost."""
        current = self._current
        if "cfn" not in current:
            raise ProfileError("a call names no function")
        callee = CostCenter(
            current.pop("cob", current.get("ob", "")),
            current.pop("cfi", current.get("file", "")),
            current["cfn"],
        )
        entry = self._address_and_line(self._position([*target])) if target else (NONE, NONE)
        self._call = (self.contexts[callee], *entry, _number(count))


def _number(text: str) -> int:
    return int(text, 16) if "x" in text else int(text)
