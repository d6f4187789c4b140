import pytest

from profviewer.analysis.engine import Engine
from profviewer.analysis.markers.values import format_value
from profviewer.analysis.query import Query, Transform
from profviewer.analysis.view import View
from tests.marker_support import Recording, begin, listed, mark, schema

TABLE = {"type": "table", "columns": [{"label": "File"}, {"label": "Size", "type": "bytes"}]}


@pytest.mark.parametrize(
    ("value", "format", "text"),
    [
        ("a <b>", "string", "a <b>"),
        (1500, "duration", "1.5 s"),
        (0.25, "time", "250 µs"),
        (1500, "seconds", "1.500 s"),
        (1500.4, "milliseconds", "1,500 ms"),
        (12.345, "microseconds", "12.3 µs"),
        (7, "nanoseconds", "7 ns"),
        (2_500_000, "bytes", "2.5 MB"),
        (0.125, "percentage", "12.5%"),
        (1234567, "integer", "1,234,567"),
        (0.00002, "decimal", "0.00002"),
        (255, "hexadecimal", "0xff"),
        (24920, "pid", "24920"),
        (24921, "tid", "24921"),
        (["a", 2], "list", "a, 2"),
        ([["a.js", 2000]], TABLE, "File | Size\na.js | 2 kB"),
        (True, "integer", "true"),
        ("soon", "duration", "soon"),
        ({"a": [1]}, "bytes", '{"a":[1]}'),
        ([1], {"type": "table", "columns": 3}, "1"),
        (None, "string", ""),
    ],
)
def test_formats(value, format, text):
    assert format_value(value, format) == text


def test_labels_follow_the_schema():
    io = schema(
        "IO",
        fields={"size": "bytes", "sync": "string"},
        chartLabel="{marker.data.size}{marker.data.absent} {marker.data.sync ? 'now' : 'later'}",
        tableLabel="{marker.name} - {marker.start} {marker.end} {marker.duration} {nonsense}",
        tooltipLabel="{marker.category}: { marker.name }",
        description="Reads a file.",
    )
    io["fields"][1]["hidden"] = True
    (marker,) = listed(mark("Read", 10, 30, type="IO", size=4000, sync=False), schemas=[io])
    assert marker.label("chart") == "4 kB later"
    assert marker.label("table") == "0.010 s 0.030 s 20 ms"
    assert marker.details() == [
        "Other: Read",
        "20 ms at 0.010 s · Other",
        "Reads a file.",
        "Size: 4 kB",
    ]


def test_a_value_is_never_read_as_a_template():
    text = schema("T", fields={"a": "string"}, chartLabel="{marker.data.a}")
    assert (
        listed(mark("m", 1, type="T", a="{marker.name}"), schemas=[text]).marker(0).label("chart")
        == "{marker.name}"
    )


def test_without_a_schema_every_key_is_shown():
    (marker,) = listed(mark("m", 1, type="Unknown", frame="A1", depth=2))
    assert marker.label("table") == "frame: A1, depth: 2"


def test_the_schema_chooses_places_and_colours():
    hidden = {"name": "Hidden", "display": ["marker-chart"], "fields": [], "colorField": "tint"}
    found = listed(
        mark("a", 1, type="Hidden", tint="red"), mark("b", 2, category=1), schemas=[hidden]
    )
    assert [m.name for m in found.shown_in("marker-table")] == ["b"]
    assert [m.color for m in found.shown_in("marker-chart")] == ["red", "yellow"]


ROWS = (
    mark("DOMEvent", 1, 2, type="Event", kind="keydown", secret="hush"),
    mark("DOMEvent", 3, 4, type="Event", kind="click"),
    begin("Reflow", 5, category=2, url='https://É.test/"q"'),
    mark("Reflow", end=9, category=2, count=1234),
    mark("std::sort", 10),
)


@pytest.mark.parametrize(
    ("search", "starts"),
    [
        ("", [1, 3, 5, 10]),
        (" , ", [1, 3, 5, 10]),
        ("domevent", [1, 3]),
        ("LAYOUT", [5]),
        ("click, sort", [3, 10]),
        ("kind:KEY", [1]),
        ("name:click", []),
        ("type:event", [1, 3]),
        ("cat:other", [1, 3, 10]),
        ("-kind:click", [1, 5, 10]),
        ("domevent,-kind:click", [1]),
        ("-click", []),
        ("std::sort", [10]),
        ("https://é.test", [5]),
        ('"q"', [5]),
        ("234", [5]),
        ("hush", []),
        ("kind", []),
    ],
)
def test_search(search, starts):
    found = listed(*ROWS, schemas=[schema("Event", fields={"kind": "string"})], search=search)
    assert [marker.start for marker in found] == starts


def test_search_reaches_every_chunk_of_payloads():
    rows = [mark("m", row / 100, label=f"n{row}.") for row in range(5000)]
    assert [m.index for m in listed(*rows, search="n3.,n2048.,n4999.")] == [3, 2048, 4999]


def test_samples_are_kept_from_a_markers_start_up_to_its_end():
    rows = mark("gc", 10, 20), mark("gc", 15, 30), mark("gc", 50), mark("paint", 60, 70)
    query = Query(threads=(0,), transforms=(Transform("filter-samples", text="gc"),))
    view = View(Engine(Recording().thread(markers=rows).build()), query)
    assert view.samples.time[view.counted].tolist() == list(range(10, 30))


def test_sorting():
    found = listed(mark("b", 1, 2), mark("C", 2), mark("a", 3, 9), mark("b", 4, 6))
    assert [m.start for m in found.sorted_by("duration", descending=True)] == [3, 4, 1, 2]
    assert [m.start for m in found.sorted_by("name")] == [3, 1, 4, 2]
