import base64
import json

import numpy as np
import pytest
from PySide6.QtCore import QBuffer, QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QImage, QKeySequence, QShortcut
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QVBoxLayout, QWidget

from profviewer.gui.panes.timeline.pane import TimelinePane
from profviewer.gui.panes.timeline.screenshots import embedded_image
from profviewer.gui.state.controller import Controller
from profviewer.model.profile import Profile, Thread
from profviewer.model.tables import Samples
from profviewer.workspace.session import Session
from tests.gui.shell_support import ALT, CTRL, SHIFT, Key, press, settle, show_pane
from tests.marker_support import Recording, mark, request, schema

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def usual():
    recording = Recording().thread("app", ["main;parse"] * 60 + ["main;draw.js"] * 40)
    recording.thread("pool", ["run;job"] * 50).thread("pool", ["run;wait"] * 80)
    return recording.thread("sleepy", ["nap"]).build()


@pytest.fixture
def show(qtbot):
    def make(profile=None, **options):
        window = QWidget()
        controller = Controller(Session(profile or usual()), window)
        controller.failed.connect(pytest.fail)
        pane, layout = TimelinePane(controller, **options), QVBoxLayout(window)
        layout.addWidget(pane)
        layout.addStretch(1)
        pane.keep_alive = window
        return show_pane(qtbot, controller, pane, (1000, 600), window)

    return make


def at(pane, row, time=None, y=None):
    """A point of a track: on its label, or at a time."""
    rect = pane.canvas.row_rect(row)
    x = 40 if time is None else pane.canvas.x_of(time)
    return QPoint(round(x), round(rect.center().y() if y is None else rect.top() + y))


def click(pane, point, held=PLAIN):
    QTest.mouseClick(pane.canvas.viewport(), LEFT, held, point)
    settle()


def drag(pane, start, end, release=True):
    viewport = pane.canvas.viewport()
    QTest.mousePress(viewport, LEFT, PLAIN, start)
    for point in ((start + end) / 2, end):
        QTest.mouseMove(viewport, point)
    if release:
        QTest.mouseRelease(viewport, LEFT, PLAIN, end)
    settle()


def choose(pane, point, text):
    viewport = pane.canvas.viewport()
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, viewport.mapToGlobal(point))
    QApplication.sendEvent(viewport, event)
    menu = QApplication.activePopupWidget()
    next(action for action in menu.actions() if action.text().startswith(text)).trigger()
    menu.close()
    settle()


def labels(pane):
    return [track.label for track in pane.canvas.rows]


def color(pane, *where):
    return pane.canvas.viewport().grab().toImage().pixelColor(at(pane, *where))


def tip(pane, *where):
    return pane.gestures.tooltip_at(QPointF(at(pane, *where)))


def near(*times):
    return pytest.approx(times, abs=0.2)


def test_idle_threads_are_hidden_and_few_tracks_take_little_height(show):
    pane = show()
    assert labels(pane) == ["app", "pool", "pool"]
    assert pane.tracks_button.text() == "Tracks: 1 idle hidden ▾"
    assert pane.canvas.plot.height() == pane.canvas.content_height < 100
    assert not pane.canvas.scrollbar.isVisible()


def test_the_tree_follows_a_drag_which_is_one_step_to_undo(show):
    pane = show()
    controller = pane.controller
    drag(pane, at(pane, 0, 69.5), at(pane, 0, 19.5), release=False)
    assert controller.view.total == 50
    QTest.mouseRelease(pane.canvas.viewport(), LEFT, PLAIN, at(pane, 0, 19.5))
    assert controller.query.range == near(19.5, 69.5)
    controller.back()
    assert controller.query.range is None


def test_edges_adjust_and_the_ruler_slides_the_range(show):
    pane = show()
    pane.controller.update(range=(20, 70))
    drag(pane, at(pane, 1, 70), at(pane, 1, 50))
    assert pane.controller.query.range == near(20, 50)
    drag(pane, at(pane, 0, 24, -8), at(pane, 0, 99, -8))
    assert pane.controller.query.range == near(70, 100)
    click(pane, at(pane, 0, 10))
    assert pane.controller.query.range is None


def test_the_magnifier_zooms_and_breadcrumbs_lead_back(show):
    pane = show()
    for span in ((20, 70), (30, 40)):
        pane.controller.update(range=span)
        QTest.mouseClick(pane.magnifier, LEFT)
    settle()
    texts = [button.text() for button in pane.breadcrumbs.buttons]
    assert texts == ["Full range", "20–70 ms", "30.0–40.0 ms (10 ms)"]
    assert (pane.controller.view.total, pane.magnifier.isVisible()) == (10, False)
    QTest.mouseClick(pane.breadcrumbs.buttons[1], LEFT)
    assert pane.controller.query.zooms == ((20, 70),)


