"""Finding one address among rows that are sorted by their first item, which is an address."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from operator import itemgetter
from typing import Any, TypeVar

Row = TypeVar("Row", bound=tuple[Any, ...])
START = itemgetter(0)


def row_before(rows: Sequence[Row], address: int) -> Row | None:
    """Return the last row that starts at or before the address."""
    index = bisect_right(rows, address, key=START)
    return rows[index - 1] if index else None


def row_covering(rows: Sequence[Row], address: int) -> Row | None:
    """Return the row that holds the address, given rows of (start, length, …) that are disjoint."""
    row = row_before(rows, address)
    return row if row and address < row[0] + row[1] else None
