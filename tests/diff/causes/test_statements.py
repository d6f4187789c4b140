"""What a line of source defines, and which edits count."""

import pytest

from profviewer.diff.causes.hunks import diff_lines, find_hunks
from profviewer.diff.causes.statements import Statements
from profviewer.symbols.sources.includes import included_by


@pytest.mark.parametrize(
    ("file", "text", "names", "is_function"),
    [
        ("a.h", "#define STEP(x) \\\n  ((x) + 1) HERE", ["STEP"], False),
        ("a.c", "static const unsigned long limit = HERE;", ["limit"], False),
        ("a.c", "static int sizes[4] = {\n  1,\n  2, // HERE\n};", ["sizes"], False),
        ("a.c", "enum { SMALL = 1, LARGE = 2 }; /* HERE */", ["SMALL", "LARGE"], False),
        ("a.h", "struct node {\n  char pad[64]; // HERE\n};", ["pad", "node"], False),
        ("a.c", "static int\nwork(int n)\n{\nagain:\n  n++; // HERE\n}", ["work"], True),
        ("a.cc", "namespace n {\n  constexpr int kStep{3}; // HERE\n}", ["kStep"], False),
        ("a.rs", "pub const BITS: i32 = HERE;", ["BITS"], False),
        ("a.rs", "impl T {\n    #[inline(never)] // HERE\n    pub fn get(&self) {", ["get"], True),
        ("a.py", "class A:\n    def run(self):\n        pass  # HERE", ["run"], True),
        ("a.py", "CACHE = dict(size=HERE)", ["CACHE"], False),
        ("a.js", "const twice = (x) => {\n  return HERE;\n};", ["twice"], True),
    ],
)
def test_the_definition_that_a_line_is_part_of(file, text, names, is_function):
    code, row = Statements(file, text), text[: text.index("HERE")].count("\n")
    assert (code.owners(row), code.is_function(row)) == (names, is_function)


@pytest.mark.parametrize(
    ("file", "base", "new", "lines"),
    [
        ("a.c", "f(a,b); /* one\n two */\n", "\n  f(a, b);  // three\n", []),
        ("a.c", 'f("a // b");\n', 'f("a // c");\n', ['- f("a // b");', '+ f("a // c");']),
        ("a.py", "if x:\n  f()\ng()\n", "if x:\n  f()\n  g()\n", ["- g()", "+   g()"]),
        ("a.py", "x = 7 // 2  # half\n", "x = 7 // 3\n", ["- x = 7 // 2  # half", "+ x = 7 // 3"]),
    ],
)
def test_comments_and_layout_are_no_edits(file, base, new, lines):
    sides = Statements(file, base), Statements(file, new)
    assert diff_lines(find_hunks(*sides), *sides) == lines


@pytest.mark.parametrize(
    ("file", "text", "path"),
    [
        ("/p/src/a.c", "#include <lib/b.h>", "/p/include/lib/b.h"),
        ("/p/b.h", "", "/p/b.c"),
        ("/p/src/a.rs", "use crate::limits::MOST;", "/p/src/limits.rs"),
        ("/p/pkg/a.py", "from . import settings", "/p/pkg/settings.py"),
        ("file:///p/src/a.mjs", "import x from '../b.mjs'", "file:///p/b.mjs"),
    ],
)
def test_where_an_included_file_may_be(file, text, path):
    assert any(path in candidates for candidates in included_by(file, text, []))


@pytest.mark.parametrize(
    ("before", "fields"), [("", ["buffer"]), ("int buffer;", []), ("char *buffer = 0;", [])]
)
def test_a_bare_name_that_is_set_is_a_field_unless_it_is_local(before, fields):
    code = Statements("a.cpp", f"void reset() {{\n    {before}\n    buffer = 0;\n}}\n")
    assert code.fields_set(2) == fields


def test_only_a_relative_path_that_is_imported_is_followed():
    text = """import { x } from "./b"; s.split("."); const y = require( '../c.js'); open("./d")"""
    assert [paths[0] for paths in included_by("/p/a.ts", text, [])] == ["/p/b", "/c.js"]
