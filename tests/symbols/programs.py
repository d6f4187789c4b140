"""A small program that needs no C library, so that it links for every system."""

from profviewer.model.profile import Lib
from profviewer.symbols.identity import elf_debug_id
from tests.symbols.helpers import run

SOURCES = {
    "mix.h": """\
static inline __attribute__((always_inline)) int rotate(int x) {
    extern volatile int sink; return sink = x << 5 | (unsigned)x >> 27;
}
static inline __attribute__((always_inline)) int mix(int x, int y) {
    return rotate(x ^ y) * 31;
}
""",
    "one.c": """\
#include "mix.h"
int other(int);
volatile int sink;
static __attribute__((noinline)) int helper(int n) {
    for (int i = 0; i < n; i++) sink += i;
    return sink;
}
__attribute__((noinline)) int hot(int n) {
    int h = helper(n);
    for (int i = 0; i < n; i++) {
        int fresh = sink;
        h = mix(h, fresh);
    }
    return h + other(h);
}
int main(void) { return hot(sink) + 1; }
""",
    "two.c": """\
#include "mix.h"
extern volatile int sink;
static __attribute__((noinline)) int helper(int n) {
    return mix(n, sink) + 7;
}
int other(int n) { return helper(n) * helper(n + 2); }
""",
}


def write_sources(folder, sources=SOURCES):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in sources.items():
        (folder / name).write_text(text)


def build(folder, flags="", compiler="gcc"):
    """Build the program for Linux, as `app`."""
    write_sources(folder)
    run(f"{compiler} -O1 -g -Wl,--build-id=sha1 {flags} one.c two.c -o app", folder)
    return folder / "app"


def elf_lib(binary, path=None):
    """Describe a binary as a recorder would, with the id that readelf prints."""
    notes = run(["readelf", "-n", binary], binary.parent)
    build_id = notes.partition("Build ID: ")[2].split()[0]
    debug_id = elf_debug_id(bytes.fromhex(build_id))
    return Lib(binary.name, str(path or binary), binary.name, "", debug_id, build_id)


def functions(binary, base=0):
    """Return the program's own functions as nm lists them: (name, address, size)."""
    rows = map(
        str.split,
        run(["llvm-nm", "-S", "-n", "--defined-only", binary], binary.parent).splitlines(),
    )
    own = ("main", "hot", "helper", "other")
    return [(r[3], int(r[0], 16) - base, int(r[1], 16)) for r in rows if r[-1] in own]


def address_of(binary, name):
    return next(address for found, address, _ in functions(binary) if found == name)


def every_address(rows):
    return [address for _, start, size in rows for address in range(start, start + size)]
