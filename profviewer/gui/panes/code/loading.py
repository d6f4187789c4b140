"""Making what the code pane shows, on a worker. Imports no Qt."""

from __future__ import annotations

from collections.abc import Sequence

from profviewer.analysis.beside.figures import Figure
from profviewer.analysis.tree.nodes import ROOT
from profviewer.analysis.view import View
from profviewer.gui.panes.code.content import (
    Assembly,
    CodeContent,
    CodeRequest,
    FirstListing,
    is_same,
)
from profviewer.gui.panes.code.highlight import Highlighter
from profviewer.gui.panes.code.lanes import ArrowLanes
from profviewer.gui.panes.code.rows_by_line import RowsByLine
from profviewer.model.profile import Lib
from profviewer.model.table import distinct_values, follow
from profviewer.workspace.code.assembly import assembly_listing
from profviewer.workspace.code.beside import assembly_figures, source_figures
from profviewer.workspace.code.compilations import compilations
from profviewer.workspace.code.folding import cold_folds
from profviewer.workspace.code.listings import (
    AssemblyListing,
    Compilation,
    SourceListing,
)
from profviewer.workspace.code.source import source_listing
from profviewer.workspace.code.wording import row_hints, text_widths
from profviewer.workspace.session import Session


def load_content(
    session: Session,
    view: View,
    node: int,
    wanted: CodeRequest,
    syntax: str,
    earlier: CodeContent | None,
    figures: Sequence[Figure] = (),
    *,
    whole_file: bool = False,
) -> CodeContent:
    """What does not depend on the query is taken over from the `earlier` content."""
    funcs = () if wanted.is_unsampled else view.funcs.find(wanted.func)
    choices = (
        [wanted.compilation] if wanted.compilation and not funcs else compilations(view, funcs)
    )
    assembly, files = None, wanted.files
    if choices:
        chosen = _choose(view, node, wanted.compilation, choices)
        listing = assembly_listing(session, view, funcs, chosen, syntax)
        assembly = _assembly(listing, choices, earlier.assembly if earlier else None)
        if wanted.is_unsampled:
            files += tuple([chain[-1].file or "" for chain in listing.code.chains if chain][:1])
    lib = assembly.listing.compilation.lib if assembly else None
    source = _source(session, view, funcs, lib, files, [figure.view for figure in figures])
    shares_lines = source.shares_lines
    if whole_file := whole_file and shares_lines:
        source = source.whole_file()
    if earlier and (earlier.source.file, earlier.source.lines) == (source.file, source.lines):
        text = earlier.text
    else:
        text = Highlighter(source.file, source.lines)
    # The first file does not wait for its colours, since a lexer takes 0.1 s to compile.
    if earlier is not None:
        text.prepare_around(source.hottest_row())
    is_missing = assembly is not None and assembly.listing.code.problem is not None
    return CodeContent(
        wanted,
        view,
        source,
        text,
        assembly,
        _self_of(view, lib) if lib and is_missing else 0,
        shares_lines,
        source_figures(figures, source, () if whole_file else funcs),
        assembly_figures(figures, assembly.listing) if assembly else (),
    )


def first_listing(
    session: Session, view: View, node: int, wanted: CodeRequest, syntax: str
) -> FirstListing:
    content = load_content(session, view, node, wanted, syntax, None)
    parts = {name: value for name, value in vars(content).items() if name != "view"}
    return FirstListing((view.query, node, wanted, syntax), parts)


def _self_of(view: View, lib: Lib) -> float:
    in_lib = view.profile.frames.lib == view.profile.libs.index(lib)
    leaves = follow(view.rows.frame, view.rows.of_sample)
    return float(view.sample_weights[follow(in_lib, leaves, False)].sum())


def _choose(
    view: View, node: int, picked: Compilation | None, choices: Sequence[Compilation]
) -> Compilation:
    """Take the user's choice, or else the hottest of those that the selected call runs."""
    if picked and (found := next((c for c in choices if is_same(c, picked)), None)):
        return found
    if len(choices) == 1 or node == ROOT or view.query.invert:
        return choices[0]
    frames = view.rows.frame[view.nodes.of_row == node]
    symbols = set(distinct_values(view.profile.frames.native_symbol[frames]).tolist())
    return next((c for c in choices if c.symbol in symbols and c.total), choices[0])


def _assembly(
    listing: AssemblyListing, choices: Sequence[Compilation], earlier: Assembly | None
) -> Assembly:
    code = listing.code
    text_widths(code)
    if earlier and earlier.listing.code is code:
        lanes, by_line = earlier.lanes, earlier.rows_of_line
    else:
        lanes, by_line = ArrowLanes(code), RowsByLine(code.chains)
    return Assembly(listing, choices, row_hints(listing), lanes, by_line, cold_folds(listing))


def _source(
    session: Session,
    view: View,
    funcs: Sequence[int],
    lib: Lib | None,
    files: Sequence[str],
    beside: Sequence[View],
) -> SourceListing:
    for file in dict.fromkeys(files):
        listing = source_listing(session, view, funcs, lib, file, beside)
        if listing.problem is None:
            return listing
    return source_listing(session, view, funcs, lib, beside=beside)
