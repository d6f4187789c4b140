"""Running commands by their keys."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import QEvent, QKeyCombination, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from profviewer.gui.commands.command import BoundCommand, Command, MenuEntry

_Modifier = Qt.KeyboardModifier
_CHORD = _Modifier.ControlModifier | _Modifier.AltModifier | _Modifier.MetaModifier


def key_sequences(command: BoundCommand) -> list[QKeySequence]:
    """Qt names a letter's key by its capital, and calls only the keypad's key Enter."""
    keys = re.sub(r"(\S*)Enter", r"\1Return \1Enter", command.key).split()
    if sys.platform == "darwin":
        # There Qt's Ctrl is the Command key and Meta is Control. Command+Tab switches programs.
        keys = [k.replace("Ctrl", "Meta") if k.endswith("+Tab") else k for k in keys]
    return [QKeySequence(f"Shift+{k}" if len(k) == 1 and k.isupper() else k) for k in keys]


def run_if_applies(command: BoundCommand) -> None:
    if command.applies():
        command.run()


def add_shortcuts(widget: QWidget, entries: Iterable[MenuEntry[[]]]) -> None:
    """Make keys work anywhere in the window while the widget is visible.

    The widget with the focus goes first: a text field keeps the plain letters.
    """
    for entry in entries:
        if isinstance(entry, Command) and entry.key:
            shortcut = QShortcut(widget)
            shortcut.setKeys(key_sequences(entry))
            shortcut.activated.connect(partial(run_if_applies, entry))


class KeyFilter(QObject):
    """Runs commands by their keys while a widget has the focus, ahead of the window's shortcuts.

    Of a widget's filters, the one installed last is asked first.
    """

    def __init__(self, widget: QWidget, commands: Callable[[], Iterable[BoundCommand]]) -> None:
        super().__init__(widget)
        self._commands = commands
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() == QEvent.Type.KeyRelease:
            return False
        if (command := command_for(event, self._commands())) is None:
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress:
            command.run()
        return True


def command_for(event: QKeyEvent, commands: Iterable[BoundCommand]) -> BoundCommand | None:
    """Return the command that a key asks for, in a widget that handles its own keys."""
    held, typed = event.modifiers() & ~_Modifier.KeypadModifier, event.text()
    if event.matches(QKeySequence.StandardKey.Copy):
        typed = "Ctrl+C"
    elif held & _CHORD:
        typed = ""
    elif held & _Modifier.ShiftModifier:
        typed = typed.upper()
    pressed = QKeySequence(QKeyCombination(held, event.keyCombination().key()))
    with_keys = [command for command in commands if command.key]
    # The typed text comes first: which keys give "+" or "[" depends on the keyboard's layout.
    found = [command for command in with_keys if typed in command.key.split()]
    found = found or [command for command in with_keys if pressed in key_sequences(command)]
    return next((command for command in found if command.applies()), None)
