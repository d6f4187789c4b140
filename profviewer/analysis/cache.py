"""Remembering results, safely from several threads."""

from __future__ import annotations

import functools
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

import numpy as np

from profviewer.model.profile import Profile

T = TypeVar("T")


class lazy(Generic[T]):
    """A cached property. Python 3.11's own locks all instances of a class at once."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        # If two threads race, both get the first one's value.
        return vars(instance).setdefault(self._compute.__name__, self._compute(instance))


def per_profile(compute: Callable[[Profile], T]) -> Callable[[Profile], T]:
    """Remember a result in its profile, so also in a pickle of it. It must not refer to that."""
    name = f"{compute.__module__}.{compute.__name__}"

    @functools.wraps(compute)
    def remembered(profile: Profile) -> T:
        results = vars(profile)
        if name not in results:
            results.setdefault(name, compute(profile))
        return results[name]

    return remembered


class StageCache:
    """Keeps the most recently used results within a size. Each is computed by one thread only."""

    _ALWAYS_KEPT = 4  # the stages of the current view, however big
    _MAX_ENTRIES = 256

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._computing: dict[Hashable, threading.Lock] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            turn = self._computing.setdefault(key, threading.Lock())
        try:
            with turn:
                with self._lock:
                    if key in self._entries:
                        self._entries.move_to_end(key)
                        return self._entries[key][0]
                value = compute()
                self._store(key, value)
                return value
        finally:
            with self._lock:
                self._computing.pop(key, None)

    def peek(self, key: Hashable) -> Any:
        """Return a result if it is there already, or else None."""
        with self._lock:
            return self._entries.get(key, (None,))[0]

    def _store(self, key: Hashable, value: Any) -> None:
        with self._lock:
            self._entries[key] = (value, _size(value))
            used = sum(size for _, size in self._entries.values())
            while len(self._entries) > self._MAX_ENTRIES or (
                used > self._max_bytes and len(self._entries) > self._ALWAYS_KEPT
            ):
                used -= self._entries.popitem(last=False)[1][1]


def _size(value: Any, depth: int = 2) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    parts = value if isinstance(value, tuple) else list(getattr(value, "__dict__", {}).values())
    return sum(_size(part, depth - 1) for part in parts) if depth else 0
