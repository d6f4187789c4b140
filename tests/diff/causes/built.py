"""Two builds of a small program, with runs whose samples are put where a test wants them."""

import numpy as np

import profviewer
from profviewer.formats.write import write_profile
from profviewer.symbols.binary.elf_sections import Elf
from tests.symbols.helpers import bare_profile, run
from tests.symbols.programs import elf_lib, write_sources

SOURCES = {
    "sizes.h": """\
#define BUCKETS 64
#define SLOT(x) ((x) & (BUCKETS - 1))
""",
    "app.c": """\
#include <stdio.h>
#include "sizes.h"
#define APART __attribute__((noipa))
int table[256], rounds = 100;
static const short weights[] = {3, 1, 4, 1, 5, 9, 2, 6};

static int scale(int x) {
    return x * 5 + table[x & 7];
}

APART int probe(unsigned key) {
    /* the first slot */
    return table[SLOT(key)] + scale(key);
}

APART int total(const int *values) {
    int sum = 0;
    for (int i = 0; i < 256; i++) {
        sum += values[i];
    }
    return sum;
}

APART double damp(double x, int at) {
    return x * 0.75 + weights[at];
}

APART int dispatch(int op, int x) {
    switch (op) {
    case 0: return probe(x) + 1;
    case 1: return probe(x) * 3;
    case 2: return probe(x + 4) - 9;
    case 3: return total(table) ^ 5;
    case 4: return total(table) << 2;
    case 5: return probe(-x) | 64;
    }
    return 0;
}

APART void greet(void) {
    puts("a greeting that is long enough");
}

APART int batch(int n) {
    int found = 0;
    for (int i = 0; i < n; i++) found += probe(i);
    return found;
}

int main(void) {
    greet();
    return batch(rounds) + dispatch(rounds, 2) + total(table) + damp(rounds, 1);
}
""",
}
STACKS = {
    "main;batch;probe": 300,
    "main;dispatch;probe": 300,
    "main;total": 400,
    "main;damp": 400,
    "main;dispatch": 400,
    "main;greet": 400,
    "main;batch": 400,
}


def build(folder, edits=(), flags=""):
    """`edits` are pairs of old and new text, each found in one of the files."""
    sources = dict(SOURCES)
    for old, new in edits:
        (name,) = (name for name, text in sources.items() if old in text)
        sources[name] = sources[name].replace(old, new)
    write_sources(folder, sources)
    run(f"gcc -O2 -g -Wl,--build-id=sha1 {flags} app.c -o app", folder)
    return folder


def record(folder, more=None, without=()):
    """Write a run with `STACKS`, changed by `more`. Returns three runs: it, three times."""
    binary = folder / "app"
    base = Elf.from_bytes(binary.read_bytes()).base
    rows = map(str.split, run(["nm", "--defined-only", binary], folder).splitlines())
    start = {name: int(address, 16) - base for address, _, name in rows}
    counts = {k: n for k, n in (STACKS | (more or {})).items() if k not in without}
    profile = bare_profile(elf_lib(binary), *([start[f] for f in k.split(";")] for k in counts))
    (thread,) = profile.threads
    stack = np.repeat(thread.samples.stack, list(counts.values()))
    samples = type(thread.samples)(time=np.arange(len(stack)), stack=stack)
    write_profile(profile.replace(threads=(thread.replace(samples=samples),)), folder / "run.json")
    return [folder / "run.json"] * 3


def compare(base, new, more=None, without=()):
    return profviewer.compare(record(base, without=without), record(new, more))


def changed(report):
    assert None not in [row["code_changed"] for row in report["functions"]]
    return {row["name"] for row in report["functions"] if row["code_changed"]}
