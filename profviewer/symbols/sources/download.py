"""Source files from debuginfod, which is asked only once the user has turned it on."""

from __future__ import annotations

import dataclasses
import tempfile
from pathlib import Path

from profviewer.errors import ProfileError
from profviewer.model.profile import Lib
from profviewer.symbols.find.servers import Servers
from profviewer.symbols.sources.build import Build, checksum_matches
from profviewer.symbols.sources.finder import SourceFinder
from profviewer.symbols.sources.found import SourceText
from profviewer.symbols.sources.text import decode_source, read_source
from profviewer.system.progress import SILENT

_KEPT_AS = "debuginfod:"


class SourceDownloads:
    """Asks for each of a profile's files once, and keeps what arrives with the build's sources."""

    def __init__(self, finder: SourceFinder) -> None:
        self._finder = finder
        self._answers: dict[tuple[str, str], SourceText] = {}
        self._servers: Servers | None = None

    def improve(
        self, found: SourceText, servers: Servers, lib: Lib, file: str, build: Build
    ) -> SourceText:
        """Return the build's own text in place of one that is missing or doubtful."""
        if found.text is not None and found.doubt is None:
            return found
        if (text := self._finder.kept_text(_KEPT_AS + file, build)) is not None:
            return SourceText(text, is_downloaded=True)
        if servers is not self._servers:  # the user has chosen others, or asked to search again
            self._servers, self._answers = servers, {}
        if (answer := self._answers.get((lib.key, file))) is None:
            answer = self._answers[lib.key, file] = _download(servers, lib, file, build)
            if answer.text and self._finder.keep_text(_KEPT_AS + file, build, answer.text):
                self._finder.trim()
        if answer.text is not None:
            return answer
        return dataclasses.replace(
            found, searched=found.searched + answer.searched, refused=found.refused + answer.refused
        )


def _download(servers: Servers, lib: Lib, file: str, build: Build) -> SourceText:
    searched, refused = [], []
    for offer in servers.source_offers(lib, file):
        searched.append(offer.label)
        try:
            with tempfile.TemporaryDirectory(prefix="profviewer-") as folder:
                if not servers.download(offer, target := Path(folder, "source"), SILENT):
                    continue
                data = read_source(target)
        except ProfileError as error:
            refused.append(str(error))
        except OSError as error:
            refused.append(f"{offer.label}: {error.strerror}")
        else:
            if (checksum := build.checksum()) is None or checksum_matches(data, checksum):
                return SourceText(decode_source(data), is_proven=bool(checksum), is_downloaded=True)
            refused.append(f"{offer.label}: its checksum is not the one that the compiler recorded")
    return SourceText(searched=tuple(searched), refused=tuple(refused))
