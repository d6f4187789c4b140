"""What the HTML page of a comparison holds. `test_browser.py` opens it."""

import json
import re
import shutil
from xml.etree import ElementTree

import pytest

from profviewer.cli.main import main
from profviewer.errors import ProfileError
from profviewer.gui.widgets.theme import DARK, LIGHT
from profviewer.report.comparison import select
from profviewer.report.html import flame, listing
from profviewer.report.html.document import HtmlReport
from profviewer.system.paths import resource_path
from profviewer.workspace.filters import Filters
from tests.diff.builds import BUILD_A, BUILD_B, STEADY, comparison

NEIGHBOURS = "geom::Grid::neighbours(float) const"
THREE_RUNS = ["--base", *BUILD_A, "--new", *BUILD_B]


def parsed(page):
    """Without its script and void elements, the body is XML."""
    body = page[page.index("<body>") : page.index("<script>")] + "</body>"
    return ElementTree.fromstring(re.sub(r"<(col|input)\b[^>]*>", "", body))


def text(node):
    return " ".join("".join(node.itertext()).split())


def diff(*words):
    return main(["diff", *map(str, words)])


def made(base, new, filters=None, **scope):
    both = comparison(base, new)
    query, chosen = select(both, filters)
    return parsed(HtmlReport(both, both.difference(query, chosen.replace(**scope))).text())


def boxes(page):
    return {
        box.findtext("title").split("\n")[0]: box.attrib
        for box in page.iterfind(".//svg[@id='flame']/svg")
    }


def code_rows(table):
    return [[text(cell) for cell in row] for row in table.iter("tr") if row.find("td") is not None]


def test_the_page_stands_beside_the_answer_and_has_its_numbers(tmp_path, capsys):
    out = tmp_path / "out.html"
    words = "--json", "--function", NEIGHBOURS, "--fail-over", 1
    assert diff(*THREE_RUNS, *words, "--html", out) == 1
    answer, page = json.loads(capsys.readouterr().out), parsed(out.read_text("utf-8"))
    first, code = answer["functions"][0], page.find(".//details")
    row = page.findall(".//section[@id='verdicts']//tbody")[1][0]
    weights = [f"{first[key]:.1f}" for key in ("base_self", "new_self")]
    assert [text(cell) for cell in row[:3]] == [NEIGHBOURS, *weights]
    assert (row.get("class"), row.find(".//a").get("href")) == ("slower", f"#{code.get('id')}")
    assert answer["causes"][0]["text"].split("\n")[0] in text(page.find(".//section[@id='why']"))
    source, assembly = map(code_rows, code.findall(".//table")[:2])
    loops = [f"for (size_t j = {start}; j < count_; j++) {{" for start in ("i + 1", "0")]
    assert [loops[0], "~", loops[1]] in [[row[2], row[3], row[6]] for row in source]
    assert [(r[1], r[5], "↕" in r[3], r[7][:1] in ("▲", "▼")) for r in assembly] == [
        (
            *(f"{r[side]['address']:x}" if r[side] else "" for side in ("base", "new")),
            r["moved"],
            r["cost_changed"],
        )
        for r in answer["code"]["symbols"][0]["rows"]
    ]


def test_a_long_listing_keeps_its_flagged_rows_and_counts_the_rest(tmp_path, monkeypatch):
    def assembly():
        diff(*THREE_RUNS, "--function", NEIGHBOURS, "--html", tmp_path / "out.html")
        return parsed((tmp_path / "out.html").read_text("utf-8")).findall(".//details//table")[1]

    whole = code_rows(assembly())
    monkeypatch.setattr(listing, "MOST_ROWS", 40)
    monkeypatch.setattr(listing, "MOST_FOLDED_ROWS", 0)
    kept = code_rows(table := assembly())
    left_out = [
        int(count)
        for count in re.findall(
            r"(\d+) rows?[^,]*, left out", "|".join(map(text, table.iter("th")))
        )
    ]
    assert len(kept) <= 40 < len(whole) == len(kept) + sum(left_out)
    flagged = [row[:8] for row in whole if "▲" in row[7]]
    assert flagged and flagged == [row[:8] for row in kept if "▲" in row[7]]


