"""One lib's symbols, from all the sources that it has, and the account of where they came from."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from profviewer.errors import ProfileError
from profviewer.model.profile import Lib
from profviewer.symbols import cache
from profviewer.symbols.base import Code, LibStatus, Lookup, SymbolSource
from profviewer.symbols.binary.base import ObjectFile, reading
from profviewer.symbols.binary.source import BinarySource
from profviewer.symbols.context import Context
from profviewer.symbols.evidence import Evidence
from profviewer.symbols.extract import Extract
from profviewer.symbols.finder import Finder
from profviewer.symbols.identity import has_id
from profviewer.symbols.jit.dump import JitDump, is_jitdump
from profviewer.symbols.perf_map import is_perf_map
from profviewer.symbols.vdso import is_vdso

T = TypeVar("T")
_BATCH = 20_000  # addresses between checks for cancellation


@dataclass(frozen=True)
class Provider:
    source: SymbolSource
    origin: str
    path: str
    has_code: bool
    has_lines: bool


class Library:
    """Thread-safe. Files are looked for on first use, and again when one of them changes."""

    def __init__(self, lib: Lib, context: Context) -> None:
        self.lib = lib
        self.evidence = Evidence()
        self.lock = threading.RLock()
        self.finder = Finder(lib, self.evidence, context.host)
        self.binary: BinarySource | None = None
        self.kept: Extract | None = None
        self._context = context
        self._providers: list[Provider] | None = None
        self._notes: list[str] = []

    def forget(self) -> None:
        with self.lock:
            self.finder.close()
            self._providers = None

    def note(self, problem: str) -> None:
        if problem not in self._notes:
            self._notes.append(problem)

    def providers(self) -> list[Provider]:
        with self.lock:
            if any(match.file.has_changed() for match in self.finder.matches):
                self.forget()
            if self._providers is None:
                self._notes = list(filter(None, [self._context.notes.get(self.lib.key)]))
                self._providers = self._files() + self._stored()
            return list(self._providers)

    def _files(self) -> list[Provider]:
        lib, context = self.lib, self._context
        finder = Finder(lib, self.evidence, context.host)
        if located := context.located.file(lib):
            finder.try_paths([located], chosen=True)
        finder.search(context.search)
        if is_vdso(lib):
            finder.try_paths(context.vdso)
        if not finder.is_complete and (entry := context.cache_entry(lib)):
            finder.search_cache(entry)
            if not is_jitdump(lib):
                finder.download(context.servers, entry)
        self.finder, self.binary = finder, None
        if not finder.matches:
            return []
        first = finder.matches[0]
        if not isinstance(first.content, ObjectFile):
            is_dump = isinstance(first.content, JitDump)
            origin = first.origin if is_dump else "map"
            return [Provider(first.content, origin, str(first.file.path), is_dump, is_dump)]
        self.binary = binary = BinarySource(finder.objects, context.host, context.search)
        main = next((match for match in finder.matches if match.content is binary.code_file), first)
        has_code, has_lines = binary.code_file is not None, binary.lines is not None
        return [Provider(binary, main.origin, str(main.file.path), has_code, has_lines)]

    def _stored(self) -> list[Provider]:
        """Open what travels with the profile, and what the cache holds."""
        found = []
        for opener in (self._packed, self._kept, self._sidecar):
            try:
                if provider := opener():
                    found.append(provider)
            except ProfileError as error:
                self.note(str(error))
        return found

    def _packed(self) -> Provider | None:
        if (document := self._context.packed.get(self.lib.key)) is None:
            return None
        extract = Extract.from_json(document, f"the packed data for {self.lib.name}")
        path = str(self._context.profile_path or "the profile")
        return Provider(extract, "packed", path, bool(extract.codes), extract.has_lines)

    def _kept(self) -> Provider | None:
        self.kept = None
        if not self._context.options.use_cache or not has_id(self.lib):
            return None
        entry = cache.CacheEntry(self.lib)
        if (document := entry.read_extract()) is None:
            return None
        path = str(entry.extract_path)
        self.kept = extract = Extract.from_json(document, path)
        return Provider(extract, "cache", path, bool(extract.codes), extract.has_lines)

    def _sidecar(self) -> Provider | None:
        if isinstance(sidecar := self._context.sidecar, ProfileError):
            raise sidecar
        if sidecar is None or (symbols := sidecar.symbols(self.lib)) is None:
            return None
        return Provider(symbols, "sidecar", str(sidecar.path), False, symbols.has_lines)

    def _ask(self, provider: Provider, question: Callable[[SymbolSource], T]) -> T | None:
        """A source that fails costs only itself."""
        try:
            with reading(provider.path):
                return question(provider.source)
        except ProfileError as error:
            self.note(str(error))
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

    def _lookup(self, addresses: list[int]) -> list[Lookup | None]:
        results: list[Lookup | None] = [None] * len(addresses)
        pending = [index for index, address in enumerate(addresses) if 0 <= address < 2**62]
        for provider in self.providers():
            asked = [addresses[index] for index in pending]
            answers = self._ask(provider, lambda source, asked=asked: source.lookup(asked))  # type: ignore[misc]
            for index, answer in zip(pending, answers or (), strict=False):
                if _worth(answer) > _worth(results[index]):
                    results[index] = answer
            if not (pending := [index for index in pending if _worth(results[index]) < _BEST]):
                break
        return results

    def code(self, address: int, size: int) -> Code | None:
        with self.lock:
            for provider in self.providers():
                if code := self._ask(provider, lambda source: source.code(address, size)):
                    return code
        return None

    def source_checksum(self, file: str) -> tuple[str, str] | None:
        with self.lock:
            providers, lines = self.providers(), self.binary and self.binary.lines
            try:
                return lines.checksum(file) if providers and lines else None
            except ProfileError as error:
                self.note(str(error))
                return None

    def status(self) -> LibStatus:
        with self.lock:
            providers, finder, binary = self.providers(), self.finder, self.binary
            problems = [*finder.problems, *self._notes, *(binary.problems if binary else ())]
            lines = binary and binary.lines
            has_code = any(provider.has_code for provider in providers)
            has_lines = bool(lines and lines.is_useful) or any(
                provider.has_lines for provider in providers if provider.source is not binary
            )
            main = next((p for p in providers if p.has_code), providers[0] if providers else None)
            # Once the right build is found on disk, other builds of that name are no news.
            mismatches = [] if has_code and main and main.origin == "file" else finder.mismatches
            lacks = (
                self._lacks(main, has_code, has_lines)
                if main or not (mismatches or problems)
                else []
            )
            debug_file = str(lines.file.path) if lines else None
            return LibStatus(
                found=main.path if main else None,
                why=" ".join(map(_sentence, dict.fromkeys([*mismatches[:3], *problems, *lacks])))
                or None,
                searched=(*self._context.search.places(self.lib), *finder.asked),
                mismatched=bool(mismatches) and not has_code,
                origin=main.origin if main else None,
                debug_file=None if main and debug_file == main.path else debug_file,
                has_code=has_code,
                has_lines=has_lines,
            )

    def _lacks(self, main: Provider | None, has_code: bool, has_lines: bool) -> list[str]:
        lib = self.lib
        if main is None and is_jitdump(lib):
            return [
                f"the jitdump {lib.name} was not found. Node writes it when run with --perf-prof"
            ]
        if main is None:
            kind = "map file" if is_perf_map(lib) else "binary or debug file"
            return [f"no {kind} of {lib.name or 'this lib'} was found"]
        lacks = []
        if self.finder.mismatches and main.origin in ("cache", "packed"):
            lacks.append("what was kept of the recorded build is shown instead")
        if not has_id(lib) and self.finder.matches:
            how = (
                "its symbols agree with the recording"
                if self.evidence.names
                else "it is taken on trust"
            )
            lacks.append(f"the file could not be verified by id, since none was recorded; {how}")
        if isinstance(dump := main.source, JitDump) and self._ask(main, lambda _: dump.truncated):
            lacks.append("the jitdump is cut short; what it holds is used")
        if main.origin == "map":
            return [*lacks, "a perf map has names only: no lines and no machine code"]
        if not has_code:
            lacks.append("the binary itself was not found, so there is no assembly")
        if not has_lines and main.origin == "sidecar":
            lacks.append("the sidecar's lines and inline frames are missing or unreliable")
        elif not has_lines:
            lacks.append(
                "there is no debug information, so no lines or inline frames; build with -g"
            )
        return lacks


_BEST = 3


def _worth(lookup: Lookup | None) -> int:
    """Rank an answer: lines, then a name, then only a function's bounds."""
    if lookup is None:
        return 0
    return _BEST if lookup.frames else 1 if lookup.symbol.name.startswith("fun_") else 2


def _sentence(text: str) -> str:
    first = text.partition(" ")[0]
    capital = first in ("the", "no", "a", "there", "what")
    return (text[0].upper() + text[1:] if capital else text).rstrip(".") + "."
