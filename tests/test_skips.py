"""`--strict-skips`, which CI passes, on small suites that use the project's conftest."""

from pathlib import Path

import pytest

from tests import support

WAYS_TO_SKIP = {
    "test_call": "def test(): pytest.skip(REASON)",
    "test_mark": "@pytest.mark.skipif(True, reason=REASON)\ndef test(): pass",
    "test_fixture": "@pytest.fixture\ndef tool(): pytest.skip(REASON)\ndef test(tool): pass",
    "test_module": "pytest.skip(REASON, allow_module_level=True)",
    "test_import": "pytest.importorskip('absent_module', reason=REASON)",
    "folder/conftest": "pytest.importorskip('absent_module', reason=REASON)",
}
OTHERS = """
import pytest
def test_passes(): pass
@pytest.mark.xfail(reason="known")
def test_fails(): raise ValueError
"""


@pytest.fixture
def run(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    pytester.makeconftest(Path(__file__).with_name("conftest.py").read_text(encoding="utf-8"))

    def run(reason, *options):
        start = f"import pytest\nREASON = {reason!r}\n"
        files = {name: start + code for name, code in WAYS_TO_SKIP.items()}
        pytester.makepyfile(test_others=OTHERS, **files)
        common = ("-p", "xdist", "--import-mode=importlib", "--continue-on-collection-errors")
        return pytester.runpytest_subprocess(*common, *options)

    return run


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_every_kind_of_unexpected_skip_fails_the_run(run, workers):
    result = run("needs node-gyp", "--strict-skips", workers)
    result.assert_outcomes(passed=1, xfailed=1, failed=1, errors=len(WAYS_TO_SKIP) - 1)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["Unexpected skip: needs node-gyp (*test_call.py:3)"])


@pytest.mark.parametrize(
    ("reason", "options"), [("needs node", ["--strict-skips"]), ("needs node-gyp", [])]
)
def test_an_expected_skip_passes_and_so_does_any_without_the_option(run, reason, options):
    result = run(reason, *options)
    result.assert_outcomes(passed=1, xfailed=1, skipped=len(WAYS_TO_SKIP))
    assert result.ret == pytest.ExitCode.OK


def test_a_missing_recording_is_an_error():
    with pytest.raises(FileNotFoundError):
        support.recording("jit", "absent.json.gz")
