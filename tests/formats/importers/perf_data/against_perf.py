"""Compares our reading of a recording with perf's own.

    python -m tests.formats.importers.perf_data.against_perf FILE...

`answers_of` runs perf and readelf, and gives plain data, so that it can be stored. A place is a
file's name and an address as objdump counts it, less the file's base.
"""

import argparse
import functools
import os
import re
import struct
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from profviewer.formats.importers.events import event_name
from profviewer.symbols.base import SymbolOptions
from profviewer.workspace.opening import open_session
from profviewer.workspace.options import OpenOptions

KERNEL = "[kernel.kallsyms]"


def run(*command, stdin=None):
    return subprocess.run(
        command, stdin=stdin, capture_output=True, text=True, errors="replace", check=False
    ).stdout


@functools.cache
def segments(path):
    """Return the base, and each loaded segment's offset, size and address less the base."""
    rows = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", run("readelf", "-lW", path))
    rows = [[int(number, 16) for number in row] for row in rows]
    base = rows[0][1] if rows else 0
    return base, [(offset, size, address - base) for offset, address, size in rows]


def place(path, offset):
    if path.startswith("/tmp/perf-vdso.so-"):
        return ["[vdso]", offset]
    if path == KERNEL or (path.startswith("[") and path != "[vdso]"):
        return [path, 0]
    found = segments(path)[1] if path.startswith("/") else []
    inside = (offset - at + address for at, size, address in found if at <= offset < at + size)
    return [os.path.basename(path), next(inside, offset)]


def answers_of(path, annotated=5, help_exec=False):
    functions, stacks = reported(path), printed(path)
    if help_exec:
        with tempfile.NamedTemporaryFile() as copy:
            Path(copy.name).write_bytes(without_inherited_mappings(Path(path).read_bytes()))
            # Until it execs, a child does need its parent's mappings.
            stacks = [
                helped if any(file[0] != "[" for file, _ in helped[2]) else plain
                for plain, helped in zip(stacks, printed(copy.name), strict=True)
            ]
    return {
        "functions": functions,
        "instructions": annotations(path, functions, annotated),
        "stacks": stacks,
    }


def reported(path):
    """Return `perf report`'s rows of each event: period, file, address, name, path."""
    options = "--stdio -v --no-children --no-group --no-demangle -g none -t | -F period,dso,sym"
    events = {}
    for line in run("perf", "report", "-f", "-i", path, *options.split()).splitlines():
        if heading := re.match(r"# Samples: .* of events? '(.*)'", line):
            rows = events.setdefault(event_name(heading[1]), [])
        elif row := re.match(r" *(\d+) *\|(.*?) *\|(\w+) +. \[.\] (.*?) *$", line):
            rows.append([int(row[1]), *place(row[2], int(row[3], 16)), row[4], row[2]])
    return {event: rows for event, rows in events.items() if rows}


def annotations(path, functions, count):
    """Return `perf annotate`'s periods for the hottest functions of a recording of one event."""
    found = []
    rows = next(iter(functions.values())) if len(functions) == 1 else []
    names = Counter(row[3] for row in rows)
    named = [r for r in rows if r[4][0] == "/" and r[3][:2] != "0x" and names[r[3]] == 1]
    for _, file, _, name, full in sorted(named, reverse=True)[:count]:
        options = "--stdio --show-total-period --no-source --no-demangle"
        text = run("perf", "annotate", "-f", "-i", path, *options.split(), "-s", name)
        lines = re.findall(r"(?m)^ *([1-9]\d*) +: +([0-9a-f]+):", text)
        base = segments(full)[0]
        found += [[int(period), file, int(address, 16) - base] for period, address in lines]
    return found


def printed(path):
    """Return `perf script`'s samples: event, tid and places, innermost first."""
    options = "--ns --no-inline --max-stack 8192 -F -comm,-cpu,-period,-sym,-symoff"
    samples = []
    for line in run("perf", "script", "-f", "-i", path, *options.split()).splitlines():
        if heading := re.match(r" *(-?\d+) +\d+\.\d+: +(\S+): *(.*)", line):
            samples.append([event_name(heading[2]), int(heading[1]), []])
        elif frame := re.match(r"\t *(\w+) \((.*)\)", line):
            samples[-1][2].append(place(frame[2], int(frame[1], 16)))
    return samples


def without_inherited_mappings(data):
    """Mark each fork as one that perf must not copy the parent's mappings for.

    perf 6.1 keeps a process's mappings across exec, and then unwinds by the old place of libc.
    """
    data = bytearray(data)
    at, size = struct.unpack_from("<QQ", data, 40)
    end = at + size
    while at < end:
        kind, misc, size = struct.unpack_from("<IHH", data, at)
        struct.pack_into("<H", data, at + 4, misc | (kind == 7) << 13)
        at += size
    return bytes(data)


def periods(table):
    """Return the samples' periods as perf counts them."""
    metric = table.metric
    scale = 1e6 if "ms" in (metric.unit, metric.period_unit) and "clock" in metric.name else 1
    each = metric.period if metric.unit == "samples" else 1
    return (table.weights() * each * scale).round().astype(int).tolist()


