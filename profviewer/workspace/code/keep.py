"""Keeping what a profile needs: in the cache against a rebuild, or inside the profile itself."""

from __future__ import annotations

from profviewer.analysis.engine import Engine
from profviewer.frozen import frozen
from profviewer.model.profile import Lib, Profile
from profviewer.model.table import NONE
from profviewer.symbols.sources.build import Build, Doubt
from profviewer.symbols.sources.finder import folder_lister
from profviewer.symbols.sources.found import SourceText
from profviewer.symbols.sources.includes import is_installed
from profviewer.system.progress import SILENT, Progress
from profviewer.workspace.code.related import RELATED, RelatedFiles, packed_related
from profviewer.workspace.code.sharing import Sharing
from profviewer.workspace.code.texts import (
    DOUBTS,
    SourceIndex,
    build_of,
    find_text,
    for_file,
    lib_build,
)
from profviewer.workspace.session import Session

FoundTexts = dict[tuple[str, frozenset[str]], list[SourceText]]
"""By a file's recorded path and the keys of the libs that it is compiled into."""


@frozen()
class Packed:
    """Show both lists before the profile is shared: it is the profile that named these files."""

    profile: Profile
    source_files: tuple[str, ...]  # every file whose text it now holds, by its real path
    skipped: tuple[str, ...]  # "path: reason", for the files that were found and left out
    missing: tuple[str, ...] = ()  # the recorded paths of those that were not found


def keep(session: Session, progress: Progress = SILENT) -> None:
    session.symbolizer.keep(session.profile, progress)
    index, sharing = SourceIndex.of(session.engine), Sharing(session)
    grew = bool(session.maps and session.maps.keep(sharing.allows_map))
    by_lib: dict[int, list[str]] = {}
    for file, libs in index.libs.items():
        if session.maps and session.maps.original_text(file):
            continue  # it is kept with its map
        for row in {*libs} or {NONE}:
            by_lib.setdefault(row, []).append(file)
    has_own = grew  # some new file is the project's, and so may lead to more
    shared = session.options.symbols.shared
    listed = shared.once("listed", (), folder_lister) if shared else folder_lister()
    for done, (row, files) in enumerate(by_lib.items()):
        lib = None if row == NONE else index.profile.libs[row]
        if not (files := _untried(session, lib, files)):
            continue
        base = lib_build(session, index, lib)
        for file in filter(session.sources.reach(base, listed), files):
            progress("Keeping source", done / len(by_lib))
            build = for_file(session, base, lib, file)
            if not all(map(index.embedded, index.rows[file])) and not session.sources.is_kept(
                file, build
            ):
                found = find_text(session, index, file, build)
                is_allowed = not (found.doubt or sharing.why_not(file, found))
                is_new = is_allowed and session.sources.keep(file, build, found)
                grew |= is_new
                has_own |= is_new and not is_installed(file)
    if has_own:
        for path, related in RelatedFiles(session, [index]).all().items():
            if not sharing.why_not(path, related.found, is_included=True):
                session.sources.keep(path, related.build, related.found)
    if grew:
        session.sources.trim()


def _untried(session: Session, lib: Lib | None, files: list[str]) -> list[str]:
    """Leave out what another run of the build has looked for in the same places."""
    if (shared := session.options.symbols.shared) is None:
        return files
    key = lib and (lib.key, lib.path), session.path and session.path.parent
    tried = shared.once("kept sources", key, set[str])
    files = [file for file in files if file not in tried]
    tried.update(files)
    return files


def pack(session: Session, progress: Progress = SILENT) -> Packed:
    """Return the profile with its symbols, machine code and source text inside it."""
    packed = pack_sources(session, session.symbolizer.pack(session.profile, progress), {}, progress)
    if packed_related(session.profile) is not None:
        return packed
    related = RelatedFiles(session, [SourceIndex.of(session.engine)]).all()
    sharing, sure, skipped = Sharing(session), dict[str, SourceText](), list(packed.skipped)
    for path, (found, _) in related.items():
        if why := sharing.why_not(path, found, is_included=True):
            skipped.append(f"{found.path or path}: {why}")
        elif not found.doubt:
            sure[path] = found
    extra = {**packed.profile.extra, RELATED: {path: found.text for path, found in sure.items()}}
    files = (*packed.source_files, *(str(found.path or path) for path, found in sure.items()))
    return Packed(packed.profile.replace(extra=extra), files, tuple(skipped), packed.missing)


def pack_sources(
    session: Session, profile: Profile, seen: FoundTexts, progress: Progress = SILENT
) -> Packed:
    """Put the source text inside. Runs of one build share `seen`, and so read each file once."""
    sharing, maps = Sharing(session), session.maps
    profile, scripts = maps.pack(profile, sharing.allows_map) if maps else (profile, [])
    index = SourceIndex(Engine(profile))
    files = list(dict.fromkeys([*index.libs, *scripts]))
    texts: dict[str, SourceText] = {}
    included = [f"the source map of {script}" for script in scripts]
    skipped = [
        f"the source map of {script}: {why}"
        for script in (maps.mapped_scripts if maps else ())
        if (why := sharing.why_not_map(script))
    ]
    missing: list[str] = []
    for done, file in enumerate(files):
        progress("Packing source", done / len(files))
        if all(map(index.embedded, index.rows[file])):
            included.append(f"{file} (already in the profile)")
            continue
        key = file, frozenset(profile.libs[lib].key for lib in index.libs.get(file, ()))
        if key not in seen:
            seen[key] = [find_text(session, index, file, b) for b in _builds(session, index, file)]
        found = seen[key]
        first = next((text for text in found if text.text is not None), None)
        if first is None:
            skipped += found[0].refused
            missing += [] if found[0].refused else [file]
        elif why := _why_left_out(first, found) or sharing.why_not(file, first):
            skipped.append(f"{first.path or file}: {why}")
        else:
            texts[file] = next((text for text in found if text.doubt), first)
            included.append(str(first.path or file))
    return Packed(_embed(profile, index, texts), tuple(included), tuple(skipped), tuple(missing))


def _builds(session: Session, index: SourceIndex, file: str) -> list[Build]:
    libs = [index.profile.libs[lib] for lib in dict.fromkeys(index.libs.get(file, ()))]
    return [build_of(session, index, file, lib) for lib in libs] or [build_of(session, index, file)]


def _why_left_out(first: SourceText, found: list[SourceText]) -> str | None:
    if changed := next((text for text in found if text.doubt is Doubt.CHANGED), None):
        return f"it has changed since the build: {changed.why}"
    if any(text.text not in (None, first.text) for text in found):
        return "the profile has several builds of it"
    return None


def _embed(profile: Profile, index: SourceIndex, texts: dict[str, SourceText]) -> Profile:
    strings, content = list(profile.strings), profile.sources.content.copy()
    start_line = profile.sources.start_line.copy()
    for file, found in texts.items():
        rows = [row for row in index.rows[file] if content[row] == NONE]
        content[rows], start_line[rows] = len(strings), 1
        strings.append(found.text or "")
    extra = dict(profile.extra)
    if doubts := {file: found.why for file, found in texts.items() if found.doubt}:
        earlier = extra.get(DOUBTS)
        extra[DOUBTS] = {**earlier, **doubts} if isinstance(earlier, dict) else doubts
    sources = profile.sources.replace(content=content, start_line=start_line)
    return profile.replace(strings=strings, sources=sources, extra=extra)
