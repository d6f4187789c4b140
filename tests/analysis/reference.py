"""A naive per-sample implementation of the analysis rules, and random profiles to try it on.

It shares no code with the product's analysis: a stack is a Python list of frames, root first.
"""

import random
from collections import defaultdict
from typing import NamedTuple

from profviewer.model.builder import ProfileBuilder
from profviewer.model.profile import Category, Lib, Thread
from profviewer.model.tables import Frames, Markers, Samples, Stacks
from profviewer.model.validate import validate

CATEGORIES = (Category("Work", "blue"), Category("Other"), Category("Idle", "transparent"))


class Frame(NamedTuple):
    name: str
    resource: str | None
    file: str | None
    is_js: bool
    relevant: bool
    line: int
    address: int
    symbol: int
    inlined: bool
    category: str
    written_inline: bool  # stays when the frame is collapsed
    collapsed: bool = False


class Sample(NamedTuple):
    time: float
    weight: float
    category: str
    stack: list


def random_profile(seed, *, funcs=7, stacks=60, samples=80, weights=None):
    """Few functions and many stacks: plenty of recursion, and of rows that share a call node."""
    rng = random.Random(seed)
    builder = ProfileBuilder(CATEGORIES)
    lib = builder.lib(Lib("app", debug_id="1" * 33))
    symbols = [builder.native_symbol(lib, 0x100 * i, f"symbol{i}", 0x100) for i in range(3)]
    resources = [-1, builder.resource("liba"), builder.resource("libb")]
    sources = [-1, builder.source("x.c"), builder.source("y.c")]
    for index in range(funcs):
        builder.func(
            f"f{index}",
            resource=rng.choice(resources),
            source=rng.choice(sources),
            is_js=rng.random() < 0.4,
            relevant_for_js=rng.random() < 0.15,
        )
    count = funcs * 3
    symbol = [rng.choice(symbols) for _ in range(count)]
    frames = Frames(
        func=[index % funcs for index in range(count)],
        lib=[lib] * count,
        native_symbol=symbol,
        address=[0x100 * s + rng.randrange(6) for s in symbol],
        line=[rng.randint(1, 4) for _ in range(count)],
        inline_depth=[int(rng.random() < 0.25) for _ in range(count)],
        category=[rng.choice([-1, -1, -1, 0, 1, 2]) for _ in range(count)],
    )
    table = Stacks(
        frame=[rng.randrange(count) for _ in range(stacks)],
        parent=[max(-1, row - 1 - int(rng.expovariate(0.25))) for row in range(stacks)],
    )
    weights = weights or rng.choice([[1], [1, 2, 5], [0.25, 1.5, 0], [-2, -0.5, 1, 2]])
    threads = tuple(
        Thread(
            name=f"t{index}",
            samples=Samples(
                time=[rng.randrange(100) for _ in range(samples)],
                stack=[rng.randrange(-1, stacks) for _ in range(samples)],
                weight=[rng.choice(weights) for _ in range(samples)],
            ),
            markers=Markers(
                name=[builder.string(name) for name in ("Paint", "Load", "Paint")],
                start=[10 + index, 20, 60],
                end=[25, 70 + seed % 9, 65],
                phase=[1, 1, 1],
            ),
        )
        for index in range(3)
    )
    return validate(builder.build(frames=frames, stacks=table, threads=threads))


def read_stack(profile, stack):
    rows = []
    while stack >= 0:
        rows.append(int(profile.stacks.frame[stack]))
        stack = int(profile.stacks.parent[stack])
    frames, funcs, result = profile.frames, profile.funcs, []
    category = next(c.name for c in profile.categories if c.color == "grey")
    for row in reversed(rows):
        func = int(frames.func[row])
        if frames.category[row] >= 0:
            category = profile.categories[frames.category[row]].name
        result.append(
            Frame(
                profile.func_name(func),
                profile.func_resource(func),
                profile.func_file(func),
                bool(funcs.is_js[func]),
                bool(funcs.relevant_for_js[func]),
                int(frames.line[row]),
                int(frames.address[row]),
                int(frames.native_symbol[row]),
                bool(frames.inline_depth[row]),
                category,
                bool(frames.inline_depth[row]),
            )
        )
    return result


def visible(frame, only):
    return {"all": True, "js": frame.is_js or frame.relevant, "native": not frame.is_js}[only]


def end_of_path(stack, path, only):
    """Return where a stack that starts with the path has the path's last function, or None."""
    matched = 0
    for at, frame in enumerate(stack):
        if frame.name == path[matched]:
            matched += 1
            if matched == len(path):
                return at
        elif visible(frame, only):
            break
    return None


def collapse_runs(stack, name, only):
    result = []
    for frame in stack:
        if frame.name == name:
            solid = [i for i, f in enumerate(result) if f.name == name or visible(f, only)]
            if solid and result[solid[-1]].name == name:
                del result[solid[-1] :]
        result.append(frame)
    return result


