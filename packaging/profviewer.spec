"""The PyInstaller recipe for Linux, macOS and Windows. `bundle.py` runs it."""

import sys

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.osx import BUNDLE
from PyInstaller.utils.hooks import collect_all, collect_dynamic_libs, collect_submodules

import profviewer.__main__
from profviewer.desktop.macos import info_plist
from profviewer.system.paths import resource_path

datas = [(str(resource_path()), "profviewer/_resources")]
binaries = collect_dynamic_libs("capstone")
# Commands and platform modules are imported by name, which the analysis cannot see.
hidden = [*collect_submodules("profviewer"), "_cffi_backend"]
if sys.platform != "win32":
    for found, more in zip((datas, binaries, hidden), collect_all("symbolic"), strict=True):
        found.extend(more)

analysis = Analysis(
    [profviewer.__main__.__file__],
    datas=datas,
    binaries=binaries,
    hiddenimports=hidden,
    # readline is under the GPL, and nothing here uses these.
    excludes=["readline", "tkinter", "scipy", "matplotlib", "pytest", "IPython"],
)
archive = PYZ(analysis.pure)


def program(name, *, console):
    return EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console)


programs = [program("profviewer", console=sys.platform != "darwin")]
if sys.platform == "win32":
    # Explorer starts this second program, so that no console window opens.
    programs.append(program("profviewerw", console=False))
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="profviewer")
if sys.platform == "darwin":
    BUNDLE(folder, name="profviewer.app", info_plist=info_plist())
