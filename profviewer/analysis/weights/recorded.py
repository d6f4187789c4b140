"""The metrics that a file records beside its default one: more perf events, or pprof's types."""

from __future__ import annotations

from collections.abc import Sequence

from profviewer.analysis.samples import SampleSet
from profviewer.analysis.weights.base import WeightKind
from profviewer.errors import ProfileError
from profviewer.model.profile import Profile, Thread
from profviewer.model.tables import Samples

PREFIX = "metric:"
"""Starts the name of such a kind, since a file may call a metric `samples` or `cpu`."""


def other_metric_names(threads: Sequence[Thread]) -> list[str]:
    tables = (table for thread in threads for table in thread.other_metrics)
    return list(dict.fromkeys(table.metric.name for table in tables))


def recorded_kind(name: str) -> WeightKind:
    def select(profile: Profile, threads: tuple[int, ...]) -> SampleSet:
        tables = {
            index: table
            for index, thread in enumerate(profile.threads)
            for table in reversed(thread.sampled)
            if table.metric.name == name
        }
        if not tables:
            raise ProfileError(f"it has no metric '{name}'")
        empty = Samples(metric=next(iter(tables.values())).metric)
        rows = SampleSet.join(profile, {index: tables.get(index, empty) for index in threads})
        return rows.replace(of_samples=False, in_recorded_range=False)

    return WeightKind(PREFIX + name, name, lambda _, ts: name in other_metric_names(ts), select)
