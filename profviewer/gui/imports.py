"""Importing the panes, which must happen on the GUI thread.

PySide looks up a QObject's type in a table without holding the GIL. A worker that imports a module
with Qt classes changes that table, and now and then crashes a GUI thread that is painting.
"""

from __future__ import annotations

from profviewer.gui.runtime.memory import spare_imports


def import_panes() -> None:
    """Takes half a second the first time, so the program calls it before it shows its window."""
    from profviewer.gui.profile import opening, page  # noqa: F401

    spare_imports()
