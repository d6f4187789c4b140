"""`profviewer record` or `ab` as a child on a terminal of its own. Imports no Qt.

A process, because a worker thread would hand its low priority on to the program, and would hold the
GIL while it reads the recording.
"""

from __future__ import annotations

import codecs
import contextlib
import os
import signal
import subprocess
import threading
from collections.abc import Sequence
from pathlib import Path

from profviewer.errors import ProfileError
from profviewer.record.environment import check_can_record, user_environment
from profviewer.system.child import command

_MOST_UNREAD = 16 << 10  # characters; of a flood, only the end is shown


class RecordProcess:
    """A running recording. No method waits for it."""

    def __init__(self, subcommand: str, arguments: Sequence[str], folder: Path) -> None:
        """Call it on the GUI thread."""
        check_can_record()
        self._unread, self._lock = "", threading.Lock()
        # On a terminal, programs print each line at once.
        ours, theirs = os.openpty()
        try:
            self._process = subprocess.Popen(
                [*command(subcommand), "--no-open", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=theirs,
                stderr=theirs,
                cwd=folder,
                env=user_environment(),
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            os.close(ours)
            raise ProfileError(f"the recording cannot be started: {error}") from error
        finally:
            os.close(theirs)
        self._reader = threading.Thread(target=self._read, args=(ours,), daemon=True)
        self._reader.start()

    @property
    def status(self) -> int | None:
        """None while it runs."""
        return self._process.poll()

    @property
    def may_print(self) -> bool:
        return self._reader.is_alive()

    def take_output(self) -> str:
        with self._lock:
            text, self._unread = self._unread, ""
        return text

    def interrupt(self) -> None:
        """Do what Ctrl-C does in a terminal."""
        if self.status is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGINT)

    def terminate(self) -> None:
        """The program gets SIGTERM the first time, and SIGKILL the second."""
        self._process.terminate()

    def _read(self, descriptor: int) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        # A terminal that nobody holds any more gives an error, and not an end of file.
        with open(descriptor, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
            while data := terminal.read(1 << 16):
                with self._lock:
                    self._unread += decoder.decode(data)
                    if len(self._unread) > _MOST_UNREAD:
                        self._unread = f"\n[…]\n{self._unread[-_MOST_UNREAD:]}"
