"""A profile's word is not enough for a file to be packed, saved or kept."""

import base64
import gzip
import json
import shutil
import zipfile

import pytest

from profviewer.cli.main import main
from profviewer.formats.read import read_profile
from profviewer.formats.write import write_profile
from profviewer.model.builder import ProfileBuilder
from profviewer.system.paths import cache_dir
from tests.support import DEMOS, copy_of_jit_run
from tests.symbols.maps.building import mappings, write_cpuprofile

SECRET = "function hidden() { return 'hunter2'; }\n"


@pytest.fixture
def run(capsys):
    def run(*arguments):
        assert main([str(argument) for argument in arguments]) == 0
        return capsys.readouterr()

    return run


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def naming(script, folder):
    folder.mkdir(exist_ok=True)
    return write_cpuprofile(folder / "p.cpuprofile", script.as_uri(), [("hidden", 0, 15)])


def leaks(run, profile, *options):
    """Return the ways by which the secret left its file, and what was said."""
    packed, saved = profile.with_name("out.json"), profile.with_name("out.pvcmp")
    said = run("convert", profile, "--pack", "-o", packed, *options).err
    said += run("diff", profile, profile, "--save", saved, *options).err
    with zipfile.ZipFile(saved) as archive:
        texts = {
            "pack": packed.read_bytes(),
            "save": b"".join(map(archive.read, archive.namelist())),
        }
    texts["cache"] = b"".join(
        gzip.decompress(f.read_bytes()) for f in cache_dir().glob("sources/*")
    )
    # A source map is stored as a data URL.
    marks = (b"hunter2", b"data:application/json")
    return {way for way, text in texts.items() if any(mark in text for mark in marks)}, said


@pytest.mark.parametrize("place", ["elsewhere/prefs.js", "in/.mozilla/prefs.js"])
def test_a_file_that_only_the_profile_names_is_left_out_until_its_folder_is_given(
    run, tmp_path, place
):
    script = write(tmp_path / place, SECRET)
    profile = naming(script, tmp_path / "in")
    ways, said = leaks(run, profile)
    assert not ways and said.count(f"--sources {script.parent}\n") == 2
    assert leaks(run, profile, "--sources", script.parent)[0] == {"pack", "save", "cache"}


def test_the_profiles_folder_counts_unless_it_is_the_home(run, tmp_path, monkeypatch):
    profile = naming(write(tmp_path / "in/src/app.js", SECRET), tmp_path / "in")
    with monkeypatch.context() as patch:
        patch.setenv("HOME", str(tmp_path / "in"))
        assert not leaks(run, profile)[0]
    assert leaks(run, profile)[0] == {"pack", "save", "cache"}


def test_a_link_does_not_lead_out_of_a_given_folder(run, tmp_path):
    profile = naming(link := tmp_path / "in/app.js", tmp_path / "in")
    link.symlink_to(write(tmp_path / "elsewhere/prefs.js", SECRET))
    assert not leaks(run, profile, "--sources", tmp_path / "in")[0]


def source_map(**more):
    return json.dumps({"version": 3, "mappings": mappings([[(0, 0, 0, 0), (9, 0, 0, 9)]]), **more})


def test_a_map_and_its_originals_are_left_out_with_their_script(run, tmp_path):
    code = "function hidden() { return 1; }\n//# sourceMappingURL=app.js.map\n"
    script = write(tmp_path / "elsewhere/app.js", code)
    write(script.with_suffix(".js.map"), source_map(sources=["a.ts"], sourcesContent=[SECRET]))
    profile = naming(script, tmp_path / "in")
    ways, said = leaks(run, profile)
    assert not ways and "not packed: the source map of" in said
    assert leaks(run, profile, "--sources", script.parent)[0] == {"pack", "save", "cache"}


def test_a_map_cannot_name_a_file_either(run, tmp_path):
    secret = write(tmp_path / "elsewhere/prefs.js", SECRET)
    inline = base64.b64encode(source_map(sources=[secret.as_uri()]).encode()).decode()
    link = f"//# sourceMappingURL=data:application/json;base64,{inline}\n"
    script = write(tmp_path / "in/app.js", "function hidden() { return 1; }\n" + link)
    packed = tmp_path / "out.json"
    said = run("convert", naming(script, tmp_path / "in"), "--pack", "-o", packed).err
    assert b"hunter2" not in packed.read_bytes() and f"--sources {secret.parent}" in said


@pytest.mark.parametrize(("demo", "source"), [("native/a", "main.c"), ("jit", "hot.js")])
def test_what_a_build_names_is_packed_from_anywhere(run, tmp_path, demo, source):
    build = tmp_path / ".hidden"
    copy_of_jit_run(build) if demo == "jit" else shutil.copytree(DEMOS / demo, build)
    (tmp_path / "in").mkdir()
    profile = shutil.move(build / "run1.json.gz", tmp_path / "in")
    answer = run("convert", profile, "--pack", "-o", tmp_path / "out.json", "--symbols", build)
    assert source in answer.out and "not packed: /" not in answer.err


def test_a_real_binary_does_not_vouch_for_a_file_that_it_never_named(run, tmp_path):
    script = write(tmp_path / "elsewhere/prefs.js", SECRET)
    profile = read_profile(DEMOS / "native/a/run1.json.gz")
    builder = ProfileBuilder()
    builder.source(str(script))
    sources = builder.build(threads=()).sources.replace(path=[len(profile.strings)])
    funcs = profile.funcs.replace(source=[0] * len(profile.funcs))
    named = profile.replace(strings=[*profile.strings, str(script)], sources=sources, funcs=funcs)
    (tmp_path / "in").mkdir()
    write_profile(named, tmp_path / "in/p.json")
    options = "--symbols", DEMOS / "native/a", "--no-symbolicate"
    ways, said = leaks(run, tmp_path / "in/p.json", *options)
    assert not ways and f"--sources {script.parent}" in said
