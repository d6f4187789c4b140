"""Reads a perf.data. Each event is a metric, and a sample weighs its period."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from profviewer.formats.importers import events, notes, values, weights
from profviewer.formats.importers.perf_data import description, threads, waiting
from profviewer.formats.importers.perf_data.attributes import Has
from profviewer.formats.importers.perf_data.counters import with_members
from profviewer.formats.importers.perf_data.fields import Data
from profviewer.formats.importers.perf_data.frames import CATEGORIES, FrameMaker
from profviewer.formats.importers.perf_data.header import read_header
from profviewer.formats.importers.perf_data.images import Images
from profviewer.formats.importers.perf_data.machine import arch_of
from profviewer.formats.importers.perf_data.no_files import NoFiles
from profviewer.formats.importers.perf_data.records import blocks
from profviewer.formats.importers.perf_data.samples import RawSamples, joined, taken
from profviewer.formats.importers.perf_data.scan import Scan, scan
from profviewer.formats.importers.perf_data.spaces import spaces_of
from profviewer.formats.importers.perf_data.stacks import read_stacks
from profviewer.formats.importers.perf_data.tasks import Tasks
from profviewer.formats.importers.perf_data.unwind import needs_unwinding, unwind
from profviewer.formats.options import ReadOptions
from profviewer.model.builder import ProfileBuilder
from profviewer.model.profile import Meta, Profile, Thread
from profviewer.model.table import Floats, Ints, median
from profviewer.system.progress import Progress


def read(data: Data, options: ReadOptions, progress: Progress) -> Profile:
    header = read_header(data)
    records = functools.partial(blocks, data, header, options.max_unpacked_bytes, progress)
    found = scan(header, records("Reading samples"))
    found.side_band.changes.sort(key=lambda change: change.time)
    arch, warnings = arch_of(found), list(description.file_warnings(found))
    images = Images(found, spaces_of(found.side_band.changes), options.code_files or NoFiles)
    samples = found.samples
    if any(needs_unwinding(event, arch) for event in header.events.all):
        # A mapping may be recorded after the samples in it, so this takes a second pass.
        chain, outcome = unwind(found, records("Unwinding stacks"), images, arch)
        samples = samples._replace(chain=chain)
        warnings += description.unwind_warnings(outcome, images)
    builder = ProfileBuilder(CATEGORIES)
    wait_frames = waiting.wait_frames(builder) if found.side_band.switches else None
    maker = FrameMaker(builder, images, arch, found.side_band.kernel_code)
    profile, stack = read_stacks(samples, found.chains, images, maker, progress)
    warnings += description.identity_warnings(images)
    warnings += _naming_warnings(maker, images, profile.stacks.frame[stack])
    # From here on, `chain` is a row of the stacks.
    samples = samples._replace(chain=stack)
    if found.readings is not None:
        samples = with_members(samples, found.readings, header.events)
    samples = taken(samples, np.argsort(samples.time, kind="stable"))
    profile = _with_threads(profile, found, samples, wait_frames, options.sample_type)
    extra = {**description.meta_keys(header, arch), **profile.meta.extra}
    return profile.replace(
        meta=profile.meta.replace(extra=extra), warnings=(*warnings, *profile.warnings)
    )


def _naming_warnings(maker: FrameMaker, images: Images, leaves: Ints) -> Iterator[str]:
    if maker.kernel_problem:
        yield f"The kernel's functions are gathered as [kernel]: {maker.kernel_problem}."
    if count := np.count_nonzero(np.isin(leaves, list(maker.unnamed_generated))):
        why = next(iter(images.jit_problems), "")
        if why or 100 * count > len(leaves):
            yield (
                f"{count:,} of {len(leaves):,} samples are in generated code that has no name: "
                f"{why or 'the jitdump or perf map does not list it'}."
            )


def _with_threads(
    profile: Profile, found: Scan, samples: RawSamples, wait_frames: Ints | None, wanted: str | None
) -> Profile:
    recorded = found.header.events.all
    names, metric = threads.metric_names(recorded, samples.event)
    asked = wanted if wanted in names else wanted and events.event_name(wanted)
    chosen = notes.choose_sample_type(names, asked, events.default_event(names, metric))
    switches = joined(found.side_band.switches) if found.side_band.switches else None
    start, end = _span(samples.time, *([switches.time] if switches else []))
    is_timed = any(event.has(Has.TIME) for event in recorded)
    clock = threads.Clock(start, 1e6 if is_timed else 1.0)
    time = clock(samples.time.clip(max=end))
    rows = threads.rows_of_metrics(metric, len(names))
    tables = [
        weights.by_period(name, time[own], samples.chain[own], samples.period[own])
        for name, own in zip(names, rows, strict=True)
    ]
    tasks = Tasks(found.side_band.changes)
    thread = tasks.find(samples.pid, samples.tid, samples.time)
    stacks, waited = profile.stacks, {}
    if switches is not None and wait_frames is not None and is_timed:
        last_sample = np.zeros(len(tasks.all), np.int64)
        last_sample[thread] = samples.time
        waits = waiting.waits_of(switches, tasks, last_sample, end)
        is_switch = np.array([name in waiting.SWITCH_EVENTS for name in names])[metric]
        at_switches = thread[is_switch], samples.time[is_switch], samples.chain[is_switch]
        stacks, stack = waiting.wait_stacks(waits, at_switches, stacks, wait_frames)
        waited = threads.waiting_tables(waits, stack, clock)
    shares = threads.shares_of(tables, chosen, metric, thread)
    made = threads.make_threads(tasks.all, shares, waited, tables[chosen].take(metric[:0]), clock)
    interval = _interval(names[chosen], samples.period[rows[chosen]], made)
    zero = found.header.features.clock_zero
    meta = Meta(
        product=_program(made),
        interval=interval,
        start_time=(zero + start) / 1e6 if zero else 0.0,
        recorded_range=(0.0, (end - start) / clock.per_ms * (1 + 1e-12) + interval),
        symbolicated=False,
        selected_threads=tuple(range(len(made))) or None,
        # Without a time of day, the time since boot still shows which runs were interleaved.
        extra=notes.sample_type_meta(names, chosen)
        | ({} if zero else {"profviewerUptime": start / 1e6}),
    )
    warnings = notes.other_events(names, chosen, wanted)
    return profile.replace(
        format="perf-data", meta=meta, stacks=stacks, threads=made, warnings=warnings
    )


def _span(*times: Ints) -> tuple[int, int]:
    """`perf record --off-cpu` gives its totals times beyond all others, which do not count."""
    real = np.concatenate([each[each < 2**63 - 1] for each in times])
    return (real.min().item(), real.max().item()) if len(real) else (0, 0)


def _interval(event: str, period: Floats, made: Sequence[Thread]) -> float:
    stated = period[period > 0]
    if events.is_clock(event) and len(stated):
        return median(stated) / 1e6
    return values.typical_gap([thread.samples.time for thread in made])


def _program(made: Sequence[Thread]) -> str:
    busiest = max(made, key=lambda thread: len(thread.samples), default=None)
    return (busiest and busiest.process_name) or "perf"
