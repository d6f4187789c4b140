"""Registering with this computer's desktop, for this user only."""

from __future__ import annotations

import importlib
import sys
from types import ModuleType

from profviewer.desktop.file_types import launch_command
from profviewer.errors import ProfileError


def install() -> list[str]:
    """Register the launcher and the file types. Returns what was added."""
    try:
        return _platform().install(launch_command())
    except OSError as error:
        raise ProfileError(f"the launcher could not be installed: {error}") from error


def uninstall() -> list[str]:
    """Undo `install`. Returns what was removed."""
    try:
        return _platform().uninstall()
    except OSError as error:
        raise ProfileError(f"the launcher could not be removed: {error}") from error


def is_installed() -> bool:
    return _platform().is_installed()


def _platform() -> ModuleType:
    name = {"darwin": "macos", "win32": "windows"}.get(sys.platform, "linux")
    return importlib.import_module(f"profviewer.desktop.{name}")
