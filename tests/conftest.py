"""What every test shares: private folders, and the rule for which tests may skip."""

import os

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")

# The reasons for which a test may skip in CI: files that may not be copied into the project, and
# tools that .ci/run does not install.
EXPECTED_SKIPS = {
    "needs other projects' files in ../shared/public",
    "needs node",
    "needs a perf that may record",
    "this node prints no source positions",
}


def pytest_addoption(parser):
    parser.addoption(
        "--strict-skips",
        action="store_true",
        help="fail a test that skips for a reason not in EXPECTED_SKIPS of tests/conftest.py",
    )


def pytest_configure(config):
    # A plugin, because this file's own hooks miss a skip raised by the conftest of a folder below.
    if config.getoption("strict_skips"):
        config.pluginmanager.register(StrictSkips())


class StrictSkips:
    """Turns an unexpected skip into a failure where it is reported, so also in an xdist worker."""

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self):
        return self._judged((yield))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_make_collect_report(self):
        return self._judged((yield))

    @staticmethod
    def _judged(report):
        # pytest reports an expected failure as skipped too.
        if report.skipped and not hasattr(report, "wasxfail"):
            file, line, message = report.longrepr
            reason = message.removeprefix("Skipped: ")
            if reason not in EXPECTED_SKIPS:
                report.outcome = "failed"
                report.longrepr = f"Unexpected skip: {reason} ({file}:{line})"
        return report


def _move_home(patch, home):
    patch.setenv("HOME", str(home))
    for name in ("CACHE", "CONFIG", "DATA", "STATE"):
        patch.setenv(f"XDG_{name}_HOME", str(home / name.lower()))


@pytest.fixture(scope="session", autouse=True)
def away_from_the_user(tmp_path_factory):
    """Keep fixtures of every scope away from the user's cache, settings and symbol servers."""
    with pytest.MonkeyPatch.context() as patch:
        _move_home(patch, tmp_path_factory.mktemp("xdg"))
        for name in [name for name in os.environ if name.startswith(("DEBUGINFOD_", "_NT_SYMBOL"))]:
            patch.delenv(name)
        yield


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """Give each test a cache and settings of its own."""
    _move_home(monkeypatch, tmp_path_factory.mktemp("xdg"))
