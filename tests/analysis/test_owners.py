"""Whose code is whose, and the filter that gives the others' time to the user's."""

import random
from collections import Counter

import pytest

import profviewer
from profviewer.analysis.lists.own_caller import nearest_own_caller
from profviewer.analysis.owners import rules
from profviewer.analysis.owners.coloring import coloring
from profviewer.analysis.owners.ownership import OUTSIDE_NAME, ownership
from profviewer.analysis.query import FuncKey, Transform
from profviewer.errors import ProfileError
from profviewer.formats.read import read_profile
from profviewer.model.builder import ProfileBuilder
from profviewer.model.profile import Thread
from profviewer.model.table import NONE
from profviewer.model.tables import Samples
from profviewer.report.top import top_report
from profviewer.workspace.session import Session
from tests.support import DEMOS, profile_from_stacks, recording

STANDARD = "Standard library"


def selfs(profile, **query):
    session = Session(profile)
    report = top_report(session.view(session.engine.default_query().replace(**query)))
    return {row["name"]: row["self"] for row in report["functions"] if row["self"]}


@pytest.mark.parametrize(
    ("rule", "text", "name"),
    [
        (rules.file_owner, "/usr/include/c++/12/bits/stl_algo.h", STANDARD),
        (rules.file_owner, "/usr/lib/gcc/x86_64-linux-gnu/12/include/emmintrin.h", STANDARD),
        (rules.file_owner, "/usr/include/x86_64-linux-gnu/bits/string_fortified.h", STANDARD),
        (rules.file_owner, "/usr/include/nlohmann/json.hpp", "nlohmann"),
        (rules.file_owner, "/p/build/_deps/fmt-src/include/fmt/core.h", "fmt"),
        (rules.file_owner, "/p/third_party/zlib/inflate.c", "zlib"),
        (rules.file_owner, f"/rustc/{'a' * 40}/library/core/src/ptr/mod.rs", STANDARD),
        (rules.file_owner, "/u/.cargo/registry/src/i-1/serde_json-1.0.1/src/de.rs", "serde_json"),
        (rules.file_owner, f"/u/.cargo/git/checkouts/rayon-{'0' * 16}/abc1234/src/a.rs", "rayon"),
        (rules.file_owner, "file:///p/node_modules/.pnpm/a@1/node_modules/@x/y/i.js", "@x/y"),
        (rules.file_owner, "node:internal/timers", STANDARD),
        (rules.file_owner, "/usr/lib/python3.11/json/decoder.py", STANDARD),
        (rules.file_owner, "C:\\v\\Lib\\site-packages\\numpy\\core.py", "numpy"),
        (rules.file_owner, "/u/go/pkg/mod/github.com/a/mux@v1.8.0/mux.go", "mux"),
        (rules.file_owner, "/usr/src/app/lib/index.js", None),
        (rules.file_owner, "/home/u/p/include/core/library/list.h", None),
        (rules.file_owner, "internal/store/cache.go", None),
        (rules.binary_owner, "/usr/lib/x86_64-linux-gnu/libc.so.6", STANDARD),
        (rules.binary_owner, "/usr/lib/x86_64-linux-gnu/libglib-2.0.so.0", "libglib-2.0"),
        (rules.binary_owner, "/v/lib/python3.11/site-packages/numpy/core/_m.so", "numpy"),
        (rules.binary_owner, "[kernel.kallsyms]", "Kernel"),
        (rules.binary_owner, "/opt/x/bin/node", "Node"),
        (rules.binary_owner, "/home/u/p/build/lib/libmine.so.1", None),
        (rules.name_owner, "void std::__introsort_loop<int*, long>(int*, long)", STANDARD),
        (rules.name_owner, "Box<int>&& std::move<Box<int>&>(Box<int>&)", STANDARD),
        (rules.name_owner, "std::vector<int> load(char const*)", None),
        (rules.name_owner, "std::ostream& operator<<(std::ostream&, Point const&)", None),
        (rules.name_owner, "core::util::step(int)", None),
        (rules.name_owner, "core::ptr::drop_in_place<(app::A, u8)>", STANDARD),
        (rules.name_owner, "<alloc::vec::Vec<T> as core::ops::Drop>::drop", STANDARD),
        (rules.name_owner, "<alloc::vec::Vec<T> as app::Score>::score", None),
        (rules.name_owner, "<app::Word as core::fmt::Display>::fmt", None),
        (rules.name_owner, "java.util.HashMap.get", STANDARD),
    ],
)
def test_rules(rule, text, name):
    owner = rule(text)
    assert (owner and owner.name) == name


