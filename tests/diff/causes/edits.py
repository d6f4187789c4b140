"""Edits to real programs, each of which makes one slower, and what must be named as the cause.

A change is a file, a regular expression and its replacement. Each program's `decoys` are harmless
changes that are made along with every edit, so that the true cause has rivals.
"""

from typing import NamedTuple


class Program(NamedTuple):
    build: str  # a shell command, in which {flags} stands for an edit's
    run: str  # {0} is the build's folder
    decoys: list


class ReplayedEdit(NamedTuple):
    program: str
    changes: list
    answer: str  # text that only the true cause has
    flags: str = ""
    kind: str = "source"


_RUSTC = "rustc -O -g --edition 2018 --cap-lints allow -L . {flags}"
PROGRAMS = {
    "lua": Program(
        "cc -O2 -g -DLUA_USE_LINUX {flags} $(ls l*.c | grep -v ltests) -o lua -lm",
        "{0}/lua {0}/workload.lua",
        [
            ("ltablib.c", "invalid order", "inconsistent order"),
            ("lstrlib.c", r"(MAXCCALLS\s+)200", r"\g<1>220"),
            ("lvm.c", "'for' step is zero", "the step is zero"),
            ("ldo.c", r"(?m)^(CallInfo \*luaD_precall .*)", r"\1\n  if (nresults < -9) abort();"),
        ],
    ),
    "stb": Program(
        "cc -O3 -g {flags} resize.c -o resize -lm",
        "{0}/resize",
        [("resize.c", "12345", "54321"), ("stb_image_resize.h", r"if \(x > 1\)", "if (x >= 1)")],
    ),
    "miniz": Program(
        f"{_RUSTC} --crate-type rlib --crate-name adler adler/lib.rs && "
        f"{_RUSTC} --crate-type rlib --crate-name miniz_oxide --cfg 'feature=\"with-alloc\"' "
        "--extern adler=libadler.rlib miniz_oxide/lib.rs && "
        f"{_RUSTC} --extern miniz_oxide=libminiz_oxide.rlib deflate.rs",
        "{0}/deflate",
        [("deflate.rs", '"{} {}"', '"{} from {}"'), ("adler/algo.rs", "5552", "5548")],
    ),
    "acorn": Program(
        "true",
        "node {0}/parse.js",
        [
            ("dist/acorn.js", "Invalid Unicode escape", "Bad Unicode escape"),
            ("dist/acorn.js", r"(pp.nextToken = .*)", r"\1\n    if (this.pos < 0) return;"),
        ],
    ),
}

_SUM = r"(encode_buffer\[in_pixel_index \+ 0\] \+= ring)"
EDITS = {
    "algorithm": ReplayedEdit("lua", [("lstring.c", "l > 0; l--", "l > 1; l -= 2")], "l -= 2"),
    "constant": ReplayedEdit("lua", [("lgc.h", r"(GENMINORMUL\s+)20", r"\g<1>1")], "GENMINORMUL"),
    "macro": ReplayedEdit(
        "lua", [("lobject.h", r"\(s\) & \(\(size\)-1\)", "(size_t)(s) % (size) % 127")], "% 127"
    ),
    "threshold": ReplayedEdit("lua", [("lstring.c", "nuse >= tb", "nuse / 64 >= tb")], "/ 64"),
    "lost inline": ReplayedEdit(
        "lua",
        [("lapi.c", r"(static TValue \*index2value)", r"__attribute__((noinline))\n\1")],
        "noinline",
    ),
    "caller": ReplayedEdit(
        "lua",
        [("ltablib.c", r"return (lua_compare\(L, a, b, LUA_OPLT\))", r"return \1, \1, \1, \1")],
        "LUA_OPLT), lua_compare",
    ),
    "flag": ReplayedEdit("lua", [], "-fno-inline", "-fno-inline", "flags"),
    "lost vectorisation": ReplayedEdit(
        "stb", [("stb_image_resize.h", _SUM, r"if (ring_buffer_entry[x] > 9) break;\n\1")], "> 9"
    ),
    "level": ReplayedEdit("stb", [], "-O1", "-O1", "flags"),
    "table": ReplayedEdit(
        "miniz", [("miniz_oxide/deflate/core.rs", "32, 16, 32", "32, 900, 32")], "900"
    ),
    "rust constant": ReplayedEdit(
        "miniz",
        [("miniz_oxide/deflate/buffer.rs", r"(LZ_HASH_BITS: i32 =) 15", r"\1 6")],
        "= 6",
    ),
    "script": ReplayedEdit(
        "acorn",
        [
            (
                "dist/acorn.js",
                r"this\.keywords\.test\(word\)",
                "Object.keys(keywords).includes(word)",
            )
        ],
        "Object.keys",
    ),
}
