"""Turns a callgrind file's costs into a profile, with a metric for each event."""

from __future__ import annotations

import graphlib
import itertools
import re

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.importers import libs, notes, text, values
from profviewer.formats.importers.call_graph import call_graph_profile, cost_table, count_table
from profviewer.formats.importers.callgrind.contexts import Contexts, lib_of
from profviewer.formats.importers.callgrind.lines import CostColumns, CostLines
from profviewer.formats.options import ReadOptions
from profviewer.model.builder import ProfileBuilder
from profviewer.model.metric import Metric
from profviewer.model.profile import Category, Meta, Profile, Thread
from profviewer.model.table import NONE, Floats, Ints, distinct_rows, follow
from profviewer.model.tables import Frames, Locations, Samples, Stacks
from profviewer.system.progress import Progress

# What Valgrind counts. Its times of system calls, and other tools' events, are measurements.
_COUNTED = re.compile(r"[ID][rw]|[ID][12L]d?m[rw]|B[ci]m?|Ge|sysCount|(?:AcCost|SpLoss)[12]")
_CUT_SHORT = "The file ends before its totals: it is cut short, and costs are missing."


def read(data: bytes, options: ReadOptions, progress: Progress) -> Profile:
    lines = CostLines(text.each_line(data, progress))
    if not lines.events:
        raise ProfileError("this callgrind file is cut short: it names no events")
    columns, costs, creator = lines.columns(), lines.costs(), _creator(lines)
    builder = ProfileBuilder((Category("Other"), Category("Native", "blue")))
    contexts = Contexts(builder, lines, creator)
    is_call = columns.callee >= 0
    whole = contexts.have_whole_stacks(columns.context[is_call], columns.callee[is_call])
    tables, site, entry = _stacks(builder, lines, columns, contexts)
    caller, callee = contexts.func[columns.context], follow(contexts.func, columns.callee)
    is_nested = contexts.is_nested[columns.context]
    # A function's total is what its outermost calls spent, in themselves and in their callees.
    in_total = ~is_nested & ((caller != callee) | follow(contexts.is_nested, columns.callee, False))
    in_call_cost = is_call & ~(is_nested & (caller == callee))
    chosen = notes.choose_sample_type(lines.events, options.sample_type, 0)

    def table(event: int, rows: Ints) -> Samples:
        name, cost = lines.events[event], costs[rows, event]
        is_counted = bool(_COUNTED.fullmatch(name))
        method = "counted" if is_counted else "sampled"
        metric = Metric(name, "events", None, "events", summed=not is_counted, method=method)
        own, total = cost * ~is_call[rows], cost * in_total[rows]
        total = _at_most(total, caller[rows], np.abs(own).sum())
        none = np.zeros(len(rows))
        return cost_table(
            metric,
            np.concatenate([site[rows], entry[rows]]),
            np.concatenate([own, none]),
            None if whole else np.concatenate([total, none]),
            np.concatenate([none, cost * in_call_cost[rows]]),
        )

    def thread(rows: Ints) -> Thread:
        pid, number = names[columns.thread.item(rows[0])] if len(rows) else ("0", "")
        others = [table(event, rows) for event in range(len(lines.events)) if event != chosen]
        if is_call.any():
            others.append(count_table(entry[rows], columns.calls[rows] * 1.0, whole=whole))
        return Thread(
            name=f"Thread {number}" if number else "Program",
            pid=pid,
            tid=number or pid,
            is_main=number in ("", "1"),
            samples=table(chosen, rows),
            other_metrics=tuple(others),
        )

    names = list(lines.threads)
    threads = [*map(thread, values.rows_by_key(columns.thread) or [np.zeros(0, np.intp)])]
    warnings = _check_totals(lines, costs[~is_call].sum(axis=0), creator)
    if not contexts.is_nested.any() and not whole:
        warnings += _check_cycles(builder, caller[is_call], callee[is_call])
    extra = {"arguments": lines.header.get("cmd", "")}
    meta = Meta(
        product=creator or "callgrind",
        selected_threads=tuple(range(len(threads))),
        extra=extra | notes.sample_type_meta(lines.events, chosen),
    )
    return call_graph_profile(
        builder, threads, meta, format="callgrind", warnings=warnings, **tables
    )


