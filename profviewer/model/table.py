"""The machinery of a table: equal-length, read-only numpy columns that know what they refer to."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from profviewer.errors import ProfileError
from profviewer.frozen import frozen
from profviewer.model.record import Record

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]

NONE = -1
"""The only spelling of "none" in an integer column. Float columns use NaN."""

_PIECE, _SHORT = 1 << 15, 1 << 12
_FEW_KEYS, _LONG_STRETCH = 256, 32


class Column(NamedTuple):
    dtype: np.dtype[Any]
    fill: float | None  # what an omitted column holds; None if there is no such value
    refers: str | None  # the attribute of the profile whose rows the values are
    optional: bool  # an omitted column stays None


def column(
    dtype: DTypeLike = np.int32,
    fill: float | None = None,
    *,
    refers: str | None = None,
    optional: bool = False,
) -> Any:
    """Declare a column. A reference may be NONE only if that is its `fill`."""
    return field(default=None, metadata={"column": Column(np.dtype(dtype), fill, refers, optional)})


@functools.cache
def _columns(table: Any) -> dict[str, Column]:
    return {f.name: f.metadata["column"] for f in dataclasses.fields(table) if f.metadata}


@functools.cache
def _first_column(table: Any) -> str:
    return next(iter(_columns(table)))


@frozen(eq=False, kw_only=True)
class Table(Record):
    """Takes lists or arrays, converts them without loss, and fills the columns left out."""

    extra: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """Columns of the file that we do not interpret, under their names there. They are saved."""

    def __post_init__(self) -> None:
        columns, own = self.columns(), self.__dict__
        length = len(next((own[name] for name in columns if own[name] is not None), ()))
        shape = (length,)
        for name, spec in columns.items():
            values = own[name]
            if values is None:
                if spec.optional:
                    continue
                values = () if spec.fill is None else np.full(length, spec.fill, spec.dtype)
            # Most columns come from another table, or have been made for this one.
            if type(values) is np.ndarray and values.dtype == spec.dtype and values.shape == shape:
                if values.flags.writeable:
                    own[name] = values = values.view()
                    values.setflags(write=False)
                continue
            label = f"the {type(self).__name__} column '{name}'"
            own[name] = array = _convert(values, spec.dtype, label)
            if len(array) != length:
                raise ProfileError(
                    f"columns of unequal length: {label} has {len(array):,} rows, not {length:,}"
                )

    @classmethod
    def columns(cls) -> dict[str, Column]:
        return _columns(cls)  # type: ignore[arg-type]

    def __len__(self) -> int:
        return len(getattr(self, _first_column(type(self))))  # type: ignore[arg-type]

    def take(self, rows: Ints) -> Self:
        """Return these rows, in this order. References are not renumbered."""
        present = {n: v for n in self.columns() if (v := getattr(self, n)) is not None}
        return self.replace(
            **{name: values.take(rows) for name, values in present.items()},
            extra={name: [v[i] for i in rows.tolist()] for name, v in self.extra.items()},
        )

    @classmethod
    def concat(cls, tables: Sequence[Self]) -> Self:
        """Join tables end to end. What is not a column comes from the first."""
        if len(tables) <= 1:
            return tables[0] if tables else cls()
        joined: dict[str, Any] = {}
        for name, spec in cls.columns().items():
            parts = [getattr(table, name) for table in tables]
            if any(part is not None for part in parts):
                joined[name] = np.concatenate(
                    [
                        np.full(len(table), spec.fill, spec.dtype) if part is None else part
                        for table, part in zip(tables, parts, strict=True)
                    ]
                )
        extra = {
            name: [v for table in tables for v in table.extra.get(name, [None] * len(table))]
            for name in dict.fromkeys(name for table in tables for name in table.extra)
        }
        return tables[0].replace(**joined, extra=extra)


def _convert(values: Any, dtype: np.dtype[Any], label: str) -> NDArray[Any]:
    try:
        given = np.asarray(values)
    except ValueError as error:
        raise ProfileError(f"{label} is not a list of numbers") from error
    if given.ndim != 1 or given.dtype.kind not in "biuf":
        raise ProfileError(f"{label} is not a list of numbers")
    # Silencing numpy takes longer than converting a short column, and a file may have 100,000.
    with np.errstate(invalid="ignore") if given.dtype.kind == "f" else contextlib.nullcontext():
        array = given.astype(dtype, copy=False).view()
    may_lose = dtype.kind != "f" and not np.can_cast(given.dtype, dtype)
    if may_lose and np.count_nonzero(wrong := array != given):
        raise ProfileError(f"{label} holds {given[wrong.argmax()]}, which is out of range")
    array.setflags(write=False)
    return array


def all_within(values: Ints, lowest: int, stop: int) -> bool:
    """Whether all the values are in `range(lowest, stop)`."""
    if len(values) > _SHORT:
        return bool(values.min() >= lowest and values.max() < stop)
    # These start several times faster, and a file may have 100,000 short columns.
    return not len(values) or (
        values.item(values.argmin()) >= lowest and values.item(values.argmax()) < stop
    )


def gather(values: NDArray[Any], rows: Ints) -> NDArray[Any]:
    """Return `values[rows]`, twice as fast: numpy would first widen all of `rows` to 64 bits."""
    if len(rows) <= _PIECE:
        return values.take(rows)
    gathered = np.empty(len(rows), values.dtype)
    for at in range(0, len(rows), _PIECE):
        gathered[at : at + _PIECE] = values.take(rows[at : at + _PIECE])
    return gathered


def scatter(target: NDArray[Any], rows: Ints, values: NDArray[Any]) -> None:
    """Do `target[rows] = values`, in pieces for the same reason as `gather`."""
    for at in range(0, len(rows), _PIECE):
        target[rows[at : at + _PIECE].astype(np.intp)] = values[at : at + _PIECE]


def repeat(values: NDArray[Any], counts: Ints) -> NDArray[Any]:
    """Return `np.repeat(values, counts)`, in pieces, since numpy holds the GIL throughout."""
    if len(values) <= _PIECE:
        return np.repeat(values, counts)
    repeated, stop = np.empty(counts.sum(), values.dtype), 0
    for at in range(0, len(values), _PIECE):
        piece = np.repeat(values[at : at + _PIECE], counts[at : at + _PIECE])
        repeated[stop : (stop := stop + len(piece))] = piece
    return repeated


def follow(values: NDArray[Any], rows: Ints, missing: Any = NONE) -> NDArray[Any]:
    """Return `values[rows]`, with `missing` where a row is NONE (numpy would read the last)."""
    if 2 * len(values) <= len(rows):
        # Copying the values is quicker than finding the rows that are NONE.
        return gather(np.concatenate((values, np.array([missing], values.dtype))), rows)
    followed = gather(values, rows)
    np.copyto(followed, np.array(missing, values.dtype), where=rows < 0)
    return followed


def renumber(kept: Bools) -> Ints:
    """Return each row's number once only the kept rows remain; NONE for the others."""
    numbers = np.full(len(kept), NONE, np.int32)
    numbers[kept] = np.arange(np.count_nonzero(kept), dtype=np.int32)
    return numbers


