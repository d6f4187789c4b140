"""`profviewer info`."""

from __future__ import annotations

import argparse

from profviewer.cli.options import add_text_command_arguments, opened, row_limit
from profviewer.cli.output import print_json, print_page

add_arguments = add_text_command_arguments


def run(arguments: argparse.Namespace) -> int:
    with opened(arguments) as (session, view):
        from profviewer.report.info import info_report, write_info

        if arguments.json:
            print_json(info_report(session, row_limit(arguments)))
        else:
            print_page(write_info, session, view.query.threads, row_limit(arguments))
    return 0
