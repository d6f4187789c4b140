"""Importing quickly beside PySide, and only on the GUI thread.

PySide looks up a QObject's type in a table without holding the GIL. A worker that imports a module
with Qt classes changes that table, and now and then crashes a GUI thread that is painting. So
workers import no such module.
"""

from __future__ import annotations

import builtins


def remove_pyside_import_hook() -> None:
    """Put back the `__import__` that PySide replaced. Only for a process that is ours.

    PySide's hook reads the source of every module imported after it, to support
    `from __feature__ import`, which we do not use. That delays the window by about 0.08 s, and
    PySide has no setting that turns it off.
    """
    builtins.__import__ = vars(builtins).get("__orig_import__", builtins.__import__)
