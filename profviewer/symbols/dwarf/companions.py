"""The files that hold the rest of a binary's DWARF: `.dwo`, `.dwp`, and the one that dwz shares."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from profviewer.symbols.binary.base import PinnedFile, skipping_damage
from profviewer.symbols.binary.cursor import Cursor
from profviewer.symbols.binary.elf import ElfFile
from profviewer.symbols.binary.elf_sections import Elf
from profviewer.symbols.dwarf import forms
from profviewer.symbols.dwarf.sections import Sections
from profviewer.symbols.dwarf.unit import Unit, units_of
from profviewer.symbols.search import Search, build_id_paths, local_path, system_paths


def shared_link(elf: Elf) -> tuple[str, bytes] | None:
    """Return the path and id of the file that dwz moved common entries to."""
    if data := elf.data(".gnu_debugaltlink"):
        cursor = Cursor(data, 0, elf.order)
        return cursor.string(), data[cursor.at :]
    if data := elf.data(".debug_sup"):
        cursor = Cursor(data, 3, elf.order)
        return cursor.string(), cursor.take(cursor.unsigned())
    return None


class Companions:
    """Finds the files that hold part of a binary's DWARF: split units, packages and dwz files.

    `binaries` are all the files of the build. Each companion is checked by its id.
    """

    def __init__(self, file: ElfFile, binaries: Sequence[Path], search: Search) -> None:
        self._file = file
        self._binaries = binaries
        self._search = search
        self._missing: list[str] = []
        self._damaged: list[str] = []
        self.is_used = self.is_split = False

    @property
    def problems(self) -> list[str]:
        if not self._missing:
            return self._damaged
        more = f" and {len(self._missing) - 1} more" if len(self._missing) > 1 else ""
        lack = f"the debug information in {self._missing[0]}{more} is missing or of another build"
        return [*self._damaged, lack]

    def _open(self, paths: Iterable[Path]) -> Iterator[Elf]:
        for path in dict.fromkeys(paths):
            if os.path.isfile(path):
                with skipping_damage(path, self._damaged.append):
                    yield Elf(PinnedFile.pin(path).read)

    def _places(self, recorded: str) -> list[Path]:
        folders = [Path(os.path.realpath(path)).parent for path in self._binaries]
        name = Path(recorded).name
        places = [folder / name for folder in (*folders, *self._search.folders)]
        if not recorded.startswith(("/", "\\")):
            places = [folder / recorded for folder in folders] + places
        return [*filter(None, [local_path(recorded)]), *places, *self._search.in_trees(name)]

    @functools.cached_property
    def shared(self) -> Sections | None:
        if (link := shared_link(self._file.elf)) is None:
            return None
        name, identity = link
        by_id = [path for at in self._search.folders for path in build_id_paths(at, identity.hex())]
        by_id += system_paths(identity.hex())
        for paths in (self._places(name) + by_id, self._search.fetched(identity.hex())):
            for elf in self._open(paths):
                if identity in (elf.build_id(), (shared_link(elf) or ("", None))[1]):
                    self.is_used = True
                    return Sections(elf)
        self._missing.append(name)
        return None

    @functools.cached_property
    def lacks_shared(self) -> bool:
        return shared_link(self._file.elf) is not None and self.shared is None

    @functools.cached_property
    def _packages(self) -> list[Sections]:
        names = [f"{path}.dwp" for path in self._binaries]
        names += [f"{path.with_suffix('')}.dwp" for path in self._binaries]
        places = (place for name in names for place in self._places(name))
        return [
            Sections(elf, ".dwo") for elf in self._open(places) if ".debug_cu_index" in elf.named
        ]

    def split_unit(self, skeleton: Unit) -> Unit | None:
        self.is_split = True
        name = skeleton.string(skeleton.root[forms.DWO_NAME]) or ""
        folder = skeleton.string(skeleton.root.get(forms.COMP_DIR)) or ""
        for unit in self._split_units(skeleton, name, folder):
            if unit.id == skeleton.id:
                self.is_used = True
                return unit
        self._missing.append(name)
        return None

    def _split_units(self, skeleton: Unit, name: str, folder: str) -> Iterator[Unit]:
        for package in self._packages:
            if part := package.in_package(skeleton.id or 0):
                yield Unit(part, 0, skeleton)
        for elf in self._open(self._places(os.path.join(folder, name)) + self._places(name)):
            yield from units_of(Sections(elf, ".dwo"), skeleton)
