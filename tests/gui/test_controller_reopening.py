from profviewer.analysis.selection import selection_of
from profviewer.formats.read import read_profile
from profviewer.gui.state.controller import Controller
from profviewer.workspace.session import Session
from tests.gui.shell_support import settle
from tests.support import recording


def opened(query=None):
    path = recording("rust/run1.json.gz")
    controller = Controller(Session(read_profile(path), path), query=query)
    controller.symbolicate()
    settle()
    return controller


def test_a_path_through_a_collapsed_crate_survives_the_arrival_of_symbols(qapp):
    first = opened()
    first.update(crates=True)
    first.add_transform("collapse-resource", text="std")
    settle()
    first.add_transform("focus-subtree", selection_of(first.view, first.view.tree, first.node).path)
    settle()
    again = opened(first.query)
    assert again.query.transforms == first.query.transforms
    assert again.view.denominator == first.view.denominator > 0
    first.close()
    again.close()
