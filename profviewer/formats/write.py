"""Saves a profile in the newest processed format, as JSON or JsonSlabs."""

from __future__ import annotations

import contextlib
import gzip
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from profviewer.errors import ProfileError
from profviewer.formats.firefox.document import to_document
from profviewer.formats.json.jslb import Encoder
from profviewer.model.profile import Profile
from profviewer.system.json_text import json_bytes
from profviewer.system.progress import SILENT, Progress
from profviewer.system.storage import atomic_write

SUFFIXES = (".json", ".json.gz", ".jslb", ".jslb.gz")

_PIECE = 1 << 20
_BATCH = 1 << 16
_GZIP_LEVEL = 3  # higher levels take several times as long, to save a tenth


def check_output_name(path: Path) -> None:
    if not path.name.lower().endswith(SUFFIXES):
        raise ProfileError(f"{path}: the name must end in one of {', '.join(SUFFIXES)}")


def write_profile(profile: Profile, path: Path, progress: Progress = SILENT) -> None:
    """Write the kind of file that the name asks for. It appears whole or not at all."""
    check_output_name(path)
    name = path.name.lower()
    progress("Preparing")
    try:
        if name.removesuffix(".gz").endswith(".jslb"):
            pieces = slab_pieces(profile)
        else:
            pieces = _json(to_document(profile, np.asarray))
        _write(pieces, path, name.endswith(".gz"), progress)
    except (orjson.JSONEncodeError, ValueError) as error:
        raise ProfileError(f"{path}: cannot be written: {error}") from error
    except MemoryError:
        raise ProfileError(f"{path}: there is not enough memory to write it") from None


def slab_pieces(profile: Profile) -> Iterable[bytes | memoryview]:
    slabs = Encoder()
    return slabs.pieces(_json(to_document(profile, slabs.array)))


def _write(
    pieces: Iterable[bytes | memoryview], path: Path, compress: bool, progress: Progress
) -> None:
    with atomic_write(path) as file, contextlib.ExitStack() as stack:
        output: Any = file
        if compress:
            # No name and no date, so that one profile always gives the same bytes.
            output = stack.enter_context(gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0))
        for piece in pieces:
            for start in range(0, len(piece), _PIECE):
                progress("Writing")
                output.write(piece[start : start + _PIECE])


def _json(value: Any, depth: int = 0) -> Iterator[bytes | memoryview]:
    """Yield the text in pieces, so that it is never all in memory and other threads get a turn."""
    if isinstance(value, dict) and value and depth < 4:
        for index, (key, item) in enumerate(value.items()):
            yield (b"," if index else b"{") + json_bytes(key) + b":"
            yield from _json(item, depth + 1)
        yield b"}"
    elif isinstance(value, list) and value and depth < 2:
        for index, item in enumerate(value):
            yield b"," if index else b"["
            yield from _json(item, depth + 1)
        yield b"]"
    elif isinstance(value, list | np.ndarray) and len(value) > _BATCH:
        for start in range(0, len(value), _BATCH):
            yield (b"," if start else b"[") + _dumps(value[start : start + _BATCH])[1:-1]
        yield b"]"
    else:
        yield _dumps(value)


def _dumps(value: Any) -> bytes:
    if isinstance(value, np.ndarray):
        value = np.ascontiguousarray(value)
    return json_bytes(value)
