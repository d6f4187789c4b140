"""One lib's symbols, from all the sources that it has."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from profviewer.errors import ProfileError
from profviewer.model.code_files import JitFunction
from profviewer.model.profile import Lib
from profviewer.symbols.base import Code, Datum, LibStatus, Lookup, Symbol, SymbolSource
from profviewer.symbols.binary.base import ObjectFile, skipping_damage
from profviewer.symbols.context import Context
from profviewer.symbols.find.finder import Finder
from profviewer.symbols.find.name_check import RecordedSymbols
from profviewer.symbols.find.vdso import is_vdso
from profviewer.symbols.identity import has_id
from profviewer.symbols.jit.dump import JitDump, is_jitdump
from profviewer.symbols.providers.build import BinarySource
from profviewer.symbols.recorded.generated import read_jitdump, read_perf_map
from profviewer.symbols.status import Provider, describe
from profviewer.symbols.store import cache

if TYPE_CHECKING:
    from profviewer.symbols.providers.extract import Extract

T = TypeVar("T")
_BEST = 3
_BATCH = 20_000  # addresses between checks for cancellation


class Library:
    """One lib's symbols, from its files, the profile, the cache and a sidecar, best first.

    Thread-safe. Files are looked for on first use, and again when one of them changes.
    """

    def __init__(self, lib: Lib, context: Context) -> None:
        self.lib = lib
        self.recorded = RecordedSymbols()
        self.lock = context.lock_of(lib)
        self.finder = Finder(lib, self.recorded, context.host)
        self.binary: BinarySource | None = None
        self.kept: Extract | None = None
        self.was_shifted = False  # the recorded addresses were wrong, and have been repaired
        self._context = context
        self._providers: list[Provider] | None = None
        self._notes: list[str] = []

    def forget(self) -> None:
        with self.lock:
            self.store_answers()
            self.finder.close()
            self._providers = None

    def store_answers(self) -> None:
        with self.lock:
            if self.binary and self.binary.lines:
                self.binary.lines.store()

    def index_ahead(self) -> None:
        with self.lock:
            if self.providers() and self.binary and self.binary.lines:
                self.binary.lines.index_ahead()

    def note(self, problem: str) -> None:
        if problem not in self._notes:
            self._notes.append(problem)

    @property
    def lost(self) -> list[str]:
        """What the cache had, and was needed, but was damaged. Waits for no search."""
        faults = [] if self.finder.is_complete else [*self.finder.problems, *self._notes]
        return [f"{self.lib.name}: {each}" for each in faults if each.endswith(cache.WAS_CORRUPT)]

    def providers(self) -> list[Provider]:
        with self.lock:
            if any(match.file.has_changed() for match in self.finder.matches):
                self.forget()
            if self._providers is None:
                self._notes = list(filter(None, [self._context.notes.get(self.lib.key)]))
                is_sealed = self._context.options.packed_only
                self._providers = self._stored([self._packed]) if is_sealed else self._all()
            return list(self._providers)

    def _all(self) -> list[Provider]:
        return self._files() + self._stored([self._packed, self._kept, self._sidecar])

    def _files(self) -> list[Provider]:
        lib, context = self.lib, self._context
        finder = Finder(lib, self.recorded, context.host)
        if not has_id(lib) and lib.key in context.packed:
            return []  # without an id no file can be verified, so the packed data is safer
        if located := context.located.file(lib):
            finder.try_paths([located], chosen=True)
        context.find(finder, lib)
        if is_vdso(lib):
            finder.try_paths(context.vdso)
        if not finder.is_complete:
            context.search_cache(finder, lib)
            context.download(finder, lib)
        self.finder, self.binary = finder, None
        if not finder.matches:
            return []
        first = finder.matches[0]
        if not isinstance(first.content, ObjectFile):
            is_dump = isinstance(first.content, JitDump)
            origin = first.origin if is_dump else "map"
            return [Provider(first.content, origin, str(first.file.path), is_dump, is_dump)]
        self.binary = binary = context.build(lib, finder.objects)
        with_code = binary.code_file and binary.code_file.file  # perhaps as another run opened it
        main = next((match for match in finder.matches if match.file == with_code), first)
        has_code, has_lines = binary.code_file is not None, binary.lines is not None
        return [Provider(binary, main.origin, str(main.file.path), has_code, has_lines)]

    def _stored(self, openers: Sequence[Callable[[], Provider | None]]) -> list[Provider]:
        """Open those of the profile itself, the cache or the sidecar, where they have any."""
        found = []
        for opener in openers:
            try:
                if provider := opener():
                    found.append(provider)
            except ProfileError as error:
                self.note(str(error))
        return found

    def _packed(self) -> Provider | None:
        if (document := self._context.packed.get(self.lib.key)) is None:
            return None
        extract = _extract(document, f"the packed data for {self.lib.name}")
        path = str(self._context.profile_path or "the profile")
        return Provider(extract, "packed", path, bool(extract.codes), extract.has_lines)

    def _kept(self) -> Provider | None:
        self.kept = None
        if not self._context.options.use_cache or not has_id(self.lib):
            return None
        entry = cache.KeptBuild(self.lib)
        if (document := entry.read_extract()) is None:
            return None
        path = str(entry.extract_path)
        self.kept = extract = _extract(document, path)
        return Provider(extract, "cache", path, bool(extract.codes), extract.has_lines)

    def _sidecar(self) -> Provider | None:
        if isinstance(sidecar := self._context.sidecar, ProfileError):
            raise sidecar
        if sidecar is None or (symbols := sidecar.symbols(self.lib)) is None:
            return None
        return Provider(symbols, "sidecar", str(sidecar.path), False, symbols.has_lines)

    def _ask(self, provider: Provider, question: Callable[[SymbolSource], T]) -> T | None:
        """Ask one provider. If it is damaged, note that and drop it; the others still answer."""
        with skipping_damage(provider.path, self.note):
            return question(provider.source)
        if self._providers is not None and provider in self._providers:
            self._providers.remove(provider)
        return None

    def lookup(self, addresses: Sequence[int]) -> list[Lookup | None]:
        results: list[Lookup | None] = []
        with self.lock:
            for start in range(0, len(addresses), _BATCH):
                self._context.host.progress.check()
                results += self._lookup([int(at) for at in addresses[start : start + _BATCH]])
        return results

    def lookup_in_files(self, addresses: list[int]) -> list[Lookup]:
        """Return all that the lib's own files say, and nothing that the profile carries."""
        ask = operator.methodcaller("lookup", [at for at in addresses if 0 <= at < 2**62])
        with self.lock:
            own = [provider for provider in self.providers() if provider.origin != "packed"]
            return [found for each in own for found in self._ask(each, ask) or () if found]

    def _lookup(self, addresses: list[int]) -> list[Lookup | None]:
        results: list[Lookup | None] = [None] * len(addresses)
        pending = [index for index, address in enumerate(addresses) if 0 <= address < 2**62]
        for provider in self.providers():
            asked = [addresses[index] for index in pending]
            answers = self._ask(provider, operator.methodcaller("lookup", asked))
            for index, answer in zip(pending, answers or (), strict=False):
                if results[index] is None or _quality(answer) > _quality(results[index]):
                    results[index] = answer
            if not (pending := [index for index in pending if _quality(results[index]) < _BEST]):
                break
        return results

    def code(self, address: int, size: int) -> Code | None:
        return self._first(lambda source: source.code(address, size))

    def named(self, name: str) -> list[Symbol] | None:
        return self._first(lambda source: source.named(name))

    def producer(self, address: int) -> str | None:
        return self._first(lambda source: source.producer(address))

    def _first(self, question: Callable[[SymbolSource], T | None]) -> T | None:
        with self.lock:
            for provider in self.providers():
                if (answer := self._ask(provider, question)) is not None:
                    return answer
        return None

    def data(self, addresses: Sequence[int]) -> list[Datum | None]:
        found: list[Datum | None] = [None] * len(addresses)
        with self.lock:
            for provider in self.providers():
                pending = [i for i, at in enumerate(addresses) if not found[i] and 0 <= at < 2**62]
                # Damage among the data costs only its names, so the provider stays.
                with skipping_damage(provider.path, self.note):
                    answers = provider.source.data([addresses[index] for index in pending])
                    for index, answer in zip(pending, answers, strict=True):
                        found[index] = answer
        return found

    def generated_functions(self) -> Sequence[JitFunction]:
        """Return where each function of a jitdump or perf map ran, if that file was found."""
        with self.lock:
            read = read_jitdump if is_jitdump(self.lib) else read_perf_map
            for match in self.finder.matches[:1] if self.providers() else ():
                with skipping_damage(match.file.path, self.note):
                    return read(match.file.path, self.lib).functions
        return ()

    def source_checksum(self, file: str) -> tuple[str, str] | None:
        with self.lock:
            if self.providers() and self.binary and (lines := self.binary.lines):
                with skipping_damage(lines.file.path, self.note):
                    return lines.checksum(file)
        return None

    def status(self) -> LibStatus:
        with self.lock:
            providers = self.providers()
            lines = self.binary.lines if self.binary else None
            for provider in providers:
                if provider.source is self.binary:
                    provider.has_lines = lines is not None and lines.is_useful
                elif isinstance(provider.source, JitDump) and self._ask(provider, _is_cut_short):
                    self.note("the jitdump is cut short; what it holds is used")
            return describe(
                self.lib,
                self.providers(),
                self.finder,
                notes=[*self._notes, *(self.binary.problems if self.binary else ())],
                searched=self._context.search.places(self.lib),
                debug_file=str(lines.file.path) if lines else None,
                runtimes=self._context.runtimes,
            )


def _extract(document: object, where: str) -> Extract:
    from profviewer.symbols.providers.extract import Extract

    return Extract.from_json(document, where)


def _is_cut_short(source: SymbolSource) -> bool:
    return isinstance(source, JitDump) and source.truncated


def _quality(lookup: Lookup | None) -> int:
    """Rank an answer: lines, then a name, then only a function's bounds."""
    if lookup is None:
        return 0
    return _BEST if lookup.frames else 1 if lookup.symbol.name.startswith("fun_") else 2
