"""Weights other than samples, ranges, and frame filters, by construction."""

import pytest

from profviewer.analysis.engine import Engine
from profviewer.analysis.query import Query
from profviewer.analysis.view import View
from profviewer.analysis.weights.kinds import available_weights
from profviewer.errors import ProfileError
from profviewer.model.builder import ProfileBuilder
from profviewer.model.metric import BYTES, Metric
from profviewer.model.profile import Meta, Thread
from profviewer.model.tables import Samples
from tests.support import profile_from_stacks

A, B, FREE = range(3)


def selfs(*recorded, meta=None, **query):
    builder = ProfileBuilder()
    for name in ("a", "b", "free"):
        builder.stack(-1, builder.frame(builder.func(name)))
    profile = builder.build(threads=recorded, meta=meta or Meta())
    view = View(Engine(profile), Query(**{"threads": tuple(range(len(recorded))), **query}))
    weights = view.functions.as_dict()
    return view.unit, {profile.func_name(func): own for func, (own, _) in weights.items()}


def allocations(*rows):
    time, stack, weight, address = zip(*rows, strict=True)
    table = Samples(time=time, stack=stack, weight=weight, memory_address=address, metric=BYTES)
    return Thread(name="t", native_allocations=table)


def test_cpu_time_leaves_a_sleeper_cold():
    samples = Samples(time=[0, 1, 2, 3], stack=[A, A, B, B], cpu=[9e6, 1000, 0, 250])
    found = selfs(Thread(name="t", samples=samples), meta=Meta(cpu_unit="µs"), weight="cpu")
    assert found == ("ms", {"a": 1, "b": 0.25})


def test_traced_time_is_per_thread_and_does_not_charge_the_first_timestamp():
    one = Thread(name="one", samples=Samples(time=[500, 506, 509], stack=[A, B, A]))
    two = Thread(name="two", samples=Samples(time=[501], stack=[B]))
    assert selfs(one, two, meta=Meta(interval=2), weight="traced") == ("ms", {"a": 8, "b": 5})


@pytest.mark.parametrize(
    ("weight", "span", "wanted"),
    [
        ("samples", None, {"a": 100, "b": 37}),
        ("native-allocations", None, {"a": 100, "b": 37}),
        ("retained-memory", None, {"b": 37}),
        ("retained-memory", (0, 2), {"a": 100, "b": 30}),
        ("deallocated-memory", None, {"a": -100}),
        ("deallocation-sites", None, {"free": -105}),
    ],
)
def test_allocation_views(weight, span, wanted):
    thread = allocations(
        (0, A, 100, 16), (1, B, 30, 32), (2, FREE, -100, 16), (3, B, 7, 16), (4, FREE, -5, 48)
    )
    assert selfs(thread, weight=weight, range=span) == ("bytes", wanted)


def test_memory_freed_by_another_thread_is_not_retained():
    threads = allocations((0, A, 100, 16), (1, B, 8, 32)), allocations((2, FREE, -100, 16))
    assert selfs(*threads, weight="retained-memory", threads=(0,))[1] == {"b": 8}


def test_samples_and_milliseconds_add_as_time_but_bytes_do_not():
    counted = Thread(name="a", samples=Samples(time=[0], stack=[A]))
    timed, sized = (
        Thread(
            name="b", samples=Samples(time=[0], stack=[B], weight=[3], metric=Metric.of_unit(unit))
        )
        for unit in ("ms", "bytes")
    )
    assert selfs(counted, timed, meta=Meta(interval=2)) == ("ms", {"a": 2, "b": 3})
    with pytest.raises(ProfileError, match="bytes and in ms"):
        selfs(counted, sized)


def test_samples_outside_the_recorded_range_never_count():
    thread, meta = (
        Thread(name="t", samples=Samples(time=range(6), stack=[A] * 6)),
        Meta(recorded_range=(1, 4)),
    )
    assert selfs(thread, meta=meta)[1] == {"a": 3}
    assert selfs(thread, meta=meta, range=(2, 99))[1] == {"a": 2}


def test_only_weights_that_the_threads_have_are_offered():
    assert available_weights(profile_from_stacks("a 1"), (0,)) == ["samples", "traced"]
    assert available_weights(profile_from_stacks("a 2"), (0,)) == ["samples"]


def test_the_content_filter_keeps_only_page_scripts():
    builder = ProfileBuilder()
    scripts = {
        "https://a.example/x.js": True,
        "file:///x.js": True,
        "/srv/app.js": True,
        "chrome://browser/x.js": False,
        "resource://gre/x.js": False,
        "node:fs": False,
    }
    for url in scripts:
        builder.func("f", source=builder.source(url), is_js=True)
    chained = builder.source(
        "https://a.example/y.js", id="resource://l.js -> https://a.example/y.js"
    )
    builder.func("loaded", source=chained, is_js=True)
    builder.func("native", source=builder.source("/src/x.c"))
    shown = Engine(builder.build()).funcs.shown_by("content")
    assert shown.nonzero()[0].tolist() == [at for at, kept in enumerate(scripts.values()) if kept]


def test_a_regular_expression_is_one_term():
    engine = Engine(profile_from_stacks("main;aa 1", "main;aaa 2", "main;b 4"))
    assert View(engine, Query((0,), search="^A{3,4}$|^b", regex=True)).total == 6
    with pytest.raises(ProfileError, match="not a regular expression"):
        _ = View(engine, Query((0,), search="(", regex=True)).total


def test_traced_time_leaves_out_time_off_the_cpu():
    samples = Samples(time=[0, 2, 40, 46], stack=[A, A, B, B], cpu=[2000, 2000, 2000, 6000])
    meta = Meta(interval=2, cpu_unit="µs")
    assert selfs(Thread(name="t", samples=samples), meta=meta, weight="traced") == (
        "ms",
        {"a": 4, "b": 8},
    )
