"""Gecko's location strings, such as `name (url:line:column)`."""

from __future__ import annotations

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from profviewer.model.tables import ResourceKind
from profviewer.system.patterns import lazy_pattern

_NATIVE_END = lazy_pattern(r"([^)]*)\)(?: \+ \d+| \(.*:.*\))?", re.DOTALL)
_POSITION = lazy_pattern(r":(\d{1,9})(?::(\d{1,9}))?(\)?)(?:\[(\d{1,9})\])?\Z", re.ASCII)
_DOM_CALL = lazy_pattern(r"(?:[gs]et )?\w+(?:\.\w+| constructor)", re.ASCII)
_DEFAULT_PORTS = {"http": ":80", "https": ":443", "moz-extension": ""}


class Location(NamedTuple):
    """A function's name, with its lib or its place in a script."""

    name: str
    lib: str | None = None
    url: str | None = None
    line: int | None = None
    column: int | None = None
    source_index: int | None = None  # a row of the process's sources
    is_js: bool = False


def parse_location(text: str) -> Location:
    """Split a native or JavaScript location. Anything else is a label, which is all name."""
    name, found, end = text.rpartition(" (in ")
    if found and (native := _NATIVE_END.fullmatch(end)):
        return Location(name.removeprefix("non-virtual thunk to "), lib=native[1])
    position = _POSITION.search(text)
    if position is None:
        return Location(text)
    url = text[: position.start()]
    if position[3]:
        name, found, url = url.rpartition(" (")
        if not found:
            return Location(text)
    if not url:
        return Location(text)
    # Of a chain of loaders, only the last script holds the function.
    url = url.rpartition(" -> ")[2]
    line, column, source = (None if n is None else int(n) for n in position.group(1, 2, 4))
    name = name if position[3] else f"(root scope) {url}"
    return Location(name, None, url, line, column, source, is_js=True)


def url_resource(url: str) -> tuple[str, ResourceKind, str | None]:
    """Return the name, kind and host of a script's resource. A web origin's scripts share one."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return url, ResourceKind.URL, None
    if parts.scheme not in _DEFAULT_PORTS or not parts.netloc:
        return url, ResourceKind.URL, None
    host = parts.netloc.rpartition("@")[2].lower().removesuffix(_DEFAULT_PORTS[parts.scheme])
    return f"{parts.scheme}://{host}", ResourceKind.WEB_HOST, host


def old_label(text: str) -> tuple[str, bool]:
    """Return a label's name, and whether the JS view keeps it, for files that do not say."""
    name = text.removeprefix("AutoEntryScript ")
    return name, name != text or _DOM_CALL.fullmatch(text) is not None
