"""`top`, `asm`, `diff` and the window on real programs, each beside what it is held against."""

import itertools
import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from tests.bench import window_run
from tests.bench.measure import PROFVIEWER, REPEATS, medians, note, print_table, run

WORKLOADS = Path(__file__).with_name("workloads")
RUNS, SMALL_RUNS = 20, 30
MOST_MB = 400
_FORMS = {"perf.data": ".data", "samply's": ".json.gz"}


class Program(NamedTuple):
    name: str
    command: tuple
    function: str | None  # to disassemble
    rate: int = 2999


def programs(lua, python):
    compiling = ("rustc", "-O", WORKLOADS / "generics.rs", "--emit=asm=-")
    return (
        Program("Lua", (lua, WORKLOADS / "workload.lua"), "luaV_execute"),
        Program("CPython", (python, WORKLOADS / "workload.py"), "_PyEval_EvalFrameDefault"),
        Program("rustc", compiling, None, rate=499),
    )


def recorded(folder, samply, program, count):
    """Return the names, without suffix, of so many recordings. Earlier ones are used again."""
    stems = [folder / f"{program.name}-{number}" for number in range(count)]
    for stem in stems:
        if not Path(f"{stem}.json.gz").exists():
            note(f"Recording {stem.name}")
            options = ("-N", "-q", "-e", "cpu-clock", "-F", program.rate, "--call-graph", "dwarf")
            run("perf", "record", *options, "-o", f"{stem}.data", *program.command, weigh=False)
            run(samply, "import", f"{stem}.data", "--save-only", "-o", f"{stem}.json.gz")
    return stems


def forget_builds():
    shutil.rmtree(os.environ["XDG_CACHE_HOME"], ignore_errors=True)


def seconds(*command):
    return run(*command, weigh=False).seconds


def row(name, ours, other, limit, unit="s"):
    digits, ratio = 2 if unit == "s" else 0, ours / other
    figures = (f"{value:.{digits}f} {unit}" for value in (ours, other))
    return (
        name,
        *figures,
        f"{ratio:.2f}" + " (missed)" * (ratio > (limit or ratio)),
        str(limit or ""),
    )


def time_command(program, command, stems):
    """Open a build never seen, the same file again, and then another recording of that build."""
    first, second = stems[:2]
    if command == "top":
        words, perf = (), ("report", "--no-children", "-g", "none")
    else:
        words, perf = (program.function,), ("annotate", program.function)
    figures = {
        "F": seconds(sys.executable, "-c", "import numpy"),
        "perf": seconds("perf", *perf, "--stdio", "-i", f"{first}.data"),
    }
    for form, suffix in _FORMS.items():
        forget_builds()
        for state, stem in (("never seen", first), ("again", first), ("a new run", second)):
            figures[form, state] = seconds(*PROFVIEWER, command, f"{stem}{suffix}", *words)
    return figures


def compare_commands(recordings):
    rows = []
    for program, stems in recordings.items():
        for command in ("top", "asm") if program.function else ("top",):
            note(f"{command}, {program.name}")
            found = medians([time_command(program, command, stems) for _ in range(REPEATS)])
            floor, perf = found.pop("F"), found.pop("perf")
            for form in _FORMS:
                limits = {"again": perf + 2 * floor, "never seen": 3 * perf + 3 * floor}
                cells = []
                for state in ("again", "a new run", "never seen"):
                    ours, limit = found[form, state], limits.get(state, limits["again"])
                    cells.append(f"{ours:.2f} s, {ours / limit:.2f}" + " (missed)" * (ours > limit))
                name = f"`{command}`, {program.name}, {form}"
                rows.append((name, f"{perf:.2f} s", f"{floor:.2f} s", *cells))
    seen = "to perf + 2 F"
    states = (f"Again, {seen}", f"A new run, {seen}", "Never seen, to 3 × perf + 3 F")
    print_table(("Limit 1", "perf", "F", *states), rows)


def diff_of(stems, suffix, weigh=True):
    files = [f"{stem}{suffix}" for stem in stems]
    return run(*PROFVIEWER, "diff", "--base", *files[::2], "--new", *files[1::2], weigh=weigh)


def time_diff(stems, suffix):
    forget_builds()
    figures = {"top": seconds(*PROFVIEWER, "top", f"{stems[0]}{suffix}")}
    forget_builds()
    return figures | {s: diff_of(stems, suffix, False).seconds for s in ("never seen", "again")}


def compare_diffs(stems, small):
    rows = []
    for form, suffix in _FORMS.items():
        note(f"diff, {form}")
        found = medians([time_diff(stems, suffix) for _ in range(REPEATS)])
        forget_builds()
        peak = max(diff_of(stems, suffix).peak_mb for _ in ("never seen", "again"))
        name = f"`diff`, {RUNS} runs a side of CPython, {form}"
        rows += [
            row(f"{name}, to `top` of one; never seen", found["never seen"], found["top"], 4),
            row(f"{name}, again", found["again"], found["top"], 4),
            row(f"{name}, memory", peak, MOST_MB, 1, "MB"),
        ]
    peak = diff_of(small, ".json.gz").peak_mb
    return [*rows, row(f"`diff`, {SMALL_RUNS} small runs a side, memory", peak, MOST_MB, 1, "MB")]


def compare_window(recordings):
    rows = []
    with window_run.xvfb() as display:
        for program, stems in recordings.items():
            if program.function:
                note(f"The window, {program.name}")
                path, rounds = f"{stems[0]}.data", []
                seconds(*PROFVIEWER, "asm", path, program.function)
                for _ in range(REPEATS):
                    rounds.append(window_run.beside_empty_window(display, path))
                found = medians(rounds)
                name = f"The window's hot instruction, {program.name}, to an empty window"
                rows.append(row(name, found["assembly_s"], found["empty_s"], 2.5))
                name = f"The timeline's graphs after it, {program.name}, to an empty window"
                rows.append(row(name, found["timeline_s"], found["empty_s"], None))
                for doing, count in (("opening", 1), ("comparing", 2)):
                    paths = [f"{stem}.data" for stem in stems[:count]]
                    pause = max(window_run.longest_pause(display, *paths) for _ in range(REPEATS))
                    name = f"The window's longest pause in any run, {doing} {program.name}"
                    rows.append(row(name, pause, 50, 1, "ms"))
    return rows


def compare(folder, samply, lua, python):
    folder = folder / "programs"
    folder.mkdir(exist_ok=True)
    lua, cpython, rustc = programs(lua, python)
    counts = {lua: 2, cpython: 2 * RUNS, rustc: 2}
    recordings = {each: recorded(folder, samply, each, count) for each, count in counts.items()}
    small = [folder / f"small-{number}" for number in range(2 * SMALL_RUNS)]
    for stem, original in zip(small, itertools.cycle(recordings[lua])):
        shutil.copyfile(f"{original}.json.gz", f"{stem}.json.gz")
    compare_commands(recordings)
    rows = [*compare_diffs(recordings[cpython], small), *compare_window(recordings)]
    print_table(("Real programs", "Ours", "Other", "Ratio", "Limit"), rows)
