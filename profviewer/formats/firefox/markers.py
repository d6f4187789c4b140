"""Marker tables of every age, with payloads that refer to nothing outside themselves."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.firefox import old_payloads
from profviewer.formats.firefox.fields import Columns, Fields, check_rows, whole
from profviewer.formats.firefox.schemas import indexed_fields
from profviewer.formats.json.numbers import Numbers
from profviewer.frozen import frozen
from profviewer.model.payloads import CHUNK, Payload, Payloads
from profviewer.model.profile import Json
from profviewer.model.table import NONE, Floats, Ints, renumber
from profviewer.model.tables import Markers, Phase
from profviewer.system.shapes import check


@frozen()
class MarkerContext:
    """What reading a marker table needs to know about its thread and file."""

    strings: Sequence[str]  # what the table's indexes refer to
    schemas: Sequence[Json]
    intern: Callable[[str], int]  # a text's row in the profile's strings
    stack_offset: int = 0
    shift: float = 0.0  # added to every time
    sort: bool = False  # by end, or by start where there is none


def repair_marker_lengths(threads: Sequence[Fields]) -> tuple[str, ...]:
    """Cut each marker table to the rows that it states and that all its columns have.

    Nothing refers to a marker, so this need not cost the samples. Returns a warning.
    """
    repaired = 0
    for table in (thread.rest.get("markers") for thread in threads):
        if type(table) is not dict or type(stated := whole(table.get("length"))) is not int:
            continue
        columns = {k: v for k, v in table.items() if isinstance(v, list | Numbers) and len(v)}
        sizes = {stated, *map(len, columns.values())}
        if len(sizes) > 1 and stated >= 0:
            repaired += 1
            table["length"] = length = min(sizes)
            for key, column in columns.items():
                table[key] = (column.tolist() if isinstance(column, Numbers) else column)[:length]
    warning = (
        f"The marker columns of {repaired:,} of {len(threads):,} threads are not as long as the "
        "file says, so some markers may be missing or wrong. The samples are not affected."
    )
    return (warning,) if repaired else ()


def read_markers(table: Columns, context: MarkerContext) -> Markers:
    """Read a table of columns. Its payloads are changed in place."""
    table.require("name")
    name = table.ints("name")
    check_rows(name, len(context.strings), table.name("name"), "strings", lowest=0)
    batches: Iterable[tuple[Ints, list[Payload]]] = _payloads(table.batches("data", CHUNK))
    if "time" in table and "phase" not in table:
        batches = list(batches)
        start, end, phase = old_payloads.derive_phases(table.floats("time"), batches)
        in_order = True
    else:
        start, end, phase = _read_phases(table)
        in_order = False
    names, name = np.unique(name, return_inverse=True)
    texts = [context.strings[row] for row in names.tolist()]
    check(texts, [str], "the markers' names")
    kind, stack = np.full((2, table.length), NONE, np.int64)
    concerned, indexed = old_payloads.concerned(texts), indexed_fields(context.schemas)
    parts, present = [], np.zeros(table.length, np.bool_)
    # A few at a time, so that each pass finds them in the CPU's cache.
    for own, some in batches:
        present[own] = True
        old_payloads.upgrade(some, concerned, name[own], start[own])
        kind[own] = _resolve_strings(some, context, indexed)
        stack[own] = _lift_stacks(some, context.stack_offset)
        if context.shift:
            for payload in some:
                old_payloads.shift_times(payload, context.shift)
        parts.append(Payloads.of(some))
    markers = Markers(
        name=np.array([context.intern(text) for text in texts], np.int32)[name],
        start=start + context.shift,
        end=end + context.shift,
        phase=phase,
        category=table.ints("category"),
        type=kind,
        stack=stack,
        payload=renumber(present),
        payloads=Payloads.join(parts),
        extra=table.unknown_columns(),
    )
    if context.sort or in_order:
        when = np.where(np.isnan(end) | (end == 0), start, end)
        return markers.take(np.argsort(when, kind="stable"))
    return markers


def _payloads(batches: Iterator[list[Any]]) -> Iterator[tuple[Ints, list[Payload]]]:
    """Yield the rows that have a payload, and those payloads."""
    first = 0
    for cells in batches:
        present = bytes(map(operator.is_not, cells, itertools.repeat(None)))
        if payloads := list(itertools.compress(cells, present)):
            yield np.frombuffer(present, np.bool_).nonzero()[0] + first, _as_objects(payloads)
        first += len(cells)


def _as_objects(cells: list[Any]) -> list[Payload]:
    if set(map(type, cells)) <= {dict}:
        return cells
    return [cell if type(cell) is dict else {"value": cell} for cell in cells]


def _read_phases(table: Columns) -> tuple[Floats, Floats, Ints]:
    start, end = table.floats("startTime"), table.floats("endTime")
    if "phase" in table:
        phase = table.ints("phase", Phase.INSTANT)
        check_rows(phase, len(Phase), table.name("phase"), "phases", lowest=0)
    else:
        table.drop("phase")
        phase = np.where(end > start, Phase.INTERVAL, Phase.INSTANT)
    no_start, no_end = ~np.isfinite(start), ~np.isfinite(end)
    if (no_start & no_end).any():
        raise ProfileError(f"row {(no_start & no_end).argmax()} of {table.label} has no time")
    phase = np.where((phase == Phase.INTERVAL) & no_end, Phase.START, phase)
    phase = np.where((phase == Phase.INTERVAL) & no_start, Phase.END, phase)
    start, end = np.where(no_start, end, start), np.where(no_end, start, end)
    # The time that a phase does not use may hold any number.
    start[phase == Phase.END] = np.nan
    end[(phase == Phase.INSTANT) | (phase == Phase.START)] = np.nan
    return start, end, phase


class _TypeRows(dict[Any, int]):
    """The row of each payload's type among the strings; NONE if it is not text."""

    def __init__(self, intern: Callable[[str], int]) -> None:
        self._intern = intern

    def __missing__(self, kind: Any) -> int:
        self[kind] = row = self._intern(kind) if type(kind) is str else NONE
        return row


