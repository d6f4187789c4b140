"""What differs on Windows and macOS, acted out here. `packaging/check-wine` runs the real thing."""

import io
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from PySide6.QtGui import QKeySequence

from profviewer.cli.main import main
from profviewer.errors import ProfileError
from profviewer.gui.commands.keys import key_sequences
from profviewer.gui.shell.commands import WINDOW_COMMANDS
from profviewer.symbols.binary.base import PinnedFile
from profviewer.symbols.sources.editor import editor_command


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(shutil, "which", lambda name: name)


def test_a_binary_is_read_though_stat_and_fstat_disagree(tmp_path, monkeypatch):
    (path := tmp_path / "app").write_bytes(b"code")
    status = path.stat()
    fields = {name: getattr(status, name) for name in dir(status) if name.startswith("st_")}
    with monkeypatch.context() as patch:
        patch.setattr(os, "fstat", lambda _: SimpleNamespace(**fields | {"st_ctime_ns": 1}))
        pinned = PinnedFile.pin(path)
        assert pinned.read(0, 4) == b"code"
    path.write_bytes(b"other code")
    with pytest.raises(ProfileError, match="changed while it was being read"):
        pinned.read(0, 4)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        (r'"C:\Program Files\ed.exe" -n{line} "{file}"', [r"C:\Program Files\ed.exe", "-n7"]),
        (r"C:\Users\O'Neil\c#\ed.exe", [r"C:\Users\O'Neil\c#\ed.exe"]),
        (r'"\\tools\my bin\ed.exe" --in="a b"', [r"\\tools\my bin\ed.exe", "--in=a b"]),
    ],
)
def test_an_editor_command_is_split_as_on_windows(windows, monkeypatch, tmp_path, setting, words):
    monkeypatch.setenv("PROFVIEWER_EDITOR", setting)
    assert editor_command(tmp_path / "a b.c", 7) == [*words, str(tmp_path / "a b.c")]


def test_an_editor_path_alone_needs_no_quotes(monkeypatch, tmp_path):
    (editor := tmp_path / "my editor").touch(0o755)
    monkeypatch.setenv("PROFVIEWER_EDITOR", str(editor))
    assert editor_command(tmp_path / "a.c", 7) == [str(editor), str(tmp_path / "a.c")]


def test_a_batch_file_gets_no_path_that_its_shell_would_act_on(windows, monkeypatch, tmp_path):
    monkeypatch.setenv("PROFVIEWER_EDITOR", "code.CMD")
    assert editor_command(tmp_path / "a.c", 7) == ["code.CMD", "--goto", f"{tmp_path / 'a.c'}:7"]
    with pytest.raises(ProfileError, match="is a batch file"):
        editor_command(tmp_path / "a&b.c", 7)


@pytest.mark.parametrize(
    "command", ["record -- app", "record --pid 1", "ab old new", "ab --git a b --build make app"]
)
def test_recording_is_refused_on_windows_before_anything_runs(command, monkeypatch, capsys):
    monkeypatch.setattr("profviewer.record.environment.sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("a program was started"))
    assert main(command.split()) == 2
    assert "recording needs Linux or macOS" in capsys.readouterr().err


def test_redirected_text_is_utf8_on_windows(monkeypatch, tmp_path):
    (path := tmp_path / "app.folded").write_text("main;計算 3\n", encoding="utf-8")
    output = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    system = SimpleNamespace(platform="win32", stdout=output, stderr=sys.stderr)
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setattr("profviewer.cli.main.sys", system)
    monkeypatch.setattr(sys, "stdout", output)
    assert main(["top", str(path)]) == 0
    assert "計算" in output.buffer.getvalue().decode()


def test_no_key_of_the_window_is_one_that_macos_keeps(qapp, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    commands = [each for each in WINDOW_COMMANDS if getattr(each, "key", "")]
    keys = {key.toString() for each in commands for key in key_sequences(each)}
    kept = ("Ctrl+Tab", "Ctrl+Shift+Tab", "Ctrl+Space", "Ctrl+H", "Ctrl+M", "Ctrl+`")
    assert not keys & {QKeySequence(key).toString() for key in kept}
    assert {"Meta+Tab", "Meta+Shift+Tab", "Ctrl+W"} <= keys


def test_every_module_imports_without_what_windows_lacks():
    code = """
import importlib, os, pkgutil, signal, sys
import numpy, PySide6.QtWidgets, requests, profviewer
sys.modules.update(dict.fromkeys("fcntl resource pwd grp pty tty termios symbolic".split()))
for name in "SIGHUP SIGKILL SIGQUIT SIGUSR1 SIGUSR2 SIGCHLD SIGPIPE SIGTRAP".split():
    delattr(signal, name)
for name in "sched_getaffinity sched_setaffinity getuid killpg wait4 O_NONBLOCK".split():
    delattr(os, name)
for module in pkgutil.walk_packages(profviewer.__path__, "profviewer."):
    if module.name != "profviewer.symbols.native.lines":  # only imported if symbolic is there
        importlib.import_module(module.name)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
