"""`profviewer record` as a process, over stand-in recorders and over perf where it can record."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from tests.record.stand_ins import PROFILE, names, python, run, start

WAITS = "import signal, sys, time\n{}\nprint('ready')\nwhile True: time.sleep(0.01)"
HANDLES = "signal.signal({}, lambda *_: (time.sleep(0.5), print('tidy'), sys.exit(7)))"
PROGRAM = """\
__attribute__((noinline)) unsigned hot(unsigned n) {
  volatile unsigned sum = 1;
  for (unsigned i = 1; i < n; i++) sum += sum %s i; /* %s */
  return sum;
}
int main(void) { return hot(30000000) == 1; }
"""


@pytest.fixture(params=["perf", "samply", "real perf"])
def recorder(request):
    if request.param == "real perf":
        request.getfixturevalue("real_perf")
    else:
        tools = request.getfixturevalue("tools")
        (tools.folder / "perf").unlink()
        tools.recorder(request.param)


def test_streams_arguments_variables_and_status_pass_through(recorder, work, monkeypatch):
    watched = ["PATH", "PREFIX", "OPENBLAS_NUM_THREADS", "DEBUGINFOD_URLS"]
    for name in watched[1:]:
        monkeypatch.delenv(name, raising=False)
    code = (
        "import json, os, sys; print('its own', file=sys.stderr);"
        f"print(json.dumps([input(), sys.argv[1:], [*map(os.getenv, {watched})], os.listdir()]));"
        "sys.exit(3)"
    )
    words = ["--", "-o", "--help", "$HOME; *", ""]
    status, output, errors = run("record", "-o", "out", "--", *python(code), *words, given="in\n")
    assert status == 3
    assert json.loads(output) == ["in", words, [os.environ["PATH"], None, None, None], []]
    assert "its own\n" in errors and "profviewer top out" in errors
    assert names(work) == ["out"]


@pytest.mark.parametrize(
    ("send", "number", "handles"),
    [
        (os.killpg, signal.SIGINT, True),
        (os.killpg, signal.SIGINT, False),
        (os.kill, signal.SIGINT, True),
        (os.kill, signal.SIGTERM, False),
    ],
)
def test_a_signal_reaches_the_program_once_and_the_recording_stays(recorder, send, number, handles):
    handler = HANDLES.format(int(number)) if handles else "signal.signal(2, signal.SIG_DFL)"
    process = start("record", "-o", "out.json.gz", "--", *python(WAITS.format(handler)))
    assert process.stdout.readline() == "ready\n"
    send(process.pid, number)
    output, _ = process.communicate()
    assert (process.returncode, output) == ((7, "tidy\n") if handles else (128 + number, ""))
    assert run("info", "out.json.gz")[0] == 0


def test_attaching_ends_at_ctrl_c_or_with_the_process(recorder):
    with subprocess.Popen(python("while True: pass")) as busy:
        try:
            assert run("record", "-o", "timed", "--pid", busy.pid, "--", "/bin/sleep", ".3")[0] == 0
            for name in ("interrupted", "ended"):
                process = start("record", "-o", name, "--pid", busy.pid)
                assert any("Ctrl-C" in line for line in process.stderr)
                assert busy.poll() is None
                os.killpg(process.pid, signal.SIGINT) if name == "interrupted" else busy.kill()
                errors = process.communicate()[1]
                if name == "interrupted":
                    assert (process.returncode, run("info", name)[0]) == (0, 0), errors
        finally:
            busy.kill()


def test_default_names_never_replace_a_recording_and_qt_is_not_loaded(tools, work):
    tools.script("app", "")
    for _ in range(2):
        environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
        status, _, errors = run("record", "app", env=environment)
        assert status == 0 and "profviewer.record" in errors and "PySide6" not in errors
    assert names(work) == ["app-2.perf.data", "app.perf.data"]


@pytest.mark.parametrize("name", ["out.json.gz", "perf.data"])
def test_an_unreadable_recording_is_kept_and_replaces_nothing(tools, work, name):
    (tools.folder / "damaged").write_bytes(b"PERFILE2\0")
    tools.recorder("perf", content=tools.folder / "damaged")
    tools.script("app", "")
    (work / name).write_text("earlier")
    status, _, errors = run("record", "-o", name, "--", "app")
    assert status == 2 and "app.perf.data" in errors
    assert (work / name).read_text() == "earlier"


@pytest.mark.parametrize(
    ("arguments", "status", "why"),
    [
        ([], 2, "give a command"),
        (["--", "nope"], 127, "nope: command not found"),
        (["-o", "no/out", "--", "app"], 2, "folder does not exist"),
        (["-o", "../bin/app", "--", "app"], 2, "the program itself"),
        (["--call-graph", "dwarf,70000", "--", "app"], 2, "at most 65528"),
        (["--pid", "2147483647"], 2, "no process"),
    ],
)
def test_bad_usage_is_refused_before_the_program_runs(tools, work, arguments, status, why):
    tools.script("app", "echo ran")
    found, output, errors = run("record", *arguments)
    assert (found, output, names(work)) == (status, "", []) and why in errors


def test_a_runtimes_files_leave_the_users_folder(tools, work):
    writes = "echo code > jit-$$.dump; echo v8-version > isolate-0x1-$$-v8.log; /bin/sleep .5"
    tools.script("node", f'[ "$1" = --version ] || {{ {writes}; }}')
    (work / "jit-1.dump").write_text("another's")
    status, _, errors = run("record", "-o", "perf.data", "--", "node", "app.js")
    assert status == 0 and "added for Node: NODE_OPTIONS=" in errors
    assert names(work) == [".debug", "jit-1.dump", "perf.data"]
    assert [path.read_text() for path in (work / ".debug").iterdir()] == ["code\n"]
    assert (work / "perf.data").read_bytes() == PROFILE.read_bytes()


@pytest.mark.parametrize("out", ["perf.data", "out.jslb"])
@pytest.mark.parametrize(("flag", "way"), [("no-omit", "frame pointers"), ("omit", "DWARF")])
def test_a_rebuild_loses_nothing(real_perf, work, flag, way, out):
    def build(*edit):
        (work / "app.c").write_text(PROGRAM % edit)
        flags = ["-O0", "-g", f"-f{flag}-frame-pointer", "-Wl,--build-id"]
        subprocess.run(["cc", *flags, "app.c", "-o", "app"], check=True)

    build("%", "first")
    status, _, errors = run("record", "-o", out, "--", "./app")
    assert status == 0 and f"stacks by {way}" in errors
    build("&", "second")
    assert "first" in run("source", out, "hot")[1]
    assert "div" in run("asm", out, "hot")[1]
    callers = json.loads(run("tree", out, "--invert", "--json")[1])["roots"][0]
    assert (callers["name"], callers["children"][0]["name"]) == ("hot", "main")


@pytest.mark.parametrize("out", ["perf.data", "out.json.gz"])
def test_nodes_code_is_found_without_the_cache(real_perf, work, out):
    if shutil.which("node") is None:
        pytest.skip("needs node")
    code = "function spin(){let s=1;for(let i=1;i<1e6;i++)s=(s*31+i)%1000003;return s}"
    (work / "app.js").write_text(code + "for(let k=0;k<30;k++)spin()")
    assert run("record", "-o", out, "--", "node", "app.js")[0] == 0
    assert {*names(work)} - {".debug"} == {"app.js", out}
    assert json.loads(run("asm", out, "spin", "--no-cache", "--json")[1])["symbols"]


def test_the_window_opens_on_the_recording(tools, monkeypatch):
    from profviewer.cli import window
    from profviewer.cli.main import main

    opened = []
    monkeypatch.setattr(window, "open_files", opened.append)
    monkeypatch.setenv("DISPLAY", ":99")
    assert main(["record", "--no-open", "-o", "a", "--", sys.executable, "-c", ""]) == 0
    assert main(["record", "-o", "b", "--", "/bin/sh", "-c", "exit 4"]) == 4
    assert [path.name for path in opened] == ["b"]
