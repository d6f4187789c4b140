"""From a file to its content, in chunks: through compression, archives and text encodings.

Nothing here needs numpy, so unpacking can run while that is being imported.
"""

from __future__ import annotations

import codecs
import contextlib
import io
import json
import re
from collections.abc import Generator, Iterator
from typing import IO, Any, cast

from profviewer.errors import ProfileError
from profviewer.formats.options import ChoiceNeeded, ReadOptions
from profviewer.system.bugs import BUGS
from profviewer.text import format_bytes

HEAD = 16
"""The first chunk has at least this many bytes, if the content does: enough to tell its kind."""

SLABS_MAGIC = b"\xdc\xdfJSLB\x01\x00"

COMPARISON_INDEX = "profviewer-comparison.json"
"""The first member of a zip archive that is a saved comparison."""

Piece = tuple[bytes, float]
"""A chunk of the content, and the fraction of the file that has been read."""

_MAX_LAYERS = 8
# Profiles shrink 4 to 40 times. A file that expands far more than any profile gets only a part of
# the size limit, and one that expands a lot is measured before it is given memory.
_ABSURD_RATIO = 200
_ABSURD_SHARE = 8
_SUSPECT_RATIO = 16
_SUSPECT_BYTES = 128 << 20

_ZIP = re.compile(rb"PK(?:\x03\x04|\x05\x06)")
_GZIP = b"\x1f\x8b"
# These skip xopen, whose import takes 8 ms, and which mistakes text that starts "BZh" for bzip2.
_UNCOMPRESSED = re.compile(rb"(?!BZh[1-9]1AY&SY)(?:BZh|[\s -~]{4})|" + SLABS_MAGIC)
# pzstd starts its files with a skippable frame, which xopen does not know.
_SKIPPABLE_ZSTD = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")
_NOT_PROFILES = re.compile(
    r"(?:^|/)(?:__MACOSX/|\.[^/.]|README|LICENSE)|(?:/|\.md|\.syms\.json)\Z", re.IGNORECASE
)
_INSTRUMENTS = re.compile(
    r"(?:^|/)(?:form\.template|open\.creq)\Z|(?:^|\.trace/)(?:corespace|instrument_data)/"
    r"|\.trace/Trace\d+\.run/"
)
_ASCII_START = re.compile(r"[\t-~]{4}")


class UnpackedFile:
    """What a seekable file holds, once every wrapper is removed. Text comes as UTF-8.

    The file must be opened without a name, since xopen would trust its suffix over its content.
    """

    def __init__(self, file: IO[bytes], options: ReadOptions) -> None:
        self._file = file
        self._options = options
        self.file_size = file.seek(0, io.SEEK_END)
        if self.file_size > options.max_unpacked_bytes:
            raise too_large(options.max_unpacked_bytes)
        self._limit = unpacked_limit(self.file_size, options)

    def chunks(self) -> Generator[Piece]:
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
        with self._open() as stream:
            while stream.read(1 << 20):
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
                with decompressing():
                    inner = self._unwrap(stream, head)
                if inner is stream:
                    yield stream
                    return
                stream = _Layer(opened.enter_context(inner), self._limit)
                head = stream.peek(HEAD)
        raise ProfileError(f"it is compressed more than {_MAX_LAYERS} times over")

    def _unwrap(self, stream: Any, head: bytes) -> Any:
        """Return what is inside the outermost wrapper, or `stream` itself if there is none."""
        if _UNCOMPRESSED.match(head):
            return stream
        if _ZIP.match(head):
            seekable = stream if stream is self._file else gather(stream, self._limit)
            return _zip_member(seekable, self._options.member)
        if head.startswith(_GZIP):
            # Most profiles are gzipped, and importing xopen would add 8 ms to every command.
            from isal import igzip

            return igzip.open(stream, "rb")
        from xopen import xopen

        # With threads, xopen would start external programs.
        return xopen(stream, "rb", threads=0, format="zst" if _SKIPPABLE_ZSTD.match(head) else None)


class _Layer(io.BufferedIOBase):
    """One decompressor's output, under the size limit and with its faults explained.

    The decompressor has a buffer, so a second one would only copy every byte again.
    """

    def __init__(self, stream: Any, limit: int) -> None:
        self._stream, self._limit = stream, limit
        self._total = 0
        self._peeked = b""

    def readable(self) -> bool:
        return True

    def peek(self, size: int = HEAD) -> bytes:
        self._peeked += self._next(max(size - len(self._peeked), 0))
        return self._peeked

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            return gather(cast("IO[bytes]", self), self._limit).getvalue()
        peeked, self._peeked = self._peeked[:size], self._peeked[size:]
        return peeked + self._next(size - len(peeked))

    read1 = read

    def _next(self, size: int) -> bytes:
        with decompressing():
            chunk = self._stream.read(size)
        self._total += len(chunk)
        if self._total > self._limit:
            raise too_large(self._limit)
        return chunk


def gather(stream: IO[bytes], limit: int) -> io.BytesIO:
    """Read a stream that cannot seek, such as a pipe, into memory."""
    gathered = io.BytesIO()
    while chunk := stream.read(1 << 20):
        if gathered.tell() + len(chunk) > limit:
            raise too_large(limit)
        gathered.write(chunk)
    return gathered


def unpacked_limit(file_size: int, options: ReadOptions) -> int:
    most = options.max_unpacked_bytes
    return min(most, max(most // _ABSURD_SHARE, file_size * _ABSURD_RATIO))


def too_large(limit: int) -> ProfileError:
    return ProfileError(
        f"it unpacks to more than {format_bytes(limit)}, which is past the size limit. "
        "If it really is a profile, raise the limit with --max-size"
    )


@contextlib.contextmanager
def decompressing() -> Iterator[None]:
    try:
        yield
    except (ProfileError, MemoryError, ImportError, *BUGS):
        raise
    except EOFError as error:
        raise ProfileError("it is truncated: the compressed data stops early") from error
    except Exception as error:  # every decompressor has error classes of its own
        raise ProfileError(f"its compressed data is damaged or truncated ({error})") from error


def _zip_member(file: IO[bytes], member: str | None) -> IO[bytes]:
    import zipfile

    archive = zipfile.ZipFile(file)
    names = archive.namelist()
    if any(map(_INSTRUMENTS.search, names)) and member is None:
        raise ProfileError(
            "this is a zipped Instruments trace, which profviewer does not open. Unzip it, export "
            "it with `xctrace export --input FILE --xpath '//table[@schema=\"time-profile\"]'`, "
            "and convert that with `inferno-collapse-xctrace`."
        )
    if member in names:
        return archive.open(member)
    if names[:1] == [COMPARISON_INDEX]:
        raise ProfileError(
            "this is a saved comparison. Give it alone to `profviewer diff` or `compare`, or "
            "choose one of its runs, as with --member base/1.jslb"
        )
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
    encoding = json.detect_encoding(first)
    # With no byte order mark, the guess goes by zero bytes, which binary formats have too.
    is_guess = encoding.endswith(("-le", "-be"))
    if encoding.startswith("utf-8") or (
        is_guess and not _ASCII_START.match(first[:HEAD].decode(encoding, "replace"))
    ):
        yield first.removeprefix(codecs.BOM_UTF8)
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    yield decoder.decode(first).encode()
    for chunk in chunks:
        yield decoder.decode(chunk).encode()
    yield decoder.decode(b"", final=True).encode()
