"""What a column of weights measures."""

from __future__ import annotations

from profviewer.frozen import frozen
from profviewer.model.record import Record

UNITS = ("samples", "ms", "bytes", "events")
METHODS = ("sampled", "timed", "counted")
# Recorders give one thing several names. A file that names nothing has those of `Metric.of_unit`.
_SYNONYMS = (
    {"samples", "time", "cpu", "cpu-clock", "task-clock"},
    {"samples", "time", "wall"},
    {"time", "wall", "wall-time"},
    {"cycles", "cpu-cycles"},
    {"page-faults", "faults"},
)
_UNNAMED = {("samples", "samples"), ("bytes", "bytes")}  # name and unit: these may be anything


@frozen()
class Metric(Record):
    """The name and unit of a column of weights, and what one sample stands for."""

    name: str  # the event, as its recorder names it: cpu-clock, page-faults, alloc_space
    unit: str  # one of UNITS
    period: float | None = None
    """What one sample stands for, if all stand for the same. For time, None means the interval."""
    period_unit: str = "ms"
    """What a count of samples is a count of: ms, bytes or events; empty if the file does not say.

    In any other `unit`, the period is in that unit.
    """
    summed: bool = False  # a row may be the sum of many samples
    method: str = "sampled"
    """Or every call was `timed` by a clock, or every event was `counted`, which is exact."""

    @staticmethod
    def of_unit(unit: str) -> Metric:
        """Return the metric of a file that gives a unit and no name."""
        return Metric({"ms": "time"}.get(unit, unit), unit)

    def agrees(self, other: Metric) -> bool:
        """Whether weights of the two may be added or compared."""
        unnamed = any((metric.name, metric.unit) in _UNNAMED for metric in (self, other))
        return self.unit == other.unit and (unnamed or self.is_synonym(other))

    def is_synonym(self, other: Metric) -> bool:
        names = {self.name, other.name}
        return len(names) == 1 or any(names <= synonyms for synonyms in _SYNONYMS)

    @property
    def label(self) -> str:
        """Name and unit, as in a column's header: `samples`, `page-faults`, `cpu ms`."""
        if self.name == Metric.of_unit(self.unit).name:
            return self.unit
        # Where each sample is one event, as for a heap's objects, the name says all.
        is_event = self.unit == "events" or (self.period, self.period_unit) == (1, "events")
        return self.name if is_event else f"{self.name} {self.unit}"


SAMPLES = Metric.of_unit("samples")
WALL_TIME = Metric("wall-time", "ms")
BYTES = Metric.of_unit("bytes")
CALLS = Metric("calls", "events", period_unit="events", method="counted")
