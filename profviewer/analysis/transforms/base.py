"""What a kind of transform is, and what it works on. docs/numbers.md has each kind's rule."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto

import numpy as np

from profviewer.analysis.broken_stacks import ROOT_NAME
from profviewer.analysis.funcs import FuncIndex
from profviewer.analysis.query import FuncKey, Transform
from profviewer.analysis.samples import SampleSet
from profviewer.analysis.tree.nodes import ROOT, CallNodes
from profviewer.analysis.tree.stacks import StackRows
from profviewer.frozen import frozen
from profviewer.model.profile import Profile
from profviewer.model.table import Bools, Ints, gather


class Argument(Enum):
    """What a transform is given. The first three go in `Transform.funcs`, the rest in `.text`."""

    FUNCTION = auto()
    PATH = auto()  # root first
    INVERTED_PATH = auto()  # leaf first
    CATEGORY = auto()
    RESOURCE = auto()
    MARKER_SEARCH = auto()

    @property
    def is_text(self) -> bool:
        return self not in (Argument.FUNCTION, Argument.PATH, Argument.INVERTED_PATH)


@frozen()
class TransformKind:
    """All that the engine, the command line and the window know about one kind of transform."""

    name: str  # in `--transform` and in saved views
    argument: Argument
    apply: Callable[[Step], StackRows]
    label: str  # in breadcrumbs
    menu: str = ""  # in a call node's menu; without it, the window does not offer the kind
    key: str = ""  # the letter that applies it to the selected node
    group: str = ""  # the menu has a separator between groups
    # It only keeps or removes rows, by their paths of functions, so call nodes can stand for them.
    by_path: bool = False


@frozen()
class Step:
    """One transform and the stack rows that it is to change."""

    transform: Transform
    rows: StackRows
    get_nodes: Callable[[], CallNodes]  # of `rows`; built only if needed
    samples: SampleSet
    profile: Profile  # `with_collapsed_funcs`
    funcs: FuncIndex

    def chosen(self) -> Bools:
        """Mark the functions that the transform names."""
        return self.funcs.mask(self.transform.funcs)

    def among_chosen(self, funcs: Ints) -> Bools:
        """Return `chosen()[funcs]`. Mostly one is chosen, and comparing is quicker."""
        chosen = self.chosen()
        return funcs == int(chosen.argmax()) if chosen.sum() == 1 else gather(chosen, funcs)

    def visible(self) -> Bools:
        """Mark the functions that the frame filter showed when the transform was made."""
        return self.funcs.shown_by(self.transform.only)

    def rows_under_chosen(self) -> Bools:
        nodes = self.get_nodes()
        return nodes.rows_under(self.among_chosen(nodes.func))

    def rows_under_path(self) -> Bools:
        return self.get_nodes().rows_under(self.nodes_at_path())

    def nodes_at_path(self) -> Bools:
        nodes, visible = self.get_nodes(), self.visible()
        # A path that was chosen before the broken stacks were gathered lacks their root.
        visible = visible & ~self.funcs.mask([FuncKey(ROOT_NAME)])
        matched: Ints = np.array([ROOT])
        for key in self.transform.funcs:
            wanted, found, open_nodes = self.funcs.find(key), [matched[:0]], matched
            while len(open_nodes):
                children = nodes.expand(open_nodes)[1]
                hit = np.isin(nodes.func[children], wanted)
                found.append(children[hit])
                open_nodes = children[~hit & ~visible[nodes.func[children]]]
            matched = np.concatenate(found)
        flagged = np.zeros(len(nodes) + 1, np.bool_)
        flagged[matched] = True
        return flagged[:-1]
