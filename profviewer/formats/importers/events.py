"""perf's events: their names, the one to show first, and each thread's table of each."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from profviewer.formats.importers import values
from profviewer.model.table import Ints
from profviewer.model.tables import Samples
from profviewer.system.patterns import lazy_pattern

CLOCKS = ("cpu-clock", "task-clock")
"""The events that count nanoseconds."""
UNNAMED = "samples"

_CPU_EVENTS = ("cycles", "cpu-cycles", *CLOCKS)
_MODIFIERS = lazy_pattern(r"(?::|(?<=/))[ukhIGHpPSDWebR]{1,12}$")  # such as :u, for user space only
# A CPU with two kinds of core records one event under two names.
_OF_A_CORE = lazy_pattern(
    r"(?:cpu_core|cpu_atom|armv\d\w*|apple_\w+)/([^/]+)/.*|cpu/([\w.-]+)(?:,(?!\w*mask|edge|inv)"
    r"[\w=-]+)*/"
)
# These terms say how an event is sampled, not which one it is.
_SAMPLING_TERMS = lazy_pattern(
    r"(?<=\w)/(?:(?:period|freq|call-graph|stack-size|max-stack|time)=\w+,?)*/$"
)


class ThreadTables(NamedTuple):
    """One thread's share of a recording."""

    last_row: int  # of the chosen event if the thread has it, else of any
    samples: Samples
    other_metrics: tuple[Samples, ...]


def event_name(text: str | None) -> str:
    """Return an event's name without its modifiers."""
    name = _MODIFIERS.sub("", text or UNNAMED)
    core = _OF_A_CORE.fullmatch(name)
    return _MODIFIERS.sub("", core[1] or core[2]) if core else _SAMPLING_TERMS.sub("", name)


def distinct_names(texts: Sequence[str | None], counts: Ints) -> list[str]:
    """Name events, given their numbers of samples.

    One that counts again what another does keeps its modifiers. A lone sample shows nothing.
    """
    names: dict[str | None, str] = {}
    covered: dict[str, set[str]] = {}
    for text in dict.fromkeys(text for text, n in zip(texts, counts, strict=True) if n > 1):
        modifiers = _MODIFIERS.search(text or "")
        rings = set(modifiers[0] if modifiers else "") & {"u", "k"} or {"u", "k"}
        seen = covered.setdefault(_MODIFIERS.sub("", text or ""), set())
        name = event_name(text)
        again = text if text != name else f"{name}:uk"
        names[text] = str(again) if rings & seen else name
        seen |= rings
    return [names.get(text) or event_name(text) for text in texts]


def is_clock(name: str) -> bool:
    return _base(name) in CLOCKS


def default_event(names: Sequence[str], event: Ints) -> int:
    """Prefer an event that measures CPU time, and then the one with the most samples."""
    counts = np.bincount(event, minlength=len(names))
    return max(range(len(names)), key=lambda i: (_base(names[i]) in _CPU_EVENTS, counts[i]))


def by_thread(
    tables: Sequence[Samples], chosen: int, event: Ints, thread: Ints
) -> Iterator[ThreadTables]:
    """Share out each event's table. `event` and `thread` have a row per sample of any event.

    Threads come in order of appearance, those without the chosen event last.
    """
    in_table = np.empty(len(event), np.int64)
    for rows in values.rows_by_key(event):
        in_table[rows] = np.arange(len(rows))
    order = np.argsort(event != chosen, kind="stable")
    for found in values.rows_by_key(thread[order]):
        rows = order[found]
        own = {event.item(rows[at[0]]): rows[at] for at in values.rows_by_key(event[rows])}
        yield ThreadTables(
            own.get(chosen, rows).item(-1),
            tables[chosen].take(in_table[own.pop(chosen, rows[:0])]),
            tuple(tables[index].take(in_table[own[index]]) for index in sorted(own)),
        )


def _base(name: str) -> str:
    return re.split("[:/]", name)[0]
