"""Chooses and drives the reader of a file's debug information."""

from __future__ import annotations

from profviewer.symbols.binary.base import Chain, ObjectFile
from profviewer.symbols.native.host import ParserHost
from profviewer.symbols.search import Search


class LineReader:
    def __init__(self, file: ObjectFile, host: ParserHost, search: Search) -> None:
        self.file = file
        self._host = host
        self.problems: list[str] = []
        self.is_self_contained = self.is_useful = True

    def chains(self, addresses: list[int], starts: list[int]) -> list[Chain]:
        file = self.file
        texts, rows = self._host.call(
            "chains", file.path, str(file.file.stamp), file.debug_id, addresses
        )
        file.file.check()
        return [
            [(texts[name], texts[path], line or None) for name, path, line in frames]
            for _, frames in rows
        ]
