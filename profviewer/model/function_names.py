"""The parts of a function's name that its instances, and its versions in two builds, share."""

from __future__ import annotations

import functools

from profviewer.runtimes.base import Varies
from profviewer.runtimes.numbers import split_numbers
from profviewer.system.patterns import lazy_pattern

_BRACKETS = lazy_pattern(r"<[^<>]*>|\([^()]*\)")


def base_name(name: str) -> str:
    """Return `ns::Type::f` for `ns::Type<int>::f(int) const`: what an edit seldom changes."""
    plain, _ = split_numbers(name, Varies.COMPILATION, Varies.RUN, Varies.BUILD)
    return _without_brackets(plain).removesuffix(" const").strip().removesuffix("::")


def _without_brackets(name: str) -> str:
    for _ in range(32):
        name, removed = _BRACKETS.subn("", name)
        if not removed:
            break
    return name


@functools.lru_cache(maxsize=1 << 14)
def bare_name(name: str) -> str:
    """Return `f` for `void ns::Type<int>::f<T>(int) const`, as debug information may spell it."""
    words = _without_brackets(name).rpartition("::")[2].removesuffix(" const").split()
    return words[-1] if words else name
