"""A profile's arrays as they lie in memory, so that another process can map them.

Only the release that wrote a snapshot reads it: it is for the loader process and the cache, never
for what users keep. The layout is arrays and texts, a JSON description, and a trailer.
"""

from __future__ import annotations

import dataclasses
import mmap
import struct
from typing import IO, Any

import numpy as np
import orjson
from isal.isal_zlib import crc32

from profviewer.errors import ProfileError
from profviewer.model import metric, tables
from profviewer.model import profile as records
from profviewer.model.payloads import Payloads
from profviewer.model.profile import Profile
from profviewer.model.record import field_names
from profviewer.model.validate import validate
from profviewer.system.shapes import check

_MAGIC = b"pvsnap02"
_TRAILER = struct.Struct("<QI8s")  # where the description starts, checksum, magic
_ALIGNMENT = 64
_DTYPES = {np.dtype(code).str: np.dtype(code) for code in "?bhiqd"}
_CLASSES = {
    name: kind
    for module in (records, tables, metric)
    for name, kind in vars(module).items()
    if isinstance(kind, type) and dataclasses.is_dataclass(kind)
}


def write_snapshot(profile: Profile, file: IO[bytes]) -> None:
    """Raises ProfileError if the profile holds something that JSON cannot."""
    writer = _Writer(file)
    try:
        # In chunks, so that the reader does not hold the interpreter lock for long.
        strings = writer.describe(Payloads.of(profile.strings))  # type: ignore[arg-type]
        tree = writer.describe(profile.replace(strings=()))
        description = orjson.dumps([strings, tree], option=orjson.OPT_SERIALIZE_NUMPY)
    except orjson.JSONEncodeError as error:
        raise ProfileError(f"the profile cannot be stored: {error}") from error
    start, _ = writer.add(description)
    file.write(_TRAILER.pack(start, writer.checksum, _MAGIC))
    file.flush()


def read_snapshot(file: IO[bytes]) -> Profile:
    """Map and check a snapshot. The file may then be closed or deleted, but not changed."""
    try:
        mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        data = memoryview(mapping)
        body = data[: -_TRAILER.size]
        start, checksum, magic = _TRAILER.unpack(data[-_TRAILER.size :])
        if magic != _MAGIC or crc32(body) != checksum:
            raise ValueError("the checksum differs")
        nodes = check(orjson.loads(body[start:]), list, "the description")
        strings, profile = (_build(node, body) for node in nodes)
        profile = validate(profile.replace(strings=list(iter(strings))))
        if hasattr(mmap, "MADV_DONTNEED"):
            # The checks touched every page. Only those that a view reads need stay mapped.
            mapping.madvise(mmap.MADV_DONTNEED)
        return profile
    except (ValueError, LookupError, struct.error) as error:
        raise ProfileError(f"the snapshot is damaged: {error}") from error


class _Writer:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._position = 0
        self.checksum = 0

    def add(self, content: bytes | memoryview) -> tuple[int, int]:
        """Write a piece, and return where it starts and stops."""
        for piece in (bytes(-self._position % _ALIGNMENT), content):
            self._file.write(piece)
            self.checksum = crc32(piece, self.checksum)
            self._position += len(piece)
        return self._position - len(content), self._position

    def describe(self, value: Any) -> list[Any]:
        if isinstance(value, np.ndarray):
            content = np.ascontiguousarray(value).view(np.uint8).data
            return ["array", value.dtype.str, *self.add(content)]
        if isinstance(value, Payloads):
            return ["payloads", [[count, *self.add(text)] for count, text in value.chunks]]
        if isinstance(value, tuple):
            return ["tuple", [self.describe(item) for item in value]]
        if dataclasses.is_dataclass(value):
            fields = {
                name: self.describe(getattr(value, name)) for name in field_names(type(value))
            }
            return ["record", type(value).__name__, fields]
        return ["json", value]


def _build(node: list[Any], body: memoryview) -> Any:
    match node:
        case ["json", value]:
            return value
        case ["array", str(dtype), int(start), int(stop)]:
            return np.frombuffer(body[start:stop], _DTYPES[dtype])
        case ["payloads", chunks]:
            check(chunks, [[int]], "payloads")
            return Payloads([(count, body[start:stop]) for count, start, stop in chunks])
        case ["tuple", list(items)]:
            return tuple(_build(item, body) for item in items)
        case ["record", str(name), dict(fields)] if [*fields] == [*field_names(_CLASSES[name])]:
            return _CLASSES[name](**{key: _build(item, body) for key, item in fields.items()})
    raise ValueError("unknown item")
