"""Makes the frame of each place in the code.

A binary's frames are bare addresses, for the symbolizer to name. Generated code and the kernel are
named here, since what names them does not last.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.importers import libs, values
from profviewer.formats.importers.perf_data import jit
from profviewer.formats.importers.perf_data.images import Images, relative
from profviewer.formats.importers.perf_data.machine import KERNEL
from profviewer.formats.importers.perf_data.ranges import Ranges
from profviewer.model.builder import ProfileBuilder
from profviewer.model.code_files import PLACED, JitCode, MappedFile
from profviewer.model.profile import Category, Lib, Profile
from profviewer.model.table import NONE, Ints, distinct_rows
from profviewer.model.tables import Frames, Funcs

CATEGORIES = (
    Category("User", "yellow"),
    Category("Kernel", "orange"),
    Category("Other"),
    Category("JIT", "green"),
    Category("Idle", "transparent"),
)
_USER, _KERNEL, OTHER, _JIT, _IDLE = range(len(CATEGORIES))

UNMAPPED, IN_KERNEL, IN_IDLE_KERNEL, IN_GUEST = NONE, -2, -3, -4
"""What stands for the image of a place that is in none."""


class Places(NamedTuple):
    """Distinct places in the code."""

    image: Ints
    offset: Ints  # in the kernel, the address


class FrameMaker:
    """Adds to `builder`, which may hold frames already."""

    def __init__(
        self,
        builder: ProfileBuilder,
        images: Images,
        arch: str,
        kernel_code: Sequence[tuple[int, int, str]],
    ) -> None:
        self._builder, self._images, self._arch = builder, images, arch
        self._kernel_code = kernel_code
        # Most frames are bare addresses, so those are made in bulk: libs, resources, addresses.
        self._bare: list[Ints] = [np.zeros((3, 0), np.int64)]
        self.gathered: set[int] = set()  # the frames that stand for any number of calls
        self.kernel_problem = ""
        self.unnamed_generated: set[int] = set()

    def frames(self, places: Places) -> tuple[Profile, Ints]:
        """Return a profile that has only frames, and each place's frame. Call it once."""
        frames, order = np.empty(len(places.image), np.int32), [np.zeros(0, np.int64)]
        for rows in values.rows_by_key(places.image):
            frames[rows] = self._of_image(places.image.item(rows[0]), places.offset[rows])
            order.append(rows[frames[rows] == NONE])
        profile, bare = _with_bare_frames(self._builder.build(), *np.hstack(self._bare))
        frames[np.concatenate(order)] = bare
        return profile, frames

    def _of_image(self, number: int, offsets: Ints) -> Ints | list[int] | int:
        if number == UNMAPPED:
            return self._builder.frame(self._builder.func("[unknown]"), category=_USER)
        if number == IN_GUEST:
            return self._gathering("[guest]", NONE, OTHER)
        if number < 0:
            return self._of_kernel(offsets, _KERNEL if number == IN_KERNEL else _IDLE)
        image = self._images.all[number]
        if isinstance(image, JitCode):
            return self._of_generated(image, offsets)
        if jit.is_anonymous(image.path):
            return self._of_anonymous(image, offsets)
        return self._of_file(number, image, offsets)

    def _gathering(self, name: str, resource: int, category: int) -> int:
        frame = self._builder.frame(self._builder.func(name, resource=resource), category=category)
        self.gathered.add(frame)
        return frame

    def _of_file(self, number: int, file: MappedFile, offsets: Ints) -> Ints:
        builder = self._builder
        lib = libs.elf_lib(file.path, libs.FILE_OFFSET, file.build_id, self._arch)
        addresses: Ints = offsets.astype(np.int64)
        if binary := self._images.binary(number):
            debug_id, code_id = binary.ids
            lib = dataclasses.replace(lib, debug_id=debug_id, code_id=code_id, extra={PLACED: 1})
            addresses = relative(binary, offsets)
        frames, resource = np.full(len(offsets), NONE), builder.resource(lib.name)
        is_code = (addresses >= 0) & (addresses < libs.ADDRESS_LIMIT)
        if not is_code.all():
            func = builder.func("[unknown]", resource=resource)
            frames[~is_code] = builder.frame(func, category=_USER)
        columns = np.broadcast_arrays(builder.lib(lib), resource, addresses[is_code])
        self._bare.append(np.stack(columns))
        return frames

    def _of_anonymous(self, file: MappedFile, addresses: Ints) -> list[int]:
        builder = self._builder
        resource = builder.resource(file.path.lstrip("/") or "anon")
        frames = [
            builder.frame(builder.func(f"0x{address:x}", resource=resource), category=_JIT)
            for address in addresses.tolist()
        ]
        self.unnamed_generated.update(frames)
        return frames

    def _of_generated(self, code: JitCode, addresses: Ints) -> list[int]:
        builder = self._builder
        lib, resource = builder.lib(code.lib), builder.resource(code.lib.name)
        functions = sorted((f for f in code.functions if f.size), key=lambda f: f.address)
        starts = np.array([function.address for function in functions], np.uint64)
        rows = starts.searchsorted(addresses, "right") - 1
        frames = []
        for row, address in zip(rows.tolist(), addresses.tolist(), strict=True):
            _, _, size, start, name = functions[row]
            func = builder.func(name, resource=resource)
            if address >= libs.ADDRESS_LIMIT:
                frames.append(builder.frame(func, category=_JIT))
                continue
            symbol = builder.native_symbol(lib, start, name, size)
            frames.append(
                builder.frame(func, lib=lib, address=address, native_symbol=symbol, category=_JIT)
            )
        return frames

    def _of_kernel(self, addresses: Ints, category: int) -> list[int]:
        builder, machine = self._builder, self._images.machine
        frames = []
        for address, found in zip(addresses.tolist(), self._kernel_names(addresses), strict=True):
            if found is None:
                frames.append(self._gathering("[kernel]", builder.resource(KERNEL), category))
                continue
            start, name, module = found
            func = builder.func(name, resource=builder.resource(module or KERNEL))
            start, address = start - machine.anchor_address, address - machine.anchor_address
            if module or not 0 <= start <= address < libs.ADDRESS_LIMIT:
                frames.append(builder.frame(func, category=category))
                continue
            lib = builder.lib(self._kernel_lib)
            symbol = builder.native_symbol(lib, start, name)
            frames.append(
                builder.frame(
                    func, lib=lib, address=address, native_symbol=symbol, category=category
                )
            )
        return frames

    @functools.cached_property
    def _kernel_lib(self) -> Lib:
        lib = libs.elf_lib(KERNEL, "", self._images.machine.kernel_id, self._arch)
        return dataclasses.replace(lib, extra={PLACED: 1})

    def _kernel_names(self, addresses: Ints) -> list[tuple[int, str, str] | None]:
        try:
            found = self._images.files.kernel_symbols().find(addresses)
        except ProfileError as error:
            self.kernel_problem, found = str(error), [None] * len(addresses)
        # BPF programs come and go, so the recording names them itself.
        code = self._kernel_code
        start, size = np.array([row[:2] for row in code], np.uint64).reshape(-1, 2).T
        nowhere = np.zeros(len(addresses), np.int64)
        rows = Ranges(np.zeros(len(code), np.int64), start, start + size).find(
            nowhere, addresses, nowhere + len(code)
        )
        for at in np.flatnonzero(rows >= 0).tolist():
            found[at] = code[rows[at]][0], code[rows[at]][2], "[bpf]"
        return found


def _with_bare_frames(
    profile: Profile, lib: Ints, resource: Ints, address: Ints
) -> tuple[Profile, Ints]:
    first, group = distinct_rows(lib, address)
    rows = np.arange(len(first))
    funcs = Funcs(name=len(profile.strings) + rows, resource=resource[first])
    frames = Frames(
        func=len(profile.funcs) + rows,
        lib=lib[first],
        address=address[first],
        category=np.full(len(rows), _USER),
    )
    return profile.replace(
        strings=[*profile.strings, *map(hex, address[first].tolist())],
        funcs=Funcs.concat([profile.funcs, funcs]),
        frames=Frames.concat([profile.frames, frames]),
    ), len(profile.frames) + group
