"""Files that release 0.1.0 wrote open whole, at the same paths. They are never regenerated."""

import dataclasses
import json
import shutil
from pathlib import Path

import pytest

from profviewer.analysis.query import Query
from profviewer.formats.read import read_profile
from profviewer.gui.profile import saved_view
from profviewer.gui.settings.store import Settings
from profviewer.symbols.find.located import Located
from profviewer.symbols.sources import remaps
from profviewer.system.paths import cache_dir, config_dir
from profviewer.system.stored import StoredJson
from tests.gui.shell.test_stored import VIEW_1
from tests.symbols.helpers import lib_named
from tests.workspace.code.sessions import NATIVE, open_file
from tests.workspace.code.test_keep import code_of

RELEASE = Path(__file__).parent / "data" / "stored" / "release-0.1.0"
VIEW = RELEASE / "config" / "views" / "view.json"


@pytest.fixture
def config():
    shutil.copytree(RELEASE / "config", config_dir())


def test_settings(config):
    settings = Settings(config_dir("settings.json"))
    settings.set("new", 1)
    settings.save()
    written = json.loads((RELEASE / "config" / "settings.json").read_text())
    written["values"]["new"] = 1
    assert json.loads(config_dir("settings.json").read_text()) == written
    assert settings.list_of("files.recent", str) == ["/home/ada/bü.json"]


def test_located_symbols(config):
    lib = lib_named(read_profile(NATIVE), "particles")
    assert Located().file(lib) == Path("/home/ada/bü/par/particles")
    assert Located().folders == [Path("/home/ada/bü/lib"), Path("/home/ada/bü/par")]


def test_source_paths(config):
    remaps.store(newer := remaps.Remap(("a",), Path("/b")))
    latest, older = remaps.load()
    assert latest == newer
    assert (older.recorded[-2:], older.local) == (("build", "app"), Path("/home/ada/bü"))


@pytest.mark.parametrize("form", ["copies", "extracts"])
def test_kept_builds_and_sources(form, tmp_path):
    want = code_of(open_file(NATIVE, use_cache=False), "Grid::neighbours")
    shutil.copytree(RELEASE / f"cache-{form}", cache_dir())
    alone = Path(shutil.copy(NATIVE, tmp_path))
    assert code_of(open_file(alone), "Grid::neighbours") == want


def test_packed_profile():
    want = code_of(open_file(NATIVE), "Grid::neighbours")
    assert code_of(open_file(RELEASE / "packed.json.gz"), "Grid::neighbours") == want


def test_a_view_is_read_whole_and_written_under_the_same_names(tmp_path):
    saved = saved_view.recall(VIEW, 3)
    assert saved == dataclasses.replace(VIEW_1, query=VIEW_1.query.replace(crates=True))
    saved_view.store(tmp_path / "view.json", saved)
    old, new = (json.loads(path.read_text()) for path in (VIEW, tmp_path / "view.json"))
    new["query"] = {name: new["query"][name] for name in old["query"]}  # it may gain fields
    assert new == old


def test_every_stored_name_belongs_to_a_field():
    for record, names in saved_view.STORED_NAMES.items():
        assert set(names) <= {field.name for field in dataclasses.fields(record)}


def test_a_field_that_a_view_lacks_takes_its_default(tmp_path):
    (path := tmp_path / "view.json").write_text('{"version": 1, "query": {"threads": [0]}}')
    assert saved_view.recall(path, 1) == saved_view.SavedView(Query(threads=(0,)))
    path.write_text('{"version": 99, "query": {"threads": [0]}}')
    assert saved_view.recall(path, 1) is None


@pytest.mark.parametrize(("version", "old"), [(1, {"a": 1}), (2, {"b": 1}), (3, {"c": [1]})])
def test_migrations_run_from_the_files_version_on(version, old, tmp_path):
    steps = (lambda one: {"b": one["a"]}, lambda two: {"c": [two["b"]]})
    file = StoredJson(tmp_path / "file.json", {"c": [int]}, steps)
    file.path.write_text(json.dumps({"version": version, **old}))
    assert file.read() == {"version": 3, "c": [1]}


@pytest.mark.parametrize("text", ["", "[]", '{"c": []}', '{"version": 1, "c": ["x"]}'])
def test_damage_is_told_from_absence(text, tmp_path):
    file, damaged = StoredJson(tmp_path / "file.json", {"c": [int]}), []
    assert (file.read(lambda: damaged.append(1)), damaged) == (None, [])
    file.path.write_text(text)
    assert (file.read(lambda: damaged.append(1)), damaged) == (None, [1])