def test_every_sample_goes_to_its_last_own_frame():
    chance = random.Random(1)
    frames = ["a@app", "b@app", "c@libown.so", "malloc@libc.so.6", "z@/usr/lib/libz.so.1"]
    stacks = [chance.choices(frames, k=chance.randint(1, 6)) for _ in range(300)]
    wanted = Counter()
    for weight, stack in enumerate(stacks, 1):
        own = [frame[0] for frame in stack if frame in frames[:3]]
        wanted[own[-1] if own else OUTSIDE_NAME] += weight
    profile = profile_from_stacks(*(f"{';'.join(s)} {n}" for n, s in enumerate(stacks, 1)))
    assert wanted[OUTSIDE_NAME] and selfs(profile, only="mine") == wanted


def test_the_samples_outside_can_be_dropped_or_looked_into():
    start = "start@libc.so.6"
    profile = profile_from_stacks(f"{start} 1", f"{start};main@app 2", "load@ld.so 4")
    drop, focus = (
        (Transform(kind, (FuncKey(OUTSIDE_NAME),), only="mine"),)
        for kind in ("drop-function", "focus-subtree")
    )
    assert selfs(profile, only="mine", transforms=drop) == {"main": 2}
    assert selfs(profile, transforms=focus) == {"start": 1, "load": 4}


def test_own_code_inlined_into_a_library_survives_folding():
    builder = ProfileBuilder()
    chain = [("main", 0), ("std::sort", 0), ("compare", 1), ("std::min", 2), ("key", 3)]
    frames = [builder.frame(builder.func(name), inline_depth=depth) for name, depth in chain]
    samples = Samples(time=[0, 1], stack=[builder.stack_of(frames), builder.stack_of(frames[:2])])
    profile = builder.build(threads=(Thread(name="t", samples=samples),))
    assert selfs(profile, only="mine") == {"key": 1, "main": 1}
    assert selfs(profile, only="mine", fold_inlines=True) == {"compare": 1, "main": 1}
    assert selfs(profile, fold_inlines=True) == {"std::sort": 2}


def test_an_installed_program_is_the_users_when_nothing_else_is():
    profile = profile_from_stacks("deflate@/usr/bin/gzip;memcpy@libc.so.6 3")
    assert selfs(profile, only="mine") == {"deflate": 3}


def test_rust_keeps_its_total_on_the_workspace_s_lines_and_instructions():
    with profviewer.load(recording("rust/run1.json.gz")) as profile:
        everything, mine = profile.top(), profile.top(only="mine")
        assert mine["total"] == everything["total"] == sum(f["self"] for f in mine["functions"])
        assert not [f for f in mine["functions"] if f["name"].startswith(("core::", "alloc::"))]
        hottest = mine["functions"][0]
        assert hottest["name"] == "wordstats::count_words"
        lines = profile.source("#1", only="mine")["lines"]
        assert "entry" in max(lines, key=lambda line: line["self"])["text"]
        symbols = profile.asm("#1", only="mine")["symbols"]
        assert sum(i["self"] for s in symbols for i in s["instructions"]) == hottest["self"]


def test_a_comparison_keeps_both_totals():
    base, new = (DEMOS / "native" / build / "run1.json.gz" for build in "ab")
    everything, mine = profviewer.compare(base, new), profviewer.compare(base, new, only="mine")
    for side in ("base", "new"):
        assert mine[f"{side}_total"] == pytest.approx(everything[f"{side}_total"])
        listed = sum(row[f"{side}_self"] for row in mine["functions"])
        assert listed == pytest.approx(mine[f"{side}_total"])


def test_pairs_of_caller_and_callee_are_refused():
    with (
        profviewer.load(recording("callgrind/a.out")) as profile,
        pytest.raises(ProfileError, match="needs whole stacks"),
    ):
        profile.top(only="mine")


@pytest.mark.parametrize(
    ("path", "own"),
    [("runtimes/cpython/jit-a.json.gz", "work.py"), ("jfr/jdk21.jfr", "Work.java")],
)
def test_only_the_program_is_the_users_in_a_runtime(path, own):
    with profviewer.load(recording(path)) as opened:
        profile = opened._session.engine.profile
    is_mine = ownership(profile).is_mine
    files = {profile.func_file(func) for func in profile.frames.func.tolist() if is_mine[func]}
    assert {file.rpartition("/")[2] for file in files if file} == {own}


def test_firefox_keeps_its_categories_and_a_native_profile_gets_owners():
    firefox = read_profile(recording("firefox/shutdown.json.gz"))
    assert (coloring(firefox).by, coloring(firefox, "owner").by) == ("category", "owner")
    assert coloring(read_profile(recording("jit/run2/run2.json.gz"))).by == "owner"


def test_the_nearest_own_caller_is_the_heaviest():
    view = Session(
        profile_from_stacks(
            "main@app;load@app;qsort@libc.so.6;memcpy@libc.so.6 5",
            "main@app;save@app;memcpy@libc.so.6 3",
            "main@app;save@app 9",
        )
    ).view()
    named = view.funcs.named
    assert [nearest_own_caller(view, named("memcpy"))] == named("load")
    assert nearest_own_caller(view, named("save")) == NONE
