"""The commands of the selected node, as a context menu and as keys."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable

from PySide6.QtCore import QObject, QPoint
from PySide6.QtWidgets import QMenu, QWidget

from profviewer.analysis.tree.nodes import ROOT
from profviewer.gui.commands.command import BoundCommand
from profviewer.gui.commands.keys import KeyFilter
from profviewer.gui.commands.menus import popup_menu
from profviewer.gui.panes.node_commands import NODE_COMMANDS, SHOW_CODE, NodeTarget
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.state.controller import Controller


class NodeMenu(QObject):
    """Gives a widget the transform keys and Ctrl+C. Select the node first, then call `popup`.

    It acts on `controller.node`. A list of functions passes `func` instead, which returns the
    current one, and gets only what needs no node. `skip` has letters that the widget uses itself.
    """

    def __init__(
        self,
        controller: Controller,
        widget: QWidget,
        *,
        func: Callable[[], int | None] | None = None,
        skip: str = "",
        keys: bool = True,
    ) -> None:
        super().__init__(widget)
        self._controller, self._widget, self._func, self._skip = controller, widget, func, set(skip)
        self._job = Job(self)
        self._job.failed.connect(lambda error: controller.failed.emit(str(error)))
        if keys:
            KeyFilter(widget, self._key_commands)

    def commands(self) -> list[BoundCommand]:
        """Return the commands that apply to the selection."""
        if (target := self._target()) is None:
            return []
        bound = (command.on(target) for command in NODE_COMMANDS if command.applies(target))
        return [dataclasses.replace(c, key="") if c.key in self._skip else c for c in bound]

    def popup(self, position: QPoint) -> QMenu:
        """Show the menu at a global position."""
        return popup_menu(self._widget, self.commands(), position)

    def _key_commands(self) -> list[BoundCommand]:
        # Enter is the widget's own: on some rows it does something else.
        return [command for command in self.commands() if command.key != SHOW_CODE.key]

    def _target(self) -> NodeTarget | None:
        controller = self._controller
        view, node = controller.view, ROOT if self._func else controller.node
        if view is None:
            return None
        func = self._func() if self._func else None
        if node != ROOT:
            func = view.tree.nodes.func.item(node)
        elif not self._func and controller.busy and controller.selection:
            # The key came before the selection was found in the newest tree.
            func = next(iter(view.funcs.find(controller.selection.func)), None)
        if func is None or func < 0:
            return None
        return NodeTarget(controller, view, func, node, self._widget, self._job)
