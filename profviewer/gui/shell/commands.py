"""The commands of the window itself, menu by menu."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from profviewer.gui.commands.command import BoundCommand, Command, CommandList, MenuEntry, choices
from profviewer.gui.page.page import Page
from profviewer.gui.profile.page import ProfilePage
from profviewer.gui.shell import files
from profviewer.gui.shell.titles import distinct_names
from profviewer.gui.shell.window import TabbedWindow
from profviewer.gui.start.launch import DEMOS, Launch, demo
from profviewer.gui.widgets.appearance import THEMES, appearance
from profviewer.gui.widgets.controls import tell
from profviewer.gui.widgets.labels import button_text
from profviewer.version import __version__

_ABOUT = f"profviewer {__version__}\n\nCPU profiles, their source and assembly, offline."


def _of_page(
    title: str, key: str, run: Callable[[Page], object], group: str = ""
) -> Command[[TabbedWindow]]:
    return Command(title, key, lambda w: w.page and run(w.page), group, enabled=lambda w: w.page)


def _choose_tab(index: int) -> Command[[TabbedWindow]]:
    return Command("Choose a Tab", f"Ctrl+{index + 1}", lambda w: w.show_tab(index), in_menu=False)


def _recent_files(window: TabbedWindow) -> list[BoundCommand]:
    paths = files.recent_files()
    openers: list[BoundCommand] = [
        Command(button_text(name), "", partial(window.open, Launch((path,))))
        for path, name in zip(paths, distinct_names(paths), strict=True)
    ]
    clear = Command("Clear the List", "", files.clear_recent, "clear", enabled=lambda: paths)
    return [*openers, clear]


def _demos(window: TabbedWindow) -> list[BoundCommand]:
    return [
        Command(title, "", partial(window.open, demo(name))) for name, (title, _) in DEMOS.items()
    ]


def _themes(_: TabbedWindow) -> list[BoundCommand]:
    return choices(THEMES, appearance().theme_name, appearance().choose_theme)


def _grow_text(steps: int, _: TabbedWindow) -> None:
    appearance().choose_text_step(appearance().text_step + steps)


def _show_palette(window: TabbedWindow) -> None:
    from profviewer.gui.shell.palette import Palette

    Palette(window, window.menus.commands()).open()


def _show_shortcuts(window: TabbedWindow) -> None:
    # It imports the commands of a comparison, which most windows never need.
    from profviewer.gui.shell.shortcuts import show_shortcuts

    show_shortcuts(window, WINDOW_COMMANDS)


def _record(window: TabbedWindow) -> None:
    from profviewer.gui.record.dialog import RecordDialog

    RecordDialog.show_for(window, window.open)


def _experiment(window: TabbedWindow) -> None:
    from profviewer.gui.record.experiment import ExperimentDialog

    ExperimentDialog.show_for(window, window.open)


FILE_MENU: list[MenuEntry[[TabbedWindow]]] = [
    Command("&Open…", "Ctrl+O", TabbedWindow.ask_to_open),
    CommandList("Open &Recent", _recent_files),
    CommandList("Open &Demo", _demos),
    Command("Compare &With…", "Ctrl+Shift+O", TabbedWindow.ask_to_compare),
    Command("R&ecord…", "Ctrl+R", _record),
    Command("Run an Ex&periment…", "Ctrl+Shift+R", _experiment),
    Command("Re&load", "F5", lambda w: w.tab.reload() if w.tab else None, enabled=lambda w: w.tab),
    Command(
        "Save &As…",
        "Ctrl+S Ctrl+Shift+S",
        lambda w: w.page.save_as() if isinstance(w.page, ProfilePage) else None,
        "save",
        enabled=lambda w: isinstance(w.page, ProfilePage),
    ),
    _of_page("E&xport…", "Ctrl+E", lambda page: page.export_view(), "save"),
    Command("&Close Tab", "Ctrl+W", lambda w: w.close_tab(w.tab_bar.currentIndex()), "close"),
    Command("&Quit", "Ctrl+Q", lambda w: w.close(), "close"),
]
UNDO = _of_page("&Undo", "Ctrl+Z Alt+Left", lambda page: page.controller.back())
REDO = _of_page("&Redo", "Ctrl+Shift+Z Ctrl+Y Alt+Right", lambda page: page.controller.forward())
EDIT_MENU: list[MenuEntry[[TabbedWindow]]] = [
    UNDO,
    REDO,
    _of_page("Reset &View", "", lambda page: page.reset_view()),
    _of_page("&Find", "Ctrl+F", lambda page: page.focus_search(), "find"),
]
VIEW_MENU: list[MenuEntry[[TabbedWindow]]] = [
    Command("Command &Palette…", "Ctrl+Shift+P", _show_palette),
    _of_page("&Next Pane", "F6", lambda page: page.focus_next_pane(), "go"),
    Command("Next &Tab", "Ctrl+Tab", lambda w: w.step_tab(1), "go"),
    Command("Pre&vious Tab", "Ctrl+Shift+Tab", lambda w: w.step_tab(-1), "go"),
    *map(_choose_tab, range(9)),
    Command("&Larger Text", "Ctrl++ Ctrl+=", partial(_grow_text, 1), "look"),
    Command("&Smaller Text", "Ctrl+-", partial(_grow_text, -1), "look"),
    Command("&Usual Text Size", "Ctrl+0", lambda _: appearance().choose_text_step(0), "look"),
    CommandList("T&heme", _themes, "look"),
]
HELP_MENU: list[MenuEntry[[TabbedWindow]]] = [
    Command("&Keyboard Shortcuts", "? F1", _show_shortcuts),
    Command("&About profviewer", "", lambda w: tell(w, "About profviewer", _ABOUT)),
]
WINDOW_COMMANDS = [*FILE_MENU, *EDIT_MENU, *VIEW_MENU, *HELP_MENU]
