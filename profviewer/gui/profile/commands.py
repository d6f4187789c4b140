"""The commands of a profile's page: its keys, and the Profile menu."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu

from profviewer.analysis.frame_filters.kinds import FRAME_FILTERS
from profviewer.analysis.weights.kinds import WEIGHTS
from profviewer.gui.commands.menus import fill_menu as add_entries
from profviewer.gui.profile.filter_bar import SWITCHES
from profviewer.gui.profile.views import VIEWS
from profviewer.gui.widgets.labels import button_text

if TYPE_CHECKING:
    from profviewer.gui.profile.page import ProfilePage


def install_keys(page: ProfilePage) -> None:
    """Text fields keep the plain letters among these for themselves."""
    keys: dict[str, Callable[[], object]] = {
        "/": page.focus_filter,
        "I": partial(_toggle, page, "invert"),
        "Ctrl+B": page.toggle_sidebar,
        "Ctrl+J": page.toggle_code,
        "Ctrl+I": page.show_info,
    }
    for number, name in enumerate(page.views.offered(), 1):
        keys[f"Alt+{number}"] = partial(page.show_view, name)
    for key, action in keys.items():
        shortcut = QShortcut(QKeySequence(key), page)
        shortcut.activated.connect(action)


def fill_menu(page: ProfilePage, menu: QMenu) -> None:
    controller, query = page.controller, page.controller.query
    for number, name in enumerate(page.views.offered(), 1):
        title = f"{VIEWS[name][0]}\tAlt+{number}"
        _add(menu, title, partial(page.show_view, name), name == page.views.name)
    menu.addSeparator()
    for field, (title, _) in SWITCHES.items():
        if page.filter_bar.applies(field):
            key = "\ti" if field == "invert" else ""
            _add(menu, title + key, partial(_toggle, page, field), getattr(query, field))
    weights = {key: WEIGHTS[key].title for key in page.filter_bar.weights}
    frames = {key: kind.title for key, kind in FRAME_FILTERS.items()}
    for title, field, choices in (("Frames", "only", frames), ("Weight", "weight", weights)):
        choose = partial(_set, page, field)
        _add_choices(menu, title, choices, getattr(query, field), choose)
    _add_file_choices(page, menu)
    page.node_menu.fill(menu.addMenu("Selected Node"))
    menu.addSeparator()
    _add(menu, "Zoom to the Selected Range", controller.zoom_to_range, enabled=bool(query.range))
    zoom_out = partial(controller.update, zooms=query.zooms[:-1], range=None)
    _add(menu, "Zoom Out", zoom_out, enabled=bool(query.zooms))
    undo = partial(controller.update, transforms=query.transforms[:-1])
    _add(menu, "Remove the Last Transform", undo, enabled=bool(query.transforms))
    _add(menu, "Tracks…", page.timeline.choose_tracks)
    add_entries(menu, page.views.pane.commands())
    menu.addSeparator()
    _add(menu, "Sidebar\tCtrl+B", page.toggle_sidebar, page.sidebar_button.isChecked())
    _add(menu, "Source and Assembly\tCtrl+J", page.toggle_code, page.code_button.isChecked())
    add_entries(menu, page.code.commands())
    _add(menu, "Symbols…", page.show_symbols)
    _add(menu, "Profile Information…\tCtrl+I", page.show_info)


def _add_file_choices(page: ProfilePage, menu: QMenu) -> None:
    session, extra = page.controller.session, page.controller.session.profile.meta.extra
    if isinstance(kinds := extra.get("sampleTypes"), list):
        names = {str(kind): button_text(str(kind)) for kind in kinds}
        choose = partial(page.reload_requested.emit, "sample_type")
        _add_choices(menu, "Sample Type", names, extra.get("sampleType"), choose)
    if session.options.read.member is not None:
        _add(
            menu,
            "Another Profile of This Zip…",
            partial(page.reload_requested.emit, "member", None),
        )


def _add_choices(
    menu: QMenu,
    title: str,
    choices: Mapping[str, str],
    current: object,
    choose: Callable[[str], object],
) -> None:
    if len(choices) > 1:
        inner = menu.addMenu(title)
        for key, label in choices.items():
            _add(inner, label, partial(choose, key), key == current)


def _add(
    menu: QMenu,
    title: str,
    run: Callable[[], object],
    checked: bool | None = None,
    *,
    enabled: bool = True,
) -> None:
    action = menu.addAction(title)
    action.setEnabled(enabled)
    action.setCheckable(checked is not None)
    action.setChecked(bool(checked))
    action.triggered.connect(lambda: run())


def _set(page: ProfilePage, field: str, value: object) -> None:
    page.controller.set_query(page.controller.query.replace(**{field: value}))


def _toggle(page: ProfilePage, field: str) -> None:
    _set(page, field, not getattr(page.controller.query, field))
