"""The shared tables of a profile, in the newest processed format's encoding."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import orjson
from numpy.typing import DTypeLike, NDArray

from profviewer.formats.firefox import flags
from profviewer.model.profile import Profile
from profviewer.model.table import NONE, Floats, Ints, Table
from profviewer.model.tables import Frames, Funcs

Typed = Callable[[NDArray[Any]], Any]
"""Encodes a column that the binary container may store as a slab of its own."""


def shared_tables(
    profile: Profile, source_texts: Mapping[str, Any], typed: Typed
) -> dict[str, Any]:
    stacks, resources, symbols = profile.stacks, profile.resources, profile.native_symbols
    sources, locations = profile.sources, profile.locations
    offset = np.where(stacks.parent < 0, 0, np.arange(len(stacks), dtype=np.int32) - stacks.parent)
    return {
        "stackTable": finish(stacks, {"frame": typed(stacks.frame), "prefixOffset": typed(offset)}),
        "frameTable": _frames(profile.frames, typed),
        "funcTable": _funcs(profile.funcs, typed),
        "resourceTable": finish(
            resources,
            {"name": resources.name, "host": nullable(resources.host), "type": resources.kind},
        ),
        "nativeSymbols": finish(
            symbols,
            {
                "libIndex": typed(symbols.lib),
                "address": _narrowed(symbols.address, np.uint32, typed),
                "name": typed(symbols.name),
                "functionSize": _narrowed(symbols.size, np.int32, typed),
            },
        ),
        "sources": finish(
            sources,
            {
                "filename": sources.path,
                "startLine": sources.start_line,
                "startColumn": sources.start_column,
                "sourceMapURL": nullable(sources.map_url),
                **source_texts,
            },
        ),
        "sourceLocationTable": finish(
            locations,
            {
                "source": locations.source,
                "line": nullable(locations.line),
                "column": nullable(locations.column),
            },
        ),
    }


def finish(table: Table, columns: Mapping[str, Any]) -> dict[str, Any]:
    """Return the file's table: the columns that are present, and those we did not interpret."""
    unknown = {key: list(cells) for key, cells in table.extra.items()}
    present = {key: column for key, column in columns.items() if column is not None}
    return {**unknown, **present, "length": len(table)}


def nullable(values: Ints) -> orjson.Fragment:
    """Encode a column with null for NONE. Given -1, other viewers would read the wrong row."""
    text = orjson.dumps(np.maximum(values, NONE), option=orjson.OPT_SERIALIZE_NUMPY)
    return orjson.Fragment(text.replace(b"-1", b"null"))


def plain(values: Floats | None) -> NDArray[Any] | None:
    """Return whole numbers as integers, which are shorter and quicker to read."""
    if values is None or not ((np.abs(values) < 2**53) & (values == np.trunc(values))).all():
        return values
    return values.astype(np.int64)


def _narrowed(values: Ints, dtype: DTypeLike, typed: Typed) -> Any:
    """Encode a column in the format's type for it or, if a value does not fit, as JSON."""
    narrow = values.astype(dtype)
    return typed(narrow) if np.array_equal(narrow, values) else values


def _gated(columns: dict[str, Ints], masks: dict[str, int], bits: Ints) -> dict[str, Ints]:
    """Add a bit for each value that is present, and put filler where there is none."""
    for key, values in columns.items():
        bits = bits | (values >= 0) * np.uint8(masks[key])
    return {"flags": bits, **{key: np.maximum(values, 0) for key, values in columns.items()}}


def _frames(frames: Frames, typed: Typed) -> dict[str, Any]:
    placed = (frames.lib >= 0) & (frames.address >= 0)
    optional = {
        "address": np.where(placed, frames.address, NONE),
        "lib": np.where(placed, frames.lib, NONE),
        "category": frames.category,
        "nativeSymbol": frames.native_symbol,
        "line": frames.line,
        "column": frames.column,
        "originalLocation": frames.original,
    }
    bits = (frames.inline_depth > 0) * np.uint8(flags.INLINED)
    columns = _gated(optional, flags.FRAME_FLAGS, bits) | {"subcategory": frames.subcategory}
    types = {
        "flags": np.uint8,
        "address": np.uint32,
        "category": np.uint8,
        "subcategory": np.uint8 if frames.subcategory.max(initial=0) < 256 else np.uint16,
    }
    encoded = {key: _narrowed(v, types.get(key, np.int32), typed) for key, v in columns.items()}
    encoded |= {"func": typed(frames.func), "innerWindowID": typed(frames.window_id)}
    for key, values in ((flags.LONE_LIB, frames.lib), (flags.LONE_ADDRESS, frames.address)):
        if ((values >= 0) & ~placed).any():
            encoded[key] = nullable(np.where(placed, NONE, values))
    return finish(frames, encoded)


def _funcs(funcs: Funcs, typed: Typed) -> dict[str, Any]:
    optional = {
        "resource": funcs.resource,
        "source": funcs.source,
        "lineNumber": funcs.line,
        "columnNumber": funcs.column,
        "originalLocation": funcs.original,
    }
    bits = funcs.is_js * np.uint8(flags.IS_JS) | funcs.relevant_for_js * np.uint8(flags.RELEVANT)
    columns = _gated(optional, flags.FUNC_FLAGS, bits) | {"name": funcs.name}
    return finish(funcs, {key: typed(values) for key, values in columns.items()})
