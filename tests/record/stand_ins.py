"""Stand-ins for recorders and runtimes, and running `profviewer record` beside them."""

import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support import DEMOS

PROFILE = DEMOS / "native" / "a" / "run1.json.gz"
ROOT = Path(__file__).parents[2]

# Notes its arguments, runs the command or waits for SIGINT, and leaves a real profile.
_RECORDER = """\
import json, os, shutil, signal, subprocess, sys
words = sys.argv[1:]
with open({log!r}, "a") as log:
    print(json.dumps(words), file=log)
own = words[: words.index("--")] if "--" in words else words
for word, complaint in {refuses!r}.items():
    if word in own:
        sys.exit(complaint)
output = own[own.index("-o") + 1]
if "--" in words:
    signal.signal(signal.SIGINT, lambda *_: None)
    status = subprocess.call(words[len(own) + 1 :], close_fds=False)
    shutil.copy({content!r}, output)
else:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    shutil.copy({content!r}, output)
    signal.sigwait([signal.SIGINT])
    status = 0
sys.exit(0 if {loses_status!r} else 128 - status if status < 0 else status)
"""


class Tools:
    """A folder that is the whole PATH."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()

    def script(self, name, text, interpreter="/bin/sh"):
        path = self.folder / name
        path.write_text(f"#!{interpreter}\n{text}\n")
        path.chmod(0o755)
        return path

    def recorder(self, name, refuses=None, content=PROFILE):
        """`refuses` maps an argument to the complaint about it."""
        text = _RECORDER.format(
            log=str(self.folder / f"{name}.log"),
            refuses=refuses or {},
            content=str(content),
            loses_status=name == "samply",
        )
        self.script(name, text, f"{sys.executable} -IS")

    def calls(self, name):
        return list(map(json.loads, (self.folder / f"{name}.log").read_text().splitlines()))


@pytest.fixture
def work(tmp_path, monkeypatch):
    """The current folder, empty, and no display."""
    folder = tmp_path / "work"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "NODE_OPTIONS", "JAVA_TOOL_OPTIONS", "RUBYOPT"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def tools(work, tmp_path, monkeypatch):
    made = Tools(tmp_path / "bin")
    made.recorder("perf")
    monkeypatch.setenv("PATH", str(made.folder))
    return made


@functools.cache
def _perf_records():
    with tempfile.TemporaryDirectory() as folder:
        words = ["perf", "record", "-N", "-e", "cpu-clock", "-o", f"{folder}/data", "true"]
        return shutil.which("perf") and not subprocess.run(words, capture_output=True).returncode


@pytest.fixture
def real_perf(work):
    if not _perf_records():
        pytest.skip("needs a perf that may record")


def start(*arguments, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-m", "profviewer", *map(str, arguments)]
    return subprocess.Popen(command, **pipes, text=True, start_new_session=True, **options)


def run(*arguments, given="", **options):
    """Return the status, stdout and stderr of profviewer."""
    process = start(*arguments, **options)
    output, errors = process.communicate(given)
    assert "Traceback" not in errors
    return process.returncode, output, errors


def python(code):
    return [sys.executable, "-uIS", "-c", code]


def names(folder):
    return sorted(os.listdir(folder))