def _resolve_strings(
    payloads: list[Payload], context: MarkerContext, indexed: dict[Any, list[str]]
) -> Ints:
    """Put text in place of string indexes, and return the row of each payload's type."""
    kinds = list(map(dict.get, payloads, itertools.repeat("type")))
    rows = _TypeRows(context.intern)
    try:
        types = np.fromiter(map(rows.__getitem__, kinds), np.int32, len(kinds))
    except TypeError:  # a list or an object cannot be a key
        kinds = [kind if type(kind) is str else None for kind in kinds]
        types = np.fromiter(map(rows.__getitem__, kinds), np.int32, len(kinds))
    strings = context.strings
    if not indexed.keys().isdisjoint(rows):
        for payload, kind in zip(payloads, kinds, strict=True):
            for key in indexed.get(kind, ()):
                if type(index := whole(payload.get(key))) is int:
                    known = 0 <= index < len(strings)
                    payload[key] = strings[index] if known else f"<missing string {index}>"
    return types


def _lift_stacks(payloads: list[Payload], offset: int) -> Ints:
    stacks = np.full(len(payloads), NONE, np.int64)
    if {"cause", "stack"}.isdisjoint(itertools.chain.from_iterable(payloads)):
        return stacks
    for row in [row for row, p in enumerate(payloads) if "cause" in p or "stack" in p]:
        old_payloads.stack_to_cause(payloads[row])
        cause = payloads[row].get("cause")
        stack = whole(cause.pop("stack", None)) if type(cause) is dict else None
        if stack is None or stack == NONE:
            continue
        if type(stack) is not int or not 0 <= stack < 2**31:
            raise ProfileError(f"index out of range: a marker's stack is {str(stack)[:40]}")
        stacks[row] = stack + offset
    return stacks
