import json
import shutil

import pytest

from profviewer.cli.main import main
from tests.support import DEMOS

RUNS = DEMOS / "native" / "a"


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status
        return capsys.readouterr()

    return run


def weights(run, path, *options):
    top = json.loads(run("top", path, "--json", "--thread", "all", "--no-cache", *options).out)
    return top["total"], sorted((f["name"], f["self"], f["total"]) for f in top["functions"])


def test_a_converted_file_has_the_same_functions(run, tmp_path):
    run("convert", RUNS / "run1.json.gz", "-o", output := tmp_path / "p.jslb.gz", "--no-cache")
    assert weights(run, output) == weights(run, RUNS / "run1.json.gz")


def test_packed_runs_combine_and_show_their_code_elsewhere(run, tmp_path):
    folder = shutil.copytree(RUNS, tmp_path / "build")
    inputs, output = [folder / "run1.json.gz", folder / "run2.json.gz"], tmp_path / "p.json.gz"
    total = sum(weights(run, path)[0] for path in inputs)
    listed = run("convert", *inputs, "-o", output, "--pack", "--no-cache").out
    assert listed.count(str(folder / "src" / "main.c")) == 1
    shutil.rmtree(folder)
    assert weights(run, output)[0] == total
    source = json.loads(run("source", output, "checksum", "--json", "--no-cache").out)
    assembly = json.loads(run("asm", output, "checksum", "--json", "--no-cache").out)
    assert any("checksum" in line["text"] for line in source["lines"])
    assert sum(row["self"] for row in assembly["symbols"][0]["instructions"]) > 500


def test_an_input_is_never_overwritten(run, tmp_path):
    original = shutil.copy(RUNS / "run1.json.gz", tmp_path / "p.json.gz")
    (link := tmp_path / "link.json").symlink_to(original)
    assert "an input" in run("convert", original, "-o", link, status=2).err
    assert original.read_bytes() == (RUNS / "run1.json.gz").read_bytes()


def test_the_name_must_say_which_kind_to_write(run, tmp_path):
    message = run("convert", RUNS / "run1.json.gz", "-o", tmp_path / "p.txt", status=2).err
    assert ".jslb.gz" in message and not list(tmp_path.iterdir())
