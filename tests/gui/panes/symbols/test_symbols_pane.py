import shutil

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from profviewer.formats.read import read_profile
from profviewer.gui.panes.symbols.pane import SymbolsPane
from profviewer.gui.runtime.jobs import any_job_busy
from profviewer.gui.settings.servers import with_stored_servers
from profviewer.gui.state.controller import Controller
from profviewer.symbols.base import SymbolOptions
from profviewer.workspace.session import Session
from tests.support import DEMOS

A, B = DEMOS / "native" / "a", DEMOS / "native" / "b"


def settle(qtbot):
    qtbot.waitUntil(lambda: not any_job_busy(), timeout=20_000)


@pytest.fixture
def pane(qtbot, tmp_path):
    """A recording with one lib beside it, and another build of the other."""
    for source in (A / "run1.json.gz", A / "libgeom.so", B / "particles"):
        shutil.copy(source, tmp_path)
    path = tmp_path / "run1.json.gz"
    controller = Controller(Session(read_profile(path), path))
    controller.update(threads=tuple(range(len(controller.session.profile.threads))))
    pane = SymbolsPane(controller)
    qtbot.addWidget(pane)
    pane.show()
    controller.symbolicate()
    settle(qtbot)
    yield pane
    settle(qtbot)
    controller.close()


def cells(pane, row):
    return [pane.table.cells.index(row, column).data() for column in range(6)]


def test_libs_by_weight_with_their_state(pane, qtbot, qtmodeltester, tmp_path):
    qtmodeltester.check(pane.table.cells)
    assert cells(pane, 0)[3:5] == ["particles", "Another build"]
    # 328 + 101 + 37 samples end in its three functions.
    assert cells(pane, 1)[0] == "466"
    assert cells(pane, 1)[3:] == [
        "libgeom.so",
        "Names, lines, assembly",
        str(tmp_path / "libgeom.so"),
    ]
    details = pane.details.toPlainText()
    assert "rebuilt after recording" in details
    assert "/opt/demo/particles/a/particles" in details
    qtbot.keyClick(pane.table, Qt.Key.Key_Down)
    assert pane.details.toPlainText().startswith("libgeom.so")


def test_locate(pane, qtbot):
    pane.locate(B / "particles")
    settle(qtbot)
    assert "another build" in pane.banner.label.text()

    qtbot.mouseClick(pane.locate_button, Qt.MouseButton.LeftButton)
    dialog = pane.findChild(QFileDialog)
    dialog.fileSelected.emit(str(A / "particles"))
    dialog.close()
    settle(qtbot)
    assert cells(pane, 0)[3:] == ["particles", "Names, lines, assembly", str(A / "particles")]
    assert "checksum" in pane.controller.view.profile.strings
    assert not pane.banner.isVisible()


def test_search_again_finds_what_has_appeared(pane, qtbot, tmp_path):
    shutil.copyfile(A / "particles", tmp_path / "particles")
    qtbot.mouseClick(pane.again_button, Qt.MouseButton.LeftButton)
    settle(qtbot)
    assert cells(pane, 0)[4] == "Names, lines, assembly"


def test_switches_are_off_at_first_and_stored(pane, qtbot, monkeypatch):
    monkeypatch.setattr("profviewer.symbols.find.servers.Servers.download", lambda *_: False)
    switches = pane.switches
    qtbot.keyClicks(switches.addresses, "http://127.0.0.1/symbols nonsense\r")
    assert "nonsense is not" in switches.hint.text()
    assert with_stored_servers(SymbolOptions()) == SymbolOptions()
    for box in (switches.use_servers, switches.debuginfod):
        qtbot.keyClick(box, Qt.Key.Key_Space)
    settle(qtbot)
    stored = with_stored_servers(SymbolOptions())
    assert (stored.debuginfod, stored.servers[0]) == (True, "http://127.0.0.1/symbols")
    assert "http://127.0.0.1/symbols/particles/" in pane.details.toPlainText()
