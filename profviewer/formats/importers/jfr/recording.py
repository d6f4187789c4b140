"""Makes a profile of a recording's samples, with a metric for each kind."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.importers import events, notes, values, weights
from profviewer.formats.importers.jfr.chunks import JfrChunk, whole_chunks
from profviewer.formats.importers.jfr.encoding import field_of
from profviewer.formats.importers.jfr.methods import CATEGORIES, TRUNCATED, ChunkStacks
from profviewer.formats.options import ReadOptions
from profviewer.model.builder import Interner, ProfileBuilder
from profviewer.model.metric import Metric
from profviewer.model.profile import LINES_NOTE, Meta, Profile, Thread
from profviewer.model.table import Floats, Ints
from profviewer.model.tables import Samples
from profviewer.system.progress import Progress

# Each event's metric, its unit, and the field that has its weight. The first found is the default.
_EVENTS = {
    "jdk.ExecutionSample": ("samples", "samples", None),
    "jdk.CPUTimeSample": ("cpu-time", "ms", "samplingPeriod"),
    "jdk.NativeMethodSample": ("native", "samples", None),
    "jdk.ObjectAllocationSample": ("allocated", "bytes", "weight"),
    "jdk.ObjectAllocationInNewTLAB": ("allocated-tlab", "bytes", "tlabSize"),
    "jdk.ObjectAllocationOutsideTLAB": ("allocated-tlab", "bytes", "allocationSize"),
}
_UNITS = {name: unit for name, unit, _ in _EVENTS.values()}
_SETTING, _JVM = "jdk.ActiveSetting", "jdk.JVMInformation"
_PERIOD = re.compile(r"(\d{1,12}) ?(ns|us|ms|s)")
_EXACT_LINES = "-XX:+DebugNonSafepoints"
_SAFEPOINT_LINES = (
    "Compiled Java has lines only at safepoints, so a loop's samples may lie on its first line. "
    f"Record with -XX:+UnlockDiagnosticVMOptions {_EXACT_LINES}."
)
_VIRTUAL = ("Virtual threads", 0)


def read(data: bytes, options: ReadOptions, progress: Progress) -> Profile:
    found, chunk, end = _Found(), None, 0
    for at, header in whole_chunks(data):
        progress("Reading events", at / len(data))
        end = at + header.size
        chunk = JfrChunk(data[at:end], header, {*_EVENTS, _SETTING, _JVM}, chunk)
        found.add(chunk)
    if chunk is None:
        raise ProfileError(
            "this JFR recording is cut short or still being written. "
            "`jcmd PID JFR.dump filename=out.jfr` saves a running one."
        )
    if not found.rows:
        raise ProfileError(
            "this JFR recording has no samples. Record for longer, with "
            "-XX:StartFlightRecording=settings=profile,filename=out.jfr."
        )
    if end < len(data):
        found.warnings.append(f"The last {len(data) - end:,} bytes are no whole chunk: left out.")
    return found.profile(options.sample_type)


class _Found:
    """What the chunks so far have held."""

    def __init__(self) -> None:
        self.rows: dict[str, list[tuple[float, int, int, int]]] = defaultdict(list)
        """By metric: time, thread, stack and weight."""
        self.warnings: list[str] = []
        self._builder = ProfileBuilder(CATEGORIES)
        self._threads: Interner[tuple[str, int]] = Interner()
        self._periods: dict[str, list[tuple[float, float]]] = defaultdict(list)  # from when
        self._zero: int | None = None
        self._truncated = 0
        self._pid = "0"
        self._facts = {LINES_NOTE: _SAFEPOINT_LINES}

    def add(self, chunk: JfrChunk) -> None:
        zero = self._zero = chunk.header.start_nanos if self._zero is None else self._zero
        stacks, threads = ChunkStacks(self._builder, chunk), dict[int, int]()
        for name, (metric, _, weight) in _EVENTS.items():
            for event in chunk.events[name]:
                key = field_of(event, "eventThread" if weight else "sampledThread", int)
                if key not in threads:
                    threads[key] = self._threads[_thread(chunk, chunk.constant("Thread", key))]
                stack, is_cut = stacks.of(event)
                self._truncated += is_cut
                amount = field_of(event, weight, int) if weight else 1
                self.rows[metric].append(
                    (chunk.milliseconds(event, zero), threads[key], stack, amount)
                )
        for event in chunk.events[_SETTING]:
            name = chunk.type_names.get(field_of(event, "id", int), "")
            if name in _EVENTS and (period := _period(chunk, event)):
                self._periods[_EVENTS[name][0]].append((chunk.milliseconds(event, zero), period))
        for event in chunk.events[_JVM]:
            self._facts["arguments"] = chunk.text(event, "javaArguments")
            if _EXACT_LINES in chunk.text(event, "jvmArguments"):
                self._facts.pop(LINES_NOTE, None)
            self._pid = str(event["pid"]) if isinstance(event.get("pid"), int) else self._pid

    def profile(self, sample_type: str | None) -> Profile:
        names = [name for name in _UNITS if name in self.rows]
        chosen = notes.choose_sample_type(names, sample_type, 0)
        columns = [np.array(self.rows[name], np.float64).T for name in names]
        tables = [self._table(name, *each) for name, each in zip(names, columns, strict=True)]
        thread = np.concatenate([each[1] for each in columns]).astype(np.int32)
        event = np.repeat(np.arange(len(names)), [*map(len, tables)])
        identities, threads = list(self._threads), []
        for last_row, samples, others in events.by_thread(tables, chosen, event, thread):
            name, tid = identities[thread.item(last_row)]
            threads.append(
                Thread(
                    name=name,
                    pid=self._pid,
                    tid=tid,
                    is_main=name == "main",
                    samples=samples,
                    other_metrics=others,
                )
            )
        if self._truncated:
            self.warnings.append(
                f"{self._truncated:,} of {len(thread):,} stacks lost their roots, and are under "
                f"{TRUNCATED}. Record with -XX:FlightRecorderOptions:stackdepth=2048."
            )
        meta = Meta(
            product="Java Flight Recorder",
            interval=tables[chosen].metric.period or 1.0,
            start_time=(self._zero or 0) / 1e6,
            selected_threads=tuple(range(len(threads))),
            extra=self._facts | notes.sample_type_meta(names, chosen),
        )
        return self._builder.build(
            format="jfr", meta=meta, threads=tuple(threads), warnings=tuple(self.warnings)
        )

    def _table(
        self, name: str, time: Floats, thread: Floats, stack: Any, amount: Floats
    ) -> Samples:
        table, unit = Samples(time=time, stack=stack.astype(np.int32)), _UNITS[name]
        if unit == "samples":
            period = self._period_at(name, time, thread.astype(np.int32))
            if (period == period[0]).all():
                return table.replace(metric=Metric(name, unit, period.item(0)))
            return table.replace(weight=period, metric=Metric(name, "ms"))
        weight = amount / 1e6 if unit == "ms" else amount
        return table.replace(weight=weight, metric=Metric(name, unit, period_unit=unit))

    def _period_at(self, name: str, time: Floats, thread: Ints) -> Floats:
        if stated := sorted(self._periods[name]):
            since, period = np.array(stated).T
            return period[np.maximum(since.searchsorted(time, side="right") - 1, 0)]
        # The sampler sleeps for whole milliseconds, and is often late but seldom early.
        gaps = np.concatenate([np.diff(np.sort(time[rows])) for rows in values.rows_by_key(thread)])
        guess = max(round(np.quantile(gaps, 0.25)), 1) if len(gaps) else 20
        self.warnings.append(
            f"The recording does not state the period of its metric '{name}', since "
            f"{_SETTING} was off. It is taken to be {guess:,} ms, from the samples' times."
        )
        return np.full(len(time), float(guess))


def _thread(chunk: JfrChunk, thread: Any) -> tuple[str, int]:
    """Return a name and an id. There may be millions of virtual threads, so they count as one."""
    if thread is None:
        return "(unknown thread)", 0
    name, tid = chunk.text(thread, "javaName"), field_of(thread, "osThreadId", int) % 2**53
    return _VIRTUAL if thread.get("virtual") else (name or chunk.text(thread, "osName"), tid)


def _period(chunk: JfrChunk, setting: Any) -> float | None:
    """async-profiler calls it `interval`, and gives bare nanoseconds."""
    name, value = chunk.text(setting, "name"), chunk.text(setting, "value")
    found = _PERIOD.fullmatch(value + "ns" * (name == "interval"))
    if name not in ("period", "interval") or not found:
        return None
    return weights.in_our_unit(np.array([float(found[1])]), found[2])[0].item()
