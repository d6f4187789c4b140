"""Freeze the installed profviewer, add licences, and package it for this system."""

from __future__ import annotations

import ast
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from licences import write_licences

from profviewer.desktop.linux import data_files
from profviewer.version import __version__

HERE = Path(__file__).resolve().parent
BUILD, DIST = HERE.parent / "build", HERE.parent / "dist"


def freeze() -> Path:
    work = BUILD / "pyinstaller"
    options = ["--noconfirm", "--log-level=WARN", f"--distpath={DIST}", f"--workpath={work}"]
    command = [sys.executable, "-P", "-m", "PyInstaller", *options, str(HERE / "profviewer.spec")]
    subprocess.run(command, check=True)
    (entries,) = ast.literal_eval((work / "profviewer" / "COLLECT-00.toc").read_text("utf-8"))
    binaries = [Path(source) for _, source, kind in entries if kind in ("BINARY", "EXTENSION")]
    mac = DIST / "profviewer.app"
    bundle = mac if sys.platform == "darwin" else DIST / "profviewer"
    write_licences(
        bundle / ("Contents/Resources/licences" if bundle == mac else "licences"), binaries
    )
    if bundle == mac:
        # Adding files broke the ad hoc signature that Apple silicon requires.
        subprocess.run(["codesign", "--force", "--deep", "--sign", "-", str(mac)], check=True)
    return bundle


def make_deb(bundle: Path) -> Path:
    arch = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    root = BUILD / "deb"
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(bundle, root / "opt/profviewer", symlinks=True)
    files = {
        f"usr/share/{name}": data for name, data in data_files(["/usr/bin/profviewer"]).items()
    }
    files["usr/share/doc/profviewer/copyright"] = (
        b"Bundled software: see /opt/profviewer/licences\n"
    )
    size = sum(path.lstat().st_size for path in root.rglob("*")) // 1024
    depends = [
        f"libc6 (>= {platform.libc_ver()[1]})",
        *(HERE / "debian-packages.txt").read_text().split(),
    ]
    files["DEBIAN/control"] = (
        f"Package: profviewer\nVersion: {__version__}\nArchitecture: {arch}\n"
        f"Maintainer: The profviewer project\nInstalled-Size: {size}\n"
        f"Depends: {', '.join(depends)}\nSection: devel\nPriority: optional\n"
        "Description: viewer for CPU profiles\n"
        " Shows call trees, source and assembly, and compares builds, offline.\n"
    ).encode()
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    (root / "usr/bin").mkdir()
    (root / "usr/bin/profviewer").symlink_to("/opt/profviewer/profviewer")
    # The builder's umask must not decide who can read the installed files.
    subprocess.run(["chmod", "-R", "u=rwX,go=rX", str(root)], check=True)
    deb = DIST / f"profviewer_{__version__}_{arch}.deb"
    subprocess.run(
        ["dpkg-deb", "--root-owner-group", "-Zxz", "-z1", "--build", root, deb], check=True
    )
    return deb


def main() -> None:
    bundle = freeze()
    print(bundle)
    if sys.platform == "darwin":
        return
    name = f"profviewer-{__version__}-{platform.system()}-{platform.machine()}".lower()
    kind = "zip" if sys.platform == "win32" else "gztar"
    print(shutil.make_archive(str(DIST / name), kind, DIST, bundle.name))
    if shutil.which("dpkg-deb"):
        print(make_deb(bundle))


if __name__ == "__main__":
    main()
