"""The profile's time span, and which threads to show and select on opening."""

from __future__ import annotations

import re

import numpy as np

from profviewer.analysis.query import TimeRange
from profviewer.analysis.samples import addable_groups
from profviewer.frozen import frozen
from profviewer.model.categories import idle_category, stack_categories
from profviewer.model.profile import Profile, Thread
from profviewer.model.table import NONE, follow
from profviewer.model.tables import Samples

_MEDIA = ("Audio", "Media", "GraphRunner", "WebrtcWorker")
_MEDIA_BOOST = 40
_MOST_VISIBLE = 15
_LEAST_SHARE = 0.05
_IDLE_SHARE = 0.02  # of its life


@frozen()
class ThreadChoice:
    """The threads that a profile opens with: how they are grouped, shown and selected."""

    processes: tuple[tuple[int, ...], ...]  # all threads in display order, main thread first
    visible: tuple[int, ...]
    selected: tuple[int, ...]  # by the text commands
    idle: frozenset[int] = frozenset()
    opens_on_all: bool = False  # the window selects every thread instead


def cpu_per_ms(profile: Profile) -> float:
    """Return the CPU delta of one fully busy millisecond."""
    unit = profile.meta.cpu_unit
    if unit != "variable CPU cycles":
        return {"µs": 1e3, "μs": 1e3, "us": 1e3, "ns": 1e6}.get(unit or "", 1.0)
    highest = 0.0
    for thread in profile.threads:
        if (cpu := thread.samples.cpu) is not None:
            gaps = np.diff(thread.samples.time)
            known = (gaps > 0) & np.isfinite(cpu[1:])
            highest = max(highest, float((cpu[1:][known] / gaps[known]).max(initial=0)))
    return highest or 1.0


def has_cpu(profile: Profile, thread: Thread) -> bool:
    return thread.samples.cpu is not None and profile.meta.cpu_unit is not None


def thread_scores(profile: Profile) -> list[float]:
    """Return each thread's busy time in milliseconds."""
    reference, idle = cpu_per_ms(profile), idle_category(profile)
    needs_idle = idle != NONE and not all(has_cpu(profile, t) for t in profile.threads)
    categories = stack_categories(profile) if needs_idle else None
    scores = []
    for thread in profile.threads:
        samples = thread.samples
        if samples.cpu is not None and has_cpu(profile, thread):
            scores.append(float(samples.cpu.sum(where=~np.isnan(samples.cpu))) / reference)
            continue
        busy = samples.stack >= 0
        if categories is not None:
            busy &= follow(categories, samples.stack) != idle
        weight = busy.sum() if samples.weight is None else np.abs(samples.weight[busy]).sum()
        scores.append(float(weight) * (samples.unit != "samples" or profile.meta.interval or 1))
    return scores


def marker_threads(profile: Profile) -> tuple[int, ...]:
    """Choose the threads whose markers are listed. Weights made from spans have no say."""
    if profile.format == "chrome-trace":
        threads = (
            t.replace(samples=Samples()) if t.samples.unit == "ms" else t for t in profile.threads
        )
        profile = profile.replace(threads=tuple(threads))
    return choose_threads(profile).selected


