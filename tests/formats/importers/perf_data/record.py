"""Makes the recordings of `tests/data/recordings/perf-data`, with perf's answers. Needs perf."""

import json
import lzma
import shutil
import subprocess
from pathlib import Path

from tests.formats.importers.perf_data.against_perf import answers_of
from tests.support import RECORDINGS

FOLDER, KEPT = Path("/tmp/rec/perf-data"), RECORDINGS / "perf-data"
BUILD = "cc -O1 -g -nostdlib -static-pie -fno-stack-protector -fno-omit-frame-pointer"
# lld puts code at addresses that are not its file offsets.
LINK = "-fuse-ld=lld -Wl,--build-id=sha1 work.c -o work"
MODES = {
    "fp": "-g -e cpu-clock:u",
    "flat": "-e cpu-clock:u",
    "pipe": "-g -e cpu-clock:u",
    "zstd": "-z -g -e cpu-clock:u",
    "events": "-g --switch-events -e cpu-clock:u,page-faults/call-graph=no/u",
    "group": "-g -e {cpu-clock:u,page-faults:u}:S",
    "dwarf": "--call-graph dwarf -F 2999 -e cpu-clock:u",
}


def main():
    FOLDER.mkdir(parents=True, exist_ok=True)
    shutil.copy(KEPT / "work.c", FOLDER)
    subprocess.run([*BUILD.split(), *LINK.split()], cwd=FOLDER, check=True)
    expected = {}
    for name, options in MODES.items():
        path = FOLDER / f"{name}.perf.data"
        command = ["perf", "record", "-q", "-N", *options.split(), "-o"]
        command += ["-" if name == "pipe" else path.name, "./work"]
        output = subprocess.run(command, cwd=FOLDER, check=True, stdout=subprocess.PIPE).stdout
        if name == "pipe":
            path.write_bytes(output)
        expected[name] = answers_of(path, help_exec=name == "dwarf")
    files = {path.name: path.read_bytes() for path in [*FOLDER.glob("*.data"), FOLDER / "work"]}
    for name, data in (files | {"expected.json": json.dumps(expected).encode()}).items():
        (KEPT / f"{name}.xz").write_bytes(lzma.compress(data))


if __name__ == "__main__":
    main()
