"""The `CodeFiles` of one reading of one recording."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from profviewer.errors import ProfileError
from profviewer.model.code_files import Binary, JitCode, KernelSymbols, Machine, MappedFile
from profviewer.model.profile import Lib
from profviewer.model.table import Ints
from profviewer.symbols.base import SymbolOptions
from profviewer.symbols.context import Context
from profviewer.symbols.recorded import generated, kernel
from profviewer.symbols.recorded.binaries import Binaries
from profviewer.symbols.recorded.known_ids import KnownIds
from profviewer.symbols.shared import SharedWork
from profviewer.symbols.store.cache import KeptBuild


class RecordedFiles:
    """`path` is the recording's, if it has one. Close this when the reading is over.

    With `index_ahead`, the debug information of new builds is indexed while the reading goes on.
    """

    def __init__(
        self,
        path: Path | None,
        machine: Machine,
        options: SymbolOptions,
        shared: SharedWork | None = None,
        index_ahead: bool = False,
    ) -> None:
        self._index_ahead = index_ahead and options.use_cache
        self._shared = shared or SharedWork()
        self._context, self._machine = Context(path, options, {}), machine
        self._context.host.opened = self._shared.once("opened", (), SharedWork)
        self._known = KnownIds(machine.recording) if options.use_cache else None
        self._binaries = Binaries(self._context, machine, self._known, self._shared)
        self.had_all = True
        """Nothing that was asked for was missing or in doubt, so no later reading can do better."""

    def binary(self, file: MappedFile, sampled: Callable[[], Ints], *, download: bool) -> Binary:
        with self._noting_lack():
            binary = self._binaries.find(file, sampled, download)
        self.had_all &= binary.is_certain
        if self._index_ahead:
            name, (debug_id, code_id) = file.path.rpartition("/")[2], binary.ids
            lib = Lib(name, file.path, name, file.path, debug_id=debug_id, code_id=code_id)
            self._shared.once("indexing", lib.key, lambda: self._context.index_new([lib]))
        return binary

    def jitdump(self, file: MappedFile, fits: Callable[[JitCode], bool]) -> JitCode:
        ids, search = self._known and self._known.get(file), self._context.search
        kept = KeptBuild(Lib("", debug_id=ids[0], code_id=ids[1])).copies() if ids else []
        with self._noting_lack():
            code = generated.find_code(file.path, generated.read_jitdump, fits, search, kept)
        if self._known and not ids:
            self._known.add(file, (code.lib.debug_id, code.lib.code_id))
        return code

    def perf_map(self, pid: int, fits: Callable[[JitCode], bool]) -> JitCode:
        with self._noting_lack():
            path = f"/tmp/perf-{pid}.map"
            return generated.find_code(path, generated.read_perf_map, fits, self._context.search)

    def kernel_symbols(self) -> KernelSymbols:
        machine, context = self._machine._replace(recording="", last_time=0), self._context
        key = machine, tuple(context.search.folders), context.options.use_cache
        with self._noting_lack():
            return self._shared.once("kernel", key, lambda: kernel.kernel_symbols(*key))

    def close(self) -> None:
        if self._known:
            self._known.save()
        self._context.close()

    @contextlib.contextmanager
    def _noting_lack(self) -> Iterator[None]:
        try:
            yield
        except ProfileError:
            self.had_all = False
            raise
