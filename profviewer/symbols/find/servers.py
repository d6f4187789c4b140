"""Downloads from debuginfod and from symbol servers. Used only once the user turns them on."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote, unquote_to_bytes, urlsplit

from profviewer.errors import ProfileError
from profviewer.model.profile import Lib
from profviewer.symbols.base import DownloadFailed, SymbolOptions
from profviewer.symbols.identity import is_id
from profviewer.symbols.search import store_paths
from profviewer.system.progress import POLL_SECONDS, Progress
from profviewer.system.storage import atomic_write
from profviewer.system.threads import detached

SILENCE_LIMIT = 30.0  # seconds without a byte
TIME_LIMIT = 1800.0  # seconds for one file
MAX_BYTES = 3 << 30
_REPORT_INTERVAL = 0.1

T = TypeVar("T")


@dataclass(frozen=True)
class Offer:
    """A URL at which a server may have a file of a lib."""

    server: str
    url: str
    is_code: bool  # the binary itself, as opposed to its debug information

    @property
    def label(self) -> str:
        return without_login(self.url)


def without_login(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def debuginfod_urls() -> list[str]:
    return [url for url in os.environ.get("DEBUGINFOD_URLS", "").split() if is_web_address(url)]


def is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname)


class Servers:
    """The servers that the user turned on, and which of them have failed."""

    def __init__(self, options: SymbolOptions) -> None:
        self._debuginfod = debuginfod_urls() if options.debuginfod else []
        self._stores = [url for url in options.servers if is_web_address(url)]
        self._down: dict[str, str] = {}
        self._stopped = threading.Event()

    def stop(self) -> None:
        """Abandon the download under way, and start no other."""
        self._stopped.set()

    def __bool__(self) -> bool:
        return bool(self._debuginfod or self._stores)

    def offers(self, lib: Lib) -> Iterator[Offer]:
        # The ids of PE and Mach-O files are short or in upper case.
        if is_id(lib.code_id) and lib.code_id == lib.code_id.lower() and not len(lib.code_id) % 2:
            for server in self._debuginfod:
                for kind in ("debuginfo", "executable"):
                    url = f"{server.rstrip('/')}/buildid/{lib.code_id}/{kind}"
                    yield Offer(server, url, kind == "executable")
        for server in self._stores:
            for parts in store_paths(lib):
                url = "/".join([server.rstrip("/"), *(quote(part, safe="") for part in parts)])
                yield Offer(server, url, not parts[2].lower().endswith((".pdb", ".sym")))

    def download(self, offer: Offer, target: Path, progress: Progress) -> bool:
        """Returns False if the server has no such file. One that fails is not asked again."""
        if offer.server in self._down:
            raise ProfileError(self._down[offer.server])
        if self._stopped.is_set():
            raise ProfileError("downloading was stopped")
        progress(f"Downloading {offer.label}")
        from profviewer.symbols.find.http import fetch

        pieces = fetch(without_login(offer.url), _login(offer.url), SILENCE_LIMIT, MAX_BYTES)
        reported = began = time.monotonic()
        try:
            if self._next(pieces, began + SILENCE_LIMIT, progress) is None:
                return False
            with atomic_write(target, private=True) as out:
                while piece := self._next(pieces, began + TIME_LIMIT, progress):
                    if time.monotonic() > reported + _REPORT_INTERVAL:
                        reported = time.monotonic()
                        progress(f"Downloading {offer.label}", piece[1])
                    out.write(piece[0])
        except DownloadFailed as failure:
            self._down[offer.server] = f"{offer.label} could not be downloaded: {failure}"
            raise ProfileError(self._down[offer.server]) from failure
        return True

    def _next(self, pieces: Iterator[T], deadline: float, progress: Progress) -> T | None:
        """Read on another thread, so that a silent server cannot delay a cancellation."""
        piece = detached(lambda: next(pieces, None))
        while time.monotonic() < deadline:
            progress.check()
            if self._stopped.is_set():
                raise ProfileError("downloading was stopped")
            with contextlib.suppress(TimeoutError):
                return piece.result(POLL_SECONDS)
        raise DownloadFailed("timed out")


def _login(url: str) -> tuple[bytes, bytes] | None:
    parts = urlsplit(url)
    if parts.username is None:
        return None
    return unquote_to_bytes(parts.username), unquote_to_bytes(parts.password or "")
