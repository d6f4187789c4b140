"""Finds what held for a key, such as a pid, at a time."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from profviewer.model.table import NONE, Ints


class Timeline:
    """Rows that each have a key and a time. Rows with equal times keep their order."""

    def __init__(self, keys: ArrayLike, times: ArrayLike) -> None:
        self._times, rank = np.unique(np.asarray(times, np.int64), return_inverse=True)
        self._keys, key = np.unique(np.asarray(keys, np.int64), return_inverse=True)
        places = key * (len(self._times) + 1) + rank + 1
        self.order = np.argsort(places, kind="stable")
        """The rows by key, and then by time."""
        self._places = places[self.order]

    def latest(self, keys: Ints, times: Ints) -> Ints:
        """Return each key's last row that is not after its time, or NONE."""
        if not len(self.order):
            return np.full(len(keys), NONE)
        key = self._keys.searchsorted(keys).clip(max=len(self._keys) - 1)
        first = key * (len(self._times) + 1)
        at = self._places.searchsorted(first + self._times.searchsorted(times, "right"), "right")
        is_own = (self._keys[key] == keys) & (at > 0) & (self._places[at - 1] > first)
        return np.where(is_own, self.order[at - 1], NONE)
