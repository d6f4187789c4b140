"""`top` on a real perf.data, beside `samply import` and `perf report`, and on a tenth of it."""

import json
import math
import struct
import subprocess
import sys
from pathlib import Path

from tests.bench.measure import PROFVIEWER, REPEATS, medians, note, print_table, run

SAMPLES = 550_000
_OPTIONS = ("--no-cache", "--json", "--limit", "30")
# GCC has a lot of code, so few of its stacks are alike, and each compilation is new processes.
PROGRAM = Path(__file__).parents[1] / "diff/calibration/ledger.cpp"
WORKLOAD = f"g++ -O2 -c {PROGRAM} -o /dev/null"


def periods_of(path):
    """Yield each sample's period, which follows its address, thread and time."""
    data = path.read_bytes()
    at, size = struct.unpack_from("<QQ", data, 40)
    end = at + size
    while at < end:
        kind, size = struct.unpack_from("<I2xH", data, at)
        if kind == 9:
            yield struct.unpack_from("<Q", data, at + 32)[0]
        at += size


def count_samples(path):
    return sum(1 for _ in periods_of(path))


def check_total(path, answer):
    expected = count_samples(path) if answer["unit"] == "samples" else sum(periods_of(path)) / 1e6
    if not math.isclose(answer["total"], expected):
        raise SystemExit(f"the total of {path} is {expected}, and not {answer['total']}")


def record(path, workload, repeats):
    script = f"for i in $(seq {repeats}); do {workload}; done"
    options = ["-q", "-g", "-e", "cpu-clock", "-F", "20000", "-m", "1024", "-o", path]
    subprocess.run(["perf", "record", *options, "sh", "-c", script], check=True, stdout=sys.stderr)


def recordings(folder, workload):
    """Return a recording of at least SAMPLES samples, and one of a tenth of the work."""
    small, large = folder / "small.perf.data", folder / "large.perf.data"
    if not (small.exists() and large.exists()):
        note("Recording")
        record(small, workload, 1)
        repeats = SAMPLES // 10 // count_samples(small) + 1
        while True:
            record(large, workload, 10 * repeats)
            if count_samples(large) >= SAMPLES:
                break
            repeats += repeats // 4 + 1
        record(small, workload, repeats)
    return small, large


def compare(folder, samply, workload=WORKLOAD):
    small, large = recordings(folder, workload)
    commands = {
        "top": (*PROFVIEWER, "top", large, *_OPTIONS),
        "top, a tenth": (*PROFVIEWER, "top", small, *_OPTIONS),
        "samply import": (samply, "import", large, "--save-only", "-o", folder / "samply.json.gz"),
        "perf report": ("perf", "report", "-i", large, "--children", "--stdio"),
    }
    counts = {"top": count_samples(large), "top, a tenth": count_samples(small)}
    rounds = []
    for _ in range(REPEATS):
        rounds.append(figures := {})
        for name, command in commands.items():
            note(name)
            done = run(*command)
            figures |= {(name, "s"): done.seconds, (name, "MB"): done.peak_mb}
            if name in counts:
                check_total(command[len(PROFVIEWER) + 1], json.loads(done.output))
    found = medians(rounds)
    print(f"{counts['top']:,} samples, {large.stat().st_size / 1e6:.0f} MB\n")
    rows = [(name, f"{found[name, 's']:.2f}", f"{found[name, 'MB']:.0f}") for name in commands]
    print_table(("Command", "Seconds", "Peak MB"), rows)
    growth = counts["top"] / counts["top, a tenth"]
    ratios = (
        ("Time, to samply's", found["top", "s"] / found["samply import", "s"], 1),
        ("Time, to perf's", found["top", "s"] / found["perf report", "s"], 0.25),
        ("Memory, to samply's", found["top", "MB"] / found["samply import", "MB"], 2),
        (
            f"Time, for {growth:.1f} times the samples",
            found["top", "s"] / found["top, a tenth", "s"],
            12,
        ),
    )
    rows = [(name, f"{ratio:.2f}", str(limit)) for name, ratio, limit in ratios]
    print_table(("Ratio", "Measured", "At most"), rows)
