"""What one run of the program was asked to open."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from profviewer.diff.saved.kind import is_saved_comparison
from profviewer.frozen import frozen
from profviewer.system.paths import resource_path

STDIN = Path("-")


@frozen()
class Launch:
    """The files to open, from a command line, a drop, a menu or another process."""

    files: tuple[Path, ...] = ()  # a tab each
    base: tuple[Path, ...] = ()  # with `new`, one comparison
    new: tuple[Path, ...] = ()

    @property
    def profiles(self) -> tuple[Path, ...]:
        """Those of `files` that are not saved comparisons."""
        return tuple(path for path in self.files if not is_saved_comparison(path))


def absolute(paths: Iterable[Path | str]) -> tuple[Path, ...]:
    return tuple(STDIN if str(path) == "-" else Path(os.path.abspath(path)) for path in paths)


DEMOS = {
    "native": ("Native program", "C and C++, with inlined calls, source and assembly"),
    "jit": ("TypeScript in Node.js", "A minified bundle, on its source and machine code"),
    "compare": ("Two builds", "A regression, found down to the instruction"),
}


def demo(name: str) -> Launch:
    def runs(build: str) -> tuple[Path, ...]:
        return tuple(resource_path("demos", "native", build, f"run{n}.json.gz") for n in (1, 2, 3))

    if name == "compare":
        return Launch(base=runs("a"), new=runs("b"))
    return Launch(
        (resource_path("demos", "typescript", "run.json.gz"),) if name == "jit" else runs("a")[:1]
    )
