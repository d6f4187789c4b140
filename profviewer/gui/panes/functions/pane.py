"""The function list beside the selected function's callers and callees, or the same by group."""

from __future__ import annotations

from functools import partial
from typing import Any

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QLabel, QMenu, QWidget

from profviewer.analysis.beside.figures import figures_of
from profviewer.analysis.lists.calls import Neighbours, call_counts, neighbours
from profviewer.analysis.lists.groups import GROUPINGS, UNGROUPED, group_functions, group_weights
from profviewer.analysis.query import Transform
from profviewer.analysis.transforms.kinds import TRANSFORMS
from profviewer.analysis.tree.labels import Weights
from profviewer.analysis.tree.nodes import ROOT
from profviewer.analysis.view import View
from profviewer.gui.commands.command import BoundCommand, Command, CommandList
from profviewer.gui.commands.keys import KeyFilter
from profviewer.gui.commands.menus import popup_menu
from profviewer.gui.panes.base import Pane
from profviewer.gui.panes.figure_choice import figure_choice, offer_figures
from profviewer.gui.panes.functions.listing import (
    NAME,
    SELF,
    SELF_SHARE,
    TOTAL,
    TOTAL_SHARE,
    WeightListing,
    function_listing,
    group_listing,
)
from profviewer.gui.panes.functions.table import ListingTable
from profviewer.gui.panes.node_menu import NodeMenu
from profviewer.gui.panes.tree.painting import shown_name
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.clipboard import copy_names
from profviewer.gui.widgets.controls import add_widgets, column, rule, splitter
from profviewer.gui.widgets.table.columns import SortOrder
from profviewer.report.export import Rows
from profviewer.system.progress import Progress

# A saved view gives these columns by their number here, and any other by its key.
_NUMBERED_KEYS = (TOTAL, TOTAL_SHARE, SELF, SELF_SHARE, NAME)
_CROWDED = 2  # columns of other metrics
_GROUP_TRANSFORMS = {
    "resource": ("Collapse Resource", "collapse-resource"),
    "crate": ("Collapse Crate", "collapse-resource"),
    "category": ("Focus on Category", "focus-category"),
}


