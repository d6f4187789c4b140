"""The functions of a WebAssembly module: their names, and where their bodies are in the file."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from profviewer.symbols.binary.base import PinnedFile
from profviewer.symbols.binary.cursor import Cursor

MAGIC = b"\0asm\1\0\0\0"  # a component has another version
_CUSTOM, _IMPORTS, _EXPORTS, _CODE = 0, 2, 7, 10
_FUNCTION, _TABLE, _MEMORY, _GLOBAL = range(4)
_FUNCTION_NAMES = 1
_WITH_HEAP_TYPE = (0x63, 0x64)
_HEAD_BYTES = 32  # a section's kind and size, and any name that is of use here


class WasmModule(NamedTuple):
    """Functions by their index, which counts the imported ones first."""

    names: dict[int, str]
    offsets: dict[int, int]  # in the file
    has_lines: bool


def read_module(file: PinnedFile) -> WasmModule:
    """A damaged file raises what `reading` expects."""
    if file.read(0, len(MAGIC)) != MAGIC:
        raise ValueError("it is no WebAssembly module")
    names: dict[int, str] = {}
    offsets: dict[int, int] = {}
    imported, has_lines = 0, False
    for kind, start, size in _sections(file):
        head = file.read(start, min(size, _HEAD_BYTES)) if kind == _CUSTOM else b""
        has_lines |= head.startswith(b"\x0b.debug_line")
        if kind not in (_IMPORTS, _EXPORTS, _CODE) and not head.startswith(b"\4name"):
            continue
        cursor = Cursor(file.read(start, size), 0, "<")
        if kind == _IMPORTS:
            imported = sum(_import_kind(cursor) == _FUNCTION for _ in range(cursor.unsigned()))
        elif kind == _EXPORTS:
            for _ in range(cursor.unsigned()):
                name, exported, index = _text(cursor), cursor.number(1), cursor.unsigned()
                if exported == _FUNCTION:
                    names.setdefault(index, name)
        elif kind == _CODE:
            for index in range(imported, imported + cursor.unsigned()):
                length = cursor.unsigned()
                offsets[index] = start + cursor.at
                cursor.take(length)
        else:
            names |= _function_names(cursor)
    return WasmModule(names, offsets, has_lines)


def _sections(file: PinnedFile) -> Iterator[tuple[int, int, int]]:
    at = len(MAGIC)
    while at < file.size:
        cursor = Cursor(file.read(at, min(_HEAD_BYTES, file.size - at)), 0, "<")
        kind, size = cursor.number(1), cursor.unsigned()
        if not size:
            raise ValueError("it has an empty section")
        yield kind, at + cursor.at, size
        at += cursor.at + size


def _text(cursor: Cursor) -> str:
    return cursor.take(cursor.unsigned()).decode(errors="replace")


def _import_kind(cursor: Cursor) -> int:
    """Read past one import."""
    _text(cursor), _text(cursor)
    kind = cursor.number(1)
    if kind in (_TABLE, _GLOBAL) and cursor.number(1) in _WITH_HEAP_TYPE:
        cursor.signed()
    if kind in (_TABLE, _MEMORY):
        flags = cursor.number(1)  # of its limits: a maximum, and a page size, may follow
        for _ in range(1 + bool(flags & 1) + bool(flags & 8)):
            cursor.unsigned()
    else:
        for _ in range(1 if kind in (_FUNCTION, _GLOBAL) else 2):
            cursor.unsigned()
    return kind


def _function_names(cursor: Cursor) -> dict[int, str]:
    _text(cursor)
    while cursor.at < len(cursor.data):
        kind, size = cursor.number(1), cursor.unsigned()
        if kind == _FUNCTION_NAMES:
            return {cursor.unsigned(): _text(cursor) for _ in range(cursor.unsigned())}
        cursor.take(size)
    return {}
