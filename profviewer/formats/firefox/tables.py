"""The tables that describe code, from stacks to sources, in whichever encoding a file uses."""

from __future__ import annotations

from typing import Any

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.firefox import old_tables
from profviewer.formats.firefox.categories import categories_of_bits
from profviewer.formats.firefox.fields import Columns, Fields, Strings, check_rows
from profviewer.formats.firefox.flags import (
    FRAME_FLAGS,
    FUNC_FLAGS,
    INLINED,
    IS_JS,
    LONE_ADDRESS,
    LONE_LIB,
    RELEVANT,
)
from profviewer.frozen import frozen
from profviewer.model.forest import depths
from profviewer.model.profile import Profile
from profviewer.model.table import NONE, Ints, follow
from profviewer.model.tables import (
    Frames,
    Funcs,
    Locations,
    NativeSymbols,
    Resources,
    Sources,
    Stacks,
)
from profviewer.model.validate import check_references

UNNAMED_RESOURCE = "<unnamed resource>"

_NAMES = ("stackTable", "frameTable", "funcTable", "resourceTable", "nativeSymbols")
_BLOCK = 1 << 16
_LONG_BLOCK = 1 << 19  # each call of numpy takes the GIL from the thread that reads markers


@frozen()
class _Gate:
    """Reads the columns that hold filler wherever their bit of `flags` is clear."""

    table: Columns
    masks: dict[str, int]
    flags: Ints | None

    @classmethod
    def of(cls, table: Columns, masks: dict[str, int]) -> _Gate:
        flags = table.ints("flags", 0) if "flags" in table else None
        table.drop("flags")
        return cls(table, masks, flags)

    def ints(self, key: str, fill: int = NONE) -> Ints:
        return self.apply(key, self.table.ints(key, fill), fill)

    def positions(self, key: str) -> Ints:
        """Take lines or columns. Writers with unsigned ones spell "none" as the largest."""
        values = self.ints(key)
        if values.itemsize > 4:
            return np.where(values < 2**31, values, NONE)
        return values

    def apply(self, key: str, values: Ints, fill: int = NONE) -> Ints:
        if self.flags is None:
            return values
        return np.where(self.flags & self.masks[key], values, fill)


def read_tables(holder: Fields, base: Profile, strings: Strings, version: int) -> Profile:
    """Add to `base` the tables of `holder`, which is `shared` or, in old files, a thread."""
    tables = {
        name: holder.table(name, ragged=name == "resourceTable" or _may_be_ragged(name, version))
        for name in _NAMES
    }
    stack_table, frame_table, func_table, resource_table, symbol_table = tables.values()
    resource_lib = resource_table.ints("lib")
    check_rows(resource_lib, len(base.libs), resource_table.name("lib"), "libs")
    func_address = _addresses(func_table)
    file_name = strings.column(func_table, "fileName") if "fileName" in func_table else None
    implementation = strings.column(frame_table, "implementation")
    has_lib, has_flags = "lib" in frame_table, "flags" in frame_table
    old_tables.repair_frame_categories(stack_table, frame_table)
    profile = base.replace(
        stacks=_stacks(stack_table),
        frames=_frames(frame_table, version),
        funcs=_funcs(func_table, strings),
        resources=_resources(resource_table, strings),
        native_symbols=_native_symbols(symbol_table, strings),
    )
    for name, table in tables.items():
        holder.keep(name, table)
    if file_name is not None:
        profile = old_tables.with_sources(profile, file_name)
    _check(profile, holder)
    func_lib = follow(resource_lib, profile.funcs.resource)
    if not has_lib:
        profile = profile.replace(frames=profile.frames.replace(lib=func_lib[profile.frames.func]))
    if has_flags:
        profile = profile.replace(frames=_with_inline_depths(profile))
    if version < 36 and not len(profile.native_symbols):
        profile = old_tables.with_native_symbols(profile, func_lib, func_address)
    profile = old_tables.upgrade_funcs(profile, strings, version)
    return old_tables.with_jit_subcategories(profile, implementation)


def read_sources(shared: Fields, strings: Strings) -> dict[str, Any]:
    """Return the profile's `sources` and `locations`."""
    table, places = shared.table("sources"), shared.table("sourceLocationTable")
    table.require("filename")
    ids = table.cells("id" if "id" in table else "uuid")
    table.drop("id", "uuid")
    sources = Sources(
        path=strings.column(table, "filename"),
        id=strings.add_all(None if cell is None else str(cell) for cell in ids),
        content=strings.add_all(table.cells("content")),
        start_line=table.ints("startLine", 1),
        start_column=table.ints("startColumn", 1),
        map_url=strings.column(table, "sourceMapURL"),
        extra=table.unknown_columns(),
    )
    locations = Locations(
        source=places.ints("source"),
        line=places.ints("line"),
        column=places.ints("column"),
        extra=places.unknown_columns(),
    )
    shared.keep("sources", table)
    shared.keep("sourceLocationTable", places)
    return {"sources": sources, "locations": locations}


def _may_be_ragged(name: str, version: int) -> bool:
    # The first versions filled these columns by index, and so left off trailing nulls.
    return version < 30 and name in ("frameTable", "funcTable")


def _check(profile: Profile, holder: Fields) -> None:
    try:
        check_references(profile)
    except ProfileError as error:
        raise ProfileError(f"{error} (in {holder.label})") from error


