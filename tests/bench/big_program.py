"""A random program, and recordings of its threads.

Samples flow down a random call graph whose call sites have Zipf-like weights. A rare
path ends within a few frames, which keeps the stack table at about three rows per
sample: a sample adds rows only for the frames below its longest known prefix (none
for a hot path, a handful for a new one). Rows are in first-seen order, as recorders
write them.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

CALL_SITES, LEAF_SITES = 5, 3
SITES = CALL_SITES + LEAF_SITES
MIN_DEPTH, MAX_DEPTH = 20, 150
CATEGORIES = [
    ("Other", "grey"),
    ("User", "yellow"),
    ("Kernel", "orange"),
    ("Graphics", "green"),
    ("Network", "lightblue"),
    ("Layout", "purple"),
]
# Name, share of the functions, category (-1: inherited from the caller).
LIBS = [
    ("app", 0.40, 1),
    ("libengine.so", 0.20, 5),
    ("librender.so", 0.15, 3),
    ("libnet.so", 0.10, 4),
    ("libstdc++.so.6", 0.05, -1),
    ("libc.so.6", 0.05, -1),
    ("vmlinux", 0.05, 2),
]
_NOUNS = (
    "Arena Buffer Cache Channel Codec Context Cursor Frame Glyph Graph Index Layer "
    "Lexer Mesh Node Packet Parser Queue Scene Shader Socket Stream Style Table Task"
)
_VERBS = (
    "alloc build compute decode dispatch drain encode find flush hash insert layout "
    "paint parse poll read resolve run sort update visit write"
)
NOUNS, VERBS = _NOUNS.split(), _VERBS.split()


@dataclass
class Program:
    """Functions and frames. Frame f * SITES + k is site k of function f."""

    names: list[str]
    func_lib: Ints
    func_address: Ints
    site_weight: Floats  # [function, call site], rows sum to 1
    self_rate: Floats  # per function: chance that a sample ends there
    frame_func: Ints
    frame_site: Ints  # the outermost frame at the same address
    frame_inline_depth: Ints
    frame_next: Ints  # the frame inlined into this one, or -1
    frame_callee: Ints  # the function called from here, or -1
    build: int


@dataclass
class Recording:
    """One thread's stack table and samples; -1 stands for null."""

    prefix: Ints
    frame: Ints
    category: Ints
    stack: Ints


