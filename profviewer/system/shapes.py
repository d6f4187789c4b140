"""Checks the shape of parsed JSON, so that code can then index it and call its methods.

A shape is one of:
  str, int, dict…   a value of exactly that type
  [shape]           a list of such items
  {"key": shape}    an object whose keys, where present, hold such values
  {str: shape}      an object in which every key does
  (shape, shape…)   any one of these. With EMPTY among them, so is null and all else that is false
"""

from __future__ import annotations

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


def _check_all(values: list[Any], shape: Any, label: str) -> None:
    """Check all the values at one place of a shape together, so that no Python runs for each."""
    options = shape if type(shape) is tuple else (shape,)
    if EMPTY in options:
        values = list(filter(None, values))
    kinds = {o if type(o) is type else type(o): o for o in options if o is not EMPTY}
    found = set(map(type, values))
    if type(kinds.get(list)) is list and dict in found - kinds.keys():
        # Lua and PHP have one type for both, and may write an empty list as an empty object.
        values = [value for value in values if value != {}]
        found = set(map(type, values))
    if not found <= {*kinds, _Absent}:
        raise ValueError(f"{label or 'it'} is not {_NOUNS.get(next(iter(kinds)), 'a number')}")
    for kind, option in kinds.items():
        if option is kind or kind not in found:
            continue
        own: list[Any] = (
            values if len(found) == 1 else [value for value in values if type(value) is kind]
        )
        if kind is list:
            _check_all(list(chain.from_iterable(own)), option[0], f"{label}[]")
            continue
        for key, inner in option.items():
            if key is str:
                _check_all(list(chain.from_iterable(map(dict.values, own))), inner, f"{label}.*")
            else:
                column = list(map(dict.get, own, repeat(key), repeat(_Absent())))
                _check_all(column, inner, f"{label}.{key}" if label else key)
