"""Calls the native parsers, in a worker process where a crash or a held GIL would hurt."""

from __future__ import annotations

import contextlib
import json
import queue
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from profviewer.errors import ProfileError
from profviewer.symbols.native.worker import FLAG, Parsers
from profviewer.system.progress import SILENT, Progress

TIME_LIMIT = 600.0  # seconds for one request; indexing gigabytes of DWARF takes minutes
_START = (
    "import sys; sys.path.append(sys.argv[1]);"
    "from profviewer.symbols.native.worker import serve; serve()"
)


def _command() -> list[str]:
    if getattr(sys, "frozen", False):
        return [sys.executable, FLAG]
    # -P: the current folder may hold someone else's files, and must not be imported from.
    return [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[3])]


class _Worker:
    def __init__(self) -> None:
        self.process = process = subprocess.Popen(
            _command(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        # A thread, because a pipe cannot be read with a time-out on every system.
        threading.Thread(target=_relay, args=(process, self._replies), daemon=True).start()
        self.stop = weakref.finalize(self, _stop, process)

    def ask(self, request: str, arguments: list[Any], progress: Progress) -> dict[str, Any]:
        """Raises OSError if the worker dies or hangs."""
        assert self.process.stdin is not None
        self.process.stdin.write(json.dumps([request, arguments]).encode() + b"\n")
        self.process.stdin.flush()
        deadline = time.monotonic() + TIME_LIMIT
        while time.monotonic() < deadline:
            progress.check()
            with contextlib.suppress(queue.Empty):
                if not (line := self._replies.get(timeout=0.05)).endswith(b"\n"):
                    raise OSError("its parser crashed")
                return json.loads(line)
        raise OSError("its parser did not finish in time")


def _relay(process: subprocess.Popen[bytes], replies: queue.SimpleQueue[bytes]) -> None:
    assert process.stdout is not None
    with process.stdout as lines:
        for line in lines:
            replies.put(line)
    replies.put(b"")


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
    assert process.stdin is not None
    with contextlib.suppress(OSError):  # a request may have been left half written
        process.stdin.close()


class ParserHost:
    """Thread-safe. The worker starts on first use, and again after a crash."""

    def __init__(self, *, isolated: bool) -> None:
        self._isolated = isolated
        self._local = Parsers()
        self._worker: _Worker | None = None
        self._lock = threading.Lock()
        self._watched = threading.local()

    @contextlib.contextmanager
    def watching(self, progress: Progress) -> Iterator[None]:
        """Let this progress cancel what the current thread asks for."""
        before, self._watched.progress = self.progress, progress
        try:
            yield
        finally:
            self._watched.progress = before

    @property
    def progress(self) -> Progress:
        return getattr(self._watched, "progress", SILENT)

    def call(self, request: str, path: Path, *arguments: Any) -> Any:
        with self._lock:
            # LIEF is C++, so a corrupt file can crash it; symbolic is Rust, and reports errors.
            if self._isolated or request == "describe":
                reply = self._ask_worker(request, [str(path), *arguments])
            else:
                reply = self._local.answer(request, [str(path), *arguments])
        if "error" in reply:
            raise ProfileError(f"{path} cannot be read: {reply['error']}")
        return reply["result"]

    def _ask_worker(self, request: str, arguments: list[Any]) -> dict[str, Any]:
        try:
            if (worker := self._worker) is None or worker.process.poll() is not None:
                self._worker = worker = _Worker()
            return worker.ask(request, arguments, self.progress)
        except (OSError, ValueError) as error:
            self.close()
            return {"error": str(error)}
        except BaseException:
            # Its answer would be taken for that of the next request.
            self.close()
            raise

    def close(self) -> None:
        """Stop the worker at once, even while another thread waits for it."""
        worker, self._worker = self._worker, None
        self._local = Parsers()
        if worker is not None:
            worker.stop()
