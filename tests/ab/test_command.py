"""`profviewer ab`, over a stand-in for perf unless a test says otherwise."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from profviewer.ab.machine import sampling_rates
from profviewer.cli.main import main
from profviewer.diff.saved.reading import open_saved
from profviewer.record.processes import is_running
from profviewer.workspace.options import OpenOptions
from tests.ab.stand_ins import QUICK, SLOW, attaching_perf
from tests.record.stand_ins import names, run, start

GIT = shutil.which("git")


@pytest.fixture
def app(tools):
    """Notes each run's first argument and its cores."""
    attaching_perf(tools)
    note = "while read k v; do [ $k = Cpus_allowed_list: ] && echo $1 $v; done </proc/$$/status"
    tools.script("app", f"{note} >>../order; echo noise")
    return tools


def experiment_of(path):
    comparison, _ = open_saved(Path(path), OpenOptions())
    comparison.close()
    return comparison.experiment


def order():
    return [line.split() for line in Path("../order").read_text().splitlines()]


def test_pairs_are_in_random_order_and_the_file_gives_the_same_answer(app, work, capsys):
    status, output, _ = run(
        "ab", f"app a {QUICK}", f"app b {SLOW}", "--pairs=20", "--json", "--fail-over=5"
    )
    answer, ran = json.loads(output), "".join(side for side, _ in order()[2:])
    first = answer["functions"][0]
    assert (status, first["name"], first["delta"], first["verdict"]) == (1, "f", 1000, "slower")
    pairs = [ran[at : at + 2] for at in range(0, len(ran), 2)]
    assert len(pairs) == 20 and set(pairs) == {"ab", "ba"}
    assert names(work) == ["app.pvcmp"]
    made = experiment_of("app.pvcmp")
    assert [
        "ab" if a.start < b.start else "ba" for a, b in zip(made.base, made.new, strict=True)
    ] == pairs
    assert (made.mode, made.ended, made.sequential) == ("turns", "pairs", False)
    assert main(["diff", "app.pvcmp", "--json", "--fail-over=5"]) == 1
    assert json.loads(capsys.readouterr().out) == answer


def test_a_duet_shares_a_core_and_ends_once_it_is_decided(app):
    assert (
        run("ab", f"app a {QUICK}", f"app b {SLOW}", "--duet", "-o", "x.pvcmp", "--html=x.html")[0]
        == 0
    )
    assert "Peak memory" in Path("x.html").read_text("utf-8")
    (cores,) = {cores for _, cores in order()[2:]}
    made = experiment_of("x.pvcmp")
    assert cores.isdigit()
    assert (made.mode, made.ended, made.sequential) == ("duet", "decided", True)


def test_memory_and_times_are_the_programs_own(app):
    app.script(
        "big", "import time; held = b'x' * (40 << 20); time.sleep(0.2)", f"{sys.executable} -IS"
    )
    run("ab", f"app a {QUICK}", f"big {QUICK}", "--pairs=50", "--budget=0.001", "-o", "x.pvcmp")
    made = experiment_of("x.pvcmp")
    assert (made.ended, len(made.base)) == ("budget", 3)
    assert all(facts.peak_bytes < 8 << 20 for facts in made.base)
    assert all(40 << 20 < facts.peak_bytes < 70 << 20 for facts in made.new)
    assert all(facts.wall_ms > facts.cpu_ms + 190 for facts in made.new)


def test_ctrl_c_ends_the_program_and_gives_the_answer_so_far(app, work):
    app.script(
        "hangs",
        "echo >>../n; [ $(/usr/bin/wc -l <../n) = 4 ] || exit 0\n"
        "echo $$ >../pid; exec /bin/sleep 600",
    )
    process, pid = (
        start("ab", f"app a {QUICK}", f"hangs {SLOW}", "--pairs=9", "--json"),
        work / "../pid",
    )
    while process.poll() is None and not (pid.exists() and pid.read_text()):
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGINT)
    assert json.loads(process.communicate()[0])["base_runs"] == 2 and process.returncode == 0
    made = experiment_of("app.pvcmp")
    assert (made.ended, made.sequential) == ("interrupted", True)
    assert not is_running(int(pid.read_text()))


