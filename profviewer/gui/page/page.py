"""What the page of a profile and the page of a comparison both do."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import ClassVar, Self

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from profviewer.analysis.call_costs import NO_STACKS
from profviewer.analysis.frame_filters.mine import MINE
from profviewer.errors import ProfileError
from profviewer.gui.commands.command import Command, MenuEntry
from profviewer.gui.commands.keys import add_shortcuts
from profviewer.gui.page.filter_bar import FilterBar
from profviewer.gui.page.views import ViewStack
from profviewer.gui.panes.base import Pane
from profviewer.gui.panes.registry import PaneKind
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.controls import Banner, add_widgets, dim_label, row
from profviewer.model.profile import Profile


class Page(QWidget):
    """Views, filters and code around one controller. The window's commands act on this class.

    It stays hidden until `build` has run to its end.
    """

    noun: ClassVar[str]  # what it shows, in messages
    view_names: ClassVar[Mapping[str, str]]  # what `show_view` takes -> the name of a pane
    controller: Controller
    views: ViewStack
    filter_bar: FilterBar
    is_big = False  # if so, `start` waits for a first picture that needs little work

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.hide()
        self.banner = Banner()
        self.error: str | None = None
        self.commands: list[MenuEntry[[]]] = []  # the Profile menu

    # For subclasses to implement

    def make_parts(self) -> Iterator[None]:
        """Make and lay out `views`, `filter_bar` and the rest, with a `yield` after each step.

        Make each pane in its final parent: moving it would restyle all that it holds.
        """
        raise NotImplementedError

    def start(self) -> None:
        """Set the slow work going, once the page is shown."""
        raise NotImplementedError

    def stop(self) -> None:
        """Cancel all work and close the files. The page need not have been built."""
        raise NotImplementedError

    def focus_order(self) -> Sequence[QWidget]:
        """Return the parts that Next Pane goes through."""
        raise NotImplementedError

    def focus_search(self) -> None:
        """Find within the pane that has the focus."""
        raise NotImplementedError

    def select_function(self, text: str) -> None:
        """Select a function by what the command line calls FUNCTION, and show its code."""
        raise NotImplementedError

    def clear_range(self) -> None:
        raise NotImplementedError

    def reset_view(self) -> None:
        """Return to the filters that the page has when it is first opened."""
        raise NotImplementedError

    def export_view(self) -> None:
        raise NotImplementedError

    # Shared

    @property
    def pane(self) -> Pane:
        return self.views.pane

    def build(self) -> Iterator[None]:
        """Make the widgets, in steps short enough for the window to stay live."""
        yield from self.make_parts()
        self.setFocusProxy(self.views)
        self.filter_bar.search.returnPressed.connect(self.views.setFocus)
        yield
        self.ensurePolished()

    def set_commands(self, entries: Iterable[MenuEntry[[Self]]]) -> None:
        self.commands = [entry.on(self) for entry in entries]
        add_shortcuts(self, self.commands)

    def stacks_notice(self, profile: Profile, *lists: str) -> QWidget:
        """Return a line that says what the views lack, but for these, if there are no stacks."""
        label = dim_label(NO_STACKS, wrap=True)
        label.setParent(self)
        label.setContentsMargins(8, 4, 8, 4)

        def follow() -> None:
            needs_stacks = self.views.name not in lists and not self.views.kind.of_markers
            label.setVisible(profile.lacks_stacks and needs_stacks)

        label.hide()
        self.views.changed.connect(follow)
        if self.views.name:
            follow()
        return label

    def view_bar(self, *controls: QWidget, stretch: QWidget) -> QWidget:
        """Return a bar of the views' tabs, followed by some controls."""
        bar = QWidget(self)
        layout = row(bar, spacing=4, margin=0)
        layout.setContentsMargins(0, 0, 6, 0)
        add_widgets(layout, self.views.bar, *controls, stretch=stretch)
        layout.setAlignment(self.views.bar, Qt.AlignmentFlag.AlignBottom)
        return bar

    def show_view(self, name: str) -> None:
        if name not in self.view_names:
            known = ", ".join(self.view_names)
            raise ProfileError(f"a {self.noun} has no '{name}' view; choose from: {known}")
        if name == "inverted":
            self.controller.update(invert=True)
        self.views.show_view(self.view_names[name])
        self.views.setFocus()

    def show_failure(self, message: str) -> None:
        self.error = message
        self.banner.say(message[:1].upper() + message[1:])

    def focus_filter(self) -> None:
        if self.views.kind.of_markers:
            self.pane.focus_search()
        else:
            self.filter_bar.search.setFocus()
            self.filter_bar.search.selectAll()

    def focus_next_pane(self) -> None:
        parts = [part for part in self.focus_order() if part.isVisible()]
        at = next((at for at, part in enumerate(parts) if self.holds_focus(part)), -1)
        for part in parts[at + 1 :] + parts[: at + 1]:
            if (target := _focus_target(part)) is not None:
                target.setFocus(Qt.FocusReason.TabFocusReason)
                return

    def holds_focus(self, part: QWidget) -> bool:
        focused = self.window().focusWidget()
        return focused is not None and (focused is part or part.isAncestorOf(focused))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() != Qt.Key.Key_Escape:
            event.ignore()
        elif self.holds_focus(self.filter_bar):
            self.views.setFocus()
        elif not self.filter_bar.clear_search():
            self.clear_range()


def view_commands(kinds: Sequence[PaneKind]) -> list[Command[[Page]]]:
    """Return a command that shows each pane. The first nine get the keys Alt+1 to Alt+9."""

    def show(number: int, kind: PaneKind) -> Command[[Page]]:
        return Command(
            kind.title,
            f"Alt+{number}" if number < 10 else "",
            lambda page: page.show_view(kind.name),
            "views",
            shown=lambda page: kind.name in page.views.offered(),
            checked=lambda page: kind.name == page.views.name,
        )

    return [show(number, kind) for number, kind in enumerate(kinds, 1)]


def my_code_command(group: str = "") -> Command[[Page]]:
    return Command(
        "My Code",
        "y",
        lambda page: page.filter_bar.toggle_mine(),
        group,
        shown=lambda page: MINE in page.filter_bar.frame_filters,
        checked=lambda page: page.controller.query.only == MINE,
    )


def _focus_target(part: QWidget) -> QWidget | None:
    """Return the part's main widget, or else the first that takes the focus."""
    target = part
    while (proxy := target.focusProxy()) is not None:
        target = proxy
    for widget in (target, *part.findChildren(QWidget)):
        takes_focus = widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        if takes_focus and widget.isVisible() and widget.isEnabled():
            return widget
    return None
