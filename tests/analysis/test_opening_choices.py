"""Which thread and function are selected, and how the selection follows the view."""

import pytest

from profviewer.analysis.engine import Engine
from profviewer.analysis.query import FuncKey, Query, Transform
from profviewer.analysis.selection import Selection, hottest, locate, selection_of
from profviewer.analysis.threads import choose_threads
from profviewer.analysis.view import View
from profviewer.model.profile import Meta, Profile, Thread
from profviewer.model.tables import Samples
from tests.support import profile_from_stacks


def thread(name, cpu, **fields):
    return Thread(name=name, samples=Samples(time=[0], cpu=[cpu]), **fields)


def choose(*threads, **meta):
    return choose_threads(Profile(threads=threads, meta=Meta(cpu_unit="µs", **meta)))


def test_the_busiest_thread_is_selected_and_idle_ones_are_hidden():
    choice = choose(
        thread("main", 1, is_main=True), thread("w10", 49), thread("w2", 1000), thread("w3", 50)
    )
    assert choice.selected == (2,)
    assert choice.visible == (0, 2, 3)
    assert choice.processes == ((0, 2, 3, 1),)


def test_the_files_own_choice_comes_first():
    choice = choose(thread("a", 9), thread("b", 0), selected_threads=(1, 7), visible_threads=(1,))
    assert (choice.selected, choice.visible) == ((1,), (1,))


def test_firefox_selects_its_tab_and_shows_the_parent_and_media():
    choice = choose(
        thread("GeckoMain", 0, is_main=True),
        thread("Renderer", 1000),
        thread("AudioIPC", 1),
        thread("GeckoMain", 100, pid="2", process_type="tab", is_main=True),
    )
    assert (choice.selected, choice.visible) == ((3,), (0, 1, 2, 3))


def test_the_hottest_function_counts_its_inlinees():
    profile = profile_from_stacks("m;a 4", "m;b 2", "m;x;b 1", "m;x;b;i 2")
    inlined = [profile.func_name(func) == "i" for func in profile.frames.func]
    profile = profile.replace(frames=profile.frames.replace(inline_depth=inlined))
    assert [key.name for key in hottest(View(Engine(profile), Query((0,)))).path] == ["m", "x", "b"]


@pytest.mark.parametrize(
    ("path", "inverted", "change", "wanted"),
    [
        ("m y b", False, {}, "m y b"),
        ("b", False, {}, "m x b"),
        ("m y b", False, {"invert": True}, "b"),
        ("m y", False, {"invert": True}, "b y"),
        ("b y", True, {}, "m y"),
        ("b y", True, {"invert": True}, "b y"),
        ("m y b", False, {"transforms": (Transform("merge-function", (FuncKey("m"),)),)}, "y b"),
        ("m y b", False, {"transforms": (Transform("merge-function", (FuncKey("b"),)),)}, "m y"),
        ("m y b", False, {"search": "x"}, "m x b"),
    ],
)
def test_the_selection_survives(path, inverted, change, wanted):
    view = View(Engine(profile_from_stacks("m;x;b 5", "m;y;b 2")), Query((0,), **change))
    node = locate(view, Selection(tuple(map(FuncKey, path.split())), inverted))
    assert [key.name for key in selection_of(view, view.tree, node).path] == wanted.split()
