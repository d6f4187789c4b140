"""The transforms and copy commands of the selected node, as a context menu and as keys."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QInputDialog, QMenu, QWidget

from profviewer.analysis.selection import selection_of
from profviewer.analysis.tree.nodes import ROOT
from profviewer.analysis.view import View
from profviewer.gui.commands.command import BoundCommand
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.labels import button_text
from profviewer.text import short_name

Command = BoundCommand  # the name under which the function list imports it

_MODIFIERS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
_MODIFIERS |= Qt.KeyboardModifier.MetaModifier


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
        self._controller, self._widget, self._func, self._skip = controller, widget, func, skip
        self._job = Job(self)
        self._job.failed.connect(lambda error: controller.failed.emit(str(error)))
        if keys:
            widget.installEventFilter(self)

    def commands(self) -> list[Command]:
        view, node = self._controller.view, ROOT if self._func else self._controller.node
        if view is None:
            return []
        func = self._func() if self._func else None
        if node != ROOT:
            func = view.tree.nodes.func.item(node)
        elif not self._func and self._controller.busy and self._controller.selection:
            # Typed ahead: the selection has yet to be found in the newest tree.
            func = next(iter(view.funcs.find(self._controller.selection.func)), None)
        if func is None or func < 0:
            return []
        show = Command(
            "Show Source and Assembly", "Enter", self._controller.code_requested.emit, "show"
        )
        return [show, *self._transforms(view, func, node), *self._copies(view, func, node)]

    def fill(self, menu: QMenu) -> None:
        group = None
        for command in self.commands():
            if group not in (None, command.group):
                menu.addSeparator()
            group, key = command.group, "" if command.key in self._skip else command.key
            action = menu.addAction(f"{button_text(command.title)}\t{key}")
            action.triggered.connect(lambda _=False, run=command.run: run())

    def popup(self, position: QPoint) -> QMenu:
        """Show the menu at a global position, and return it, so that more can be added."""
        menu = QMenu(self._widget)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.fill(menu)
        if not menu.isEmpty():
            menu.popup(position)
        return menu

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if event.matches(QKeySequence.StandardKey.Copy):
            key = "Ctrl+C"
        elif event.text().isalpha() and not event.modifiers() & _MODIFIERS:
            key = event.text()
            key = key.upper() if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else key
        else:
            return False
        command = next((c for c in self.commands() if c.key == key and key not in self._skip), None)
        if command is not None:
            command.run()
        return command is not None

    def _transforms(self, view: View, func: int, node: int) -> Iterator[Command]:
        add, inverted = self._controller.add_transform, view.query.invert

        def of_function(title: str, key: str, kind: str) -> Command:
            return Command(title, key, lambda: add(kind, (view.funcs.key(func),)), _group(kind))

        def of_node(title: str, key: str, kind: str) -> Command:
            def run() -> None:
                add(kind, selection_of(view, view.tree, node).path)

            return Command(title, key, run, _group(kind))

        def of_text(title: str, key: str, kind: str, text: str) -> Command:
            title = f"{title} “{short_name(text)[:40]}”"
            return Command(title, key, lambda: add(kind, text=text), _group(kind))

        yield of_function("Focus on Function", "f", "focus-function")
        if node != ROOT:
            kind = "focus-subtree-inverted" if inverted else "focus-subtree"
            yield of_node("Focus on This Subtree Only", "F", kind)
        yield of_function("Focus on Self Time", "S", "focus-self")
        if node != ROOT:
            category = view.profile.categories[view.tree.nodes.category.item(node)]
            yield of_text("Focus on Category", "g", "focus-category", category.name)
        yield of_function("Merge Function into Callers", "m", "merge-function")
        if node != ROOT and not inverted:
            yield of_node("Merge This Node Only", "M", "merge-call-node")
        yield of_function("Drop Samples with Function", "d", "drop-function")
        yield Command("Keep Samples within Markers…", "t", self._ask_for_markers, "merge")
        yield of_function("Collapse Function", "c", "collapse-function-subtree")
        if resource := view.profile.func_resource(func):
            yield of_text("Collapse Resource", "C", "collapse-resource", resource)
        yield of_function("Collapse Recursion", "r", "collapse-recursion")
        yield of_function("Collapse Direct Recursion", "R", "collapse-direct-recursion")

    def _copies(self, view: View, func: int, node: int) -> Iterator[Command]:
        profile, copy = view.profile, QApplication.clipboard().setText

        def copy_stack() -> None:
            funcs = view.tree.nodes.func[view.tree.path(node)].tolist()
            copy("\n".join(map(profile.func_name, funcs if view.query.invert else funcs[::-1])))

        def copy_subtree(markdown: bool) -> None:
            from profviewer.report import export

            write = export.subtree_markdown if markdown else export.subtree_text
            self._job.start(lambda _: write(view, view.tree, node), copy)

        yield Command("Copy Function Name", "Ctrl+C", lambda: copy(profile.func_name(func)), "copy")
        if file := profile.func_file(func):
            yield Command("Copy File Path", "", lambda: copy(file), "copy")
        if node != ROOT:
            yield Command("Copy Stack", "", copy_stack, "copy")
            yield Command("Copy Subtree as Text", "", lambda: copy_subtree(False), "copy")
            yield Command("Copy Subtree as Markdown", "", lambda: copy_subtree(True), "copy")

    def _ask_for_markers(self) -> None:
        dialog = QInputDialog(self._widget)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Keep Samples within Markers")
        dialog.setLabelText("Keep only the samples taken during markers that match:")
        dialog.textValueSelected.connect(self._filter_by_markers)
        dialog.open()

    def _filter_by_markers(self, search: str) -> None:
        if search.strip():
            self._controller.add_transform("filter-samples", text=search.strip())


def _group(kind: str) -> str:
    return kind.partition("-")[0].replace("drop", "merge")
