"""Constructed runs for the comparison's tests."""

import re

import numpy as np

from profviewer.diff.comparison import Comparison
from profviewer.model.builder import ProfileBuilder
from profviewer.model.metric import Metric
from profviewer.model.profile import Lib, Meta, Thread
from profviewer.model.tables import Samples
from profviewer.model.validate import validate
from profviewer.report.comparison import diff_report, select
from profviewer.workspace.filters import Filters
from profviewer.workspace.options import OpenOptions
from profviewer.workspace.session import Session
from tests.support import DEMOS

BUILD_A, BUILD_B = (sorted((DEMOS / "native" / build).glob("run*.json.gz")) for build in "ab")
STEADY = {f"main;steady{n}": 300 + 50 * n for n in range(5)}
"""Functions that do not change, by which the machine's speed is judged."""

_FRAME = re.compile(r"(~?)(.*?)(?:@([^|]*))?(?:\|([^:]*)(?::(\d+))?)?")


def run(
    stacks=None,
    *,
    threads=None,
    build="A",
    process="app",
    interval=1.0,
    unit="samples",
    has_lines=True,
):
    """Build a run from {"main;f;~inlined@lib|file": samples}. `|file.js:LINE` is JavaScript."""
    builder = ProfileBuilder()
    addresses = {}

    def stack(text):
        frames, symbol, depth = [], -1, 0
        for part in text.split(";"):
            inlined, name, resource, file, line = _FRAME.fullmatch(part).groups()
            lib = builder.lib(Lib(resource or "app", debug_id=build))
            depth = depth + 1 if inlined else 0
            if not inlined:
                symbol = builder.native_symbol(
                    lib, addresses.setdefault(part, len(addresses)), name
                )
            func = builder.func(
                name,
                resource=builder.resource(resource or "app"),
                source=builder.source(file) if file else -1,
                line=int(line or -1),
                is_js=bool(line),
            )
            frames.append(
                builder.frame(
                    func,
                    lib=lib,
                    native_symbol=symbol,
                    inline_depth=depth,
                    line=1 if has_lines else -1,
                )
            )
        return builder.stack_of(frames)

    def thread(tid, name, counts):
        rows = np.repeat([stack(text) for text in counts], list(counts.values()))
        samples = Samples(
            time=5000 + interval * np.arange(len(rows)), stack=rows, metric=Metric.of_unit(unit)
        )
        return Thread(name=name, tid=f"{build}{tid}", process_name=process, samples=samples)

    named = threads or [(process, stacks)]
    built = tuple(thread(tid, *each) for tid, each in enumerate(named))
    return validate(builder.build(threads=built, meta=Meta(interval=interval)))


def comparison(base, new):
    """A dictionary of stacks stands for three runs with exactly those counts."""

    def sessions(side, build):
        runs = [run(side, build=build)] * 3 if isinstance(side, dict) else side
        return [Session(each, None, OpenOptions(symbolicate=False)) for each in runs]

    return Comparison(sessions(base, "A"), sessions(new, "B"))


def report(base, new, *, share=False, drift=None, base_range=None, **filters):
    both = comparison(base, new)
    query, scope = select(both, Filters(**filters), share=share, drift=drift, base_range=base_range)
    return diff_report(both, both.difference(query, scope))


def selfs(found):
    """Return sorted (name, base, new) of the functions that have self weight."""
    rows = [(f["name"], f["base_self"], f["new_self"]) for f in found["functions"]]
    return sorted(row for row in rows if row[1] or row[2])


def verdicts(found):
    return {f["name"]: f["verdict"] for f in found["functions"] if f["verdict"] != "same"}
