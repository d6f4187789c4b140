"""The answer of `diff`, as its JSON and the Python API give it."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from profviewer.analysis.query import Query
from profviewer.diff.comparison import Comparison
from profviewer.diff.difference import Difference, Scope
from profviewer.diff.stats.drift import DRIFT
from profviewer.diff.stats.planning import more_runs
from profviewer.diff.stats.verdicts import Verdict
from profviewer.errors import ProfileError
from profviewer.model.table import Floats
from profviewer.report import summary
from profviewer.report.causes import causes_report, code_columns, with_changed_code
from profviewer.report.notes import notes
from profviewer.report.overall import measures
from profviewer.report.page import Report
from profviewer.text import plain_number
from profviewer.workspace.filters import Filters, Seconds, find_functions, in_milliseconds

if TYPE_CHECKING:
    from profviewer.diff.code.aligned import Aligned
    from profviewer.workspace.code.listings import AssemblyListing, SourceListing


def select(
    comparison: Comparison,
    filters: Filters | None = None,
    *,
    base_range: Seconds | None = None,
    new_range: Seconds | None = None,
    share: bool = False,
    drift: float | None = None,
) -> tuple[Query, Scope]:
    """Turn what a user types into a query and a scope. `drift` is in percent."""
    filters = filters or Filters()
    if drift is not None and not 0 <= drift < 1000:
        raise ProfileError(f"the drift must be a percentage from 0 up, not {drift:g}")
    folded = filters.fold_inlines or comparison.default_query().fold_inlines
    shared = dataclasses.replace(filters, thread=None, range=None, fold_inlines=folded)
    query = shared.query(comparison.session.engine, all_threads=True, ranks=False)
    if filters.thread not in (None, [], ()):
        wanted = [filters.thread] if isinstance(filters.thread, str | int) else filters.thread
        query = query.replace(threads=comparison.threads_of(comparison.pairs_named(wanted or ())))
    base, new = (in_milliseconds(own or filters.range) for own in (base_range, new_range))
    return query, Scope((base, new), share, DRIFT if drift is None else drift / 100)


def find_function(difference: Difference, text: str) -> int:
    """Resolve a FUNCTION, ranked as in the table. Of namesakes, take the one that changed most."""
    funcs = find_functions(difference.view.engine, text, difference.ranked)
    rows = difference.judgement.rows
    return max(funcs, key=lambda func: (abs(rows.delta[func]), abs(rows.new[func])))


def diff_report(
    comparison: Comparison,
    difference: Difference,
    limit: int | None = None,
    function: str | None = None,
    *,
    changed_code: bool = False,
) -> Report:
    judgement, profile = difference.judgement, difference.view.profile
    func = None if function is None else find_function(difference, function)
    funcs, rows, total = difference.ranked(callers=True), judgement.rows, judgement.total
    funcs = (with_changed_code(comparison, difference, funcs) if changed_code else funcs)[:limit]
    base_total, new_total = difference.function_totals
    numbers = {
        "base_self": rows.base,
        "new_self": rows.new,
        "base_total": base_total,
        "new_total": new_total,
        "delta": rows.delta,
        "low": rows.low,
        "high": rows.high,
    }

    def name(func: int, other: int) -> str | None:
        return None if other in (-1, func) else profile.func_name(other)

    listed, labels = funcs.tolist(), list(map(str, Verdict))
    columns: dict[str, Iterable[Any]] = {
        "name": map(profile.func_name, listed),
        **{key: _plain_numbers(values[funcs]) for key, values in numbers.items()},
        "verdict": map(labels.__getitem__, judgement.verdict[funcs].tolist()),
        "detectable": _plain_numbers(rows.detectable[funcs]),
        "decided": judgement.decided[funcs].tolist(),
        "more_runs": map(
            summary.whole_or_none, more_runs(rows.take(funcs), judgement.noise).tolist()
        ),
        "resource": map(profile.func_resource, listed),
        "file": map(profile.func_file, listed),
        "inlined_in": map(name, listed, judgement.host[funcs].tolist()),
        "moved_with": map(name, listed, judgement.partner[funcs].tolist()),
        **code_columns(comparison, difference, funcs),
    }
    functions = [
        dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
    ]
    report: Report = {
        "unit": difference.unit,
        "metric": difference.view.metric.name,
        "base_total": plain_number(total.base.item()),
        "new_total": plain_number(total.new.item()),
        "verdict": str(Verdict.of_sign(total.sign.item())),
        "base_runs": len(difference.runs_of(0)),
        "new_runs": len(difference.runs_of(1)),
        "paired": difference.pairing is not None,
        **{measure.key: measure.report() for measure in measures(difference)},
        "notes": notes(difference),
        "functions": functions,
        **causes_report(comparison, difference),
    }
    if func is not None:
        report["code"] = code_report(comparison, difference, func)
    return report


def _plain_numbers(values: Floats) -> list[float]:
    """Weights repeat, so spell each value once."""
    distinct, which = np.unique(values, return_inverse=True)
    return list(map(list(map(plain_number, distinct.tolist())).__getitem__, which.tolist()))


def code_report(comparison: Comparison, difference: Difference, func: int) -> Report:
    from profviewer.diff.code.function import FunctionCode

    code = FunctionCode(comparison, difference, func)
    return {
        "function": difference.view.profile.func_name(func),
        "source": _aligned_report(code.source, _source_facts, _line),
        "symbols": [
            _aligned_report(code.assembly(index), _symbol_facts, _instruction)
            for index in range(len(code.compilations))
        ],
    }


def _aligned_report(
    aligned: Aligned[Any], facts: Callable[[Any], Report], describe: Callable[[Any, int], Report]
) -> Report:
    from profviewer.diff.code.aligned import Edit

    def cell(side: int, row: int) -> Report | None:
        at, found = aligned.rows[side].item(row), aligned.sides[side]
        if at < 0 or found is None:
            return None
        own, total = (plain_number(w[side].item(row)) for w in (aligned.selfs, aligned.totals))
        return {**describe(found.listing, at), "self": own, "total": total}

    base, new = (side and {**facts(side.listing), "runs": side.runs} for side in aligned.sides)
    rows = [
        {
            "base": cell(0, row),
            "new": cell(1, row),
            "code": Edit(edit).name.lower(),
            "moved": aligned.moved.item(row),
            "cost_changed": aligned.beyond_noise.item(row),
            "in_function": aligned.own.item(row),
        }
        for row, edit in enumerate(aligned.edit.tolist())
    ]
    blocks = [
        {
            "start": block.start,
            "stop": block.stop,
            "base_total": plain_number(block.base),
            "new_total": plain_number(block.new),
            "cost_changed": block.beyond_noise,
        }
        for block in aligned.blocks
    ]
    folds = [{"start": fold.start, "stop": fold.stop} for fold in aligned.folds()]
    return {"base": base, "new": new, "rows": rows, "blocks": blocks, "folds": folds}


def _source_facts(listing: SourceListing) -> Report:
    warning = listing.problem or listing.warning
    return {"file": listing.file or None, "warning": warning and str(warning)}


def _symbol_facts(listing: AssemblyListing) -> Report:
    compilation, problem = listing.compilation, listing.code.problem
    return {
        "lib": compilation.lib.name,
        "debug_id": compilation.lib.debug_id,
        "name": compilation.name,
        "address": compilation.address,
        "warning": problem and str(problem),
    }


def _line(listing: SourceListing, row: int) -> Report:
    return {"line": listing.numbers.item(row), "text": listing.lines[row]}


def _instruction(listing: AssemblyListing, row: int) -> Report:
    code = listing.code
    instruction, chain = code.instructions[row], code.chains[row]
    callee, data = code.callees.get(row), code.data.get(row)
    return {
        "address": instruction.address,
        "text": instruction.text or None,
        "callee": callee and callee.name,
        "data": data and data.text,
        "source_file": chain[0].file if chain else None,
        "source_line": (chain[0].line or None) if chain else None,
    }
