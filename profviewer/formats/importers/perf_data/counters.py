"""Samples that carry counters' values, as those of `-e '{cycles,instructions}:S'` do.

Only the group's leader takes samples. Each is a sample of every member too, and weighs what that
member has counted since the one before.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from profviewer.formats.importers.perf_data.attributes import Events
from profviewer.formats.importers.perf_data.fields import numbers
from profviewer.formats.importers.perf_data.layout import Layout
from profviewer.formats.importers.perf_data.samples import RawSamples, joined, taken
from profviewer.formats.importers.stacks import counts_within
from profviewer.model.table import Ints


class Readings(NamedTuple):
    """A row for each value in each sample."""

    sample: Ints
    id: Ints
    value: Ints


def read_counters(layout: Layout, first_sample: int) -> Readings:
    start, length, stride = layout.counters
    at = np.repeat(start, length) + stride * counts_within(length)
    sample = first_sample + np.repeat(np.arange(len(start)), length)
    return Readings(sample, numbers(layout.data, at + layout.id_offset), numbers(layout.data, at))


def with_members(samples: RawSamples, readings: Readings, events: Events) -> RawSamples:
    """Replace each sample that has readings by one for each counter that has moved."""
    event = events.of_ids(readings.id)
    # An inherited counter counts each thread by itself, under one id.
    inherits = np.array([each.is_inherited for each in events.all])[event]
    thread = samples.tid[readings.sample] * inherits
    order = np.lexsort((samples.time[readings.sample], thread, readings.id))
    (sample, id, value), thread, event = taken(readings, order), thread[order], event[order]
    counted = value.astype(np.int64)
    counted[1:] -= np.where((id[1:] == id[:-1]) & (thread[1:] == thread[:-1]), counted[:-1], 0)
    kept = np.flatnonzero((counted > 0) & (event >= 0))
    members = taken(samples, sample[kept])._replace(
        event=event[kept], period=counted[kept].astype(np.float64)
    )
    is_plain = np.ones(len(samples.time), np.bool_)
    is_plain[sample] = False
    return joined([taken(samples, np.flatnonzero(is_plain)), members])
