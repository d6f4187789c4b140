"""The code of a recording: the files that were mapped, generated code, and the binaries found."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Sequence

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.importers import values
from profviewer.formats.importers.perf_data import jit
from profviewer.formats.importers.perf_data.chains import ChainContext
from profviewer.formats.importers.perf_data.machine import machine_of
from profviewer.formats.importers.perf_data.scan import Scan
from profviewer.formats.importers.perf_data.spaces import Memory, Region, Space, find_spaces
from profviewer.model.builder import Interner
from profviewer.model.code_files import Binary, CodeFiles, JitCode, Machine, MappedFile
from profviewer.model.table import NONE, Ints, distinct_rows, distinct_values

Image = MappedFile | JitCode
_DELETED = " (deleted)"


class Images:
    """Finds the image at a run-time address, and looks for its binary when that is first needed."""

    def __init__(
        self, scan: Scan, spaces: Sequence[Space], opener: Callable[[Machine], CodeFiles]
    ) -> None:
        self.machine = machine_of(scan)
        self.files = files = opener(self.machine)
        self.missing: dict[int, str] = {}  # why an image has no binary
        self.jit_problems: list[str] = []
        self._samples = samples = scan.samples
        self._binaries: dict[int, Binary | None] = {}
        numbers: Interner[MappedFile] = Interner()
        mapped = [
            Region(at, m.time, m.start, m.file.size, numbers[m.file], _offset(m.start, m.file))
            for at, space in enumerate(spaces)
            for m in space.mappings
        ]
        self.all: list[Image] = [*_with_ids(list(numbers), scan.header.features.build_ids)]
        is_monotonic = any(event.is_monotonic for event in scan.header.events.all)
        generated = []
        space = find_spaces(spaces, samples.pid, samples.time)
        for at in _with_forebears(spaces, space):
            for code, times in jit.generated_code(
                spaces[at], files, is_monotonic, self.jit_problems
            ):
                image = len(self.all)
                generated += [Region(at, t, f.start, f.size, image, f.address) for t, f in times]
                self.all.append(code)
        self._holds_generated = np.array(list(map(_holds_generated, self.all)), np.bool_)
        self._memory = Memory(spaces, mapped, generated)
        self.address_bits = self._memory.address_bits
        self.moments = self._memory.moments(
            space, samples.time, samples.context == ChainContext.KERNEL
        )
        """Of each sample."""

    def find(self, moment: Ints, address: Ints) -> tuple[Ints, Ints]:
        """Return each address's image, or NONE, and its offset there."""
        return self._memory.find(moment, address, self._holds_generated)

    def is_binary(self, image: int) -> bool:
        return not self._holds_generated[image]

    def binary(self, image: int, *, download: bool = False) -> Binary | None:
        if image not in self._binaries:
            self._binaries[image] = None
            if isinstance(file := self.all[image], MappedFile) and self.is_binary(image):
                try:
                    self._binaries[image] = self.files.binary(
                        file, lambda: self._sampled(image), download=download
                    )
                except ProfileError as error:
                    self.missing[image] = str(error)
        return self._binaries[image]

    def uncertain(self) -> list[int]:
        return [at for at, binary in self._binaries.items() if binary and not binary.is_certain]

    def _sampled(self, image: int) -> Ints:
        return self._leaves.get(image, np.zeros(0, np.int64))

    @functools.cached_property
    def _leaves(self) -> dict[int, Ints]:
        rows = np.flatnonzero(self._samples.context == ChainContext.USER)
        rows = rows[distinct_rows(self.moments[rows], self._samples.ip[rows].view(np.int64))[0]]
        image, offset = self.find(self.moments[rows], self._samples.ip[rows])
        groups = values.rows_by_key(image)
        return {image.item(own[0]): distinct_values(offset[own].astype(np.int64)) for own in groups}


def relative(binary: Binary, offsets: Ints) -> Ints:
    """Return the lib-relative address of each file offset; NONE for one outside the code."""
    offsets, addresses = offsets.astype(np.int64), np.full(len(offsets), NONE)
    for address, offset, size in binary.segments:
        inside = (offsets >= offset) & (offsets < offset + size)
        addresses[inside] = offsets[inside] - offset + address
    return addresses


def _offset(start: int, file: MappedFile) -> int:
    """Memory without a file has no offsets, so it goes by its addresses."""
    return start if jit.is_anonymous(file.path) else 0 if file.path == "[vdso]" else file.offset


def _holds_generated(image: Image) -> bool:
    # .NET lists the precompiled methods of its DLLs as it does those that it generates.
    return isinstance(image, JitCode) or jit.is_anonymous(image.path) or image.path[-4:] == ".dll"


def _with_ids(files: list[MappedFile], build_ids: dict[str, str]) -> list[MappedFile]:
    """perf reads the ids when it ends, so a path's id is that of the last file to have the path."""
    last = {file.path: (file.inode, file.generation) for file in files}

    def completed(file: MappedFile) -> MappedFile:
        inode, generation = last[file.path]
        # perf does not know the generation of a file that was mapped before it started.
        is_last = file.inode == inode and (file.generation == generation or not file.generation)
        build_id = file.build_id or (build_ids.get(file.path, "") if is_last else "")
        return dataclasses.replace(file, path=file.path.removesuffix(_DELETED), build_id=build_id)

    return list(map(completed, files))


def _with_forebears(spaces: Sequence[Space], sampled: Ints) -> list[int]:
    """Return the spaces that have samples, and those from which they were forked."""
    wanted = set((np.flatnonzero(np.bincount(sampled + 1)) - 1).tolist())
    for at in reversed(range(len(spaces))):
        if at in wanted and not spaces[at].is_exec:
            wanted.add(spaces[at].parent)
    return sorted(wanted - {NONE})
