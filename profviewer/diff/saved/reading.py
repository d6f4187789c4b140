"""Opens a saved comparison. It is as untrusted as any profile."""

from __future__ import annotations

import typing
import zipfile
from dataclasses import replace
from pathlib import Path
from types import NoneType
from typing import IO, Any, NamedTuple

import orjson

from profviewer.diff.comparison import Comparison
from profviewer.diff.experiment import Experiment, RunFacts
from profviewer.diff.saved.choices import Choices
from profviewer.diff.saved.kind import VERSION
from profviewer.errors import ProfileError
from profviewer.formats.options import ReadOptions
from profviewer.formats.read import faults_of, open_input, read_bytes
from profviewer.formats.unpack import (
    COMPARISON_INDEX,
    SLABS_MAGIC,
    decompressing,
    too_large,
    unpacked_limit,
)
from profviewer.model.profile import Profile
from profviewer.model.table import NONE
from profviewer.symbols.symbolizer import Symbolizer
from profviewer.system.progress import SILENT, Progress
from profviewer.system.shapes import check, natural, optional
from profviewer.workspace.code.related import RELATED
from profviewer.workspace.options import OpenOptions
from profviewer.workspace.session import Session

_MOST_RUNS = 10_000  # of a side
_RUN = {
    "name": str,
    "profile": str,
    "sources": {str: str},
    "symbolicated": bool,
    "warnings": [str],
}
_SIDE = {"runs": [_RUN], "code": str, "related": {str: str}}
_EXPERIMENT = {
    "base": [dict],
    "new": [dict],
    "sequential": bool,
    "commands": [str],
    **dict.fromkeys(("mode", "machine", "ended"), str),
}
_INDEX = {
    "base": _SIDE,
    "new": _SIDE,
    "code": str,
    "options": dict,
    "experiment": (_EXPERIMENT, NoneType),
}


class Saved(NamedTuple):
    """An open comparison, and the options that it was made with."""

    comparison: Comparison
    choices: Choices


def open_saved(path: Path, options: OpenOptions, progress: Progress = SILENT) -> Saved:
    """The runs keep the names and code that they were saved with, so all machines judge alike.

    Binaries are looked for only if the options name a place to look.
    """
    symbols = options.symbols
    looks_again = symbols.symbol_dirs or symbols.debuginfod or symbols.servers
    options = replace(options, symbols=replace(symbols, packed_only=not looks_again))
    with faults_of(str(path)), open_input(path, options.read) as file:
        archive = _Archive(file, options.read)
        index = _index(archive)
        choices = Choices.from_json(index["options"])
        counts = [len(index[side]["runs"]) for side in ("base", "new")]
        if not 0 < min(counts) <= max(counts) <= _MOST_RUNS:
            raise ProfileError(f"each side must have from 1 to {_MOST_RUNS:,} runs")
        experiment = index["experiment"] and _experiment(index["experiment"], counts)
        shared = archive.code(index["code"]) if "code" in index else {}
        base, new = (
            _runs(
                archive,
                side,
                Symbolizer(path, options.symbols, shared | archive.code(side["code"])),
                options,
                progress,
            )
            for side in (index["base"], index["new"])
        )
        progress("Matching functions")
        return Saved(Comparison(base, new, experiment or None, path), choices)


