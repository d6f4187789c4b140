"""pprof's profile.proto, as Go, gperftools' tools and many continuous profilers write it."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from google.protobuf.message import DecodeError

from profviewer.errors import ProfileError
from profviewer.formats.importers import libs, notes, values, weights
from profviewer.formats.importers.messages import message_class
from profviewer.formats.importers.pprof_pruning import dropped_names, pruned
from profviewer.formats.importers.regex import UnusablePattern
from profviewer.formats.importers.stacks import counts_within, flatten, root_first, stacks_of_paths
from profviewer.formats.options import ReadOptions
from profviewer.model.builder import Interner, ProfileBuilder
from profviewer.model.metric import Metric
from profviewer.model.profile import Meta, Profile, Thread
from profviewer.model.table import NONE, Floats, Ints
from profviewer.model.tables import Samples, Stacks
from profviewer.system.progress import Progress

ProfileMessage = message_class(
    "Profile",
    {
        "Profile": {
            1: "repeated ValueType sample_type",
            2: "repeated Sample sample",
            3: "repeated Mapping mapping",
            4: "repeated Location location",
            5: "repeated Function function",
            6: "repeated bytes string_table",
            7: "int64 drop_frames",
            8: "int64 keep_frames",
            9: "int64 time_nanos",
            11: "ValueType period_type",
            12: "int64 period",
            14: "int64 default_sample_type",
        },
        "ValueType": {1: "int64 type", 2: "int64 unit"},
        "Sample": {1: "repeated uint64 location_id", 2: "repeated int64 value"},
        "Mapping": {
            1: "uint64 id",
            2: "uint64 memory_start",
            3: "uint64 memory_limit",
            4: "uint64 file_offset",
            5: "int64 filename",
            6: "int64 build_id",
        },
        "Location": {
            1: "uint64 id",
            2: "uint64 mapping_id",
            3: "uint64 address",
            4: "repeated Line line",
        },
        "Line": {1: "uint64 function_id", 2: "int64 line"},
        "Function": {
            1: "uint64 id",
            2: "int64 name",
            3: "int64 system_name",
            4: "int64 filename",
            5: "int64 start_line",
        },
    },
)

# Each use of a location repeats all its inlined frames, so a small file could ask for billions.
_MOST_FRAMES_PER_BYTE = 64


class _Period(NamedTuple):
    name: str
    unit: str
    amount: float  # 0 if the file does not say


def read(data: bytes, options: ReadOptions, progress: Progress) -> Profile | None:
    try:
        message = ProfileMessage.FromString(data)
    except DecodeError as error:
        if any(unit in data for unit in (b"\x32\x05count", b"\x32\x0bnanoseconds")):
            raise ProfileError("this pprof profile is corrupt or cut short") from error
        return None
    if not message.sample_type or message.string_table[:1] != [b""]:
        return None
    tables = _Tables(message)
    names = [tables.text(kind.type) for kind in message.sample_type]
    preferred = tables.text(message.default_sample_type)
    default = names.index(preferred) if preferred and preferred in names else len(names) - 1
    progress("Reading samples")
    if any(len(sample.value) != len(names) for sample in message.sample):
        raise ProfileError(f"a sample does not have {len(names)} values, one per sample type")
    rows = [sample for sample in message.sample if any(sample.value)]
    amounts = np.array([list(row.value) for row in rows], np.float64).reshape(-1, len(names))
    filled = _not_all_zero(default, amounts, [tables.text(k.unit) for k in message.sample_type])
    chosen = notes.choose_sample_type(names, options.sample_type, filled)
    warnings = tables.drop_frames(message.drop_frames, message.keep_frames)
    if filled != default and options.sample_type is None:
        warnings += (
            f"The default sample type, {names[default]}, is zero everywhere, "
            f"so {names[filled]} is shown.",
        )
    stacks, stack = tables.stacks([row.location_id for row in rows], len(data))
    amount, period_unit = weights.in_our_unit(
        np.array([message.period], np.float64), tables.text(message.period_type.unit)
    )
    period = _Period(tables.text(message.period_type.type), period_unit, max(amount.item(), 0))
    interval = period.amount if period.unit == "ms" and period.amount else 1.0

    def table(column: int) -> Samples:
        kept, kind = amounts[:, column] != 0, message.sample_type[column]
        weight, unit = weights.in_our_unit(amounts[kept, column], tables.text(kind.unit))
        return weights.end_to_end(stack[kept], weight, _metric(names[column], unit, period))

    samples = table(chosen)
    step = interval if samples.unit == "samples" else 1.0
    span = weights.range_of([samples])
    span = span and (0.0, span[1] * step)
    meta = Meta(
        product="pprof",
        interval=interval,
        start_time=message.time_nanos / 1e6,
        recorded_range=span,
        time_unit="bytes" if samples.unit == "bytes" else "ms",
        symbolicated=not tables.has_bare_addresses,
        extra=notes.sample_type_meta(names, chosen),
    )
    others = (table(column) for column in range(len(names)) if column != chosen)
    thread = Thread(
        name=names[chosen],
        is_main=True,
        samples=samples.replace(time=samples.time * step),
        other_metrics=tuple(weights.stretched(other, span) for other in others),
    )
    return tables.builder.build(
        format="pprof", meta=meta, stacks=stacks, threads=(thread,), warnings=warnings
    )


def _not_all_zero(default: int, amounts: Floats, units: list[str]) -> int:
    """Return the default type, or if it is empty the last that is not, in its unit if possible."""
    filled: list[int] = np.flatnonzero(amounts.any(axis=0)).tolist()
    return max(filled, key=lambda i: (i == default, units[i] == units[default], i), default=default)


def _metric(name: str, unit: str, period: _Period) -> Metric:
    if unit != "samples":
        each = period.amount if period.unit == unit and period.amount else None
        return Metric(name, unit, each, unit, summed=True)
    is_tick = name == period.name and period.unit == "ms"
    if is_tick or name.lower() in ("sample", "samples"):
        each_unit = "events" if period.unit == "samples" else period.unit
        return Metric(name, unit, period.amount or None, each_unit if period.amount else "")
    if name.endswith("_sample"):  # perf_to_profile's count of an event's samples
        return Metric(name, unit, period_unit="")
    # Objects, contentions and the like. Unless each was recorded, they are scaled up from samples.
    return Metric(name, unit, 1.0, "events", summed=period.amount > 1)


class _Tables:
    def __init__(self, message: Any) -> None:
        self.builder = ProfileBuilder()
        self.has_bare_addresses = False
        self._strings = [text.decode(errors="replace") for text in message.string_table]
        self._mappings = {mapping.id: mapping for mapping in message.mapping}
        self._functions = {function.id: function for function in message.function}
        self._locations = {location.id: location for location in message.location}
        self._libs: dict[int, tuple[int, int]] = {}
        self._dropped: set[int] = set()  # ids of functions

    def text(self, index: int) -> str:
        if not 0 <= index < len(self._strings):
            raise ProfileError(f"index out of range: string {index} of {len(self._strings):,}")
        return self._strings[index]

    def drop_frames(self, drop: int, keep: int) -> tuple[str, ...]:
        """Take note of the functions that the file's patterns drop. Returns a warning."""
        if not self.text(drop):
            return ()
        names = {key: self.text(function.name) for key, function in self._functions.items()}
        try:
            dropped = dropped_names(names.values(), self.text(drop), self.text(keep))
        except UnusablePattern as error:
            return (f"The file's pattern of frames to drop is not applied: {error}.",)
        self._dropped = {key for key, name in names.items() if name in dropped}
        return ()

    def stacks(self, paths: list[Any], file_size: int) -> tuple[Stacks, Ints]:
        """Make the stacks of paths of location ids, which have their leaf first."""
        used: Interner[int] = Interner()
        location, lengths = flatten([list(map(used.__getitem__, path)) for path in paths])
        identifiers = list(used)
        if self._dropped:
            identifiers, location, lengths = self._pruned(identifiers, location, lengths)
        frames, sizes = flatten([self._frames(identifier) for identifier in identifiers])
        size = sizes[location]
        if size.sum() > max(_MOST_FRAMES_PER_BYTE * file_size, 1 << 20):
            raise ProfileError("its locations have absurdly many inlined frames")
        flat = frames[np.repeat((np.cumsum(sizes) - sizes)[location], size) + counts_within(size)]
        lengths = np.diff(np.append(0, np.cumsum(size))[np.cumsum(lengths)], prepend=0)
        return stacks_of_paths(root_first(flat, lengths), lengths)

    def _pruned(
        self, identifiers: list[int], location: Ints, lengths: Ints
    ) -> tuple[list[int], Ints, Ints]:
        """Cut the paths at dropped functions, and number the locations that are left anew."""
        is_cut, is_gone = np.zeros((2, len(identifiers)), np.bool_)
        for index, identifier in enumerate(identifiers):
            lines = self._location(identifier).line
            found = [at for at, line in enumerate(lines) if line.function_id in self._dropped]
            if found:
                is_cut[index], is_gone[index] = True, found[-1] == len(lines) - 1
                if not is_gone[index]:
                    del lines[: found[-1] + 1]
        location, lengths = pruned(root_first(location, lengths), lengths, is_cut, is_gone)
        left, location = np.unique(root_first(location, lengths), return_inverse=True)
        return [identifiers[index] for index in left.tolist()], location, lengths

    def _location(self, identifier: int) -> Any:
        if identifier not in self._locations:
            raise ProfileError(f"a sample has the location {identifier}, which is missing")
        return self._locations[identifier]

    def _frames(self, identifier: int) -> list[int]:
        """Return a location's frames, innermost first."""
        location, builder = self._location(identifier), self.builder
        resource, lib, address = self._place(location)
        if not location.line:
            self.has_bare_addresses |= lib != NONE
            name = hex(location.address if address == NONE else address)
            return [builder.frame(builder.func(name, resource=resource), lib=lib, address=address)]
        return [
            builder.frame(
                self._func(line.function_id, resource),
                lib=lib,
                address=address,
                inline_depth=len(location.line) - 1 - index,
                line=values.position(line.line or None),
            )
            for index, line in enumerate(location.line)
        ]

    def _func(self, identifier: int, resource: int) -> int:
        function = self._functions.get(identifier)
        if function is None:
            raise ProfileError(f"a location has the function {identifier}, which is missing")
        file = self.text(function.filename)
        # The start line is left out: producers omit it from inlined copies, which would split them.
        return self.builder.func(
            self.text(function.name) or self.text(function.system_name) or "(unnamed)",
            resource=resource,
            source=self.builder.source(file) if file else NONE,
        )

    def _place(self, location: Any) -> tuple[int, int, int]:
        """Return a location's resource, lib and offset in that file."""
        mapping = self._mappings.get(location.mapping_id)
        if mapping is None:
            return NONE, NONE, NONE
        if mapping.id not in self._libs:
            self._libs[mapping.id] = self._resource_and_lib(mapping)
        resource, lib = self._libs[mapping.id]
        offset = location.address - mapping.memory_start + mapping.file_offset
        is_inside = mapping.memory_start <= location.address < mapping.memory_limit
        if lib != NONE and is_inside and offset < libs.ADDRESS_LIMIT:
            return resource, lib, offset
        return resource, NONE, NONE

    def _resource_and_lib(self, mapping: Any) -> tuple[int, int]:
        path = self.text(mapping.filename)
        resource = self.builder.resource(values.base_name(path)) if path else NONE
        if not libs.is_binary(path):
            return resource, NONE
        lib = libs.elf_lib(path, libs.FILE_OFFSET, self.text(mapping.build_id))
        return resource, self.builder.lib(lib)
