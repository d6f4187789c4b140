"""What the answers say about their view as a whole."""

from __future__ import annotations

from profviewer.analysis.view import View
from profviewer.analysis.weights.recorded import PREFIX
from profviewer.report.page import Report
from profviewer.text import format_percent, plain_number

NO_SAMPLES = "No samples count. `profviewer info` lists the threads; filters may leave none."


def metric_keys(view: View) -> Report:
    return {"unit": view.unit, "metric": view.metric.name}


def coverage(view: View) -> float:
    """Return the share of the profile's samples that the view's threads hold, before any filter."""
    name = view.query.weight.removeprefix(PREFIX) if view.query.weight.startswith(PREFIX) else None
    counts = [
        sum(table.sample_count() for table in thread.sampled if table.metric.name == name)
        if name
        else thread.samples.sample_count()
        for thread in view.profile.threads
    ]
    return sum(counts[index] for index in view.query.threads) / sum(counts) if sum(counts) else 1.0


def coverage_note(view: View) -> str | None:
    """Say what the default choice of threads leaves out, if anything."""
    if (share := coverage(view)) == 1:
        return None
    count = len(view.query.threads)
    named = f"Thread {view.query.threads[0]} holds" if count == 1 else f"These {count} threads hold"
    return f"{named} {format_percent(share, 1)} of the samples. --thread all counts every thread."


def totals_report(view: View) -> Report:
    return {
        **metric_keys(view),
        "total": plain_number(view.total),
        "coverage": round(coverage(view), 4),
    }
