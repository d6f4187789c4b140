"""What colours stand for in the views of a profile: whose code it is, or its category."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from profviewer.analysis.cache import per_profile
from profviewer.analysis.owners.ownership import ownership
from profviewer.analysis.owners.rules import OwnerKind
from profviewer.frozen import frozen
from profviewer.model.profile import Category, Profile
from profviewer.model.table import Ints

COLORINGS = {"owner": "Whose code", "category": "Category"}
AUTOMATIC = "auto"

# Names of the theme's colours. The owners of a kind take them in turn, the biggest first.
_COLORS = {
    OwnerKind.USER: ("jade",),
    OwnerKind.LIBRARY: ("rose", "cyan", "gold", "brown", "lime", "red"),
    OwnerKind.STANDARD: ("slate",),
    OwnerKind.RUNTIME: ("violet", "magenta"),
    OwnerKind.KERNEL: ("orange",),
    OwnerKind.UNKNOWN: ("grey",),
}
# Categories that only say where code lives or how it was compiled, which owners say better.
_PLAIN_CATEGORIES = {
    *("Other", "Idle", "User", "Kernel", "Native", "System", "Built-in", "Builtin", "GC / CC"),
    *("JavaScript", "Java", "Python", "JIT", "JIT app cache"),
    *("Interpreter", "Baseline", "Maglev", "Turbofan"),
}


@frozen(eq=False)
class Coloring:
    """The entries of a legend, each with a name and a colour, and which code has which."""

    by: str  # a key of COLORINGS
    entries: Sequence[Category]
    of_func: Ints | None = None  # None if the entries are the profile's categories

    def of(self, func: Ints, category: Ints) -> Ints:
        """Return the entry for each call, given its function and its category."""
        return category if self.of_func is None else self.of_func[func]

    def entry(self, func: int, category: int) -> Category:
        return self.entries[category if self.of_func is None else self.of_func.item(func)]


def coloring(profile: Profile, by: str = AUTOMATIC) -> Coloring:
    if by == "category" or (by != "owner" and _has_telling_categories(profile)):
        return Coloring("category", profile.categories)
    return _by_owner(profile)


@per_profile
def _has_telling_categories(profile: Profile) -> bool:
    """Tell whether frames are sorted by kind of work, as Firefox's are into Layout or DOM."""
    used = np.flatnonzero(np.bincount(profile.frames.category + 1)[1:]).tolist()
    telling = {profile.categories[at].name for at in used} - _PLAIN_CATEGORIES
    return (
        len(telling) > 1 and not profile.is_from_perf and "perf version" not in profile.meta.product
    )


@per_profile
def _by_owner(profile: Profile) -> Coloring:
    owners, of_func = ownership(profile).owners, ownership(profile).of_func
    sizes = np.bincount(of_func[profile.frames.func], minlength=len(owners))
    turns = {kind: itertools.cycle(colors) for kind, colors in _COLORS.items()}
    colors = {at: next(turns[owners[at].kind]) for at in np.argsort(-sizes, kind="stable").tolist()}
    entries = [Category(owner.name, colors[at]) for at, owner in enumerate(owners)]
    return Coloring("owner", entries, of_func)