def _creator(lines: CostLines) -> str:
    """Return `callgrind`, `cachegrind`, or nothing for another tool."""
    if lines.header.get("creator", "").startswith("callgrind"):
        return "callgrind"
    is_bare = {"cmd", "events"} <= lines.header.keys() <= {"desc", "cmd", "events", "summary"}
    return "cachegrind" if is_bare and lines.events[0] == "Ir" else ""


def _stacks(
    builder: ProfileBuilder, lines: CostLines, columns: CostColumns, contexts: Contexts
) -> tuple[dict[str, Frames | Locations | Stacks], Ints, Ints]:
    """Return the tables, each row's stack, and for a call that stack with the callee on top."""
    above = np.array(
        [builder.stack_of(builder.frame(f, category=1) for f in p) for p in contexts.callers()],
        np.int32,
    )
    calls = np.flatnonzero(columns.callee >= 0)
    context = np.concatenate([columns.context, columns.callee[calls]])
    address = np.concatenate([columns.address, columns.entry_address[calls]])
    line = np.concatenate([columns.line, columns.entry_line[calls]])
    sources = np.array([*map(contexts.source_of, lines.files)], np.int32)
    source = np.concatenate([sources[columns.file], contexts.entry_source[columns.callee[calls]]])
    objects = [each.object for each in lines.contexts]
    lib_numbers = {name: lib_of(builder, name) for name in dict.fromkeys(objects)}
    lib = np.array([lib_numbers[name] for name in objects], np.int32)[context]
    has_code = (lib >= 0) & (address >= 0) & (address < libs.ADDRESS_LIMIT)
    lib, address = np.where(has_code, lib, NONE), np.where(has_code, address, NONE)
    line = np.where((source >= 0) & (line > 0) & (line < 2**31), line, NONE)

    first, frame = distinct_rows(contexts.func[context], lib, address, source, line)
    is_inlined = ((source != contexts.source[context]) & (line > 0))[first]
    inlined = first[is_inlined]
    places, place = distinct_rows(source[inlined], line[inlined])
    original = np.full(len(first), NONE)
    original[is_inlined] = place
    frames = Frames(
        func=contexts.func[context[first]],
        lib=lib[first],
        address=address[first],
        line=np.where(is_inlined, NONE, line[first]),
        original=original,
        category=np.ones(len(first), np.int16),
    )
    callers = builder.build()
    frame = frame + len(callers.frames)
    stacks, site = _on_top(callers.stacks, above[columns.context], frame[: len(columns.context)])
    entry = np.full(len(site), NONE)
    stacks, entry[calls] = _on_top(stacks, site[calls], frame[len(site) :])
    locations = Locations(source=source[inlined[places]], line=line[inlined[places]])
    frames = Frames.concat([callers.frames, frames])
    return {"frames": frames, "locations": locations, "stacks": stacks}, site, entry


def _on_top(stacks: Stacks, parent: Ints, frame: Ints) -> tuple[Stacks, Ints]:
    first, row = distinct_rows(parent, frame)
    added = Stacks(frame=frame[first], parent=parent[first])
    return Stacks.concat([stacks, added]), row + len(stacks)


def _at_most(total: Floats, func: Ints, whole: float) -> Floats:
    """Cut each function's total down to the program's, by taking the excess off its first row."""
    excess = np.maximum(np.bincount(func, total) - whole, 0)
    funcs, first = np.unique(func, return_index=True)
    total[first] -= excess[funcs]
    return total


def _check_totals(lines: CostLines, found: Floats, creator: str) -> tuple[str, ...]:
    if creator and not lines.is_finished:
        return (_CUT_SHORT,)
    stated = map(sum, itertools.zip_longest(*lines.stated_totals, fillvalue=0))
    return tuple(
        f"The file's total of {event} is {total:,}, but its costs add up to {own:,.0f}."
        for event, total, own in zip(lines.events, stated, found.tolist(), strict=False)
        if total != own and total < 2**53
    )[:1]


def _check_cycles(builder: ProfileBuilder, caller: Ints, callee: Ints) -> tuple[str, ...]:
    graph: graphlib.TopologicalSorter[int] = graphlib.TopologicalSorter()
    for one, other in dict.fromkeys(zip(caller.tolist(), callee.tolist(), strict=True)):
        if one != other:
            graph.add(one, other)
    try:
        graph.prepare()
    except graphlib.CycleError as error:
        names = " and ".join(map(builder.build().func_name, error.args[1][:2]))
        return (
            f"Some functions, such as {names}, call each other in a circle, and the file does not "
            "tell the levels of recursion apart. Their totals may be too high.",
        )
    return ()
