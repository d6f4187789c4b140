"""Gives every function one name, whatever format it came in.

Tools write into a name what belongs to a frame: a tier, an offset, a line. Compilers and runtimes
mangle it, or add an id that differs in every run. Each would split a function, or hide it.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from profviewer.model.profile import Profile
from profviewer.model.references import merge_rows
from profviewer.model.table import NONE
from profviewer.runtimes.base import Varies
from profviewer.runtimes.numbers import numbered, split_numbers
from profviewer.runtimes.registry import is_generated, owner_of
from profviewer.symbols.demangle import MANGLED_STARTS, demangle_with_hash, split_folded
from profviewer.symbols.jit.additions import Additions
from profviewer.system.patterns import lazy_pattern
from profviewer.system.texts import Texts

_KERNEL_MARK = "_[k]"
_TIER_MARKS = ("_[j]", "_[i]", "_[0]", "_[1]")  # async-profiler's: C2, inlined, interpreted, C1
# The kernel adds the function's size, and bpftrace may add the place in the source.
_OFFSET = lazy_pattern(
    r"\+(?:(?P<hex>0x[0-9a-fA-F]++)(?:/0x[0-9a-f]++)?|[0-9]++)"
    r"(?:@(?P<file>[^+]+):(?P<line>[0-9]{1,9}))?$"
)
# An offset from one of these is all that tells its functions apart.
_NO_FUNCTION = lazy_pattern(
    r"(?:\.(?:so(?:\.\d++){0,4}|dll|exe|dylib|sys|ko|node|bin)|^0x\w++|^\[[^\]]*+\]|^\?++|`|\s|^)$",
    re.IGNORECASE,
)
_LINE = r"(?P<line>[0-9]{1,9})"
_LINE_FORMS = tuple(
    map(
        lazy_pattern,
        (
            # py-spy, whose native frames have lines too. In JavaScript, it is the declaration's.
            rf"(?P<name>(?>.+? (?=\()))\((?P<file>.+\.(?:py[xwi]?|px[di]|[ch](?:pp|c|xx)?|rs)"
            rf"|<[^<>]++>):{_LINE}\)",
            r"(?P<name>(?>.+? (?=\()))\((?P<file>.+\.pyw?)\)(?P<line>)",
            # Austin, and Python's own sampler.
            rf"(?P<file>(?:\w:)?[^:]+\.pyw?|<[^<>]++>):(?P<name>[^:]++):{_LINE}",
            # rbspy.
            rf"(?P<name>(?>.+? (?=- )))- (?P<file>.+\.(?:rb|rake|erb|ru|haml|slim|gemspec)"
            rf"|<internal:[^<>]++>|\(eval\)|-e|\(?unknown\)?):{_LINE}",
        ),
    )
)
_JAVA_LINE = lazy_pattern(rf"(?P<name>[^\s:]++):{_LINE}")
# Python calls all of these alike, so only the line tells them apart.
_ANONYMOUS = ("<lambda>", "<genexpr>", "<listcomp>", "<dictcomp>", "<setcomp>")
_DIGITS = frozenset("0123456789")
_HEX_DIGITS = _DIGITS | frozenset("abcdefABCDEF")
_BRACKETED_ENDS = frozenset([*(f"{c})" for c in "0123456789yw"), *(f"{c}]" for c in "01ijk")])
_RUST_HASH = lazy_pattern(r"::h[0-9a-f]{16}")


class _Parts(NamedTuple):
    name: str
    file: str | None = None
    line: int = NONE


def without_frame_details(profile: Profile) -> Profile:
    """Take tier marks, offsets and lines out of names. A line becomes that of the frames."""
    names, is_js = profile.func_names, profile.funcs.is_js
    likely = [
        func
        for func in names.ending((*_HEX_DIGITS, *_BRACKETED_ENDS))
        if (name := names[func])[-1] not in _HEX_DIGITS or "+" in name or ":" in name
    ]
    if not likely:
        return profile
    # A tool that prints decimal offsets gives them to all frames. A few are names, as is `GMT+1`.
    offsets = sum("+" in names[func] for func in likely)
    decimal = offsets > 0 and 5 * offsets >= sum(not name.startswith("0x") for name in names)
    changes = {}
    for func in likely:
        if not is_js[func] and profile.funcs.source.item(func) < 0:
            parts = _parts(names[func], profile.func_resource(func), decimal)
            if parts != (names[func], None, NONE):
                changes[func] = parts
    return _renamed(profile, changes)


def with_readable_names(profile: Profile) -> Profile:
    """Demangle names, and drop generated ids, except those that tell two functions apart."""
    names = profile.func_names
    likely = numbered(names, Varies.COMPILATION, Varies.RUN, Varies.BUILD).union(
        _mangled(names), names.holding(("$", "`"))
    )
    resources = profile.texts(profile.resources.name) if likely else []
    in_runtime = not resources or any(is_generated(r) or owner_of(r) for r in resources)
    spellings: dict[tuple[str, int], dict[int, str]] = defaultdict(dict)
    for func in sorted(likely):
        name, mark = _split_kernel_mark(names[func])
        name, ids = split_numbers(name, Varies.BUILD)
        name, folded = split_folded(name)
        mark = folded + mark
        module, tick, symbol = ("", "", name) if name[:1] == "?" else name.rpartition("`")
        symbol, rust_hash = demangle_with_hash(symbol)
        name, _ = split_numbers(module + tick + symbol, Varies.COMPILATION, ambiguous=in_runtime)
        plain, whole = split_numbers(name, Varies.RUN)[0], "".join([name, rust_hash, *ids])
        spellings[plain + mark, profile.funcs.resource.item(func)][func] = whole + mark
    changes = {}
    for (plain, _), funcs in spellings.items():
        is_clear = len(set(funcs.values())) == 1
        for func, whole in funcs.items():
            if (name := plain if is_clear else whole) != names[func]:
                changes[func] = _Parts(name)
    return _with_demangled_symbols(_renamed(profile, changes))


def _mangled(names: Texts) -> list[int]:
    hashed = (at for at in names.holding(["::h"]) if _RUST_HASH.search(names[at]))
    return sorted({*names.starting(MANGLED_STARTS), *hashed})


def _split_kernel_mark(name: str) -> tuple[str, str]:
    return name.removesuffix(_KERNEL_MARK), _KERNEL_MARK * name.endswith(_KERNEL_MARK)


def _parts(recorded: str, resource: str | None, decimal: bool) -> _Parts:
    marked, mark = _split_kernel_mark(recorded)
    name = marked[:-4] if marked.endswith(_TIER_MARKS) and len(marked) > 4 else marked
    if (offset := _OFFSET.search(name)) and (decimal or offset["hex"]):
        stem = name[: offset.start()]
        if stem != resource and not _NO_FUNCTION.search(stem):
            return _Parts(stem + mark, offset["file"], int(offset["line"] or 0) or NONE)
    for form in _LINE_FORMS:
        if match := form.fullmatch(name):
            function = match["name"].rstrip()
            file = None if match["file"].strip("()") == "unknown" else match["file"]
            function = name if function.endswith(_ANONYMOUS) else function
            return _Parts(function + mark, file, int(match["line"] or 0) or NONE)
    if name != marked and (match := _JAVA_LINE.fullmatch(name)):
        return _Parts(match["name"], None, int(match["line"]) or NONE)
    return _Parts(name + mark)


def _renamed(profile: Profile, changes: Mapping[int, _Parts]) -> Profile:
    """Apply the changes, and merge each changed function with those that it then equals."""
    if not changes:
        return profile
    additions, funcs, frames = Additions(profile), profile.funcs, profile.frames
    name, source, resource = funcs.name.copy(), funcs.source.copy(), funcs.resource.copy()
    lines = np.full(len(funcs), NONE, np.int32)
    for func, parts in changes.items():
        name[func], lines[func] = additions.string(parts.name), parts.line
        if parts.file:
            source[func] = additions.source(parts.file)
            if resource[func] < 0:
                resource[func] = additions.script_resource(parts.file)
    line = np.where(frames.line < 0, lines[frames.func], frames.line)
    profile = additions.applied().replace(
        funcs=funcs.replace(name=name, source=source, resource=resource),
        frames=frames.replace(line=line),
    )
    shared = {parts.name: name.item(func) for func, parts in changes.items()}
    namesakes = [
        shared.get(text, -1 - func) for func, text in enumerate(profile.texts(profile.funcs.name))
    ]
    places = (funcs.line, funcs.column, funcs.original)
    return merge_rows(profile, "funcs", np.array(namesakes), resource, source, funcs.is_js, *places)


def _with_demangled_symbols(profile: Profile) -> Profile:
    symbols = profile.native_symbols
    texts = Texts(profile.texts(symbols.name))
    changes = {
        row: readable
        for row in _mangled(texts)
        if (readable := demangle_with_hash(texts[row])[0]) != texts[row]
    }
    if not changes:
        return profile
    additions, name = Additions(profile), symbols.name.copy()
    for row, text in changes.items():
        name[row] = additions.string(text)
    return additions.applied().replace(native_symbols=symbols.replace(name=name))
