"""The initial values of an ELF file's data, without the addresses among them."""

from __future__ import annotations

import functools

import numpy as np

from profviewer.model.table import Ints
from profviewer.symbols.binary.elf_sections import ALLOCATED, NOBITS, THREAD_LOCAL, Elf, Section
from profviewer.symbols.binary.plt import relocations

_BLOCK_BYTES = 16 << 10


class ElfValues:
    """Addresses are lib-relative. A damaged file raises what `base.reading` expects."""

    def __init__(self, elf: Elf) -> None:
        self._elf = elf
        self._word = np.dtype(elf.order + elf.word)
        self._read = functools.lru_cache(64)(elf.read)
        self._loaded = [
            s for s in elf.sections if s.flags & (ALLOCATED | THREAD_LOCAL) == ALLOCATED
        ]

    def section_at(self, address: int) -> Section | None:
        address += self._elf.base
        return next((s for s in self._loaded if 0 <= address - s.address < s.size), None)

    def read(self, address: int, size: int) -> bytes:
        """Return the bytes as they are in the file, as far as their section goes."""
        if (section := self.section_at(address)) is None:
            return b""
        into = address + self._elf.base - section.address
        size = min(size, section.size - into)
        if section.kind == NOBITS:
            return bytes(size)
        # A listing asks for thousands of small values, and each read opens the file.
        block, start = divmod(into, _BLOCK_BYTES)
        if start + size > _BLOCK_BYTES:
            return self._elf.read(section.offset + into, size)
        into = block * _BLOCK_BYTES
        whole = self._read(section.offset + into, min(_BLOCK_BYTES, section.size - into))
        return whole[start : start + size]

    def without_pointers(self, address: int, size: int) -> bytes:
        """Like `read`, with zeros for the pointers, which change whenever anything moves."""
        data, width = bytearray(self.read(address, size)), self._word.itemsize
        skipped = -address % width
        if len(data) < skipped + width:
            return bytes(data)
        words = np.frombuffer(data, self._word, (len(data) - skipped) // width, skipped)
        if self._elf.base or ".relr.dyn" in self._elf.named:
            # No plain list says which words are pointers, so go by where they would point.
            end = max(section.address + section.size for section in self._loaded)
            words[(words > self._elf.base + 4096) & (words <= end)] = 0
        first = address + skipped + self._elf.base
        low, high = self._relocated.searchsorted([first, first + width * len(words)]).tolist()
        words[(self._relocated[low:high] - first) // width] = 0
        return bytes(data)

    @functools.cached_property
    def _relocated(self) -> Ints:
        return np.sort(relocations(self._elf, ".dyn")[:, 0].astype(np.int64))
