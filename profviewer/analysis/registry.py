"""Gathering the records that modules declare, so that a new module needs only its name listed."""

from __future__ import annotations

import importlib
from typing import Any


def collect(package: str, *modules: str) -> dict[str, Any]:
    """Return, by name and in order, the records in the `KINDS` of each of a package's modules."""
    found = (importlib.import_module(f"{package}.{module}") for module in modules)
    return {kind.name: kind for module in found for kind in module.KINDS}
