"""The controls that choose which samples and frames count."""

from __future__ import annotations

import re

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QSizePolicy, QWidget

from profviewer.analysis.frame_filters.kinds import FRAME_FILTERS
from profviewer.analysis.frame_filters.mine import MINE
from profviewer.analysis.own_language import language_title
from profviewer.analysis.weights.kinds import default_metric_name, weight_kind, weight_titles
from profviewer.analysis.weights.recorded import PREFIX
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.controls import ElidedLabel, add_widgets, flat_button, row
from profviewer.gui.widgets.labels import tooltip
from profviewer.model.categories import idle_category
from profviewer.text import cut_end, printable
from profviewer.workspace.session import Session

# A field of Query -> its label, and what it does.
SWITCHES = {
    "invert": ("Invert", "Start from the functions that samples end in (i)"),
    "fold_inlines": ("Fold inlines", "Give inlined frames' weight to the function that holds them"),
    "idle": ("Idle samples", "Count the samples taken while the thread was idle"),
    "crates": ("Crates", "Make each Rust crate a resource, which C collapses"),
}
_LONGEST_TITLE = 32
# The switches that apply, the titles of the weights, and the default metric's name.
_Offers = tuple[set[str], dict[str, str], str]
_RUST_MODULES = (
    "core::ops::",
    "core::iter::",
    "core::ptr::",
    "std::rt::",
    "std::sys::",
    "alloc::vec",
)


