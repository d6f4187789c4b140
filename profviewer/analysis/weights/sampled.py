"""The weights of samples: as recorded, by CPU time, and by the time until the next sample."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from profviewer.analysis.axis import is_timed
from profviewer.analysis.samples import SampleSet
from profviewer.analysis.threads import cpu_per_ms, has_cpu
from profviewer.analysis.weights.base import WeightKind
from profviewer.model.metric import Metric
from profviewer.model.profile import Profile, Thread
from profviewer.model.table import Floats
from profviewer.model.tables import Samples

_LATE = 1.5  # a sample that comes this much later than its CPU time explains follows a wait
_TIME = Metric.of_unit("ms")


def _recorded(profile: Profile, threads: tuple[int, ...]) -> SampleSet:
    return SampleSet.join(profile, {index: profile.threads[index].samples for index in threads})


def _cpu_time(profile: Profile, threads: tuple[int, ...]) -> SampleSet:
    per_ms = cpu_per_ms(profile)

    def weighed(samples: Samples) -> Samples:
        weight = np.zeros(len(samples))
        if samples.cpu is not None:
            # The first delta covers time before the recording.
            weight[1:] = np.nan_to_num(samples.cpu[1:], posinf=0, neginf=0) / per_ms
        return samples.replace(weight=weight, metric=_TIME)

    return SampleSet.join(profile, {i: weighed(profile.threads[i].samples) for i in threads})


def _traced_time(profile: Profile, threads: tuple[int, ...]) -> SampleSet:
    interval, per_ms = profile.meta.interval, cpu_per_ms(profile)

    def weighed(samples: Samples) -> Samples:
        weight, gap = np.full(len(samples), interval, np.float64), np.diff(samples.time)
        if samples.cpu is not None and profile.meta.cpu_unit:
            ran = np.maximum(samples.cpu[1:] / per_ms, interval)
            weight[:-1] = np.where(gap > _LATE * ran, ran, gap)
        elif not profile.is_from_perf:  # it samples only a running thread, so its gaps are waits
            weight[:-1] = gap
        return samples.replace(weight=weight, metric=_TIME)

    return SampleSet.join(profile, {i: weighed(profile.threads[i].samples) for i in threads})


def running_times(profile: Profile, traced: SampleSet) -> Floats | None:
    """Return each sample's traced time on the CPU; None if the file does not show the waits.

    Firefox samples a sleeping thread too, so there a wait leaves no gap.
    """
    if profile.is_from_perf:
        return traced.weight
    per_ms, times = cpu_per_ms(profile), traced.weight.copy()
    for index in traced.threads:
        thread, own = profile.threads[index], times[traced.rows_of(index)]
        if (cpu := thread.samples.cpu) is not None and has_cpu(profile, thread):
            # The last sample is taken to be as busy as the time before it.
            ran = np.append(cpu[1:], cpu[-1:]) / per_ms
            # Firefox's first samples have no CPU time, and may lie far apart.
            np.minimum(own, np.where(np.isnan(ran), profile.meta.interval, ran), out=own)
        elif len(own):
            return None
    return times


def _is_clocked(profile: Profile, metric: Metric) -> bool:
    """Tell whether a timer took the samples. Those of page faults stand for no time."""
    if metric.period_unit:
        return metric.period_unit == "ms"
    return metric.name == "samples" and is_timed(profile) and not profile.is_from_perf


def _has_samples(_: Profile, threads: Sequence[Thread]) -> bool:
    return any(len(thread.samples) for thread in threads)


def _has_cpu_time(profile: Profile, threads: Sequence[Thread]) -> bool:
    return any(has_cpu(profile, thread) for thread in threads if len(thread.samples))


def _is_unweighted(profile: Profile, threads: Sequence[Thread]) -> bool:
    tables = [thread.samples for thread in threads if len(thread.samples)]
    return bool(tables) and all(
        table.unit == "samples"
        and _is_clocked(profile, table.metric)
        and (table.weight is None or (table.weight == 1).all())
        for table in tables
    )


KINDS = (
    WeightKind("samples", "Samples", _has_samples, _recorded),
    WeightKind("cpu", "CPU time", _has_cpu_time, _cpu_time),
    WeightKind("traced", "Traced time", _is_unweighted, _traced_time),
)
