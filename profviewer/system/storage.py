"""Careful file access: reading paths that a profile names, and writing files atomically."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from profviewer.errors import ProfileError
from profviewer.system.temporary import TemporaryPath, sweep


def open_regular(path: Path, max_bytes: int) -> BinaryIO:
    """Open a path that a profile named. Raises OSError unless it is a regular file of sane size.

    Never blocks on a pipe, and never opens a device, since opening one can have effects.
    """
    try:
        _check_regular(path, os.stat(path), max_bytes)
    except ValueError as error:
        raise OSError(errno.EINVAL, "not a valid path", str(path)) from error
    flags = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
    file = os.fdopen(os.open(path, flags), "rb")
    try:
        _check_regular(path, os.fstat(file.fileno()), max_bytes)
    except OSError:
        file.close()
        raise
    return file


def read_regular(path: Path, max_bytes: int) -> bytes:
    """Read a whole file under the rules of `open_regular`."""
    with open_regular(path, max_bytes) as file:
        # Files under /proc claim to be empty and may never end, so trust the stated size.
        return file.read(os.fstat(file.fileno()).st_size)


def status_of(path: Path) -> os.stat_result | None:
    """Return a file's `stat`, or None if it is missing or out of reach."""
    try:
        return path.stat()
    except (OSError, ValueError):  # the second for a path with a NUL
        return None


def names_in(folder: Path | str) -> list[str]:
    """Return the names in a folder, sorted. One that cannot be listed has none."""
    try:
        return sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []


def _check_regular(path: Path, status: os.stat_result, max_bytes: int) -> None:
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "not a regular file", str(path))
    if status.st_size > max_bytes:
        raise OSError(errno.EFBIG, f"larger than {max_bytes:,} bytes", str(path))


@contextlib.contextmanager
def atomic_write(path: Path, *, private: bool = False, sync: bool = True) -> Iterator[BinaryIO]:
    """Write a file that appears whole or not at all. A failure is a ProfileError naming it.

    `private` is for our own caches and settings: the folder is made, and only the user can read.
    Without `sync` it does not wait for the disk, so a power cut can damage the file.
    """
    target = Path(os.path.realpath(path))
    draft = TemporaryPath(target.parent, target.name)
    try:
        if private:
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        else:
            sweep(target.parent)  # a cache is swept when it is trimmed
        if target.exists() and not target.is_file():
            raise OSError(errno.EINVAL, "it is not a regular file")
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        with os.fdopen(os.open(draft.path, flags, 0o600 if private else 0o666), "wb") as file:
            yield file
            if sync:
                file.flush()
                os.fsync(file.fileno())
        if target.exists():
            os.chmod(draft.path, stat.S_IMODE(target.stat().st_mode))
        os.replace(draft.path, target)
    except OSError as error:
        raise ProfileError(f"{path}: cannot be written: {error.strerror or error}") from error
    finally:
        draft.remove()


def is_same_file(one: Path, other: Path) -> bool:
    return os.path.exists(one) and os.path.exists(other) and one.samefile(other)


def is_writable_folder(folder: Path) -> bool:
    """Make a folder of our own if need be, and tell whether files can be put in it."""
    with contextlib.suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return os.path.isdir(folder) and os.access(folder, os.W_OK | os.X_OK)


def refuse_input(output: Path, inputs: Iterable[Path]) -> None:
    if any(is_same_file(path, output) for path in inputs):
        raise ProfileError(f"{output}: it is an input too; choose another name to write")
