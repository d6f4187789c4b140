"""The offer to go from a function without source to the user's own that led there."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from profviewer.analysis.frame_filters.mine import MINE
from profviewer.analysis.lists.own_caller import nearest_own_caller
from profviewer.analysis.owners.ownership import ownership
from profviewer.analysis.query import FuncKey
from profviewer.gui.panes.code.content import CodeContent
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.controls import Banner
from profviewer.model.table import NONE
from profviewer.text import cut_end, short_name

_LONGEST_NAME = 48


class OwnCallerOffer(Banner):
    """Hidden while there is source to read, or no caller to offer."""

    # Wrapped, it would claim the height that it needs when narrowest, at the tree's expense.
    wraps = False

    def __init__(self, controller: Controller, parent: QWidget) -> None:
        super().__init__(parent, dismissable=False)
        self._controller, self._job = controller, Job(self)

    def consider(self, content: CodeContent) -> None:
        view = content.view
        funcs = view.funcs.find(content.wanted.func)
        if (
            content.source.problem is None
            or content.wanted.is_unsampled
            or not funcs
            or view.profile.lacks_stacks
        ):
            self._job.cancel()
            self.hide()
            return

        def offer(caller: int) -> None:
            if caller == NONE:
                self.hide()
                return
            key, owner = view.funcs.key(caller), ownership(view.profile).owner(funcs[0])
            name = cut_end(short_name(key.name), _LONGEST_NAME)
            buttons = [
                ("Go There", lambda: self._controller.select_function(key, record=True)),
                ("Give It the Time", lambda: self._give_time(key)),
            ]
            text = f"This is not your code ({owner.name}). Yours leads here mostly from {name}."
            self.say(text, buttons, warning=False)

        self._job.start(lambda _: nearest_own_caller(view, funcs), offer, interrupt=False)

    def _give_time(self, caller: FuncKey) -> None:
        self._controller.update(only=MINE)
        self._controller.select_function(caller)
