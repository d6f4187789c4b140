import json

import pytest

import profviewer
from profviewer.cli.main import main
from tests.support import DEMOS

BASE, NEW = (str(DEMOS / "native" / side / "run1.json.gz") for side in "ab")


def printed(capsys, *words):
    assert main([*words, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("method", "arguments", "keywords", "options"),
    [
        ("info", (), {}, ""),
        (
            "top",
            (),
            {"thread": "all", "limit": 5, "fold_inlines": True},
            "--thread all --limit 5 --fold-inlines",
        ),
        ("top", (), {"transforms": "drop-function:checksum"}, "--transform drop-function:checksum"),
        ("tree", (), {"depth": 6, "range": (0.1, 0.5)}, "--depth 6 --range 0.1:0.5"),
        ("tree", (), {"invert": True, "search": "merge"}, "--invert --search merge"),
        ("source", ("checksum",), {}, "checksum"),
        ("asm", ("checksum",), {}, "checksum"),
        ("markers", (), {"thread": "all"}, "--thread all"),
    ],
)
def test_the_api_answers_as_the_command_line_does(capsys, method, arguments, keywords, options):
    with profviewer.load(BASE) as profile:
        answer = getattr(profile, method)(*arguments, **keywords)
    assert answer == printed(capsys, method, BASE, *options.split())


def test_compare_takes_paths_and_open_profiles(capsys):
    with profviewer.load(BASE) as base:
        answer = profviewer.compare([base], NEW, function="checksum")
        assert base.asm("checksum")["symbols"][0]["instructions"]
    assert answer == printed(capsys, "diff", BASE, NEW, "--function", "checksum")


def test_errors_name_the_file(tmp_path):
    with pytest.raises(profviewer.ProfileError, match=r"absent\.json"):
        profviewer.load(tmp_path / "absent.json")
    with profviewer.load(BASE) as profile, pytest.raises(profviewer.ProfileError, match="run1"):
        profile.source("no such function")


def test_the_public_surface_is_what_the_docs_promise():
    assert profviewer.__all__ == ["OpenProfile", "ProfileError", "__version__", "compare", "load"]
    public = {name for name in vars(profviewer.OpenProfile) if not name.startswith("_")}
    assert public == {"info", "top", "tree", "source", "asm", "markers", "warnings", "close"}