def sort_keys(keys: Ints, *, stable: bool = True, limit: int = 0) -> tuple[Ints, Ints]:
    """Sort non-negative keys. Returns them sorted, and their old positions.

    `limit` is a number that no key is above, if one is known.
    """
    bits = len(keys).bit_length()
    if len(keys) < _FEW_KEYS or (limit or int(keys.max())).bit_length() + bits > 63:
        order = keys.argsort(stable=stable)
        return keys.take(order).astype(np.int64, copy=False), order
    # Sorting plain integers is several times faster than argsort.
    packed = np.left_shift(keys, bits, dtype=np.int64)
    packed |= np.arange(len(keys))
    # The stable sort merges the stretches that are in order, and so is quick if they are long.
    descents = np.count_nonzero(packed[1:] < packed[:-1])
    packed.sort(kind="stable" if descents * _LONG_STRETCH < len(keys) else None)
    order = packed & ((1 << bits) - 1)
    packed >>= bits
    return packed, order


def distinct_values(values: Ints) -> Ints:
    """Return `np.unique(values)`. That is slower, and its first call imports `numpy.ma`."""
    ordered = np.sort(values)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)]]


def is_among(values: Ints, chosen: Ints) -> Bools:
    """Return `np.isin(values, chosen)`, which for far-apart numbers imports `numpy.ma` as well."""
    ordered = np.sort(chosen)
    return ordered.searchsorted(values, "right") > ordered.searchsorted(values)


def median(values: NDArray[Any]) -> float:
    """Return `np.median(values)` for one or more numbers, none NaN, without `numpy.ma`."""
    return float(np.sort(values)[(len(values) - 1) // 2 : len(values) // 2 + 1].mean())


def distinct_rows(*columns: NDArray[Any]) -> tuple[Ints, Ints]:
    """Group equal rows. Returns each group's first row, ascending, and each row's group."""
    count = len(columns[0])
    if not count:
        return np.zeros(0, np.int32), np.zeros(0, np.int32)
    key = np.zeros(count, np.int64)
    size = 1
    for values in columns:
        low, high = values.min().item(), values.max().item()
        if low == high:
            continue
        if values.dtype.kind == "f" or high - low >= 2**31:
            values, low, high = np.unique(values, return_inverse=True)[1], 0, count
        if size * (high - low + 1) >= 2**63:
            key, size = np.unique(key, return_inverse=True)[1], count
        key = key * (high - low + 1) + (values.astype(np.int64) - low)
        size *= high - low + 1
    # np.unique would use a stable sort, which takes several times as long.
    ordered, rows = sort_keys(key, stable=False)
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    first = np.minimum.reduceat(rows, starts)
    order = sort_keys(first)[1]
    rank, group = np.empty(len(first), np.int32), np.empty(count, np.int32)
    rank[order] = np.arange(len(first))
    group[rows] = np.repeat(rank, np.diff(starts, append=count))
    return first[order], group
