"""Reading a file that a profile named, and deciding whether it may leave this machine."""

from __future__ import annotations

import codecs
import errno
import json
import re
from pathlib import Path

from profviewer.system.patterns import lazy_pattern
from profviewer.system.storage import read_regular

MAX_BYTES = 32 << 20

_AS_WINDOWS_1252 = "profviewer.windows-1252"
_PRIVATE_KEY = lazy_pattern(
    rb"^(?:-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----\r?$|PuTTY-User-Key-File)",
    re.MULTILINE,
)
_SOURCE_SUFFIX = lazy_pattern(
    r"\.(?:[ch](?:c|h|pp|xx|\+\+)?|cppm|[it](?:pp|xx)|tcc|inc|inl|def|cuh?|cl|ispc|[gh]lsl|metal|mm?"
    r"|s|asm|wat|ll?|yy?|rs|go|zig|d|nim|odin|v|vala|swift|cr|mojo|ad[bs]|pas|f(?:or|\d\d)?"
    r"|[cm]?[jt]s|[jt]sx|jsm|html?|vue|svelte|dart|py[ix]?|px[di]|rb|lua|php|p[lm]|r|jl"
    r"|java|kts?|scala|groovy|clj|[cf]s|hs|mli?|lean|erl|exs?|el|lisp|scm)",
    re.IGNORECASE,
)
_SECRET_FOLDERS = frozenset(
    (".ssh", ".gnupg", ".pki", ".aws", ".azure", ".kube", ".docker", ".config", ".password-store")
)


def read_source(path: Path) -> bytes:
    """Read a regular text file of a sane size. Raises OSError, with the reason, for any other."""
    data = read_regular(path, MAX_BYTES)
    if b"\0" in data and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise OSError(errno.EINVAL, "not a text file", str(path))
    if (b"PRIVATE KEY" in data or b"PuTTY" in data) and _PRIVATE_KEY.search(data):
        raise OSError(errno.EINVAL, "it holds a private key", str(path))
    return data


def decode_source(data: bytes) -> str:
    return data.decode(json.detect_encoding(data), _AS_WINDOWS_1252)


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Bytes that are not Unicode are most often the accents of an older Western source file."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_AS_WINDOWS_1252, _as_windows_1252)


def split_lines(text: str) -> list[str]:
    """Split as compilers count lines. `str.splitlines` would also split at a form feed."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return lines[:-1] if lines[-1] == "" else lines


def why_not_shareable(real_path: Path) -> str | None:
    """Say why a file that a profile names is unsafe to cache or pack. Resolve links first."""
    if _SECRET_FOLDERS.intersection(real_path.parts) or real_path.name.startswith("."):
        return "it is among settings or credentials"
    # C++'s standard headers have no suffix.
    is_header = not real_path.suffix and "include" in real_path.parts
    if not is_header and not _SOURCE_SUFFIX.fullmatch(real_path.suffix):
        return "its name is not that of a source file"
    return None
