"""Reads the processed format, every version, feature by feature and straight into the model."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.firefox.categories import BIT_CATEGORIES, read_categories
from profviewer.formats.firefox.counters import read_counter
from profviewer.formats.firefox.dropped_periods import with_unnamed_event
from profviewer.formats.firefox.fields import Fields, Strings
from profviewer.formats.firefox.libs import read_lib
from profviewer.formats.firefox.markers import repair_marker_lengths
from profviewer.formats.firefox.meta import read_meta
from profviewer.formats.firefox.metrics import STACKS_CHECKSUM, without_stale_metrics
from profviewer.formats.firefox.pages import upgrade_pages
from profviewer.formats.firefox.return_addresses import adjust_return_addresses
from profviewer.formats.firefox.schemas import TRACING_SCHEMA
from profviewer.formats.firefox.tables import UNNAMED_RESOURCE, read_sources, read_tables
from profviewer.formats.firefox.threads import read_thread
from profviewer.model.merge import concatenate, merge_equal_rows
from profviewer.model.profile import Json, Meta, Profile, Thread
from profviewer.model.validate import check_thread
from profviewer.system.progress import SILENT, Progress
from profviewer.system.threads import both

NEWEST_VERSION = 75
OWN_KEY = "profviewer"
"""The top-level key for what the format has no place for. Other viewers ignore it."""
OWN_VERSION = 1

_SHARED_TABLES_VERSION = 60
_MANY_STRINGS = 10_000  # a smaller profile is not worth a second thread


def is_processed(document: Any) -> bool:
    if not isinstance(document, dict) or not isinstance(meta := document.get("meta"), dict):
        return False
    if "preprocessedProfileVersion" in meta:
        return True
    threads = document.get("threads")
    first = threads[0] if isinstance(threads, list) and threads else None
    return isinstance(first, dict) and ("stringArray" in first or "funcTable" in first)


def read_processed(document: dict[str, Any], progress: Progress = SILENT) -> Profile:
    """Read a parsed file, which is emptied on the way so that its columns can be freed."""
    top = Fields(document, "")
    document.clear()
    raw_meta = top.take("meta")
    version = _version(raw_meta)
    if "threads" not in top:
        raise ProfileError("it has no list of threads")
    threads = top.children("threads")
    shared = top.child("shared")
    strings = Strings(shared.items("stringArray"), "shared.stringArray")
    base = Profile(
        version=version,
        meta=_meta(raw_meta, version, len(threads)),
        strings=strings.texts,
        categories=BIT_CATEGORIES if version < 12 else read_categories(raw_meta.get("categories")),
        libs=tuple(read_lib(lib) for lib in top.items("libs")),
        **read_sources(shared, strings),
    )
    repairs = repair_marker_lengths(threads)
    if "stackTable" in shared or not threads:
        profile = _with_shared_tables(base, shared, threads, strings, progress)
    else:
        profile = _with_tables_per_thread(base, threads, strings, progress)
    if version < 38:
        profile = adjust_return_addresses(profile)
    if "pages" in top:
        top.rest["pages"] = upgrade_pages(top.take("pages"))
    counters = tuple(read_counter(c, profile.threads) for c in top.children("counters"))
    own = top.child(OWN_KEY)
    packed, warnings = _packed(top, own)
    warnings += repairs
    top.keep("shared", shared)
    profile = profile.replace(counters=counters, packed=packed, warnings=warnings, extra=top.rest)
    return with_unnamed_event(without_stale_metrics(profile, own.number(STACKS_CHECKSUM)))


def _version(meta: dict[str, Any]) -> int:
    version = meta.get("preprocessedProfileVersion", 0)
    if type(version) not in (int, float) or version < 0 or version != int(version):
        fault = "text, not a number" if isinstance(version, str) else "not a whole number"
        raise ProfileError(f"its format version, {str(version)[:40]}, is {fault}")
    if version > NEWEST_VERSION:
        raise ProfileError(
            f"it has version {version} of the processed profile format, and this profviewer reads "
            f"up to version {NEWEST_VERSION}. Update profviewer to open it"
        )
    return int(version)


def _meta(raw: dict[str, Any], version: int, thread_count: int) -> Meta:
    def existing(threads: tuple[int, ...] | None) -> tuple[int, ...] | None:
        return tuple(dict.fromkeys(t for t in threads or () if 0 <= t < thread_count)) or None

    meta = read_meta(raw)
    schemas = tuple(meta.marker_schemas)
    if version < 52 and all(schema["name"] != "tracing" for schema in schemas):
        schemas += (TRACING_SCHEMA,)
    return meta.replace(
        visible_threads=existing(meta.visible_threads),
        selected_threads=existing(meta.selected_threads),
        marker_schemas=schemas,
    )


def _with_shared_tables(
    base: Profile, shared: Fields, threads: list[Fields], strings: Strings, progress: Progress
) -> Profile:
    version = base.version or 0

    def read_threads() -> Iterator[Thread]:
        for index, fields in enumerate(threads):
            progress("Reading threads", index / len(threads))
            yield read_thread(fields, index, strings, base.meta, version)

    tables = functools.partial(read_tables, shared, base, strings, version)
    if version < _SHARED_TABLES_VERSION or len(strings.texts) < _MANY_STRINGS:
        return tables().replace(threads=tuple(read_threads()))
    # Only one thread may add strings, and tables of these versions need no other.
    strings.add(UNNAMED_RESOURCE)
    profile, built = both(tables, lambda: tuple(read_threads()))
    return profile.replace(threads=built)


def _with_tables_per_thread(
    base: Profile, threads: list[Fields], shared_strings: Strings, progress: Progress
) -> Profile:
    version = base.version or 0
    parts = []
    for index, fields in enumerate(threads):
        progress("Reading threads", index / len(threads))
        strings = _own_strings(fields) or shared_strings
        part = base.replace(strings=strings.texts)
        if "libs" in fields:
            part = part.replace(libs=tuple(read_lib(lib) for lib in fields.items("libs")))
        part = read_tables(fields, part, strings, version)
        thread = read_thread(fields, index, strings, base.meta, version)
        check_thread(part, thread, index)
        parts.append(part.replace(threads=(_with_window_ids(thread, part),)))
    progress("Joining threads")
    return merge_equal_rows(concatenate(parts))


def _own_strings(thread: Fields) -> Strings | None:
    key = "stringArray" if "stringArray" in thread else "stringTable"
    if key not in thread:
        return None
    is_wrapped = isinstance(thread.rest[key], dict)
    texts = thread.child(key).items("_array") if is_wrapped else thread.items(key)
    return Strings(texts, thread.name(key))


def _with_window_ids(thread: Thread, part: Profile) -> Thread:
    """List the web pages that a thread worked for, as newer files do."""
    if "usedInnerWindowIDs" in thread.extra:
        return thread
    in_frames = part.frames.window_id
    ids = set(np.unique(in_frames[in_frames > 0]).tolist()) if in_frames.any() else set()
    if any(b'"innerWindowID"' in bytes(text) for _, text in thread.markers.payloads.chunks):
        found = (payload.get("innerWindowID") for payload in thread.markers.payloads if payload)
        ids.update(page for page in found if type(page) in (int, float) and page)
    if not ids:
        return thread
    return thread.replace(extra={**thread.extra, "usedInnerWindowIDs": sorted(map(int, ids))})


def _packed(top: Fields, own: Fields) -> tuple[dict[str, Json], tuple[str, ...]]:
    version = own.number("version", OWN_VERSION)
    if version > OWN_VERSION:
        top.rest[OWN_KEY] = {"version": version, **own.rest}
        return {}, (
            f"The packed symbols and code have version {version}, and this profviewer reads up to "
            f"version {OWN_VERSION}, so they are not used.",
        )
    packed = own.child("packed")
    return {key: packed.child(key).rest for key in list(packed.rest)}, ()
