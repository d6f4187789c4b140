"""What keeps two sides from being judged: a run without samples, periods or symbols."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from profviewer.diff.match.names import lacks_symbol
from profviewer.diff.match.scripts import Unpaired
from profviewer.diff.stats.costs import sum_rows
from profviewer.frozen import frozen
from profviewer.model.metric import Metric
from profviewer.model.profile import Profile
from profviewer.model.table import NONE, Bools, Floats

_NOTABLE_SHARE = 0.02
_NO_EVENT = ("samples", "wall")
_ABSENT = 0.1  # of the other run's share: a few addresses lie outside every symbol


@frozen(eq=False)
class Obstacle:
    """Why some functions get no verdict."""

    cause: str  # a sentence
    funcs: Bools


def empty_runs(by_func: Floats, has_samples: Sequence[bool], runs: Sequence[str]) -> list[Obstacle]:
    """`by_func` has a row a function and a column a run, and `runs` names the columns."""
    empty = [name for name, has in zip(runs, has_samples, strict=True) if not has]
    cause = f"{', '.join(dict.fromkeys(empty))} has no samples."
    return [Obstacle(cause, np.ones(len(by_func), np.bool_))] if empty else []


def unknown_periods(by_func: Floats, metrics: Sequence[Metric]) -> list[Obstacle]:
    """perf samples an event at a period of its own choosing, but takes each hit of a tracepoint."""
    counts = (metric.name for metric in metrics if metric.unit == "samples")
    event = next((name for name in counts if name not in _NO_EVENT and ":" not in name), None)
    cause = (
        f"The files count samples of {event} without their periods, which may differ. "
        "Compare the perf.data files, or `perf script` text with the period field."
    )
    return [Obstacle(cause, np.ones(len(by_func), np.bool_))] if event else []


def missing_maps(by_func: Floats, unpaired: Sequence[Unpaired]) -> list[Obstacle]:
    """Of the scripts that lack a source map, return those with a notable weight."""
    weights = np.abs(by_func)
    return [
        Obstacle(cause, np.isin(np.arange(len(weights)), funcs))
        for cause, funcs in unpaired
        if (
            weights[np.unique(funcs).astype(np.intp)].sum(0) > _NOTABLE_SHARE * weights.sum(0)
        ).any()
    ]


def missing_symbols(profile: Profile, by_func: Floats, runs: Sequence[str]) -> list[Obstacle]:
    """Find code that is bare addresses in one run, and named functions in another."""
    share = np.abs(by_func) / np.maximum(np.abs(by_func).sum(axis=0), 1e-300)
    sampled = np.flatnonzero(share.any(axis=1))
    unnamed = np.zeros(len(share), np.bool_)
    names = profile.texts(profile.funcs.name[sampled])
    unnamed[sampled] = list(map(lacks_symbol, names))
    resource, count = profile.funcs.resource + 1, len(profile.resources) + 1
    bare = sum_rows(share * unnamed[:, None], resource, count)
    named = sum_rows(share * ~unnamed[:, None], resource, count)
    found = []
    for place in np.flatnonzero(bare.max(axis=1) >= _NOTABLE_SHARE).tolist():
        blind, seeing = int(bare[place].argmax()), int(bare[place].argmin())
        if bare[place, seeing] > _ABSENT * bare[place, blind]:
            continue
        # The names are in the same resource or, as with scripts, in some that the other run lacks.
        lacked = named[:, blind] <= _ABSENT * named[:, seeing]
        is_its_place = np.arange(count) == place
        if not (place and named[place, seeing]):
            is_its_place |= lacked
        if place and not named[place, seeing] and bare[place, seeing]:
            continue
        only_named = ~unnamed & is_its_place[resource] & (share[:, blind] == 0)
        if share[only_named, seeing].sum() >= max(_ABSENT * bare[place, blind], _NOTABLE_SHARE / 2):
            where = (
                ""
                if place - 1 == NONE
                else f" in {profile.text(profile.resources.name[place - 1])}"
            )
            cause = (
                f"{runs[blind]} has no symbols for {bare[place, blind]:.0%} of its weight{where}, "
                f"and {runs[seeing]} has them. Point --symbols at that build."
            )
            found.append(Obstacle(cause, (resource == place) | is_its_place[resource]))
    return found
