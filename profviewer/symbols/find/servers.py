"""Downloads from debuginfod and from symbol servers. Used only once the user turns them on."""

from __future__ import annotations

import contextlib
import math
import os
import posixpath
import re
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar
from urllib.parse import quote, unquote_to_bytes, urlsplit

from profviewer.errors import ProfileError
from profviewer.model.profile import Lib
from profviewer.symbols.base import DownloadFailed, SymbolOptions
from profviewer.symbols.binary.base import MAX_FILE_BYTES
from profviewer.symbols.identity import is_id
from profviewer.symbols.search import store_paths
from profviewer.system.progress import POLL_SECONDS, Progress
from profviewer.system.storage import atomic_write, open_regular
from profviewer.system.threads import detached

MAX_BYTES = 3 << 30
_REPORT_INTERVAL = 0.1
_RETRY_PAUSE = 0.25  # seconds
_CHUNK_BYTES = 8 << 20

T = TypeVar("T")


class DownloadLimits(NamedTuple):
    """When to give a download up."""

    silence: float = 90  # seconds without a byte
    seconds: float = 1800  # for one file
    size: float = MAX_BYTES
    retries: int = 2

    @classmethod
    def of_debuginfod(cls) -> DownloadLimits:
        """Read the variables of debuginfod-client-config(7), where 0 means no limit."""

        def number(name: str, default: float) -> float:
            text = os.environ.get(f"DEBUGINFOD_{name}", "").strip()
            return max(int(text), 0) if re.fullmatch(r"[-+]?[0-9]{1,18}", text) else default

        usual = cls()
        return cls(
            number("TIMEOUT", usual.silence) or math.inf,
            number("MAXTIME", usual.seconds) or math.inf,
            number("MAXSIZE", usual.size) or math.inf,
            int(number("RETRY_LIMIT", usual.retries)),
        )


class Offer(NamedTuple):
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
    urls = os.environ.get("DEBUGINFOD_URLS", "").split()
    return [url for url in urls if is_web_address(url) or _is_local(url)]


def _is_local(url: str) -> bool:
    return url.startswith(("file:///", "file://localhost/"))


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

    def source_offers(self, lib: Lib, file: str) -> Iterator[Offer]:
        """debuginfod knows a source file by the absolute path in the debug information."""
        if file.startswith("/"):
            # Without "..", the path cannot lead out of the build's part of the server.
            path = quote(posixpath.normpath(file).lstrip("/"), errors="replace")
            for offer in self.offers(lib):
                if offer.server in self._debuginfod and offer.url.endswith("/debuginfo"):
                    url = f"{offer.url.removesuffix('debuginfo')}source/{path}"
                    yield Offer(offer.server, url, is_code=False)

    def download(self, offer: Offer, target: Path, progress: Progress) -> bool:
        """Returns False if the server has no such file. One that stays down is not asked again."""
        if offer.server in self._down:
            raise ProfileError(self._down[offer.server])
        is_debuginfod = offer.server in self._debuginfod
        limits = DownloadLimits.of_debuginfod() if is_debuginfod else DownloadLimits()
        retries = limits.retries
        while not self._stopped.is_set():
            progress(f"Downloading {offer.label}")
            try:
                return self._attempt(offer, target, limits, progress)
            except DownloadFailed as failure:
                if not (failure.may_pass and retries):
                    message = f"{offer.label} could not be downloaded: {failure}"
                    if not failure.is_of_file:
                        self._down[offer.server] = message
                    raise ProfileError(message) from failure
            retries -= 1
            self._stopped.wait(_RETRY_PAUSE)
        raise ProfileError("downloading was stopped")

    def _attempt(
        self, offer: Offer, target: Path, limits: DownloadLimits, progress: Progress
    ) -> bool:
        pieces = _read(offer.url) if _is_local(offer.url) else _fetch(offer.url, limits)
        reported = time.monotonic()
        deadline = reported + limits.seconds
        piece = self._next(pieces, min(reported + limits.silence, deadline), progress)
        while piece and not piece[0]:
            piece = self._next(pieces, deadline, progress)
        if piece is None:
            return False  # an empty file too, which is how debuginfod's cache notes a miss
        with atomic_write(target, private=True) as out:
            while piece:
                if time.monotonic() > reported + _REPORT_INTERVAL:
                    reported = time.monotonic()
                    progress(f"Downloading {offer.label}", piece[1])
                out.write(piece[0])
                piece = self._next(pieces, deadline, progress)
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


def _fetch(url: str, limits: DownloadLimits) -> Iterator[tuple[bytes, float | None]]:
    from profviewer.symbols.find.http import fetch

    timeout = limits.silence if limits.silence < threading.TIMEOUT_MAX else None
    return fetch(without_login(url), _login(url), timeout, limits.size)


def _read(url: str) -> Iterator[tuple[bytes, float | None]]:
    """Like `http.fetch`, for a folder that is laid out as a server's paths are."""
    from urllib.request import url2pathname

    try:
        with open_regular(Path(url2pathname(urlsplit(url).path)), MAX_FILE_BYTES) as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk, None
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        raise DownloadFailed(error.strerror or str(error), is_of_file=True) from error


def _login(url: str) -> tuple[bytes, bytes] | None:
    parts = urlsplit(url)
    if parts.username is None:
        return None
    return unquote_to_bytes(parts.username), unquote_to_bytes(parts.password or "")
