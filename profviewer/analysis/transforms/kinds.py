"""Every kind of transform, in the order of the window's menu."""

from __future__ import annotations

from profviewer.analysis.registry import collect
from profviewer.analysis.transforms.base import TransformKind

TRANSFORMS: dict[str, TransformKind] = collect(__package__, "focus", "merge", "keep", "collapse")
