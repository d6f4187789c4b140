"""Stands in for the files that a recording refers to, where the caller offers none."""

from __future__ import annotations

from typing import Any, NoReturn

from profviewer.errors import ProfileError
from profviewer.model.code_files import Machine


class NoFiles:
    def __init__(self, machine: Machine) -> None:
        pass

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise ProfileError("no files were looked for")

    binary = jitdump = perf_map = kernel_symbols = _refuse