class FilterBar(QWidget):
    """The search field and the switches of a query, without those that would change nothing."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._job = controller, Job(self)
        self._applies, self._drawn_metric = {"invert"}, ""
        self.weights = {"samples": weight_kind("samples").title}  # the title of each on offer
        self._offered_for: tuple[object, ...] = ()
        self.switches = {field: self._switch(field) for field in SWITCHES}
        self.frames, self.weight = self._choice("only", "Frames"), self._choice("weight", "Weight")
        self.frame_filters = {key: kind.title for key, kind in FRAME_FILTERS.items()}
        if controller.session.profile.lacks_stacks:
            del self.frame_filters[MINE]
        if language := language_title(controller.session.profile):
            self.frame_filters["js"] = language
        for key, title in self.frame_filters.items():
            if key != MINE:
                self.frames.addItem(title, key)
        self.mine = QCheckBox(FRAME_FILTERS[MINE].title)
        self.mine.setToolTip(tooltip("", "Give the time of libraries to your own calling line (y)"))
        self.mine.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.mine.clicked.connect(self.toggle_mine)
        self._before_mine = "all"
        self.problem, self.search = ElidedLabel(dim=True), QLineEdit()
        self.problem.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.problem.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.search.setAccessibleName("Search functions")
        self.search.setPlaceholderText("Search  /")
        self.search.setToolTip(
            tooltip("", "Keep stacks with this name, file or resource", "Commas mean and")
        )
        self.search.setClearButtonEnabled(True)
        self.search.setMaximumWidth(22 * self.fontMetrics().height())
        self.search.textEdited.connect(self._search)
        self.search.editingFinished.connect(controller.commit)
        self.regex = flat_button(".*", "Search by regular expression", self._toggle_regex)
        self.regex.setCheckable(True)
        layout = add_widgets(
            row(self, spacing=8), self.mine, *self.switches.values(), self.frames, self.weight
        )
        self.timeline_note = ElidedLabel(dim=True)
        layout.addWidget(self.timeline_note)
        layout.addWidget(self.problem, 1)
        layout.addWidget(self.search, 1)
        layout.addWidget(self.regex)
        controller.query_changed.connect(self._show_query)
        controller.view_changed.connect(self._show_query)
        self._show_query()

    def applies(self, field: str) -> bool:
        return field in self._applies

    def toggle_mine(self) -> None:
        """Switch between the user's own code and the frames that were shown before."""
        only = self._controller.query.only
        if only != MINE:
            self._before_mine = only
        self._controller.update(only=self._before_mine if only == MINE else MINE)

    def clear_search(self) -> bool:
        """Return whether there was one."""
        had_text = bool(self.search.text())
        self.search.clear()
        self.problem.clear()
        self._controller.update(search="")
        return had_text

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() != Qt.Key.Key_Escape or not self.clear_search():
            event.ignore()

    def _switch(self, field: str) -> QCheckBox:
        box = QCheckBox(SWITCHES[field][0])
        box.setToolTip(tooltip("", SWITCHES[field][1]))
        box.setAccessibleName(box.text())
        box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        box.clicked.connect(lambda on: self._controller.update(**{field: on}))
        return box

    def _choice(self, field: str, name: str) -> QComboBox:
        box = QComboBox()
        box.setAccessibleName(name)
        box.setToolTip(name)
        box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        box.activated.connect(lambda at: self._controller.update(**{field: box.itemData(at)}))
        return box

    def _toggle_regex(self) -> None:
        self._search(self.search.text())
        self._controller.commit()

    def _search(self, text: str) -> None:
        try:
            re.compile(text if self.regex.isChecked() else "")
        except (re.error, OverflowError, RecursionError) as error:
            # Half-typed, most likely: the last good search stays.
            self.problem.setText(f"Not a regular expression: {error}")
            return
        self.problem.clear()
        self._controller.update(search=text, regex=self.regex.isChecked(), record=not text)

    def _show_query(self) -> None:
        query, session = self._controller.query, self._controller.session
        for field, box in self.switches.items():
            box.setChecked(getattr(query, field))
            box.setVisible(self.applies(field) or getattr(query, field) != (field == "idle"))
        self.mine.setChecked(query.only == MINE)
        self.mine.setVisible(MINE in self.frame_filters or query.only == MINE)
        self.frames.setCurrentIndex(max(self.frames.findData(query.only), 0))
        self.frames.setVisible(query.only != MINE)
        self._show_weights(query.weight)
        if not (self.problem.text() and self.search.hasFocus()):
            self.problem.clear()
            self.regex.setChecked(query.regex)
            if self.search.text() != query.search:
                self.search.setText(query.search)
        if self._controller.view and self._offered_for != (session.engine, query.threads):
            self._offered_for = (session.engine, query.threads)
            self._job.start(lambda _: _offers(session, query.threads), self._offer)

    def _show_weights(self, chosen: str) -> None:
        box, titles = self.weight, dict(self.weights)
        if chosen != "samples":
            titles.setdefault(chosen, weight_kind(chosen).title)
        items = [(cut_end(printable(title), _LONGEST_TITLE), key) for key, title in titles.items()]
        if items != [(box.itemText(at), box.itemData(at)) for at in range(box.count())]:
            box.clear()
            for item in items:
                box.addItem(*item)
        box.setCurrentIndex(max(box.findData(chosen), 0))
        box.setVisible(list(titles) != ["samples"])
        self.timeline_note.show_text(f"The timeline shows {self._drawn_metric}")
        self.timeline_note.setVisible(chosen.startswith(PREFIX) and bool(self._drawn_metric))

    def _offer(self, offers: _Offers) -> None:
        self._applies, self.weights, self._drawn_metric = offers
        self._show_query()


def _offers(session: Session, threads: tuple[int, ...]) -> _Offers:
    profile = session.profile
    paths = profile.texts(profile.sources.path)
    names = "\n".join(session.engine.funcs.names)
    applies = {
        "invert": True,
        "fold_inlines": bool(profile.frames.inline_depth.any()),
        "idle": idle_category(profile) >= 0,
        "crates": any(".rs" in path for path in paths)
        or any(module in names for module in _RUST_MODULES),
    }
    fields = {field for field, does in applies.items() if does}
    return fields, weight_titles(profile, threads), default_metric_name(profile, threads)
