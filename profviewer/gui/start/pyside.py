"""Importing PySide without two costs that it has no setting for."""

from __future__ import annotations

import builtins
import importlib.machinery
import importlib.util
import sys
from typing import Any

_PACKAGE, _STUB_WRITER = "shibokensupport.signature.lib", "pyi_generator"


def import_pyside() -> None:
    """Only for a process that is ours.

    At every start PySide compiles its generator of .pyi files, for 15 ms, so it gets an empty one.
    And it leaves an `__import__` that reads the source of every later module, for 80 ms, to support
    `from __feature__ import`, which we do not use.
    """
    plain_import = builtins.__import__

    def import_less(name: str, *rest: Any, **named: Any) -> Any:
        # Any sooner, and PySide would clear it out of `sys.modules`.
        if name == _PACKAGE:
            spec = importlib.machinery.ModuleSpec(f"{_PACKAGE}.{_STUB_WRITER}", None)
            sys.modules.setdefault(spec.name, importlib.util.module_from_spec(spec))
        return plain_import(name, *rest, **named)

    builtins.__import__ = import_less
    try:
        importlib.import_module("PySide6.QtCore")
    finally:
        builtins.__import__ = plain_import
