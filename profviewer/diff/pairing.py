"""Whether the runs were made in pairs: we made them so, or their own clocks show it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from profviewer.diff.experiment import Experiment
from profviewer.frozen import frozen
from profviewer.model.profile import Profile

LEAST_PAIRS = 3
"""Fewer runs than this may lie in pairs by chance."""
_MACHINE_KEYS = ("oscpu", "CPUName", "logicalCPUs")


@frozen()
class RunPairs:
    """The runs of each side, in the order of their pairs. They are numbered from the base's."""

    sides: tuple[tuple[int, ...], tuple[int, ...]]
    duet: bool  # the two runs of each pair ran at once
    experiment: Experiment | None = None

    @property
    def count(self) -> int:
        return len(self.sides[0])

    @property
    def sequential(self) -> bool:
        """The results so far decided when to stop: by our rule, or by someone who watched them."""
        made = self.experiment
        return made is not None and (made.sequential or made.ended == "interrupted")


def find_pairing(
    runs: Sequence[Profile], base_count: int, experiment: Experiment | None
) -> RunPairs | None:
    if len(runs) != 2 * base_count or base_count < (2 if experiment else LEAST_PAIRS):
        return None
    if experiment:
        sides = tuple(range(base_count)), tuple(range(base_count, len(runs)))
        return RunPairs(sides, experiment.mode == "duet", experiment)
    if any(len({str(run.meta.extra.get(key)) for run in runs}) > 1 for key in _MACHINE_KEYS):
        return None
    start, end = np.array([_span(run) for run in runs]).T
    pairs = np.argsort(start, kind="stable").reshape(-1, 2)
    base, new = np.sort(pairs, axis=1).T
    if (base >= base_count).any() or (new < base_count).any():
        return None
    # A side's runs cannot overlap. If they seem to, each file counts time from its own start.
    # Some files are stamped with their end, so allow for runs of unequal length.
    length = end - start
    for side in (base, new):
        if (np.diff(start[side]) <= np.minimum(length[side][1:], length[side][:-1]) / 2).any():
            return None
    apart = np.abs(start[new] - start[base]) / np.maximum(np.minimum(length[new], length[base]), 1)
    return RunPairs((tuple(base.tolist()), tuple(new.tolist())), bool(np.median(apart) < 0.25))


def _span(run: Profile) -> tuple[float, float]:
    """When a run began and ended, in milliseconds of whatever clock it has."""
    zero = run.meta.start_time or run.meta.extra.get("profviewerUptime")
    start, end = run.full_range()
    offset = zero if isinstance(zero, int | float) else 0
    return offset + start, offset + end
