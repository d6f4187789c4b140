"""A child process for work that may crash, hold the GIL, or have to be killed.

Requests go to its standard input and messages come from its standard error, each a JSON list on
one line. That leaves standard output for bulk data.
"""

from __future__ import annotations

import contextlib
import json
import math
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from profviewer.system.leaving import finalizer
from profviewer.system.progress import POLL_SECONDS, Progress

Send = Callable[..., None]
"""Sends its arguments to the parent as one message. The first is a word that tells its kind."""

_ENDING_SECONDS = 1.0
_START = (
    "import sys; sys.path.append(sys.argv.pop(1));"
    "from profviewer.__main__ import main; sys.exit(main())"
)


class ChildEnded(Exception):
    """The child process has exited. A negative `status` is the signal that killed it."""

    def __init__(self, status: int) -> None:
        super().__init__(status)
        self.status = status


def command(flag: str) -> list[str]:
    if getattr(sys, "frozen", False):
        return [sys.executable, flag]
    # -P: the current folder may hold someone else's files, and must not be imported from.
    return [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[2]), flag]


class ChildProcess:
    """Another profviewer, running the worker that `__main__` lists under `flag`."""

    def __init__(self, flag: str, output: IO[bytes] | None = None) -> None:
        self.process = process = subprocess.Popen(
            command(flag),
            stdin=subprocess.PIPE,
            stdout=output or subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        # Also runs if this object is forgotten, or the program ends first.
        self.close = finalizer(self, _stop, process)
        self._messages: queue.SimpleQueue[list[Any]] = queue.SimpleQueue()
        # A thread, because a pipe cannot be read with a time-out on every system.
        threading.Thread(target=_relay, args=(process, self._messages), daemon=True).start()

    def send(self, *request: Any) -> None:
        assert self.process.stdin is not None
        with contextlib.suppress(OSError, ValueError):  # the child is gone, as `receive` will tell
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            self.process.stdin.flush()

    def ask_to_end(self) -> None:
        """Give a child that handles signals a moment to clean up, before `close` kills it."""
        self.process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(_ENDING_SECONDS)

    def receive(self, progress: Progress, seconds: float = math.inf) -> list[Any]:
        """Wait for a message. Raises ChildEnded, TimeoutError, or RuntimeError for a bug in it."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            progress.check()
            with contextlib.suppress(queue.Empty):
                match self._messages.get(timeout=POLL_SECONDS):
                    case ["bug", trace]:
                        raise RuntimeError(f"a worker process of profviewer failed:\n{trace}")
                    case ["ended", status]:
                        progress.check()
                        raise ChildEnded(status)
                    case message:
                        return message
        raise TimeoutError


def _relay(process: subprocess.Popen[bytes], messages: queue.SimpleQueue[list[Any]]) -> None:
    assert process.stderr is not None
    with process.stderr as lines:
        for line in lines:
            # The interpreter may write here as it starts, and a dying child may cut a line short.
            if line.startswith(b'["'):
                with contextlib.suppress(ValueError):
                    messages.put(json.loads(line))
    messages.put(["ended", process.wait()])


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
    assert process.stdin is not None
    with contextlib.suppress(OSError):  # a request may have been left half written
        process.stdin.close()


def serve_requests(answer: Callable[..., None]) -> int:
    """In the child: call `answer(send, *request)` for each request, until the parent is gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    # Descriptors, since a program without a console has no sys.stdin or sys.stderr.
    with open(0, "rb") as requests, open(os.dup(2), "wb") as messages:
        # What a library prints must not end up among the messages.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)

        def send(*message: Any) -> None:
            try:
                messages.write(b"\n%b\n" % json.dumps(message).encode())
                messages.flush()
            except OSError:
                os._exit(1)  # nobody is waiting for the answer any more

        for line in requests:
            try:
                answer(send, *json.loads(line))
            except Exception:  # noqa: BLE001 (raised again in the parent)
                import traceback

                send("bug", traceback.format_exc())
    return 0
