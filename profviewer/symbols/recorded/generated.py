"""Finds a process's jitdump or perf map, and lists the functions in it."""

from __future__ import annotations

import contextlib
import itertools
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from profviewer.errors import ProfileError
from profviewer.model.code_files import JitCode, JitFunction
from profviewer.model.profile import Lib
from profviewer.symbols.identity import elf_debug_id
from profviewer.symbols.jit.records import DumpFile
from profviewer.symbols.providers.perf_map import map_rows
from profviewer.symbols.search import Search

_NO_ID = "0" * 33  # as samply has it, for a map whose functions are laid end to end
_LATEST = 2**62


def find_code(
    recorded: str,
    read: Callable[[Path, Lib], JitCode],
    fits: Callable[[JitCode], bool],
    search: Search,
    kept: Sequence[Path] = (),
) -> JitCode:
    """Return the first file of that name that fits the process."""
    name = recorded.rpartition("/")[2]
    lib, problems = Lib(name, recorded, name, recorded), []
    paths = itertools.chain(search.candidates(lib), kept)
    for path in dict.fromkeys(filter(os.path.isfile, paths)):
        try:
            if fits(code := read(path, lib)):
                return code
            problems.append(f"{path} is from another run")
        except ProfileError as error:
            problems.append(str(error))
    raise ProfileError(problems[0] if problems else f"{recorded} was not found")


def read_jitdump(path: Path, named: Lib) -> JitCode:
    with contextlib.closing(DumpFile(path)) as dump:
        functions = [
            JitFunction(min(time, _LATEST), start, load.size, load.address, load.name)
            for time, start, load in dump.placements()
            if start + load.size < 2**64
        ]
    ids = elf_debug_id(dump.id), dump.id.hex()
    lib = Lib(named.name, named.path, named.name, named.path, *ids, dump.arch)
    return JitCode(lib, functions, None if dump.counts_cycles else dump.created)


def read_perf_map(path: Path, named: Lib) -> JitCode:
    rows = map_rows(path)
    addresses = itertools.accumulate((size for _, size, _ in rows), initial=0)
    functions = [
        JitFunction(0, start, size, address, name)
        for (start, size, name), address in zip(rows, addresses, strict=False)
        if start + size < 2**64
    ]
    return JitCode(Lib(named.name, named.path, named.name, named.path, _NO_ID), functions)
