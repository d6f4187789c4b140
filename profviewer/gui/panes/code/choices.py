"""The drop-down lists above an assembly."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtWidgets import QComboBox

from profviewer.gui.commands.command import Command
from profviewer.gui.panes.code.content import SYNTAX_SETTING, stored_syntax
from profviewer.gui.panes.code.table import CodeTable
from profviewer.gui.settings.store import settings
from profviewer.symbols.disassembly.decode import SYNTAXES
from profviewer.text import printable


class SyntaxChoice(QComboBox):
    """Intel or AT&T syntax. The choice is stored."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Assembly syntax")
        self.addItems(["Intel", "AT&T"])
        self.setCurrentIndex(SYNTAXES.index(stored_syntax()))
        self.currentIndexChanged.connect(self._store)

    @property
    def syntax(self) -> str:
        return SYNTAXES[self.currentIndex()]

    def _store(self) -> None:
        settings().set(SYNTAX_SETTING, self.syntax)


class CompilationChoice(QComboBox):
    """The machine functions that hold a function. It is hidden unless there are several."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Compilation")
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)

    def show_choices(self, texts: Sequence[str], current: int) -> None:
        self.clear()
        self.addItems([printable(text) for text in texts])
        self.setCurrentIndex(current)
        self.setVisible(len(texts) > 1)

    def give_keys_to(self, *tables: CodeTable) -> None:
        for table in tables:
            table.commands += [replace(c.on(self), in_menu=False) for c in COMPILATION_COMMANDS]

    def step(self, step: int) -> None:
        """Choose the next or the previous as the user would, going round."""
        if self.count() > 1:
            self.setCurrentIndex((self.currentIndex() + step) % self.count())
            self.activated.emit(self.currentIndex())


COMPILATION_COMMANDS: list[Command[[CompilationChoice]]] = [
    Command("Previous Compilation", "[", lambda choice: choice.step(-1)),
    Command("Next Compilation", "]", lambda choice: choice.step(1)),
]
