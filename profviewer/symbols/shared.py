"""What the runs of one comparison have in common, so that it is read from each build only once."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class SharedWork:
    """Results by kind and key. A key must hold all that its result depends on. Thread-safe."""

    def __init__(self, on_unwound: Callable[[str, int], object] = lambda *_: None) -> None:
        self.on_unwound = on_unwound
        """Told once of each address that a stack is unwound from, after its build's debug id."""
        self._results: dict[str, dict[Hashable, Any]] = defaultdict(dict)
        self._lock = threading.Lock()

    def once(self, kind: str, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            results = self._results[kind]
            if key not in results:
                results[key] = make()
            return results[key]

    def forget(self, kind: str) -> None:
        with self._lock:
            self._results.pop(kind, None)
