"""`profviewer info`."""

from __future__ import annotations

import argparse

from profviewer.cli.options import add_text_command_arguments, opened, row_limit
from profviewer.cli.output import note_omitted, print_json, print_line, print_table
from profviewer.text import format_duration, format_weight

add_arguments = add_text_command_arguments


def run(arguments: argparse.Namespace) -> int:
    with opened(arguments) as (session, view):
        from profviewer.report.profile import info_report

        report = info_report(session, row_limit(arguments))
    if arguments.json:
        print_json(report)
        return 0
    version = "" if report["version"] is None else f", version {report['version']}"
    print_line(f"{session.name}: {report['format']} format{version}")
    duration, interval = (format_duration(report[key]) for key in ("duration_ms", "interval_ms"))
    print_line(f"{duration} long" + f", sampled every {interval}" * (report["interval_ms"] > 0))
    print_line()
    threads = (
        (
            f"{'*' * (t['index'] in view.query.threads)}{t['index']}",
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
    print_table(header, threads, "><<>>>><")
    note_omitted(len(session.profile.threads) - len(report["threads"]))
    print_line("* selected")
    if report["libs"]:
        print_line()
        libs = (
            (lib["name"], lib["debug_id"], ": ".join(filter(None, (lib["found"], lib["why"]))))
            for lib in report["libs"]
        )
        print_table(("Library", "Debug id", "Symbols"), libs, "<<<")
        note_omitted(len(session.profile.libs) - len(report["libs"]))
    return 0
