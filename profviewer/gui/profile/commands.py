"""The commands of a profile's page, in the order of the Profile menu."""

from __future__ import annotations

from functools import partial

from profviewer.analysis.owners.coloring import AUTOMATIC, COLORINGS
from profviewer.gui.commands.command import BoundCommand, Command, CommandList, MenuEntry, choices
from profviewer.gui.page.filter_bar import SWITCHES
from profviewer.gui.page.page import my_code_command, view_commands
from profviewer.gui.panes.registry import PROFILE_PANES
from profviewer.gui.profile.page import ProfilePage
from profviewer.gui.widgets.labels import button_text


def _switch(field: str) -> Command[[ProfilePage]]:
    def is_on(page: ProfilePage) -> bool:
        return getattr(page.controller.query, field)

    return Command(
        SWITCHES[field][0],
        "i" if field == "invert" else "",
        lambda page: page.controller.change(field, not is_on(page)),
        "filters",
        shown=lambda page: page.filter_bar.applies(field),
        checked=is_on,
    )


def _frames(page: ProfilePage) -> list[BoundCommand]:
    titles = page.filter_bar.frame_filters
    return choices(titles, page.controller.query.only, partial(page.controller.change, "only"))


def _colors(page: ProfilePage) -> list[BoundCommand]:
    titles = {AUTOMATIC: "Automatic", **COLORINGS}
    return choices(titles, page.controller.query.colors, partial(page.controller.change, "colors"))


def _weights(page: ProfilePage) -> list[BoundCommand]:
    titles = {name: button_text(title) for name, title in page.filter_bar.weights.items()}
    return choices(titles, page.controller.query.weight, partial(page.controller.change, "weight"))


PROFILE_COMMANDS: list[MenuEntry[[ProfilePage]]] = [
    *view_commands(PROFILE_PANES),
    Command("Search", "/", ProfilePage.focus_filter, in_menu=False),
    my_code_command("filters"),
    *map(_switch, SWITCHES),
    CommandList("Frames", _frames, "filters"),
    CommandList("Colours", _colors, "filters"),
    CommandList("Weight", _weights, "filters", shown=lambda page: len(_weights(page)) > 1),
    Command(
        "Columns…",
        "",
        ProfilePage.choose_columns,
        "filters",
        shown=lambda page: page.controller.figures,
    ),
    Command(
        "Another Profile of This Zip…",
        "",
        lambda page: page.reload_requested.emit("member", None),
        "filters",
        shown=lambda page: page.controller.session.options.read.member is not None,
    ),
    CommandList("Selected Node", lambda page: page.node_menu.commands(), "filters"),
    Command(
        "Zoom to the Selected Range",
        "",
        lambda page: page.controller.zoom_to_range(),
        enabled=lambda page: page.controller.query.range,
    ),
    Command(
        "Zoom Out",
        "",
        lambda page: page.controller.zoom_out(),
        enabled=lambda page: page.controller.query.zooms,
    ),
    Command(
        "Remove the Last Transform",
        "",
        lambda page: page.controller.update(transforms=page.controller.query.transforms[:-1]),
        enabled=lambda page: page.controller.query.transforms,
    ),
    Command("Select All Threads", "", lambda page: page.timeline.track_actions.select_all()),
    Command("Tracks…", "", lambda page: page.timeline.choose_tracks()),
    CommandList("", lambda page: page.pane.commands()),
    Command(
        "Sidebar",
        "Ctrl+B",
        lambda page: page.sidebar_button.click(),
        "parts",
        checked=lambda page: page.sidebar_button.isChecked(),
    ),
    Command(
        "Source and Assembly",
        "Ctrl+J",
        lambda page: page.code_button.click(),
        "parts",
        checked=lambda page: page.code_button.isChecked(),
    ),
    CommandList("", lambda page: page.code.commands(), "parts"),
    Command("Symbols…", "", ProfilePage.show_symbols, "parts"),
    Command("Profile Information…", "Ctrl+I", ProfilePage.show_info, "parts"),
]
