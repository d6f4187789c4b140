"""Small inputs shaped after public bug reports, each with its right answer in cases.json."""

import json
import re
from pathlib import Path

import pytest

from profviewer.cli.main import main

FOLDER = Path(__file__).parents[1] / "data" / "cases"
CASES = json.loads((FOLDER / "cases.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_case(case, capsys, monkeypatch):
    monkeypatch.chdir(FOLDER)
    expect = case["expect"]
    status = main([*case["args"], "--json", "--no-cache"])
    out, err = capsys.readouterr()
    assert status == expect.get("exit", 0), err
    answer = json.loads(out) if out else {}
    said = " ".join([err, *answer.get("notes", ())])
    for name in filter(lambda word: (FOLDER / word).is_file(), case["args"]):
        said = said.replace(name, "")
    for pattern in expect.get("says", ()):
        assert re.search(pattern, said, re.IGNORECASE), said

    def rows(pattern):
        return [row for row in answer["functions"] if re.search(pattern, row["name"])]

    for pattern, share in expect.get("self_share", {}).items():
        assert [row["self"] / answer["total"] for row in rows(pattern)] == pytest.approx(
            [share], abs=0.02
        )
    for pattern, verdict in expect.get("verdicts", {}).items():
        assert [row["verdict"] for row in rows(pattern)] == verdict
    for verdict in expect.get("no_verdict", ()):
        assert verdict not in [row["verdict"] for row in answer["functions"]]
    assert answer.get("unit") not in expect.get("unit_not", ())