class FunctionsPane(Pane):
    """Every function's or group's weights, beside those around the selected one."""

    def __init__(self, controller: Controller, parent: QWidget | None = None) -> None:
        super().__init__(controller, parent)
        self.table = ListingTable("Functions", TOTAL)
        self.callers = ListingTable("Callers", TOTAL, (SELF, SELF_SHARE))
        self.callees = ListingTable("Callees", TOTAL, (SELF, SELF_SHARE))
        self.members = ListingTable("Functions in the group", SELF, (TOTAL_SHARE, SELF_SHARE))
        self.grouping = QComboBox()
        self._sides_job = Job(self)
        self._sides_job.failed.connect(self.job.failed)
        self._menus = {
            table: NodeMenu(controller, table, func=partial(self._func_in, table))
            for table in (self.table, self.callers, self.callees, self.members)
        }
        self._lay_out()
        self.setFocusProxy(self.table)
        KeyFilter(self.table, self._group_commands)
        self.table.item_chosen.connect(self._row_chosen)
        self.table.item_opened.connect(self._row_opened)
        self.members.item_chosen.connect(lambda func: self._select(self.members, func))
        self.members.item_opened.connect(lambda _: controller.code_requested.emit())
        for table in (self.callers, self.callees):
            table.item_opened.connect(
                lambda func, table=table: self._select(table, func, record=True)
            )
        for table in self._menus:
            table.menu_requested.connect(lambda at, table=table: self.show_menu(table, at))
        self.grouping.currentIndexChanged.connect(lambda _: self.invalidate())
        controller.selection_changed.connect(self._follow_selection)
        controller.columns_changed.connect(self.invalidate)
        offer_figures(controller, "functions", self.table)

    def _lay_out(self) -> None:
        self.grouping.setAccessibleName("Group by")
        self.grouping.addItem("Function", "")
        for key, title in GROUPINGS.items():
            self.grouping.addItem(title, key)
        label = QLabel("Group by")
        label.setBuddy(self.grouping)
        bar = QHBoxLayout()
        bar.setContentsMargins(6, 2, 6, 2)
        bar.setSpacing(8)
        add_widgets(bar, label, self.grouping).addStretch()
        left = QWidget()
        column(left, rule(), self.table).insertLayout(0, bar)
        sides = splitter(Qt.Orientation.Vertical, self.callers, self.callees, self.members)
        self.members.hide()
        both = self._both = splitter(Qt.Orientation.Horizontal, left, sides)
        both.setStretchFactor(0, 60)
        both.setStretchFactor(1, 40)
        both.setSizes([600, 400])
        column(self.content, both)

    def export_rows(self) -> Rows:
        return self.table.listing.table() if self.table.listing else ()

    def save_state(self) -> dict[str, Any]:
        key, descending = self.table.order
        stored = _NUMBERED_KEYS.index(key) if key in _NUMBERED_KEYS else key
        return {"group": self.grouping.currentData(), "order": [stored, descending]}

    def restore_state(self, state: dict[str, Any]) -> None:
        group = state.get("group")
        self.grouping.setCurrentIndex(max(self.grouping.findData(str(group)), 0))
        match state.get("order"):
            case [int(number), bool(descending)] if 0 <= number < len(_NUMBERED_KEYS):
                self.table.set_order(SortOrder(_NUMBERED_KEYS[number], descending))
            case [str(key), bool(descending)]:
                self.table.set_order(SortOrder(key, descending))

    # The list

    def refresh(self, view: View) -> None:
        by, order = self.grouping.currentData(), self.table.order

        choice = figure_choice("functions")

        def weigh(each: View) -> Weights:
            return group_weights(each, by)[1] if by else each.functions

        def work(_: Progress) -> WeightListing:
            listing = (
                group_listing(view, by)
                if by
                else function_listing(view, weigh(view), "Function", call_counts(view))
            )
            return listing.with_figures(choice.among(figures_of(view)), weigh).sorted(order)

        self.compute(work, lambda listing: self._show(listing, order))

    def _show(self, listing: WeightListing, order: SortOrder) -> None:
        self.explain_if_empty(listing.view)
        self._make_room(len(listing.beside) >= _CROWDED)
        label = self._kept_group(listing) if listing.by else self._selected_func(listing.view)
        self.table.set_listing(listing, order, label)
        self._refresh_sides()

    def _make_room(self, crowded: bool) -> None:
        """Many columns would leave no width for the names."""
        if crowded != bool(self.table.hidden_keys):
            self.table.hidden_keys = (SELF_SHARE,) if crowded else ()
            for table in (self.callers, self.callees):
                table.hidden_keys = (SELF, SELF_SHARE, *(TOTAL_SHARE,) * crowded)
            self._both.setSizes([7600, 2400] if crowded else [6000, 4000])

    def _kept_group(self, listing: WeightListing) -> int | None:
        old, label, labels = (
            self.table.listing,
            self.table.current_item,
            listing.weights.label.tolist(),
        )
        name = old.name(label) if old and label is not None and old.by == listing.by else None
        return next(
            (each for each in labels if listing.name(each) == name), next(iter(labels), None)
        )

    def _selected_func(self, view: View) -> int | None:
        selection, node = self.controller.selection, self.controller.node
        funcs = view.funcs.find(selection.func) if selection else ()
        listing = self.table.listing
        if listing and listing.view.profile is view.profile and self._func_in(self.table) in funcs:
            return self.table.current_item
        if view is self.controller.view and node != ROOT:
            return view.tree.nodes.func.item(node)
        return next(iter(funcs), None)

    def _follow_selection(self) -> None:
        listing = self.table.listing
        if listing is None or listing.view is not self.controller.view:
            return
        if not self.isVisible():
            self.invalidate()
        elif listing.by:
            self.members.select(self._selected_func(listing.view))
        elif (func := self._selected_func(listing.view)) != self.table.current_item:
            self.table.select(func)
            self._refresh_sides()

    # Callers, callees and members

    def _refresh_sides(self) -> None:
        listing, label = self.table.listing, self.table.current_item
        if listing is None:
            return
        view, by = listing.view, listing.by
        for table in (self.callers, self.callees, self.members):
            table.setVisible((table is self.members) == bool(by))
        name = "" if label is None else shown_name(listing.name(label))
        parts = {
            self.callers: (f"Callers of {name}", "Nothing calls it: it is a root"),
            self.callees: (f"Called by {name}", "No sample is in a call that it makes"),
        }
        if by:
            parts = {self.members: (f"Functions in {name.rpartition('/')[2] or name}", "")}
        elif view.profile.is_call_graph:
            parts = {table: (title, "No call is recorded") for table, (title, _) in parts.items()}
        orders = {table: table.order for table in parts}

        def work(_: Progress) -> dict[ListingTable, WeightListing | None]:
            if label is None:
                return dict.fromkeys(parts)
            found = (
                (Neighbours(group_functions(view, by, label)),) if by else neighbours(view, label)
            )
            return {
                table: function_listing(view, weights, parts[table][0], calls).sorted(orders[table])
                for table, (weights, calls) in zip(parts, found, strict=True)
            }

        def show(listings: dict[ListingTable, WeightListing | None]) -> None:
            for table, found in listings.items():
                table.empty_text = parts[table][1] if found else "Select a function"
                current = self._selected_func(view) if by else None
                table.set_listing(found, orders[table], current)
                if not by and table.hasFocus():
                    table.selectRow(0)

        self._sides_job.start(work, show, interrupt=False)

    # Commands

    def _func_in(self, table: ListingTable) -> int | None:
        listing, view = table.listing, self.controller.view
        current = listing and view and listing.view.profile is view.profile and not listing.by
        return table.current_item if current else None

    def _select(self, table: ListingTable, func: int, *, record: bool = False) -> None:
        if table.listing is not None:
            self.controller.select_function(table.listing.view.funcs.key(func), record=record)

    def _row_chosen(self, label: int) -> None:
        if self.table.listing and not self.table.listing.by:
            self._select(self.table, label)
        self._refresh_sides()

    def _row_opened(self) -> None:
        if self.table.listing and self.table.listing.by:
            self.members.setFocus()
            self.members.selectRow(0)
        else:
            self.controller.code_requested.emit()

    def _group_commands(self) -> list[BoundCommand]:
        listing, label, controller = self.table.listing, self.table.current_item, self.controller
        if listing is None or listing.by is None or label is None:
            return []
        name = listing.name(label)
        commands: list[BoundCommand] = [Command("Copy Name", "Ctrl+C", lambda: copy_names(name))]
        if listing.by in _GROUP_TRANSFORMS and name != UNGROUPED:
            title, kind = _GROUP_TRANSFORMS[listing.by]

            def transform() -> None:
                query = controller.query
                query = query.replace(crates=query.crates or listing.by == "crate")
                controller.set_query(query.transformed(Transform(kind, (), name, query.only)))

            key = TRANSFORMS[kind].key
            commands.insert(0, Command(title, key, transform, subject=lambda: name[:40]))
        return commands

    def show_menu(self, table: ListingTable, position: QPoint) -> QMenu:
        func = table.current_item if table in (self.callers, self.callees) else None
        commands = self._menus[table].commands()
        if func is not None and commands:
            # The first command shows the selection's code, which is not this row's.
            commands[0] = Command("Go to Function", "Enter", lambda: table.item_opened.emit(func))
        if table is self.table:
            commands += self._group_commands()
        sorts = CommandList("Sort By", table.sort_commands, "sort")
        return popup_menu(table, [*commands, sorts], position)
