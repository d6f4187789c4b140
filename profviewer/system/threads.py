"""Running work on another thread.

`concurrent.futures` is imported on use: it brings in `logging`, and most commands never need it.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

A = TypeVar("A")
B = TypeVar("B")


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
