"""A launcher, icons, AppStream data and MIME types, by the freedesktop.org conventions."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from profviewer.desktop.file_types import APP_ID, FILE_TYPES, FileType
from profviewer.errors import ProfileError
from profviewer.system.paths import resource_path
from profviewer.system.storage import atomic_write
from profviewer.system.stored import StoredJson

_LAUNCHER = "applications/profviewer.desktop"
# Lists the folders and indexes that `install` created, so that `uninstall` can remove them.
_RECEIPT = "profviewer/desktop.json"
_TOOLS = {"update-mime-database": "mime", "update-desktop-database": "applications"}


def data_files(command: Sequence[str]) -> dict[str, bytes]:
    """Return the files to install, by their paths below a data folder such as /usr/share."""
    launcher = resource_path("desktop", "profviewer.desktop").read_text(encoding="utf-8")
    launcher = launcher.replace("@MIME_TYPES@", "".join(f"{kind.mime};" for kind in FILE_TYPES))
    icons = "icons/hicolor/scalable"
    return {
        _LAUNCHER: os.fsencode(launcher.replace("@COMMAND@", _exec_value(command))),
        "mime/packages/profviewer.xml": _mime_package().encode(),
        f"metainfo/{APP_ID}.metainfo.xml": resource_path(
            "desktop", "profviewer.metainfo.xml"
        ).read_bytes(),
        f"{icons}/apps/profviewer.svg": resource_path("icons", "profviewer.svg").read_bytes(),
        f"{icons}/mimetypes/profviewer-profile.svg": resource_path(
            "icons", "profile.svg"
        ).read_bytes(),
    }


def install(command: Sequence[str]) -> list[str]:
    if missing := [tool for tool in _TOOLS if shutil.which(tool) is None]:
        raise ProfileError(
            f"{' and '.join(missing)} not found; on Debian, run: "
            "sudo apt install shared-mime-info desktop-file-utils"
        )
    home, files = _data_home(), data_files(command)
    wanted = [Path(name) for name in (*files, _RECEIPT)]
    candidates = {str(folder) for path in wanted for folder in path.parents}
    candidates |= {"mime/mime.cache", "applications/mimeinfo.cache"}
    created = _read_receipt(home) | {name for name in candidates if not (home / name).exists()}
    _receipt(home).write({"created": sorted(created)})
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(home / name) as file:
            file.write(content)
    _update_indexes(home)
    return [str(home / name) for name in files]


def uninstall() -> list[str]:
    home = _data_home()
    created = _read_receipt(home)
    present = [home / name for name in data_files(["profviewer"]) if (home / name).exists()]
    for path in (*present, home / _RECEIPT):
        path.unlink(missing_ok=True)
    if present:
        _update_indexes(home)
    # An index that `install` created is removed too, unless another program has entries in it.
    if "mime/mime.cache" in created and not any((home / "mime/packages").glob("*")):
        _remove_mime_index(home / "mime")
    if "applications/mimeinfo.cache" in created and not any(home.glob("applications/**/*.desktop")):
        (home / "applications/mimeinfo.cache").unlink(missing_ok=True)
    for name in sorted(created, key=len, reverse=True):
        # Fails, as it should, for a folder in which others have put something.
        with contextlib.suppress(OSError):
            (home / name).rmdir()
    return [str(path) for path in present]


def is_installed() -> bool:
    shared = (os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share").split(":")
    return any((folder / _LAUNCHER).exists() for folder in (_data_home(), *map(Path, shared)))


def _data_home() -> Path:
    chosen = Path(os.environ.get("XDG_DATA_HOME", ""))
    return chosen if chosen.is_absolute() else Path.home() / ".local/share"


def _receipt(home: Path) -> StoredJson:
    return StoredJson(home / _RECEIPT, {"created": [str]})


def _read_receipt(home: Path) -> set[str]:
    # Without a receipt we remove only our own files, and leave the folders.
    return set((_receipt(home).read() or {}).get("created", ()))


def _update_indexes(home: Path) -> None:
    for tool, folder in _TOOLS.items():
        if shutil.which(tool) is None or not (home / folder).is_dir():
            continue
        done = subprocess.run(
            [tool, home / folder], capture_output=True, text=True, errors="replace"
        )
        if done.returncode:
            raise ProfileError(f"{tool} failed on {home / folder}: {done.stderr.strip()}")


def _remove_mime_index(folder: Path) -> None:
    names = "XMLnamespaces aliases generic-icons globs globs2 icons magic mime.cache subclasses"
    for name in (*names.split(), "treemagic", "types", "version"):
        (folder / name).unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        (folder / "application").rmdir()


def _exec_value(command: Sequence[str]) -> str:
    """Quote a command by the Desktop Entry rules: for the command line, then as a string value."""

    def quoted(word: str) -> str:
        if re.fullmatch(r"[A-Za-z0-9_./+-]+", word):
            return word
        return '"' + re.sub(r'["`$\\]', r"\\\g<0>", word).replace("%", "%%") + '"'

    # GLib looks for the program before it turns %% back into %.
    words = ["env", *command] if "%" in command[0] else command
    return " ".join(map(quoted, words)).replace("\\", "\\\\").replace("\n", "\\n")


def _mime_package() -> str:
    types = "".join(
        f'  <mime-type type="{kind.mime}">\n'
        f"    <comment>{kind.description}</comment>\n"
        f'    <sub-class-of type="{kind.parent_mime}"/>\n'
        f'    <icon name="profviewer-profile"/>\n'
        f"{_recognition(kind)}  </mime-type>\n"
        for kind in FILE_TYPES
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">\n'
        f"{types}</mime-info>\n"
    )


def _recognition(kind: FileType) -> str:
    lines = [f'<glob pattern="{name}"/>' for name in (f"*.{kind.suffix}", *kind.other_names)]
    if kind.magic:
        lines.append(f'<magic><match type="string" offset="0" value="{kind.magic}"/></magic>')
    return "".join(f"    {line}\n" for line in lines)
