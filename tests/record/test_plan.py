"""What is chosen and added, with stand-ins for the recorders and the runtimes."""

import shutil
import subprocess
from pathlib import Path

import pytest

from profviewer.errors import ProfileError
from profviewer.record.plan import RecordRequest, make_plan
from profviewer.record.program import CannotStart
from profviewer.record.stacks import Walk, stacks_for

DENIED = "Access to performance monitoring is limited. Consider perf_event_paranoid"
NODE = "--perf-prof --interpreted-frames-native-stack"
JAVA = "-XX:+UnlockDiagnosticVMOptions -XX:+PreserveFramePointer -XX:+DumpPerfMapAtExit"
COMPILER = shutil.which("cc")


def plan(*command, **options):
    return make_plan(RecordRequest(tuple(map(str, command or ["/bin/sh"])), **options))


def test_perf_comes_first_and_samply_where_perf_is_refused(tools):
    tools.recorder("samply")
    assert plan().recorder.name == "perf"
    tools.recorder("perf", {"record": DENIED})
    assert plan().recorder.name == "samply"
    with pytest.raises(ProfileError, match="page-faults needs perf"):
        plan(events=("page-faults",))


def test_with_no_recorder_it_says_what_to_allow_and_install(tools):
    tools.recorder("perf", {"record": DENIED})
    with pytest.raises(ProfileError, match=r"sysctl kernel.perf_event_paranoid=2.*cargo install"):
        plan()
    assert len(tools.calls("perf")) == 2
    (tools.folder / "perf").unlink()
    with pytest.raises(ProfileError, match="perf is not installed: `sudo"):
        plan()


def test_a_user_who_may_not_see_the_kernel_asks_for_user_stacks(tools):
    tools.script("perf", f'case "$*" in *--user-callchains*) ;; *) echo {DENIED}; exit 255;; esac')
    assert "--user-callchains" in plan().setup.words


def test_only_options_and_events_that_perf_accepts_are_used(tools):
    tools.recorder("perf", {"--buildid-mmap": "unknown option", "cpu-clock": "not supported"})
    words = plan().setup.words
    assert {"cycles", "mono"} <= {*words} and "--buildid-mmap" not in words
    with pytest.raises(ProfileError, match=r"cannot record cpu-clock \(.*perf list"):
        plan(events=("cpu-clock",))


@pytest.mark.parametrize(
    ("name", "answer", "added"),
    [
        ("node", "", f"NODE_OPTIONS='{NODE}'"),
        ("node22", "", f"NODE_OPTIONS='{NODE}'"),
        ("deno", "", "DENO_V8_FLAGS='--perf-prof,"),
        ("bun", "", "BUN_JSC_useJITDump=1 BUN_JSC_jitDumpDirectory="),
        ("python3.13t", "Python 3.13.0", "-X perf"),
        ("java", 'openjdk version "21.0.1"', JAVA),
        ("java", 'java version "1.8.0_392"', "-XX:+PreserveFramePointer"),
        ("dotnet", "", "DOTNET_PerfMapEnabled=1 DOTNET_EnableWriteXorExecute=0"),
        ("julia-1.12", "", "ENABLE_JITPROFILING=1 JITDUMPDIR="),
        ("erl", "", "ERL_FLAGS='+JPperf true'"),
        ("php8.3", "on", "-d opcache.jit_debug=32"),
        ("ruby3.3", "ruby 3.3.1 +YJIT", "--yjit --yjit-perf"),
    ],
)
def test_a_runtime_gets_its_settings(tools, name, answer, added):
    tools.script(name, f"echo '{answer}'")
    assert plan(name, "work").added.startswith(added)
    assert not plan(name, "work", add_settings=False).added


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("python3", "echo Python 3.11.2"),
        ("ruby", "echo ruby 3.1.2p20"),
        ("ruby", "echo Ruby was built without YJIT support; echo ruby 3.4.1"),
        ("php", ""),
        ("node", '[ -z "$NODE_OPTIONS" ]'),
        ("bun", '[ -z "$BUN_JSC_useJITDump" ]'),
    ],
)
def test_a_version_gets_nothing_that_it_would_refuse(tools, name, script):
    tools.script(name, script)
    made = plan(name, "work")
    assert not made.added and made.settings.lack


def test_the_users_options_and_variables_stay(tools, monkeypatch):
    tools.script("node", "")
    tools.script("julia", "")
    tools.script("java", "echo 'openjdk version \"17\"'")
    monkeypatch.setenv("NODE_OPTIONS", "--max-old-space-size=99")
    monkeypatch.setenv("JITDUMPDIR", "/mine")
    assert plan("node").command(Path("/s"))[1]["NODE_OPTIONS"] == f"{NODE} --max-old-space-size=99"
    assert plan("julia").command(Path("/s"))[1]["JITDUMPDIR"] == "/mine"
    words, _ = plan("java", "-XX:-PreserveFramePointer", "Work").command(Path("/s"))
    assert "-XX:+PreserveFramePointer" not in words
    assert words[-2:] == ["-XX:-PreserveFramePointer", "Work"]


def test_settings_reach_through_wrappers_and_scripts(tools):
    node = tools.script("node", "")
    tools.script("python3", "echo Python 3.12.1")
    tools.script("timeout", "")
    tool = tools.script("tool", "", "/usr/bin/env -S python3 -u")
    words, _ = plan("timeout", "-s", "INT", "5", "tool", "x").command(Path("/s"))
    assert words[4:] == ["/usr/bin/env", "python3", "-X", "perf", "-u", str(tool), "x"]
    words, _ = plan("/usr/bin/env", "-i", "NODE_OPTIONS=-a", node, "x").command(Path("/s"))
    assert words[-3:] == [f"NODE_OPTIONS={NODE} -a", str(node), "x"]


def test_a_command_that_cannot_start_has_a_shells_status(tools, work):
    (work / "data").write_text("")
    (work / "text").write_text("echo\n")
    (work / "text").chmod(0o755)
    tools.script("orphan", "", "/no/such/shell")
    for word, status in {
        "nope": 127,
        "./data": 126,
        "./text": 126,
        "/": 126,
        "orphan": 127,
    }.items():
        with pytest.raises(CannotStart, match=word) as caught:
            plan(word)
        assert caught.value.status == status


@pytest.mark.skipif(COMPILER is None, reason="needs a C compiler")
@pytest.mark.parametrize(
    ("name", "flags", "walk"),
    [
        ("app", ["-fno-omit-frame-pointer"], Walk.FRAME_POINTERS),
        ("app", ["-fno-omit-frame-pointer", "-s"], Walk.FRAME_POINTERS),
        ("app", ["-fomit-frame-pointer"], Walk.DWARF),
        ("make", ["-fno-omit-frame-pointer"], Walk.DWARF),
    ],
)
def test_stacks_suit_the_binary(tmp_path, name, flags, walk):
    code = b'int puts(const char *); int main(void) { puts("a"); return puts("b") + 1; }'
    command = [COMPILER, "-O2", *flags, "-xc", "-", "-o", tmp_path / name]
    subprocess.run(command, input=code, check=True)
    assert stacks_for(name, tmp_path / name).walk is walk
