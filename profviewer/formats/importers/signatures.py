"""Cheap tests of what a document or a run of bytes might be."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

Signature = Callable[[Any], bool]

HEAD = 1 << 16
"""How much of a file the tests look at."""

_OPEN_TRACE = re.compile(rb'\s*\[\s*\{.{0,4096}?"ph"\s*:', re.DOTALL)
_JSON_START = re.compile(rb'\s*(?:\{\s*"|\[\s*[{\["])')
# The tags of the fields of pprof's top message: 1 to 6 and 11 have a length, the others a number.
_PPROF_TAGS = b"\x0a\x12\x1a\x22\x2a\x32\x38\x40\x48\x50\x5a\x60\x68\x6a\x70"


def unwrap(document: Any) -> Any:
    """Take a profile out of the envelope that Firefox DevTools or the V8 inspector put it in."""
    for key in ("profilerData", "result", "profile"):
        if isinstance(document, dict) and isinstance(document.get(key), dict):
            document = document[key]
    return document


def _first(value: Any) -> dict[str, Any]:
    """Return a list's first item if it is an object, else an empty one."""
    return value[0] if isinstance(value, list) and value and isinstance(value[0], dict) else {}


def _has(document: Any, *keys: str) -> bool:
    return isinstance(document, dict) and all(key in document for key in keys)


def has_keys(*keys: str) -> Signature:
    """Match a JSON object that has all of these keys."""
    return lambda document: _has(document, *keys)


def starts_with(pattern: bytes) -> Signature:
    """Match bytes whose start fits a regular expression."""
    return lambda data: re.compile(pattern, re.DOTALL).match(data, 0, HEAD) is not None


def anything(content: Any) -> bool:
    return True


def is_legacy(document: Any) -> bool:
    if not isinstance(document, dict):
        return "frames" in _first(document)
    return (
        "profileJSON" in document
        or "frames" in _first(document.get("samples"))
        or isinstance(_first(document.get("threads")).get("samples"), list)
    )


def is_gecko(document: Any) -> bool:
    return _has(document, "meta", "threads") and _has(document["meta"], "version")


def is_trace(document: Any) -> bool:
    return _has(document, "traceEvents") or "ph" in _first(document)


def is_cpuprofile(document: Any) -> bool:
    if _has(document, "head"):
        return _has(document["head"], "children")
    return _has(document, "nodes") and "callFrame" in _first(document["nodes"])


def is_open_trace(data: bytes) -> bool:
    """A Chrome trace may leave out its last bracket, so that a crash cannot spoil it."""
    return bool(_OPEN_TRACE.match(data, 0, HEAD))


def may_be_pprof(data: bytes) -> bool:
    # The string table starts with an empty string.
    return bool(data) and data[0] in _PPROF_TAGS and b"\x32\x00" in data


def is_text(data: bytes) -> bool:
    head = data[:HEAD]
    return b"\0" not in head and not _JSON_START.match(head)


def _has_lines(pattern: bytes) -> Signature:
    """Match text in which a regular expression fits from the start of an early line."""

    def matches(data: bytes) -> bool:
        head = b"\n" + data[:HEAD].replace(b"\r\n", b"\n").replace(b"\r", b"\n") + b"\n"
        return is_text(data) and re.search(rb"\n(?:" + pattern + rb")", head) is not None

    return matches


_COUNT_LINE = rb"\n++[ \t]*+\d[\d,.]*+[ \t]*+\n"

# A marshalled dictionary, whose first key is a tuple of three that starts with text.
is_cprofile = starts_with(
    rb"[{\xfb](?:[)\xa9]\x03|[(\xa8]\x03\0\0\0)[zZaAut\xfa\xda\xe1\xc1\xf5\xf4]"
)
is_callgrind = starts_with(
    rb"\s*+(?:# callgrind format|(?:(?:#|\w+:)[^\r\n]*+\s++){0,200}events:[ \t]*+\w)"
)
is_austin = _has_lines(rb"# (?:austin: \d|mode: \w++(?:\s++#[^\n]*+){0,20}+\s++P\d++;T)")
is_macos_sample = _has_lines(rb"Analysis of sampling |Call graph:\s++\d++ Thread_")
is_bpftrace = _has_lines(rb"(?:\^C)?@\w*+\[(?:[^\n\]]*, ?|[ \t]*+)\n")
is_bcc = _has_lines(
    rb"[ \t]*+-[ \t]++[^\n(]*+[^\n]{0,32}\(\d++\)[ \t]*+"
    + _COUNT_LINE
    + rb'|Tracing \d++ functions for "'
)
is_dtrace = _has_lines(
    rb"[ \t]*+(?:[^\s`;]++`[^\n]*+|0x[0-9a-f]++[ \t]*+)"
    + rb"(?:"
    + _COUNT_LINE
    + rb"|\n {1,4}(?:\S++ )++ {8,}+\d++ *+\n)|CPU ++ID ++FUNCTION:NAME"
)
