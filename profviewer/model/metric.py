"""What a column of weights measures."""

from __future__ import annotations

from dataclasses import dataclass

from profviewer.model.record import Record

UNITS = ("samples", "ms", "bytes", "events")


@dataclass(frozen=True)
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

    @staticmethod
    def of_unit(unit: str) -> Metric:
        """Return the metric of a file that gives a unit and no name."""
        return Metric({"ms": "time"}.get(unit, unit), unit)

    @property
    def label(self) -> str:
        """Name and unit, as in a column's header: `samples`, `page-faults`, `cpu ms`."""
        if self.name == Metric.of_unit(self.unit).name:
            return self.unit
        return self.name if self.unit == "events" else f"{self.name} {self.unit}"


SAMPLES = Metric.of_unit("samples")
BYTES = Metric.of_unit("bytes")
