"""The weights of samples: as recorded, by CPU time, and by the time until the next sample."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from profviewer.analysis.samples import SampleSet
from profviewer.analysis.threads import cpu_per_ms, has_cpu
from profviewer.analysis.weights.base import WeightKind
from profviewer.model.metric import Metric
from profviewer.model.profile import Profile, Thread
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
    # These recorders sample a thread only while it runs, so a gap is time off the CPU.
    only_running = profile.format.startswith(("perf", "simpleperf"))

    def weighed(samples: Samples) -> Samples:
        weight, gap = np.full(len(samples), interval, np.float64), np.diff(samples.time)
        if samples.cpu is not None and profile.meta.cpu_unit:
            ran = np.maximum(samples.cpu[1:] / per_ms, interval)
            weight[:-1] = np.where(gap > _LATE * ran, ran, gap)
        elif not only_running:
            weight[:-1] = gap
        return samples.replace(weight=weight, metric=_TIME)

    return SampleSet.join(profile, {i: weighed(profile.threads[i].samples) for i in threads})


def _has_samples(_: Profile, threads: Sequence[Thread]) -> bool:
    return any(len(thread.samples) for thread in threads)


def _has_cpu_time(profile: Profile, threads: Sequence[Thread]) -> bool:
    return any(has_cpu(profile, thread) for thread in threads if len(thread.samples))


def _is_unweighted(_: Profile, threads: Sequence[Thread]) -> bool:
    tables = [thread.samples for thread in threads if len(thread.samples)]
    return bool(tables) and all(
        table.unit == "samples" and (table.weight is None or (table.weight == 1).all())
        for table in tables
    )


KINDS = (
    WeightKind("samples", "Samples", _has_samples, _recorded),
    WeightKind("cpu", "CPU time", _has_cpu_time, _cpu_time),
    WeightKind("traced", "Traced time", _is_unweighted, _traced_time),
)
