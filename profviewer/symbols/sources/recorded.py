"""Source paths as profiles record them: local paths, URLs, and names of published code."""

from __future__ import annotations

import functools
import itertools
import operator
import posixpath
import re
from pathlib import Path
from urllib.parse import unquote

from profviewer.frozen import frozen
from profviewer.symbols.search import local_path
from profviewer.system.patterns import lazy_pattern

_MAX_PARTS = 64
_RUSTC = lazy_pattern(r"(?:^|/)rustc/([0-9a-f]{40})/(.+)")
_REGISTRY = lazy_pattern(r"/registry/src/[^/]+/([^/]+-\d+\.\d+\.[^/]+/.+)")
_CHECKOUT = lazy_pattern(r"/git/checkouts/([^/]+-[0-9a-f]{16}/[0-9a-f]{7,}/.+)")
_RUST_DEPENDENCY = lazy_pattern(r"^/rust/deps/(.+)")
_URL = lazy_pattern(r"([a-zA-Z][\w+.-]+)://[^/]*(/[^?#]*)?")


@frozen()
class RecordedPath:
    """A source path from a profile, split into parts and classified."""

    parts: tuple[str, ...]  # none is empty, "." or ".."
    local: Path | None = None  # where the file was, if that can be a path of this machine
    rust_commit: str | None = None  # in Rust's own repository
    in_crate: bool = False  # in a dependency, whose first parts are its name and version
    in_node: bool = False  # one of Node's own modules

    @property
    def published(self) -> bool:
        return self.in_crate or self.in_node or self.rust_commit is not None

    @property
    def name(self) -> str:
        return self.parts[-1] if self.parts else ""

    def suffixes(self, shortest: int = 1) -> list[tuple[str, ...]]:
        """Return the path's tails, longest first."""
        # Every crate has a `src/lib.rs`, so matching the end of a path would find another crate's.
        count = min(1, len(self.parts)) if self.published else len(self.parts) - shortest + 1
        return [self.parts[start:] for start in range(count)]


@functools.lru_cache(maxsize=4096)
def parse_path(recorded: str) -> RecordedPath:
    kind, _, rest = recorded.partition(":")
    fields = rest.split(":")
    if kind == "cargo" and len(fields) == 3:
        return RecordedPath(_parts(f"{fields[1]}/{fields[2]}"), in_crate=True)
    if kind in ("git", "hg", "s3") and len(fields) == 3:
        is_rust = fields[0] == "github.com/rust-lang/rust"
        return RecordedPath(_parts(fields[1]), rust_commit=fields[2] if is_rust else None)
    if kind == "node":
        return RecordedPath(_parts(f"lib/{rest}.js"), in_node=True)
    if url := _URL.match(recorded):
        path = unquote(url[2] or "")
        if url[1] != "file":
            return RecordedPath(_parts(path))
        recorded = path[1:] if re.match(r"/[A-Za-z]:", path) else path
    text, local = recorded.replace("\\", "/"), local_path(recorded)
    if match := _RUSTC.search(text):
        return RecordedPath(_parts(match[2]), local, rust_commit=match[1])
    if match := _REGISTRY.search(text) or _CHECKOUT.search(text) or _RUST_DEPENDENCY.match(text):
        return RecordedPath(_parts(match[1]), local, in_crate=True)
    return RecordedPath(_parts(text), local)


def _parts(path: str) -> tuple[str, ...]:
    parts = posixpath.normpath(path.replace("\\", "/")).split("/")[-_MAX_PARTS:]
    # A part with a colon would be a drive or a stream on Windows.
    return tuple(part for part in parts if part not in ("", ".", "..") and ":" not in part)


def shared_head(first: tuple[str, ...], second: tuple[str, ...]) -> int:
    """Count the parts that two paths start with."""
    return sum(itertools.takewhile(bool, map(operator.eq, first, second)))


def shared_tail(first: tuple[str, ...], second: tuple[str, ...]) -> int:
    """Count the parts that two paths end in."""
    return shared_head(first[::-1], second[::-1])


def file_name(recorded: str) -> str:
    """Return a short name to show for a recorded path."""
    return recorded if recorded.startswith("node:") else parse_path(recorded).name or recorded