def test_a_click_selects_the_thread_and_the_stack_of_its_sample(show):
    pane = show()
    for row, time, path in ((0, 80, ["main", "draw.js"]), (2, 30, ["run", "wait"])):
        click(pane, at(pane, row, time))
        assert pane.controller.query.threads == (row,)
        assert [key.name for key in pane.controller.selection.path] == path


def test_control_and_shift_select_several_threads(show):
    pane = show()
    steps = (
        (2, CTRL, (0, 2)),
        (0, CTRL, (2,)),
        (2, CTRL, (2,)),
        (0, SHIFT, (0, 1, 2)),
        (1, PLAIN, (1,)),
    )
    for row, held, threads in steps:
        click(pane, at(pane, row), held)
        assert pane.controller.query.threads == threads


def test_graphs_show_category_selection_and_filters(show):
    pane = show()
    assert 140 < color(pane, 0, 80).hue() < 160  # the user's code
    pane.controller.update(colors="category")
    settle()
    hottest, script, other = color(pane, 0, 30), color(pane, 0, 80), color(pane, 1, 30)
    assert 45 < script.hue() < 60
    assert hottest.lightness() < other.lightness() < color(pane, 1, 80).lightness()
    pane.controller.update(search="parse")
    settle()
    assert color(pane, 0, 80).saturation() < 30
    assert color(pane, 0, 30) == hottest


@pytest.mark.parametrize("key", [Key.Key_Space, Key.Key_Return])
def test_keys_add_a_track_to_the_selection(show, key):
    pane = show()
    press(Key.Key_Down)
    press(Key.Key_Down, key, held=Qt.KeyboardModifier.ControlModifier)
    assert pane.controller.query.threads == (1, 2)


def test_keys_select_threads_ranges_and_samples(show):
    pane = show()
    controller = pane.controller
    press(Key.Key_Down)
    press(Key.Key_Down, held=SHIFT)
    assert controller.query.threads == (1, 2)
    press(Key.Key_Up, Key.Key_Up, Key.Key_End, Key.Key_Left, Key.Key_Space)
    assert controller.selection.func.name == "draw.js"
    press(Key.Key_Left, Key.Key_Left, held=SHIFT)
    assert controller.query.range == near(94, 98)
    press("a", Key.Key_Return)
    assert controller.query.zooms[0] == near(92, 96)
    press(Key.Key_Backspace)
    press(Key.Key_Home, held=SHIFT)
    assert (controller.query.zooms, controller.query.range) == ((), near(0, 94))
    press(Key.Key_Escape)
    assert controller.query.range is None


def test_tracks_reorder_by_key_and_by_drag(show):
    pane = show()
    press(Key.Key_Down)
    press(Key.Key_Down, held=ALT)
    assert [track.threads for track in pane.canvas.rows] == [(0,), (2,), (1,)]
    drag(pane, at(pane, 2), at(pane, 1))
    assert [track.threads for track in pane.canvas.rows] == [(0,), (1,), (2,)]


def test_a_drag_ends_quietly_if_its_target_has_gone(show):
    pane = show()
    drag(pane, at(pane, 0), end := at(pane, 2), release=False)
    press(Key.Key_Delete)
    QTest.mouseRelease(pane.canvas.viewport(), LEFT, PLAIN, end)
    assert [track.threads for track in pane.canvas.rows] == [(1,), (2,)]


def test_hiding_deselects_and_the_last_thread_stays(show):
    pane = show()
    press(*[Key.Key_Delete] * 4)
    assert (labels(pane), pane.controller.query.threads) == (["pool"], (2,))
    pane.controller.update(threads=(3,))
    assert labels(pane) == ["pool", "sleepy"]


def test_the_chooser_searches_and_shows_tracks(show, qtmodeltester):
    pane = show()
    press("t")
    chooser = pane.chooser
    qtmodeltester.check(chooser.model)
    QTest.keyClicks(chooser.search, "SLEE")
    assert chooser.model.rowCount() == 1
    QTest.keyClick(chooser.search, Key.Key_Down)
    QTest.keyClick(chooser.list, Key.Key_Space)
    assert labels(pane) == ["app", "pool", "pool", "sleepy"]
    chooser.buttons["Only these"].click()
    assert (labels(pane), pane.controller.query.threads) == (["sleepy"], (3,))
    chooser.close()


def test_merged_threads_are_one_track_which_a_saved_view_keeps(show):
    pane = show()
    choose(pane, at(pane, 1), "Merge all threads named")
    click(pane, at(pane, 1))
    assert (labels(pane), pane.controller.view.total) == (["app", "pool"], 130)
    again = show()
    again.restore_state(json.loads(json.dumps(pane.save_state())))
    assert labels(again) == ["app", "pool"]
    again.restore_state({"height": "tall", "order": None})
    assert labels(again) == ["app", "pool", "pool"]


def test_only_tracks_on_screen_are_drawn(show):
    recording = Recording()
    for index in range(1000):
        recording.thread(f"t{index}", ["m"] * 3)
    pane = show(recording.build(visible_threads=tuple(range(1000)), selected_threads=(700,)))
    canvas = pane.canvas
    assert 700 in canvas.rows_on_screen()
    assert all(canvas.pictures.get(canvas.rows[row]) for row in canvas.rows_on_screen())
    assert sum(canvas.pictures.get(track) is not None for track in canvas.rows) < 30
    assert pane.height() < 220


