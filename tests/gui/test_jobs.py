"""Background jobs: order, pauses, and what their threads hold on to."""

import threading
import weakref
from functools import partial

from PySide6.QtCore import QObject

from profviewer.gui.runtime.jobs import Job, Stage
from tests.gui.shell_support import settle


def test_any_number_of_jobs_run_at_once(qapp):
    owner, everyone, arrived = QObject(), threading.Barrier(30, timeout=20), []
    for _ in range(30):
        Job(owner).start(lambda _: everyone.wait(), arrived.append)
    settle()
    assert sorted(arrived) == list(range(30))


def test_a_pause_is_busy_and_gives_way_to_a_later_request(qapp):
    job, calls = Job(owner := QObject()), []
    job.after(0.01, lambda: calls.append("replaced"))
    assert job.busy and job.parent() is owner
    job.after(0, lambda: calls.append("kept"))
    settle()
    assert calls == ["kept"]


def test_an_idle_worker_holds_nothing_of_its_last_job(qtbot):
    owner, held = QObject(), threading.Event()
    gone = weakref.ref(held)
    Job(owner).start(lambda _, held=held: held, lambda _: None)
    del held
    qtbot.waitUntil(lambda: gone() is None)


def test_stages_wait_for_other_jobs_and_then_go_in_order(qtbot):
    owner, released, calls = QObject(), threading.Event(), []
    Job(owner).start(lambda _: released.wait(20), lambda _: calls.append("work"))
    for stage in (Stage.KEEPING, Stage.TREE, Stage.GRAPHS):
        Job(owner).when_quiet(stage, partial(calls.append, stage), 60)
    Job(owner).when_quiet(Stage.KEEPING, partial(calls.append, "impatient"), 0.01)
    (dropped := Job(owner)).when_quiet(Stage.TREE, partial(calls.append, "dropped"), 60)
    dropped.cancel()
    qtbot.waitUntil(lambda: bool(calls))
    released.set()
    settle()
    assert calls == ["impatient", "work", Stage.TREE, Stage.GRAPHS, Stage.KEEPING]
