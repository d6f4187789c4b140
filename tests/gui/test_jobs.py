"""Background jobs: order, pauses, and what their threads hold on to."""

import threading
import weakref

from PySide6.QtCore import QObject

from profviewer.gui.runtime.jobs import Job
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
