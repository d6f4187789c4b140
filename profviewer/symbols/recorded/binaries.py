"""Finds the binary that a process had mapped, in the places where the symbolizer looks."""

from __future__ import annotations

import dataclasses
import functools
import itertools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from profviewer.errors import ProfileError
from profviewer.model.code_files import Machine, MappedFile, UnwindRule
from profviewer.model.profile import Lib
from profviewer.model.table import Ints
from profviewer.symbols.binary.elf import ElfFile
from profviewer.symbols.context import Context
from profviewer.symbols.find.finder import Finder
from profviewer.symbols.find.name_check import RecordedSymbols
from profviewer.symbols.find.vdso import is_vdso
from profviewer.symbols.identity import elf_debug_id, has_id, is_id
from profviewer.symbols.recorded import kernel, unidentified
from profviewer.symbols.recorded.known_ids import KnownIds
from profviewer.symbols.shared import SharedWork

if TYPE_CHECKING:
    from profviewer.symbols.cfi.tables import UnwindTables


class ElfBinary:
    """A `Binary`."""

    def __init__(self, file: ElfFile, shared: SharedWork, *, is_certain: bool = True) -> None:
        self._file, self._shared, self.is_certain = file, shared, is_certain
        self._rules: dict[int, UnwindRule | None] = {}
        self.ids = file.debug_id, file.code_id
        self.segments: Sequence[tuple[int, int, int]] = file.segments

    def unwind_rule(self, address: int) -> UnwindRule | None:
        if address not in self._rules:
            self._shared.on_unwound(self._file.debug_id, address)
            self._rules[address] = self._tables.rule(address)
        return self._rules[address]

    @functools.cached_property
    def _tables(self) -> UnwindTables:
        from profviewer.symbols.cfi.tables import UnwindTables

        return UnwindTables(self._file)


class Binaries:
    """Those of one recording."""

    def __init__(
        self, context: Context, machine: Machine, known: KnownIds | None, shared: SharedWork
    ) -> None:
        self._context, self._machine, self._shared = context, machine, shared
        self._ended = unidentified.End.of(context.profile_path, machine)
        self._known = known
        self._found: dict[str, ElfBinary] = {}

    def find(self, mapped: MappedFile, sampled: Callable[[], Ints], download: bool) -> ElfBinary:
        lib = self._lib(mapped)
        if has_id(lib):
            if lib.key not in self._found:
                self._found[lib.key] = self._binary(self._by_id(lib, download))
            return self._found[lib.key]
        if is_vdso(lib):
            file, is_certain = self._own_vdso(mapped, sampled)
        else:
            file, is_certain = unidentified.identify(
                mapped, lib, sampled, self._context, self._ended
            )
        binary = self._binary(file, is_certain)
        if self._known and is_certain:
            self._known.add(mapped, binary.ids)
        return binary

    def _binary(self, file: ElfFile, is_certain: bool = True) -> ElfBinary:
        make = functools.partial(ElfBinary, file, self._shared, is_certain=is_certain)
        return self._shared.once("unwinding", (file.file, is_certain), make)

    def _lib(self, mapped: MappedFile) -> Lib:
        name, ids = mapped.path.rpartition("/")[2], self._known and self._known.get(mapped)
        if is_id(mapped.build_id):
            ids = elf_debug_id(bytes.fromhex(mapped.build_id)), mapped.build_id
        lib = Lib(name, mapped.path, name, mapped.path)
        return dataclasses.replace(lib, debug_id=ids[0], code_id=ids[1]) if ids else lib

    def _by_id(self, lib: Lib, download: bool) -> ElfFile:
        """Stops at the first file with code. The debug file is left to the symbolizer."""
        context = self._context
        finder = Finder(lib, RecordedSymbols(), context.host)

        def found() -> ElfFile | None:
            return next((f for f in finder.objects if isinstance(f, ElfFile) and f.segments), None)

        located, vdso = context.located.file(lib), context.vdso if is_vdso(lib) else []
        for path in itertools.chain(filter(None, [located]), context.search.candidates(lib), vdso):
            finder.try_paths([path])
            if file := found():
                return file
        context.search_cache(finder, lib)
        if download and not found():
            context.download(finder, lib)
        if file := found():
            return file
        reasons = [*finder.mismatches, *finder.problems, f"{lib.path} was not found"]
        raise ProfileError(reasons[0])

    def _own_vdso(self, mapped: MappedFile, sampled: Callable[[], Ints]) -> tuple[ElfFile, bool]:
        is_unnamed = not (self._machine.release or self._machine.kernel_id)
        is_running = kernel.is_running(self._machine)
        for path in self._context.vdso:
            file = unidentified.open_elf(path)
            # A 32-bit process has another.
            if file.file.size == mapped.size and is_running:
                return file, True
            if is_unnamed and unidentified.fits(file, mapped, sampled(), self._context):
                return file, False
        if is_unnamed:
            why = "does not say which kernel it is of"
        else:
            why = "this machine has no copy that fits" if is_running else "is of another kernel"
        raise ProfileError(f"the recording has no build id for it, and {why}")