def make_program(seed: int, count: int, variant: str) -> Program:
    rng = np.random.default_rng([seed, 0])
    funcs = np.arange(count)
    func_lib = np.searchsorted(np.cumsum([lib[1] for lib in LIBS]), funcs / count)
    picks = rng.integers(0, [len(NOUNS), len(NOUNS), len(VERBS)], (count, 3)).tolist()
    names = [
        f"{NOUNS[a].lower()}::{NOUNS[b]}{i // 20}<{NOUNS[a]}>::{VERBS[v]}_{i % 20}"
        f"({NOUNS[b]} const&, unsigned long)"
        for i, (a, b, v) in enumerate(picks)
    ]

    # Callees: mostly neighbours, some popular helpers, some recursion.
    shape = (count, CALL_SITES)
    kind = rng.random(shape)
    callee = (funcs[:, None] + rng.integers(1, 200, shape)) % count
    callee = np.where(kind < 0.25, rng.integers(0, count, shape), callee)
    popular = rng.permutation(count)[rng.zipf(1.3, shape) % count]
    callee = np.where(kind < 0.10, popular, callee)
    callee[:, 1] = np.where(kind[:, 1] > 0.6, callee[:, 0], callee[:, 1])
    callee[:, 2] = np.where(kind[:, 2] > 0.8, funcs, callee[:, 2])
    site_callee = np.hstack([callee, np.full((count, LEAF_SITES), -1)]).ravel()
    weight = np.arange(1.0, CALL_SITES + 1) ** -rng.uniform(1.5, 7.0, (count, 1))
    self_rate = np.minimum(rng.lognormal(-5.0, 1.3, count), 0.5)

    # A quarter of the sites have a chain of one to three inlined frames.
    sites = count * SITES
    chain = np.where(rng.random(sites) < 0.25, rng.integers(1, 4, sites), 0)
    owner = np.repeat(np.arange(sites), chain)
    first = np.cumsum(chain) - chain
    inline_depth = np.arange(len(owner)) - first[owner] + 1
    inlined = (owner // SITES + rng.integers(1, 50, len(owner))) % count
    inline_next = np.where(inline_depth < chain[owner], sites + 1 + np.arange(len(owner)), -1)
    frame_site = np.concatenate([np.arange(sites), owner])

    sizes = rng.integers(8, 64, count) * 16
    if variant == "b":
        sizes += rng.integers(0, 2, count) * 16
        changed = rng.random(count) < 0.05
        weight[changed] *= rng.lognormal(0.0, 1.0, (int(changed.sum()), CALL_SITES))
        self_rate[changed] = np.minimum(self_rate[changed] * 3, 0.5)
        for i in np.flatnonzero(rng.random(count) < 0.01).tolist():
            names[i] = names[i].replace("(", "_v2(")
    return Program(
        names=names,
        func_lib=func_lib,
        func_address=0x1000 + np.cumsum(sizes) - sizes,
        site_weight=weight / weight.sum(axis=1, keepdims=True),
        self_rate=self_rate,
        frame_func=np.concatenate([np.arange(sites) // SITES, inlined]),
        frame_site=frame_site,
        frame_inline_depth=np.concatenate([np.zeros(sites, np.int64), inline_depth]),
        frame_next=np.concatenate([np.where(chain > 0, sites + first, -1), inline_next]),
        frame_callee=site_callee[frame_site],
        build=seed * 2 + (variant == "b"),
    )


def frame_libs(program: Program, frames: Ints) -> Ints:
    return program.func_lib[program.frame_site[frames] // SITES]


def frame_categories(program: Program, frames: Ints) -> Ints:
    return np.array([lib[2] for lib in LIBS])[frame_libs(program, frames)]


def record(program: Program, root: int, samples: int, rng: np.random.Generator) -> Recording:
    """Split the samples over the call graph one level at a time."""
    frame, prefix = np.array([root * SITES]), np.array([-1])
    count, phase, category = np.array([samples]), np.array([0.5]), np.array([0])
    levels: list[tuple[Ints, Ints, Ints]] = []
    leaves: list[tuple[Ints, Floats]] = []
    base = 0
    while len(frame):
        depth = len(levels)
        own = frame_categories(program, frame)
        category = np.where(own >= 0, own, category)
        levels.append((prefix, frame, category))
        inlined, callee = program.frame_next[frame], program.frame_callee[frame]
        inline = np.flatnonzero(inlined >= 0)
        calls = np.flatnonzero((inlined < 0) & (callee >= 0))
        ends = np.flatnonzero((inlined < 0) & (callee < 0))
        ends = np.repeat(ends, count[ends])
        leaves.append((base + ends, phase[ends]))

        func = callee[calls]
        stop = np.where(count[calls] <= 3, 0.6, program.self_rate[func])
        if depth < MIN_DEPTH:
            stop = stop * 0.1
        elif depth >= MAX_DEPTH - 8:
            stop = np.ones(len(func))
        stop = stop[:, None]
        odds = np.hstack([program.site_weight[func] * (1 - stop), stop * [0.6, 0.3, 0.1]])
        split = rng.multinomial(count[calls], odds)
        row, site = np.nonzero(split)
        parent = np.concatenate([inline, calls[row]])
        frame = np.concatenate([inlined[inline], func[row] * SITES + site])
        count = np.concatenate([count[inline], split[row, site]])
        # Related stacks get nearby phases, so that they occur close together in time.
        phase = phase[parent] + rng.normal(0, 1, len(parent)) * (count / samples)
        prefix, category = base + parent, category[parent]
        base += len(inlined)

    stack, when = (np.concatenate(column) for column in zip(*leaves, strict=False))
    stack = stack[np.argsort(when, kind="stable")]
    burst = rng.permutation(samples // 8 + 1)[np.arange(samples) // 8]
    stack = stack[np.argsort(burst, kind="stable")]

    # Renumber the rows in the order in which a recorder would have met them.
    prefix, frame, category = (np.concatenate(column) for column in zip(*levels, strict=False))
    seen = np.full(base, samples)
    np.minimum.at(seen, stack, np.arange(samples))
    for level_prefix, _, _ in reversed(levels[1:]):
        np.minimum.at(seen, level_prefix, seen[base - len(level_prefix) : base].copy())
        base -= len(level_prefix)
    order = np.argsort(seen, kind="stable")
    rank = np.full(len(order) + 1, -1)
    rank[order] = np.arange(len(order))
    stack = np.where(rng.random(samples) < 0.001, -1, rank[stack])
    return Recording(rank[prefix[order]], frame[order], category[order], stack)
