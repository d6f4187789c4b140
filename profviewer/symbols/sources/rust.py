"""Published Rust code on this machine: Cargo's registry and checkouts, and the standard library."""

from __future__ import annotations

import functools
import mmap
import os
import shutil
from pathlib import Path

from profviewer.symbols.sources.recorded import RecordedPath
from profviewer.system.storage import open_regular

_SOURCES = Path("lib", "rustlib", "src", "rust")


def crate_files(path: RecordedPath) -> list[Path]:
    """Return the file in each registry, among git checkouts, and in what rust-src vendors."""
    cargo = _home("CARGO_HOME", ".cargo")
    folders = [*sorted(cargo.glob("registry/src/*")), *cargo.glob("git/checkouts")]
    folders += [
        found for root in _toolchains() for found in (root / _SOURCES).glob("library/vendor")
    ]
    return [folder.joinpath(*path.parts) for folder in folders]


def standard_library_files(path: RecordedPath) -> list[tuple[Path, bool]]:
    """Return the file in each toolchain, and whether that is the recorded version; those first."""
    files = [
        (root.joinpath(_SOURCES, *path.parts), _is_built_from(root, path.rust_commit or ""))
        for root in _toolchains()
        if (root / _SOURCES).is_dir()
    ]
    return sorted(files, key=lambda file: not file[1])


def _toolchains() -> list[Path]:
    roots = sorted(_home("RUSTUP_HOME", ".rustup").glob("toolchains/*"))
    if rustc := shutil.which("rustc"):
        roots.append(Path(rustc).resolve().parent.parent)
    return list(dict.fromkeys(roots))


def _home(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


@functools.lru_cache(maxsize=64)
def _is_built_from(root: Path, commit: str) -> bool:
    """A toolchain's own libraries name their sources by the same `/rustc/COMMIT` prefix."""
    prefix = f"/rustc/{commit}".encode(errors="replace")
    for library in root.glob("lib/rustlib/*/lib/liballoc-*.rlib"):
        try:
            with (
                open_regular(library, 1 << 30) as file,
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
            ):
                return len(commit) >= 7 and data.find(prefix) >= 0
        except (OSError, ValueError):
            continue
    return False
