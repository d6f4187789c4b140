"""Reads a file, and gives the reader of a raw recording the binaries that it asks for.

Imports nothing heavy unless it does ask.
"""

from __future__ import annotations

import contextlib
import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from profviewer.formats.options import ReadOptions
from profviewer.formats.read import STDIN, read_profile
from profviewer.symbols.base import SymbolOptions
from profviewer.symbols.shared import SharedWork
from profviewer.system.progress import Progress

if TYPE_CHECKING:
    from profviewer.model.code_files import CodeFiles, Machine
    from profviewer.model.profile import Profile
    from profviewer.symbols.recorded.files import RecordedFiles


class Reading(NamedTuple):
    profile: Profile
    is_final: bool  # no file was lacking, so it may be cached


def read_file(
    path: Path,
    options: ReadOptions,
    use_cache: bool,
    progress: Progress,
    shared: SharedWork | None = None,
    index_ahead: bool = False,
) -> Reading:
    opened: list[RecordedFiles] = []
    with contextlib.ExitStack() as stack:

        def code_files(machine: Machine) -> CodeFiles:
            from profviewer.symbols.recorded.files import RecordedFiles

            symbols = SymbolOptions(
                symbol_dirs=tuple(map(Path, options.symbol_dirs)),
                use_cache=use_cache,
                debuginfod=options.debuginfod,
            )
            on_disk = None if path == STDIN else path
            opened.append(RecordedFiles(on_disk, machine, symbols, shared, index_ahead))
            return stack.enter_context(contextlib.closing(opened[-1]))

        profile = read_profile(path, dataclasses.replace(options, code_files=code_files), progress)
    return Reading(profile, all(files.had_all for files in opened))
