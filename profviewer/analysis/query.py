"""What the user is looking at. Every view is a pure function of a profile and a Query."""

from __future__ import annotations

from profviewer.frozen import frozen
from profviewer.model.record import Record

TimeRange = tuple[float, float]
"""Half-open, in milliseconds on the profile's own clock."""


@frozen()
class FuncKey:
    """Names a function across symbolication, reloads and builds, where row numbers change."""

    name: str
    resource: str | None = None
    file: str | None = None
    line: int | None = None
    column: int | None = None


@frozen()
class Transform:
    """One step that changes the stacks: a kind, and what it was given."""

    kind: str  # a key of TRANSFORMS
    funcs: tuple[FuncKey, ...] = ()  # one function, or a path: root first, leaf first if inverted
    text: str = ""  # a category's name, a resource's name, or a marker search
    only: str = "all"  # the frame filter when it was made; frames that it hides are skipped

    @property
    def subject(self) -> str:
        return self.funcs[-1].name if self.funcs else self.text


@frozen()
class Query(Record):
    """The threads, weight, range and filters of a view. Frozen, so results are cached by it."""

    threads: tuple[int, ...] = ()
    weight: str = "samples"  # a key of WEIGHTS
    zooms: tuple[TimeRange, ...] = ()  # committed ranges, outermost first
    range: TimeRange | None = None  # the selection within the last zoom
    fold_inlines: bool = False
    crates: bool = False  # each Rust crate is a resource
    transforms: tuple[Transform, ...] = ()
    idle: bool = True  # idle samples count
    only: str = "all"  # a key of FRAME_FILTERS
    search: str = ""
    regex: bool = False  # the search is one regular expression, not terms and commas
    invert: bool = False
    colors: str = "auto"  # or a key of COLORINGS

    def transformed(self, transform: Transform) -> Query:
        return self.replace(transforms=(*self.transforms, transform))

    @property
    def changes_stacks(self) -> bool:
        """Whether samples may have other stacks than those recorded."""
        return bool(self.transforms or self.fold_inlines or self.only != "all")

    @property
    def selected_range(self) -> TimeRange | None:
        return self.range or (self.zooms[-1] if self.zooms else None)
