"""Putting the runs of a comparison in one metric, or saying why they cannot be."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from profviewer.analysis.weights.recorded import PREFIX
from profviewer.errors import ProfileError
from profviewer.frozen import frozen
from profviewer.model.metric import BYTES, SAMPLES, WALL_TIME, Metric
from profviewer.model.profile import Profile, Thread
from profviewer.model.tables import Samples


@frozen()
class RunMetrics:
    """What one run measures, after `in_common_metric`."""

    name: str  # the run's, for messages
    defaults: tuple[Metric, ...]  # several only if its threads differ
    all: tuple[Metric, ...]

    @staticmethod
    def of(run: Profile, name: str) -> RunMetrics:
        every = (table.metric for thread in run.threads for table in thread.sampled if len(table))
        return RunMetrics(name, _defaults(run), tuple(dict.fromkeys(every)))

    def under(self, weight: str) -> tuple[Metric, ...]:
        """Return the recorded metrics that a query's weight counts; none for a computed weight."""
        if weight == "samples":
            return self.defaults
        return tuple(metric for metric in self.all if PREFIX + metric.name == weight)


def in_common_metric(runs: Sequence[Profile]) -> list[Profile]:
    """Turn counts of samples into what they stand for, and agree on a default if possible."""
    runs = [_timed_if_possible(_in_amounts(run)) for run in runs]
    # By name, so that the choice does not depend on which side is the base.
    for name in [None, *sorted({metric.name for run in runs for metric in _defaults(run)})]:
        chosen = runs if name is None else [_with_default(run, name) for run in runs]
        if all(itertools.starmap(Metric.agrees, itertools.combinations(_all_defaults(chosen), 2))):
            return chosen
    return runs


def addable(runs: Sequence[Profile]) -> list[Profile]:
    """Let bare counts lie beside times in one profile. `check_comparable` allows only shares."""
    if {metric.unit for metric in _all_defaults(runs)} != {"samples", "ms"}:
        return list(runs)

    def thread(old: Thread) -> Thread:
        return old.replace(samples=old.samples.replace(metric=Metric.of_unit("ms")))

    return [run.replace(threads=tuple(map(thread, run.threads))) for run in runs]


def check_comparable(runs: Sequence[RunMetrics], weight: str, *, shares: bool) -> None:
    """Refuse a weight that does not mean the same in all runs. Shares need no common unit."""
    if weight.startswith(PREFIX) and (lacking := [r for r in runs if not r.under(weight)]):
        has = ", ".join(dict.fromkeys(metric.name for metric in lacking[0].all)) or "no samples"
        raise ProfileError(
            f"{lacking[0].name} has no metric '{weight.removeprefix(PREFIX)}', only: {has}"
        )
    holders = {metric: run.name for run in reversed(runs) for metric in run.under(weight)}
    for one, other in itertools.combinations(reversed(holders), 2):
        may_be_shared = {one.unit, other.unit} == {"samples", "ms"} and one.is_synonym(other)
        if not (one.agrees(other) or (shares and may_be_shared)):
            common = set.intersection(*({metric.name for metric in run.all} for run in runs))
            advice = f" Both have: {', '.join(sorted(common))}; choose with --metric." * bool(
                common
            )
            raise ProfileError(
                f"{holders[one]} measures {_described(one)} and {holders[other]} measures "
                f"{_described(other)}; these cannot be compared."
                + (" --share compares their percentages." if may_be_shared else advice)
            )


def _described(metric: Metric) -> str:
    if metric.unit == "samples":
        return f"{metric.name} with no sampling interval or period"
    name = "time" if (metric.name, metric.unit) == ("samples", "ms") else metric.name
    return name if metric.unit in (name, "events") else f"{name} in {metric.unit}"


def _all_defaults(runs: Sequence[Profile]) -> set[Metric]:
    return {metric for run in runs for metric in _defaults(run)}


def _defaults(run: Profile) -> tuple[Metric, ...]:
    metrics = dict.fromkeys(thread.samples.metric for thread in run.threads if len(thread.samples))
    if not metrics and any(t.js_allocations or t.native_allocations for t in run.threads):
        return (BYTES,)
    return tuple(metrics)


def _in_amounts(run: Profile) -> Profile:
    def converted(table: Samples) -> Samples:
        if run.meta.time_unit == "bytes" and table.metric == SAMPLES:
            return table.replace(metric=BYTES)
        return table.in_amounts(run.meta.interval)

    def thread(old: Thread) -> Thread:
        first, *others = map(converted, old.sampled)
        return old.replace(samples=first, other_metrics=tuple(others))

    return run.replace(threads=tuple(map(thread, run.threads)))


def _timed_if_possible(run: Profile) -> Profile:
    """V8 samples unevenly, so its counts mean less than the times that it also records."""
    is_bare_count = all(metric.unit == "samples" for metric in _defaults(run))
    return _with_default(run, WALL_TIME.name) if is_bare_count else run


def _with_default(run: Profile, name: str) -> Profile:
    """Put the metric of that name first, if the run has it."""
    found = [table for t in run.threads for table in t.other_metrics if table.metric.name == name]
    if not found:
        return run

    def thread(old: Thread) -> Thread:
        first = next((t for t in old.sampled if t.metric.name == name), None)
        others = tuple(table for table in old.sampled if table is not first)
        first = Samples(metric=found[0].metric) if first is None else first
        return old.replace(samples=first, other_metrics=others)

    return run.replace(threads=tuple(map(thread, run.threads)))
