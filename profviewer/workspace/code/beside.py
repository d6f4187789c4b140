"""The other metrics' figures for the rows of a listing."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from profviewer.analysis.beside.figures import Figure, WeighedFigure, Weigher, weigh_figures
from profviewer.analysis.view import View
from profviewer.workspace.code.disassembly import frames_of
from profviewer.workspace.code.listings import AssemblyListing, SourceListing


def source_figures(
    figures: Sequence[Figure], listing: SourceListing, funcs: Sequence[int]
) -> list[WeighedFigure]:
    """`funcs` have their lines to themselves; without any, the whole file counts."""

    def prepare(view: View) -> Weigher:
        return view.line_weights(listing.sources, funcs).at(listing.numbers).take

    return weigh_figures(figures if len(listing) else (), prepare)


def assembly_figures(figures: Sequence[Figure], listing: AssemblyListing) -> list[WeighedFigure]:
    rows = np.arange(len(listing))

    def prepare(view: View) -> Weigher:
        frames = frames_of(view, listing.compilation)
        return view.instruction_weights(frames, listing.code.starts, rows).at(rows).take

    return weigh_figures(figures, prepare)
