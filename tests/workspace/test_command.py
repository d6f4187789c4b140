"""A command reads a perf.data in a copy of its process, and answers as if it had not."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from profviewer.system.paths import cache_dir
from tests.support import recording

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

# Notes who reads. `{change}` is a statement for the child to run first.
PROGRAM = """
import os, signal, sys, time
from profviewer.__main__ import main
from profviewer.workspace import loading
os.sched_getaffinity = lambda _: (0, 1)
parent, read = os.getpid(), loading.read_file
def noted(*arguments):
    print("reader:", "parent" if os.getpid() == parent else "child", file=sys.stderr, flush=True)
    if os.getpid() != parent:
        {change}
    return read(*arguments)
loading.read_file = noted
sys.exit(main())
"""


@pytest.fixture
def path(tmp_path):
    shutil.copy(recording("perf-data", "work"), tmp_path)
    return shutil.copy(recording("perf-data", "dwarf.perf.data"), tmp_path)


def run(*words, change="pass"):
    command = [sys.executable, "-c", PROGRAM.format(change=change), *map(str, words), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    readers = [line[8:] for line in done.stderr.splitlines() if line.startswith("reader: ")]
    said = [line for line in done.stderr.splitlines() if not line.startswith("reader: ")]
    return readers, (done.returncode, json.loads(done.stdout or "null"), said)


@pytest.mark.parametrize("words", [("tree",), ("asm", "spin")])
def test_the_answer_is_that_of_one_process(path, words):
    words = (words[0], path, *words[1:])
    readers, alone = run(*words, "--no-cache")
    assert readers == ["parent"] and alone[0] == 0 and "spin" in str(alone[1])
    assert run(*words) == (["child"], alone)
    assert run(*words) == ([], alone)


@pytest.mark.parametrize("change", ["raise MemoryError", "os.kill(os.getpid(), signal.SIGKILL)"])
def test_if_the_copy_fails_the_file_is_read_here(path, change):
    assert run("top", path, change=change) == (
        ["child", "parent"],
        run("top", path, "--no-cache")[1],
    )


def test_a_damaged_file_is_reported_once(path):
    with open(path, "r+b") as file:
        file.seek(8)
        file.write(b"\x07")
    status, _, said = run("top", path)[1]
    assert (status, len(said)) == (2, 1)
    assert "dwarf.perf.data" in said[0] and "its header claims to be 7 bytes long" in said[0]


def test_a_signal_to_the_command_ends_the_copy(path):
    # `run` returns only when the copy, too, has closed the pipes.
    change = "os.kill(parent, signal.SIGTERM); time.sleep(600)"
    assert run("top", path, change=change)[1] == (128 + signal.SIGTERM, None, [])
    assert not [name for _, _, names in os.walk(cache_dir("profiles")) for name in names]
