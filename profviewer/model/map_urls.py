"""A source map inside a profile: a `data:` URL in `Sources.map_url`."""

from __future__ import annotations

import base64
import binascii
from urllib.parse import quote, unquote, unquote_to_bytes

from profviewer.errors import ProfileError
from profviewer.system.patterns import lazy_pattern

_URL_PARAMETER = lazy_pattern(r";url=([^;]*)")


def map_data_url(text: str, url: str) -> str:
    """`url` is where the map was, which its sources are relative to."""
    stated = "" if url.startswith("data:") else f";url={quote(url, errors='replace')}"
    return f"data:application/json{stated},{text.replace('%', '%25')}"


def read_data_url(data_url: str) -> tuple[bytes, str | None]:
    """Return a map's bytes, and where it was if the URL says so."""
    header, _, body = data_url.partition(",")
    try:
        data = unquote_to_bytes(body)
        data = base64.b64decode(data + b"==") if header.endswith(";base64") else data
    except (binascii.Error, UnicodeError) as error:
        raise ProfileError("its data: URL is damaged") from error
    stated = _URL_PARAMETER.search(header)
    return data, unquote(stated[1]) if stated else None
