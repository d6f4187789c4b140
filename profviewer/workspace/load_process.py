"""Runs `load_worker` on one file, and maps the snapshot that it writes."""

from __future__ import annotations

import contextlib
import dataclasses
import signal
import tempfile
import weakref
from pathlib import Path
from typing import IO, TYPE_CHECKING

from profviewer.errors import ProfileError
from profviewer.formats.options import ChoiceNeeded, ReadOptions
from profviewer.system.child import ChildEnded, ChildProcess
from profviewer.system.progress import Progress
from profviewer.text import printable
from profviewer.workspace import load_worker

if TYPE_CHECKING:
    from profviewer.model.profile import Profile
    from profviewer.workspace.snapshot_cache import CachedSnapshot


class LoadProcess:
    """One file being parsed by a child process, into the cache or into a temporary file."""

    def __init__(self, path: Path, options: ReadOptions, entry: CachedSnapshot | None) -> None:
        self._path, self._entry = path, entry
        self._output = _output_file(entry)
        # Also runs if the load is forgotten, or the program ends first.
        self._discard = weakref.finalize(self, _discard, self._output, entry)
        self._child = ChildProcess(load_worker.FLAG, self._output)
        self.pid = self._child.process.pid
        self._child.send("load", str(path), dataclasses.asdict(options), entry is not None)

    def result(self, progress: Progress) -> Profile | None:
        """Wait for the profile. None if the child could not run or answer, as on a full disk."""
        from profviewer.formats.snapshot import read_snapshot

        try:
            while (message := self._child.receive(progress))[0] == "progress":
                progress(*message[1:])
        except ChildEnded as ended:
            if ended.status < 0:
                raise self._killed(-ended.status) from None
            return None
        self.kill()  # which frees its memory at once
        match message:
            case ["error", text]:
                raise ProfileError(text)
            case ["choice", text, option, choices]:
                raise ChoiceNeeded(text, option, tuple(choices))
            case ["unwritten"]:
                return None
        if not (self._entry and message == ["done", True] and self._entry.can_commit()):
            return read_snapshot(self._output)
        # Windows renames no file that is open or mapped.
        self._child.close()
        self._output.close()
        self._entry.commit()
        return self._entry.load()

    def kill(self) -> None:
        self._child.process.kill()

    def close(self) -> None:
        self._child.close()
        self._discard()

    def _killed(self, number: int) -> ProfileError:
        cause = (
            "the system stopped the reader, probably because there is not enough memory"
            if number == signal.SIGKILL
            else f"the reader was stopped ({signal.strsignal(number)})"
        )
        return ProfileError(printable(f"{self._path}: {cause}"))


def _output_file(entry: CachedSnapshot | None) -> IO[bytes]:
    if entry:
        with contextlib.suppress(OSError):
            return entry.begin()
    return tempfile.TemporaryFile()


def _discard(output: IO[bytes], entry: CachedSnapshot | None) -> None:
    output.close()
    if entry:
        entry.abandon()
