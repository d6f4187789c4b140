"""Runs `load_worker` on one file, and maps the snapshot that it writes."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
import queue
import signal
import subprocess
import tempfile
import threading
import weakref
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from profviewer.errors import ProfileError
from profviewer.formats.options import ChoiceNeeded, ReadOptions
from profviewer.system.priority import give_way
from profviewer.system.progress import Progress
from profviewer.text import printable
from profviewer.workspace import load_worker

if TYPE_CHECKING:
    from profviewer.model.profile import Profile
    from profviewer.workspace.snapshot_cache import CacheEntry

_POLL_SECONDS = 0.05


class LoadProcess:
    def __init__(self, path: Path, options: ReadOptions, entry: CacheEntry | None) -> None:
        self._path, self._entry = path, entry
        self._output = _output_file(entry)
        try:
            self._child = subprocess.Popen(
                load_worker.command(),
                stdin=subprocess.PIPE,
                stdout=self._output,
                stderr=subprocess.PIPE,
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError:
            _discard(self._output, entry)
            raise
        # Also runs if the load is forgotten, or the program ends first.
        self.close = weakref.finalize(self, _clean_up, self._child, self._output, entry)
        self._messages: queue.SimpleQueue[list[Any]] = queue.SimpleQueue()
        request = json.dumps([str(path), dataclasses.asdict(options)]).encode()
        threading.Thread(
            target=_converse, args=(self._child, request, self._messages), daemon=True
        ).start()

    def result(self, progress: Progress) -> Profile | None:
        """Wait for the profile. None if the child could not run or answer, as on a full disk."""
        from profviewer.formats.snapshot import read_snapshot

        while True:
            progress.check()
            try:
                message = self._messages.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            match message:
                case ["progress", phase, fraction]:
                    progress(phase, fraction)
                case ["error", text]:
                    raise ProfileError(text)
                case ["choice", text, option, choices]:
                    raise ChoiceNeeded(text, option, tuple(choices))
                case ["done"]:
                    profile = read_snapshot(self._output)
                    self._child.wait()
                    self._output.close()
                    if self._entry:
                        self._entry.commit()
                    return profile
                case ["ended", status]:
                    progress.check()
                    if status < 0:
                        raise self._killed(-status)
                    return None

    def kill(self) -> None:
        self._child.kill()

    def give_way(self) -> None:
        give_way(self._child.pid)

    def _killed(self, number: int) -> ProfileError:
        cause = (
            "the system stopped the reader, probably because there is not enough memory"
            if number == signal.SIGKILL
            else f"the reader was stopped ({signal.strsignal(number)})"
        )
        return ProfileError(printable(f"{self._path}: {cause}"))


def _output_file(entry: CacheEntry | None) -> IO[bytes]:
    if entry:
        with contextlib.suppress(OSError):
            return entry.begin()
    return tempfile.TemporaryFile()


def _converse(
    child: subprocess.Popen[bytes], request: bytes, messages: queue.SimpleQueue[list[Any]]
) -> None:
    assert child.stdin is not None and child.stderr is not None
    with contextlib.suppress(OSError), child.stdin:
        child.stdin.write(request)
    with child.stderr:
        for line in child.stderr:
            # The interpreter may write here too.
            if line.startswith(b'["'):
                with contextlib.suppress(ValueError):
                    messages.put(json.loads(line))
    messages.put(["ended", child.wait()])


def _clean_up(child: subprocess.Popen[bytes], output: IO[bytes], entry: CacheEntry | None) -> None:
    child.kill()
    _discard(output, entry)


def _discard(output: IO[bytes], entry: CacheEntry | None) -> None:
    output.close()
    if entry:
        entry.abandon()
