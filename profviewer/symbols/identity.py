"""Build ids: how they are spelt, and whether a file is the build that was recorded."""

from __future__ import annotations

from typing import TYPE_CHECKING

from profviewer.system.patterns import lazy_pattern

if TYPE_CHECKING:  # the worker process uses this module, and starts faster without numpy
    from profviewer.model.profile import Lib

_HEX = lazy_pattern(r"[0-9a-fA-F]{8,128}")
_UNSAFE = lazy_pattern(r"[/\\:\x00-\x1f\x7f\ud800-\udfff]")


def elf_debug_id(build_id: bytes, *, little_endian: bool = True) -> str:
    """Return the Breakpad id of an ELF build id."""
    raw = build_id[:16].ljust(16, b"\0")
    if little_endian:
        raw = raw[3::-1] + raw[5:3:-1] + raw[7:5:-1] + raw[8:]
    return raw.hex().upper() + "0"


def breakpad_id(dashed: str) -> str:
    """Respell a dashed UUID, which has `-AGE` appended unless the age is 0."""
    digits = dashed.replace("-", "").upper()
    return digits + "0" if len(digits) == 32 else digits


def is_id(text: str) -> bool:
    """Whether this identifies a build. Such a text is also safe in a path or a URL."""
    return bool(_HEX.fullmatch(text) and text.strip("0"))


def has_id(lib: Lib) -> bool:
    return is_id(lib.debug_id) or is_id(lib.code_id)


def same_build(lib: Lib, debug_id: str, code_id: str) -> bool:
    if is_id(lib.debug_id):
        if lib.debug_id.upper() != debug_id.upper():
            return False
        # A Breakpad id holds only 16 bytes of an ELF build id.
        if not is_id(lib.code_id) or min(len(lib.code_id), len(code_id)) <= 32:
            return True
    # Older versions of perf pad short build ids with zeros, and all cut them at 20 bytes.
    ours, theirs = (text.lower().ljust(40, "0")[:40] for text in (lib.code_id, code_id))
    return is_id(lib.code_id) and ours == theirs


def is_safe_name(name: str) -> bool:
    """Whether a name from a profile is one path component, on every system."""
    return bool(name.strip(". ")) and len(name) <= 255 and not _UNSAFE.search(name)
