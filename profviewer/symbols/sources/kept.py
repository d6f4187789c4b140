"""Source text kept by build, so that a profile shows its own source after an edit."""

from __future__ import annotations

import contextlib
import hashlib
import os
import zlib
from typing import NamedTuple

import orjson
from isal import igzip

from profviewer.errors import ProfileError
from profviewer.symbols.sources.text import MAX_BYTES
from profviewer.system.cache import UNUSABLE, DiskCache
from profviewer.system.paths import cache_dir
from profviewer.system.shapes import check

MAX_CACHE_BYTES = 256 << 20
_VERSION = 1


class Kept(NamedTuple):
    """The cached text of a source file."""

    text: str
    path: str  # where it was read from


def load(build_id: str, recorded: str) -> Kept | None:
    """Return what was kept. A damaged entry is as good as none, and is written again."""
    entries, name = cache(), _name(build_id, recorded)
    if not os.path.exists(os.path.join(entries.folder, name)):  # as for most guessed paths
        return None
    with contextlib.suppress(*UNUSABLE, zlib.error), entries.read(name) as file:
        data = zlib.decompressobj(wbits=31).decompress(file.read(MAX_BYTES), 8 * MAX_BYTES)
        entry = check(orjson.loads(data), {"text": str, "path": str}, "")
        if entry["version"] == _VERSION:
            return Kept(entry["text"], entry["path"])
    return None


def store(build_id: str, recorded: str, kept: Kept) -> None:
    origin = kept.path.encode(errors="replace").decode()
    entry = orjson.dumps({"version": _VERSION, "path": origin, "text": kept.text})
    with contextlib.suppress(ProfileError):  # a lib's status tells of a cache that is not written
        cache().write(_name(build_id, recorded), [igzip.compress(entry, compresslevel=1)])


def cache() -> DiskCache:
    return DiskCache(cache_dir("sources"), MAX_CACHE_BYTES)


def _name(build_id: str, recorded: str) -> str:
    key = hashlib.sha256(f"{build_id}\0{recorded}".encode(errors="replace")).hexdigest()
    return f"{key[:40]}.json.gz"
