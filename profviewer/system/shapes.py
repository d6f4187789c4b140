"""Checks the shape of parsed JSON, so that code can then index it and call its methods.

A shape is one of:
  str, int, dict…   a value of exactly that type
  [shape]           a list of such items
  {"key": shape}    an object whose keys, where present, hold such values
  {str: shape}      an object in which every key does
  (shape, shape…)   any one of these. With EMPTY among them, so is null and all else that is false
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, repeat
from types import NoneType
from typing import Any

EMPTY = object()
NUMBER = (float, int, bool)
NUMERIC = (*NUMBER, str)
"""What `float` and `int` take. Some writers put numbers in quotes."""
SCALAR = (*NUMERIC, NoneType)
"""What can be the key of a dictionary."""
ITERABLE = (list, dict, str)

_NOUNS = {
    int: "a whole number",
    dict: "an object",
    list: "a list",
    str: "text",
    bool: "true or false",
}


class _Absent:
    """Stands for the value of a key that an object does not have."""


def check(value: Any, shape: Any, label: str) -> Any:
    """Return the value. Raises ValueError, naming the place from `label` on, if it does not fit."""
    _check_all([value], shape, label)
    return value


def natural(value: Any) -> int:
    """Return an address, size, line or index. Raises ValueError for any other value."""
    if type(value) is not int or not 0 <= value < 2**62:
        raise ValueError("a number is out of range")
    return value


def optional(convert: Callable[[Any], Any], value: Any) -> Any:
    return None if value is None else convert(value)


@contextlib.contextmanager
def checked_lazily(value: Any, shape: Any, label: str) -> Iterator[None]:
    """Wrap one pass over a long column, which a check beforehand would nearly double.

    The shape is checked only if the pass fails. If it fits, the failure is a bug and is raised.
    """
    try:
        yield
    except TypeError:
        check(value, shape, label)
        raise


def _check_all(values: Iterable[Any], shape: Any, label: str) -> None:
    """Check all the values at one place of a shape together, so that no Python runs for each."""
    options = shape if type(shape) is tuple else (shape,)
    kinds = {o if type(o) is type else type(o): o for o in options if o is not EMPTY}
    nested = {kind: option for kind, option in kinds.items() if option is not kind}
    values = filter(None, values) if EMPTY in options else values
    values = list(values) if nested else values
    found = set(map(type, values))
    if list in nested and dict in found - kinds.keys():
        # Lua and PHP have one type for both, and may write an empty list as an empty object.
        values = [value for value in values if value != {}]
        found = set(map(type, values))
    if not found <= {*kinds, _Absent}:
        raise ValueError(f"{label or 'it'} is not {_NOUNS.get(next(iter(kinds)), 'a number')}")
    for kind, option in nested.items():
        own: Iterable[Any] = values if found == {kind} else [v for v in values if type(v) is kind]
        if kind is list:
            _check_all(chain.from_iterable(own), option[0], f"{label}[]")
            continue
        for key, inner in option.items():
            if key is str:
                _check_all(chain.from_iterable(map(dict.values, own)), inner, f"{label}.*")
            else:
                column = map(dict.get, own, repeat(key), repeat(_Absent()))
                _check_all(column, inner, f"{label}.{key}" if label else key)
