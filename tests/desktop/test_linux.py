import gzip
import os
import shutil
import subprocess
import time

import pytest

from profviewer.cli.main import main
from profviewer.desktop import linux

TOOLS = ("desktop-file-validate", "update-mime-database", "update-desktop-database", "gio")
pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, TOOLS)), reason=f"needs {', '.join(TOOLS)}"
)


@pytest.fixture
def home(tmp_path, monkeypatch):
    folder = tmp_path / "données de l'utilisateur"
    folder.mkdir()
    monkeypatch.setenv("XDG_DATA_HOME", str(folder))
    monkeypatch.setenv("XDG_DATA_DIRS", "/usr/share")
    return folder


def listing(folder):
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


def content_type(path):
    command = ["gio", "info", "-a", "standard::content-type", path]
    return subprocess.check_output(command, text=True).split()[-1]


def test_the_launcher_is_valid(home):
    assert main(["desktop", "install"]) == 0
    command = ["desktop-file-validate", home / "applications/profviewer.desktop"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_only_profiles_change_their_type(home, tmp_path):
    ours = ["profile.json.gz", "before.json.gz", "a.jslb", "a.jslb.gz", "a.cpuprofile"]
    ours += ["profile.json (1).gz", "profile.json(12).gz", "a.jslb (1).gz"]
    others = ["a.tar.gz", "a.txt.gz", "a.gz", "a.json", "a.tar (1).gz", "a.json (old).gz"]
    for name in ours + others:
        (tmp_path / name).write_bytes(gzip.compress(b"{}") if name.endswith("gz") else b"{}")
    before = {name: content_type(tmp_path / name) for name in others}
    linux.install(["/bin/true"])
    assert {name: content_type(tmp_path / name) for name in others} == before
    for name in ours:
        handlers = subprocess.check_output(
            ["gio", "mime", content_type(tmp_path / name)], text=True
        )
        assert handlers.splitlines()[0].endswith("profviewer.desktop")


def test_a_perf_recording_is_known_by_its_name_or_its_start(home, tmp_path):
    contents = {
        "perf.data": b"\0",
        "run.perf.data": b"\0",
        "run-2.data": b"PERFILE2h" + bytes(99),
        "other.data": bytes(99),
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    linux.install(["/bin/true"])
    ours = [name for name in contents if content_type(tmp_path / name) == "application/x-perf-data"]
    assert ours == ["perf.data", "run.perf.data", "run-2.data"]
    handlers = subprocess.check_output(["gio", "mime", "application/x-perf-data"], text=True)
    assert handlers.splitlines()[0].endswith("profviewer.desktop")


@pytest.mark.parametrize("folder", ["my prögrams", 'odd $HOME `id` "q" \\ 100%'])
def test_gio_open_passes_the_file(home, tmp_path, folder):
    program, seen = tmp_path / folder / "viewer", tmp_path / "seen"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nprintf %s "$1" > "{seen}.part"\nmv "{seen}.part" "{seen}"\n')
    program.chmod(0o755)
    profile = program.parent / "größe 1.json.gz"
    profile.write_bytes(gzip.compress(b"{}"))
    linux.install([str(program)])
    subprocess.run(["gio", "open", profile], check=True, env=os.environ | {"LC_ALL": "C.UTF-8"})
    deadline = time.monotonic() + 30
    while not seen.exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert seen.read_text(encoding="utf-8") == str(profile)


def test_uninstall_leaves_the_folder_as_it_was(home):
    (home / "icons").mkdir()
    (home / "notes.txt").write_text("mine")
    before = listing(home)
    for _ in range(2):
        linux.install(["/bin/true"])
    assert linux.is_installed()
    assert main(["desktop", "uninstall"]) == 0
    assert listing(home) == before


def test_uninstall_keeps_what_another_program_added_since(home, tmp_path):
    linux.install(["/bin/true"])
    package = (home / "mime/packages/profviewer.xml").read_text()
    other = package.replace("application/x-", "application/x-other-").replace("*.", "*.other-")
    (home / "mime/packages/other.xml").write_text(other)
    linux.uninstall()
    for name in ("a.other-jslb", "a.jslb"):
        (tmp_path / name).write_bytes(b"\0")
    assert content_type(tmp_path / "a.other-jslb") == "application/x-other-jslb"
    assert content_type(tmp_path / "a.jslb") == "application/octet-stream"


def test_missing_tools_are_named_before_anything_is_written(home, monkeypatch, capsys):
    monkeypatch.setenv("PATH", "")
    assert main(["desktop", "install"]) == 2
    assert "apt install shared-mime-info" in capsys.readouterr().err
    assert listing(home) == {}
