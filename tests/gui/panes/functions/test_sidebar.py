from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from profviewer.gui.panes.functions.sidebar import Sidebar
from profviewer.model.builder import ProfileBuilder
from profviewer.model.profile import Category, Thread
from profviewer.model.tables import ResourceKind, Samples
from tests.gui.pane_support import LEFT, selected_path, show_pane
from tests.gui.shell_support import CTRL, Key, press, settle
from tests.support import profile_from_stacks

URL = "https://example.org/js/app.js"


def lines(sidebar):
    return [sidebar.list.cells.index(row, 0).data() for row in range(sidebar.list.cells.rowCount())]


def web_profile():
    builder = ProfileBuilder([Category("Other"), Category("JS", "yellow", ("Other", "JIT"))])
    host = builder.resource("https://example.org", ResourceKind.WEB_HOST, "example.org")
    run = builder.func(
        "run", resource=host, source=builder.source(URL), line=7, column=3, is_js=True
    )
    own = builder.stack_of([builder.frame(run, category=1, subcategory=1)])
    call = builder.stack(own, builder.frame(builder.func("gc"), category=0))
    samples = Samples(time=[500, 506, 509, 515], stack=[own, call, own, own])
    return builder.build(threads=(Thread(name="page", samples=samples),))


def test_it_describes_the_selection(qtbot, qtmodeltester):
    sidebar = show_pane(qtbot, Sidebar, web_profile(), (250, 400))
    assert lines(sidebar) == [
        *("Hottest  self", "run  75.0%", "gc  25.0%"),
        *("run  samples", "Total  4  100.0%", "Self  3  75.0%"),
        *("Traced total  16 ms", "Traced self  13 ms"),
        *(
            "Host  example.org",
            "Resource  https://example.org",
            f"File  {URL}",
            "Line  7",
            "Column  3",
        ),
        *("Whose code  samples", "My code  3  75.0%", "Other  1  25.0%"),
        *("Categories  samples", "JS  3  75.0%", "JIT  3  75.0%", "Other  1  25.0%"),
    ]
    qtmodeltester.check(sidebar.list.cells)
    sidebar.list.setCurrentIndex(sidebar.list.cells.index(10, 0))
    press("c", held=CTRL)
    assert QApplication.clipboard().text() == URL


def test_hottest_functions_are_selected_by_mouse_and_keyboard(qtbot):
    profile = profile_from_stacks("m;a 5", "m;b 3", "m;c;b 1", "m;c 2")
    sidebar = show_pane(qtbot, Sidebar, profile, (250, 400))
    row = sidebar.list.visualRect(sidebar.list.cells.index(2, 0))
    QTest.mouseClick(sidebar.list.viewport(), LEFT, pos=row.center())
    settle()
    assert lines(sidebar)[4:7] == ["b  samples", "Total  3  27.3%", "all calls  4  36.4%"]
    press(Key.Key_Down)
    assert selected_path(sidebar) == "c"
    with qtbot.waitSignal(sidebar.controller.code_requested):
        press(Key.Key_Return)
    sidebar.controller.update(search="nothing")
    settle()
    assert sidebar.notice.isVisible()
