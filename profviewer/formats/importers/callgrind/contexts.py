"""The functions of a file, and the stacks that `--separate-callers` writes into their names."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from profviewer.formats.importers import libs, values
from profviewer.formats.importers.callgrind.lines import CostLines
from profviewer.model.builder import ProfileBuilder
from profviewer.model.table import NONE, Ints, distinct_rows

UNKNOWN = ("", "???")
# `f'2'g'main` is a recursive call of f, under g and main. Rust's `<'a>` and `<'x'>` are names.
_SEPARATOR = re.compile(r"(?<![<& ])'(?![>,]|$)")
_ADDRESS = re.compile(r"0x[0-9a-fA-F]{1,16}")
_HEADER = re.compile(r"\.(?:h|hh|hpp|hxx|inl|tcc)$|/include/|^/rustc/")
# Such a function is in its header, though the program's closures may be inlined into it.
_OF_A_LIBRARY = re.compile(r"(?:[\w ]+ )?<?(?:std|core|alloc|boost|__gnu_cxx)::")


class Contexts:
    """Each column has a row for each `CostCenter`."""

    def __init__(self, builder: ProfileBuilder, lines: CostLines, creator: str) -> None:
        self._builder, found = builder, list(lines.contexts)
        split = [_split(c.name) if creator == "callgrind" else ((c.name,), False) for c in found]
        self._paths = [path for path, _ in split]
        files = _declaring_files(lines, [path[0] for path in self._paths], creator)
        funcs = [
            self._func(context.object, file, path[0])
            for context, file, path in zip(found, files, self._paths, strict=True)
        ]
        self.func = np.array(funcs, np.int32)
        self.source = np.array([*map(self.source_of, files)], np.int32)
        self.entry_source = np.array([self.source_of(each.file) for each in found], np.int32)
        self.is_nested = np.array([nested for _, nested in split], np.bool_)
        """The function was on the stack already."""
        self._by_path = dict(zip(self._paths, funcs, strict=True))
        self._by_name = {path[0]: func for path, func in self._by_path.items()}

    def source_of(self, file: str) -> int:
        return NONE if file in UNKNOWN else self._builder.source(file)

    def callers(self) -> list[list[int]]:
        """Return the funcs above each, root first."""
        return [
            [self._caller(path[at:]) for at in range(len(path) - 1, 0, -1)] for path in self._paths
        ]

    def have_whole_stacks(self, caller: Ints, callee: Ints) -> bool:
        """Whether every call leads to a name that lists all of its callers."""
        paths = self._paths
        called = np.unique(callee[self.func[caller] != self.func[callee]]).tolist()
        return bool(called) and all(paths[each][1:] in self._by_path for each in called)

    def _caller(self, path: tuple[str, ...]) -> int:
        func = self._by_path.get(path, self._by_name.get(path[0]))
        return self._func("", "", path[0]) if func is None else func

    def _func(self, object: str, file: str, name: str) -> int:
        builder = self._builder
        return builder.func(
            f"fun_{int(name, 16):x}" if _ADDRESS.fullmatch(name) else name,
            resource=NONE if object in UNKNOWN else builder.resource(values.base_name(object)),
            source=self.source_of(file),
        )


def lib_of(builder: ProfileBuilder, object: str) -> int:
    """Valgrind gives the addresses that the file was linked at."""
    is_file = object not in UNKNOWN and libs.is_binary(object)
    return builder.lib(libs.elf_lib(object, libs.VIRTUAL)) if is_file else NONE


def _split(name: str) -> tuple[tuple[str, ...], bool]:
    """Return the function and its callers, and whether it has a level of recursion."""
    own, *callers = _SEPARATOR.split(name)
    is_nested = bool(callers) and callers[0].isdigit()
    return (own, *callers[is_nested:]), is_nested


def _declaring_files(lines: CostLines, names: Sequence[str], creator: str) -> list[str]:
    """Valgrind gives the file of a function's first instruction, which may be inlined code.

    Cachegrind lists the function again under each file. So if it is said to be in a header, and
    has lines in one file that is none, it is taken to be in that.
    """
    found, files, columns = list(lines.contexts), list(lines.files), lines.columns()
    keys = [
        (each.object, name, "" if creator == "cachegrind" else each.file)
        for each, name in zip(found, names, strict=True)
    ]
    own: dict[tuple[str, ...], set[str]] = defaultdict(set)
    rows = distinct_rows(columns.context, columns.file)[0]
    for context, file in zip(columns.context[rows], columns.file[rows], strict=True):
        if files[file] not in UNKNOWN and not _HEADER.search(files[file]):
            own[keys[context]].add(files[file])
    return [
        min(own[key]) if len(own[key]) == 1 and not _OF_A_LIBRARY.match(name) else each.file
        for each, name, key in zip(found, names, keys, strict=True)
    ]
