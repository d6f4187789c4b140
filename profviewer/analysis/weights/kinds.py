"""Every kind of weight, and which of them a profile has."""

from __future__ import annotations

from profviewer.analysis.registry import collect
from profviewer.analysis.samples import SampleSet
from profviewer.analysis.weights.base import WeightKind
from profviewer.model.profile import Profile

WEIGHTS: dict[str, WeightKind] = collect(__package__, "sampled", "memory")


def available_weights(profile: Profile, threads: tuple[int, ...]) -> list[str]:
    """Name the kinds that mean something for these threads, the default first."""
    chosen = [profile.threads[index] for index in threads]
    return [name for name, kind in WEIGHTS.items() if kind.offered(profile, chosen)] or ["samples"]


def select_samples(profile: Profile, threads: tuple[int, ...], weight: str) -> SampleSet:
    """Gather the rows. Threads with only allocations are weighted by them even for "samples"."""
    if weight == "samples" and not any(len(profile.threads[index].samples) for index in threads):
        weight = available_weights(profile, threads)[0]
    return WEIGHTS[weight].select(profile, threads)
