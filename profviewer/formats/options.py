"""What the user can choose about reading a file."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import field
from typing import TYPE_CHECKING

from profviewer.errors import ProfileError
from profviewer.frozen import frozen

if TYPE_CHECKING:
    from profviewer.model.code_files import CodeFiles, Machine

MALFORMED = (LookupError, ValueError, ArithmeticError, RecursionError)
"""What a missing key or an absurd value raises, where a reader has no message of its own for it."""


@frozen()
class ReadOptions:
    """Which profile to take from a file, and the limits on reading it."""

    member: str | None = None  # which file of a zip
    sample_type: str | None = None  # which of a pprof file's sample types
    max_unpacked_bytes: int = 3 << 30
    max_nesting: int = 500
    chunk_size: int = 1 << 20
    # The rest is for raw recordings, which need their binaries. `workspace` sets it.
    symbol_dirs: tuple[str, ...] = field(default=(), repr=False)
    debuginfod: bool = field(default=False, repr=False)
    code_files: Callable[[Machine], CodeFiles] | None = field(default=None, repr=False)


class ChoiceNeeded(ProfileError):
    """The file holds several profiles. Read it again with `option` set to one of `choices`."""

    def __init__(self, message: str, option: str, choices: tuple[str, ...]) -> None:
        super().__init__(message)
        self.option = option
        self.choices = choices


class WrongGuess(Exception):
    """A short cut did not fit this file, so it must be read again without."""
