"""What the system measured of whole runs, beside their samples: wall time and peak memory."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from profviewer.diff.difference import Difference
from profviewer.diff.stats.noise import Intervals
from profviewer.diff.stats.paired import paired_noise

_RISK = 0.002
_TRIVIAL = 0.02  # a process's size differs by this much with its environment


def run_measures(difference: Difference) -> dict[str, Intervals]:
    """Return `wall_time` in milliseconds and `peak_memory` in bytes, where we ran the program."""
    pairing = difference.pairing
    if pairing is None or pairing.experiment is None:
        return {}
    every = (*pairing.experiment.base, *pairing.experiment.new)
    runs = [every[run] for run in difference.run_order]
    columns: dict[str, Sequence[float]] = {
        "wall_time": [run.wall_ms for run in runs],
        "peak_memory": [run.peak_bytes or 0 for run in runs],
    }
    found = {}
    for name, values in columns.items():
        if all(values):
            is_memory, row = name == "peak_memory", np.array([values], np.float64)
            exact = np.full(len(runs), 1e-9 * row.mean())
            noise = paired_noise(
                row, exact, sequential=pairing.sequential, duet=pairing.duet, steady=is_memory
            )
            change = noise.plain_intervals(row, _RISK)
            is_trivial = is_memory & (np.abs(change.delta) < _TRIVIAL * change.size)
            found[name] = change.including_zero(is_trivial)
    return found


def only_wall_time_grew(difference: Difference) -> bool:
    """Whether the wall time is slower, and the sampled total is not."""
    wall = run_measures(difference).get("wall_time")
    return wall is not None and wall.sign.item() > 0 >= difference.judgement.total.sign.item()
