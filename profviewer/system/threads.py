"""Using a second core for numpy's work, while this thread runs Python."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")


def both(first: Callable[[], A], second: Callable[[], B]) -> tuple[A, B]:
    """Run `first` on another thread and `second` on this one. If both fail, `first` is blamed."""
    # Imported here, since it brings in `logging` and most commands never need it.
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(first)
        try:
            own = second()
        finally:
            result = other.result()
    return result, own
