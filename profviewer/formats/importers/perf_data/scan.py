"""One pass over a perf.data, which gathers all but the copies of the stack."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from profviewer.formats.importers.perf_data.attributes import SMALLEST, Event
from profviewer.formats.importers.perf_data.chain_store import Chains
from profviewer.formats.importers.perf_data.chains import DEFERRED_MARK
from profviewer.formats.importers.perf_data.counters import Readings, read_counters
from profviewer.formats.importers.perf_data.fields import RecordFields, damaged, text
from profviewer.formats.importers.perf_data.header import FileHeader
from profviewer.formats.importers.perf_data.layout import layouts
from profviewer.formats.importers.perf_data.records import RecordBlock, RecordKind
from profviewer.formats.importers.perf_data.samples import (
    NO_SAMPLES,
    RawSamples,
    joined,
    read_samples,
)
from profviewer.formats.importers.perf_data.side_band import SideBand

_HEADER_RECORDS = (
    RecordKind.ATTRIBUTE,
    RecordKind.FEATURE,
    RecordKind.BUILD_ID,
    RecordKind.EVENT_UPDATE,
)
_NEW_NAME = 2  # what an EVENT_UPDATE changes
_DEFERRED = DEFERRED_MARK.to_bytes(8, "little")


@dataclass(eq=False, repr=False)
class Scan:
    """A recording, in its own terms."""

    header: FileHeader
    samples: RawSamples  # in the order in which `layouts` gives them
    chains: Chains
    readings: Readings | None
    side_band: SideBand
    counts: Counter[int]  # of the records of each kind


def scan(header: FileHeader, blocks: Iterable[RecordBlock]) -> Scan:
    chains, side_band, counts = Chains(), SideBand(), Counter[int]()
    parts, readings = [NO_SAMPLES], []
    records = samples = 0
    for block in blocks:
        for row in block.rows(*_HEADER_RECORDS).tolist():
            _add_to_header(header, block.kind.item(row), block.misc.item(row), block.body(row))
        side_band.add(block, header.events, records)
        for number, layout, rows in layouts(block, header.events):
            parts.append(read_samples(number, layout, records + rows, chains))
            if layout.id_offset:
                readings.append(read_counters(layout, samples))
            samples += len(rows)
        records += len(block.kind)
        counts.update(dict(enumerate(np.bincount(block.kind).tolist())))
    found = joined(parts)
    if side_band.deferred or any(event.defers_chains for event in header.events.all):
        found = _with_deferred(found, chains, side_band.deferred)
    return Scan(header, found, chains, joined(readings) if readings else None, side_band, counts)


def _add_to_header(header: FileHeader, kind: int, misc: int, body: bytes) -> None:
    fields = RecordFields(body, f"a record of type {kind}")
    if kind == RecordKind.ATTRIBUTE:
        size = int.from_bytes(body[4:8], "little") or SMALLEST
        if size < SMALLEST:
            raise damaged("the description of an event is too short")
        event = Event.parse(fields.take(size))
        header.events.add(event, fields.words(fields.left // 8))
    elif kind == RecordKind.FEATURE:
        header.features.add(fields.unpack("Q")[0], fields.rest(), header.events)
    elif kind == RecordKind.BUILD_ID:
        header.features.add_build_id(misc, body)
    else:
        what, id = fields.unpack("QQ")
        if what == _NEW_NAME:
            header.events.rename(id, text(fields.rest()))


def _with_deferred(samples: RawSamples, chains: Chains, deferred: dict[bytes, bytes]) -> RawSamples:
    """Since Linux 6.19 a chain may end in a cookie, and its user part come in a later record."""
    used, rows = np.unique(samples.chain, return_inverse=True)
    texts = chains.texts(used)
    whole = (
        chain[:-16] + deferred.get(chain[-8:], b"") if chain.endswith(_DEFERRED, 0, -8) else chain
        for chain in texts
    )
    return samples._replace(chain=chains.add_texts(whole)[rows])
