"""From a file to its content, in chunks: through compression, archives and text encodings.

Nothing here needs numpy, so unpacking can run while that is being imported.
"""

from __future__ import annotations

import codecs
import contextlib
import io
import re
import sys
from collections.abc import Iterator
from typing import IO, Any

from profviewer.errors import ProfileError
from profviewer.formats.options import ChoiceNeeded, ReadOptions
from profviewer.text import format_bytes

HEAD = 16
"""The first chunk has at least this many bytes, if the content does: enough to tell its kind."""

SLABS_MAGIC = b"\xdc\xdfJSLB\x01\x00"

_MAX_LAYERS = 8
# Profiles shrink 4 to 40 times. A file that expands far more than any profile gets only a part of
# the size limit, and one that expands a lot is measured before it is given memory.
_ABSURD_RATIO = 200
_ABSURD_SHARE = 8
_SUSPECT_RATIO = 16
_SUSPECT_BYTES = 128 << 20

_SIGNATURES = {
    "gzip": re.compile(rb"\x1f\x8b"),
    "zstd": re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
    "xz": re.compile(rb"\xfd7zXZ\x00"),
    "bzip2": re.compile(rb"BZh[1-9]1AY&SY"),
    "zip": re.compile(rb"PK(?:\x03\x04|\x05\x06)"),
}
_NOT_PROFILES = re.compile(
    r"(?:^|/)(?:__MACOSX/|\.[^/.]|README|LICENSE)|(?:/|\.md|\.syms\.json)\Z", re.IGNORECASE
)
_ENCODINGS = (
    (re.compile(rb"\xff\xfe\0\0|\0\0\xfe\xff"), "utf-32"),
    (re.compile(rb"\xff\xfe|\xfe\xff"), "utf-16"),
    (re.compile(rb"(?:[\t-~]\0){4}"), "utf-16-le"),
    (re.compile(rb"(?:\0[\t-~]){4}"), "utf-16-be"),
)


class Content:
    """What a seekable file holds, once every wrapper is removed. Text comes as UTF-8."""

    def __init__(self, file: IO[bytes], options: ReadOptions) -> None:
        self._file = file
        self._options = options
        self.file_size = file.seek(0, io.SEEK_END)
        if self.file_size > options.max_unpacked_bytes:
            raise too_large(options.max_unpacked_bytes)
        self._limit = min(
            options.max_unpacked_bytes,
            max(options.max_unpacked_bytes // _ABSURD_SHARE, self.file_size * _ABSURD_RATIO),
        )

    def chunks(self) -> Iterator[tuple[bytes, float]]:
        """Yield each chunk, with the fraction of the file that has been read."""
        for chunk in _as_utf8(self._unpacked()):
            if chunk:
                yield chunk, self._file.tell() / self.file_size

    def _unpacked(self) -> Iterator[bytes]:
        size = self._options.chunk_size
        suspect: float = max(_SUSPECT_BYTES, self.file_size * _SUSPECT_RATIO)
        with self._open() as stream:
            chunk, total = stream.read(max(size, HEAD)), 0
            if stream is self._file and chunk.startswith(SLABS_MAGIC):
                # Its columns are used in place, so one read saves copying them together.
                stream.seek(0)
                chunk = stream.read(self.file_size)
            while chunk:
                yield chunk
                total += len(chunk)
                if total > suspect:
                    self._measure()
                    suspect = float("inf")
                chunk = stream.read(size)

    def _measure(self) -> None:
        """Unpack everything and keep nothing, to meet the size limit before memory runs out."""
        position = self._file.tell()
        scratch = bytearray(1 << 20)
        with self._open() as stream:
            while stream.readinto(scratch):
                pass
        self._file.seek(position)

    @contextlib.contextmanager
    def _open(self) -> Iterator[Any]:
        self._file.seek(0)
        head = self._file.read(HEAD)
        self._file.seek(0)
        stream: Any = self._file
        with contextlib.ExitStack() as opened:
            for _ in range(_MAX_LAYERS + 1):
                kind = next((k for k, sign in _SIGNATURES.items() if sign.match(head)), None)
                if kind is None:
                    yield stream
                    return
                with _explained(kind):
                    inner = opened.enter_context(self._unwrap(kind, stream))
                stream = io.BufferedReader(_Layer(inner, kind, self._limit))
                head = stream.peek(HEAD)
        raise ProfileError(f"it is compressed more than {_MAX_LAYERS} times over")

    def _unwrap(self, kind: str, stream: Any) -> Any:
        if kind == "zip":
            seekable = stream if stream is self._file else gather(stream, self._limit)
            return _zip_member(seekable, self._options.member)
        return _codec(kind).open(stream, "rb")


class _Layer(io.RawIOBase):
    """One decompressor's output, under the size limit and with its faults explained."""

    def __init__(self, stream: Any, kind: str, limit: int) -> None:
        self._stream, self._kind, self._limit = stream, kind, limit
        self._total = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _explained(self._kind):
            count = self._stream.readinto(buffer)
        self._total += count
        if self._total > self._limit:
            raise too_large(self._limit)
        return count


def gather(stream: IO[bytes], limit: int) -> io.BytesIO:
    """Read a stream that cannot seek, such as a pipe, into memory."""
    gathered = io.BytesIO()
    while chunk := stream.read(1 << 20):
        if gathered.tell() + len(chunk) > limit:
            raise too_large(limit)
        gathered.write(chunk)
    return gathered


def too_large(limit: int) -> ProfileError:
    return ProfileError(
        f"it unpacks to more than {format_bytes(limit)}, which is past the size limit. "
        "If it really is a profile, raise the limit with --max-size"
    )


@contextlib.contextmanager
def _explained(kind: str) -> Iterator[None]:
    try:
        yield
    except (ProfileError, MemoryError):
        raise
    except EOFError as error:
        raise ProfileError(f"it is truncated: the {kind} data stops early") from error
    except Exception as error:  # every decompressor has error classes of its own
        raise ProfileError(f"its {kind} data is damaged or truncated ({error})") from error


def _codec(kind: str) -> Any:
    if kind == "gzip":
        try:
            from isal import igzip
        except ImportError:
            import gzip

            return gzip
        return igzip
    if kind == "zstd":
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        return zstd
    import bz2
    import lzma

    return lzma if kind == "xz" else bz2


def _zip_member(file: IO[bytes], member: str | None) -> IO[bytes]:
    import zipfile

    archive = zipfile.ZipFile(file)
    names = archive.namelist()
    if member in names:
        return archive.open(member)
    choices = tuple(dict.fromkeys(name for name in names if not _NOT_PROFILES.search(name)))
    if not choices:
        raise ProfileError("the zip archive holds no profile")
    if member is None and len(choices) == 1:
        return archive.open(choices[0])
    problem = f"holds {len(choices):,} files" if member is None else f"has no file {member!r}"
    listed = ", ".join(choices[:20]) + (", …" if len(choices) > 20 else "")
    raise ChoiceNeeded(
        f"the zip archive {problem}. Choose one with --member: {listed}", "member", choices
    )


def _as_utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    first = next(chunks, b"")
    encoding = next((name for sign, name in _ENCODINGS if sign.match(first)), None)
    if encoding is None:
        yield first.removeprefix(codecs.BOM_UTF8)
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    yield decoder.decode(first).encode()
    for chunk in chunks:
        yield decoder.decode(chunk).encode()
    yield decoder.decode(b"", final=True).encode()
