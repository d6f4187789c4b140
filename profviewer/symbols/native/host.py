"""Calls the native parsers, in a worker process where a crash or a held GIL would hurt."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from profviewer.errors import ProfileError
from profviewer.symbols.native.worker import FLAG, Parsers
from profviewer.symbols.shared import SharedWork
from profviewer.system.progress import SILENT, Progress

if TYPE_CHECKING:
    from profviewer.system.child import ChildProcess

TIME_LIMIT = 600.0  # seconds for one request; indexing gigabytes of DWARF takes minutes


class ParserHost:
    """Runs LIEF and symbolic on binaries, here or in a worker process.

    Thread-safe. The worker starts on first use, and again after a crash.
    """

    def __init__(self, *, isolated: bool, use_cache: bool = False) -> None:
        self.use_cache = use_cache  # whether indexes of debug information may be kept on disk
        self.opened = SharedWork()  # files, so that each one's tables are read once
        self.is_isolated = isolated
        self._local = Parsers()
        self._worker: ChildProcess | None = None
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

    def call(self, request: str, path: Path, *arguments: Any, is_safe: bool = False) -> Any:
        """A request that `is_safe` parses no binary, and so is not worth starting the worker."""
        with self._lock:
            is_apart = self.is_isolated and not (is_safe and self._worker is None)
            # LIEF is C++, so a corrupt file can crash it; symbolic is Rust, and reports errors.
            if is_apart or request == "describe":
                kind, value = self._ask_worker(request, [str(path), *arguments])
            else:
                kind, value = self._local.answer(request, [str(path), *arguments])
        if kind == "error":
            raise ProfileError(f"{path} cannot be read: {value}")
        return value

    def _ask_worker(self, request: str, arguments: list[Any]) -> list[Any]:
        from profviewer.system.child import ChildEnded, ChildProcess

        try:
            if (worker := self._worker) is None or worker.process.poll() is not None:
                self._worker = worker = ChildProcess(FLAG)
            worker.send(request, arguments)
            return worker.receive(self.progress, TIME_LIMIT)
        except ChildEnded:
            cause = "its parser crashed"
        except TimeoutError:
            cause = "its parser did not finish in time"
        except OSError as error:
            cause = str(error)
        except BaseException:
            # The worker's late answer would be mistaken for that of the next request.
            self.close()
            raise
        self.close()
        return ["error", cause]

    def close(self) -> None:
        """Stop the worker at once, even while another thread waits for it."""
        worker, self._worker = self._worker, None
        self._local, self.opened = Parsers(), SharedWork()
        if worker is not None:
            worker.close()
