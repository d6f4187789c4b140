"""The jitdumps, perf maps and logs that runtimes leave behind."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from profviewer.record.processes import is_running
from profviewer.symbols.binary.base import reading
from profviewer.symbols.search import walk
from profviewer.system.storage import atomic_write, names_in, open_regular, status_of
from profviewer.system.temporary import discard

_CODE = re.compile(r"jit-(\d+)(?:-\w+)?\.dump|perf-(\d+)\.map")
_OTHER = re.compile(r"isolate-0x[0-9a-f]+-(\d+)-v8\.log|perfinfo-(\d+)\.map")
_ASKED_FOR = re.compile(rb"^(?:profiler|tick|code-creation|function|map),", re.MULTILINE)
_MAX_BYTES = 16 << 30


class JitFile(NamedTuple):
    """A file that a recorded process wrote for the recorder."""

    path: Path
    pid: int
    holds_code: bool


def is_code_file(name: str) -> bool:
    return bool(_CODE.fullmatch(name))


def find(pids: set[int], folders: Iterable[Path], scratch: Path, since: float) -> list[JitFile]:
    """Return the files of these processes that were written since then, and all in `scratch`."""
    found = []
    own = [Path(entry.path) for entry in walk(scratch)]
    shared = [folder / name for folder in dict.fromkeys(folders) for name in names_in(folder)]
    for path in dict.fromkeys([*own, *shared]):
        match = _CODE.fullmatch(path.name) or _OTHER.fullmatch(path.name)
        if match is None or (status := status_of(path)) is None:
            continue
        pid = int(match[1] or match[2])
        if path in own or (pid in pids and status.st_mtime >= since and not _is_users(path)):
            found.append(JitFile(path, pid, match.re is _CODE))
    return found


def _is_users(path: Path) -> bool:
    """V8 opens a log whenever it writes a jitdump. `--prof` and `--log-code` put more into it."""
    try:
        with open_regular(path, _MAX_BYTES) as file:
            return path.suffix == ".log" and bool(_ASKED_FOR.search(file.read(1 << 16)))
    except OSError:
        return True


def store_beside(output: Path, files: Sequence[JitFile]) -> Path | None:
    """Copy code files to where the search for `output`'s symbols looks, and return that folder."""
    folder = output.absolute().parent / ".debug"
    paths = [file.path for file in files if file.holds_code]
    for path in paths:
        with (
            reading(path),
            open_regular(path, _MAX_BYTES) as source,
            atomic_write(folder / f"{path.name}.debug", private=True) as copy,
        ):
            shutil.copyfileobj(source, copy)
    return folder if paths else None


def clear_away(files: Iterable[JitFile]) -> None:
    for file in files:
        if not is_running(file.pid):
            discard(file.path)
