"""The numbers and texts of a perf.data, which need not be aligned."""

from __future__ import annotations

import mmap
import struct
from typing import Any

import numpy as np

from profviewer.errors import ProfileError
from profviewer.model.table import Ints

Data = bytes | mmap.mmap


def damaged(what: str) -> ProfileError:
    return ProfileError(f"this perf.data is damaged: {what}")


def numbers(data: Data, offsets: Ints, dtype: str = "<u8") -> Ints:
    """Return the number at each offset."""
    count = max(len(data) - np.dtype(dtype).itemsize + 1, 0)
    return np.ndarray((count,), dtype, data, 0, (1,))[offsets]


def times(data: Data, offsets: Ints) -> Ints:
    """Return timestamps as signed numbers. The few that are too large for that come last."""
    return np.minimum(numbers(data, offsets), 2**63 - 1).astype(np.int64)


def text(raw: bytes) -> str:
    return raw.partition(b"\0")[0].decode(errors="replace")


class RecordFields:
    """Reads the fields of one record or section in order."""

    def __init__(self, data: bytes, what: str) -> None:
        self._data, self._what = data, what
        self._at = 0

    @property
    def left(self) -> int:
        return len(self._data) - self._at

    def take(self, size: int) -> bytes:
        if not 0 <= size <= self.left:
            raise damaged(f"{self._what} is too short for what it holds")
        self._at += size
        return self._data[self._at - size : self._at]

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{layout}", self.take(struct.calcsize(f"<{layout}")))

    def words(self, count: int) -> list[int]:
        return np.frombuffer(self.take(8 * count), "<u8").tolist()

    def string(self) -> str:
        """Read a text that has its length before it."""
        return text(self.take(*self.unpack("I")))

    def rest(self) -> bytes:
        return self.take(self.left)
