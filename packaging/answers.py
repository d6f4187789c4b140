"""Write the answers to a fixed set of commands into a folder, to compare one system with another.

Run it from the checkout's root. One process gives them all, since Python starts slowly under Wine.
"""

from __future__ import annotations

import contextlib
import lzma
import sys
from pathlib import Path

from profviewer.cli.main import main

_NATIVE = "resources/demos/native"
_RUN = f"{_NATIVE}/a/run1.json.gz"
_BASE, _NEW = (" ".join(f"{_NATIVE}/{side}/run{n}.json.gz" for n in (1, 2, 3)) for side in "ab")
_SIDES = f"--base {_BASE} --new {_NEW}"
_UNPACKED = ("callgrind/a.out", "jfr/jdk21.jfr", "perf-data/dwarf.perf.data", "perf-data/work")
# {out} is the folder.
COMMANDS = {
    "top.json": f"top {_RUN} --json",
    "asm.json": f"asm {_RUN} pair_energy --json",
    "source.json": f"source {_RUN} pair_energy --json",
    "diff.json": f"diff {_SIDES} --json --save {{out}}/new.pvcmp",
    "diff-saved-here.json": "diff {out}/new.pvcmp --json",
    "diff-saved-earlier.json": "diff tests/data/saved/version-1.pvcmp --json",
    "diff.md": "diff {out}/new.pvcmp --markdown --html {out}/report.html",
    "convert.txt": f"convert {_RUN} --pack -o {{out}}/packed.json.gz",
    "packed.json": "asm {out}/packed.json.gz pair_energy --json",
    "source-map.json": "source resources/demos/typescript/run.json.gz mandelbrot --json",
    "jit.json": "asm resources/demos/typescript/run.json.gz mandelbrot --json",
    "callgrind.json": "top {out}/a.out --json",
    "jfr.json": "top {out}/jdk21.jfr --json",
    "perf-data.json": "top {out}/dwarf.perf.data --symbols {out} --json",
}


def write_answers(out: Path) -> int:
    for name in _UNPACKED:
        packed = Path("tests/data/recordings", f"{name}.xz").read_bytes()
        (out / Path(name).name).write_bytes(lzma.decompress(packed))
    statuses = []
    for name, command in COMMANDS.items():
        with (out / name).open("w", encoding="utf-8") as file, contextlib.redirect_stdout(file):
            statuses.append(main([word.format(out=out) for word in command.split()]))
    return max(statuses)


if __name__ == "__main__":
    sys.exit(write_answers(Path(sys.argv[1])))
