"""An "Open with" entry in the user's registry. Choosing the default is left to the user."""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Sequence
from typing import Any

from profviewer.desktop.file_types import SUFFIX_TYPES

_CLASSES = r"Software\Classes"
_PROGRAM_ID = "profviewer.profile"
_OWN_KEY = rf"{_CLASSES}\{_PROGRAM_ID}"
_SUFFIX_KEYS = sorted({rf"{_CLASSES}\.{kind.last_suffix}" for kind in SUFFIX_TYPES})


def install(command: Sequence[str]) -> list[str]:
    registry = _registry()
    line = " ".join(f'"{word}"' for word in (*command, "%1"))
    values = [
        (_OWN_KEY, "", "CPU profile"),
        (rf"{_OWN_KEY}\shell\open", "FriendlyAppName", "profviewer"),
        (rf"{_OWN_KEY}\shell\open\command", "", line),
        *((rf"{key}\OpenWithProgids", _PROGRAM_ID, "") for key in _SUFFIX_KEYS),
    ]
    for path, name, text in values:
        with registry.CreateKey(registry.HKEY_CURRENT_USER, path) as key:
            registry.SetValueEx(key, name, 0, registry.REG_SZ, text)
    return [rf"HKCU\{path}" for path, _, _ in values]


def uninstall() -> list[str]:
    if not is_installed():
        return []
    registry = _registry()
    user = registry.HKEY_CURRENT_USER
    for path in (r"\shell\open\command", r"\shell\open", r"\shell", ""):
        with contextlib.suppress(FileNotFoundError):
            registry.DeleteKey(user, _OWN_KEY + path)
    for suffix in _SUFFIX_KEYS:
        listing = rf"{suffix}\OpenWithProgids"
        with contextlib.suppress(FileNotFoundError):
            with registry.OpenKey(user, listing, 0, registry.KEY_SET_VALUE) as key:
                registry.DeleteValue(key, _PROGRAM_ID)
            for path in (listing, suffix):
                with registry.OpenKey(user, path) as key:
                    subkeys, values, _ = registry.QueryInfoKey(key)
                if not subkeys and not values:
                    registry.DeleteKey(user, path)
    return [rf"HKCU\{_OWN_KEY}"]


def is_installed() -> bool:
    registry = _registry()
    try:
        with registry.OpenKey(registry.HKEY_CURRENT_USER, _OWN_KEY):
            return True
    except FileNotFoundError:
        return False


def _registry() -> Any:
    return importlib.import_module("winreg")
