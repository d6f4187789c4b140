"""Austin's text: folded stacks, a line per sample, under a header that says what they weigh."""

from __future__ import annotations

import re

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.importers import listed, values, weights
from profviewer.formats.importers.notes import choose_sample_type, skipped_lines
from profviewer.formats.importers.text import each_line
from profviewer.formats.options import ReadOptions
from profviewer.model.builder import Interner
from profviewer.model.metric import Metric
from profviewer.model.profile import Meta, Profile, Thread
from profviewer.model.table import Floats
from profviewer.system.progress import Progress

_OWNER = re.compile(r"P(\d++);T([^;]++);?")
_FIGURE = re.compile(r"-?[0-9]{1,18}")
_FULL_FIGURES = re.compile(r"[0-9]{1,18},[01],-?[0-9]{1,18}")  # time, whether idle, memory
_INTERVAL = re.compile(r"[1-9][0-9]{0,11}")


def read(data: bytes, options: ReadOptions, progress: Progress) -> Profile:
    header: dict[str, str] = {}
    texts: Interner[str] = Interner()
    rows, figures, skipped = [], [], []
    pattern = _FIGURE
    for line in filter(None, each_line(data, progress)):
        text, _, figure = line.rpartition(" ")
        if line.startswith("#"):
            key, _, value = line[1:].partition(":")
            if header.setdefault(key.strip(), value.strip()) != value.strip() and key == " mode":
                raise ProfileError("it holds Austin recordings of different modes")
            pattern = _FULL_FIGURES if header.get("mode") == "full" else _FIGURE
        elif text and pattern.fullmatch(figure):
            rows.append(texts[text.rstrip()])
            figures.append(figure)
        else:
            skipped.append(line)
    if not rows:
        raise ProfileError("this Austin profile holds no samples")
    owners: Interner[tuple[str, str]] = Interner()
    paths, owner_of = listed.StackList(), []
    for text in texts:
        owner = _OWNER.match(text)
        owner_of.append(owners[(owner[1], owner[2]) if owner else ("0", "0")])
        frames = text[owner.end() :] if owner else text
        paths.add(frames.split(";") if frames else [])
    stacks, stack = paths.stacks(paths.frame)
    columns = np.array(",".join(figures).split(","), np.float64).reshape(len(rows), -1).T
    metrics = _metrics(header, columns)
    chosen = choose_sample_type([metric.name for metric, _ in metrics], options.sample_type, 0)
    metrics.insert(0, metrics.pop(chosen))
    stack, threads = stack[rows], list[Thread]()
    for (pid, tid), own in zip(owners, values.rows_by_key(np.array(owner_of)[rows]), strict=True):
        tables = [weights.end_to_end(stack[own], amounts[own], m) for m, amounts in metrics]
        thread = listed.only_thread(*tables)
        threads.append(thread.replace(name=f"Thread {tid}", pid=pid, tid=tid, is_main=not threads))
    return listed.listed_profile(
        paths.builder,
        threads,
        Meta(product="Austin", selected_threads=tuple(range(len(threads)))),
        format="austin",
        stacks=stacks,
        warnings=skipped_lines(len(skipped), "".join(skipped[:1]), "a stack and its figures"),
    )


def _metrics(header: dict[str, str], columns: Floats) -> list[tuple[Metric, Floats]]:
    """Times are in microseconds, and memory is the change of the resident size in bytes."""
    mode, interval = header.get("mode", "wall"), header.get("interval", "")
    period = int(interval) / 1000 if _INTERVAL.fullmatch(interval) else None
    wall, cpu = (Metric(name, "ms", period, summed=True) for name in ("wall", "cpu"))
    memory = Metric("memory", "bytes", period_unit="bytes", summed=True)
    if mode == "full" and len(columns) == 3:
        time, idle, size = columns
        return [(wall, time / 1000), (cpu, time * (1 - idle) / 1000), (memory, size)]
    if mode == "memory":
        return [(memory, columns[0])]
    if mode not in ("wall", "cpu"):
        raise ProfileError(f"Austin's mode {mode[:40]!r} is unknown")
    return [(cpu if mode == "cpu" else wall, columns[0] / 1000)]
