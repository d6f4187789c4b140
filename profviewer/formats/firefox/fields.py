"""Checked access to the objects and tables of a parsed file."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profviewer.errors import ProfileError
from profviewer.formats.json.numbers import Numbers, from_list
from profviewer.formats.json.unparsed import UnparsedItems
from profviewer.model.table import NONE, Floats, Ints, all_within


def whole(value: Any) -> Any:
    """Return 2.0 as 2, and all else as it is. Some writers put a point in every number."""
    is_whole = type(value) is float and value.is_integer() and abs(value) < 2**53
    return int(value) if is_whole else value


class Fields:
    """An object of the file. Keys are taken out one by one, and `rest` is what we do not know."""

    def __init__(self, raw: Any, label: str) -> None:
        if raw is not None and not isinstance(raw, Mapping):
            raise ProfileError(f"{label} is not an object")
        self.rest: dict[str, Any] = dict(raw or {})
        self.label = label

    def __contains__(self, key: str) -> bool:
        return self.rest.get(key) is not None

    def name(self, key: str) -> str:
        return f"{self.label}.{key}" if self.label else key

    def take(self, key: str) -> Any:
        return self.rest.pop(key, None)

    def drop(self, *keys: str) -> None:
        for key in keys:
            self.take(key)

    def text(self, key: str, default: str = "") -> str:
        value = self._typed(key, (str, int, float), "text")
        return default if value is None else str(value)

    def number(self, key: str, default: Any = None) -> Any:
        value = self._typed(key, (int, float), "a number")
        return default if value is None else value

    def items(self, key: str) -> list[Any]:
        value = self._typed(key, (list, Numbers), "a list")
        return value.tolist() if isinstance(value, Numbers) else value or []

    def child(self, key: str) -> Fields:
        return Fields(self.take(key), self.name(key))

    def children(self, key: str) -> list[Fields]:
        return [Fields(item, f"{self.name(key)}[{i}]") for i, item in enumerate(self.items(key))]

    def table(self, key: str, *, ragged: bool = False) -> Columns:
        return Columns(self.take(key), self.name(key), ragged=ragged)

    def keep(self, key: str, child: Fields) -> None:
        """Put back what is left of a child, so that it is saved."""
        if child.rest:
            self.rest[key] = child.rest

    def _typed(self, key: str, kinds: tuple[type, ...], noun: str) -> Any:
        value = self.take(key)
        if value is not None and not isinstance(value, kinds):
            raise ProfileError(f"{self.name(key)} is not {noun}")
        return whole(value)


class Columns(Fields):
    """A table of the file. A column that is missing or empty is absent: writers do both.

    In a `ragged` table, columns may stop early.
    """

    def __init__(self, raw: Any, label: str, *, ragged: bool = False) -> None:
        super().__init__(raw, label)
        self._ragged = ragged
        sizes = [len(v) for v in self.rest.values() if isinstance(v, list | Numbers)]
        self.length: int = self.number("length", max(sizes, default=0))
        if type(self.length) is not int or not 0 <= self.length <= max(sizes, default=0):
            raise ProfileError(
                f"columns of unequal length: {label} states a length of {self.length}, "
                f"but its longest column has {max(sizes, default=0):,} rows"
            )

    def __contains__(self, key: str) -> bool:
        return self.rest.get(key) not in (None, [])

    def require(self, *keys: str) -> None:
        for key in keys:
            if self.length and key not in self:
                raise ProfileError(
                    f"columns of unequal length: {self.name(key)} is missing or empty, "
                    f"but the table has {self.length:,} rows"
                )

    def ints(self, key: str, fill: int = NONE) -> Ints:
        """Take a column of whole numbers, with `fill` for null or for an absent column."""
        numbers = self._numbers(key)
        if numbers is None:
            return np.full(self.length, fill, np.int32)
        values = numbers.values
        if values.dtype.kind == "f" or values.dtype == np.uint64:
            return self._whole(key, np.where(np.isnan(values), fill, values))
        if numbers.minus_one_is_null and fill != NONE:
            return np.where(values < 0, fill, values)
        if values.dtype.kind == "i":
            return values
        # Unsigned columns are widened so that they can hold NONE.
        return values.astype(np.promote_types(values.dtype, np.int8))

    def floats(self, key: str, fill: float = np.nan) -> Floats:
        """Take a column of numbers, with `fill` for null or for an absent column."""
        numbers = self._numbers(key)
        if numbers is None:
            return np.full(self.length, fill, np.float64)
        values = numbers.floats()
        if math.isnan(fill) or not (nulls := np.isnan(values)).any():
            return values
        return np.where(nulls, fill, values)

    def optional_floats(self, key: str) -> Floats | None:
        """Take a column of numbers; None if it is absent or all null."""
        numbers = self._numbers(key)
        values = None if numbers is None else numbers.floats()
        return None if values is None or np.isnan(values).all() else values

    def cells(self, key: str) -> list[Any]:
        """Take a column of any values."""
        column = self._column(key)
        if column is None:
            return [None] * self.length
        return column.tolist() if isinstance(column, Numbers) else column

    def batches(self, key: str, size: int) -> Iterator[list[Any]]:
        """Take a column of any values, about `size` at a time."""
        if isinstance(self.rest.get(key), UnparsedItems):
            return self.take(key).batches(self.length)
        cells = self.cells(key)
        return (cells[at : at + size] for at in range(0, len(cells), size))

    def unknown_columns(self) -> dict[str, list[Any]]:
        """Take all that is left and has one value per row."""
        lists = [(k, v) for k, v in self.rest.items() if isinstance(v, list | Numbers)]
        self.rest.update({k: v.tolist() for k, v in lists if isinstance(v, Numbers)})
        return {key: self.cells(key) for key, column in lists if len(column) == self.length}

    def _column(self, key: str) -> list[Any] | Numbers | None:
        if isinstance(unparsed := self.rest.get(key), UnparsedItems):
            self.rest[key] = unparsed.tolist(self.length)
        column = self._typed(key, (list, Numbers), "a list")
        if not column:
            return None
        if self._ragged and len(column) < self.length:
            cells = column.tolist() if isinstance(column, Numbers) else column
            return cells + [None] * (self.length - len(cells))
        if len(column) != self.length:
            raise ProfileError(
                f"columns of unequal length: {self.name(key)} has {len(column):,} rows, "
                f"but the table has {self.length:,}"
            )
        return column

    def _numbers(self, key: str) -> Numbers | None:
        column = self._column(key)
        if not isinstance(column, list):
            return column
        if (numbers := from_list(column)) is None:
            raise ProfileError(f"{self.name(key)} holds something that is not a number")
        return numbers

    def _whole(self, key: str, values: NDArray[Any]) -> Ints:
        with np.errstate(invalid="ignore"):
            whole = values.astype(np.int64)
        if (wrong := whole != values).any():
            raise ProfileError(
                f"{self.name(key)} holds {values[wrong.argmax()]}, "
                "which is not a whole number or is out of range"
            )
        return whole


class Strings:
    """A file's string table, to which the reader adds the texts that it derives."""

    def __init__(self, texts: list[Any], label: str) -> None:
        if not set(map(type, texts)) <= {str}:
            raise ProfileError(f"{label} holds something that is not text")
        self.texts: list[str] = texts
        self._stated = len(texts)
        self._added: dict[str, int] = {}

    def add(self, text: str | None) -> int:
        if text is None:
            return NONE
        if not isinstance(text, str):
            raise ProfileError(f"{str(text)[:40]} stands where text is expected")
        if text not in self._added:
            self._added[text] = len(self.texts)
            self.texts.append(text)
        return self._added[text]

    def add_all(self, texts: Iterable[str | None]) -> Ints:
        return np.fromiter(map(self.add, texts), np.int32)

    def column(self, table: Columns, key: str) -> Ints:
        """Take a column of indexes. It is checked now, before added texts make it seem right."""
        rows = table.ints(key)
        check_rows(rows, self._stated, table.name(key), "strings")
        return rows


def check_rows(
    rows: Ints, count: int, label: str, noun: str, lowest: int = NONE, first: int = 0
) -> None:
    """Refuse references that the reader is about to follow, if any is out of range."""
    if not all_within(rows, lowest, count):
        row = ((rows < lowest) | (rows >= count)).argmax()
        raise ProfileError(
            f"index out of range: row {first + row} of {label} is {rows[row]}, "
            f"but there are {count:,} {noun}"
        )
