"""Putting the weights of several runs in one unit."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from profviewer.errors import ProfileError
from profviewer.model.profile import Profile
from profviewer.model.table import Floats, Ints
from profviewer.model.tables import Samples

# These files hold counts with no sampling interval, so a count is all that can be said.
_UNTIMED_FORMATS = ("collapsed",)


def common_unit(runs: Sequence[Profile], names: Sequence[str]) -> str:
    """Return "ms", "samples" or "bytes", or raise if the runs measure different things."""
    units = [(unit, name) for run, name in zip(runs, names, strict=True) for unit in _units(run)]
    in_bytes = [name for unit, name in units if unit == "bytes"]
    others = [(unit, name) for unit, name in units if unit != "bytes"]
    if in_bytes and others:
        unit, name = others[0]
        raise ProfileError(
            f"{in_bytes[0]} is weighted in bytes and {name} in "
            f"{'milliseconds' if unit == 'ms' else unit}; these units cannot be compared"
        )
    if in_bytes:
        return "bytes"
    return "samples" if all(run.format in _UNTIMED_FORMATS for run in runs) else "ms"


def _units(run: Profile) -> list[str]:
    units = sorted({thread.samples.unit for thread in run.threads if len(thread.samples)})
    if not units and any(t.js_allocations or t.native_allocations for t in run.threads):
        return ["bytes"]
    return ["bytes"] if units and run.meta.time_unit == "bytes" else units


def in_unit(samples: Samples, unit: str, interval: float) -> Samples:
    if samples.unit != "samples" or unit != "ms" or interval == 1:
        return samples.replace(metric=samples.metric.replace(unit=unit))
    counts = np.ones(len(samples)) if samples.weight is None else samples.weight
    return samples.replace(weight=counts * interval, metric=samples.metric.replace(unit=unit))


def counted_quantum(run: Profile, unit: str) -> float | None:
    """The weight of one sample, if the run's weights are counts of samples."""
    if _units(run) != ["samples"]:
        return None
    return run.meta.interval if unit == "ms" else 1.0


def measured_quantum(stacks: Ints, weights: Floats) -> float:
    """The weight of a typical observation, for rows that carry their own durations or sizes."""
    sizes = np.abs(weights[weights != 0])
    if not len(sizes):
        return 1.0
    if len(np.unique(stacks[weights != 0])) > 0.9 * len(sizes):
        # Rows are sums by stack. The light ones show the size of what was summed.
        return float(np.quantile(sizes, 0.1, method="lower"))
    return float(sizes @ sizes / sizes.sum())
