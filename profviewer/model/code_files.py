"""What a reader of raw recordings asks about the code that ran.

A `perf.data` holds run-time addresses and copies of the stack, which become frames only with the
binaries' help. `formats` asks, `symbols` answers, and `workspace` brings the two together.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import field
from typing import NamedTuple, Protocol

from profviewer.frozen import frozen
from profviewer.model.profile import Lib
from profviewer.model.table import Ints

PLACED = "profviewerPlaced"
"""A key of a lib whose addresses went through its binary's segments, and so need no repair."""

CFA = -1
"""As the base of a `Value`: the canonical frame address, the caller's stack pointer at the call."""


class Value(NamedTuple):
    """A register plus `offset`; if `is_loaded`, the word at that address, plus `addend`."""

    base: int  # DWARF's number of a register, or CFA
    offset: int
    is_loaded: bool = False
    addend: int = 0


class UnwindRule(NamedTuple):
    """How to get the caller's registers at one address."""

    cfa: Value
    return_address: Value | None  # None in a thread's outermost function
    saved: tuple[tuple[int, Value], ...] = ()  # a register that is not listed keeps its value
    is_signal: bool = False  # the caller was interrupted, and made no call


@frozen()
class MappedFile:
    """A file as a process mapped it. What the recording does not say is 0 or empty."""

    path: str
    build_id: str = ""
    inode: int = 0
    generation: int = 0  # tells the files that have had one inode number apart
    offset: int = field(default=0, compare=False)
    size: int = field(default=0, compare=False)


class Machine(NamedTuple):
    """The system that made a recording. What the recording does not say is 0 or empty."""

    recording: str  # tells this recording from others, and stays the same as its file grows
    last_time: int = 0  # of its last sample, in nanoseconds since about when the system started
    release: str = ""
    kernel_id: str = ""
    anchor: str = ""  # a symbol of the kernel, usually `_text`
    anchor_address: int = 0
    kernel_end: int = 0
    modules: tuple[tuple[str, int], ...] = ()  # names and addresses


class Binary(Protocol):
    """The build of an executable or library that was recorded."""

    @property
    def ids(self) -> tuple[str, str]:
        """Its debug id and code id."""

    @property
    def segments(self) -> Sequence[tuple[int, int, int]]:
        """The lib-relative address, file offset and size of each piece of its code."""

    @property
    def is_certain(self) -> bool:
        """False if there is no id to go by, and the file only fits the samples."""

    def unwind_rule(self, address: int) -> UnwindRule | None:
        """Return the rule at a lib-relative address. Raises ProfileError for damaged tables."""


class JitFunction(NamedTuple):
    """A piece of generated code."""

    time: int  # when it came to be at `start`, in nanoseconds
    start: int  # where it ran
    size: int
    address: int  # lib-relative
    name: str


class JitCode(NamedTuple):
    """The content of a jitdump or a perf map."""

    lib: Lib
    functions: Sequence[JitFunction]
    created: int | None = None  # by the functions' clock; None if that is no use


class KernelSymbols(Protocol):
    """The recorded kernel's functions, by address."""

    def find(self, addresses: Ints) -> list[tuple[int, str, str] | None]:
        """Return the start, name and module of the function at each recorded address."""


class CodeFiles(Protocol):
    """The files that a recording refers to. A ProfileError says why one cannot be had."""

    def binary(self, file: MappedFile, sampled: Callable[[], Ints], *, download: bool) -> Binary:
        """`sampled` gives the file offsets at which samples were taken."""

    def jitdump(self, file: MappedFile, fits: Callable[[JitCode], bool]) -> JitCode: ...

    def perf_map(self, pid: int, fits: Callable[[JitCode], bool]) -> JitCode: ...

    def kernel_symbols(self) -> KernelSymbols: ...
