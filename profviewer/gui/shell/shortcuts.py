"""The table of keys, which the Keyboard Shortcuts dialog shows and the guide prints."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Sequence

from PySide6.QtWidgets import QTextBrowser, QWidget

from profviewer.gui.commands.command import Command, MenuEntry
from profviewer.gui.compare.commands import COMPARISON_COMMANDS
from profviewer.gui.panes.code.assembly_panel import ASSEMBLY_COMMANDS
from profviewer.gui.panes.code.choices import COMPILATION_COMMANDS
from profviewer.gui.panes.code.find_bar import FIND_COMMANDS
from profviewer.gui.panes.code.options import OPTION_COMMANDS
from profviewer.gui.panes.code.source_panel import OPEN_IN_EDITOR
from profviewer.gui.panes.code.spot_bar import SPOT_COMMANDS
from profviewer.gui.panes.code.table import COPY_ROWS, HOT_ROW_COMMANDS
from profviewer.gui.panes.node_commands import NODE_COMMANDS
from profviewer.gui.panes.timeline.commands import TIMELINE_COMMANDS
from profviewer.gui.panes.timeline.keys import MOVEMENT_KEYS
from profviewer.gui.profile.commands import PROFILE_COMMANDS
from profviewer.gui.widgets.controls import show_panel
from profviewer.gui.widgets.labels import sections_html
from profviewer.gui.widgets.theme import theme

Rows = Sequence[tuple[str, str]]  # keys, and what they do

# Keys that move about within one widget, and so are no commands.
_MOVEMENT: dict[str, Rows] = {
    "Profile": [("Esc", "Clear the search, then the range")],
    "Timeline": MOVEMENT_KEYS,
    "Call tree": (
        ("↑ ↓ PgUp PgDn", "Move; so do Home and End"),
        ("←", "Collapse, then go to the parent"),
        ("→", "Expand, then enter"),
        ("* or Alt+click", "Expand the descendants"),
        ("Menu or right-click", "List transforms and ways to copy"),
    ),
    "Flame graph and stack chart": (
        ("Arrows", "Select the parent, widest child, neighbours"),
        ("W A S D or H J K L", "Pan; so does dragging"),
        ("Q E, Y U or Ctrl+↑ ↓", "Zoom; so does Ctrl+wheel"),
        ("z / 0", "Zoom to the selection / reset the zoom"),
    ),
}
_CODE_COMMANDS: list[Command[...]] = [
    *HOT_ROW_COMMANDS,
    *COMPILATION_COMMANDS,
    *ASSEMBLY_COMMANDS,
    *SPOT_COMMANDS,
    *OPTION_COMMANDS,
    OPEN_IN_EDITOR,
    *FIND_COMMANDS,
    COPY_ROWS,
]
_COLUMNS = (
    ("Window", "Profile"),
    ("Selected node", "Call tree", "Comparison"),
    ("Timeline", "Flame graph and stack chart", "Source and assembly"),
)
_MOST_KEYS = 3  # a longer run, such as Ctrl+1 to Ctrl+9, is given by its ends


def command_keys(window_commands: Iterable[MenuEntry[...]]) -> dict[str, Rows]:
    """Return the commands that have keys, by where the keys work."""
    return {
        "Window": _rows(window_commands),
        "Profile": _rows(PROFILE_COMMANDS),
        "Selected node": _rows(NODE_COMMANDS),
        "Timeline": _rows(TIMELINE_COMMANDS),
        "Comparison": _rows(COMPARISON_COMMANDS),
    }


def show_shortcuts(window: QWidget, window_commands: Iterable[MenuEntry[...]]) -> None:
    keys = command_keys(window_commands) | {"Source and assembly": _rows(_CODE_COMMANDS)}
    cells = ""
    for titles in _COLUMNS:
        sections = {title: [*keys.get(title, ()), *_MOVEMENT.get(title, ())] for title in titles}
        cells += f"<td>{sections_html(sections, theme().accent, 3)}</td>"
    sheet = QTextBrowser()
    sheet.setAccessibleName("Keyboard shortcuts")
    page = f'<table width="100%" cellspacing="8"><tr>{cells}</tr></table>'
    if sys.platform == "darwin":
        page = re.sub(r"Ctrl\+(?!(Shift\+)?Tab)", "Cmd+", page)
    sheet.setHtml(page)
    line = window.fontMetrics().height()
    show_panel(window, "Keyboard Shortcuts", sheet, (84 * line, 50 * line))


def _rows(entries: Iterable[MenuEntry[...]]) -> Rows:
    by_title: dict[str, dict[str, None]] = {}
    for entry in entries:
        if isinstance(entry, Command) and entry.key:
            title = re.sub("&(.)", r"\1", entry.title).removesuffix("…").capitalize()
            by_title.setdefault(title, {}).update(dict.fromkeys(entry.key.split()))
    return [(_listed(list(keys)), title) for title, keys in by_title.items()]


def _listed(keys: list[str]) -> str:
    text = f"{keys[0]} to {keys[-1]}" if len(keys) > _MOST_KEYS else ", ".join(keys)
    return text.replace("Left", "←").replace("Right", "→")
