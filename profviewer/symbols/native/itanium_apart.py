"""Demangles the C++ names that might never finish, in a worker process."""

from __future__ import annotations

import threading

from profviewer.symbols.native import itanium
from profviewer.symbols.native.worker import FLAG
from profviewer.system.child import ChildEnded, ChildProcess
from profviewer.system.progress import SILENT

_START_SECONDS = 60.0
_SECONDS = 2.0  # for one name, which takes microseconds
_MOST_FAILURES = 2


class _Worker:
    """Demangles in a process that can be stopped. After a few failures it no longer tries."""

    def __init__(self) -> None:
        self._child: ChildProcess | None = None
        self._failures = 0
        self._lock = threading.Lock()

    def demangle(self, name: str) -> str | None:
        with self._lock:
            if self._failures >= _MOST_FAILURES or not itanium.is_available():
                return None
            child, self._child = self._child, None
            try:
                if child is None:
                    child = ChildProcess(FLAG)
                    _ask(child, "_Z1fv", _START_SECONDS)
                text = _ask(child, name, _SECONDS)
                self._child = child
                return text
            except (ChildEnded, OSError):  # a time-out among them
                self._failures += 1
                return None
            finally:
                if child is not None and self._child is None:
                    child.close()


def _ask(child: ChildProcess, name: str, seconds: float) -> str | None:
    child.send("demangle", [name])
    kind, text = child.receive(SILENT, seconds)
    return text if kind == "result" else None


demangle = _Worker().demangle
