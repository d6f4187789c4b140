"""Results that a copy of this process works out one after another, while this one goes on."""

from __future__ import annotations

import contextlib
import os
import pickle
import select
import threading
from collections.abc import Iterator
from typing import Any

from profviewer.system.fork import Fork
from profviewer.system.priority import give_way
from profviewer.system.progress import POLL_SECONDS, Progress


class ForkedResults:
    """The named values that `work` yields in a `Fork`. Any thread may ask for them."""

    def __init__(self, work: Iterator[tuple[str, object]]) -> None:
        """Ask `can_fork` first. Raises OSError."""
        # The values go into a file, since a full pipe would stop the work until we read it.
        self._values = open(os.memfd_create("results"), "rb")  # noqa: SIM115
        reading, writing = os.pipe()
        self._notes = open(reading, "rb", buffering=0)  # noqa: SIM115
        self._places: dict[str, int] = {}
        self._lock = threading.Lock()

        def send() -> None:
            start = 0
            for name, value in work:
                data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
                # At a given place, since both processes share the file's position.
                if os.pwrite(self._values.fileno(), data, start) < len(data):
                    return
                os.write(writing, f"{name} {start}\n".encode())
                start += len(data)

        try:
            self._fork = Fork(lambda _: send())
            give_way(self._fork.pid)
        finally:
            os.close(writing)

    def get(self, name: str, progress: Progress) -> Any:
        """Wait for a value. None if the work ended without it, for whatever reason."""
        with self._lock:
            if self._notes.closed:
                return None
            while name not in self._places:
                while not select.select([self._notes], [], [], POLL_SECONDS)[0]:
                    progress.check()
                if not (note := self._notes.readline().decode().split()):
                    return None
                self._places[note[0]] = int(note[1])
            self._values.seek(self._places[name])
            return pickle.load(self._values)  # each read lets another thread have the GIL

    def close(self) -> None:
        """Stop the work and drop its results, without waiting."""
        self._fork.close()
        threading.Thread(target=self._release, daemon=True).start()

    def _release(self) -> None:
        with self._lock:
            if not self._notes.closed:
                with contextlib.suppress(ChildProcessError):  # if SIGCHLD is ignored
                    os.waitpid(self._fork.pid, 0)
            self._notes.close()
            self._values.close()
