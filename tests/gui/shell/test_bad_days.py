"""What the window keeps when a reload fails, the cache is broken, or another window writes too."""

import os
import sys
import threading

import pytest
from PySide6.QtWidgets import QApplication

from profviewer.gui.runtime import workers
from profviewer.gui.settings.store import Settings
from profviewer.gui.start.launch import Launch
from profviewer.gui.widgets.table.columns import Cell, TableColumn
from profviewer.gui.widgets.table.copying import aligned_text
from profviewer.system.paths import cache_dir
from tests.gui.shell_support import CTRL, lines, press, settle
from tests.support import DEMOS


def test_reload_keeps_the_old_profile_until_the_new_one_has_loaded(new_window, folded):
    window = new_window(path := folded())
    first = window.page
    first.controller.update(search="lex")
    for damage in (lambda: path.write_text('{"meta": '), path.unlink):
        damage()
        window.tab.reload()
        assert window.page is first and "Reloading" in window.tab.banner.label.text()
        settle()
        assert window.page is first and first.isVisible()
        assert path.name in window.tab.banner.label.text()
        assert lines(first.pane.tree)[0] == "main 6 —"
    folded(text="main;lex 9\nmain;draw 1\n")
    window.tab.banner.buttons[0].click()
    settle()
    assert lines(window.page.pane.tree)[0] == "main 9 —" and window.tab.banner.isHidden()


def test_a_page_that_is_being_built_does_not_take_the_keys(new_window, folded):
    window = new_window(folded())
    window.page.show_view("flame")
    settle()
    first, kept = window.page, []

    def note(_, focused):
        if window.tab.page is first and first.isVisible():
            kept.append(first.isAncestorOf(focused))

    QApplication.instance().focusChanged.connect(note)
    window.tab.reload()
    settle()
    QApplication.instance().focusChanged.disconnect(note)
    assert all(kept) and window.page is not first and window.page.holds_focus(window.page.views)


def test_a_reload_can_be_cancelled_or_repeated(new_window, folded):
    window = new_window(folded())
    first = window.page
    first.controller.update(search="lex")
    window.tab.reload()
    window.tab.banner.buttons[0].click()
    settle()
    assert window.page is first and window.tab.banner.isHidden()
    window.tab.reload()
    window.tab.reload()
    settle()
    assert window.page is not first and window.page.controller.query.search == "lex"


def test_a_comparison_keeps_its_sides_and_filters(new_window, folded):
    window = new_window()
    window.open(Launch(base=(folded(),), new=(new := folded("new.folded"),)))
    settle()
    first = window.page
    first.compare.swap()
    first.controller.update(search="lex")
    first.show_view("tree")
    new.unlink()
    window.tab.reload()
    settle()
    assert window.page is first and "new.folded" in window.tab.banner.label.text()
    folded("new.folded", "main;parse;lex 20\nmain;draw 1\n")
    window.tab.reload()
    settle()
    total = window.page.compare.difference.judgement.total
    assert (total.base.item(), total.new.item()) == (20, 6)
    assert window.page.views.name == first.view_names["tree"]


def test_a_tab_opens_with_a_cache_that_cannot_be_written(new_window):
    cache_dir().parent.write_text("a file, where the cache would be")
    window = new_window(DEMOS / "native/a/run1.json.gz")
    window.tab.select_function("checksum")
    settle()
    assert window.tab.error is None and window.page.code.shown.source.file.endswith(".c")


def test_two_windows_keep_each_others_recent_files(tmp_path):
    path = tmp_path / "settings.json"
    windows = [Settings(path) for _ in range(4)]
    for number, window in enumerate(windows):
        window.put_first("recent", str(number), 12)
    savers = [threading.Thread(target=window.save) for window in windows]
    for step in (threading.Thread.start, threading.Thread.join):
        for saver in savers:
            step(saver)
    assert sorted(Settings(path).list_of("recent", str)) == ["0", "1", "2", "3"]


def test_copied_names_are_no_formulas(new_window, folded):
    window = new_window(folded(text="=1+1;@SUM(A1) 3\n"))
    window.tab.select_function("SUM")
    settle()
    window.page.views.setFocus()
    press("c", held=CTRL)
    assert QApplication.clipboard().text() == "'@SUM(A1)"
    name = TableColumn("Name", lambda _: Cell("=1+1"), 9)
    change = TableColumn("Change", lambda _: Cell("+3"), 9, right=True)
    assert aligned_text([name, change], [0]).split()[2:] == ["'=1+1", "+3"]


def test_a_pane_that_is_working_says_so(new_window, qtbot, monkeypatch):
    from profviewer.gui.panes.code import loading as module

    window = new_window(DEMOS / "native/a/run1.json.gz")
    code, released, load = window.page.code, threading.Event(), module.load_content
    window.tab.select_function("checksum")
    settle()
    code.show_notice("No function is selected")

    def said():
        return [n.title.text() for n in code.findChildren(type(code.notice)) if n.isVisible()]

    monkeypatch.setattr(module, "load_content", lambda *a, **k: released.wait() and load(*a, **k))
    try:
        window.tab.select_function("main")
        qtbot.waitUntil(lambda: said() == ["Working…"])
    finally:
        released.set()
    settle()
    assert code.content.isVisible()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ranks threads")
def test_workers_do_not_yield_to_other_programs(qtbot):
    niceness = []
    workers.submit(lambda: niceness.append(os.getpriority(os.PRIO_PROCESS, 0)))
    qtbot.waitUntil(lambda: niceness == [os.getpriority(os.PRIO_PROCESS, 0)])
