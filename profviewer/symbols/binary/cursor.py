"""Reading DWARF's primitive values in sequence."""

from __future__ import annotations

from typing import Literal


class Cursor:
    """Reads values from bytes in order. Past the end, it raises IndexError or ValueError."""

    __slots__ = ("_order", "at", "data")

    def __init__(self, data: bytes, at: int, order: str) -> None:
        self.data = data
        self.at = at
        self._order: Literal["little", "big"] = "little" if order == "<" else "big"

    def take(self, size: int) -> bytes:
        start = self.at
        self.at = end = start + size
        if end > len(self.data):
            raise IndexError("a record runs past the end of its section")
        return self.data[start:end]

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), self._order)

    def unsigned(self) -> int:
        value = self.data[self.at]
        self.at += 1
        if value < 0x80:
            return value
        value &= 0x7F
        for shift in range(7, 140, 7):
            byte = self.data[self.at]
            self.at += 1
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise ValueError("a number does not end")

    def signed(self) -> int:
        start = self.at
        value = self.unsigned()
        bits = 7 * (self.at - start)
        return value - (1 << bits) if value >> bits - 1 else value

    def string(self) -> str:
        start = self.at
        self.at = self.data.index(0, start) + 1
        return self.data[start : self.at - 1].decode(errors="replace")

    def unit_length(self) -> tuple[int, int]:
        """Read a unit's first field. Returns where the unit ends, and the size of its offsets."""
        length, offset_size = self.number(4), 4
        if length == 0xFFFFFFFF:
            length, offset_size = self.number(8), 8
        return self.at + length, offset_size
