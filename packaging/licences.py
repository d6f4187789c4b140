"""Collect the licences of everything in a bundle: Python, its packages, and system libraries."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

_LICENCE_FILE = re.compile(r"LICEN[CS]E|COPYING|NOTICE|COPYRIGHT|AUTHORS", re.IGNORECASE)
_NOT_BUNDLED = {"profviewer", "pip", "altgraph"}
_COMMON = Path("/usr/share/common-licenses")
_QT_NOTICE = """\
Qt, PySide6 and Shiboken are copyright The Qt Company Ltd. and other contributors, and are used
under the GNU Lesser General Public License, version 3 (common/LGPL-3 and common/GPL-3).
They are unmodified shared libraries in the PySide6 and shiboken6 folders, which you may replace.
Their source: https://download.qt.io/official_releases/
The third-party code in Qt, such as ICU: https://doc.qt.io/qt-6/licenses-used-in-qt.html
"""


def write_licences(folder: Path, binaries: list[Path]) -> None:
    """Fill a folder with licence texts and an index. `binaries` are the bundled files' origins."""
    texts: dict[str, bytes] = {
        "Qt/NOTICE": _QT_NOTICE.encode(),
        "Python/LICENSE": _python_licence(),
    }
    index = [f"Python {sys.version.split()[0]}: PSF-2.0", "Qt: LGPL-3.0-only"]
    for package in metadata.distributions():
        if package.name not in _NOT_BUNDLED:
            index.append(f"{package.name} {package.version}: {_licence_name(package)}")
            texts |= {
                f"{package.name}/{name}": text for name, text in _package_texts(package).items()
            }
    for name in _debian_packages(binaries):
        index.append(f"{name} (Debian): see {name}/copyright")
        texts[f"{name}/copyright"] = Path("/usr/share/doc", name, "copyright").read_bytes()
    texts |= {f"common/{path.name}": path.read_bytes() for path in _COMMON.glob("*")}
    texts["INDEX.txt"] = "".join(f"{line}\n" for line in sorted(index, key=str.lower)).encode()
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text)


def _python_licence() -> bytes:
    folders = (sysconfig.get_path("stdlib"), sys.base_prefix)
    return next(p for f in folders if (p := Path(f, "LICENSE.txt")).exists()).read_bytes()


def _licence_name(package: metadata.Distribution) -> str:
    fields = package.metadata
    classifiers = [
        c.rpartition(":: ")[2] for c in fields.get_all("Classifier", []) if "License ::" in c
    ]
    stated = fields.get_all("License-Expression") or classifiers or fields.get_all("License", [])
    return ", ".join(text.splitlines()[0] for text in stated if text) or "see its folder"


def _package_texts(package: metadata.Distribution) -> dict[str, bytes]:
    files = [
        f
        for f in package.files or ()
        if _LICENCE_FILE.match(f.name) and f.suffix not in (".py", ".pyc")
    ]
    texts = {"-".join(file.parts[1:]): file.read_binary() for file in files}
    # Some wheels carry no text; their metadata still names the licence and the authors.
    return texts or {"METADATA": (package.read_text("METADATA") or "").encode()}


def _debian_packages(binaries: list[Path]) -> list[str]:
    if shutil.which("dpkg-query") is None:
        return []
    system = [path.resolve() for path in binaries if not path.is_relative_to(sys.prefix)]
    # dpkg may know a file under /lib or under /usr/lib.
    paths = {str(path) for path in system} | {str(path).removeprefix("/usr") for path in system}
    found = subprocess.run(
        ["dpkg-query", "--search", *paths], capture_output=True, text=True
    ).stdout
    return sorted({line.split(":")[0] for line in found.splitlines() if "diversion" not in line})
