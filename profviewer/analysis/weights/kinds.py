"""Every kind of weight, and which of them a profile has."""

from __future__ import annotations

from profviewer.analysis.registry import collect
from profviewer.analysis.samples import SampleSet
from profviewer.analysis.weights.base import WeightKind
from profviewer.analysis.weights.recorded import PREFIX, other_metric_names, recorded_kind
from profviewer.model.profile import Profile

WEIGHTS: dict[str, WeightKind] = collect(__package__, "sampled", "memory")
"""The kinds that any profile may have. A profile's other metrics are kinds too."""


def is_weight(name: str) -> bool:
    return name in WEIGHTS or name.startswith(PREFIX)


def weight_kind(name: str) -> WeightKind:
    return WEIGHTS.get(name) or recorded_kind(name.removeprefix(PREFIX))


def available_weights(profile: Profile, threads: tuple[int, ...]) -> list[str]:
    """Name the kinds that mean something for these threads, the default first."""
    chosen = [profile.threads[index] for index in threads]
    default, *rest = [name for name, kind in WEIGHTS.items() if kind.offered(profile, chosen)] or [
        "samples"
    ]
    return [default, *(PREFIX + name for name in other_metric_names(chosen)), *rest]


def select_samples(profile: Profile, threads: tuple[int, ...], weight: str) -> SampleSet:
    """Gather the rows. Threads with only allocations are weighted by them even for "samples"."""
    if weight == "samples" and not any(len(profile.threads[index].samples) for index in threads):
        weight = available_weights(profile, threads)[0]
    rows = weight_kind(weight).select(profile, threads)
    # A kind that is computed from the recorded weights goes by its own name.
    is_computed = weight in WEIGHTS and weight != "samples"
    return rows.replace(metric=rows.metric.replace(name=weight)) if is_computed else rows


def weight_titles(profile: Profile, threads: tuple[int, ...]) -> dict[str, str]:
    """Title the kinds to choose among. A metric that only other threads have is one of them."""
    offered = available_weights(profile, threads)
    offered += [PREFIX + name for name in other_metric_names(profile.threads)]
    titles = {weight: weight_kind(weight).title for weight in offered}
    if "samples" in titles and (name := default_metric_name(profile, threads)) != "samples":
        titles["samples"] = name
    return titles


def default_metric_name(profile: Profile, threads: tuple[int, ...]) -> str:
    tables = [profile.threads[index].samples for index in threads]
    names = {table.metric.name for table in [*filter(len, tables)] or tables}
    return names.pop() if len(names) == 1 else "samples"


def metrics_of(profile: Profile, threads: tuple[int, ...]) -> dict[str, str]:
    """Return the kind of weight that each metric's name stands for, the default first."""
    found: dict[str, str] = {}
    for weight in available_weights(profile, threads):
        tables = [profile.threads[i].samples for i in threads] if weight == "samples" else []
        names = [table.metric.name for table in [*filter(len, tables)] or tables[:1]]
        for name in names or [weight.removeprefix(PREFIX)]:
            found.setdefault(name, weight if len({*names}) < 2 else PREFIX + name)
    return found
