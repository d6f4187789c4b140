"""Opens a profile of any format, told by its content."""

from __future__ import annotations

import contextlib
import gc
import io
import os
import queue
import stat
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING

from profviewer.errors import ProfileError
from profviewer.formats.options import ChoiceNeeded, ReadOptions
from profviewer.formats.unpack import Content, gather
from profviewer.system.progress import SILENT, Progress
from profviewer.text import printable

if TYPE_CHECKING:
    from profviewer.model.profile import Profile

STDIN = Path("-")

_DEFAULTS = ReadOptions()
_CHUNKS_AHEAD = 24
# What indexing into a document of the wrong shape raises. Readers name the faults that they
# foresee, and this catches the rest.
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)


def read_profile(
    path: Path, options: ReadOptions = _DEFAULTS, progress: Progress = SILENT
) -> Profile:
    """Read and validate a file, or standard input for `-`. A ProfileError names the file."""
    with _faults_of("standard input" if path == STDIN else str(path)), _open(path, options) as file:
        return _read(file, options, progress)


def read_bytes(data: bytes, options: ReadOptions = _DEFAULTS, name: str = "the data") -> Profile:
    """Read and validate a file that is already in memory."""
    with _faults_of(name):
        return _read(io.BytesIO(data), options, SILENT)


def _read(file: IO[bytes], options: ReadOptions, progress: Progress) -> Profile:
    with _read_ahead(Content(file, options), progress) as chunks, _collector_paused():
        # Only now, so that unpacking overlaps the import of numpy.
        from profviewer.formats.decode import decode

        return decode(chunks, options, progress)


def _open(path: Path, options: ReadOptions) -> IO[bytes]:
    if path == STDIN:
        if sys.stdin is None or sys.stdin.isatty():
            raise ProfileError("nothing is piped in")
        return gather(sys.stdin.buffer, options.max_unpacked_bytes)
    mode = os.stat(path).st_mode
    if stat.S_ISREG(mode):
        return open(path, "rb")
    if not stat.S_ISFIFO(mode):
        raise ProfileError(f"it is a {'folder' if stat.S_ISDIR(mode) else 'device'}, not a file")
    # A shell's <(command) is a pipe. Opened this way, one with no writer is empty, not a hang.
    with open(os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0)), "rb") as pipe:
        os.set_blocking(pipe.fileno(), True)
        return gather(pipe, options.max_unpacked_bytes)


@contextlib.contextmanager
def _faults_of(name: str) -> Iterator[None]:
    try:
        yield
    except ChoiceNeeded as error:
        raise ChoiceNeeded(printable(f"{name}: {error}"), error.option, error.choices) from error
    except ProfileError as error:
        raise ProfileError(printable(f"{name}: {error}")) from error
    except MemoryError:
        raise ProfileError(printable(f"{name}: there is not enough memory to open it")) from None
    except OSError as error:
        raise ProfileError(
            printable(f"{name}: cannot be read: {error.strerror or error}")
        ) from error
    except _MALFORMED as error:
        detail = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise ProfileError(
            printable(f"{name}: the profile is malformed: {detail[:200]}")
        ) from error


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Parsing makes millions of objects and no cycles; each collection would visit them all."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextlib.contextmanager
def _read_ahead(content: Content, progress: Progress) -> Iterator[Iterator[bytes]]:
    """Unpack on a second thread, a bounded distance ahead of the parser."""
    ready: queue.Queue[tuple[bytes, float] | Exception | None] = queue.Queue(_CHUNKS_AHEAD)
    stop = threading.Event()

    def produce() -> None:
        try:
            for item in content.chunks():
                if stop.is_set():
                    return
                ready.put(item)
            ready.put(None)
        except Exception as error:  # noqa: BLE001 (raised again on the parser's thread)
            ready.put(error)

    def consume() -> Iterator[bytes]:
        while (item := ready.get()) is not None:
            if isinstance(item, Exception):
                raise item
            progress("Reading", item[1])
            yield item[0]

    producer = threading.Thread(target=produce, name="unpack", daemon=True)
    producer.start()
    try:
        yield consume()
    finally:
        stop.set()
        while not ready.empty():
            ready.get()
        producer.join()
