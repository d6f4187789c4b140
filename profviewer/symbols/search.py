"""The places where a lib's binary and debug files may be, most likely first."""

from __future__ import annotations

import functools
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from profviewer.model.profile import Lib
from profviewer.symbols.identity import is_id, is_safe_name
from profviewer.system.storage import status_of

SYSTEM_DEBUG_FOLDER = Path("/usr/lib/debug")
MAX_ENTRIES, MAX_DEPTH = 50_000, 8
"""How much of each `--symbols` folder is searched."""
_MAX_SUFFIXES = 8


def local_path(recorded: str) -> Path | None:
    """Return a recorded path, if it is absolute here. Opening a share would use the network."""
    path = Path(recorded)
    return path if path.is_absolute() and not re.match(r"[/\\]{2}", recorded) else None


def build_id_paths(folder: Path, build_id: str) -> list[Path]:
    """The layouts of distributions, of perf's cache and of debuginfod's."""
    if not is_id(build_id):
        return []
    build_id = build_id.lower()
    entry = folder / ".build-id" / build_id[:2] / build_id[2:]
    return [
        entry.with_suffix(".debug"),
        entry,
        entry / "elf",
        entry / "debug",
        entry / "vdso",
        folder / build_id / "debuginfo",
        folder / build_id / "executable",
    ]


def store_paths(lib: Lib) -> list[tuple[str, str, str]]:
    """Where a symbol server, or a folder laid out as one, keeps a lib's files."""
    debug_name = lib.debug_name or lib.name
    paths = []
    if is_safe_name(debug_name) and is_id(lib.debug_id):
        if debug_name.lower().endswith(".pdb"):
            paths.append((debug_name, lib.debug_id.upper(), debug_name))
        paths.append((debug_name, lib.debug_id.upper(), _stem(debug_name) + ".sym"))
    if is_safe_name(lib.name) and is_id(lib.code_id):
        paths.append((lib.name, lib.code_id, lib.name))
    return paths


def _stem(debug_name: str) -> str:
    return debug_name[:-4] if debug_name.lower().endswith(".pdb") else debug_name


def _parts(recorded: str) -> list[str]:
    """Return the end of a recorded path, as far back as it is safe to join to a folder."""
    parts = re.split(r"[/\\]+", recorded)[-_MAX_SUFFIXES:]
    unsafe = [index for index, part in enumerate(parts) if not is_safe_name(part)]
    return parts[unsafe[-1] + 1 :] if unsafe else parts


def file_names(lib: Lib) -> list[str]:
    given = lib.name, lib.debug_name, *_parts(lib.path)[-1:], *_parts(lib.debug_path)[-1:]
    names = [name for name in given if is_safe_name(name)]
    names += [_stem(name) + end for name in names for end in (".debug", ".dbg", ".sym")]
    if names and is_id(lib.code_id):
        names.append(f"{lib.code_id.ljust(40, '0')}-{names[0]}")  # simpleperf's cache
    return list(dict.fromkeys(names))


def bundle_paths(binary: Path) -> list[Path]:
    """Where a Mach-O binary's dSYM may be: beside it, or beside the bundle that holds it."""
    bundles = [p for p in binary.parents if p.suffix in (".app", ".framework", ".bundle")]
    inner = "Contents", "Resources", "DWARF", binary.name
    return [Path(f"{owner}.dSYM", *inner) for owner in (binary, *bundles)]


class Search:
    """The folders in which to look for a lib's files.

    `trees` are searched with their subfolders; the profile's folder and `hints` are not.
    """

    def __init__(
        self, profile_folder: Path | None, trees: Sequence[Path], hints: Sequence[Path] = ()
    ) -> None:
        self.fetched: Callable[[str], Iterable[Path]] = lambda build_id: ()
        """Gives the debug file of a build id from the servers, if any are turned on."""
        self._trees = list(dict.fromkeys(trees))
        self.folders = list(dict.fromkeys(filter(None, (profile_folder, *trees, *hints))))

    def places(self, lib: Lib) -> list[str]:
        """Describe the search for the user, without every spelling that it tries."""
        recorded = [path for path in (lib.path, lib.debug_path) if path]
        system = build_id_paths(SYSTEM_DEBUG_FOLDER, lib.code_id)[:1]
        return list(dict.fromkeys(map(str, [*recorded, *self.folders, *system])))

    def candidates(self, lib: Lib) -> Iterator[Path]:
        names = file_names(lib)
        for path in filter(None, map(local_path, (lib.path, lib.debug_path))):
            yield path
            yield from _beside(path.parent, names)
            yield from bundle_paths(path)
        yield from self.in_folders(lib)
        yield from system_paths(lib.code_id)

    def in_folders(self, lib: Lib) -> Iterator[Path]:
        names = file_names(lib)
        for folder in self.folders:
            yield from _beside(folder, names)
            for parts in map(_parts, (lib.path, lib.debug_path)):
                yield from (folder.joinpath(*parts[at:]) for at in range(len(parts) - 1))
            yield from build_id_paths(folder, lib.code_id)
            yield from (folder.joinpath(*parts) for parts in store_paths(lib))
        for name in names:
            yield from self.in_trees(name)

    def in_trees(self, name: str) -> list[Path]:
        return [Path(path) for path in self._index.get(name.lower(), ())]

    def with_suffix(self, suffix: str) -> list[Path]:
        return [
            path for name in self._index if name.endswith(suffix) for path in self.in_trees(name)
        ]

    @functools.cached_property
    def _index(self) -> dict[str, list[str]]:
        # Lower case, because Windows records names in any case.
        index: dict[str, list[str]] = {}
        for tree in self._trees:
            for entry in walk(tree):
                index.setdefault(entry.name.lower(), []).append(entry.path)
        return index


def _beside(folder: Path, names: Sequence[str]) -> Iterator[Path]:
    if os.path.isdir(folder):
        yield from (folder / name for name in names)
        for name in names[:1]:
            yield folder / ".debug" / f"{name}.debug"
            yield from bundle_paths(folder / name)


def system_paths(build_id: str) -> Iterator[Path]:
    """Yield a build's files among the system's, in perf's cache and in debuginfod's."""
    home = Path(os.path.expanduser("~"))
    cache = Path(os.environ.get("XDG_CACHE_HOME") or home / ".cache")
    chosen = os.environ.get("DEBUGINFOD_CACHE_PATH")
    usual = home / ".debuginfod_client_cache", cache / "debuginfod_client"
    for folder in (SYSTEM_DEBUG_FOLDER, home / ".debug", *([Path(chosen)] if chosen else usual)):
        for path in build_id_paths(folder, build_id):
            # debuginfod notes a miss as an empty file.
            if (status := status_of(path)) and status.st_size:
                yield path


def walk(tree: Path) -> Iterator[os.DirEntry[str]]:
    """Yield the files under a folder, shallowest first, within the bounds."""
    pending, seen = deque([(str(tree), 0)]), 0
    while pending:
        folder, depth = pending.popleft()
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if (seen := seen + 1) > MAX_ENTRIES:
                        return
                    if not entry.is_dir():
                        yield entry
                    elif depth < MAX_DEPTH and entry.name not in (".git", "incremental"):
                        pending.append((entry.path, depth + 1))
        except OSError:
            continue  # a folder that cannot be listed holds nothing for us
