"""The differential flame graph as SVG, roots on top. `resources/report/page.js` zooms it."""

from __future__ import annotations

import numpy as np

from profviewer.analysis.charts.boxes import Boxes, Window
from profviewer.analysis.charts.flame import FlameLayout
from profviewer.diff.difference import Difference
from profviewer.diff.stats.verdicts import Verdict
from profviewer.diff.trees import TreePair
from profviewer.model.table import NONE
from profviewer.report import summary
from profviewer.report.findings import Findings, tint_share
from profviewer.report.html.markup import Markup, element, joined, text_lines
from profviewer.report.html.page import LONGEST_NAME
from profviewer.system.progress import Progress
from profviewer.text import cut_end, short_name

MOST_BOXES, MOST_ROWS = 3000, 150
_NARROWEST = 1 / 5000
_TOO_NARROW_FOR_TEXT = 0.02
_FAINT = 0.003  # rows with nothing wider show only after a zoom
_ROW_HEIGHT = 19
_LONGEST_LABEL = 120


def flame_section(difference: Difference, progress: Progress) -> Markup:
    profile, is_inverted = difference.view.profile, difference.view.query.invert
    heading = element("h2", "Inverted flame graph" if is_inverted else "Flame graph")
    if profile.lacks_stacks:
        return joined(heading, element("p", "These profiles hold no stacks.", class_="dim"))
    pair = TreePair(difference, is_inverted)
    boxes, left_out = _widest_boxes(FlameLayout(pair.both), progress)
    if not len(boxes):
        return joined(heading, element("p", "No samples count.", class_="dim"))
    graph = element(
        "svg",
        *_drawn(boxes, Findings(pair)),
        id="flame",
        width="100%",
        height=str(
            _ROW_HEIGHT * (int(boxes.row[boxes.right - boxes.left >= _FAINT].max(initial=0)) + 1)
        ),
        data_narrow=str(_TOO_NARROW_FOR_TEXT),
        data_faint=str(_FAINT),
        aria_label="Differential flame graph",
    )
    legend = element(
        "p",
        *(element("span", summary.VERDICT_LABELS[v], class_=f"key {v}") for v in Verdict),
        element("span", "Width: the mean of both sides"),
        element("span", "Click a box to zoom", class_="scripted"),
        element("button", "Reset zoom", id="reset", class_="scripted", disabled="disabled"),
        class_="legend",
    )
    return joined(
        heading,
        legend,
        graph,
        element("p", left_out, class_="dim") if left_out else "",
    )


def _widest_boxes(layout: FlameLayout, progress: Progress) -> tuple[Boxes, str]:
    """Also returns a sentence on what is left out."""
    boxes = layout.boxes(Window(0, 1, range(MOST_ROWS), _NARROWEST), progress)
    kept, narrowest = boxes.node != NONE, _NARROWEST
    width = np.where(kept, layout.tree.magnitudes(np.maximum(boxes.node, 0)) / layout.whole, 0)
    if kept.sum() > MOST_BOXES:
        # Boxes are in the order of their rows, so none is kept without its parent.
        first_out, *_ = cut = np.argsort(-width, kind="stable")[MOST_BOXES:]
        kept[cut], narrowest = False, width[first_out]
    said = [f"of {100 * narrowest:.2g}% of the width or less"] * (not kept.all())
    said += [f"more than {MOST_ROWS} levels deep"] * (layout.row_count > MOST_ROWS)
    return boxes.take(kept), f"Calls {' and calls '.join(said)} are left out." if said else ""


def _drawn(boxes: Boxes, findings: Findings) -> list[Markup]:
    findings.judge(boxes.node)
    found = list(map(findings.finding, boxes.node.tolist()))
    tints = tint_share(np.array([f.verdict for f in found]), np.array([f.strength for f in found]))
    profile, funcs = findings.difference.view.profile, findings.pair.both.nodes.func
    drawn = []
    for at, (finding, tint) in enumerate(zip(found, tints, strict=True)):
        box = boxes[at]
        name = cut_end(profile.func_name(funcs.item(box.node)), LONGEST_NAME)
        label = finding.box_label(cut_end(short_name(name), _LONGEST_LABEL))
        # An inner `svg` clips its label, at any width of the page.
        drawn.append(
            element(
                "svg",
                element("title", text_lines(name, *findings.describe(box.node))),
                element("rect", width="100%", height="100%", fill_opacity=f"{tint:.2f}"),
                element("text", label, x="4", y="14"),
                x=f"{100 * box.left:.5f}%",
                y=str(_ROW_HEIGHT * box.row),
                width=f"{100 * (box.right - box.left):.5f}%",
                height=str(_ROW_HEIGHT),
                class_=str(finding.verdict)
                + " narrow" * (box.right - box.left < _TOO_NARROW_FOR_TEXT),
            )
        )
    return drawn
