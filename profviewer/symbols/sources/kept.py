"""Source text kept by build, so that a profile shows its own source after an edit."""

from __future__ import annotations

import gzip
import hashlib
import zlib
from pathlib import Path
from typing import NamedTuple

import orjson

from profviewer.symbols.sources.text import MAX_BYTES
from profviewer.system.paths import cache_dir
from profviewer.system.storage import atomic_write, mark_used, read_regular, trim_cache

MAX_CACHE_BYTES = 256 << 20
_VERSION = 1


class Kept(NamedTuple):
    text: str
    path: str  # where it was read from


def load(build_id: str, recorded: str) -> Kept | None:
    """Return what was kept. A damaged entry is as good as none, and is written again."""
    path = _entry(build_id, recorded)
    try:
        packed = read_regular(path, MAX_BYTES)
        entry = orjson.loads(zlib.decompressobj(wbits=31).decompress(packed, 8 * MAX_BYTES))
        version, text, origin = entry["version"], entry["text"], entry["path"]
    except (OSError, zlib.error, ValueError, KeyError, TypeError):
        return None
    if version != _VERSION or not isinstance(text, str) or not isinstance(origin, str):
        return None
    mark_used(path)
    return Kept(text, origin)


def store(build_id: str, recorded: str, kept: Kept) -> None:
    origin = kept.path.encode(errors="replace").decode()
    entry = orjson.dumps({"version": _VERSION, "path": origin, "text": kept.text})
    with atomic_write(_entry(build_id, recorded), private=True) as file:
        file.write(gzip.compress(entry, compresslevel=1))


def trim() -> None:
    trim_cache(cache_dir("sources"), MAX_CACHE_BYTES)


def _entry(build_id: str, recorded: str) -> Path:
    key = hashlib.sha256(f"{build_id}\0{recorded}".encode(errors="replace")).hexdigest()
    return cache_dir("sources", f"{key[:40]}.json.gz")