def test_a_failing_run_ends_it_with_its_output(app, work):
    app.script("flaky", "[ -e ../ran ] && echo out && echo port in use >&2 && exit 7; : >../ran")
    status, output, errors = run("ab", f"app a {QUICK}", f"flaky {QUICK}", "--json")
    assert (status, output, names(work)) == (2, "", [])
    assert errors.endswith(
        "out\nport in use\nprofviewer: the new command ended with status 7 in pair 1\n"
    )


def test_a_recorder_that_cannot_attach_starts_the_program_itself(tools):
    tools.script("app", "exit 0")
    status, _, errors = run("ab", "app", "app", "--pairs=1", "--no-symbolicate")
    assert status == 0 and "wall times include the recorder's own" in errors
    assert experiment_of("app.pvcmp").base[0].peak_bytes is None


@pytest.mark.parametrize(
    ("words", "why"),
    [
        (["app"], "give two commands"),
        (["app", " "], "empty"),
        (["app", "app '"], "quotation"),
        (["app", "app >log"], "no shell runs"),
        (["app", "nope"], "nope: command not found"),
        (["app", "app", "--build", "make"], "--build needs --git"),
        (["app", "app", "-o", "x.json"], "must end in .pvcmp"),
        (["app", "app", "-o", "no/x.pvcmp"], "folder does not exist"),
    ],
)
def test_bad_usage_is_refused_before_anything_runs(app, work, capsys, words, why):
    assert main(["ab", *words]) == 2
    assert why in capsys.readouterr().err and not (work / "../order").exists()


def test_revisions_are_built_apart_from_the_checkout(app, work, monkeypatch):
    def git(*words):
        identity = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
        subprocess.run([GIT, *identity, *words], check=True, capture_output=True, cwd=work)

    def everything():
        return {p: (p.stat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in work.rglob("*")}

    (app.folder / "git").symlink_to(GIT)
    git("init")
    (work / "sub").mkdir()
    for version in ("one", "two"):
        (work / "sub/version").write_text(version)
        git("add", ".")
        git("commit", "-m", version)
    (work / "sub/version").write_text("uncommitted")
    app.script("show", f"read v <built; echo $v ${{#PWD}} >>{work}/../shown")
    before, output = everything(), work / "../x.pvcmp"
    monkeypatch.setenv("GIT_INDEX_FILE", str(work / ".git/index"))  # as under a hook
    build = "echo building; /bin/cat version >built"
    words = ["--git", "HEAD~1", "HEAD", "--build", build, f"show {QUICK}", "--pairs=1", "--json"]
    status, answer, errors = run("ab", *words, "-o", output, cwd=work / "sub")
    assert status == 0 and json.loads(answer) and "uncommitted changes" in errors
    shown = {*(work / "../shown").read_text().split()}
    assert len(shown) == 3 and {"one", "two"} < shown
    assert everything() == before
    assert "HEAD~1" in experiment_of(output).commands[0]


def test_real_perf_saves_names_and_source_that_outlive_the_builds(real_perf, work, capsys):
    for name, count in (("old", 10), ("new", 40)):
        source = f"int main(void) {{\n  for (volatile int i = {count}000000; i; i--);\n}}\n"
        (work / f"{name}.c").write_text(source)
        subprocess.run(["cc", "-g", f"{name}.c", "-o", name], check=True)
    assert run("ab", "./old", "./new", "--pairs=1", "-o", "../x.pvcmp")[0] == 0
    for file in work.iterdir():
        file.unlink()
    assert main(["diff", "../x.pvcmp", "--function=main", "--no-cache"]) == 0
    assert "i = 40000000" in capsys.readouterr().out
    assert sum(name.startswith("source/") for name in zipfile.ZipFile("../x.pvcmp").namelist()) >= 2


@pytest.mark.parametrize(
    ("limit", "cores", "cpu_ms", "rates"),
    [
        (100_000, 1, 5000, [9973, 4999]),
        (100_000, 1, 700, [9973, 9973]),
        (100_000, 8, 5000, [4987, 2501]),
        (8000, 1, 100, [6001, 6001]),
    ],
)
def test_the_rate_suits_the_run_and_the_kernel(monkeypatch, tmp_path, limit, cores, cpu_ms, rates):
    (file := tmp_path / "limit").write_text(str(limit))
    monkeypatch.setattr("profviewer.ab.machine.Path", lambda _: file)
    assert list(sampling_rates(cores, cpu_ms).values()) == rates
