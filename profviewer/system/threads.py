"""Using a second core for numpy's work, while this thread runs Python."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")


def both(first: Callable[[], A], second: Callable[[], B]) -> tuple[A, B]:
    """Run `first` on another thread and `second` on this one. If both fail, `first` is blamed.

    `concurrent.futures` would add its imports to the start of every command.
    """
    results: list[A] = []
    errors: list[Exception] = []

    def run() -> None:
        try:
            results.append(first())
        except Exception as error:  # noqa: BLE001 (raised again on the caller's thread)
            errors.append(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        own = second()
    finally:
        thread.join()
        if errors:
            raise errors[0]
    return results[0], own
