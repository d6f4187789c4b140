"""Running work on another thread.

`concurrent.futures` is imported on use: it brings in `logging`, and most commands never need it.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

A = TypeVar("A")
B = TypeVar("B")

WORKERS = max(2, min(os.cpu_count() or 2, 6))
"""Each holds a run's temporary arrays, so more would cost memory for little gain."""


def in_parallel(work: Callable[[A], B], items: Sequence[A]) -> list[B]:
    """Do the same numpy work on several items at once. numpy lets go of the GIL."""
    if len(items) == 1:
        return [work(items[0])]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(WORKERS) as pool:
        return list(pool.map(work, items))


def both(first: Callable[[], A], second: Callable[[], B]) -> tuple[A, B]:
    """Run `first` on another thread and `second` on this one. If both fail, `first` raises."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(first)
        try:
            own = second()
        finally:
            result = other.result()
    return result, own


def detached(work: Callable[[], A]) -> Future[A]:
    """Start work that may hang on a daemon thread. A pool's thread would block the exit."""
    from concurrent.futures import Future

    future: Future[A] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:  # noqa: BLE001 (raised again by `result`)
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