def transformed(stack, transform):
    path, only, text = [key.name for key in transform.funcs], transform.only, transform.text
    hits = [at for at, frame in enumerate(stack) if path and frame.name == path[-1]]
    match transform.kind:
        case "focus-subtree":
            at = end_of_path(stack, path, only)
            return [] if at is None else stack[at:]
        case "focus-subtree-inverted":
            at = end_of_path(stack[::-1], path, only)
            return [] if at is None else stack[: len(stack) - at]
        case "focus-function":
            return stack[hits[0] :] if hits else []
        case "focus-self":
            at = end_of_path(stack[::-1], path, only)
            return [] if at is None else stack[len(stack) - 1 - at :]
        case "focus-category":
            return [frame for frame in stack if frame.category == text]
        case "merge-call-node":
            at = end_of_path(stack, path, only)
            return stack if at is None else stack[:at] + stack[at + 1 :]
        case "merge-function":
            return [frame for frame in stack if frame.name != path[0]]
        case "drop-function":
            return [] if hits else stack
        case "collapse-resource":
            one = {"name": text, "file": None, "is_js": False, "relevant": False, "inlined": False}
            renamed = [
                f._replace(**one, collapsed=True) if f.resource == text else f for f in stack
            ]
            return collapse_runs(renamed, text, only)
        case "collapse-direct-recursion":
            return collapse_runs(stack, path[0], only)
        case "collapse-recursion":
            return stack[: hits[0]] + stack[hits[-1] :] if hits else stack
        case "collapse-function-subtree":
            return stack[: hits[0] + 1] if hits else stack
        case "filter-samples-function":
            return stack if hits else []
        case "filter-samples-prefix":
            return [] if end_of_path(stack, path, only) is None else stack
        case "filter-samples-leaf":
            return stack if len(stack) - 1 in hits else []
    raise AssertionError(transform.kind)


def matches(stack, search):
    texts = [text.lower() for f in stack for text in (f.name, f.file, f.resource) if text]
    terms = [term.strip().lower() for term in search.split(",") if term.strip()]
    return all(any(term in text for text in texts) for term in terms)


def in_marker(profile, threads, name, time):
    return any(
        profile.strings[marker] == name and start <= time < end
        for table in (profile.threads[thread].markers for thread in threads)
        for marker, start, end in zip(table.name, table.start, table.end, strict=True)
    )


def filtered_samples(profile, query):
    """Return the samples that count under a query, with their transformed stacks."""
    start, end = query.selected_range or (float("-inf"), float("inf"))
    result = []
    for thread in query.threads:
        table = profile.threads[thread].samples
        for row in range(len(table)):
            stack = read_stack(profile, int(table.stack[row]))
            if not stack or not start <= table.time[row] < end:
                continue
            category = stack[-1].category
            stack = [frame for frame in stack if not (query.fold_inlines and frame.inlined)]
            for transform in query.transforms:
                if transform.kind in ("filter-samples", "filter-samples-outside"):
                    inside = in_marker(profile, query.threads, transform.text, table.time[row])
                    stack = stack if inside == (transform.kind == "filter-samples") else []
                else:
                    stack = transformed(stack, transform)
            stack = [frame for frame in stack if visible(frame, query.only)]
            if stack and (query.idle or category != "Idle") and matches(stack, query.search):
                weight = 1 if table.weight is None else float(table.weight[row])
                result.append(Sample(float(table.time[row]), weight, category, stack))
    return result


def self_by_path(samples):
    selfs = defaultdict(float)
    for sample in samples:
        selfs[tuple(frame.name for frame in sample.stack)] += sample.weight
    return {path: weight for path, weight in selfs.items() if weight}


def tree(samples, invert=False):
    """Return {path of names: (self, total)} for the shown nodes."""
    nodes = defaultdict(lambda: [0, 0])
    for path, weight in self_by_path(samples).items():
        path = path[::-1] if invert else path
        nodes[path[:1] if invert else path][0] += weight
        for length in range(1, len(path) + 1):
            nodes[path[:length]][1] += weight
    return {path: tuple(weights) for path, weights in nodes.items()}


def by_label(samples, label):
    """Return {label: (self, total)}, leaving out zeros. `label(frame)` may be None."""
    weights = defaultdict(lambda: [0, 0])
    for sample in samples:
        weights[label(sample.stack[-1])][0] += sample.weight
        for each in {label(frame) for frame in sample.stack}:
            weights[each][1] += sample.weight
    return {key: tuple(pair) for key, pair in weights.items() if key is not None and any(pair)}


def in_machine_code(samples):
    """Take the address from a collapsed frame, unless it is inlined into a frame that stays."""

    def placed(stack):
        host = None
        for frame in stack:
            host = host if frame.collapsed else frame.address
            keeps = not frame.collapsed or (frame.written_inline and frame.address == host)
            yield frame if keeps else frame._replace(symbol=-1)

    return [sample._replace(stack=list(placed(sample.stack))) for sample in samples]


def line_label(profile, name, file):
    """Label a file's lines. The named function has those on which it has a frame to itself."""
    frames = profile.frames
    own = {
        line
        for func, line in zip(frames.func, frames.line, strict=True)
        if profile.func_name(func) == name
    }
    return lambda f: f.line if f.file == file and (f.name == name or f.line not in own) else None
