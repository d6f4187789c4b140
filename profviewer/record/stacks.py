"""Chooses how stacks are walked, from the binary that will run."""

from __future__ import annotations

import re
import struct
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from profviewer.errors import ProfileError
from profviewer.symbols.binary.base import PinnedFile, reading
from profviewer.symbols.binary.elf_sections import Elf, arch_name, c_string


class Walk(Enum):
    """A way of walking stacks, by perf's name for it."""

    FRAME_POINTERS = "fp"
    DWARF = "dwarf"


class StackWalk(NamedTuple):
    """A way of walking stacks, and why it was chosen."""

    walk: Walk
    why: str


# How these were built says nothing of the programs that they start.
_LAUNCHERS = re.compile(
    r"(ba|da|z|k|fi|a|t?c)?sh|busybox|g?make|ninja|cmake|ctest|meson|bazel|cargo|go|just|xargs|find"
    r"|sudo|env|hyperfine|uv|(.*-)?(gcc|g\+\+|cc|c\+\+|clang|clang\+\+|rustc)(-[\d.]+)?"
)
_SYSTEM_LIBRARY = re.compile(r"(lib(c|m|dl|rt|pthread|util|gcc_s|stdc\+\+|c\+\+(abi)?)\.|ld-).*")
_LEAVES = "--call-graph dwarf also finds the callers of leaves and of libc"
_NEEDED = 1
_MOST_FUNCTIONS = 100_000
# Call frame instructions of x86-64.
_MOVES_STACK = b"\x0e"  # DW_CFA_def_cfa_offset
_USES_RBP = re.compile(rb"[\x0c\x0d]\x06")  # DW_CFA_def_cfa or DW_CFA_def_cfa_register
_PLT_RULE = b"\x0f\x0b\x77\x08"


def stacks_for(name: str, path: Path | None) -> StackWalk:
    """DWARF works with or without frame pointers, so it is the choice in any doubt."""
    if _LAUNCHERS.fullmatch(name):
        return StackWalk(Walk.DWARF, f"{name} runs other programs")
    if path is None:
        return StackWalk(Walk.DWARF, f"{name} was not found")
    try:
        with reading(path):
            return _by_binary(name, Elf(PinnedFile.pin(path).read))
    except ProfileError:
        return StackWalk(Walk.DWARF, f"{name} cannot be read as an ELF binary")


def _by_binary(name: str, elf: Elf) -> StackWalk:
    arch = arch_name(elf.machine)
    if ".go.buildinfo" in elf.named or ".gopclntab" in elf.named:
        return StackWalk(Walk.FRAME_POINTERS, "Go keeps them")
    if arch not in ("x86_64", "aarch64"):
        return StackWalk(Walk.FRAME_POINTERS, f"DWARF stacks of {arch} cannot be unwound")
    if arch == "aarch64":
        return StackWalk(Walk.FRAME_POINTERS, "AArch64 code keeps them by default")
    keeping, omitting = _count_frames(elf.data(".eh_frame"))
    if elf.sections and not keeping + omitting and _has_own_prologues(elf):
        return StackWalk(Walk.FRAME_POINTERS, f"{name} has them, and no unwind tables")
    # Hardly any may omit them: Rust's library keeps them even when a program's own code does not.
    if not keeping or omitting > keeping // 1000:
        return StackWalk(Walk.DWARF, f"{name} omits frame pointers")
    if library := next((n for n in _needed(elf) if not _SYSTEM_LIBRARY.fullmatch(n)), None):
        return StackWalk(Walk.DWARF, f"{name} uses {library}, which may omit frame pointers")
    return StackWalk(Walk.FRAME_POINTERS, f"{name} keeps them; {_LEAVES}")


def _count_frames(table: bytes) -> tuple[int, int]:
    """Count the functions with a stack frame that address it by rbp, and those that do not."""
    at = keeping = omitting = 0
    while at + 17 <= len(table) and keeping + omitting < _MOST_FUNCTIONS:
        length, common = struct.unpack_from("<II", table, at)
        if length in (0, 0xFFFFFFFF):
            break
        if common:
            # After the function's start and size comes the length of the augmentation.
            rules = table[at + 17 + table[at + 16] : at + 4 + length]
            if _USES_RBP.search(rules):
                keeping += 1
            elif _MOVES_STACK in rules and _PLT_RULE not in rules:
                omitting += 1
        at += 4 + length
    return keeping, omitting


def _has_own_prologues(elf: Elf) -> bool:
    """Look for `push rbp; mov rbp, rsp`, of which the C start-up code has one."""
    text = elf.named.get(".text")
    return bool(text and elf.read(text.offset, min(text.size, 1 << 20)).count(b"UH\x89\xe5") > 1)


def _needed(elf: Elf) -> list[str]:
    names, entries = elf.data(".dynstr"), struct.iter_unpack("<qQ", elf.data(".dynamic"))
    return [c_string(names, value) for tag, value in entries if tag == _NEEDED]