def choose_threads(profile: Profile) -> ThreadChoice:
    threads, scores = profile.threads, thread_scores(profile)
    boosted = [
        score * (_MEDIA_BOOST if thread.name.startswith(_MEDIA) else 1)
        for thread, score in zip(threads, scores, strict=True)
    ]
    processes = _processes(profile, boosted)
    visible = set(
        _existing(profile, profile.meta.visible_threads) or _busy(threads, scores, boosted)
    )
    selected = _existing(profile, profile.meta.selected_threads)
    if len(selected) > 1:  # unlike files may have been merged
        selected = addable_groups(profile, selected)[0]
    if visible and not selected:
        tabs = [
            i for i in visible if (threads[i].name, threads[i].process_type) == ("GeckoMain", "tab")
        ]

        def rank(i: int) -> tuple[bool, float, bool, int]:
            last = threads[i].name in ("Compositor", "Renderer")
            return last, -boosted[i], not len(threads[i].samples), i

        selected = (min(tabs or visible, key=rank),)
    opens_on_all = _opens_on_all(profile)
    # The track of their sum stands for all of them.
    visible.update(() if opens_on_all and len(selected) > 1 else selected)
    visible.update(p[0] for p in processes if threads[p[0]].is_main and not visible.isdisjoint(p))
    # A native recorder may not say when a thread began and ended, so its samples have to.
    whole = None if opens_on_all else profile.full_range()
    idle = frozenset(i for i, t in enumerate(threads) if _is_idle(profile, t, scores[i], whole))
    return ThreadChoice(processes, tuple(sorted(visible)), selected, idle, opens_on_all)


def _is_idle(profile: Profile, thread: Thread, score: float, whole: TimeRange | None) -> bool:
    """A short thread is not idle: a compiler that lives for three samples is busy in all three."""
    samples = thread.samples
    if not score:
        return not any(len(table) for table in thread.weighted()[1:])
    is_time = has_cpu(profile, thread) or samples.metric.period_unit == "ms"
    start, end = whole or (samples.time.item(0), samples.time.item(-1))
    life = min(end, end if thread.end is None else thread.end) - max(start, thread.start)
    return is_time and score < _IDLE_SHARE * life


def _opens_on_all(profile: Profile) -> bool:
    """Tell a native recording, whose threads are parts of one job, from a browser's."""
    threads, meta = profile.threads, profile.meta
    chosen = len(_existing(profile, meta.selected_threads))
    if len(threads) < 2 or chosen not in (0, len(threads)) or meta.visible_threads:
        return False
    if len({thread.samples.unit for thread in threads if len(thread.samples)}) != 1:
        return False
    if profile.is_from_perf or profile.format == "jfr":
        return True
    is_firefox = any(thread.name == "GeckoMain" for thread in threads)
    return profile.format == "processed" and bool(profile.libs) and not is_firefox


def _existing(profile: Profile, chosen: tuple[int, ...] | None) -> tuple[int, ...]:
    return tuple(sorted({i for i in chosen or () if 0 <= i < len(profile.threads)}))


def _is_essential(thread: Thread) -> bool:
    parent = thread.process_type == "default" and thread.process_name in ("", "Parent Process")
    return thread.name == "GeckoMain" and (parent or thread.process_type == "gpu")


def _busy(threads: tuple[Thread, ...], scores: list[float], boosted: list[float]) -> list[int]:
    def rank(i: int) -> tuple[bool, float, bool]:
        return not _is_essential(threads[i]), -boosted[i], not len(threads[i].samples)

    least = _LEAST_SHARE * max(scores, default=0)
    return [
        i
        for i in sorted(range(len(threads)), key=rank)[:_MOST_VISIBLE]
        if _is_essential(threads[i]) or boosted[i] > scores[i] or scores[i] >= least
    ]


def _processes(profile: Profile, boosted: list[float]) -> tuple[tuple[int, ...], ...]:
    threads, keep_order = profile.threads, profile.meta.keep_thread_order

    def place(i: int) -> tuple[object, ...]:
        parts = re.split("([0-9]+)", threads[i].name.lower())
        natural = [part.zfill(20) if at % 2 else part for at, part in enumerate(parts)]
        return (not threads[i].is_main, *(() if keep_order else (natural, threads[i].start)))

    by_pid: dict[str, list[int]] = {}
    for index, thread in enumerate(threads):
        by_pid.setdefault(thread.pid, []).append(index)
    processes = [tuple(sorted(members, key=place)) for members in by_pid.values()]
    if not keep_order:
        processes.sort(key=lambda p: (threads[p[0]].process_type != "default", -boosted[p[0]]))
    return tuple(processes)
