"""The inline chains that have been looked up in one file, by this command or an earlier one."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from typing import Any

import orjson

from profviewer.symbols import indexes
from profviewer.symbols.binary.base import Chain

_MOST_STORED = 100_000  # addresses; reading many more would take longer than looking up a few


class KnownChains:
    """Chains by address. With no `entry` of the cache to use, they last as long as this object."""

    def __init__(self, entry: str | None) -> None:
        self._entry = entry
        self._has_grown = False
        data = indexes.load(entry) if entry else None
        texts, rows, addresses, numbers = orjson.loads(data) if data else ([], [], [], [])
        self._texts: list[Any] = texts
        self._rows: list[list[list[Any]]] = rows  # a link: the numbers of two texts, and a line
        self._stored: dict[int, int] = dict(zip(addresses, numbers, strict=True))
        self._read: dict[int, Chain] = {}  # by row
        self._new: dict[int, Chain] = {}

    def lacking(self, addresses: Iterable[int]) -> list[int]:
        return [at for at in addresses if at not in self._stored and at not in self._new]

    def add(self, addresses: Iterable[int], chains: Iterable[Chain]) -> None:
        self._new.update(zip(addresses, chains, strict=True))
        self._has_grown = True

    def at(self, address: int) -> Chain:
        if (row := self._stored.get(address)) is None:
            return self._new[address]
        if (chain := self._read.get(row)) is None:
            texts = self._texts
            chain = self._read[row] = [(texts[n], texts[f], line) for n, f, line in self._rows[row]]
        return chain

    def store(self) -> None:
        if not (self._entry and self._has_grown):
            return
        self._has_grown = False
        if len(self._stored) + len(self._new) <= _MOST_STORED:
            known, rows, stored = self._texts, list(self._rows), dict(self._stored)
        else:
            known, rows, stored = [], [], {}
        texts: dict[str | None, int] = {text: number for number, text in enumerate(known)}
        numbers: dict[tuple[object, ...], int] = {}
        for address, chain in list(self._new.items())[:_MOST_STORED]:
            stored[address] = numbers.setdefault(tuple(chain), len(rows))
            if stored[address] == len(rows):
                rows.append(
                    [
                        [texts.setdefault(name, len(texts)), texts.setdefault(file, len(texts)), at]
                        for name, file, at in chain
                    ]
                )
        document = [list(texts), rows, list(stored), list(stored.values())]
        with contextlib.suppress(orjson.JSONEncodeError):  # a damaged file has lines past 64 bits
            indexes.store(self._entry, orjson.dumps(document))
