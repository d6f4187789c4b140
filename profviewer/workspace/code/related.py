"""The project's files that have no samples, but that sampled files include or import.

A comparison needs them, since an edit to a constant or a macro is often made there.
"""

from __future__ import annotations

import bisect
import functools
import posixpath
from collections import Counter, deque
from collections.abc import Sequence
from typing import NamedTuple

from profviewer.model.profile import Profile
from profviewer.symbols.sources.build import Build
from profviewer.symbols.sources.finder import folder_lister
from profviewer.symbols.sources.found import SourceText
from profviewer.symbols.sources.includes import included_by, is_installed
from profviewer.symbols.sources.text import why_not_shareable
from profviewer.workspace.code.texts import SourceIndex, find_text, for_file, lib_build
from profviewer.workspace.session import Session

RELATED = "profviewerRelatedSources"
"""A key of a packed profile: the text of these files, by path."""

_MOST_FILES = 300
_MOST_TRIES = 3000
_MOST_FOLDERS = 6


class RelatedFile(NamedTuple):
    """A file without samples, and the build that it is taken to be part of."""

    found: SourceText
    build: Build


def packed_related(profile: Profile) -> dict[str, str] | None:
    """Return the texts that the profile holds; None if it was not packed with them."""
    texts = profile.extra.get(RELATED)
    if not isinstance(texts, dict):
        return None
    return {path: text for path, text in texts.items() if isinstance(text, str)}


class RelatedFiles:
    """Finds them on disk or in the cache, each as part of the build of the nearest sampled file.

    `indexes` are of runs of one build, and the first is that of the `session`.
    """

    def __init__(self, session: Session, indexes: Sequence[SourceIndex]) -> None:
        self._session, self._index = session, indexes[0]
        self._sampled = {path: index for index in reversed(indexes) for path in index.libs}
        self._own = sorted(path for path in self._index.libs if not is_installed(path))
        self._lib_build = functools.cache(lambda lib: lib_build(session, self._index, lib))
        listed = folder_lister()
        self._reach = functools.cache(lambda of: session.sources.reach(self._lib_build(of), listed))
        self.find = functools.cache(self._find)

    def all(self) -> dict[str, RelatedFile]:
        """Follow the includes breadth first, so that a big project gives the nearest."""
        common = Counter(map(posixpath.dirname, self._own)).most_common(_MOST_FOLDERS)
        folders = [folder for folder, _ in common]
        pending = deque(sorted(path for path in self._sampled if not is_installed(path)))
        found: dict[str, RelatedFile] = {}
        seen = {file.found.path for path in pending if (file := self.find(path))}
        while pending and len(found) < _MOST_FILES:
            path = pending.popleft()
            for candidates in included_by(path, self._text(path), folders):
                if self.find.cache_info().currsize > len(self._sampled) + _MOST_TRIES:
                    return found
                own = (each for each in candidates if not is_installed(each))
                first = next((each for each in own if each in self._sampled or self.find(each)), "")
                # Files are also found by their name alone, so several paths may lead to one.
                if first and (file := self.find(first)) and file.found.path not in seen:
                    seen.add(file.found.path)
                    found[first] = file
                    pending.append(first)
        return found

    def _text(self, path: str) -> str:
        index = self._sampled.get(path)
        embedded = index and index.embedded(index.rows[path][0])
        found = embedded or ((file := self.find(path)) and file.found)
        return (found.text or "") if found else ""

    def _find(self, path: str) -> RelatedFile | None:
        session, index = self._session, self._index
        at = bisect.bisect_left(self._own, path)
        beside = self._own[max(at - 1, 0) : at + 1]
        nearest = max(beside, key=lambda own: len(posixpath.commonprefix([own, path])), default="")
        lib = next((index.profile.libs[row] for row in index.libs.get(nearest, ())), None)
        build = for_file(session, self._lib_build(lib), lib, path)
        # Most paths are wrong guesses at where an included file is.
        if self._reach(lib)(path) or session.sources.kept_text(path, build):
            found = find_text(session, index, path, build)
        elif session.maps and (held := session.maps.text(path, build, may_be_on_disk=False)):
            found = held
        else:
            return None
        # Only the text of another file named it, so it must at least look like source.
        if found.text is None or (found.path and why_not_shareable(found.path)):
            return None
        return RelatedFile(found, build)
