"""The payload types that get special treatment, and quick checks for them."""

from __future__ import annotations

import numpy as np

from profviewer.model.profile import Profile, Thread
from profviewer.model.table import Floats, Ints

NETWORK = "Network"
SCREENSHOT = "CompositorScreenshot"
IPC = "IPC"
JANK = "Jank"

_JANK_MS = 50


def distinct(values: Ints) -> list[int]:
    """Return the different values of a column of references, without NONE and without sorting."""
    if len(values) < 1000:
        return sorted({value for value in values.tolist() if value >= 0})
    return np.flatnonzero(np.bincount(values + 1)[1:]).tolist()


def types_of(profile: Profile, thread: Thread) -> set[str]:
    return {profile.strings[row] for row in distinct(thread.markers.type)}


def has_markers(profile: Profile) -> bool:
    return any(len(thread.markers) or len(jank_spans(thread)[0]) for thread in profile.threads)


def has_network(profile: Profile) -> bool:
    return bool(network_threads(profile))


def network_threads(profile: Profile) -> tuple[int, ...]:
    return tuple(i for i, t in enumerate(profile.threads) if NETWORK in types_of(profile, t))


def jank_spans(thread: Thread) -> tuple[Floats, Floats]:
    """Return the starts and ends of the waits that end at a peak of the event delay."""
    samples = thread.samples
    delay = samples.responsiveness if samples.event_delay is None else samples.event_delay
    if delay is None:
        return np.zeros(0), np.zeros(0)
    known = np.isfinite(delay)
    delay, time = delay[known], samples.time[known]
    peak = (delay >= _JANK_MS) & (np.append(delay[1:], 0) < delay)
    return time[peak] - delay[peak], time[peak]
