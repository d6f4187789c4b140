"""Doing the same numpy work for several runs at once. numpy lets go of the GIL."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

WORKERS = max(2, min(os.cpu_count() or 2, 6))
"""Each holds a run's temporary arrays, so more would cost memory for little gain."""


def in_parallel(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    with ThreadPoolExecutor(WORKERS) as pool:
        return list(pool.map(work, items))
