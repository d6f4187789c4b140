"""A comparison as aligned text or as Markdown."""

from __future__ import annotations

from profviewer.analysis.short_names import terminal_names
from profviewer.diff.comparison import Comparison
from profviewer.diff.difference import Difference
from profviewer.report import summary
from profviewer.report.causes import code_cells, with_changed_code
from profviewer.report.notes import notes
from profviewer.report.overall import write_overall
from profviewer.report.page import Report, TextPage
from profviewer.report.summary import figure
from profviewer.text import cut_end, printable, short_name

_MARKS = {"respelt": "≈", "changed": "~", "removed": "−", "added": "+"}
_LONGEST_CODE = 56
_CONTEXT = 2
_QUIET_ROWS = 15


def write_difference(
    page: TextPage,
    comparison: Comparison,
    difference: Difference,
    limit: int | None = None,
    *,
    changed_code: bool = False,
    whole_names: bool = False,
) -> None:
    """Without a `limit`, list every function that has a verdict and a few more; 0 lists all."""
    if limit is None:
        limit = max(len(difference.changed()) + _QUIET_ROWS // 3, _QUIET_ROWS)
    page.heading(f"{summary.total_change(difference)}   {summary.tally(difference)}")
    base, new = comparison.titles[:: -1 if difference.scope.swapped else 1]
    page.paragraph(f"Base: {base}   New: {new}{summary.pairing_text(difference)}")
    write_overall(page, difference)
    judgement, unit, funcs = difference.judgement, difference.unit, difference.ranked()
    rows, delta = judgement.rows, judgement.rows.delta
    funcs = with_changed_code(comparison, difference, funcs) if changed_code else funcs
    shown = funcs[: limit or None]
    code = code_cells(comparison, difference, shown.tolist())

    shorten = terminal_names(difference.view.profile, whole=whole_names)

    def row(func: int, label: str) -> list[str]:
        whole = difference.view.profile.func_name(func)
        name = shorten(whole)
        remark = summary.remark(difference, func)
        return [
            figure(rows.base[func], unit),
            figure(rows.new[func], unit),
            figure(delta[func], unit, signed=True),
            summary.judged_change(rows.base[func], rows.new[func], judgement.verdict[func]),
            summary.interval_text(rows.low[func], rows.high[func], unit),
            summary.would_show(rows.detectable[func], rows.base[func]),
            label,
            *([code[func]] if code else []),
            page.function(func, whole, name, remark),
        ]

    header = (
        f"Base ({difference.label})",
        f"New ({difference.label})",
        "Δ",
        "Δ%",
        "Interval",
        "Would show",
        "Verdict",
        *(["Code"] if code else []),
        "Function",
    )
    labels = summary.function_labels(difference, shown)
    page.table([header, *map(row, shown.tolist(), labels)], ">>>>>><<" + "<" * bool(code))
    page.omitted(len(funcs) - len(shown))
    if said := notes(difference):
        page.gap()
    for note in said:
        page.paragraph(note)


def write_code(page: TextPage, code: Report, unit: str, *, brief: bool = False) -> None:
    _write_aligned(page, f"Source of {code['function']}", code["source"], unit, "file", brief)
    for symbol in code["symbols"]:
        _write_aligned(page, "Assembly", symbol, unit, "name", brief)
    if not code["symbols"]:
        page.gap()
        page.paragraph("There is no assembly: the function's frames have no addresses.")


def _write_aligned(
    page: TextPage, title: str, aligned: Report, unit: str, key: str, brief: bool
) -> None:
    page.heading(title)
    for label in ("base", "new"):
        side = aligned[label]
        facts = filter(None, (side[key], side["warning"])) if side else ["never sampled"]
        page.paragraph(f"{label.capitalize()}: {'. '.join(facts)}")
    rows = aligned["rows"]
    own = [at for at, row in enumerate(rows) if row["in_function"]]
    span = range(len(rows))
    if key == "file" and own:
        span = range(max(own[0] - _CONTEXT, 0), min(own[-1] + _CONTEXT + 1, len(rows)))
    blocks = {max(b["start"], span.start): b for b in aligned["blocks"] if b["stop"] > span.start}
    if span:
        place = "Line" if key == "file" else "Address"
        header = (place, unit, "Base", "", place, unit, "New", "Δ", "Changed block")
        lines = [_code_row(rows[at], blocks.get(at), unit) for at in span]
        for fold in reversed(aligned["folds"] if brief else ()):
            start, stop = (min(max(fold[end] - span.start, 0), len(span)) for end in fold)
            if stop - start > 1:
                lines[start:stop] = [["⋮", "", f"{stop - start:,} rows folded", *[""] * 6]]
        page.listing([header, *lines], ">><<>><><")


def _code_row(row: Report, block: Report | None, unit: str) -> list[str]:
    base, new = (_code_cells(row[side], unit) for side in ("base", "new"))
    old, now = (row[side]["total"] if row[side] else 0 for side in ("base", "new"))
    delta = "" if row["code"] == "unknown" else _change(now - old, row["cost_changed"], unit)
    total = ""
    if block and (block["base_total"] or block["new_total"]):
        old, now = block["base_total"], block["new_total"]
        total = summary.block_text(old, now, block["cost_changed"], unit)
        length = block["stop"] - block["start"]
        total += f" in {length} rows" if length > 1 else ""
    mark = _MARKS.get(row["code"], "|") + "↕" * row["moved"]
    return [*base, mark, *new, delta, total]


def _change(delta: float, beyond_noise: bool, unit: str) -> str:
    return summary.marked_change(delta, beyond_noise, unit) if delta else ""


def _code_cells(cell: Report | None, unit: str) -> list[str]:
    if cell is None:
        return ["", "", ""]
    text = printable((cell["text"] or "").expandtabs(4).rstrip())
    if cell.get("callee"):
        text += f" <{short_name(cell['callee'])}>"
    elif cell.get("data"):
        text += f"  # {cell['data']}"
    text = cut_end(text, _LONGEST_CODE) + (f"  :{n}" if (n := cell.get("source_line")) else "")
    return [
        str(cell["line"]) if "line" in cell else f"{cell['address']:x}",
        figure(cell["total"], unit) if cell["total"] else "",
        text,
    ]
