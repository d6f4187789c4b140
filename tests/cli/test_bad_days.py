"""Caches that fail, signals, odd names and faults of our own."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from profviewer.cli.main import main
from profviewer.system.cache import DiskCache
from profviewer.system.json_text import json_bytes
from profviewer.system.paths import cache_dir
from profviewer.system.storage import atomic_write
from profviewer.system.temporary import TemporaryPath, temporary_folder
from tests.support import DEMOS, recording

BUILD = DEMOS / "native" / "a"
RUN = BUILD / "run1.json.gz"


@pytest.fixture
def run(capsys):
    def run(*arguments):
        assert main([str(argument) for argument in arguments]) == 0
        return capsys.readouterr()

    return run


def program(setup, *arguments, **streams):
    """Run profviewer in a process of its own, after some lines that arrange a mishap."""
    code = f"import os, sys\n{setup}\nfrom profviewer.__main__ import main\nsys.exit(main())"
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | streams
    return subprocess.run([sys.executable, "-c", code, *arguments], timeout=120, **streams)


def on_import(module, action):
    hook = f"lambda event, of: event == 'import' and of[0] == {module!r} and {action}"
    return f"def fail(error): raise error\nsys.addaudithook({hook})"


@pytest.mark.parametrize(
    "arguments",
    [("source", RUN, "checksum"), ("diff", RUN, RUN), ("top", recording("jit/run1/run1.json.gz"))],
    ids=lambda arguments: arguments[0],
)
def test_a_cache_that_cannot_be_written_stops_nothing(run, arguments):
    cache_dir().parent.write_text("a file, where the cache would be")
    assert run(*arguments).out == run(*arguments, "--no-cache").out


def test_a_cache_that_cannot_be_reached_stops_nothing(run, monkeypatch):
    # Even root is refused this name, as others are a folder that they may not enter.
    monkeypatch.setenv("XDG_CACHE_HOME", "/" + "x" * 300)
    assert "checksum" in run("source", RUN, "checksum").out


def test_a_damaged_copy_is_repaired_or_else_reported(run, tmp_path):
    folder = shutil.copytree(BUILD, tmp_path / "build")
    run("top", folder / "run1.json.gz")
    original = (folder / "particles").read_bytes()
    (copy,) = cache_dir().glob(f"symbols-1/*/copy-{len(original)}-*")
    copy.write_bytes(damaged := original.replace(b"checksum", b"chucksum"))
    run("top", folder / "run1.json.gz")
    assert copy.read_bytes() == original
    copy.write_bytes(damaged)
    (folder / "particles").unlink()
    answer = run("top", folder / "run1.json.gz")
    assert "chucksum" not in answer.out and "was corrupt" in answer.err


def test_a_folder_whose_name_is_not_utf8(run, tmp_path):
    folder = shutil.copytree(BUILD, tmp_path / os.fsdecode(b"caf\xe9"))
    profile, stacks = folder / "run1.json.gz", folder / os.fsdecode(b"\xff.folded")
    stacks.write_text("main;work 3\n")
    for command, *rest in (["info"], ["source", "checksum"], ["asm", "checksum"]):
        assert json.loads(run(command, profile, *rest, "--json").out)
    run("convert", profile, stacks, "--pack", "-o", folder / "both.jslb")
    outputs = "--save", folder / "c.pvcmp"
    assert json.loads(run("diff", profile, profile, "--json", *outputs).out)
    assert "particles" in run("info", folder / "both.jslb").out
    metrics = json.loads(run("info", folder / "both.jslb", "--json").out)["metrics"]
    assert {"name": "samples", "unit": "samples", "total": 3} in metrics


@pytest.mark.parametrize("name", ["out.json", "out.jslb"])
def test_deeply_nested_data_converts(run, tmp_path, name):
    document = json.loads(gzip.decompress(RUN.read_bytes()))
    deep = json.loads("[" * 300 + "]" * 300)
    document["meta"]["deep"] = deep
    document["threads"][0]["stringArray"].append("marker")
    markers = {"name": [0], "startTime": [1], "endTime": [None], "phase": [0], "category": [0]}
    document["threads"][0]["markers"] = markers | {"data": [{"deep": deep}], "length": 1}
    (tmp_path / "in.json").write_text(json.dumps(document))
    run("convert", tmp_path / "in.json", "-o", tmp_path / name, "--no-symbolicate")
    assert (tmp_path / name).read_bytes().count(b"[" * 300 + b"]" * 300) == 2


def test_json_that_the_quick_writer_refuses():
    value = {"a": [1 << 70, True, None, 1.5, (), {}], "b": {'"': "é\udcff"}}
    assert json.loads(json_bytes(value)) == json.loads(json.dumps(value).replace("\\udcff", "?"))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_temporary_file(tmp_path, number):
    (tmp_path / "in.folded").write_text("main;work 3\n")
    setup = f"import signal; signal.signal({number}, signal.SIG_DFL)\n"
    setup += f"os.fsync = lambda _: signal.raise_signal({number})"
    done = program(setup, "convert", tmp_path / "in.folded", "-o", tmp_path / "out.json")
    assert (done.returncode, done.stderr) == (128 + number, "")
    assert os.listdir(tmp_path) == ["in.folded"]


@pytest.mark.parametrize("module", ["argparse", "shiboken6"])
def test_ctrl_c_during_start_up(tmp_path, module):
    setup = "import signal; signal.signal(2, signal.default_int_handler)\n"
    setup += on_import(module, "signal.raise_signal(2)")
    done = program(setup, "screenshot", RUN, "-o", tmp_path / "out.png")
    assert (done.returncode, done.stderr) == (130, "")


def test_only_our_stale_temporaries_are_swept(tmp_path):
    def left(age):
        path = TemporaryPath(tmp_path, "out").path
        path.touch()
        os.utime(path, (time.time() - age,) * 2)
        return path

    def write():
        with atomic_write(tmp_path / "out"):
            pass

    (users := tmp_path / ".out.12345678.tmp").touch()
    os.utime(users, (0, 0))
    for sweep in (
        write,
        DiskCache(tmp_path, 1).trim,
        lambda: temporary_folder("x", tmp_path).cleanup(),
    ):
        stale, fresh = left(7200), left(60)
        sweep()
        assert (stale.exists(), fresh.exists(), users.exists()) == (False, True, True)
    with temporary_folder("idle", tmp_path) as idle, temporary_folder("busy", tmp_path) as busy:
        open(os.path.join(busy, "growing"), "x").close()
        for folder in (idle, busy):
            os.utime(folder, (0, 0))
        write()
        assert (os.path.exists(idle), os.path.exists(busy)) == (False, True)


@pytest.mark.parametrize(
    ("error", "status", "said"),
    [
        ("ImportError('libQt6Core.so.6: no such file')", 2, "cannot be loaded: libQt6Core.so.6"),
        ("ZeroDivisionError()", 70, "internal error"),
    ],
)
def test_our_own_failure_is_no_regression(error, status, said):
    done = program(on_import("profviewer.cli.output", f"fail({error})"), "diff", RUN, RUN)
    assert done.returncode == status and said in done.stderr
    assert ("Traceback" in done.stderr) == (status == 70)


@pytest.mark.parametrize("argument", ["--help", "absent.json"])
def test_a_broken_pipe_is_no_regression(argument):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        assert program("", "top", argument, stdout=pipe, stderr=pipe).returncode in (0, 2, 120, 141)
