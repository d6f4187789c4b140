"""The names of the recorded kernel's functions, from the running kernel or perf's copy of them."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from isal.isal_zlib import crc32

from profviewer.errors import ProfileError
from profviewer.model.code_files import Machine
from profviewer.model.table import Ints
from profviewer.symbols import indexes
from profviewer.symbols.identity import is_id
from profviewer.system.patterns import lazy_pattern
from profviewer.system.storage import open_regular, read_regular

KALLSYMS, NOTES, MODULES = Path("/proc/kallsyms"), Path("/sys/kernel/notes"), Path("/proc/modules")
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")

_MAX_BYTES = 256 << 20
_HEAD_BYTES = 16 << 10
_DIGITS = 16
_BUILD_ID_NOTE = lazy_pattern(rb"\x04\0\0\0\x14\0\0\0\x03\0\0\0GNU\0(.{20})", re.DOTALL)
_LONGEST_FUNCTION = 1 << 17
_ENDS = ("_etext", "_edata")


def _index_of(text: bytes) -> bytes:
    """Return the addresses of `_ENDS`, those of the functions, and where their lines start."""
    raw = np.frombuffer(text, np.uint8)
    starts = np.append(0, np.flatnonzero(raw == ord("\n")) + 1)
    starts = starts[starts + _DIGITS + 3 < len(raw)]
    starts = starts[(raw[starts + _DIGITS] == ord(" "))]
    starts = starts[np.isin(raw[starts + _DIGITS + 1], list(b"tTwW"))]
    digits = np.ndarray((max(len(raw) - _DIGITS, 0),), f"V{_DIGITS}", text, 0, (1,))[starts]
    addresses = np.frombuffer(bytes.fromhex(digits.tobytes().decode()), ">u8").astype("<u8")
    order = np.argsort(addresses, kind="stable")
    ends = np.array([_address_in(text, name) for name in _ENDS], "<u8")
    return np.concatenate([ends, addresses[order], starts[order].astype("<u8")]).tobytes()


def _address_in(text: bytes, name: str) -> int:
    at = text.find(f" {name}\n".encode(errors="replace"))
    return int(text[at - _DIGITS - 2 : at - 2], 16) if at >= _DIGITS + 2 else 0


class Kallsyms:
    """Lines of `ADDRESS TYPE NAME [MODULE]`. Only those that are hit are decoded."""

    def __init__(self, text: bytes, *, use_cache: bool = False) -> None:
        entry = indexes.entry_name("functions", len(text), crc32(text))
        index = indexes.kept(entry if use_cache else None, lambda: _index_of(text))
        numbers = np.frombuffer(index, "<u8")
        self.ends: list[int] = numbers[: len(_ENDS)].tolist()  # 0 for one that is not listed
        self._text = text
        self._addresses, self._starts = numbers[len(_ENDS) :].reshape(2, -1)
        self.shift = 0  # from a recorded address to one here; each boot moves the kernel
        self.core = range(0)  # the recorded addresses of the kernel itself
        self.modules: set[str] = set()  # those that are where they were

    def address_of(self, name: str) -> int:
        """Return 0 if there is no such symbol, or its address is hidden."""
        return _address_in(self._text, name)

    def find(self, addresses: Ints) -> list[tuple[int, str, str] | None]:
        shifts = [self.shift * (address in self.core) for address in addresses.tolist()]
        here = [(a + s) % 2**64 for a, s in zip(addresses.tolist(), shifts, strict=True)]
        # Of several names at one address the last counts, as in perf.
        rows = self._addresses.searchsorted(np.array(here, np.uint64), "right") - 1
        return list(map(self._symbol, rows.tolist(), here, shifts))

    def _symbol(self, row: int, address: int, shift: int) -> tuple[int, str, str] | None:
        if row < 0 or address - (start := self._addresses.item(row)) > _LONGEST_FUNCTION:
            return None
        at = self._starts.item(row) + _DIGITS + 3
        line = self._text[at : at + 1024].partition(b"\n")[0].decode(errors="replace")
        name, _, module = line.partition("\t")
        is_placed = module.strip("[]") in self.modules if module else start - shift in self.core
        return (start - shift, name, module) if is_placed else None


def kernel_symbols(machine: Machine, folders: Sequence[Path], use_cache: bool) -> Kallsyms:
    """Raises ProfileError, which says why, if the names cannot be had."""
    if not machine.anchor_address:
        raise ProfileError("perf was not allowed to see the kernel's addresses (kptr_restrict)")
    why = "this machine runs another kernel, and ~/.debug has no list of the recorded one's symbols"
    if not (machine.kernel_id or machine.release):
        why = "the recording does not say which kernel it is of, and this machine's does not fit"
    elif is_running(machine):
        why = "/proc/kallsyms cannot be read, and ~/.debug has no copy of it"
    for path in _lists(machine, folders):
        with contextlib.suppress(OSError, ValueError):
            text = _running(use_cache) if path == KALLSYMS else _read(path)
            symbols = Kallsyms(text, use_cache=use_cache)
            if not (anchor := symbols.address_of(machine.anchor)):
                why = "/proc/kallsyms hides the kernel's addresses from this user (kptr_restrict)"
                continue
            symbols.shift = anchor - machine.anchor_address
            # Without an id, the same release or the same size must do.
            ends = {end - symbols.shift for end in symbols.ends}
            if not (machine.kernel_id or machine.release or machine.kernel_end in ends):
                continue
            symbols.core = range(machine.anchor_address, max(machine.kernel_end, *ends))
            if path == KALLSYMS:
                symbols.modules = {name for name, _ in _loaded_modules() & set(machine.modules)}
            return symbols
    raise ProfileError(why)


def _running(use_cache: bool) -> bytes:
    """The kernel takes a twentieth of a second to list its symbols, so the list is kept."""
    state = _state() if use_cache else None
    entry = indexes.entry_name("kallsyms", *state) if state else None
    return indexes.kept(entry, lambda: _read_special(KALLSYMS))


def _state() -> tuple[object, ...] | None:
    """Return what changes with each boot, with modules, and when addresses are hidden."""
    with contextlib.suppress(OSError), open_regular(KALLSYMS, _MAX_BYTES) as file:
        return _read_special(BOOT_ID), sorted(_loaded_modules()), file.read(_HEAD_BYTES)
    return None


def is_running(machine: Machine) -> bool:
    """Whether the recording says that it was made on the kernel that is running."""
    if is_id(machine.kernel_id):
        with contextlib.suppress(OSError):
            if note := _BUILD_ID_NOTE.search(_read_special(NOTES)):
                return note[1].hex() == machine.kernel_id
    return hasattr(os, "uname") and machine.release == os.uname().release


def _lists(machine: Machine, folders: Sequence[Path]) -> Iterator[Path]:
    copies = [
        folder / ".build-id" / machine.kernel_id[:2] / machine.kernel_id[2:] / "kallsyms"
        for folder in (*folders, Path(os.path.expanduser("~"), ".debug"))
        if is_id(machine.kernel_id)
    ]
    # A copy is ten times as quick to read, but only the running kernel knows where modules are.
    yield from () if machine.modules else copies
    if is_running(machine) or not (machine.kernel_id or machine.release):
        yield KALLSYMS
    yield from copies if machine.modules else ()


def _loaded_modules() -> set[tuple[str, int]]:
    try:
        lines = _read_special(MODULES).decode(errors="replace")
    except OSError:
        return set()
    rows = re.findall(r"(?m)^(\S+) .* 0x([0-9a-f]+)", lines)
    return {(name, int(address, 16)) for name, address in rows}


def _read(path: Path) -> bytes:
    return read_regular(path, _MAX_BYTES)


def _read_special(path: Path) -> bytes:
    """The kernel's files claim to be empty."""
    with open_regular(path, _MAX_BYTES) as file:
        return file.read()
