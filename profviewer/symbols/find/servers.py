"""Downloads from debuginfod and from symbol servers. Used only once the user turns them on."""

from __future__ import annotations

import os
import queue
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

from profviewer.errors import ProfileError
from profviewer.model.profile import Lib
from profviewer.symbols.base import SymbolOptions
from profviewer.symbols.identity import is_id
from profviewer.symbols.search import store_paths
from profviewer.system.progress import Progress
from profviewer.system.storage import atomic_write

SILENCE_LIMIT = 30.0  # seconds without a byte
TIME_LIMIT = 1800.0  # seconds for one file
MAX_BYTES = 3 << 30
_REPORT_INTERVAL = 0.1


@dataclass(frozen=True)
class Offer:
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
        transfer = _Transfer(offer.url, self._stopped)
        try:
            if transfer.next(progress) == b"":
                return False
            reported = time.monotonic()
            with atomic_write(target, private=True) as out:
                while chunk := transfer.next(progress):
                    if time.monotonic() > reported + _REPORT_INTERVAL:
                        reported = time.monotonic()
                        progress(f"Downloading {offer.label}", transfer.fraction)
                    out.write(chunk)
        except _Failure as failure:
            self._down[offer.server] = f"{offer.label} could not be downloaded: {failure}"
            raise ProfileError(self._down[offer.server]) from failure
        finally:
            transfer.abandon()
        return True


class _Failure(Exception):
    pass


class _Transfer:
    """Fetches on a thread of its own, so that a silent server cannot delay a cancellation.

    `next` gives b"" at once if there is no such file; else a marker, the chunks, and then b"".
    """

    def __init__(self, url: str, stopped: threading.Event) -> None:
        self._stopped = stopped
        self.fraction: float | None = None
        self._deadline = time.monotonic() + TIME_LIMIT
        self._chunks: queue.Queue[bytes | _Failure] = queue.Queue(64)
        self._abandoned = threading.Event()
        threading.Thread(target=self._run, args=(url,), daemon=True).start()

    def next(self, progress: Progress) -> bytes:
        limit = min(self._deadline, time.monotonic() + SILENCE_LIMIT)
        while time.monotonic() < limit:
            progress.check()
            if self._stopped.is_set():
                raise ProfileError("downloading was stopped")
            try:
                item = self._chunks.get(timeout=0.05)
            except queue.Empty:
                continue
            if isinstance(item, _Failure):
                raise item
            return item
        raise _Failure("timed out")

    def abandon(self) -> None:
        self._abandoned.set()

    def _put(self, item: bytes | _Failure) -> bool:
        while not self._abandoned.is_set():
            try:
                self._chunks.put(item, timeout=0.05)
            except queue.Full:
                continue
            return True
        return False

    def _run(self, url: str) -> None:
        import http.client
        import urllib.error
        import zlib

        try:
            for chunk in self._fetch(url):
                if not self._put(chunk):
                    return
            self._put(b"")
        except urllib.error.HTTPError as error:
            error.close()
            self._put(b"" if error.code in (404, 410) else _Failure(f"HTTP status {error.code}"))
        except (OSError, EOFError, ValueError, zlib.error, http.client.HTTPException) as error:
            self._put(_Failure(str(getattr(error, "reason", error))))

    def _fetch(self, url: str) -> Iterator[bytes]:
        import base64
        import gzip
        import urllib.request
        from urllib.parse import unquote

        request = urllib.request.Request(without_login(url), headers={"User-Agent": "profviewer"})
        if login := urlsplit(url).netloc.rpartition("@")[0]:
            token = base64.b64encode(unquote(login).encode()).decode()
            request.add_unredirected_header("Authorization", f"Basic {token}")
        with urllib.request.urlopen(request, timeout=SILENCE_LIMIT) as reply:
            yield b"found"
            # Some stores send gzip whether or not it was asked for.
            packed = reply.headers.get("Content-Encoding") == "gzip"
            length = 0 if packed else int(reply.headers.get("Content-Length") or 0)
            body, received = gzip.GzipFile(fileobj=reply) if packed else reply, 0
            while chunk := body.read1(1 << 18):
                if max(received := received + len(chunk), length) > MAX_BYTES:
                    raise ValueError(f"it is larger than {MAX_BYTES:,} bytes")
                self.fraction = received / length if length else None
                yield chunk
            if received < length:
                raise EOFError("the connection closed early")
