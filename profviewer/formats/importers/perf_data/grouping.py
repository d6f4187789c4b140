"""Groups equal rows of 64-bit words quickly, where a repeat that is missed costs only time."""

from __future__ import annotations

import numpy as np

from profviewer.model.table import Ints

_MIXER = np.uint64(0x9E3779B97F4A7C15)


def like_rows(table: Ints) -> tuple[Ints, Ints]:
    """Return each group's first row, and each row's group. The rows of a group are equal."""
    first, group = _by_hash(table @ np.cumprod(np.full(table.shape[1], _MIXER)))
    return _split(first, group, (table != table[first[group]]).any(axis=1))


def like_columns(*columns: Ints) -> tuple[Ints, Ints]:
    """The same, for a table that is given as columns."""
    hashes, differs = np.zeros(len(columns[0]), np.uint64), np.zeros(len(columns[0]), np.bool_)
    for column in columns:
        hashes += column.astype(np.uint64, copy=False)
        hashes *= _MIXER
    first, group = _by_hash(hashes)
    for column in columns:
        differs |= column != column[first][group]
    return _split(first, group, differs)


def _by_hash(hashes: Ints) -> tuple[Ints, Ints]:
    # With the row in a hash's low bits, a plain sort does, which is far quicker than argsort.
    count = len(hashes)
    low = np.uint64((1 << count.bit_length()) - 1)
    keys = np.sort((hashes ^ hashes >> 32) * _MIXER & ~low | np.arange(count, dtype=np.uint64))
    rows, is_first = (keys & low).astype(np.int64), np.ones(count, np.bool_)
    is_first[1:] = keys[1:] ^ keys[:-1] > low
    group = np.empty(count, np.int32)
    group[rows] = np.cumsum(is_first, dtype=np.int32) - 1
    return rows[is_first], group


def _split(first: Ints, group: Ints, differs: np.ndarray) -> tuple[Ints, Ints]:
    """Give each row that only shares its group's hash a group of its own."""
    apart = np.flatnonzero(differs)
    group[apart] = len(first) + np.arange(len(apart))
    return np.concatenate([first, apart]), group
