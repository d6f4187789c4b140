"""Fetches one file over HTTP. Imported only for a download, since `requests` is slow to import."""

from __future__ import annotations

import itertools
import ssl
from collections.abc import Iterator
from http.client import IncompleteRead
from typing import Any

import requests
import urllib3

from profviewer.symbols.base import DownloadFailed

_HEADERS = {"User-Agent": "profviewer", "Accept-Encoding": "identity"}
_CHUNK = 1 << 18
_MISSES = (403, 404, 410)  # a storage bucket that may not be listed answers 403 for what it lacks
_BUSY = (408, 429, 502, 503, 504)


class _Session(requests.Session):
    def rebuild_auth(self, prepared_request: Any, response: Any) -> None:
        """Send no login after a redirect: neither the server's own nor one from ~/.netrc."""
        prepared_request.headers.pop("Authorization", None)


class _SystemTrust(requests.adapters.HTTPAdapter):
    """Also trusts the system's certificates, among which a company keeps those of its servers."""

    def build_connection_pool_key_attributes(self, *arguments: Any, **named: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*arguments, **named)
        return host, {**pool, "ssl_context": ssl.create_default_context()}


def fetch(
    url: str, login: tuple[bytes, bytes] | None, timeout: float | None, max_bytes: float
) -> Iterator[tuple[bytes, float | None]]:
    """Yield each chunk, with the fraction received if that is known. Raises DownloadFailed.

    An empty chunk comes as soon as the server answers. If it has no such file, nothing does.
    """
    # Without some `auth`, requests would take a login from ~/.netrc.
    auth: Any = login or (lambda request: request)
    try:
        with _Session() as session:
            session.mount("https://", _SystemTrust())
            reply = session.get(url, headers=_HEADERS, auth=auth, timeout=timeout, stream=True)
            with reply:
                if reply.status_code not in _MISSES:
                    yield from _chunks(reply, max_bytes)
    except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
        cause = _innermost(error)
        why = "the connection closed early" if isinstance(cause, IncompleteRead) else str(cause)
        may_pass = isinstance(cause, IncompleteRead | ConnectionResetError)
        raise DownloadFailed(why, may_pass=may_pass) from error


def _chunks(reply: requests.Response, max_bytes: float) -> Iterator[tuple[bytes, float | None]]:
    if not 200 <= (status := reply.status_code) < 300:
        raise DownloadFailed(
            f"HTTP status {status}",
            may_pass=status in _BUSY or status == 500,
            is_of_file=status not in (*_BUSY, 401, 407),
        )
    length, unpacked = int(reply.headers.get("Content-Length") or 0), 0
    for chunk in itertools.chain([b""], reply.iter_content(_CHUNK)):
        unpacked += len(chunk)
        if max(unpacked, length) > max_bytes:
            raise DownloadFailed(f"it is larger than {max_bytes:,} bytes", is_of_file=True)
        yield chunk, reply.raw.tell() / length if length else None


def _innermost(error: BaseException) -> BaseException:
    """Return the innermost reason, which requests wraps in several layers of its own."""
    while inner := error.__cause__ or (not error.__suppress_context__ and error.__context__):
        error = inner
    return error
