"""What BCC's `profile`, `offcputime` and `stackcount` print without -f."""

from __future__ import annotations

import re

import numpy as np

from profviewer.formats.importers import listed
from profviewer.formats.importers.blocks import Blocks
from profviewer.formats.importers.text import first_lines
from profviewer.formats.options import ReadOptions
from profviewer.model.metric import Metric
from profviewer.model.profile import Meta, Profile
from profviewer.system.progress import Progress

_CHATTER = r"Sampling at |Tracing |\^C$|Detaching\.\.\.|\s*+--$|\d\d:\d\d:\d\d$"
_PROCESS = re.compile(r"\s*+(?:-\s++(.*) \(\d++\)|(.*) \[\d++\])")
_ADDRESS = re.compile(r"(?:#\d++ ++)?(?:0x)?[0-9a-f]{12,16} ++")
_BYTES = re.compile(r"b'(.*)'(_\[k\])?")  # some versions print names as Python's bytes
_HERTZ = re.compile(r"^Sampling at ([1-9]\d{0,8}) Hertz", re.MULTILINE)
_OFF_CPU = re.compile(r"^Tracing off-CPU time \(us\)", re.MULTILINE)
_CALLS = re.compile(r"^Tracing \d++ functions", re.MULTILINE)


def read(data: bytes, options: ReadOptions, progress: Progress) -> Profile:
    blocks, paths = Blocks(data, progress, _CHATTER), listed.StackList()
    counts = []
    for lines, count in blocks:
        # The command becomes the root, as in these tools' folded output.
        if lines and (process := _PROCESS.fullmatch(lines[-1])):
            lines[-1] = process[1] or process[2] or listed.NO_STACK
        paths.add(lines[::-1])
        counts.append(count)
    stacks, stack = paths.stacks(lambda line: paths.frame(_name(line.lstrip())))
    figures, head = np.array(counts, np.float64), first_lines(data)
    if rate := _HERTZ.search(head):
        metric = Metric("cpu-clock", "samples", 1000 / int(rate[1]))
    elif _OFF_CPU.search(head):
        metric, figures = Metric("off-cpu", "ms", summed=True), figures / 1000
    elif _CALLS.search(head):
        metric = Metric("calls", "samples", 1, "events")
    else:
        metric = listed.unstated(figures)
    return listed.listed_profile(
        paths.builder,
        [listed.only_thread(listed.laid_out(stack, figures, metric))],
        Meta(product="BCC"),
        format="bcc",
        stacks=stacks,
        warnings=blocks.warnings(),
    )


def _name(text: str) -> str:
    if address := _ADDRESS.match(text):
        text = text[address.end() :]
    return quoted[1] + (quoted[2] or "") if (quoted := _BYTES.fullmatch(text)) else text
