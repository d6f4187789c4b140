"""Checked conversions of values that come from a file."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from profviewer.errors import ProfileError
from profviewer.model.table import NONE, Floats, Ints, distinct_rows, median
from profviewer.system.shapes import SCALAR, checked_lazily

_LARGEST_INDEX = 2**31 - 1


def floats(values: Sequence[Any], label: str) -> Floats:
    """Return a list of numbers as an array, with NaN for null."""
    if not isinstance(values, list | tuple | np.ndarray):
        raise ProfileError(f"{label} is not a list of numbers")
    try:
        with checked_lazily(values, [SCALAR], label):
            return np.fromiter(values, np.float64, len(values))
    except ValueError as error:
        raise ProfileError(f"{label} holds something that is not a number") from error


def indexes(values: Sequence[Any], count: int, label: str, *, nullable: bool = False) -> Ints:
    """Return references into a table of `count` rows, with NONE for null."""
    array = floats(values, label)
    if nullable:
        array[np.isnan(array)] = NONE
    sound = (array >= (NONE if nullable else 0)) & (array < count) & (array == np.floor(array))
    if not sound.all():
        row = int(sound.argmin())
        raise ProfileError(
            f"index out of range: row {row} of {label} is {values[row]}, but there are {count:,}"
        )
    return array.astype(np.int32)


def positions(values: Sequence[Any], label: str) -> Ints:
    """Return line or column numbers, with NONE for those that no file can have."""
    array = floats(values, label)
    return np.where((array >= 0) & (array <= _LARGEST_INDEX), array, NONE).astype(np.int32)


def position(value: Any) -> int:
    """Return one line or column number, or NONE."""
    return int(value) if type(value) in (int, float) and 0 <= value <= _LARGEST_INDEX else NONE


def optional_float(value: Any) -> float | None:
    if isinstance(value, list | dict):
        raise ProfileError(f"{str(value)[:40]} stands where a number is expected")
    return None if value is None else float(value)


def base_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def typical_gap(times: Sequence[Floats]) -> float:
    """Return the sampling interval that these threads' times suggest; 1 ms if there are no gaps."""
    gaps = np.concatenate([np.diff(np.sort(each)) for each in times] or [np.zeros(0)])
    gaps = gaps[(gaps > 0) & np.isfinite(gaps)]
    return float(f"{median(gaps):.3g}") if len(gaps) else 1.0


def offset(references: Ints, by: int) -> Ints:
    return np.where(references < 0, NONE, references + by)


def rows_by_key(keys: Ints) -> Sequence[Ints]:
    """Return the rows of each distinct key, in order of the keys' first appearance."""
    if len(keys) and (keys == keys[0]).all():
        return [np.arange(len(keys))]
    group = distinct_rows(keys)[1]
    return np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group)))[:-1]
