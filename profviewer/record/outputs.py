"""The name of a recording's file."""

from __future__ import annotations

import itertools
import os
import re
import tempfile
from pathlib import Path

from profviewer.errors import ProfileError
from profviewer.system.paths import cache_dir
from profviewer.system.storage import is_writable_folder

PROCESSED = ".json.gz"


def free_name(folder: Path, program: str, suffix: str) -> Path:
    """Name a recording after its program. An earlier one may be the base of a comparison."""
    stem = re.sub(r"[^\w.+-]+", "_", os.path.basename(program)).strip(".-")[:80] or "profile"
    names = (f"{stem}{f'-{n}' if n > 1 else ''}{suffix}" for n in itertools.count(1))
    return next(folder / name for name in names if not os.path.lexists(folder / name))


def folder_for_revisions() -> Path:
    """Return where a comparison of git revisions goes: not into the user's checkout."""
    folder = cache_dir("comparisons")
    return folder if is_writable_folder(folder) else Path(tempfile.gettempdir())


def check_writable(output: Path, option: str = "-o") -> None:
    """Fail before the program runs, and not after."""
    target = Path(os.path.realpath(output))
    if str(output) == "-":
        why = "standard output is the program's; name a file"
    elif os.path.exists(target) and not os.path.isfile(target):
        why = "it is a folder" if os.path.isdir(target) else "it is not a regular file"
    elif not os.path.isdir(target.parent):
        why = "its folder does not exist"
    elif not os.access(target.parent, os.W_OK | os.X_OK):
        why = f"permission denied; choose another place with {option}"
    else:
        return
    raise ProfileError(f"{output}: cannot be written: {why}")
