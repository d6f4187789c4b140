"""Where the bundled resources, the cache and the settings are."""

from __future__ import annotations

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def resource_path(*parts: str) -> Path:
    """Return a bundled file: wheels carry `_resources`, a checkout has `resources/`."""
    installed = _PACKAGE / "_resources"
    return (installed if installed.is_dir() else _PACKAGE.parent / "resources").joinpath(*parts)


def cache_dir(*parts: str) -> Path:
    """Return a folder of things that can be deleted. It may not exist yet."""
    import platformdirs

    return platformdirs.user_cache_path("profviewer", appauthor=False).joinpath(*parts)


def config_dir(*parts: str) -> Path:
    """Return a folder of things that the user chose. It may not exist yet."""
    import platformdirs

    return platformdirs.user_config_path("profviewer", appauthor=False).joinpath(*parts)
