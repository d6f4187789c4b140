"""The answer of `info`: a profile's threads and libraries."""

from __future__ import annotations

from profviewer.analysis.query import Query
from profviewer.analysis.samples import addable_groups
from profviewer.analysis.view import View
from profviewer.analysis.weights.kinds import metrics_of, select_samples
from profviewer.model.profile import Json, Lib
from profviewer.report.page import Report, TextPage
from profviewer.text import format_duration, format_weight, plain_number
from profviewer.workspace.session import Session

# Each fact's key in the profile's metadata, and its label.
_RECORDING = {
    "command": ("arguments", "Command"),
    "events": ("profviewerEvents", "Events"),
    "cpu": ("CPUName", "Processor"),
    "system": ("oscpu", "System"),
}


def info_report(session: Session, limit: int | None = None) -> Report:
    profile = session.profile

    def thread_report(index: int) -> Report:
        thread, rows = profile.threads[index], select_samples(profile, (index,), "samples")
        return {
            "index": index,
            "name": thread.name,
            "process": thread.process_name,
            "pid": thread.pid,
            "tid": thread.tid,
            "samples": len(rows.time),
            "weight": plain_number(rows.weight.sum()),
            "unit": rows.unit,
        }

    def lib_report(lib: Lib) -> Report:
        found, why = None, "symbolication is turned off"
        if session.options.symbolicate:
            status = session.symbolizer.status(lib)
            found, why = status.found, status.why  # type: ignore[assignment]
        return {"name": lib.name, "debug_id": lib.debug_id, "found": found, "why": why}

    start, end = (0.0, 0.0) if profile.is_call_graph else session.engine.full_range
    return {
        "format": profile.format,
        "version": profile.version,
        "duration_ms": plain_number(end - start),
        "interval_ms": plain_number(profile.meta.interval),
        "recording": _recording(profile.meta.extra),
        "metrics": _metrics(session),
        "threads": [thread_report(index) for index in range(len(profile.threads))[:limit]],
        "libs": [lib_report(lib) for lib in profile.libs[:limit]],
    }


def _recording(meta: Json) -> dict[str, str]:
    """Return what the file says of the machine and the command."""
    found = {key: meta.get(stored) for key, (stored, _) in _RECORDING.items()}
    return {key: value for key, value in found.items() if value and isinstance(value, str)}


def _metrics(session: Session) -> list[Report]:
    """Each total is over all the threads that have the metric."""
    profile = session.profile
    threads_of: dict[tuple[str, str], list[int]] = {}
    weighted = [at for at, thread in enumerate(profile.threads) if any(map(len, thread.weighted()))]
    # DHAT's threads are measures of the same allocations, so their sum would mean nothing.
    for index in weighted[: 1 if profile.format == "dhat" else None]:
        for metric in metrics_of(profile, (index,)).items():
            threads_of.setdefault(metric, []).append(index)
    found: dict[str, list[View]] = {}
    for (name, weight), threads in threads_of.items():
        groups = addable_groups(profile, threads) if weight == "samples" else [tuple(threads)]
        found.setdefault(name, [session.view(Query(group, weight)) for group in groups])
    return [
        {"name": name, "unit": view.unit, "total": plain_number(view.total)}
        for name, views in found.items()
        for view in views
    ]


def write_info(
    page: TextPage, session: Session, selected: tuple[int, ...], limit: int | None
) -> None:
    report = info_report(session, limit)
    version = "" if report["version"] is None else f", version {report['version']}"
    page.paragraph(f"{session.name}: {report['format']} format{version}")
    duration, interval = (format_duration(report[key]) for key in ("duration_ms", "interval_ms"))
    if not session.profile.is_call_graph:
        page.paragraph(
            f"{duration} long" + f", sampled every {interval}" * (report["interval_ms"] > 0)
        )
    for key, value in report["recording"].items():
        page.paragraph(f"{_RECORDING[key][1]}: {value}")
    page.gap()
    threads = (
        (
            f"{'*' * (t['index'] in selected)}{t['index']}",
            t["name"],
            t["process"],
            t["pid"],
            str(t["tid"]),
            format_weight(t["samples"]),
            format_weight(t["weight"], t["unit"]),
            t["unit"],
        )
        for t in report["threads"]
    )
    header = ("Thread", "Name", "Process", "PID", "TID", "Rows", "Weight", "Unit")
    page.listing([header, *threads], "><<>>>><")
    page.omitted(len(session.profile.threads) - len(report["threads"]))
    page.paragraph("* selected")
    if len(report["metrics"]) > 1:
        metrics = (
            (m["name"], format_weight(m["total"], m["unit"]), m["unit"]) for m in report["metrics"]
        )
        page.table([("Metric", "Total", "Unit"), *metrics], "<><")
    if report["libs"]:
        page.gap()
        libs = (
            (lib["name"], lib["debug_id"], ": ".join(filter(None, (lib["found"], lib["why"]))))
            for lib in report["libs"]
        )
        page.listing([("Library", "Debug id", "Symbols"), *libs], "<<<")
        page.omitted(len(session.profile.libs) - len(report["libs"]))
