"""The user's code first, in the panes."""

from profviewer.gui.page.filter_bar import FilterBar
from profviewer.gui.panes.charts.flame_pane import FlamePane
from profviewer.gui.panes.code.pane import CodePane
from profviewer.gui.panes.tree.pane import TreePane
from profviewer.gui.state.controller import Controller
from profviewer.workspace.session import Session
from tests.gui import pane_support
from tests.gui.shell_support import Key, press, settle, show_pane
from tests.support import profile_from_stacks

START = "_start@app;__libc_start_main@libc.so.6;call_main@libc.so.6;main@app"
PROFILE = profile_from_stacks(
    f"{START};load@app;memcpy@libc.so.6 6", f"{START};inflate@/usr/lib/libz.so.1 3", f"{START} 1"
)


def shown(qtbot, kind):
    controller = Controller(Session(PROFILE))
    pane = kind(controller)
    controller.setParent(pane)
    if kind is CodePane:
        list(pane.build())
    show_pane(qtbot, controller, pane, (800, 400))
    return controller, pane


def test_the_legend_follows_the_switch_and_the_choice_of_colours(qtbot):
    pane = pane_support.show_pane(qtbot, FlamePane, PROFILE)
    bar = FilterBar(pane.controller)
    qtbot.addWidget(bar)

    def legend():
        settle()
        return [text for _, text in pane.legend.entries]

    assert legend() == ["Standard library 60.0%", "libz 30.0%", "My code 10.0%"]
    assert len({entry.color for entry, _ in pane.legend.entries}) == 3
    bar.mine.click()
    assert legend() == ["My code 100.0%"]
    bar.mine.click()
    pane.legend.choice.activated.emit(pane.legend.choice.findData("category"))
    assert legend() == ["Other 100.0%"]


def test_start_up_frames_share_a_row_until_it_is_activated(qtbot):
    _, pane = shown(qtbot, TreePane)
    outline = pane.tree.outline

    def rows():
        return list(zip(map(outline.content.name, outline.nodes), outline.depths, strict=True))[:4]

    assert rows() == [("call_main", 0), ("main", 1), ("load", 2), ("memcpy", 3)]
    pane.tree.rows.setFocus()
    press(Key.Key_Home)
    press(Key.Key_Return)
    assert rows() == [("_start", 0), ("__libc_start_main", 1), ("call_main", 2), ("main", 3)]


def test_a_function_without_source_offers_the_users_caller(qtbot):
    controller, pane = shown(qtbot, CodePane)
    offer = pane.own_caller
    assert offer.isVisible() and offer.height() > 10 and "from load" in offer.label.text()
    offer.buttons[1].click()
    settle()
    assert (controller.query.only, controller.selection.func.name) == ("mine", "load")
    assert not offer.isVisible()
