"""One thing that the user can ask for. Menus, keys, the palette and the key tables all read it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY
from functools import partial
from typing import Generic, ParamSpec, TypeVar

from profviewer.frozen import frozen

P = ParamSpec("P")
T = TypeVar("T")


@frozen()
class Command(Generic[P]):
    """A title, keys, and functions of what the command acts on: a window, a page, a node.

    A module lists its records as `Command[[Target]]`, and `on` binds one to a target. Menus and
    keys take a `BoundCommand`, which can also be made directly from closures.
    """

    title: str  # as in a menu, where & marks the mnemonic
    key: str  # "Ctrl+S", "Esc", or a letter as typed ("n", "N"); spaces separate alternatives
    run: Callable[P, object]
    group: str = ""  # menus draw a line between groups
    _: KW_ONLY
    subject: Callable[P, str] | None = None  # a profile's text, quoted after the title
    shown: Callable[P, object] | None = None  # if false, it has no menu item and no key
    enabled: Callable[P, object] | None = None  # if false, its menu item is grey
    checked: Callable[P, object] | None = None  # gives its menu item a check mark
    in_menu: bool = True  # False for a command that is only a key

    def on(self, *args: P.args, **kwargs: P.kwargs) -> BoundCommand:
        def bind(function: Callable[P, T] | None) -> Callable[[], T] | None:
            return None if function is None else partial(function, *args, **kwargs)

        return Command(
            self.title,
            self.key,
            partial(self.run, *args, **kwargs),
            self.group,
            subject=bind(self.subject),
            shown=bind(self.shown),
            enabled=bind(self.enabled),
            checked=bind(self.checked),
            in_menu=self.in_menu,
        )

    def applies(self, *args: P.args, **kwargs: P.kwargs) -> bool:
        """Tell whether it can be run now."""
        return all(test(*args, **kwargs) for test in (self.shown, self.enabled) if test)


@frozen()
class CommandList(Generic[P]):
    """Bound commands that are only known when a menu opens, such as the recent files."""

    title: str  # of their submenu; if empty, they go into the menu itself
    commands: Callable[P, Iterable[BoundCommand]]
    group: str = ""
    _: KW_ONLY
    shown: Callable[P, object] | None = None

    def on(self, *args: P.args, **kwargs: P.kwargs) -> CommandList[[]]:
        shown = None if self.shown is None else partial(self.shown, *args, **kwargs)
        commands = partial(self.commands, *args, **kwargs)
        return CommandList(self.title, commands, self.group, shown=shown)


BoundCommand = Command[[]]
MenuEntry = Command[P] | CommandList[P]


def choices(
    titles: Mapping[str, str], current: object, choose: Callable[[str], object]
) -> list[BoundCommand]:
    """Return a command for each value in `titles`, with a check mark on the current one."""

    def choice(value: str) -> BoundCommand:
        return Command(titles[value], "", partial(choose, value), checked=lambda: value == current)

    return list(map(choice, titles))
