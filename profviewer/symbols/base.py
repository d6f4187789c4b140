"""What every provider of symbols has in common. Addresses are always lib-relative."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import field
from pathlib import Path
from typing import NamedTuple, Protocol

from profviewer.frozen import frozen
from profviewer.symbols.shared import SharedWork


@frozen()
class SymbolOptions:
    """Where to look for binaries and source, and whether to use the cache and the network."""

    symbol_dirs: tuple[Path, ...] = ()
    source_dirs: tuple[Path, ...] = ()
    use_cache: bool = True
    debuginfod: bool = False  # ask the servers in DEBUGINFOD_URLS
    servers: tuple[str, ...] = ()  # symbol servers
    isolated: bool = False  # run every native parser in a worker process, as a window must
    packed_only: bool = False  # look for no files, so that every machine gives the same answers
    shared: SharedWork | None = field(default=None, compare=False)  # by runs that close together


class SourceFrame(NamedTuple):
    """One function at an address, inlined or not, with its place in the source."""

    function: str
    file: str | None = None
    line: int | None = None
    # Only a script's frames have these, which a source map needs.
    column: int | None = None
    declared: tuple[int, int] | None = None  # the function's line and column


class Symbol(NamedTuple):
    """A function in a binary: its lib-relative start, its size if known, and its name."""

    address: int
    size: int | None
    name: str


class Lookup(NamedTuple):
    """What is known of one address: its symbol, and the functions inlined there."""

    symbol: Symbol
    frames: tuple[SourceFrame, ...] = ()  # innermost first; empty without debug information
    note: str | None = None  # for the user, if the lines were recovered or had to be discarded


class Code(NamedTuple):
    """The machine code of one function, and its architecture."""

    arch: str  # "x86_64", "x86", "aarch64", "arm" or "thumb"
    data: bytes
    load_address: int | None = None  # where JIT code ran, which its calls are relative to
    base: int = 0  # what the file's own addresses, as objdump shows them, exceed ours by


class Datum(NamedTuple):
    """What lies at an address that code refers to."""

    name: str  # of the symbol that covers it, or else of its section
    offset: int
    is_symbol: bool = True
    content: bytes = b""  # its first bytes, if it is read-only data
    is_code: bool = False
    is_writable: bool = False
    value: bytes = b""
    """What to compare between builds. Of a variable: its initial value without pointers, or, if
    that is over 8 bytes long, its size and a hash of 8 bytes each. Else a longer `content`."""
    other_names: tuple[tuple[str, int], ...] = ()  # with offsets: aliases, and variables beside it


@frozen()
class LibStatus:
    """Where a lib's symbols came from, or why there are none."""

    found: str | None  # a path
    why: str | None  # a sentence; with `found`, what is still lacking
    searched: tuple[str, ...] = ()
    mismatched: bool = False  # a file of that name exists, but is another build
    origin: str | None = None  # "file", "server", "cache", "packed", "sidecar" or "map"
    debug_file: str | None = None  # where the lines come from, if that is not `found`
    has_code: bool = False
    has_lines: bool = False


class SymbolSource(Protocol):
    """One lib's symbols. A corrupt file raises ProfileError."""

    def lookup(self, addresses: Sequence[int]) -> list[Lookup | None]:
        """Return a result for each address; None where no symbol covers it."""

    def code(self, address: int, size: int) -> Code | None:
        """Return the machine code of the symbol that starts here, if this source has it."""
        return None

    def data(self, addresses: Sequence[int]) -> list[Datum | None]:
        """Return what lies at each address that code refers to; None where that is unknown."""
        return [None] * len(addresses)

    def named(self, name: str) -> list[Symbol] | None:
        """Return every function of this name, whatever its arguments; None if that is unknown."""
        return None

    def producer(self, address: int) -> str | None:
        """Return what the compiler of the function that starts here recorded of itself."""
        return None


class DownloadFailed(Exception):
    """A download failed, other than because the server lacks the file. The message is why."""

    def __init__(self, why: str, *, may_pass: bool = False, is_of_file: bool = False) -> None:
        super().__init__(why)
        self.may_pass = may_pass  # so that another try is worth while
        self.is_of_file = is_of_file  # the server may still give other files
