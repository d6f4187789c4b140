"""The commands that open or draw the window, and a second launch."""

import os
import shutil
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from PySide6.QtGui import QImage

from profviewer.cli.main import main
from profviewer.errors import ProfileError
from profviewer.gui.shell.listener import Listener
from profviewer.gui.start import handover, system
from profviewer.gui.start.handover import Handover
from profviewer.gui.start.launch import Launch
from profviewer.gui.widgets.theme import DARK, LIGHT
from profviewer.system.paths import config_dir
from tests.gui.shell_support import restore_look, settle
from tests.support import DEMOS

PROFVIEWER = (sys.executable, "-m", "profviewer")
NATIVE = DEMOS / "native/a/run1.json.gz"
linux = pytest.mark.skipif(sys.platform != "linux", reason="checks Linux's sockets and libraries")


@pytest.fixture(autouse=True)
def runtime_folder(monkeypatch):
    # Not under tmp_path, which is too long for a socket's address.
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
        yield Path(folder)


@linux
def test_second_launch_opens_a_tab_in_the_running_window(new_window, folded, qtbot):
    window, path = new_window(), folded("naïve run.folded")
    Listener(handover.address(), window).launched.connect(window.receive)
    assert stat.S_IMODE(Path(handover.address()).parent.stat().st_mode) == 0o700
    tokens, variable = [], handover.TOKEN_VARIABLE
    window.activateWindow = lambda: tokens.append(os.environ.get(variable))
    environment = os.environ | {variable: "from-the-file-manager"}
    with subprocess.Popen([*PROFVIEWER, path.name], cwd=path.parent, env=environment) as second:
        try:
            qtbot.waitUntil(lambda: second.poll() == 0, timeout=20_000)
        finally:
            second.kill()
    settle()
    assert window.current_tab().path == path and window.current_tab().page
    assert tokens == ["from-the-file-manager"] and variable not in os.environ


@linux
@pytest.mark.parametrize("answer", [b"", handover.ACCEPTED], ids=["frozen", "answering"])
def test_a_window_behind_a_pipe_is_not_waited_for_without_end(answer, monkeypatch):
    import tty

    # Like a named pipe of Windows, a terminal is opened by name and carries bytes both ways.
    window, pipe = os.openpty()
    tty.setraw(pipe)
    if answer:
        os.write(window, answer)
    else:
        monkeypatch.setattr(handover, "_PATIENCE", 0.05)
    assert handover._send_over_pipe(b"files\n", os.ttyname(pipe)) == bool(answer)
    assert os.read(window, 100) == b"files\n"
    os.close(window)
    os.close(pipe)


@linux
def test_socket_folder_that_others_can_enter_is_not_used(runtime_folder, monkeypatch):
    exposed = runtime_folder / f"profviewer-{os.getuid()}"
    exposed.mkdir()
    exposed.chmod(0o755)
    (runtime_folder / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(runtime_folder / "tmp"))
    assert Path(handover.address()).is_relative_to(runtime_folder / "tmp")
    assert not handover.hand_over(Launch(), handover.address())


def test_only_whole_launches_are_accepted(tmp_path):
    launch = Launch((tmp_path / "a b",), (tmp_path / "c",), (tmp_path / "d",))
    assert handover.decode(handover.encode(Handover(launch, "a1"))) == (launch, "a1")
    assert handover.decode(handover.encode(Handover(launch, "a\0"))) == (launch, "")
    assert handover.decode(b'{"version": 1, "files": [], "base": [], "new": []}') == (Launch(), "")
    for bad in (Launch((Path("-"),)), Launch(base=(tmp_path,))):
        assert handover.decode(handover.encode(Handover(bad))) is None
    assert [handover.decode(junk) for junk in (b"", b"[]", b'{"files": 1}')] == [None] * 3
    assert handover.decode(b'{"version": 1, "files": [1], "base": [], "new": []}') is None


@linux
def test_missing_library_or_display_is_named(monkeypatch, capsys):
    monkeypatch.delenv("QT_QPA_PLATFORM")
    monkeypatch.delenv("DISPLAY", raising=False)
    assert main(["demo"]) == 2
    assert "there is no display" in capsys.readouterr().err
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setattr(system, "_loads", lambda name: "cursor" not in name and "EGL" not in name)
    monkeypatch.setattr(shutil, "which", lambda _: None)
    with pytest.raises(ProfileError, match=r"sudo apt install libegl1 libxcb-cursor0$"):
        system.check_system()