def test_a_box_is_as_wide_as_the_mean_of_both_sides():
    found = boxes(made(STEADY | {"main;f": 500, "g": 1000}, STEADY | {"main;f": 2500}))
    assert {name: found[name]["class"] for name in ("f", "g", "steady0")} == {
        "f": "slower",
        "g": "faster",
        "steady0": "same",
    }
    places = {name: [float(found[name][k].rstrip("%")) for k in ("x", "width")] for name in found}
    assert (places["main"], places["f"], places["g"]) == ([0, 87.5], [0, 37.5], [87.5, 12.5])


def test_a_huge_comparison_says_what_is_left_out(monkeypatch):
    monkeypatch.setattr(flame, "MOST_BOXES", 300)
    steady = {f"main;steady{n}": 150 for n in range(300)} | {";".join(["deep"] * 160): 5000}
    page = made(steady, steady | {f"main;f{n}": 200 for n in range(230)}, drift=0)
    assert len(page.findall(".//svg/svg")) == 300 and len(page.findall(".//details")) == 10
    assert len(page.findall(".//section[@id='verdicts']//tbody")[1]) == 200
    for said in (
        "… and 331 more, left out",
        "Calls of 0.21% of the width or less and calls more than 150 levels deep are left out.",
        "The code of 220 more functions is left out.",
    ):
        assert said in text(page)


def test_the_filters_are_named_and_a_range_stays_with_its_runs():
    filters = Filters(search="steady", transforms="merge-function:main", fold_inlines=True)
    page = made(STEADY, STEADY, filters, ranges=((0, 1500), None), swapped=True)
    facts = dict(zip(*(map(text, page.iter(tag)) for tag in ("dt", "dd")), strict=True))
    assert list(facts.values()) == ["0 ms to 1.5 s", "steady", "main", "folded into their hosts"]
    assert "New range" in facts and "main" not in boxes(page)


def test_no_input_is_overwritten(tmp_path, capsys):
    a, b = (
        shutil.copy(build[0], tmp_path / f"{n}.gz") for n, build in enumerate((BUILD_A, BUILD_B))
    )
    saved, link = tmp_path / "both.pvcmp", tmp_path / "link.html"
    link.symlink_to(b)
    assert diff(a, b, "--save", saved) == 0
    before = [path.read_bytes() for path in (a, b, saved)]
    for words, why in (
        ([a, b, "--html", a], "it is an input too"),
        ([a, b, "--html", link], "it is an input too"),
        ([saved, "--html", saved], "it is an input too"),
        ([a, b, "--save", tmp_path / "x.pvcmp", "--html", tmp_path / "x.pvcmp"], "two names"),
        ([a, b, "--html", tmp_path / "missing" / "x.html"], "its folder does not exist"),
    ):
        assert diff(*words) == 2 and why in capsys.readouterr().err
    assert before == [path.read_bytes() for path in (a, b, saved)]
    assert diff(saved, "--html", tmp_path / "saved.html") == 0
    assert "Base: 0.gz" in text(parsed((tmp_path / "saved.html").read_text("utf-8")))


def test_a_profiled_web_page_is_an_input(tmp_path):
    (source := tmp_path / "index.html").write_text("<script>f()</script>")
    both = comparison(*[{f"f|{source}:1": 10}] * 2)
    with pytest.raises(ProfileError, match="it is an input too"):
        HtmlReport(both, both.difference()).save(source)


def test_the_colours_are_the_windows():
    sheet = resource_path("report", "page.css").read_text("utf-8")
    for theme, part in zip((LIGHT, DARK), sheet.split("color-scheme: dark;"), strict=True):
        colors = dict(re.findall(r"--(?!violet)(\w+): (#\w+)", part))
        assert len(colors) == 10 and colors == {k: getattr(theme, k).name() for k in colors}
