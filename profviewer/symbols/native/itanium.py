"""C++ names through the demangler of the system's C++ runtime, which is that of `c++filt`."""

from __future__ import annotations

import ctypes
import functools
import re
from collections.abc import Callable

_RUNTIMES = ("libstdc++.so.6", "libc++abi.dylib", "libc++abi.so.1")
_LONGEST = 1 << 16
_QUALIFIERS = re.compile(r"(?: const| volatile| restrict| &&?){1,4}$")


@functools.cache
def _demangler() -> Callable[[str], str | None] | None:
    for name in _RUNTIMES:
        try:
            runtime = ctypes.PyDLL(name)  # keeps the GIL, which is quicker for so short a call
            convert, free = runtime["__cxa_demangle"], ctypes.PyDLL(None).free
        except OSError:
            continue
        convert.argtypes = [ctypes.c_char_p, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p]
        convert.restype, free.argtypes, free.restype = ctypes.c_void_p, [ctypes.c_void_p], None
        return functools.partial(_call, convert, free)
    return None


def _call(convert: Callable[..., int | None], free: Callable[[int], None], name: str) -> str | None:
    if not (text := convert(name.encode(errors="replace"), None, None, None)):
        return None
    try:
        return ctypes.string_at(text).decode(errors="replace")
    finally:
        free(text)


def is_available() -> bool:
    return _demangler() is not None


def demangle(name: str) -> str | None:
    """Return the name without its return type; None if it is not well formed.

    Nothing bounds the work: back-references let a short name stand for gigabytes of text.
    """
    convert = _demangler()
    if convert is None or (text := convert(name)) is None or len(text) > _LONGEST:
        return None
    # Only a template has a return type. Its mangled name, without the signature, ends in an E.
    end = 0
    while ">(" in text and (end := name.find("E", end) + 1):
        own = _QUALIFIERS.sub("", convert(name[:end]) or "")
        if own.endswith(">") and (start := text.rfind(own + "(")) >= 0:
            # A returned pointer to a function is spelled around the name.
            is_apart = text.count("(", 0, start) == text.count(")", 0, start)
            return text[start:] if is_apart else text
    return text