def test_loading_can_start_before_qt_and_numpy_are_imported():
    code = "import sys, profviewer.cli.window; print({'PySide6', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_finder_event_becomes_a_launch():
    code = """
from PySide6.QtCore import QUrl
from PySide6.QtGui import QFileOpenEvent
from profviewer.gui.app import _MacApplication
app = _MacApplication([])
app.file_opened.connect(lambda launch: print(launch.files[0].name))
app.sendEvent(app, QFileOpenEvent(QUrl.fromLocalFile("/runs/a b.json.gz")))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "a b.json.gz\n"


def test_usage_faults_open_no_window(capsys):
    assert main(["tpo"]) == 2
    assert "no such file" in capsys.readouterr().err
    assert main(["compare", str(NATIVE)]) == 2
    assert "BASE NEW" in capsys.readouterr().err


@pytest.fixture
def shoot(qapp, tmp_path):
    def run(*arguments):
        status = main(["screenshot", *map(str, arguments), "-o", str(tmp_path / "out.png")])
        return QImage(str(tmp_path / "out.png")) if status == 0 else status

    yield run
    restore_look()


def test_screenshot_follows_its_options_and_leaves_settings_alone(shoot, folded):
    config_dir().mkdir(parents=True)
    stored = '{"version": 1, "values": {"appearance.theme": "dark"}}'
    config_dir("settings.json").write_text(stored)
    path = folded()
    plain = shoot(path, "--size", "900x600")
    assert (plain.width(), plain.height(), plain.pixelColor(899, 0)) == (900, 600, LIGHT.window)
    assert shoot(path, "--size", "900x600") == plain
    for options in (
        ("--view", "flame"),
        ("--select", "fil"),
        ("--transform", "merge-function:lex"),
    ):
        assert shoot(path, "--size", "900x600", *options) != plain
    assert shoot(path, "--theme", "dark").pixelColor(1279, 0) == DARK.window
    assert [file.name for file in config_dir().iterdir()] == ["settings.json"]
    assert config_dir("settings.json").read_text() == stored


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        (("--select", "absent"), "no function matches"),
        (("--thread", "9"), "no thread"),
        (("--search", "(", "--regex"), "not a regular expression"),
    ],
)
def test_screenshot_reports_bad_options(shoot, folded, capsys, tmp_path, options, fault):
    assert shoot(folded(), *options) == 2
    message = capsys.readouterr().err
    assert fault in message and "app.folded" in message
    assert not (tmp_path / "out.png").exists()


@linux
@pytest.mark.skipif(not shutil.which("Xvfb") or not shutil.which("xdotool"), reason="needs Xvfb")
def test_real_window_opens_and_quits_cleanly(folded, monkeypatch, qtbot):
    from tests.bench.window_run import xvfb

    with xvfb() as display:
        monkeypatch.setenv("DISPLAY", display)
        monkeypatch.delenv("QT_QPA_PLATFORM")
        with subprocess.Popen([*PROFVIEWER, folded()], stderr=subprocess.PIPE, text=True) as window:
            try:
                find = ["xdotool", "search", "--sync", "--onlyvisible", "--name", "app.folded"]
                subprocess.run([*find, "windowfocus"], check=True, timeout=60)
                # The file joins the recent ones once it has loaded.
                qtbot.waitUntil(config_dir("settings.json").exists, timeout=60_000)
                subprocess.run(["xdotool", "key", "ctrl+q"], check=True)
                assert window.wait(20) == 0
            finally:
                window.kill()
            assert "Traceback" not in window.stderr.read()
    assert len(list(config_dir("views").iterdir())) == 1


def test_the_window_needs_neither_pyqtgraph_nor_the_symbolizer_to_appear():
    code = """
import sys
from profviewer.gui.start.pyside import import_pyside
import_pyside()
import profviewer.gui.app, profviewer.gui.shell.main
print({"pyqtgraph", "profviewer.symbols.symbolizer", "PySide6.QtNetwork"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
