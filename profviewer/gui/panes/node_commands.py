"""What can be done with a call node: each transform that has a menu text, and copying."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QInputDialog, QWidget

from profviewer.analysis.selection import selection_of
from profviewer.analysis.transforms.base import Argument, TransformKind
from profviewer.analysis.transforms.kinds import TRANSFORMS
from profviewer.analysis.tree.nodes import ROOT
from profviewer.analysis.view import View
from profviewer.frozen import frozen
from profviewer.gui.commands.command import Command
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.clipboard import copy_names
from profviewer.text import short_name


@frozen()
class NodeTarget:
    """What a node's command acts on."""

    controller: Controller
    view: View
    func: int
    node: int  # ROOT in a list of functions
    widget: QWidget  # the parent of any dialog
    job: Job


def _is_node(at: NodeTarget) -> bool:
    return at.node != ROOT


def _copy_stack(at: NodeTarget) -> None:
    view = at.view
    funcs = view.tree.nodes.func[view.tree.path(at.node)].tolist()
    copy_names(*map(view.profile.func_name, funcs if view.query.invert else funcs[::-1]))


def _copy_subtree(markdown: bool, at: NodeTarget) -> None:
    from profviewer.report import export

    at.job.start(
        lambda _: export.subtree_text(at.view, at.view.tree, at.node, markdown=markdown),
        QApplication.clipboard().setText,
    )


def _category(at: NodeTarget) -> str:
    return at.view.profile.categories[at.view.tree.nodes.category.item(at.node)].name


def _resource(at: NodeTarget) -> str:
    return at.view.profile.func_resource(at.func) or ""


_TEXT_OF = {Argument.CATEGORY: _category, Argument.RESOURCE: _resource}
_HAS_ARGUMENT: dict[Argument, Callable[[NodeTarget], object]] = {
    Argument.PATH: lambda at: _is_node(at) and not at.view.query.invert,
    Argument.INVERTED_PATH: lambda at: _is_node(at) and at.view.query.invert,
    Argument.CATEGORY: _is_node,
    Argument.RESOURCE: _resource,
}


def _transform_command(kind: TransformKind) -> Command[[NodeTarget]]:
    text_of = _TEXT_OF.get(kind.argument)
    return Command(
        kind.menu,
        kind.key,
        partial(_add_transform, kind),
        kind.group,
        subject=(lambda at: short_name(text_of(at))[:40]) if text_of else None,
        shown=_HAS_ARGUMENT.get(kind.argument),
    )


def _add_transform(kind: TransformKind, at: NodeTarget) -> None:
    add = partial(at.controller.add_transform, kind.name)
    if kind.argument in _TEXT_OF:
        add(text=_TEXT_OF[kind.argument](at))
    elif kind.argument is Argument.FUNCTION:
        add((at.view.funcs.key(at.func),))
    elif kind.argument is Argument.MARKER_SEARCH:
        dialog = QInputDialog(at.widget)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle(kind.menu.removesuffix("…"))
        dialog.setLabelText("Keep only the samples taken during markers that match:")
        dialog.textValueSelected.connect(lambda search: search.strip() and add(text=search.strip()))
        dialog.open()
    else:
        add(selection_of(at.view, at.view.tree, at.node).path)


SHOW_CODE: Command[[NodeTarget]] = Command(
    "Show Source and Assembly", "Enter", lambda at: at.controller.code_requested.emit()
)
NODE_COMMANDS: list[Command[[NodeTarget]]] = [
    SHOW_CODE,
    *(_transform_command(kind) for kind in TRANSFORMS.values() if kind.menu),
    Command(
        "Copy Function Name",
        "Ctrl+C",
        lambda at: copy_names(at.view.profile.func_name(at.func)),
        "copy",
    ),
    Command(
        "Copy File Path",
        "",
        lambda at: copy_names(at.view.profile.func_file(at.func) or ""),
        "copy",
        shown=lambda at: at.view.profile.func_file(at.func),
    ),
    Command("Copy Stack", "", _copy_stack, "copy", shown=_is_node),
    Command("Copy Subtree as Text", "", partial(_copy_subtree, False), "copy", shown=_is_node),
    Command("Copy Subtree as Markdown", "", partial(_copy_subtree, True), "copy", shown=_is_node),
]
