"""Which other metrics each kind of table shows, and the menus that choose them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTableView

from profviewer.analysis.beside.figures import Figure, FigureChoice
from profviewer.gui.commands.command import BoundCommand, Command
from profviewer.gui.commands.menus import popup_menu
from profviewer.gui.settings.store import settings
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.labels import button_text
from profviewer.text import cut_end

# A kind of table -> its title, and at first the part that it shows and of how many metrics.
TABLES = {
    "tree": ("Call Tree", "total", 3),
    "functions": ("Functions", "self", 3),
    "code": ("Source and Assembly", "total", 1),
}


def figure_choice(table: str) -> FigureChoice:
    stored: dict[str, object] = settings().get(f"columns.{table}", {})
    chosen = {key: shown for key, shown in stored.items() if type(shown) is bool}
    return FigureChoice(TABLES[table][1], TABLES[table][2], chosen)


def figure_commands(controller: Controller, table: str) -> list[BoundCommand]:
    figures: Sequence[Figure] = controller.figures
    choice = figure_choice(table)
    shown = choice.among(figures)

    def toggle(figure: Figure) -> None:
        settings().set(f"columns.{table}", {**choice.chosen, figure.key: figure not in shown})
        controller.columns_changed.emit()

    return [
        Command(
            button_text(cut_end(figure.title, 80)),
            "",
            partial(toggle, figure),
            figure.name,
            checked=partial(shown.__contains__, figure),
        )
        for figure in figures
    ]


def offer_figures(controller: Controller, table: str, view: QTableView) -> None:
    """Give a table's header the menu of its columns."""
    header = view.horizontalHeader()
    header.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    header.customContextMenuRequested.connect(
        lambda at: popup_menu(view, figure_commands(controller, table), header.mapToGlobal(at))
    )
