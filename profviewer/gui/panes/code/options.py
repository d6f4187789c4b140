"""How an assembly is shown: its folds, weights and addresses. The choices are stored."""

from __future__ import annotations

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QToolButton

from profviewer.gui.commands.command import BoundCommand, Command, CommandList, MenuEntry, choices
from profviewer.gui.commands.menus import popup_menu
from profviewer.gui.settings.store import settings
from profviewer.workspace.code.wording import ADDRESS_STYLES


class ListingOptions(QToolButton):
    """A button with a menu. Percentages are offered only where there is one whole."""

    changed = Signal()

    def __init__(self, *, has_percent: bool = True) -> None:
        super().__init__()
        self.setText("View ▾")
        self.setAutoRaise(True)
        self.setAccessibleName("How the code is shown")
        self.commands: list[BoundCommand] = [
            each.on(self) for each in OPTION_COMMANDS if has_percent or each is not _PERCENTAGES
        ]
        self.clicked.connect(self.open_menu)

    @property
    def folds(self) -> bool:
        return settings().get("code.folds", True)

    @property
    def percent(self) -> bool:
        return settings().get("code.percent", False)

    @property
    def addresses(self) -> str:
        stored = settings().get("code.addresses", "library")
        return stored if stored in ADDRESS_STYLES else "library"

    def choose(self, name: str, value: object) -> None:
        settings().set(f"code.{name}", value)
        self.changed.emit()

    def open_menu(self) -> None:
        styles = choices(ADDRESS_STYLES, self.addresses, lambda to: self.choose("addresses", to))
        entries: list[MenuEntry[[]]] = [
            *self.commands,
            CommandList[[]]("Addresses", lambda: styles),
        ]
        popup_menu(self, entries, self.mapToGlobal(self.rect().bottomLeft()))


_FOLDS: Command[[ListingOptions]] = Command(
    "Fold Long Stretches",
    "z",
    lambda options: options.choose("folds", not options.folds),
    checked=lambda options: options.folds,
)
_PERCENTAGES: Command[[ListingOptions]] = Command(
    "Percentages",
    "%",
    lambda options: options.choose("percent", not options.percent),
    checked=lambda options: options.percent,
)
OPTION_COMMANDS = [_FOLDS, _PERCENTAGES]
