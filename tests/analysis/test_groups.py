import numpy as np
import pytest

from profviewer.analysis.crates import func_crates
from profviewer.analysis.engine import Engine
from profviewer.analysis.lists.groups import UNGROUPED, group_functions, group_weights
from profviewer.analysis.query import Query, Transform
from profviewer.analysis.view import View
from profviewer.model.builder import ProfileBuilder
from profviewer.workspace.code.compilations import compilations
from profviewer.workspace.code.disassembly import frames_of
from profviewer.workspace.opening import open_session
from tests.analysis import reference
from tests.support import recording

GROUP_OF = {
    "library": lambda frame: "app",
    "resource": lambda frame: frame.resource or UNGROUPED,
    "file": lambda frame: frame.file or UNGROUPED,
    "category": lambda frame: frame.category,
}


def by_name(name, weights):
    return {name(label): pair for label, pair in weights.as_dict().items() if any(pair)}


def groups(view, by):
    names, weights = group_weights(view, by)
    return by_name(names.__getitem__, weights)


@pytest.mark.parametrize("by", GROUP_OF)
@pytest.mark.parametrize("seed", range(5))
def test_groups_and_their_functions_agree_with_the_reference(seed, by):
    profile, query, group = (
        reference.random_profile(seed),
        Query((0, 2), range=(0, 60)),
        GROUP_OF[by],
    )
    view, samples = View(Engine(profile), query), reference.filtered_samples(profile, query)
    assert groups(view, by) == reference.by_label(samples, group)
    for label, name in enumerate(group_weights(view, by)[0]):
        members = reference.by_label(
            samples, lambda f, name=name: f.name if group(f) == name else None
        )
        assert by_name(profile.func_name, group_functions(view, by, label)) == members


def test_crates_come_from_paths_and_else_from_names():
    cargo = "/home/u/.cargo"
    cases = [
        ("next<u8>", "/rustc/59807616e/library/core/src/iter/mod.rs", "core"),
        ("_mm_add", "/rustc/59807616e/library/core/src/../../stdarch/crates/x/src/a.rs", "core"),
        ("_mm_sub", "/rustc/59807616e/library/stdarch/crates/core_arch/src/x86/sse.rs", "core"),
        ("push", "/usr/src/rustc-1.63.0/library/alloc/src/vec/mod.rs", "alloc"),
        ("park", "git:github.com/rust-lang/rust:library/std/src/thread/mod.rs:5980", "std"),
        ("find", "/rust/deps/hashbrown-0.15.2/src/raw/mod.rs", "hashbrown"),
        ("parse", f"{cargo}/registry/src/index-6f17/regex-syntax-0.8.5/src/ast.rs", "regex_syntax"),
        ("poll", "cargo:github.com-1ecc:tokio-1.6.1:src/runtime/task.rs", "tokio"),
        ("draw", f"{cargo}/git/checkouts/my-gui-0123456789abcdef/9f8e7d6/src/lib.rs", "my_gui"),
        ("engine::step", "/w/crates/core/src/lib.rs", "engine"),
        ("engine::reset", "/w/crates/core/src/lib.rs", "engine"),
        ("inlined", "/w/crates/core/src/util.rs", "engine"),
        ("tool::main", "/w/crates/core/src/bin/tool.rs", "tool"),
        ("demo::main", "examples/demo.rs", "demo"),
        ("speed::main", "benches/speed.rs", "speed"),
        ("<serde::de::X as core::fmt::Debug>::fmt", None, "serde"),
        ("deflate", f"{cargo}/registry/src/index-6f17/libz-sys-1.1.0/src/deflate.c", None),
        ("geom::area(int)", None, None),
        ("main", None, None),
    ]
    builder = ProfileBuilder()
    for name, path, _ in cases:
        builder.func(
            name, resource=builder.resource("app"), source=builder.source(path) if path else -1
        )
    assert func_crates(builder.build()) == [crate for _, _, crate in cases]


def test_the_rust_recording_groups_and_collapses_by_crate():
    view = open_session(recording("rust", "run1.json.gz")).view()
    folders = {"/textkit/": "textkit", "/app/": "wordstats"}
    folders |= {f"/library/{name}/": name for name in ("core", "alloc", "std")}

    def crate(frame):
        if not (frame.file or "").endswith(".rs"):
            return None
        return next(name for folder, name in folders.items() if folder in frame.file)

    expected = reference.by_label(reference.filtered_samples(view.profile, view.query), crate)
    found = groups(view, "crate")
    assert {name: found[name] for name in folders.values()} == expected
    assert "wordstats (not Rust)" in found

    collapse = Transform("collapse-resource", text="textkit")
    collapsed = view.with_query(view.query.replace(crates=True).transformed(collapse))
    assert by_name(collapsed.profile.func_name, collapsed.functions)["textkit"] == found["textkit"]
    assert groups(collapsed, "crate")["textkit"] == found["textkit"]
    # Frames keep their libs and addresses, so each instruction keeps its samples.
    (host,) = compilations(view, view.funcs.named("wordstats::total_score"))
    frames = frames_of(view, host)
    starts = np.unique(view.profile.frames.address[frames])
    before, after = (v.instruction_weights(frames, starts, starts) for v in (view, collapsed))
    assert before.self.sum() > 0
    assert after.as_dict() == before.as_dict()
