"""The entries of `.eh_frame` and `.debug_frame`: one for each function, and those they share."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import NamedTuple

from profviewer.symbols.binary.cursor import Cursor
from profviewer.symbols.binary.elf_sections import Elf

_LAYOUTS = {2: "H", 3: "I", 4: "Q", 10: "h", 11: "i", 12: "q"}
_PC_RELATIVE = 0x10
_LONG = 0xFFFFFFFF  # as a length, the mark of a 64-bit entry


class Common(NamedTuple):
    """A common information entry."""

    bounds: struct.Struct  # of its functions' start and size
    is_relative: bool  # the start counts from where it is stored
    has_augmentation: bool
    is_signal: bool
    code_factor: int
    data_factor: int
    return_register: int
    program: bytes


class FrameSection:
    """One of the two sections. A damaged one raises what `base.reading` expects."""

    def __init__(self, elf: Elf, name: str) -> None:
        self._elf, self._data = elf, elf.data(name)
        self._is_debug = name == ".debug_frame"
        self.address = elf.named[name].address if name in elf.named else 0
        self._header = struct.Struct(elf.order + "II")
        self._commons: dict[int, Common] = {}

    def functions(self) -> Iterator[tuple[int, int, int]]:
        """Yield each function's lib-relative start, its size, and the offset of its entry."""
        at, is_common = 0, _LONG if self._is_debug else 0
        while at + 8 <= len(self._data):
            length, link = self._header.unpack_from(self._data, at)
            if length in (0, _LONG):
                break
            if link != is_common:
                start, size = self._bounds(at, self._common(at, link))
                if size > 0 and start >= 0:
                    yield start, size, at
            at += 4 + length

    def function(self, at: int) -> tuple[int, int, Common, bytes]:
        """Return the start, size, common entry and program of the entry at an offset."""
        if at < 0:
            raise ValueError("its index of unwind data points outside the data")
        length, link = self._header.unpack_from(self._data, at)
        common = self._common(at, link)
        cursor = Cursor(self._data, at + 8 + common.bounds.size, self._elf.order)
        if common.has_augmentation:
            cursor.take(cursor.unsigned())
        return *self._bounds(at, common), common, self._data[cursor.at : at + 4 + length]

    def _bounds(self, at: int, common: Common) -> tuple[int, int]:
        start, size = common.bounds.unpack_from(self._data, at + 8)
        return start + (self.address + at + 8) * common.is_relative - self._elf.base, size

    def _common(self, at: int, link: int) -> Common:
        offset = link if self._is_debug else at + 4 - link
        if offset not in self._commons:
            self._commons[offset] = self._read_common(offset)
        return self._commons[offset]

    def _read_common(self, at: int) -> Common:
        elf = self._elf
        length, link = self._header.unpack_from(self._data, max(at, 0))
        if at < 0 or link != (_LONG if self._is_debug else 0):
            raise ValueError("an entry of its unwind data refers to no common entry")
        cursor = Cursor(self._data, at + 8, elf.order)
        version, augmentation = cursor.number(1), cursor.string()
        cursor.take(2 * (version >= 4))  # the sizes of addresses and segments
        code_factor, data_factor = cursor.unsigned(), cursor.signed()
        return_register = cursor.number(1) if version == 1 else cursor.unsigned()
        has_augmentation, encoding = augmentation.startswith("z"), 0
        if has_augmentation:
            extra = Cursor(cursor.take(cursor.unsigned()), 0, elf.order)
            encoding = self._address_encoding(augmentation[1:], extra)
        return Common(
            bounds=struct.Struct(elf.order + 2 * _LAYOUTS.get(encoding & 15, elf.word)),
            is_relative=encoding & 0x70 == _PC_RELATIVE,
            has_augmentation=has_augmentation,
            is_signal="S" in augmentation,
            code_factor=code_factor,
            data_factor=data_factor,
            return_register=return_register,
            program=self._data[cursor.at : at + 4 + length],
        )

    def _address_encoding(self, letters: str, extra: Cursor) -> int:
        for letter in letters:
            if letter == "R":
                return extra.number(1)
            if letter == "L":
                extra.number(1)
            elif letter == "P":
                extra.take(struct.calcsize(_LAYOUTS.get(extra.number(1) & 15, self._elf.word)))
        return 0
