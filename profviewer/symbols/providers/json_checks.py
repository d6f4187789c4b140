"""Checks for values parsed from untrusted JSON. Each raises ValueError."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


def address(value: Any) -> int:
    """Accept an address, size, line or index."""
    if type(value) is not int or not 0 <= value < 2**62:
        raise ValueError("a number is out of range")
    return value


def text(value: Any) -> str:
    if type(value) is not str:
        raise ValueError("a name is not text")
    return value


def optional(check: Callable[[Any], T], value: Any) -> T | None:
    return None if value is None else check(value)
