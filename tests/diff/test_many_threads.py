"""A comparison's work grows no faster than its number of threads."""

import sys
import threading

import pytest

from profviewer.diff.comparison import Comparison
from profviewer.formats.read import read_profile
from profviewer.report.comparison import diff_report
from profviewer.workspace.session import Session
from tests.bench import shapes


def calls_to_compare(paths):
    """Count the calls on all threads, which unlike a time is the same on a busy machine."""
    events = []

    def count(frame, event, argument):
        events.append(None)

    threading.setprofile(count)
    sys.setprofile(count)
    try:
        base, new = ([Session(read_profile(path))] for path in paths)
        comparison = Comparison(base, new)
        diff_report(comparison, comparison.difference(), 10)
    finally:
        sys.setprofile(None)
        threading.setprofile(None)
    return len(events), len(comparison.joined.profile.threads)


@pytest.mark.parametrize("shape", [shapes.compared_threads, shapes.compared_tables])
def test_each_further_thread_costs_as_many_calls_as_the_one_before(shape, tmp_path):
    counts = (20, 20, 60, 180)  # the first also pays for imports
    calls, threads = zip(*(calls_to_compare(shape(tmp_path, n)[1:]) for n in counts), strict=True)
    assert threads == tuple(2 * n for n in counts)
    assert (calls[3] - calls[2]) / 120 < 1.05 * (calls[2] - calls[1]) / 40
