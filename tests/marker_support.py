"""Small profiles with markers, CPU deltas and counters, written out by hand."""

import numpy as np

from profviewer.analysis.engine import Engine
from profviewer.analysis.lists.markers import find_markers
from profviewer.formats.firefox.counters import default_display
from profviewer.model.builder import ProfileBuilder
from profviewer.model.payloads import Payloads
from profviewer.model.profile import Category, Counter, Meta, Thread
from profviewer.model.table import NONE
from profviewer.model.tables import CounterSamples, Markers, Phase, Samples
from profviewer.model.validate import validate

CATEGORIES = (Category("Other"), Category("Script", "yellow"), Category("Layout", "purple"))


def mark(name, start=None, end=None, *, row_phase=None, category=0, stack=None, **payload):
    """A recorded row: an interval if it has both times, an end if it has no start."""
    if row_phase is None:
        row_phase = Phase.INSTANT if end is None else Phase.END if start is None else Phase.INTERVAL
    return name, start, end, row_phase, category, stack, payload


def begin(name, start, **more):
    return mark(name, start, row_phase=Phase.START, **more)


class Recording:
    """Functions whose names end in `.js` are in the category Script."""

    def __init__(self):
        self.builder, self.threads, self.counters = ProfileBuilder(CATEGORIES), [], []

    def stack(self, text):
        build = self.builder
        return build.stack_of(
            build.frame(build.func(name), category=1 if name.endswith(".js") else NONE)
            for name in text.split(";")
        )

    def thread(self, name="main", stacks=("main",) * 100, markers=(), *, samples=None, **fields):
        """Samples are 1 ms apart, from 0, unless `samples` gives other columns."""
        columns = {"time": np.arange(len(stacks))} | (samples or {})
        fields = {"tid": len(self.threads), "is_main": not self.threads} | fields
        table = Samples(stack=[self.stack(stack) for stack in stacks], **columns)
        self.threads.append(
            Thread(name=name, samples=table, markers=self._table(markers), **fields)
        )
        return self

    def counter(self, name, category, time, count, **fields):
        samples, display = CounterSamples(time=time, count=count), default_display(name, category)
        self.counters.append(
            Counter(name=name, category=category, display=display, samples=samples, **fields)
        )
        return self

    def build(self, *schemas, **meta):
        return validate(
            self.builder.build(
                threads=tuple(self.threads),
                counters=tuple(self.counters),
                meta=Meta(marker_schemas=schemas, **meta),
            )
        )

    def _table(self, rows):
        if not rows:
            return Markers()
        name, start, end, phase, category, stack, payloads = zip(*rows, strict=True)
        return Markers(
            name=[self.builder.string(text) for text in name],
            start=np.array(start, float),
            end=np.array(end, float),
            phase=phase,
            category=category,
            type=[self.builder.string(payload.get("type")) for payload in payloads],
            stack=[NONE if text is None else self.stack(text) for text in stack],
            payload=[row if payload else NONE for row, payload in enumerate(payloads)],
            payloads=Payloads.of(payloads),
        )


def schema(name, *display, fields=None, **more):
    """`fields` maps keys to formats."""
    listed = [{"key": k, "label": k.title(), "format": f} for k, f in (fields or {}).items()]
    return {
        "name": name,
        "display": ["marker-chart", "marker-table", *display],
        "fields": listed,
        **more,
    }


def listed(*rows, schemas=(), search="", **thread):
    """Return the markers of a thread that has these rows, and samples from 0 to 100 ms."""
    profile = Recording().thread(markers=rows, **thread).build(*schemas)
    return find_markers(Engine(profile), (0,), search)


def spans(listing):
    return [(marker.name, marker.start, marker.end) for marker in listing]


def request(id, start, stop, end, **fields):
    """The two rows that record one network request."""
    common = {"type": "Network", "id": id, "URI": f"https://example.test/{id}"}
    name = f"Load {id}"
    return (
        mark(name, start, stop, **common, status="STATUS_START", startTime=start, endTime=stop),
        mark(
            name, stop, end, **common, status="STATUS_STOP", startTime=stop, endTime=end, **fields
        ),
    )
