"""Marker search: terms between commas are alternatives, `key:text` names a field, `-` excludes."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson

from profviewer.analysis.markers.kinds import IPC, distinct
from profviewer.analysis.markers.store import MarkerStore, marker_store
from profviewer.analysis.markers.table import MarkerList
from profviewer.frozen import frozen
from profviewer.model.payloads import Payload, Payloads
from profviewer.model.profile import Profile
from profviewer.model.table import Bools, Floats, follow
from profviewer.system.json_text import json_bytes
from profviewer.system.progress import SILENT, Progress

_KEYED = re.compile(r"(-?)(\w+):(.+)", re.DOTALL)
_SAME_IN_JSON = re.compile(r"[ !#-\[\]-~]+")


@frozen()
class _Term:
    text: str  # in lower case
    key: str | None = None  # None: any


def matching_ranges(profile: Profile, threads: Sequence[int], text: str) -> tuple[Floats, Floats]:
    """Return the starts and ends of the threads' interval markers that match a search."""
    store = marker_store(profile)
    markers = store.of_threads(threads)
    chosen = search_markers(store, markers, text) & (markers.end > markers.start)
    return markers.start[chosen], markers.end[chosen]


def search_markers(
    store: MarkerStore, markers: MarkerList, text: str, progress: Progress = SILENT
) -> Bools:
    wanted, unwanted = _parse(text)
    found = _matches(store, markers, wanted, progress) if wanted else np.ones(len(markers), bool)
    return found & ~_matches(store, markers, unwanted, progress) if unwanted else found


def _parse(text: str) -> tuple[list[_Term], list[_Term]]:
    wanted, unwanted = [], []
    for term in filter(None, map(str.strip, text.lower().split(","))):
        keyed = _KEYED.fullmatch(term)
        if keyed and keyed[1]:
            unwanted.append(_Term(keyed[3].strip(), keyed[2]))
        else:
            # "https://host" and "std::sort" only look like a key and a text.
            wanted += [_Term(term), _Term(keyed[3].strip(), keyed[2])] if keyed else [_Term(term)]
    return wanted, unwanted


def _hit(terms: list[_Term], key: str, value: Any) -> bool:
    text = (value if type(value) is str else json_bytes(value).decode()).lower()
    return any(term.text in text and term.key in (None, key) for term in terms)


def _matches(
    store: MarkerStore, markers: MarkerList, terms: list[_Term], progress: Progress
) -> Bools:
    found = np.zeros(len(markers), np.bool_)
    categories = [category.name for category in store.profile.categories]
    for key, column, texts in (
        ("name", markers.name, store.texts),
        ("type", markers.type, store.texts),
        ("cat", markers.category, categories),
    ):
        hits = np.zeros(len(texts) + 1, np.bool_)
        hits[[row for row in distinct(column) if _hit(terms, key, texts[row])]] = True
        found |= hits[column]
    order = np.argsort(markers.thread, kind="stable")
    for mine in np.split(order, np.flatnonzero(np.diff(markers.thread[order])) + 1):
        if len(mine := mine[~found[mine]]):
            table = store.profile.threads[markers.thread.item(mine[0])].markers
            of_row = follow(_in_payloads(store, table.payloads, terms, progress), table.payload, 0)
            found[mine] = follow(of_row, markers.row[mine], 0)
            found[mine] |= follow(of_row, markers.opening[mine], 0)
    # Some fields of a message come from other threads.
    for index in np.flatnonzero(store.of_type(markers, [IPC]) & ~found).tolist():
        progress.check()
        found[index] = _in_fields(store, store.payload(markers, index), terms)
    return found


def _in_payloads(
    store: MarkerStore, payloads: Payloads, terms: list[_Term], progress: Progress
) -> Bools:
    """Parse only the chunks whose text holds a term, and look only into such payloads."""
    found = np.zeros(len(payloads), np.bool_)
    literal = all(_SAME_IN_JSON.fullmatch(term.text) for term in terms)
    pattern = b"|".join(re.escape(term.text.encode()) for term in terms) if literal else b""
    may_match = re.compile(pattern).search
    starts = itertools.accumulate((count for count, _ in payloads.chunks), initial=0)
    for start, (_, chunk) in zip(starts, payloads.chunks, strict=False):
        progress.check()
        if may_match(bytes(chunk).lower()):
            for at, payload in enumerate(orjson.loads(chunk), start):
                if payload and may_match(json_bytes(payload).lower()):
                    found[at] = _in_fields(store, payload, terms)
    return found


def _in_fields(store: MarkerStore, payload: Payload, terms: list[_Term]) -> bool:
    schema = store.schemas.get(str(payload.get("type"))) or store.schemas[None]
    for field in schema.fields_of(payload):
        value = payload.get(field.key)
        # A hidden structure, such as a GC's timings, would match almost anything.
        if field.hidden and type(value) is dict:
            continue
        if value is not None and _hit(terms, field.key.lower(), value):
            return True
    return False
