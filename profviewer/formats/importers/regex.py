"""Matches a regular expression from a file, in Go's syntax, at a bounded cost.

`re` backtracks, so a short pattern could keep it busy for years. Here it only tests single
characters, for an automaton that is built as far as the texts need it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

_TOKEN = re.compile(
    r"""\(\?(?:P?<\w++>|[isU]*+[:)])
    |(?:[*+?]|\{[0-9]{1,4}(?:,[0-9]{0,4})?\})\??
    |\[\^?+\]?+(?:\[:\w++:\]|\\.|[^\]\\])*+\]
    |\\x[0-9a-fA-F]{2}|\\.|.""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"\\Q(.*?)(?:\\E|\Z)|\\.", re.DOTALL)
_IN_CLASS = re.compile(r"\[:(\w+):\]|\\.|[\[&|~]", re.DOTALL)
_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "digit": "0-9",
    "lower": "a-z",
    "space": r"\s",
    "upper": "A-Z",
    "word": r"\w",
    "xdigit": "0-9A-Fa-f",
}
_REPEATS = {"*": "0,", "+": "1,", "?": "0,1"}
_ANCHORS = {"^": "^", r"\A": "^", "$": "$", r"\z": "$"}
_LONGEST = 20_000
_DEEPEST = 40
_MOST_STEPS = 1_000_000
_ACCEPT = 0

_Part = Callable[[int], int]
"""Adds the states of a part of the pattern, given the state after it, and returns its first."""


class UnusablePattern(Exception):
    """The pattern is malformed, too costly, or uses syntax that is not read."""


class _State(NamedTuple):
    test: re.Pattern[str] | str  # of one character; or an anchor; or empty, to pass freely
    onward: list[int]


class Regex:
    def __init__(self, pattern: str) -> None:
        if len(pattern) > _LONGEST:
            raise UnusablePattern("it is too long")
        plain = _QUOTED.sub(lambda m: m[0] if m[1] is None else re.escape(m[1]), pattern)
        self._tokens: list[str] = _TOKEN.findall(plain)[::-1]
        self._states = [_State("", [])]
        self._steps = 0
        whole = self._alternatives(0, re.ASCII)
        if self._tokens:
            raise UnusablePattern("its parentheses do not match")
        self._start = self._reach([whole(_ACCEPT)], "^")
        self._moves: dict[tuple[frozenset[int], str], frozenset[int]] = {}
        self._accepts: dict[frozenset[int], bool] = {}

    def matches(self, text: str) -> bool:
        """Tell whether all of the text fits."""
        now = self._start
        for char in text:
            if (now, char) not in self._moves:
                self._moves[now, char] = self._after(now, char)
            if not (now := self._moves[now, char]):
                return False
        if now not in self._accepts:
            self._accepts[now] = _ACCEPT in self._reach(now, "$")
        return self._accepts[now]

    def _after(self, now: frozenset[int], char: str) -> frozenset[int]:
        self._spend(len(now))
        states = map(self._states.__getitem__, now)
        return self._reach(
            [onward[0] for test, onward in states if not isinstance(test, str) and test.match(char)]
        )

    def _reach(self, starts: Iterable[int], anchor: str = "") -> frozenset[int]:
        pending, found = list(starts), set()
        while pending:
            if (index := pending.pop()) not in found:
                found.add(index)
                test, onward = self._states[index]
                pending += onward if test in ("", anchor) else ()
        self._spend(len(found))
        return frozenset(found)

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise UnusablePattern("it is too costly to match")

    def _add(self, test: re.Pattern[str] | str, *onward: int) -> int:
        self._spend(10)
        self._states.append(_State(test, list(onward)))
        return len(self._states) - 1

    def _alternatives(self, depth: int, flags: int) -> _Part:
        if depth > _DEEPEST:
            raise UnusablePattern("it is nested too deeply")
        branches: list[list[_Part]] = [[]]
        can_repeat = False
        while self._tokens and self._tokens[-1] != ")":
            token, parts = self._tokens.pop(), branches[-1]
            count = len(parts)
            own = flags | (re.IGNORECASE if re.match(r"\(\?[sU]*i", token) else 0)
            if token == "|":
                branches.append([])
            elif token[0] in _REPEATS or (token[0] == "{" and token != "{"):
                if not can_repeat:
                    raise UnusablePattern("it repeats nothing")
                parts[-1] = self._repeated(parts[-1], _REPEATS.get(token[0], token.strip("{}?")))
            elif token[0] != "(":
                parts.append(self._single(token, flags))
            elif token[-1] == ")":
                flags = own
            else:
                parts.append(self._alternatives(depth + 1, own))
                if not self._tokens:
                    raise UnusablePattern("its parentheses do not match")
                self._tokens.pop()
            can_repeat = len(parts) > count
        return lambda after: self._add("", *(_in_a_row(parts, after) for parts in branches))

    def _single(self, token: str, flags: int) -> _Part:
        if token in _ANCHORS:
            return lambda after: self._add(_ANCHORS[token], after)
        try:
            if re.fullmatch(r"\\[bBZ0-9]", token) or "--" in token:
                raise UnusablePattern(f"{token[:20]} is not supported")
            source = "[" + _IN_CLASS.sub(_for_python, token[1:]) if token[0] == "[" else token
            test = re.compile(source, flags)
        except (re.error, KeyError) as error:
            raise UnusablePattern(f"{token[:20]} is not supported") from error
        return lambda after: self._add(test, after)

    def _repeated(self, part: _Part, bounds: str) -> _Part:
        least, comma, most = bounds.partition(",")

        def add(after: int) -> int:
            first = after
            if comma and not most:
                first = self._add("", after)
                self._states[first].onward.append(part(first))
            for _ in range(int(most or least) - int(least)):
                first = self._add("", part(first), after)
            return self._add("", _in_a_row([part] * int(least), first))

        return add


def _in_a_row(parts: list[_Part], after: int) -> int:
    for part in reversed(parts):
        after = part(after)
    return after


def _for_python(found: re.Match[str]) -> str:
    if found[1]:
        return _CLASSES[found[1]]
    return found[0] if len(found[0]) > 1 else re.escape(found[0])
