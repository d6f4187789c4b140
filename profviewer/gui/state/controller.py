"""The view state of one profile. Panes change it here, and redraw on its signals."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from profviewer.analysis.beside.figures import Figure, figures_of
from profviewer.analysis.engine import NO_TRANSFORMS, Engine, structure_of
from profviewer.analysis.owners.coloring import coloring
from profviewer.analysis.owners.ownership import ownership
from profviewer.analysis.query import FuncKey, Query, TimeRange, Transform
from profviewer.analysis.selection import Selection, hottest, locate, selection_of, translate
from profviewer.analysis.short_names import short_names
from profviewer.analysis.transforms.base import Argument
from profviewer.analysis.transforms.kinds import TRANSFORMS
from profviewer.analysis.tree.nodes import ROOT
from profviewer.analysis.view import View
from profviewer.errors import ProfileError
from profviewer.frozen import frozen
from profviewer.gui.runtime.jobs import Job, Stage
from profviewer.gui.state.base import BaseController
from profviewer.gui.state.history import History
from profviewer.model.table import Ints
from profviewer.system.progress import Progress
from profviewer.system.results import ForkedResults
from profviewer.workspace.opening import keep_session
from profviewer.workspace.session import Session

# The most seconds to wait for symbols before a first tree, for a head start, and before keeping.
_SYMBOLS_WAIT, _AHEAD_WAIT, _KEEP_WAIT = 0.2, 3.0, 1.0


@frozen()
class _ReadyView:
    """A view whose tree is ready, with the selection found in it."""

    view: View
    selection: Selection | None
    node: int
    exact: bool  # the node has the selection's very path, rather than standing in for it
    figures: Sequence[Figure]


class Controller(BaseController):
    """The query, selection and history of one profile, and the work that keeps `view` current.

    `query` changes at once; `view` follows when its tree is ready, with `node` found in it.
    Until the user selects something, the selection is the hottest function.
    """

    symbols_changed = Signal()  # names, binaries or sources have been found
    code_requested = Signal()  # the user wants the selection's code shown and focused
    columns_changed = Signal()  # the user has chosen other figures to show
    status_changed = Signal(str)  # what runs in the background; empty when nothing does

    def __init__(
        self,
        session: Session,
        parent: QObject | None = None,
        query: Query | None = None,
        selection: Selection | None = None,
        *,
        started: bool = True,
    ) -> None:
        """Quick if `session.engine.window_query()` has been asked for on a worker."""
        super().__init__(session, query or session.engine.window_query(), parent)
        self.selection = selection
        self.figures: Sequence[Figure] = ()  # what can stand beside the weights of `view`
        self.symbolicating = self.symbolicated = False
        self.ahead: ForkedResults | None = None  # while its symbols stand in for our own
        self.failure: str | None = None  # the last thing that `failed` reported
        self.history: History[tuple[Query, Selection | None]] = History((self.query, selection))
        self._engine = session.engine
        self._exact: Selection | None = None
        self.user_selected = selection is not None
        self.failed.connect(self._note_failure)
        self._view_job, self._symbols_job, self._keep_job = Job(self), Job(self), Job(self)
        self._view_job.failed.connect(self._report)
        self._keep_job.failed.connect(self._report)
        self._symbols_job.failed.connect(self._symbols_failed)
        self._symbols_job.progressed.connect(lambda phase, _: self.status_changed.emit(phase))
        if started:
            self.start()

    def start(self) -> None:
        """Ask for the first view, if the constructor was told not to."""
        self._refresh()

    def start_with_symbols(self, ahead: ForkedResults | None = None) -> None:
        """The same, but symbols that come at once save making a tree without names."""
        session = self.session

        def preview(progress: Progress) -> bool:
            if ahead is None or (naming := ahead.get("symbols", progress)) is None:
                return False
            session.preview(naming)
            session.engine.window_query()
            return True

        def previewed(is_named: bool) -> None:
            if not is_named:
                self.symbolicate()
                return
            self.ahead = ahead
            self.status_changed.emit("")
            self._take_engine()
            self._symbols_job.when_quiet(Stage.SYMBOLS, self.symbolicate, _AHEAD_WAIT)

        self._view_job.after(_SYMBOLS_WAIT, self._refresh)
        if ahead is None or session.profile is not session.recorded:
            self.symbolicate()
        else:
            self.symbolicating = True
            self.status_changed.emit("Reading symbols")
            self._symbols_job.start(preview, previewed)

    def hurry_symbols(self) -> None:
        """Say that a pane needs more than the head start has brought."""
        if self._symbols_job.stage:
            self._symbols_job.end_pause()

    @property
    def busy(self) -> bool:
        """Whether `view` has yet to catch up."""
        return self._view_job.busy

    @property
    def previewing(self) -> bool:
        """Whether the query is still being dragged or typed."""
        return self.query != self.history.current[0]

    @property
    def shown_engine(self) -> Engine:
        """The session's engine; its last one until `view` has caught up with new symbols."""
        return self.view.base_engine if self.view else self.session.engine

    def coming_view(self) -> View:
        return self.session.view(self.query)

    @property
    def full_range(self) -> TimeRange:
        return self._engine.full_range

    # The query

    def set_query(self, query: Query, *, record: bool = True) -> None:
        if query.transforms and self.session.profile.lacks_stacks:
            self.failed.emit(NO_TRANSFORMS)
            return
        if query != self.query:
            same_nodes = structure_of(query) == structure_of(self.query)
            super().set_query(query)
            self._refresh(interrupt=not same_nodes)
        if record:
            self.commit()

    def commit(self) -> None:
        if self.previewing:
            self.history.push((self.query, self.selection))
            self.query_changed.emit()

    def add_transform(self, kind: str, funcs: tuple[FuncKey, ...] = (), text: str = "") -> None:
        if kind == "collapse-resource" and self.selection is not None:
            keys = (FuncKey(text, text) if k.resource == text else k for k in self.selection.path)
            path = tuple(key for key, _ in itertools.groupby(keys))
            self.selection = Selection(path, self.selection.inverted)
        self.set_query(self.query.transformed(Transform(kind, funcs, text, self.query.only)))

    def reset(self) -> None:
        """Return to what the profile first opens on."""
        self.history.push((self._engine.window_query(), None))
        self.query, self.selection, self.user_selected = self.history.current[0], None, False
        self.query_changed.emit()
        self._refresh()

    def back(self) -> None:
        self.commit()
        self._restore(self.history.back())

    def forward(self) -> None:
        self._restore(self.history.forward())

    # The selection

    def select_node(self, node: int) -> None:
        """Select a node of `view.tree`."""
        if self.view is not None and node not in (ROOT, self.node):
            self._choose(selection_of(self.view, self.view.tree, node))
            self.node, self._exact = node, self.selection
            self.selection_changed.emit()

    def select_function(self, key: FuncKey, *, record: bool = False) -> None:
        """Select a function's heaviest call. With `record`, Back returns to the old selection."""
        self.select(Selection((key,)), record=record)

    def select(self, selection: Selection, *, record: bool = False) -> None:
        if record:
            self.history.push((self.query, self.selection))
        self._choose(selection)
        self._refresh(interrupt=False)

    # Symbols

    def symbolicate(self, before: Callable[[], object] | None = None) -> None:
        """Look for symbols in the background, after running `before` there (to locate a file)."""
        session = self.session

        def work(progress: Progress) -> None:
            if before is not None:
                before()
            session.symbolicate(progress)
            session.engine.window_query()

        self.symbolicating = True
        self._symbols_job.start(work, self._symbols_arrived)

    def close(self) -> None:
        for job in (self._view_job, self._symbols_job, self._keep_job):
            job.cancel()
        # On a thread, since closing waits for any symbol lookup under way.
        threading.Thread(target=self.session.close, daemon=True).start()

    def _symbols_arrived(self, _: None) -> None:
        if self.ahead is not None:
            self.ahead.close()
        self.symbolicating, self.symbolicated, self.ahead = False, True, None
        self._take_engine()
        self.status_changed.emit("")
        self.symbols_changed.emit()
        self._keep_job.when_quiet(Stage.KEEPING, self._keep, _KEEP_WAIT)

    def _take_engine(self) -> None:
        old, new = self._engine, self.session.engine
        if new is not old:
            self._engine = new
            # Only with names is it known whether a runtime hides its language. A query that the
            # user gave, changed or stored is another object, even if it is equal.
            if self.query is old.window_query() and not self.user_selected:
                self.query = self.query.replace(only=new.window_query().only)
                self.query_changed.emit()
            self._rename_functions(old, new)
            self._refresh()
        elif self.view is None:
            self._view_job.end_pause()

    def _keep(self) -> None:
        self._keep_job.start(lambda progress: keep_session(self.session, progress), lambda _: None)

    def _symbols_failed(self, error: ProfileError) -> None:
        self._symbols_arrived(None)
        self._report(error)

    def _rename_functions(self, old: Engine, new: Engine) -> None:
        """Replace the addresses in the selection and the transforms with their new names."""

        def renamed(path: tuple[FuncKey, ...], inverted: bool = False) -> tuple[FuncKey, ...]:
            # A collapsed crate is in neither profile's table, and stays as it is.
            chains = [translate(old, new, k) if old.funcs.find(k) else (k,) for k in path]
            # The last function stands for itself, not for what is inlined into it.
            chains[-1:] = [chain[:1] for chain in chains[-1:]]
            return (
                tuple(k for chain in chains for k in (chain[::-1] if inverted else chain)) or path
            )

        if self.selection is not None and self.user_selected:
            inverted = self.selection.inverted
            self.selection = Selection(renamed(self.selection.path, inverted), inverted)
        transforms = tuple(
            replace(
                t, funcs=renamed(t.funcs, TRANSFORMS[t.kind].argument is Argument.INVERTED_PATH)
            )
            for t in self.query.transforms
        )
        if transforms != self.query.transforms:
            self.query = self.query.replace(transforms=transforms)
            self.query_changed.emit()
        if not self.user_selected:
            self.selection = None
        self.history.amend((self.query, self.selection))

    # Answers

    def _choose(self, selection: Selection | None) -> None:
        self.selection, self.user_selected = selection, selection is not None
        self.history.amend((self.history.current[0], selection))

    def _restore(self, state: tuple[Query, Selection | None]) -> None:
        self.query, self.selection = state[0], state[1] or self.selection
        self.query_changed.emit()
        self._refresh()

    def _refresh(self, *, interrupt: bool = True) -> None:
        engine, query, wanted, current = self._engine, self.query, self.selection, self.view
        if current is not None and (current.base_engine, current.query) != (engine, query):
            if current.query.threads != query.threads and not self.user_selected:
                wanted = self.selection = None
            current = None
        known = self._known_node(wanted)

        def work(progress: Progress) -> _ReadyView:
            view = current or View(engine, query)
            view.tree.has_children(view.tree.children()[:1])
            _ = view.denominator
            figures = figures_of(view)
            # Panes ask for these while they paint.
            _ = (
                coloring(view.profile, query.colors),
                ownership(view.profile),
                short_names(view.profile),
            )
            progress.check()
            # Walking down a very deep path again would hold up every step of a drag.
            if known and known[0] is view.tree.nodes and view.tree.magnitudes(known[1]).all():
                return _ReadyView(view, wanted, known[1].item(), True, figures)
            selection = wanted or hottest(view)
            node = ROOT if selection is None else locate(view, selection)
            if node == ROOT and wanted and (stand_in := hottest(view)):
                node = locate(view, stand_in)
            return _ReadyView(
                view, selection, node, selection == selection_of(view, view.tree, node), figures
            )

        self._view_job.start(work, lambda answer: self._show(answer, wanted), interrupt=interrupt)

    def _known_node(self, wanted: Selection | None) -> tuple[object, Ints] | None:
        """Return the current tree's nodes and the one that is exactly this selection, if any is."""
        if self.view is None or wanted is None or self._exact is not wanted or self.node == ROOT:
            return None
        return self.view.tree.nodes, np.array([self.node])

    def _show(self, answer: _ReadyView, wanted: Selection | None) -> None:
        new_view, old = answer.view is not self.view, (self.selection, self.node)
        same_nodes = self.view is not None and self.view.tree.nodes is answer.view.tree.nodes
        self.view, self.figures = answer.view, answer.figures
        if self.selection is wanted:
            self.selection, self.node = answer.selection, answer.node
            self._exact = answer.selection if answer.exact else None
            self.history.amend((self.history.current[0], self.selection))
        else:
            # The user chose another node meanwhile.
            self.node = self.node if same_nodes else ROOT
            self._refresh(interrupt=False)
        if new_view:
            self.view_changed.emit()
        if not new_view or (self.selection, self.node) != old:
            self.selection_changed.emit()

    def _note_failure(self, message: str) -> None:
        self.failure = message

    def _report(self, error: ProfileError) -> None:
        self.failed.emit(str(error))