def file_of(profile, frame):
    if profile.frames.lib[frame] >= 0:
        return profile.libs[profile.frames.lib[frame]].name
    return profile.func_resource(profile.frames.func[frame]) or "[unknown]"


def self_weights(profile, event):
    weights = Counter()
    for thread in profile.threads:
        for table in thread.sampled:
            if table.metric.name == event:
                frames = profile.stacks.frame[table.stack].tolist()
                for frame, period in zip(frames, periods(table), strict=True):
                    weights[frame] += period
    return weights


def function_differences(profile, functions):
    """Return the number of functions, and those whose self weights differ.

    Functions are paired by address, since perf may choose another of a function's names.
    """
    count, differences, frames, symbols = 0, [], profile.frames, profile.native_symbols
    for event, rows in functions.items():
        ours, theirs, owner = Counter(), Counter(), {}
        for frame, period in self_weights(profile, event).items():
            file, symbol = file_of(profile, frame), frames.native_symbol[frame]
            address = frames.address.item(frame)
            if file[0] == "[" and file != "[vdso]":
                key = "kernel", profile.func_name(frames.func[frame])
            else:
                key = owner[file, address] = (
                    file,
                    symbols.address[symbol] if symbol >= 0 else address,
                )
            ours[key] += period
        names = defaultdict(set)
        for period, file, address, name, _ in rows:
            is_kernel = file[0] == "[" and file != "[vdso]"
            unnamed = "[unknown]" if file == "[unknown]" else "[kernel]"
            key = "kernel", unnamed if name.startswith(("0x", "0000")) else name
            key = key if is_kernel else owner.get((file, address), (file, address))
            theirs[key] += period
            names[key].add(name)
        count += len(theirs)
        for key in ours | theirs:
            merged = sum(not name.startswith("0x") for name in names[key]) > 1
            if ours[key] != theirs[key] or merged:
                differences.append((event, key, names[key], ours[key], theirs[key]))
    return count, differences


def instruction_differences(profile, instructions):
    ours = Counter()
    for frame, period in self_weights(profile, profile.threads[0].samples.metric.name).items():
        ours[file_of(profile, frame), profile.frames.address.item(frame)] += period
    return [(*row, ours[row[1], row[2]]) for row in instructions if ours[row[1], row[2]] != row[0]]


def stack_pairs(profile, stacks):
    """Yield perf's stack and ours for each sample, given the profile before symbolication."""
    parent, frame = profile.stacks.parent.tolist(), profile.stacks.frame.tolist()
    places = [
        [file_of(profile, row), address]
        for row, address in enumerate(profile.frames.address.tolist())
    ]
    ours = defaultdict(list)
    for thread in sorted(profile.threads, key=lambda thread: thread.start):
        for table in thread.sampled:
            ours[table.metric.name, thread.tid] += table.stack.tolist()
    rest = {key: iter(rows) for key, rows in ours.items()}
    for event, tid, theirs in stacks:
        row, path = next(rest[event, tid]), []
        while row >= 0:
            path.append(places[frame[row]])
            row = parent[row]
        if theirs:
            yield theirs, path


def is_same_stack(theirs, ours):
    """perf gives a frame pointer's callers by their return addresses, and we one byte less.

    Its DWARF unwinder ends a stack that it cannot finish with an address of -1.
    """
    while len(theirs) > len(ours) and theirs[-1][0] == "[unknown]":
        theirs = theirs[:-1]
    return len(theirs) == len(ours) and all(
        file == own and (address - at in slack or (file[0] == "[" and file != "[vdso]"))
        for (file, address), (own, at), slack in zip(
            theirs, ours, [(0,), *[(-1, 0, 1)] * len(ours)], strict=False
        )
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--annotate", type=int, default=5, help="this many of the functions")
    parser.add_argument("--help-exec", action="store_true", help="spare perf its fault after exec")
    arguments = parser.parse_args()
    for path in arguments.paths:
        answers = answers_of(path, arguments.annotate, arguments.help_exec)
        session = open_session(Path(path), OpenOptions(symbols=SymbolOptions(use_cache=False)))
        count, functions = function_differences(session.profile, answers["functions"])
        instructions = instruction_differences(session.profile, answers["instructions"])
        pairs = list(stack_pairs(session.recorded, answers["stacks"]))
        stacks = [pair for pair in pairs if not is_same_stack(*pair)]
        leaves = sum(not is_same_stack(theirs[:1], ours[:1]) for theirs, ours in stacks)
        longer = sum(is_same_stack(theirs, ours[: len(theirs)]) for theirs, ours in stacks)
        print(
            f"{path}: {len(functions)} of {count} functions differ, {len(instructions)} of "
            f"{len(answers['instructions'])} annotated instructions, {leaves} of {len(pairs)} "
            f"sampled addresses, and {len(stacks)} stacks, of which {longer} only go further"
        )
        for line in (*session.profile.warnings, *functions[:3], *instructions[:3], *stacks[:2]):
            print("   ", str(line)[:900])
        session.close()


if __name__ == "__main__":
    main()
