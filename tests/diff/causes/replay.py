"""Makes each edit of `edits.py`, runs an experiment on both builds, and ranks its true cause.

    python -m tests.diff.causes.replay WORK_FOLDER PROGRAM=DIR...

docs/causes.md says where to get the programs. It needs perf. An edit whose experiment is already
in WORK_FOLDER is only judged again.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.diff.causes.edits import EDITS, PROGRAMS, TRIAL

WORKLOADS = Path(__file__).parent / "workloads"
PROFVIEWER = sys.executable, "-m", "profviewer"


def build(sources, folder, program, changes=(), flags=""):
    shutil.rmtree(folder, ignore_errors=True)
    for each in (sources, WORKLOADS):
        shutil.copytree(each, folder, dirs_exist_ok=True)
    for name, pattern, replacement in changes:
        text, count = re.subn(pattern, replacement, (folder / name).read_text(), count=1)
        assert count, f"{name} has no {pattern}"
        (folder / name).write_text(text)
    subprocess.run(program.build.format(flags=flags), shell=True, check=True, cwd=folder)


def experiment(sources, work, name, edit):
    file, program = work / f"{name}.pvcmp", PROGRAMS[edit.program]
    if not file.exists():
        base, new = work / edit.program, work / name
        if not base.exists():
            build(sources, base, program)
        build(sources, new, program, [*program.decoys, *edit.changes], edit.flags)
        commands = map(program.run.format, (base, new))
        words = [*PROFVIEWER, "ab", *commands, "--duet", "--pairs", "8", "--no-open", "-o", file]
        subprocess.run(words, check=True, capture_output=True)
    return json.loads(subprocess.check_output([*PROFVIEWER, "diff", file, "--json"]))


def main(work, *folders):
    work, sources = Path(work).resolve(), dict(each.split("=", 1) for each in folders)
    for title, edit in [*EDITS.items(), *TRIAL.items()]:
        if edit.program not in sources:
            continue
        name = f"{edit.program}-{title.replace(' ', '-')}"
        report = experiment(sources[edit.program], work, name, edit)
        causes = report["causes"]
        is_true = [cause["kind"] == edit.kind and edit.answer in cause["text"] for cause in causes]
        rank = is_true.index(True) + 1 if any(is_true) else None
        change = report["new_total"] / report["base_total"] - 1
        said = causes[rank - 1]["likelihood"] if rank else "missed"
        print(f"{name:26} {change:+6.0%}  rank {rank} of {len(causes)}  {said}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
