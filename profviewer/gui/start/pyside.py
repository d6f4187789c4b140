"""Importing PySide so that later imports stay quick."""

from __future__ import annotations

import builtins
import importlib


def import_pyside() -> None:
    """Import it, and put back the `__import__` that it replaces. Only for a process that is ours.

    PySide's hook reads the source of every module imported after it, to support
    `from __feature__ import`, which we do not use. That delays the window by about 0.08 s, and
    PySide has no setting that turns it off.
    """
    importlib.import_module("PySide6.QtCore")
    builtins.__import__ = vars(builtins).get("__orig_import__", builtins.__import__)
