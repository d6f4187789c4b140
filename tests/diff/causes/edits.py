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
    "lz4": Program(
        "cc -O2 -g -DWITH_LZ4 {flags} squeeze.c lz4.c lz4hc.c -o squeeze",
        "{0}/squeeze 4000000 6",
        [
            ("squeeze.c", "%zu bytes", "%zu packed"),
            ("lz4.c", "LZ4_skipTrigger = 6", "LZ4_skipTrigger = 7"),
            ("lz4hc.c", r"(    hc4->nextToUpdate = target;)", r"    if (!target) return;\n\1"),
        ],
    ),
    "brotli": Program(
        "cc -O2 -g -Iinclude {flags} squeeze.c common/*.c enc/*.c -o squeeze -lm",
        "{0}/squeeze 200000 10",
        [
            ("squeeze.c", "%zu bytes", "%zu packed"),
            ("enc/block_splitter_inc.h", "0.77 ", "0.78 "),
            ("enc/quality.h", "(HQ_CONTEXT_MODELING) 7", r"\1 8"),
        ],
    ),
    "json": Program(
        "ln -s . nlohmann && c++ -O2 -g -I. {flags} records.cpp -o records",
        "{0}/records",
        [
            ("records.cpp", " records", " parsed"),
            ("detail/input/lexer.hpp", "missing closing quote", "no closing quote"),
            ("detail/output/serializer.hpp", "indent_string.512", "indent_string(600"),
        ],
    ),
    "marked": Program(
        "sed -i /sourceMappingURL/d lib/marked.cjs && rm lib/*.map",  # the edits outdate it
        "node {0}/render.cjs",
        [
            ("lib/marked.cjs", "Infinite loop on byte", "No progress at byte"),
            (
                "lib/marked.cjs",
                r"(    inlineTokens\(src.*)",
                r"\1\n        if (!src) return tokens;",
            ),
        ],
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

# The edits of the table in docs/causes.md.
TRIAL = {
    "hash size": ReplayedEdit("lz4", [("lz4hc.h", "HASH_LOG 15", "HASH_LOG 7")], "HASH_LOG 7"),
    "hash macro": ReplayedEdit(
        "lz4", [("lz4hc.c", r"\(i\) \* 2654435761U\)", "(i) * 3U)")], "* 3U"
    ),
    "search depth": ReplayedEdit("lz4", [("lz4hc.c", "    32, 16", "    96, 16")], "96, 16"),
    "lost inline": ReplayedEdit(
        "lz4",
        [
            (
                "lz4.c",
                r"LZ4_FORCE_INLINE(\sunsigned LZ4_count)",
                r"static __attribute__((noinline))\1",
            )
        ],
        "noinline",
    ),
    "stack protector": ReplayedEdit(
        "json", [], "-fstack-protector-all", "-fstack-protector-all -fno-inline-functions", "flags"
    ),
    "buffer freed": ReplayedEdit(
        "json",
        [
            (
                "detail/input/lexer.hpp",
                r"token_string.clear\(\);",
                "token_string = {}; token_string.shrink_to_fit();",
            )
        ],
        "shrink_to_fit",
    ),
    "looked up twice": ReplayedEdit(
        "json",
        [
            (
                "detail/input/json_sax.hpp",
                r"(        object_element = &\(ref_stack.back)",
                r"        for (int i = 0; i < 4; i++) "
                r"ref_stack.back()->erase(val), (*ref_stack.back())[val];\n\1",
            )
        ],
        "erase(val)",
    ),
    "bytewise match": ReplayedEdit(
        "brotli",
        [("enc/find_match_length.h", "; limit >= 8; ", "; limit >= 1 << 30; ")],
        "1 << 30",
    ),
    "table unused": ReplayedEdit(
        "brotli", [("enc/fast_log.h", "v < BROTLI_LOG2_TABLE_SIZE", "v < 1")], "v < 1"
    ),
    "lost vectorisation": ReplayedEdit(
        "brotli",
        [("enc/histogram_inc.h", r"(self->data_\[i\] \+= v)", r"if (v->data_[i]) \1")],
        "if (v->data_[i])",
    ),
    "regex rebuilt": ReplayedEdit(
        "marked",
        [
            (
                "lib/marked.cjs",
                r"this.rules.inline.text.exec",
                "new RegExp(this.rules.inline.text.source + '').exec",
            )
        ],
        "new RegExp",
    ),
    "escaped by hand": ReplayedEdit(
        "marked",
        [
            (
                "lib/marked.cjs",
                r"if \(escapeTestNoEncode.test\(html\)\)",
                "if ([...html].filter((c) => '<>&\\\\'\"'.includes(c)).length)",
            )
        ],
        "[...html]",
    ),
}
