"""The maps that bpftrace prints. Each map with a stack in its key is a metric."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.importers import listed
from profviewer.formats.importers.notes import choose_sample_type, skipped_lines
from profviewer.formats.importers.text import each_line, whole_count
from profviewer.formats.options import ReadOptions
from profviewer.model.profile import Meta, Profile
from profviewer.system.progress import Progress

_START = re.compile(r"(?:\^C)?(@\w*+)\[")
_CHATTER = re.compile(r"Attach(?:ing|ed) \d++ probe|\^C$|$")
_PERF_FRAME = re.compile(r"[0-9a-f]{1,16} (.+?)(?: \(([^()]*+)\))?")
_KERNEL_ROOT = re.compile(
    r"entry_SYSCALL|do_syscall_64|ret_from_|asm_(?:exc|sysvec|common)_|el0t?_|secondary_start"
    r"|common_startup_64|page_fault\+|\w+_interrupt\+|(?:0x)?ffff[0-9a-f]{12}\b"
)


class _Entry(NamedTuple):
    keys: list[str]  # those that are no stacks
    stacks: dict[int, list[str]]  # by place in the key; innermost frame first
    value: int | None


def read(data: bytes, options: ReadOptions, progress: Progress) -> Profile:
    skipped: list[str] = []
    maps: dict[str, list[_Entry]] = defaultdict(list)
    for name, entry in _entries(each_line(data, progress), skipped):
        maps[name].append(entry)
    names = [name for name, entries in maps.items() if _has_counted_stacks(entries)]
    if not names:
        raise ProfileError(
            "this bpftrace output has no map from stacks to numbers, as `@[ustack] = count()` gives"
        )
    names.insert(0, names.pop(choose_sample_type(names, options.sample_type, 0)))
    paths = listed.StackList()
    for name in names:
        kernel = _kernel_place(maps[name])
        for keys, by_place, _ in maps[name]:
            order = sorted(by_place, key=lambda place: (place == kernel, -place))
            paths.add(keys + [line for place in order for line in reversed(by_place[place])])

    def frame_of(line: str) -> int:
        in_perf_mode = line.startswith("\t") and _PERF_FRAME.fullmatch(line, 1)
        return paths.frame(*in_perf_mode.groups()) if in_perf_mode else paths.frame(line.lstrip())

    stacks, stack = paths.stacks(frame_of)
    tables, done = [], 0
    for name in names:
        figures = np.array([entry.value for entry in maps[name]], np.float64)
        metric = listed.unstated(figures) if name == "@" else listed.unstated(figures, name)
        tables.append(listed.laid_out(stack[done : (done := done + len(figures))], figures, metric))
    warnings = skipped_lines(len(skipped), "".join(skipped[:1]), "in an entry of a map")
    if others := [name for name in maps if name not in names]:
        warnings += (
            f"Left out maps that are not from stacks to numbers: {', '.join(others[:9])}.",
        )
    return listed.listed_profile(
        paths.builder,
        [listed.only_thread(*tables)],
        Meta(product="bpftrace"),
        format="bpftrace",
        stacks=stacks,
        warnings=warnings,
    )


def _entries(lines: Iterator[str], skipped: list[str]) -> Iterator[tuple[str, _Entry]]:
    """Yield each entry with its map's name. Other lines go to `skipped`."""
    name, held = "", list[str]()
    for line in lines:
        if start := _START.match(line):
            skipped += held
            name, held = start[1], [line]
        elif held:
            held.append(line)
        elif not _CHATTER.match(line):
            skipped.append(line)
        if (start or (held and line.startswith((",", "]")))) and "]:" in line:
            held[-1], _, value = line.rpartition("]:")
            held[0] = held[0].partition("[")[2]
            yield name, _entry(held, value.strip())
            held = []
    skipped += held


def _entry(lines: list[str], value: str) -> _Entry:
    keys: list[str] = []
    stacks: dict[int, list[str]] = {}
    place = 0
    for at, line in enumerate(lines):
        if not at or line.startswith(","):
            keys += filter(None, map(str.strip, line.split(",")))
            place += line.count(",")
        elif line:
            stacks.setdefault(place, []).append(line)
    count = whole_count(value.removeprefix("-"))
    return _Entry(keys, stacks, -count if count and value.startswith("-") else count)


def _has_counted_stacks(entries: list[_Entry]) -> bool:
    return any(entry.stacks for entry in entries) and all(e.value is not None for e in entries)


def _kernel_place(entries: list[_Entry]) -> int | None:
    """Tell `@[ustack, kstack]` from `@[kstack, ustack]`, by the ways into the kernel."""
    votes = Counter(
        place
        for entry in entries
        for place, lines in entry.stacks.items()
        if _KERNEL_ROOT.match(lines[-1].lstrip())
    )
    return votes.most_common(1)[0][0] if votes else None
