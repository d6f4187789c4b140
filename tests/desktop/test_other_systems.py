"""What can be checked of the macOS and Windows code without those systems."""

import contextlib
import copy
import plistlib
import subprocess
import sys

import pytest

from profviewer.desktop import macos, windows
from profviewer.errors import ProfileError


class FakeRegistry:
    """The part of `winreg` that we use, over a dictionary of paths."""

    HKEY_CURRENT_USER, REG_SZ, KEY_SET_VALUE = "HKCU", 1, 2

    def __init__(self):
        self.keys = {}

    def CreateKey(self, _, path):
        parts = path.split("\\")
        for length in range(len(parts)):
            self.keys.setdefault("\\".join(parts[: length + 1]), {})
        return contextlib.nullcontext(path)

    def OpenKey(self, _, path, *access):
        if path not in self.keys:
            raise FileNotFoundError(path)
        return contextlib.nullcontext(path)

    def SetValueEx(self, key, name, _, kind, value):
        self.keys[key][name] = value

    def DeleteValue(self, key, name):
        del self.keys[key][name]

    def QueryInfoKey(self, key):
        return sum(other.startswith(key + "\\") for other in self.keys), len(self.keys[key]), 0

    def DeleteKey(self, _, path):
        if self.QueryInfoKey(path)[0]:
            raise PermissionError(path)
        del self.keys[path]


def test_windows_offers_itself_and_leaves_the_default(monkeypatch):
    registry = FakeRegistry()
    monkeypatch.setitem(sys.modules, "winreg", registry)
    with registry.CreateKey("HKCU", r"Software\Classes\.gz") as key:
        registry.SetValueEx(key, "", 0, 1, "Archiver")
    before = copy.deepcopy(registry.keys)
    windows.install([r"C:\My Tools\pythonw.exe", "-m", "profviewer"])
    command = registry.keys[r"Software\Classes\profviewer.profile\shell\open\command"][""]
    assert command == r'"C:\My Tools\pythonw.exe" "-m" "profviewer" "%1"'
    assert registry.keys[r"Software\Classes\.gz"] == {"": "Archiver"}
    assert registry.keys[r"Software\Classes\.gz\OpenWithProgids"] == {"profviewer.profile": ""}
    windows.uninstall()
    assert registry.keys == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_macos_bundle_runs_the_command_and_only_offers_for_gzip(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    macos.install(["echo", "it's here"])
    contents = tmp_path / "Applications/profviewer.app/Contents"
    info = plistlib.loads((contents / "Info.plist").read_bytes())
    ranks = {t["LSItemContentTypes"][0]: t["LSHandlerRank"] for t in info["CFBundleDocumentTypes"]}
    assert ranks["org.gnu.gnu-zip-archive"] == "Alternate"
    launcher = contents / "MacOS" / info["CFBundleExecutable"]
    assert subprocess.check_output([launcher, "a b"], text=True) == "it's here a b\n"
    macos.uninstall()
    assert not contents.parent.exists()


def test_macos_leaves_an_application_that_it_did_not_make(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "Applications/profviewer.app").mkdir(parents=True)
    with pytest.raises(ProfileError, match="exists already"):
        macos.install(["echo"])
    assert macos.uninstall() == []
    assert (tmp_path / "Applications/profviewer.app").exists()
