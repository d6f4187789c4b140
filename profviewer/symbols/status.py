"""The account of where a lib's symbols came from, and of what is lacking."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from profviewer.model.profile import Lib
from profviewer.runtimes.base import Runtime
from profviewer.runtimes.registry import owner_of
from profviewer.symbols.base import LibStatus, SymbolSource
from profviewer.symbols.find.finder import Finder
from profviewer.symbols.identity import has_id
from profviewer.symbols.jit.dump import is_jitdump
from profviewer.symbols.providers.perf_map import is_perf_map

_MOST_MISMATCHES = 3


@dataclass(eq=False)
class Provider:
    """A source of symbols, with where it came from and what it offers, for the status."""

    source: SymbolSource
    origin: str
    path: str
    has_code: bool
    has_lines: bool


def describe(
    lib: Lib,
    providers: Sequence[Provider],
    finder: Finder,
    *,
    notes: Sequence[str],
    searched: Sequence[str],
    debug_file: str | None,
    runtimes: Sequence[Runtime],
) -> LibStatus:
    has_code = any(provider.has_code for provider in providers)
    has_lines = any(provider.has_lines for provider in providers)
    main = next((p for p in providers if p.has_code), providers[0] if providers else None)
    # Once the right build is found on disk, other files of that name are not worth reporting.
    on_disk = has_code and main is not None and main.origin == "file"
    mismatches = [] if on_disk else finder.mismatches[:_MOST_MISMATCHES]
    reasons = [*mismatches, *([] if on_disk and has_lines else finder.problems), *notes]
    if main is not None:
        reasons += _caveats(lib, main, finder) + _lacks(lib, main, has_code, has_lines, debug_file)
    elif not reasons:
        reasons = [_not_found(lib, runtimes)]
    return LibStatus(
        found=main.path if main else None,
        why=" ".join(map(_sentence, dict.fromkeys(reasons))) or None,
        searched=(*searched, *finder.asked),
        mismatched=bool(mismatches) and not has_code,
        origin=main.origin if main else None,
        debug_file=None if main and debug_file == main.path else debug_file,
        has_code=has_code,
        has_lines=has_lines,
    )


def _not_found(lib: Lib, runtimes: Sequence[Runtime]) -> str:
    if not is_jitdump(lib) and not is_perf_map(lib):
        return f"no binary or debug file of {lib.name or 'this lib'} was found"
    how = "".join(f". {each.title} writes it with {each.by_hand}" for each in runtimes[:1])
    return f"the {'jitdump' if is_jitdump(lib) else 'map file'} {lib.name} was not found{how}"


def _caveats(lib: Lib, main: Provider, finder: Finder) -> list[str]:
    if finder.mismatches and main.origin in ("cache", "packed"):
        return ["what was kept of the recorded build is shown instead"]
    if has_id(lib) or not finder.matches:
        return []
    how = "it agrees with the recorded names" if finder.recorded.names else "it is taken on trust"
    return [f"the file could not be verified by id, since none was recorded; {how}"]


def _lacks(
    lib: Lib, main: Provider, has_code: bool, has_lines: bool, debug_file: str | None
) -> list[str]:
    if is_perf_map(lib):
        return ["a perf map has names only: no lines and no machine code"]
    lacks = [] if has_code else ["the binary itself was not found, so there is no assembly"]
    if not has_lines and main.origin == "sidecar":
        lacks.append("the sidecar's lines and inline frames are missing or unreliable")
    elif not has_lines and debug_file:
        lacks.append("the debug information cannot be used, so there are no lines or inline frames")
    elif not has_lines:
        advice = "" if owner_of(lib.name) else "; build with -g"
        lacks.append(f"there is no debug information, so no lines or inline frames{advice}")
    return lacks


def _sentence(text: str) -> str:
    """Many reasons start with a path, which must keep its case."""
    starts_with_word = text.partition(" ")[0] in ("the", "no", "a", "it", "there", "what")
    return (text[0].upper() + text[1:] if starts_with_word else text).rstrip(".") + "."
