"""A first picture that another process has worked out, and the window's own that follows it."""

import pickle
import subprocess
import sys
import threading

import pytest

from profviewer.gui.profile import head_start
from profviewer.gui.start.request import for_window
from profviewer.workspace.options import OpenOptions
from profviewer.workspace.session import Session
from tests.gui.shell_support import lines, settle
from tests.support import DEMOS

NATIVE, SCRIPT = DEMOS / "native/a/run1.json.gz", DEMOS / "typescript/run.json.gz"


@pytest.fixture
def open_ahead(new_window, monkeypatch):
    """Open a file with a head start that ends before some step. pytest's process cannot fork."""

    def run(path, fails_at=None):
        class Results:
            def __init__(self, work):
                self.values = {}
                for name, value in work:
                    if name == fails_at:
                        break
                    self.values[name] = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)

            def get(self, name, _):
                return pickle.loads(self.values[name]) if name in self.values else None

            def close(self):
                self.values.clear()

        monkeypatch.setattr(head_start, "can_fork", lambda: True)
        monkeypatch.setattr(head_start, "ForkedResults", Results)
        request, window = (
            head_start.request_with_head_start(path, for_window(OpenOptions())),
            new_window(),
        )
        monkeypatch.setattr(
            Session, "symbolicate", lambda *a: run.released.wait(20) and symbolicate(*a)
        )
        window.add_file(request)
        return window

    run.released, symbolicate = threading.Event(), Session.symbolicate
    yield run
    run.released.set()


def picture(page):
    def cells(table):
        model = table.model()
        rows, columns = range(model.rowCount()), range(model.columnCount())
        return table.current_row, [[model.index(r, c).data() for c in columns] for r in rows]

    tables = page.code.source.table, page.code.assembly.table, page.sidebar.list
    return page.controller.view.funcs.names, lines(page.pane.tree), *map(cells, tables)


@pytest.mark.parametrize("path", [NATIVE, SCRIPT], ids=["native", "source-mapped"])
def test_the_first_picture_is_what_the_window_then_finds(path, open_ahead, new_window, qtbot):
    plain = picture(new_window(path).page)
    window = open_ahead(path)
    qtbot.waitUntil(
        lambda: bool(window.page and window.page.code.shown and window.page.sidebar.list.facts)
    )
    page, first = window.page, window.page.code.shown
    assert not page.controller.symbolicated and len(first.assembly.listing) > 20
    assert picture(page) == plain
    open_ahead.released.set()
    settle()
    assert page.code.shown.assembly.listing.code is not first.assembly.listing.code
    assert picture(page) == plain


def test_another_function_waits_for_the_windows_own_symbols(open_ahead, qtbot):
    window = open_ahead(NATIVE)
    qtbot.waitUntil(lambda: bool(window.page and window.page.code.shown))
    window.tab.select_function("main")
    open_ahead.released.set()
    settle()
    assert window.page.code.shown.assembly.listing.compilation.name == "main"


@pytest.mark.parametrize("step", ["profile", "symbols", "listing"])
def test_a_head_start_that_fails_costs_only_time(step, open_ahead, new_window):
    plain = picture(new_window(NATIVE).page)
    window = open_ahead(NATIVE, fails_at=step)
    open_ahead.released.set()
    settle()
    assert picture(window.page) == plain


def test_a_damaged_file_is_still_reported(open_ahead, tmp_path, monkeypatch):
    (path := tmp_path / "cut.json.gz").write_bytes(NATIVE.read_bytes()[:500])
    monkeypatch.setattr(head_start, "_first_picture", lambda *_: iter(()))
    window = open_ahead(path)
    settle()
    assert "cut.json.gz" in window.tab.error


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_a_real_copy_sends_each_step_without_qt():
    code = """
import sys
from pathlib import Path
from profviewer.gui.profile import head_start
from profviewer.system.progress import SILENT
from profviewer.workspace.options import OpenOptions
sys.modules["PySide6"], head_start.can_fork = None, lambda: True
request = head_start.request_with_head_start(Path(sys.argv[1]), OpenOptions())
print([request.ahead.get(name, SILENT) is not None for name in ("listing", "symbols", "other")])
print(len(request.pending.result().threads) > 0)
"""
    printed = subprocess.check_output([sys.executable, "-c", code, NATIVE], text=True)
    assert printed.splitlines() == ["[True, True, False]", "True"]
