"""Generate the standard files, check our numbers against profiler-cli's, and print the tables."""

import argparse
import compileall
import os
import shutil
import tempfile
from pathlib import Path

import profviewer
from tests.bench import perf_data, programs, shapes, source_map, standard

PARTS = ("large", "window", "huge", "growth", "shapes", "source-map", "perf-data", "programs")


def main():
    parser = argparse.ArgumentParser("python -m tests.bench", description=__doc__)
    parser.add_argument("--peer", default="profiler-cli", help="the profiler-cli executable")
    parser.add_argument("--folder", type=Path, default=Path("build/bench"), help="for the files")
    parser.add_argument("--only", action="append", choices=(*PARTS, *shapes.SHAPES))
    parser.add_argument(
        "--binary", type=Path, help="a large ELF file with DWARF; default libpython"
    )
    parser.add_argument("--samply", default="samply", help="the samply executable")
    parser.add_argument("--workload", default=perf_data.WORKLOAD, help="what perf-data records")
    parser.add_argument("--lua", default="lua", help="Lua 5.4, built with -O2 -g")
    parser.add_argument("--python", default="/usr/bin/python3", help="CPython, with its debug file")
    arguments = parser.parse_args()
    parts, folder = arguments.only or PARTS, arguments.folder.resolve()
    peer = shutil.which(arguments.peer)
    if peer is None and {"large", "window", "huge"} & set(parts):
        parser.error("profiler-cli was not found; docs/performance.md says how to install it")
    if "perf-data" in parts and not (shutil.which("perf") and shutil.which(arguments.samply)):
        parser.error("perf-data needs perf and samply")
    needed = ("perf", "rustc", "Xvfb", arguments.samply, arguments.lua, arguments.python)
    if "programs" in parts and (missing := [name for name in needed if not shutil.which(name)]):
        parser.error(f"programs needs {', '.join(missing)}")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as private:
        os.environ.update(XDG_CACHE_HOME=f"{private}/cache", XDG_CONFIG_HOME=f"{private}/config")
        # An installed program has its bytecode compiled.
        compileall.compile_dir(Path(profviewer.__file__).parent, quiet=1)
        if "large" in parts:
            standard.compare_large(folder, Path(peer))
        if "window" in parts:
            standard.compare_window(folder, Path(peer))
        if "huge" in parts:
            standard.compare_huge(folder, Path(peer))
        if "growth" in parts:
            standard.complete_on_huge(folder)
        if "perf-data" in parts:
            perf_data.compare(folder, arguments.samply, arguments.workload)
        if "programs" in parts:
            programs.compare(folder, arguments.samply, arguments.lua, arguments.python)
        if "source-map" in parts:
            source_map.measure(folder)
        if names := [name for name in shapes.SHAPES if name in parts or "shapes" in parts]:
            shapes.measure_shapes(folder, names, arguments.binary)


main()
