"""The records of commands and panes, and all that is made from them."""

from pathlib import Path

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QShortcut
from PySide6.QtWidgets import QMenu, QWidget

from profviewer.analysis.transforms.kinds import TRANSFORMS
from profviewer.gui.commands.command import Command, CommandList, choices
from profviewer.gui.commands.keys import KeyFilter, command_for
from profviewer.gui.commands.menus import fill_menu
from profviewer.gui.compare.commands import COMPARISON_COMMANDS
from profviewer.gui.compare.pane import ComparePane
from profviewer.gui.panes.base import Pane
from profviewer.gui.panes.node_commands import NODE_COMMANDS
from profviewer.gui.panes.registry import COMPARISON_PANES, PROFILE_PANES
from profviewer.gui.profile.commands import PROFILE_COMMANDS
from profviewer.gui.shell.commands import WINDOW_COMMANDS
from profviewer.gui.shell.shortcuts import command_keys
from profviewer.gui.start.launch import Launch
from tests.gui.shell_support import CTRL, SHIFT, Key, activate, press, settle

GUIDE = Path(__file__).parents[3] / "docs" / "guide.md"
PLAIN = Qt.KeyboardModifier.NoModifier


def keys_of(entries):
    return [key for each in entries if isinstance(each, Command) for key in each.key.split()]


def texts(menu):
    return [action.text() or "---" for action in menu.actions()]


def titles(window):
    return {action.text().partition("\t")[0] for _, action in window.menus.commands()}


def test_the_guide_lists_exactly_the_keys_of_the_records():
    section = GUIDE.read_text(encoding="utf-8").partition("\n## Keys\n")[2].partition("\n## ")[0]
    assert [line for line in section.splitlines() if line.startswith("| ")][1:] == [
        f"| {where} | `{keys.replace(', ', '`, `').replace(' to ', '` to `')}` | {title} |"
        for where, rows in command_keys(WINDOW_COMMANDS).items()
        for keys, title in rows
    ]


@pytest.mark.parametrize("page_commands", [PROFILE_COMMANDS, COMPARISON_COMMANDS])
def test_no_key_is_claimed_twice(page_commands):
    keys = [*keys_of(WINDOW_COMMANDS), *keys_of(page_commands), *set(keys_of(NODE_COMMANDS))]
    assert sorted(keys) == sorted(set(keys))


def test_every_transform_with_a_menu_text_is_a_command_of_nodes():
    offered = {(kind.menu, kind.key) for kind in TRANSFORMS.values() if kind.menu}
    assert offered and offered <= {(command.title, command.key) for command in NODE_COMMANDS}


@pytest.mark.parametrize(
    ("kinds", "base"), [(PROFILE_PANES, Pane), (COMPARISON_PANES, ComparePane)]
)
def test_every_registered_pane_exists_under_its_own_name(kinds, base):
    assert all(issubclass(kind.load(), base) for kind in kinds)
    assert len({kind.name for kind in kinds}) == len(kinds)


def test_a_menu_shows_its_records_and_a_profiles_text_as_text(qapp):
    ran, menu = [], QMenu()
    records = [
        Command("Hide", "Del x", ran.append, subject=lambda name: name),
        Command("Never", "", ran.append, shown=lambda _: False),
        Command("Only a Key", "k", ran.append, in_menu=False),
        Command("Grey", "", ran.append, "more", enabled=lambda _: False),
        CommandList("Pick", lambda _: choices({"a": "A", "b": "B"}, "b", ran.append), "more"),
    ]
    fill_menu(menu, [record.on("a&b") for record in records])
    assert texts(menu) == ["Hide “a&&b”\tDel", "---", "Grey", "Pick"]
    hide, _, grey, pick = menu.actions()
    pick.menu().aboutToShow.emit()
    assert [action.isChecked() for action in pick.menu().actions()] == [False, True]
    for action in (hide, grey, pick.menu().actions()[0]):
        action.trigger()
    assert ran == ["a&b", "a"]


@pytest.mark.parametrize(
    ("key", "held", "text", "expected"),
    [
        (Key.Key_N, PLAIN, "n", "n"),
        (Key.Key_N, SHIFT, "N", "N"),
        (Key.Key_N, CTRL, "n", None),
        (Key.Key_Plus, SHIFT, "+", "+"),
        (Key.Key_C, CTRL, "\x03", "Ctrl+C"),
        (Key.Key_Return, PLAIN, "\r", "Enter"),
        (Key.Key_Enter, Qt.KeyboardModifier.KeypadModifier, "\r", "Enter"),
        (Key.Key_Delete, PLAIN, "\x7f", "Del"),
        (Key.Key_Shift, SHIFT, "", None),
    ],
)
def test_a_key_press_finds_its_command(qapp, key, held, text, expected):
    commands = [Command("", name, print) for name in ("", "n", "N", "+", "Ctrl+C", "Enter", "Del")]
    found = command_for(QKeyEvent(QEvent.Type.KeyPress, key, held, text), commands)
    assert (found and found.key) == expected


def test_the_palette_offers_what_the_current_tab_can_do(new_window, folded):
    window = new_window()
    assert "&Open…" in titles(window) and not {"&Undo", "Re&load", "Save &As…"} & titles(window)
    press("z", held=CTRL)
    window.open(Launch((folded(),)))
    settle()
    assert {"&Undo", "Save &As…", "Call tree", "Copy Stack", "Next Hot Row"} <= titles(window)
    assert not {"Network", "Zoom Out", "Swap Sides"} & titles(window)
    window.open(Launch(base=(folded(),), new=(folded(),)))
    settle()
    assert {"&Undo", "Re&load", "Swap Sides", "Side by side"} <= titles(window)
    assert "Save &As…" not in titles(window)


def test_a_comparison_reloads_and_keeps_its_selection(new_window, folded):
    window = new_window()
    window.open(Launch(base=(folded(),), new=(folded("new.folded"),)))
    settle()
    window.tab.select_function("fill")
    first = window.page
    press(Key.Key_F5)
    assert window.page is not first and window.page.controller.selection.func.name == "fill"


def test_a_widgets_keys_go_before_the_windows_only_while_they_apply(qtbot):
    widget, ran = QWidget(), []
    qtbot.addWidget(widget)
    commands = [
        Command("Once", "n", lambda: ran.append("widget"), shown=lambda: not ran),
        Command("Back", "Shift+Enter", lambda: ran.append("back")),
    ]
    KeyFilter(widget, lambda: commands)
    QShortcut("N", widget, lambda: ran.append("window"))
    widget.show()
    activate(widget)
    widget.setFocus()
    press("n", "n", Key.Key_Return)
    press(Key.Key_Return, Key.Key_Enter, held=SHIFT)
    assert ran == ["widget", "window", "back", "back"]
