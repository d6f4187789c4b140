"""What the answers say about their view as a whole."""

from __future__ import annotations

from profviewer.analysis.view import View
from profviewer.report.page import Report
from profviewer.text import plain_number

NO_SAMPLES = "No samples count. `profviewer info` lists the threads; filters may leave none."


def metric_keys(view: View) -> Report:
    return {"unit": view.unit, "metric": view.metric.name}


def totals_report(view: View) -> Report:
    return {**metric_keys(view), "total": plain_number(view.total)}