class _Archive:
    """Reads members, all of them together under the size limit."""

    def __init__(self, file: IO[bytes], options: ReadOptions) -> None:
        self._limit = self._left = unpacked_limit(file.seek(0, 2), options)
        self._texts: dict[str, str] = {}
        if not zipfile.is_zipfile(file):
            raise ProfileError("it is not a saved comparison, or it is cut short")
        with decompressing():
            self._zip = zipfile.ZipFile(file)
        self._sizes = {member.filename: member.file_size for member in self._zip.infolist()}
        if COMPARISON_INDEX not in self._sizes:
            raise ProfileError("it is a zip archive, but not a saved comparison")

    def read(self, name: str) -> bytes:
        if name not in self._sizes:
            raise ProfileError(f"its part {name[:200]} is missing")
        self._left -= self._sizes[name]
        if self._left < 0:
            raise too_large(self._limit)
        # Only deflate can be stopped at the size that the archive states.
        if self._zip.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ProfileError(f"its part {name[:200]} is compressed in an unknown way")
        with decompressing(), self._zip.open(name) as member:
            return member.read(self._sizes[name] + 1)

    def json(self, name: str) -> Any:
        try:
            return orjson.loads(self.read(name))
        except orjson.JSONDecodeError:
            raise ProfileError(f"its part {name[:200]} is not valid JSON") from None

    def code(self, name: str) -> dict[str, Any]:
        return dict(check(self.json(name), {str: dict}, "the code"))

    def text(self, name: str) -> str:
        if name not in self._texts:
            self._texts[name] = self.read(name).decode(errors="replace")
        return self._texts[name]


def _index(archive: _Archive) -> dict[str, Any]:
    index = check(archive.json(COMPARISON_INDEX), dict, "its index")
    if (version := natural(index["version"])) != VERSION:
        raise ProfileError(
            f"it is a saved comparison of version {version}, and this profviewer reads version "
            f"{VERSION}. Open it with a newer profviewer"
        )
    return dict(check(index, _INDEX, ""))


def _experiment(document: dict[str, Any], counts: list[int]) -> Experiment:
    base, new = (tuple(map(_facts, document[side])) for side in ("base", "new"))
    if {len(base), len(new), *counts} != {len(base)} or len(document["commands"]) != 2:
        raise ValueError("its runs are not in pairs")
    hints = typing.get_type_hints(Experiment)
    for key in ("mode", "ended"):
        if document[key] not in typing.get_args(hints[key]):
            raise ValueError(f"experiment.{key} is unknown")
    plain = {key: document[key] for key in ("mode", "sequential", "machine", "ended")}
    return Experiment(base=base, new=new, commands=tuple(document["commands"]), **plain)


def _facts(document: dict[str, Any]) -> RunFacts:
    return RunFacts(
        _amount(document["start"]),
        _amount(document["wall_ms"]),
        optional(_amount, document["cpu_ms"]),
        optional(natural, document["peak_bytes"]),
    )


def _amount(value: Any) -> float:
    if not 0 <= check(value, (float, int), "a run's time") < 2**62:
        raise ValueError("a run's time is out of range")
    return float(value)


def _runs(
    archive: _Archive,
    side: dict[str, Any],
    symbolizer: Symbolizer,
    options: OpenOptions,
    progress: Progress,
) -> list[Session]:
    runs, sessions = side["runs"], []
    related = {file: archive.text(member) for file, member in side.get("related", {}).items()}
    for done, run in enumerate(runs):
        progress("Reading runs", done / len(runs))
        profile = stored_profile(archive.read(run["profile"]), options.read, run["profile"])
        texts = {file: archive.text(member) for file, member in run["sources"].items()}
        profile = _with_texts(profile, texts).replace(warnings=tuple(run["warnings"]))
        profile = profile.replace(extra={**profile.extra, RELATED: related})
        sessions.append(session := Session(profile, Path(run["name"]), options, symbolizer))
        if options.symbolicate and not options.symbols.packed_only:
            session.symbolicate(progress)
        elif run["symbolicated"]:
            session.show(profile, progress)
    return sessions


def stored_profile(content: bytes, options: ReadOptions, name: str) -> Profile:
    if not content.startswith(SLABS_MAGIC):
        raise ProfileError(f"its part {name[:200]} is not a profile")
    return read_bytes(content, options, name)


def _with_texts(profile: Profile, texts: dict[str, str]) -> Profile:
    strings, content = list(profile.strings), profile.sources.content.copy()
    for row, file in enumerate(profile.texts(profile.sources.path)):
        if file in texts and content[row] == NONE:
            content[row] = len(strings)
            strings.append(texts[file])
    return profile.replace(strings=strings, sources=profile.sources.replace(content=content))
