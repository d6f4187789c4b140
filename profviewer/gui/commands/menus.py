"""Making menus from commands."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu, QWidget

from profviewer.gui.commands.command import BoundCommand, Command, CommandList, MenuEntry
from profviewer.gui.commands.keys import run_if_applies
from profviewer.gui.widgets.labels import button_text


def fill_menu(menu: QMenu, entries: Iterable[MenuEntry[[]]]) -> dict[QAction, BoundCommand]:
    """Add the entries as they stand now, and return each command by its item.

    An item names its key, which `keys.py` makes work.
    """
    added: dict[QAction, BoundCommand] = {}
    group = None
    for entry in entries:
        listed = isinstance(entry, CommandList) or entry.in_menu
        if not listed or (entry.shown and not entry.shown()):
            continue
        if group not in (None, entry.group):
            menu.addSeparator()
        group = entry.group
        if isinstance(entry, Command):
            added[_add_item(menu, entry)] = entry
        elif entry.title:
            submenu = menu.addMenu(entry.title)
            submenu.aboutToShow.connect(partial(_refill, submenu, entry))
        else:
            added |= fill_menu(menu, entry.commands())
    return added


def clear_menu(menu: QMenu) -> None:
    """Delete the items, and the submenus and groups, which `QMenu.clear` leaves behind."""
    menu.clear()
    for child in menu.children():
        if isinstance(child, QMenu | QActionGroup):
            child.deleteLater()


def popup_menu(parent: QWidget, entries: Iterable[MenuEntry[[]]], position: QPoint) -> QMenu:
    """Show a context menu at a global position, unless it is empty."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    fill_menu(menu, entries)
    if not menu.isEmpty():
        menu.popup(position)
    return menu


def _add_item(menu: QMenu, command: BoundCommand) -> QAction:
    subject = f" “{button_text(command.subject())}”" if command.subject else ""
    key = f"\t{command.key.split()[0]}" if command.key else ""
    action = menu.addAction(command.title + subject + key)
    action.setEnabled(command.applies())
    if command.checked:
        action.setCheckable(True)
        action.setChecked(bool(command.checked()))
    action.triggered.connect(lambda: run_if_applies(command))
    return action


def _refill(submenu: QMenu, entry: CommandList[[]]) -> None:
    clear_menu(submenu)
    one_of = QActionGroup(submenu)
    for action in filter(QAction.isCheckable, fill_menu(submenu, entry.commands())):
        one_of.addAction(action)
