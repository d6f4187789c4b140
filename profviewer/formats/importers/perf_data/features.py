"""What perf notes beside the records: the machine, the command, event names and build ids."""

from __future__ import annotations

from dataclasses import dataclass, field

from profviewer.errors import ProfileError
from profviewer.formats.importers.perf_data.attributes import Events
from profviewer.formats.importers.perf_data.fields import RecordFields, text

_TEXTS = {3: "host", 4: "release", 5: "version", 6: "arch", 8: "cpu", 9: "cpu_id"}
_BUILD_IDS, _CPUS, _MEMORY, _COMMAND, _EVENT_NAMES, _CLOCK = 2, 7, 10, 11, 12, 29
_BUILD_ID_HAS_SIZE = 1 << 15
_GUEST_MODES = (4, 5)
_REFUSALS = {
    19: "`perf stat record` wrote this file, so it holds counts and no samples. "
    "Record with `perf record -g`",
    24: "`perf record --threads` wrote this file, and the samples are in the files beside it. "
    "Record without --threads",
    129: "this is simpleperf's perf.data, which profviewer does not open. Convert it with "
    "`simpleperf report-sample --protobuf --show-callchain -i FILE -o out.trace`",
}


@dataclass(eq=False, repr=False)
class Features:
    """The feature sections of one file. What it does not say is 0 or empty."""

    host: str = ""
    release: str = ""
    version: str = ""
    arch: str = ""
    cpu: str = ""
    cpu_id: str = ""
    cpus: int = 0
    memory: int = 0  # bytes
    command: list[str] = field(default_factory=list)
    clock_zero: int = 0  # the Unix time, in nanoseconds, at which the records' clock read 0
    build_ids: dict[str, str] = field(default_factory=dict)  # by path

    def add(self, number: int, data: bytes, events: Events) -> None:
        refuse_if_foreign(number)
        if not data:
            return
        fields = RecordFields(data, f"feature section {number}")
        if number in _TEXTS:
            setattr(self, _TEXTS[number], fields.string())
        elif number == _BUILD_IDS:
            while fields.left:
                _, misc, size = fields.unpack("IHH")
                self.add_build_id(misc, fields.take(size - 8))
        elif number == _CPUS:
            _, self.cpus = fields.unpack("II")
        elif number == _MEMORY:
            self.memory = 1024 * fields.unpack("Q")[0]
        elif number == _COMMAND:
            self.command = [fields.string() for _ in range(*fields.unpack("I"))]
        elif number == _EVENT_NAMES:
            _name_events(fields, events)
        elif number == _CLOCK:
            wall, clock = fields.unpack("8xQQ")
            self.clock_zero = wall - clock

    def add_build_id(self, misc: int, body: bytes) -> None:
        fields = RecordFields(body, "a build id record")
        build_id, size = fields.unpack("4x20sB3x")
        if misc & 7 not in _GUEST_MODES:
            length = size if misc & _BUILD_ID_HAS_SIZE else len(build_id)
            self.build_ids[text(fields.rest())] = build_id[:length].hex()


def refuse_if_foreign(number: int) -> None:
    """Some features mark a file whose samples, if it has any, we would misread."""
    if number in _REFUSALS:
        raise ProfileError(_REFUSALS[number])


def _name_events(fields: RecordFields, events: Events) -> None:
    count, size = fields.unpack("II")
    for index in range(count):
        fields.take(size)
        (id_count,) = fields.unpack("I")
        name, ids = fields.string(), fields.words(id_count)
        if ids:
            events.rename(ids[0], name)
        elif name and index < len(events.all):
            events.all[index].name = name