def _stacks(table: Columns) -> Stacks:
    table.require("frame")
    if "prefixOffset" in table:
        parent = _parents(table.ints("prefixOffset", 0), f"the parents in {table.label}")
    else:
        table.require("prefix")
        parent = table.ints("prefix")
    table.drop("prefix", "prefixOffset", "category", "subcategory")
    return Stacks(frame=table.ints("frame"), parent=parent, extra=table.unknown_columns())


def _parents(offset: Ints, label: str) -> Ints:
    """Turn distances back, of which 0 is none, into rows. They are overwritten if they can be."""
    dtype = np.promote_types(offset.dtype, np.int32)
    is_ours = offset.dtype == dtype and offset.flags.owndata
    parent = offset if is_ours else offset.astype(dtype)
    places = np.arange(min(len(parent), _LONG_BLOCK), dtype=dtype)
    for start in range(0, len(parent), _LONG_BLOCK):
        block = parent[start : start + _LONG_BLOCK]
        roots = (block == 0).nonzero()[0]
        np.subtract(places[: len(block)], block, out=block)
        block += start
        check_rows(block, len(parent), label, "stacks", lowest=0, first=start)
        block[roots] = NONE
    return parent


def _frames(table: Columns, version: int) -> Frames:
    table.require("func")
    gate = _Gate.of(table, FRAME_FLAGS)
    depth = table.ints("inlineDepth", 0)
    category = gate.ints("category")
    table.drop("optimizations")
    return Frames(
        func=table.ints("func"),
        lib=_or_lone(gate.ints("lib"), table, LONE_LIB),
        address=_or_lone(gate.apply("address", _addresses(table)), table, LONE_ADDRESS),
        native_symbol=gate.ints("nativeSymbol"),
        inline_depth=np.maximum(depth, 0) if gate.flags is None else gate.flags & INLINED,
        category=categories_of_bits(category) if version < 12 else category,
        subcategory=gate.ints("subcategory", 0),
        window_id=table.floats("innerWindowID", 0),
        original=gate.ints("originalLocation"),
        line=gate.positions("line"),
        column=gate.positions("column"),
        extra=table.unknown_columns(),
    )


def _or_lone(values: Ints, table: Columns, key: str) -> Ints:
    return np.where(values < 0, table.ints(key), values) if key in table else values


def _addresses(table: Columns) -> Ints:
    if isinstance(cells := table.rest.get("address"), list):
        # Such an address is a kernel's absolute one, so it is relative to no lib.
        table.rest["address"] = [None if type(a) is int and a >= 2**63 else a for a in cells]
    address = table.ints("address").astype(np.int64)
    # Some versions type the column as signed, so that the upper half wraps around.
    address[address < NONE] &= 0xFFFFFFFF
    return address


def _funcs(table: Columns, strings: Strings) -> Funcs:
    table.require("name")
    gate = _Gate.of(table, FUNC_FLAGS)
    is_js, relevant = table.ints("isJS", 0), table.ints("relevantForJS", 0)
    if gate.flags is not None:
        is_js, relevant = gate.flags & IS_JS, gate.flags & RELEVANT
    table.drop("fileName")
    return Funcs(
        name=strings.column(table, "name"),
        resource=gate.ints("resource"),
        source=gate.ints("source"),
        is_js=is_js != 0,
        relevant_for_js=relevant != 0,
        original=gate.ints("originalLocation"),
        line=gate.positions("lineNumber"),
        column=gate.positions("columnNumber"),
        extra=table.unknown_columns(),
    )


def _resources(table: Columns, strings: Strings) -> Resources:
    name = strings.column(table, "name")
    if (name == NONE).any():
        name = np.where(name == NONE, np.int32(strings.add(UNNAMED_RESOURCE)), name)
    table.drop("icon", "addonId")
    return Resources(
        name=name,
        kind=table.ints("type", 0),
        host=strings.column(table, "host"),
        extra=table.unknown_columns(),
    )


def _native_symbols(table: Columns, strings: Strings) -> NativeSymbols:
    table.require("libIndex", "name")
    return NativeSymbols(
        lib=table.ints("libIndex"),
        address=np.maximum(_addresses(table), 0),
        name=strings.column(table, "name"),
        size=np.maximum(table.ints("functionSize"), NONE),
        extra=table.unknown_columns(),
    )


def _with_inline_depths(profile: Profile) -> Frames:
    """Turn the "inlined" flag into a depth, by counting up from each frame's first stack."""
    frames, stacks = profile.frames, profile.stacks
    inlined = frames.inline_depth > 0
    if not inlined.any():
        return frames
    first = np.full(len(frames), len(stacks), np.int32)
    unseen = inlined.copy()
    for start in range(0, len(stacks), _BLOCK):
        block = stacks.frame[start : start + _BLOCK]
        new = np.flatnonzero(unseen.take(block))
        np.minimum.at(first, block.take(new), (new + start).astype(np.int32))
        unseen[block.take(new)] = False
    # In this order a frame's caller comes before it, as `depths` needs.
    rows = np.sort(first[first < len(stacks)])
    rank = np.full(len(frames), NONE, np.int32)
    rank[stacks.frame[rows]] = np.arange(len(rows))
    caller = follow(rank, follow(stacks.frame, stacks.parent[rows]))
    depth = frames.inline_depth.copy()
    depth[stacks.frame[rows]] += depths(caller)
    return frames.replace(inline_depth=depth)
