import base64
import json
import random

import numpy as np
import pytest

from profviewer.errors import ProfileError
from profviewer.symbols.maps import segments
from profviewer.symbols.maps.document import SourceMap
from profviewer.symbols.maps.syntax import ScriptText
from tests.symbols.maps.building import mappings

URL = "https://example.com/dist/app.js.map"
PLAIN = {"sources": ["a.ts"], "mappings": mappings([[(0, 0, 0, 0), (8, 0, 5, 2), (20,)]])}


def read(document, before=b""):
    return SourceMap(before + json.dumps(document).encode(), URL)


def origin(source_map, line, column):
    (row,) = source_map.at(np.array([line]), np.array([column]))
    found = source_map.segments
    return None if row < 0 else (source_map.sources[found.source[row]], found.line[row] + 1)


@pytest.mark.parametrize("piece", [1, 7, 1 << 18])
def test_random_mappings_decode_to_what_was_encoded(piece, monkeypatch):
    monkeypatch.setattr(segments, "_PIECE", piece)
    chance = random.Random(piece)

    def segment():
        fields = [chance.randrange(2 ** chance.randrange(1, 31)) for _ in range(5)]
        return tuple(fields[: chance.choice([1, 4, 5])])

    lines = [sorted(segment() for _ in range(chance.choice([0, 0, 1, 9]))) for _ in range(60)]
    found = segments.decode(mappings(lines), 2**30, 2**30)
    columns = (found.start >> 32, found.start & 0xFFFFFFFF, found.source, found.line, found.column)
    assert np.column_stack([*columns, found.name]).tolist() == [
        [number, *each, *[-1] * (5 - len(each))]
        for number, line in enumerate(lines)
        for each in line
    ]


@pytest.mark.parametrize("before", [b"", b")]}'\n", b"\xef\xbb\xbf", b")]}' no script\r\n"])
def test_a_position_belongs_to_the_segment_before_it_on_its_line(before):
    found = [origin(read(PLAIN, before), *at) for at in [(1, 8), (1, 9), (1, 20), (1, 21), (2, 1)]]
    file = "https://example.com/dist/a.ts"
    assert found == [(file, 1), (file, 6), (file, 6), None, None]


def test_a_section_shifts_the_columns_of_its_first_line_only():
    second = {"sources": ["b.ts"], "mappings": mappings([[(0, 0, 10, 0)], [(0, 0, 11, 0)]])}
    sections = [
        {"offset": {"line": 0, "column": 0}, "map": PLAIN},
        {"offset": {"line": 0, "column": 30}, "map": second},
    ]
    whole = read({"sections": sections})
    for each in (whole, SourceMap.from_data_url(whole.as_data_url(), "file:///elsewhere.js")):
        found = [origin(each, *at) for at in [(1, 9), (1, 30), (1, 31), (2, 1)]]
        a, b = (f"https://example.com/dist/{name}.ts" for name in "ab")
        assert found == [(a, 6), None, (b, 11), (b, 12)]


@pytest.mark.parametrize(
    ("root", "source", "url"),
    [
        ("", "../src/a.ts", "https://example.com/src/a.ts"),
        ("../src", "a.ts", "https://example.com/src/a.ts"),
        ("/src/", "lib/a.ts", "https://example.com/src/lib/a.ts"),
        ("/", "a.ts", "https://example.com/a.ts"),
        ("", "webpack://app/./src/a.ts", "webpack://app/src/a.ts"),
        ("webpack:///", "./src/a.ts", "webpack:///src/a.ts"),
        ("lib", "file:///home/me/a.ts", "file:///home/me/a.ts"),
        ("", "C:\\work\\a.ts", "C:/work/a.ts"),
    ],
)
def test_sources_are_resolved(root, source, url):
    assert read({**PLAIN, "sourceRoot": root, "sources": [source]}).sources == [url]


def test_an_inline_map_is_relative_to_its_script():
    encoded = base64.b64encode(json.dumps(PLAIN).encode()).decode().rstrip("=")
    found = SourceMap.from_data_url(f"data:application/json;base64,{encoded}", "file:///x/app.js")
    assert found.sources == ["file:///x/a.ts"]


@pytest.mark.parametrize(
    ("document", "reason"),
    [
        ([], "not an object"),
        ({}, "no mappings"),
        ({**PLAIN, "sources": [1]}, "sources"),
        ({**PLAIN, "mappings": "AA"}, "number of fields"),
        ({**PLAIN, "mappings": "AAAé"}, "Base64"),
        ({**PLAIN, "mappings": "AAAg"}, "cut short"),
        ({**PLAIN, "mappings": "g" * 20 + "A"}, "out of range"),
        ({**PLAIN, "mappings": "D"}, "out of range"),
        ({"sections": [{"url": "https://example.com/part.map"}]}, "no mappings"),
        ({"sections": [{"offset": {"line": 2**40}, "map": PLAIN}]}, "out of range"),
    ],
)
def test_a_damaged_map_is_refused_with_the_reason(document, reason):
    with pytest.raises(ProfileError, match=reason):
        read(document)


@pytest.mark.parametrize(
    ("marked", "name"),
    [
        ("^export default async function* walk(tree) {", "walk"),
        ("function pick<T extends Map<A, B>>^(all: T) {", "pick"),
        ("const f = async (^{ a, b }: Pair): Promise<void> => {", "f"),
        ("const f = <T,>(^x: T) => x", "f"),
        ("class A {\n  private readonly step: Step = ^() => {", "step"),
        ("class A extends B<C> {\n  ^constructor() {", "A"),
        ("const A = class {\n  constructor^() {", "A"),
        ("  static set ^size(to) {", "set size"),
        ("Tree.prototype.insert = function ^(key) {", "Tree.insert"),
        ("x = { a: 1, 'go': ^() => 2 }", "go"),
        ('x = {\n  "on-load": ^function (e) {', "on-load"),
        ("x = { [Kind.A]: ^() => 2 }", "[Kind.A]"),
        ("class A {\n  ^*[Symbol.iterator]() {", "[Symbol.iterator]"),
        ("x = { a, [^Symbol.iterator](n) {", "[Symbol.iterator]"),
        ("x = { a, async 'on-load'^(n) {", "on-load"),
        ("x = { a, [key](^n) {", "[key]"),
        ("f(a, all[^at](n))", None),
        ("x = flag ? other : ^() => 2", "(anonymous)"),
        ("const all = list.map((^x) => x + 1);", "(anonymous)"),
        ("const all = list.^map((x) => x + 1);", None),
        ("'😀😀'; function ^late() {}", "late"),
        ("a;\r\nb;\u2028function größe^() {}", "größe"),
    ],
)
def test_a_function_is_named_from_its_original_text(marked, name):
    lines = marked.partition("^")[0].splitlines() or [""]
    column = len(lines[-1].encode("utf-16-le")) // 2 + 1
    assert ScriptText(marked.replace("^", "")).function_name(len(lines), column) == name


def test_a_signature_without_a_body_is_no_declaration():
    text = ScriptText(
        "function f(a: string): void;\nfunction f(a: any): void {}\n"
        "abstract class A {\n  g(): number;\n  g(a?: any): number { return 1; }\n}"
    )
    assert (text.declaration("f"), text.declaration("g")) == (2, 5)
