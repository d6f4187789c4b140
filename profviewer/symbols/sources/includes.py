"""The files that a source file includes or imports, which may hold the constants that it uses."""

from __future__ import annotations

import functools
import posixpath
import re
from collections.abc import Iterator, Sequence

from profviewer.symbols.sources.recorded import parse_path
from profviewer.system.patterns import lazy_pattern

_INCLUDE = lazy_pattern(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]{1,200})[">]', re.MULTILINE)
# Quotes are much quicker to search for than words, and a bundle has megabytes of originals.
_RELATIVE = lazy_pattern(r"""["'](\.[^"'\n]{0,200})["']""")
_IMPORTING = lazy_pattern(r"\b(?:from|import|require)\s*+\(?\s*+\Z")
_LOOK_BACK = 80  # characters
_PYTHON = lazy_pattern(
    r"^[ \t]*(?:from +(\.*)([\w.]*) +import +\(?\s*(\w*)|import +([\w.]+))", re.MULTILINE
)
_RUST = lazy_pattern(r"\bmod (\w+);|\b(?:crate|super)::\{?([a-z_]\w*)")
_SCRIPT_SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
_INSTALLED = lazy_pattern(
    r"^/usr/(?!src/app)|/(?:node_modules|(?:site|dist)-packages|lib/python3[^/]*)/"
)
_LEVELS_UP = 2


@functools.lru_cache(maxsize=4096)
def is_installed(path: str) -> bool:
    """Whether it belongs to the system or to a package, rather than to the user's project."""
    return parse_path(path).published or bool(_INSTALLED.search(path))


def included_by(path: str, text: str, folders: Sequence[str]) -> Iterator[Sequence[str]]:
    """Yield, for each file that it names, the paths at which that may be, likeliest first.

    `folders` are those of the project's other files, which stand in for the compiler's `-I`.
    """
    folder, (stem, suffix) = posixpath.dirname(path), posixpath.splitext(path)
    above = [posixpath.join(folder, *[".."] * level) for level in range(_LEVELS_UP + 1)]
    if suffix in _SCRIPT_SUFFIXES:
        for quoted in _RELATIVE.finditer(text):
            if not _IMPORTING.search(text, max(quoted.start() - _LOOK_BACK, 0), quoted.start()):
                continue
            name, bare = quoted[1], quoted[1].removesuffix(".js")
            yield _within([folder], name, bare + suffix, f"{bare}.js", f"{name}/index{suffix}")
    elif suffix == ".py":
        for dots, module, first, plain in _PYTHON.findall(text):
            roots = [posixpath.join(folder, *[".."] * (len(dots) - 1))] if dots else above
            name = (module or plain).replace(".", "/") or "."
            yield _within(roots, f"{name}.py", f"{name}/{first}.py", f"{name}/__init__.py")
    elif suffix == ".rs":
        for name in dict.fromkeys(map("".join, _RUST.findall(text))):
            yield _within([folder, stem, *above[1:]], f"{name}.rs", f"{name}/mod.rs")
        if re.search(r"\b(?:crate|super)::", text):
            yield _within(above, "lib.rs", "main.rs")
    else:
        places = (folder, *folders, *above, *(posixpath.join(each, "include") for each in above))
        for name in _INCLUDE.findall(text):
            yield _header_paths(places, name)
        if suffix in (".h", ".hh", ".hpp"):  # what it declares may be set there
            yield [stem + each for each in (".c", ".cpp", ".cc")]


@functools.lru_cache(maxsize=1024)
def _header_paths(folders: tuple[str, ...], name: str) -> Sequence[str]:
    """Most files of a folder include the same headers."""
    return _within(folders, name)


def _within(folders: Sequence[str], *names: str) -> list[str]:
    paths = (_normalised(posixpath.join(folder, name)) for folder in folders for name in names)
    return list(dict.fromkeys(paths))


def _normalised(path: str) -> str:
    scheme, mark, rest = path.rpartition("://")
    return scheme + mark + posixpath.normpath(rest)
