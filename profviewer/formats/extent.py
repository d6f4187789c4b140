"""The span of time that a profile covers."""

from __future__ import annotations

import numpy as np

from profviewer.model.profile import Profile

_MICROSECOND = 1e-3


def extent(profile: Profile) -> tuple[float, float]:
    """Return the recorded range, or else a half-open one that takes in every sample."""
    if profile.meta.recorded_range is not None:
        return profile.meta.recorded_range
    edges = [t.time[[0, -1]] for h in profile.threads for t in h.weighted() if len(t)]
    for thread in profile.threads:
        if not len(thread.samples):
            edges += [thread.markers.start, thread.markers.end]
    times = np.concatenate([[np.nan], *edges])
    if not len(times := times[np.isfinite(times)]):
        return 0.0, 0.0
    return float(times.min()), float(times.max()) + max(profile.meta.interval, _MICROSECOND)
