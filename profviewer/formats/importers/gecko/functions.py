"""From a location string to its function, lib and lib-relative address."""

from __future__ import annotations

import bisect
import re
from collections.abc import Mapping
from typing import Any

import orjson

from profviewer.formats.firefox.libs import read_lib
from profviewer.formats.firefox.locations import Location, parse_location, url_resource
from profviewer.formats.importers.gecko.rows import Rows
from profviewer.formats.importers.values import position
from profviewer.model.builder import ProfileBuilder
from profviewer.model.table import NONE
from profviewer.model.tables import ResourceKind
from profviewer.system.shapes import EMPTY, ITERABLE, NUMBER, NUMERIC, SCALAR, check

Resolved = tuple[int, int, int]
"""What a location stands for: a func, a lib and an address."""

_ADDRESS = re.compile(r"0x[0-9a-fA-F]{1,16}")
_PLATFORM = re.compile("chrome://|resource://")
_CONTENT = ("http://", "https://", "file://")


def addon_names(meta: Mapping[str, Any]) -> dict[str, str]:
    """Return the name of the resource for each origin that belongs to an extension."""
    rows = Rows(meta.get("extensions"), "meta.extensions")
    return {
        url_resource(url)[0]: f'Extension "{name}" (ID: {identifier})'
        for identifier, name, url in zip(*map(rows.cells, ("id", "name", "baseURL")), strict=True)
        if isinstance(url, str)
    }


class Functions:
    """Resolves the locations of one process, which has its own mappings and sources."""

    def __init__(
        self, builder: ProfileBuilder, process: Mapping[str, Any], addons: Mapping[str, str]
    ) -> None:
        self._builder = builder
        self._addons = addons
        libs = process.get("libs") or []
        libs = orjson.loads(libs) if isinstance(libs, str) else libs
        mapped = [m for m in check(libs, ITERABLE, "libs") if type(m) is dict and "start" in m]
        check(mapped, [{"start": NUMERIC}], "libs")
        self._mappings = sorted(mapped, key=lambda m: int(m["start"]))
        self._starts = [int(mapping["start"]) for mapping in self._mappings]
        self._libs: dict[int, tuple[int, int]] = {}
        sources = Rows(process.get("sources"), "sources")
        ids = sources.cells("id" if "id" in sources else "uuid")
        names = check(sources.cells("filename"), [(EMPTY, str, *NUMBER)], "sources.filename")
        self._sources = list(zip(names, check(ids, [(str, *SCALAR)], "sources.id"), strict=True))
        self._map_urls = check(
            sources.cells("sourceMapURL"), [(EMPTY, str)], "sources.sourceMapURL"
        )
        self._known: dict[tuple[str, bool], Resolved] = {}

    def resolve(self, text: str, relevant_for_js: bool = False) -> Resolved:
        code = self._known.get((text, relevant_for_js))
        if code is None:
            if text.startswith("0x"):
                code = self._native(text)
            else:
                code = self._named(text, relevant_for_js), NONE, NONE
            self._known[text, relevant_for_js] = code
        return code

    def script(self, text: str, name: str, url: str, line: int, column: int) -> int:
        """Return the JavaScript function that the location `text` describes."""
        # The content filter must tell a page's script from one that the browser loaded for itself.
        chain = text if url.startswith(_CONTENT) and _PLATFORM.search(text) else None
        if chain is not None and " -> " in chain:
            chain = f"{chain.rpartition(' -> ')[0].rpartition('(')[2]} -> {url}"
            chain = chain if _PLATFORM.search(chain) else text
        return self._script(name, url, self._builder.source(url, chain), line, column)

    def _native(self, text: str) -> Resolved:
        address = int(text, 16) if _ADDRESS.fullmatch(text) else -1
        index = bisect.bisect_right(self._starts, address) - 1
        if index < 0 or address >= self._end(index):
            return self._builder.func(text), NONE, NONE
        mapping = self._mappings[index]
        if index not in self._libs:
            check(mapping, {"offset": (EMPTY, *NUMERIC)}, "libs[]")
            read = read_lib(mapping)
            resource = self._builder.resource(read.name) if read.name else NONE
            self._libs[index] = self._builder.lib(read), resource
        lib, resource = self._libs[index]
        func = self._builder.func(text, resource=resource)
        relative = address - self._starts[index] + int(mapping.get("offset") or 0)
        return (func, lib, relative) if 0 <= relative < 2**32 else (func, NONE, NONE)

    def _end(self, index: int) -> int:
        end = self._mappings[index]["end"]
        return end if type(end) is int else int(check(end, NUMERIC, "libs[].end"))

    def _named(self, text: str, relevant_for_js: bool) -> int:
        location = parse_location(text)
        if location.url is not None:
            return self._from_url(text, location, location.url)
        if location.lib is not None:
            return self._builder.func(location.name, resource=self._builder.resource(location.lib))
        return self._builder.func(location.name, relevant_for_js=relevant_for_js)

    def _from_url(self, text: str, location: Location, url: str) -> int:
        line, column = position(location.line), position(location.column)
        row = location.source_index
        if row is None or row >= len(self._sources) or not self._sources[row][0]:
            return self.script(text, location.name, url, line, column)
        source = self._builder.source(*self._sources[row], map_url=self._map_urls[row] or None)
        return self._script(location.name, url, source, line, column)

    def _script(self, name: str, url: str, source: int, line: int, column: int) -> int:
        origin, kind, host = url_resource(url)
        if origin in self._addons:
            resource = self._builder.resource(self._addons[origin], ResourceKind.ADDON, host)
        else:
            resource = self._builder.resource(origin, kind, host)
        return self._builder.func(
            name, resource=resource, source=source, line=line, column=column, is_js=True
        )
