"""The samples of a perf.data, as columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from profviewer.formats.importers.perf_data import chains
from profviewer.formats.importers.perf_data.attributes import Has
from profviewer.formats.importers.perf_data.chain_store import Chains
from profviewer.formats.importers.perf_data.fields import numbers, times
from profviewer.formats.importers.perf_data.layout import Layout
from profviewer.formats.importers.stacks import counts_within
from profviewer.model.table import Floats, Ints

_CALL_STACK = 1 << 11  # PERF_SAMPLE_BRANCH_CALL_STACK


class RawSamples(NamedTuple):
    """A row for each sample record."""

    event: Ints
    pid: Ints
    tid: Ints
    time: Ints
    period: Floats  # NaN if the file does not say
    ip: Ints
    context: Ints
    chain: Ints  # a number of `Chains`


Columns = TypeVar("Columns", bound=tuple[np.ndarray, ...])


def joined(parts: Sequence[Columns]) -> Columns:
    """Join named tuples of columns end to end."""
    return type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))


def taken(columns: Columns, rows: Ints) -> Columns:
    return type(columns)(*(column[rows] for column in columns))


NO_SAMPLES = RawSamples(*(np.zeros(0, t) for t in ("i4", "i4", "i4", "i8", "f8", "u8", "i1", "i8")))


def read_samples(number: int, layout: Layout, order: Ints, known: Chains) -> RawSamples:
    """`order` is each record's place in the file, which stands in for a time that is lacking."""
    event, task = layout.event, layout.column(Has.TID)
    period = layout.column(Has.PERIOD, event.period).astype(np.float64)
    if not event.has(Has.PERIOD) and not event.period:
        period[:] = np.nan
    return RawSamples(
        event=np.full(len(order), number, np.int32),
        pid=task.astype(np.int32),
        tid=(task >> 32).astype(np.int32),
        time=times(layout.data, layout.offsets(Has.TIME)) if event.has(Has.TIME) else order,
        period=period,
        ip=layout.column(Has.IP),
        context=chains.CONTEXT_OF_MODE[layout.misc & 7],
        chain=_chains(layout, known),
    )


def _chains(layout: Layout, known: Chains) -> Ints:
    start, length, _ = layout.chain
    if not layout.event.branch_format & _CALL_STACK:
        return known.add(layout.data, start, length)
    own = chains.slices(layout.data, start, start + 8 * length)
    # `--call-graph lbr`: the processor lists the user's calls, each by its first byte.
    start, length, stride = layout.branches
    calls = numbers(layout.data, np.repeat(start, length) + stride * counts_within(length)) + 1
    ends = 8 * np.cumsum(length)
    callers = chains.slices(calls.tobytes(), ends - 8 * length, ends)
    return known.add_texts(map(_with_callers, own, callers))


def _with_callers(chain: bytes, callers: bytes) -> bytes:
    kernel, user = chains.split_at_user(chain)
    return kernel + user[:16] + callers if user and callers else chain
