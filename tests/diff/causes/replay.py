"""Makes each edit of `edits.py`, records both builds, and ranks its true cause.

    python -m tests.diff.causes.replay WORK_FOLDER lua=DIR stb=DIR miniz=DIR acorn=DIR

docs/causes.md says where to get the programs. It needs perf. An edit whose runs are already
in WORK_FOLDER is only judged again.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import profviewer
from tests.diff.causes.edits import EDITS, PROGRAMS

WORKLOADS = Path(__file__).parent / "workloads"
RUNS = 3


def build(sources, folder, program, changes=(), flags=""):
    shutil.rmtree(folder, ignore_errors=True)
    for each in (sources, WORKLOADS):
        shutil.copytree(each, folder, dirs_exist_ok=True)
    for name, pattern, replacement in changes:
        text, count = re.subn(pattern, replacement, (folder / name).read_text(), count=1)
        assert count, f"{name} has no {pattern}"
        (folder / name).write_text(text)
    subprocess.run(program.build.format(flags=flags), shell=True, check=True, cwd=folder)


def recorded(sources, folder, program, changes=(), flags=""):
    runs = [folder.with_name(f"{folder.name}-{run}.json.gz") for run in range(RUNS)]
    if not runs[-1].exists():
        build(sources, folder, program, changes, flags)
        record = [sys.executable, "-m", "profviewer", "record", "--no-open", "--rate", "999", "-o"]
        for run in runs:
            command = program.run.format(folder).split()
            subprocess.run([*record, run, "--", *command], check=True, stdout=subprocess.DEVNULL)
    return runs


def main(work, *folders):
    work, sources = Path(work).resolve(), dict(each.split("=", 1) for each in folders)
    for title, edit in EDITS.items():
        if edit.program not in sources:
            continue
        name, program = f"{edit.program}-{title.replace(' ', '-')}", PROGRAMS[edit.program]
        base = recorded(sources[edit.program], work / edit.program, program)
        changes = [*program.decoys, *edit.changes]
        new = recorded(sources[edit.program], work / name, program, changes, edit.flags)
        report = profviewer.compare(base, new, limit=1)
        causes = report["causes"]
        is_true = [cause["kind"] == edit.kind and edit.answer in cause["text"] for cause in causes]
        rank = is_true.index(True) + 1 if any(is_true) else None
        change = report["new_total"] / report["base_total"] - 1
        said = causes[rank - 1]["likelihood"] if rank else "missed"
        print(f"{name:26} {change:+6.0%}  rank {rank} of {len(causes)}  {said}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