def test_keys_change_the_height_and_tab_leaves(show):
    pane = show()
    press("-")
    assert pane.canvas.scrollbar.isVisible()
    press("+", Key.Key_Tab)
    assert not pane.canvas.scrollbar.isVisible()
    assert pane.tracks_button.hasFocus()


def test_the_windows_shortcuts_still_work(show):
    pane, fired = show(), []
    for keys in ("Ctrl+5", "I", "Alt+Left", "Esc"):
        QShortcut(QKeySequence(keys), pane.window(), lambda keys=keys: fired.append(keys))
    pane.controller.update(range=(1, 2))
    press("5", held=CTRL)
    press(Key.Key_Left, held=ALT)
    press("i", Key.Key_Escape, Key.Key_Escape)
    assert (fired, pane.controller.query.range) == (["Ctrl+5", "Alt+Left", "I", "Esc"], None)


def test_compact_shows_the_selected_threads_as_one_track(show):
    pane = show(compact=True)
    pane.controller.update(threads=(1, 2))
    pane.set_title("Base")
    settle()
    click(pane, at(pane, 0, 70))
    assert (labels(pane), pane.controller.query.threads) == (["Base"], (1, 2))
    assert pane.controller.selection.func.name == "wait"
    assert pane.height() <= 70


def png(name):
    image, buffer = QImage(40, 30, QImage.Format.Format_RGB32), QBuffer()
    image.fill(QColor(name))
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    image.save(buffer, "PNG")
    return "data:image/png;base64," + base64.b64encode(buffer.data().data()).decode()


def test_marker_and_counter_tracks_draw_and_explain_themselves(show):
    rows = (
        mark("<b>Paint</b>", 10, 30, type="Depth", category=2, n=5),
        mark("<b>Paint</b>", 50, 60, type="Depth", category=2, n=9),
        *request(1, 40, 41, 70),
        *(
            mark("S", t, type="CompositorScreenshot", url=png(c))
            for t, c in ((0, "red"), (50, "blue"))
        ),
    )
    graphs = [{"key": "n", "type": "bar", "color": "green"}]
    depth = schema("Depth", "timeline-overview", fields={"n": "integer"}, graphs=graphs)
    delays = np.where(np.arange(100) == 90, 55, 0)
    recording = Recording().thread(
        stacks=["main;<i>f"] * 100, markers=rows, samples={"event_delay": delays}
    )
    pane = show(recording.counter("malloc", "Memory", [0, 50, 99], [0, 3000, -1000]).build(depth))
    pane.restore_state({"height": 400})
    settle()
    assert labels(pane) == ["main", "Jank", "Network", "Screenshots", "<b>Paint</b>", "Memory"]
    assert "&lt;i&gt;f" in tip(pane, 0, 20)
    assert "&lt;b&gt;Paint" in tip(pane, 0, 20, 2)
    assert "55 ms at 0.035 s" in tip(pane, 1, 60)
    assert "https://example.test/1" in tip(pane, 2, 60)
    assert "<img" in tip(pane, 3, 60)
    assert "N: 9" in tip(pane, 4, 55)
    assert "3 kB above the lowest point" in tip(pane, 5, 60)
    assert [color(pane, 3, time).name() for time in (2, 90)] == ["#ff0000", "#0000ff"]
    assert color(pane, 4, 55).hue() == pytest.approx(114, abs=5)
    click(pane, at(pane, 0, 20, 2))
    assert pane.controller.query.range == (10, 30)
    choose(pane, at(pane, 1, 60), "Select this marker")
    assert pane.controller.query.range == (35, 90)


def test_only_embedded_bitmaps_are_decoded(qapp, tmp_path):
    embedded_image(png("red")).save(str(tmp_path / "a.png"))
    drawing = base64.b64encode(b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')
    urls = [str(tmp_path / "a.png"), (tmp_path / "a.png").as_uri(), 7, "data:image/png;base64,é="]
    urls += [f"data:image/{kind};base64,{drawing.decode()}" for kind in ("svg+xml", "png")]
    assert [embedded_image(url) for url in urls] == [None] * 6


@pytest.mark.parametrize(
    "threads", [(), (Thread(name=""),), (Thread(name="one", samples=Samples(time=[5])),)]
)
def test_profiles_with_nothing_to_draw(show, threads):
    pane = show(Profile(threads=threads))
    for point in (QPoint(500, 30), QPoint(20, 30)):
        click(pane, point)
        pane.gestures.tooltip_at(QPointF(point))
    drag(pane, QPoint(400, 30), QPoint(600, 30))
    press(Key.Key_Down, Key.Key_Right, Key.Key_Space, Key.Key_Delete)
    assert len(labels(pane)) == len(threads)
