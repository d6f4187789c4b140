"""Reads the plain values of Python's marshal format.

The standard module is not safe for untrusted data: it builds code objects, allocates what a length
claims, and can be made to hash a tuple that holds itself.
"""

from __future__ import annotations

import struct
from typing import Any

from profviewer.errors import ProfileError

_REMEMBERED = 0x80
_DEEPEST = 8
_INT, _FLOAT = struct.Struct("<i"), struct.Struct("<d")
_LONGEST_NUMBER = 8  # digits of 15 bits
_END = object()


class DictItems(list[tuple[Any, Any]]):
    """A dictionary's keys and values. Nothing is hashed, since references can make that endless."""


def unmarshal(data: bytes) -> Any:
    try:
        return _Unmarshaller(data).value(0)
    except (IndexError, struct.error) as error:
        raise ProfileError("this cProfile file is corrupt or cut short") from error


class _Unmarshaller:
    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, 0
        self._remembered: list[Any] = []

    def value(self, depth: int) -> Any:
        code = self._byte()
        if depth > _DEEPEST:
            raise ProfileError("this cProfile file is corrupt: its values are nested too deeply")
        if not code & _REMEMBERED:
            return self._of_kind(chr(code), depth)
        slot = len(self._remembered)
        self._remembered.append(None)
        self._remembered[slot] = found = self._of_kind(chr(code - _REMEMBERED), depth)
        return found

    def _of_kind(self, kind: str, depth: int) -> Any:
        if kind == "r":
            return self._remembered[self._size()]
        if kind == "g":
            return _FLOAT.unpack(self._take(8))[0]
        if kind == "i":
            return _INT.unpack(self._take(4))[0]
        if kind in ")(":
            count = self._byte() if kind == ")" else self._size()
            return tuple([self.value(depth + 1) for _ in range(count)])
        if kind in "zZaAuts":
            size = self._byte() if kind in "zZ" else self._size()
            return self._take(size).decode(errors="replace")
        if kind == "{":
            items = DictItems()
            while (key := self.value(depth + 1)) is not _END:
                items.append((key, self.value(depth + 1)))
            return items
        if kind == "0":
            return _END
        if kind == "l" and (count := self._size()) <= _LONGEST_NUMBER:
            digits = struct.unpack(f"<{count}H", self._take(2 * count))
            return sum(digit << 15 * place for place, digit in enumerate(digits))
        raise ProfileError(
            f"this cProfile file is corrupt: no profile has the value at byte {self._at - 1:,}"
        )

    def _byte(self) -> int:
        self._at += 1
        return self._data[self._at - 1]

    def _size(self) -> int:
        return int.from_bytes(self._take(4), "little")

    def _take(self, size: int) -> bytes:
        self._at += size
        if self._at > len(self._data):
            raise IndexError
        return self._data[self._at - size : self._at]
