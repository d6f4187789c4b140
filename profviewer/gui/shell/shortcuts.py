"""The shortcut sheet."""

from __future__ import annotations

import html
import sys
from collections.abc import Sequence

from PySide6.QtWidgets import QTextBrowser, QWidget

from profviewer.gui.widgets.controls import show_panel
from profviewer.gui.widgets.theme import theme

Keys = Sequence[tuple[str, str]]

_LEFT: dict[str, Keys] = {
    "Call tree": (
        ("↑ ↓ PgUp PgDn Home End", "Move"),
        ("←", "Collapse, then go to the parent"),
        ("→", "Expand, then enter"),
        ("* or Alt+click", "Expand the descendants"),
        ("Enter or double-click", "Show source and assembly"),
        ("Ctrl+C", "Copy the function's name"),
        ("Menu or right-click", "List transforms and ways to copy"),
    ),
    "Transforms of the selected node": (
        ("f / F", "Focus on the function / on this subtree"),
        ("S / g", "Focus on self time / on the category"),
        ("m / M", "Merge the function / this node"),
        ("d", "Drop samples with the function"),
        ("t", "Keep samples within markers"),
        ("c / C", "Collapse the function / its resource"),
        ("r / R", "Collapse recursion / direct recursion"),
    ),
    "Flame graph and stack chart": (
        ("Arrows", "Select the parent, widest child, neighbours"),
        ("W A S D or H J K L", "Pan; so does dragging"),
        ("Q E, Y U or Ctrl+↑ ↓", "Zoom; so does Ctrl+wheel"),
        ("z / 0", "Zoom to the selection / reset the zoom"),
    ),
    "Comparison": (
        ("n / N", "Next / previous change"),
        ("x", "Swap the sides"),
    ),
}
_RIGHT: dict[str, Keys] = {
    "Anywhere": (
        ("/", "Search; commas mean and"),
        ("Esc", "Clear the search, then the range"),
        ("i", "Invert the call tree"),
        ("Alt+1…6", "Choose a view"),
        ("F6", "Next pane"),
        ("Ctrl+J / Ctrl+B", "Show or hide the code / the sidebar"),
        ("Ctrl+F", "Find within the pane"),
        ("Ctrl+Z or Alt+←", "Undo, or go back"),
        ("Ctrl+Shift+Z or Alt+→", "Redo, or go forward"),
        ("Ctrl+Shift+P", "List every command"),
        ("Ctrl+plus minus 0", "Text size"),
    ),
    "Files": (
        ("Ctrl+O / Ctrl+Shift+O", "Open / compare"),
        ("Ctrl+S / Ctrl+E", "Save as / export the view"),
        ("F5", "Reload"),
        ("Ctrl+1…9 or Ctrl+Tab", "Choose a tab"),
        ("Ctrl+W / Ctrl+Q", "Close the tab / quit"),
    ),
}


def show_shortcuts(window: QWidget) -> None:
    from profviewer.gui.panes.code.pane import KEYS as CODE_KEYS
    from profviewer.gui.panes.timeline.keys import KEYS as TIMELINE_KEYS

    sides = _LEFT | {"Source and assembly": CODE_KEYS}, _RIGHT | {"Timeline": TIMELINE_KEYS}
    cells = "".join(f'<td width="50%">{_table(side)}</td>' for side in sides)
    sheet = QTextBrowser()
    sheet.setAccessibleName("Keyboard shortcuts")
    page = f'<table width="100%" cellspacing="8"><tr>{cells}</tr></table>'
    sheet.setHtml(page.replace("Ctrl+", "Cmd+") if sys.platform == "darwin" else page)
    line = window.fontMetrics().height()
    show_panel(window, "Keyboard Shortcuts", sheet, (72 * line, 45 * line))


def _table(sections: dict[str, Keys]) -> str:
    rows: list[str] = []
    for title, keys in sections.items():
        gap = 12 if rows else 0
        rows.append(f'<tr><td colspan="2" style="padding-top:{gap}px"><b>{title}</b></td></tr>')
        rows += (
            f'<tr><td style="color:{theme().accent.name()}; white-space:pre; padding-right:14px">'
            f"{html.escape(key)}</td><td>{html.escape(meaning)}</td></tr>"
            for key, meaning in keys
        )
    return f'<table cellspacing="3">{"".join(rows)}</table>'
