"""A viewer for CPU profiles.

The names in `__all__` are the public API (docs/api.md). Every submodule is private.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from profviewer.errors import ProfileError
from profviewer.version import __version__

if TYPE_CHECKING:
    from profviewer.api import OpenProfile, compare, load

__all__ = ["OpenProfile", "ProfileError", "__version__", "compare", "load"]


def __getattr__(name: str) -> Any:
    # On demand, so that starting a command does not wait for numpy.
    if name in __all__:
        from profviewer import api

        return getattr(api, name)
    raise AttributeError(f"module 'profviewer' has no attribute {name!r}")
