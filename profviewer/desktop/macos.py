"""An application bundle in ~/Applications that declares our document types to Launch Services."""

from __future__ import annotations

import contextlib
import plistlib
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from profviewer.desktop.file_types import APP_ID, SUFFIX_TYPES
from profviewer.errors import ProfileError
from profviewer.system.storage import atomic_write
from profviewer.version import __version__

_LAUNCHER = "Contents/MacOS/profviewer-launcher"
_PLIST = "Contents/Info.plist"


def info_plist() -> dict[str, Any]:
    """Return the keys that this launcher and the self-contained application share."""
    own = [kind for kind in SUFFIX_TYPES if kind.last_suffix != "gz"]

    def document(name: str, identifier: str, rank: str) -> dict[str, Any]:
        return {
            "CFBundleTypeName": name,
            "CFBundleTypeRole": "Viewer",
            "LSItemContentTypes": [identifier],
            "LSHandlerRank": rank,
        }

    return {
        "CFBundleIdentifier": APP_ID,
        "CFBundleName": "profviewer",
        "CFBundlePackageType": "APPL",
        "CFBundleShortVersionString": __version__,
        "NSHighResolutionCapable": True,
        "CFBundleDocumentTypes": [
            # macOS sees only ".gz", so we offer ourselves without taking over every archive.
            document("Compressed CPU profile", "org.gnu.gnu-zip-archive", "Alternate"),
            *(document(kind.description, f"{APP_ID}.{kind.suffix}", "Default") for kind in own),
        ],
        "UTImportedTypeDeclarations": [
            {
                "UTTypeIdentifier": f"{APP_ID}.{kind.suffix}",
                "UTTypeDescription": kind.description,
                "UTTypeConformsTo": ["public.data"],
                "UTTypeTagSpecification": {"public.filename-extension": [kind.suffix]},
            }
            for kind in own
        ],
    }


def install(command: Sequence[str]) -> list[str]:
    bundle = _bundle()
    if bundle.exists() and not (bundle / _LAUNCHER).exists():
        raise ProfileError(f"{bundle} exists already, and was not made by this command")
    files = {
        _LAUNCHER: f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'.encode(),
        _PLIST: plistlib.dumps(info_plist() | {"CFBundleExecutable": Path(_LAUNCHER).name}),
    }
    (bundle / _LAUNCHER).parent.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        with atomic_write(bundle / name) as file:
            file.write(content)
    (bundle / _LAUNCHER).chmod(0o755)
    return [str(bundle)]


def uninstall() -> list[str]:
    bundle = _bundle()
    if not (bundle / _LAUNCHER).exists():
        return []
    for name in (_LAUNCHER, _PLIST):
        (bundle / name).unlink(missing_ok=True)
    for folder in Path(_LAUNCHER).parents:
        with contextlib.suppress(OSError):
            (bundle / folder).rmdir()
    return [str(bundle)]


def is_installed() -> bool:
    # The self-contained application declares the types itself.
    return getattr(sys, "frozen", False) or _bundle().exists()


def _bundle() -> Path:
    return Path.home() / "Applications" / "profviewer.app"
