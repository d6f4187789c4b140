"""Gathers the runs of a comparison, with each build's code and source once, and writes the file."""

from __future__ import annotations

import dataclasses
import os
import zipfile
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import orjson

from profviewer.diff.causes.changes import CodeChanges
from profviewer.diff.causes.versions import Version
from profviewer.diff.comparison import Comparison
from profviewer.diff.experiment import Experiment
from profviewer.diff.saved.choices import Choices
from profviewer.diff.saved.kind import SUFFIX, VERSION
from profviewer.errors import ProfileError
from profviewer.formats.unpack import COMPARISON_INDEX
from profviewer.formats.write import slab_pieces
from profviewer.model.profile import Lib, Profile
from profviewer.model.table import NONE
from profviewer.symbols.identity import has_id
from profviewer.symbols.jit.dump import is_jitdump
from profviewer.symbols.store.gather import Gathering
from profviewer.symbols.symbolizer import ANNOTATED_BYTES
from profviewer.system.progress import SILENT, Progress
from profviewer.system.storage import atomic_write
from profviewer.version import __version__
from profviewer.workspace.code.keep import FoundTexts, pack_sources
from profviewer.workspace.code.related import RELATED
from profviewer.workspace.code.sharing import Sharing
from profviewer.workspace.session import Session

_SIDES = ("base", "new")
_ANNOTATED_JIT_BYTES = 32 << 10  # less than of a binary, since each run has its own


@dataclass
class _Gathered:
    """What is known of one side so far."""

    runs: list[dict[str, Any]] = field(default_factory=list)
    code: dict[str, Gathering] = field(default_factory=dict)  # of the libs that have no id
    seen: FoundTexts = field(default_factory=dict)
    related: dict[str, str] = field(default_factory=dict)  # the member of each unsampled file


def check_comparison_name(path: Path) -> None:
    if path.suffix.lower() != SUFFIX:
        raise ProfileError(f"{path}: the name must end in {SUFFIX}")


class ComparisonWriter:
    """Takes runs one by one, so that a run's own files may be deleted once it is added."""

    def __init__(self) -> None:
        self.source_files: dict[str, None] = {}  # whose text it holds, in order
        self.skipped: dict[str, None] = {}  # "path: reason", for source that was left out
        self._sides = _Gathered(), _Gathered()
        self._code: dict[str, Gathering] = {}  # by `Lib.key`
        self._profiles: dict[str, bytes] = {}
        self._texts: dict[str, str] = {}  # the member that holds each

    def add(self, side: int, session: Session, progress: Progress = SILENT) -> bytes:
        """Add a run. Returns its profile as it is stored."""
        gathered = self._sides[side]
        session.symbolizer.gather_into(partial(self._gathering, side), session.profile, progress)
        packed = pack_sources(session, session.profile, gathered.seen, progress)
        self.source_files |= dict.fromkeys(packed.source_files)
        self.skipped |= dict.fromkeys(packed.skipped)
        profile, sources = self._without_texts(packed.profile)
        member = f"{_SIDES[side]}/{len(gathered.runs) + 1}.jslb"
        extra = {key: value for key, value in profile.extra.items() if key != RELATED}
        try:
            self._profiles[member] = b"".join(slab_pieces(profile.replace(packed={}, extra=extra)))
        except (orjson.JSONEncodeError, ValueError) as error:
            raise ProfileError(f"{session.name}: cannot be saved: {error}") from error
        gathered.runs.append(
            {
                "name": _as_text(str(session.path or session.name)),
                "profile": member,
                "sources": sources,
                "symbolicated": session.options.symbolicate,
                "warnings": list(map(_as_text, session.profile.warnings)),
            }
        )
        return self._profiles[member]

    def write(
        self,
        path: Path,
        comparison: Comparison,
        choices: Choices,
        progress: Progress = SILENT,
    ) -> None:
        """`comparison` is of the runs that were added."""
        self._add_counterparts(comparison, progress)
        experiment = comparison.experiment
        index: dict[str, Any] = {
            "version": VERSION,
            "writer": f"profviewer {__version__}",
            "code": "code.json",
            "options": choices.to_json(),
            "experiment": experiment and dataclasses.asdict(_with_text_commands(experiment)),
        }
        members = {member: text.encode(errors="replace") for text, member in self._texts.items()}
        for name, gathered in zip(_SIDES, self._sides, strict=True):
            index[name] = {"runs": gathered.runs, "code": f"{name}/code.json"}
            index[name]["related"] = gathered.related
            members[index[name]["code"]] = _code_json(gathered.code)
        members[index["code"]] = _code_json(self._code)
        members = {COMPARISON_INDEX: orjson.dumps(index), **self._profiles, **members}
        with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
            for done, (member, content) in enumerate(members.items()):
                progress("Writing", done / len(members))
                archive.writestr(zipfile.ZipInfo(member), content, zipfile.ZIP_DEFLATED, 4)

    def _gathering(self, side: int, lib: Lib) -> Gathering:
        code = self._code if has_id(lib) else self._sides[side].code
        budget = _ANNOTATED_JIT_BYTES if is_jitdump(lib) else ANNOTATED_BYTES
        return code.setdefault(lib.key, Gathering(budget))

    def _add_counterparts(self, comparison: Comparison, progress: Progress) -> None:
        """Add the code and source that a side never sampled, but that causes are found from."""
        changes = CodeChanges.of(comparison)
        for (side, lib), (starts, names) in changes.needs().items():
            symbolizer = changes.builds.sessions(side, lib)[0].symbolizer
            symbolizer.gather_whole(self._gathering(side, lib), lib, starts, names, progress)
        sharing = [Sharing(comparison.runs[runs[0]]) for runs in changes.builds.runs]
        for pair in changes.files.all_pairs:
            for side, version in enumerate(pair.sides if pair.is_known else ()):
                if version and not changes.files.is_sampled(side, version.path):
                    self._add_related(side, version, sharing[side])

    def _add_related(self, side: int, version: Version, sharing: Sharing) -> None:
        shown = str(version.found.path or version.path)
        if why := sharing.why_not(version.path, version.found, is_included=True):
            self.skipped[f"{shown}: {why}"] = None
        else:
            self._sides[side].related[version.path] = self._member(version.found.text or "")
            self.source_files[shown] = None

    def _member(self, text: str) -> str:
        return self._texts.setdefault(text, f"source/{len(self._texts) + 1}.txt")

    def _without_texts(self, profile: Profile) -> tuple[Profile, dict[str, str]]:
        """Move the source text out. Returns the member that holds each file's."""
        content, members = profile.sources.content.copy(), dict[str, str]()
        for row, file in enumerate(profile.texts(profile.sources.path)):
            if (text := profile.text(content.item(row))) is not None:
                member = self._member(text)
                # A page's inline scripts share a path, and all but the first stay where they are.
                if members.setdefault(file, member) == member:
                    content[row] = NONE
        return profile.replace(sources=profile.sources.replace(content=content)), members


def _code_json(code: dict[str, Gathering]) -> bytes:
    extracts = ((key, gathering.extract()) for key, gathering in code.items())
    return orjson.dumps({key: each.to_json() for key, each in extracts if each and each.spans})


def _with_text_commands(experiment: Experiment) -> Experiment:
    base, new = map(_as_text, experiment.commands)
    return dataclasses.replace(experiment, commands=(base, new))


def _as_text(name: str) -> str:
    """A path or an argument may hold bytes that are no UTF-8."""
    return os.fsencode(name).decode(errors="replace")
