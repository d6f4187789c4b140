"""What window_run.py does inside the window. Each step is a generator that yields to the loop."""

import json
import os
import sys
import time
import traceback
import weakref

from PySide6.QtCore import QEvent, QObject, QPointF, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from profviewer.gui.runtime.jobs import any_job_busy

_BEAT_MS = 2
_NO_KEYS, _LEFT = Qt.KeyboardModifier.NoModifier, Qt.MouseButton.LeftButton


class Painted(QObject):
    """Becomes true once a table has been painted while a condition held."""

    def __init__(self, table, condition):
        super().__init__(table)
        self.condition, self.seen = condition, False
        table.viewport().installEventFilter(self)
        if condition():  # it may have been painted already, but that cannot be known
            table.viewport().update()

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint and self.condition():
            self.seen = True
            watched.removeEventFilter(self)
        return False


class Driver:
    def __init__(self, window, script):
        self.window, self.figures = window, {}
        self.phase = {"compare": "comparing", "recording": "recording"}.get(script, "loading")
        self.steps = {
            "all": self.everything,
            "code": self.until_assembly,
            "tree": self.until_tree,
            "compare": self.compare,
            "recording": self.recording,
        }[script]()
        self.last = None
        self.timer = QTimer(window, timerType=Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(self.beat)
        self.timer.start(_BEAT_MS)

    def beat(self):
        now = time.perf_counter(), time.thread_time()
        if self.last is None:
            self.note("window_s")
        else:
            # The second leaves out waiting, whether for the GIL or for a busy machine's processor.
            for kind, end, start in zip(("stall", "busy"), now, self.last, strict=True):
                name = f"{kind}_{self.phase}_ms"
                self.figures[name] = max(self.figures.get(name, 0), 1000 * (end - start))
        self.last = now
        try:
            next(self.steps)
        except StopIteration:
            print(json.dumps(self.figures), flush=True)
            self.timer.stop()
            self.window.close()
        except Exception:  # noqa: BLE001 (Qt would print it and go on beating for ever)
            traceback.print_exc()
            os._exit(1)

    @property
    def page(self):
        return self.window.current_tab().page

    def note(self, name):
        self.figures[name] = time.time() - float(os.environ["STARTED"])

    def wait_for(self, condition):
        while not condition():
            if self.window.tabs and self.window.current_tab().error:
                raise RuntimeError(self.window.current_tab().error)
            yield

    def until(self, condition):
        yield from self.wait_for(condition)
        # Whatever has just arrived is painted before the next beat but one.
        yield
        yield

    def pause(self, seconds):
        end = time.perf_counter() + seconds
        while time.perf_counter() < end:
            yield

    def idle(self):
        while any_job_busy():
            yield from self.until(lambda: not any_job_busy())
        yield from self.pause(0.05)

    def until_tree(self):
        yield from self.until(lambda: self.page and self.page.views.panes)
        tree, canvas = self.page.views.pane.tree, self.page.timeline.canvas
        yield from self.until(lambda: tree.outline and canvas.rows)
        yield from self.until(lambda: canvas.pictures.get(canvas.rows[canvas.current]))
        self.note("tree_and_timeline_s")
        yield from self.until(lambda: tree.node >= 0)
        self.note("selected_s")

    def until_assembly(self):
        """A beat after a painting finds it on the screen, since Qt flushes it in the same turn."""
        yield from self.wait_for(lambda: self.page)
        controller, code, pane = self.page.controller, self.page.code, self.page.views.pane
        canvas, listing = self.page.timeline.canvas, code.assembly.table

        def is_named():
            view = controller.view
            has_names = controller.symbolicated or controller.ahead
            return has_names and view and view.base_engine is controller.session.engine

        def has_tree():
            return is_named() and pane.shown_tree is controller.view.tree and pane.tree.node >= 0

        def has_assembly():
            return (
                is_named() and code.shown and listing.chosen_row >= 0 and listing.folds.count > 20
            )

        parts = Painted(pane.tree.rows, has_tree), Painted(listing, has_assembly)
        yield from self.wait_for(lambda: all(part.seen for part in parts))
        self.note("assembly_s")
        yield from self.until(lambda: canvas.pictures.get(canvas.rows[canvas.current]))
        self.note("timeline_s")
        yield from self.wait_for(lambda: not any_job_busy())
        self.note("settled_s")

    def everything(self):
        yield from self.until_tree()
        self.figures["open_mb"] = _megabytes()
        for self.phase, step in (  # noqa: B020
            ("symbolicating", self.idle),
            ("dragging", self.drag),
            ("typing", self.type_search),
            ("scrolling", self.scroll),
            ("inverting", self.invert),
            ("flame_graph", lambda: self.zoom("flame")),
            ("stack_chart", lambda: self.zoom("chart")),
            ("closing", self.close_tab),
        ):
            yield from step()
            yield from self.idle()
            if self.phase == "symbolicating":
                self.note("complete_s")
        self.figures["closed_mb"] = _megabytes()

    def compare(self):
        yield from self.until(lambda: self.page and self.page.pane.trees[0].outline)
        canvases = [timeline.canvas for timeline in self.page.header.timelines]
        yield from self.until(lambda: all(each.pictures.get(each.rows[0]) for each in canvases))
        self.note("changes_s")
        yield from self.until(lambda: self.page.code.shown)
        yield from self.idle()
        self.note("compared_s")
        self.phase = "each_view_of_a_comparison"
        yield from self.each_view()

    def recording(self):
        yield from self.until_assembly()
        yield from self.idle()
        yield from self.each_view()

    def each_view(self):
        for name in self.page.views.offered():
            self.page.show_view(name)
            yield from self.pause(0.1)
            yield from self.idle()

    def drag(self):
        canvas = self.page.timeline.canvas
        left, width, y = canvas.plot.left(), canvas.plot.width(), canvas.row_rect(0).center().y()
        _mouse(canvas, QEvent.Type.MouseButtonPress, left + width * 0.1, y)
        for step in range(12, 90):
            _mouse(canvas, QEvent.Type.MouseMove, left + width * step / 100, y)
            yield from self.pause(0.016)
        _mouse(canvas, QEvent.Type.MouseButtonRelease, left + width * 0.9, y)
        assert self.page.controller.query.range

    def type_search(self):
        text = self.page.controller.selection.func.name[:12]
        for letter in text:
            _key(self.page.filter_bar.search, Qt.Key.Key_A, letter)
            yield from self.pause(0.08)
        assert self.page.controller.query.search == text
        yield from self.idle()
        self.page.controller.update(search="", range=None)

    def scroll(self):
        rows = self.page.views.pane.tree.rows
        for key in (Qt.Key.Key_Home, Qt.Key.Key_Asterisk, *[Qt.Key.Key_Down] * 20):
            _key(rows, key)
            yield from self.pause(0.03)
        for _ in range(60):
            _wheel(rows, -120)
            yield from self.pause(0.016)
        assert rows.verticalScrollBar().value()

    def invert(self):
        self.page.controller.update(invert=True)
        yield from self.idle()
        yield from self.scroll()
        self.page.controller.update(invert=False)

    def zoom(self, name):
        self.page.show_view(name)
        yield from self.pause(0.1)
        yield from self.idle()
        chart = self.page.views.pane.chart
        assert len(chart.scene.boxes.node) > 100, "a blank chart would be quick"
        for turn in (120, -120):
            for _ in range(30):
                _wheel(chart, turn, Qt.KeyboardModifier.ControlModifier)
                yield from self.pause(0.016)
            assert chart.zoomed or turn < 0

    def close_tab(self):
        engine = weakref.ref(self.page.controller.session.engine)
        self.window.close_tab(0)
        yield from self.pause(2.5)
        assert engine() is None


def _megabytes():
    from tests.bench.measure import family, resident_kb

    return sum(map(resident_kb, family(os.getpid()))) * 1024 / 1e6 if sys.platform == "linux" else 0


def _mouse(area, kind, x, y):
    point = QPointF(x, y)
    held = Qt.MouseButton.NoButton if kind == QEvent.Type.MouseButtonRelease else _LEFT
    QApplication.sendEvent(area.viewport(), QMouseEvent(kind, point, point, _LEFT, held, _NO_KEYS))


def _key(widget, key, text=""):
    QApplication.sendEvent(widget, QKeyEvent(QEvent.Type.KeyPress, key, _NO_KEYS, text))


def _wheel(area, turn, keys=_NO_KEYS):
    point, angle = QPointF(area.viewport().rect().center()), QPointF(0, turn).toPoint()
    none, phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
    event = QWheelEvent(point, point, angle * 0, angle, none, keys, phase, False)
    QApplication.sendEvent(area.viewport(), event)
