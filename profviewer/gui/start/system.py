"""Checking for a display and for Qt's system libraries, since Qt aborts without them."""

from __future__ import annotations

import ctypes
import os
import shutil
import sys

from profviewer.errors import ProfileError

# A library -> its package on Debian and Ubuntu, and on Arch. Fedora installs by library name.
_ALWAYS = {
    "libEGL.so.1": ("libegl1", "libglvnd"),
    "libGL.so.1": ("libgl1", "libglvnd"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
}
_BY_PLATFORM = {
    "xcb": {
        "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
        "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
        "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
        "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
        "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
        "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
        "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
        "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
        "libxcb-sync.so.1": ("libxcb-sync1", "libxcb"),
        "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb"),
    },
    "wayland": {
        "libwayland-client.so.0": ("libwayland-client0", "wayland"),
        "libwayland-cursor.so.0": ("libwayland-cursor0", "wayland"),
    },
}
_WITHOUT_A_DISPLAY = (
    "Without one, `profviewer top FILE` prints the hottest functions, and "
    "`profviewer screenshot FILE -o OUT.png` draws the window into a file."
)
NO_FONTS = "no font is installed. On Debian or Ubuntu: sudo apt install fonts-dejavu-core"


def check_system() -> None:
    """Raise a ProfileError that says what to install, if the window could not start."""
    if not sys.platform.startswith("linux"):
        return
    platform = _platform()
    needed = _ALWAYS | _BY_PLATFORM.get(platform, {})
    if missing := {name: packages for name, packages in needed.items() if not _loads(name)}:
        raise ProfileError(
            f"the window needs system libraries that are not installed ({', '.join(missing)}). "
            f"Install them with: {_install_command(missing)}"
        )
    if platform == "xcb" and not _x_server_answers():
        display = os.environ.get("DISPLAY", "")
        raise ProfileError(f"the display '{display}' cannot be opened. {_WITHOUT_A_DISPLAY}")


def _platform() -> str:
    """Return the first platform plugin that Qt will try, or the one it can fall back on."""
    if chosen := os.environ.get("QT_QPA_PLATFORM"):
        return chosen.split(";")[0].split(":")[0]
    wayland = os.environ.get("WAYLAND_DISPLAY", "")
    if wayland and os.path.exists(os.path.join(os.environ.get("XDG_RUNTIME_DIR", ""), wayland)):
        usable = all(map(_loads, _BY_PLATFORM["wayland"]))
        return "wayland" if usable or not os.environ.get("DISPLAY") else "xcb"
    if os.environ.get("DISPLAY"):
        return "xcb"
    raise ProfileError(f"there is no display to open the window on. {_WITHOUT_A_DISPLAY}")


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _x_server_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # Left open: a server that loses its last client resets, and would then refuse Qt.
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    return not xcb.xcb_connection_has_error(connection)


def _install_command(missing: dict[str, tuple[str, str]]) -> str:
    debian, arch = (dict.fromkeys(names) for names in zip(*missing.values(), strict=True))
    if shutil.which("dnf"):
        return "sudo dnf install " + " ".join(f"'{name}()(64bit)'" for name in missing)
    if shutil.which("pacman"):
        return "sudo pacman -S " + " ".join(arch)
    fonts = ["fonts-dejavu-core"] * ("libfontconfig1" in debian)
    return "sudo apt install " + " ".join([*debian, *fonts])
