"""Objects of which the application has one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import shiboken6
from PySide6.QtCore import QCoreApplication, QObject

T = TypeVar("T", bound=QObject)

# `findChild` would have PySide make every class that one of Qt's own children might be, for 7 ms.
_made: dict[object, Any] = {}


def of_application(kind: Callable[[Any], T]) -> T:
    """Return the application's child of this class, which is made on first use."""
    app = QCoreApplication.instance()
    if kind not in _made or not shiboken6.isValid(_made[kind]) or _made[kind].parent() is not app:
        _made[kind] = kind(app)
    return _made[kind]
