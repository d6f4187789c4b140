"""Gives WebAssembly functions the file and line of their declaration, from the module's DWARF.

No runtime records which part of the module an instruction was compiled from, nor even the module's
path. So modules are looked for, and one is believed for a function if it agrees with all that the
profile says of it: its name, and its index or its offset.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from profviewer.model.compact import drop_unused
from profviewer.model.profile import Profile
from profviewer.model.runtime_code import runtimes_in
from profviewer.model.table import NONE
from profviewer.runtimes import wasm
from profviewer.runtimes.registry import is_generated
from profviewer.symbols.base import SourceFrame
from profviewer.symbols.binary.base import PinnedFile, skipping_damage
from profviewer.symbols.context import Context
from profviewer.symbols.jit.additions import Additions
from profviewer.symbols.sources.recorded import parse_path
from profviewer.symbols.wasm.module import WasmModule, read_module
from profviewer.system.storage import names_in

_MOST_MODULES = 32
_NAMELESS = re.compile(r"wasm-function\[(\d{1,9})\]|\$func(\d{1,9})")


class _Wanted(NamedTuple):
    """What a profile says of a function."""

    name: str | None
    number: int | None  # its index in the module
    offset: int | None


def with_module_sources(profile: Profile, context: Context) -> Profile:
    if not (wanted := dict(_wasm_funcs(profile))):
        return profile
    answers: dict[int, set[SourceFrame]] = defaultdict(set)
    for path in _candidates(profile, context):
        with skipping_damage(path, lambda problem: None):  # it may be no module of this program
            for func, frame in _declarations(PinnedFile.pin(path), wanted, context):
                answers[func].add(frame)
    additions, funcs, frames = Additions(profile), profile.funcs, profile.frames
    name, source, line = funcs.name.copy(), funcs.source.copy(), funcs.line.copy()
    is_wasm = np.zeros(len(funcs), np.bool_)
    is_wasm[list(wanted)] = True
    # V8's own profiles give a module's URL as the file, and an offset as the column of line 1.
    source[is_wasm] = line[is_wasm] = NONE
    for func, (frame, *others) in answers.items():
        if not others and frame.file:
            source[func], line[func] = additions.source(frame.file), frame.line or NONE
        if not others and wanted[func].name is None:
            name[func] = additions.string(frame.function)
    column = np.where(is_wasm & (source >= 0), NONE, funcs.column)
    profile = additions.applied().replace(
        funcs=funcs.replace(
            name=name, source=source, line=line, column=column, is_js=funcs.is_js | is_wasm
        ),
        frames=frames.replace(line=np.where(is_wasm[frames.func], NONE, frames.line)),
    )
    return drop_unused(profile, "sources")


def _wasm_funcs(profile: Profile) -> Iterator[tuple[int, _Wanted]]:
    funcs, resources = profile.funcs, profile.texts(profile.resources.name)
    modules = [
        row for row, name in enumerate(resources) if re.fullmatch(wasm.RUNTIME.modules, name)
    ]
    generated = [row for row, name in enumerate(resources) if is_generated(name)]
    rows = np.flatnonzero(np.isin(funcs.resource, modules + generated)).tolist()
    names = profile.texts(funcs.name[rows])
    # Wasmtime's jitdump gives a function its plain name, and its trampolines marked ones.
    by_wasmtime = bool(generated) and (
        wasm.RUNTIME in runtimes_in(profile) or any(name.startswith("wasm[") for name in names)
    )
    for func, name in zip(rows, names, strict=True):
        file, in_module = profile.func_file(func), funcs.resource.item(func) in modules
        if file and not re.fullmatch(wasm.RUNTIME.modules, file):
            continue
        index = wasm.INDEX.search(name)
        if in_module or index or (by_wasmtime and not wasm.STUB.search(name)):
            name = name[: index.start()] if index else name
            nameless = _NAMELESS.fullmatch(name)
            number = index[1] if index else nameless and (nameless[1] or nameless[2])
            offset = funcs.column.item(func) - 1
            yield (
                func,
                _Wanted(
                    None if nameless else name.removeprefix("$"),
                    int(number) if number else None,
                    offset if offset > 0 else None,
                ),
            )


def _candidates(profile: Profile, context: Context) -> list[Path]:
    """Look beside the profile and its scripts, and under the folders that the user gave."""
    scripts = (parse_path(path).local for path in profile.texts(profile.sources.path))
    folders = dict.fromkeys([*context.search.folders, *(path.parent for path in scripts if path)])
    beside = (f / name for f in folders for name in sorted(names_in(f)) if name.endswith(".wasm"))
    return list(dict.fromkeys([*beside, *context.search.with_suffix(".wasm")]))[:_MOST_MODULES]


def _declarations(
    file: PinnedFile, wanted: Mapping[int, _Wanted], context: Context
) -> Iterator[tuple[int, SourceFrame]]:
    module = read_module(file)
    indexes = dict(_indexes(module, wanted))
    texts: list[str] = []
    chains: list[list[tuple[int, int, int]]] = [[]] * len(indexes)
    if indexes and module.has_lines:
        offsets = [module.offsets[index] for index in indexes.values()]
        texts, chains = context.host.call("chains", file.path, str(file.stamp), "", offsets)
    for (func, index), chain in zip(indexes.items(), chains, strict=True):
        if chain:
            name, path, line = chain[-1]
            yield func, SourceFrame(module.names.get(index) or texts[name], texts[path], line)
        elif wanted[func].name is None and index in module.names:
            yield func, SourceFrame(module.names[index])


def _indexes(module: WasmModule, wanted: Mapping[int, _Wanted]) -> Iterator[tuple[int, int]]:
    by_offset = {offset: index for index, offset in module.offsets.items()}
    by_name: dict[str, int | None] = {}
    for place, text in module.names.items():
        by_name[text] = None if text in by_name else place
    for func, (name, number, offset) in wanted.items():
        if offset is not None:
            index = by_offset.get(offset)
        elif name is None:
            continue  # every module has a function of that index
        else:
            index = by_name.get(name) if number is None else number
        if index is None or index not in module.offsets or number not in (None, index):
            continue
        if name in (None, module.names.get(index)):
            yield func, index
