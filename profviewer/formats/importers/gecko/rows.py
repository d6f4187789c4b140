"""Gecko's tables: a schema of column positions, and rows that may be cut short."""

from __future__ import annotations

from operator import itemgetter
from typing import Any

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.firefox.fields import whole
from profviewer.formats.importers import values
from profviewer.model.table import Floats, Ints
from profviewer.system.shapes import checked_lazily


class Rows:
    """One table of a Gecko profile, read a column at a time. `label` names it in messages."""

    def __init__(self, table: Any, label: str) -> None:
        table = table or {"schema": {}, "data": []}
        if not (
            isinstance(table, dict)
            and isinstance(table.get("data"), list)
            and isinstance(table["schema"], dict)
        ):
            raise ProfileError(f"{label} is not a table with a schema and data")
        self._schema: dict[str, Any] = table["schema"]
        self._rows: list[list[Any]] = table["data"]
        self.label = label

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, name: str) -> bool:
        return name in self._schema

    def cells(self, name: str) -> list[Any]:
        """Return a column, with None for the cells that are missing."""
        at = whole(self._schema.get(name))
        if at is None:
            return [None] * len(self)
        if type(at) is not int or at < 0:
            raise ProfileError(f"the schema of {self.label} has no position for '{name}'")
        with checked_lazily(self._rows, [list], f"{self.label}.data"):
            try:
                return list(map(itemgetter(at), self._rows))
            except IndexError:
                return [row[at] if len(row) > at else None for row in self._rows]

    def require(self, *names: str) -> None:
        for name in names:
            if self._rows and name not in self._schema:
                raise ProfileError(f"the column '{name}' of {self.label} is missing")

    def floats(self, name: str) -> Floats:
        if name not in self._schema:
            return np.full(len(self), np.nan)
        return values.floats(self.cells(name), f"{self.label}.{name}")

    def optional_floats(self, name: str) -> Floats | None:
        """Return a column, or None if it holds nothing."""
        column = self.floats(name)
        return None if np.isnan(column).all() else column

    def indexes(self, name: str, count: int, *, nullable: bool = False) -> Ints:
        return values.indexes(self.cells(name), count, f"{self.label}.{name}", nullable=nullable)

    def positions(self, name: str) -> Ints:
        return values.positions(self.cells(name), f"{self.label}.{name}")
