"""Category lists, and the bit values that came before them."""

from __future__ import annotations

from typing import Any

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.firefox.fields import Fields
from profviewer.model.profile import Category
from profviewer.model.table import NONE, Ints

_COLORS = {
    "Other": "grey",
    "Idle": "transparent",
    "Layout": "purple",
    "JavaScript": "yellow",
    "GC / CC": "orange",
    "Network": "lightblue",
    "Graphics": "green",
    "DOM": "blue",
}
_BIT_ORDER = ("Idle", "Other", "JavaScript", "Layout", "Graphics", "DOM", "GC / CC", "Network")
_BITS = {
    32: "Layout",
    64: "JavaScript",
    128: "GC / CC",
    256: "GC / CC",
    512: "Network",
    1024: "Graphics",
}

DEFAULT_CATEGORIES = tuple(Category(name, color) for name, color in _COLORS.items())
BIT_CATEGORIES = tuple(Category(name, _COLORS[name]) for name in _BIT_ORDER)


def read_categories(raw: Any) -> tuple[Category, ...]:
    if not raw:
        return DEFAULT_CATEGORIES
    if not isinstance(raw, list):
        raise ProfileError("meta.categories is not a list")
    return tuple(_category(Fields(item, f"meta.categories[{i}]")) for i, item in enumerate(raw))


def _category(fields: Fields) -> Category:
    color = fields.text("color", "grey").replace("gray", "grey")
    subcategories = tuple(map(str, fields.items("subcategories")))
    return Category(fields.text("name"), color, subcategories or ("Other",), fields.rest)


def categories_of_bits(bits: Ints) -> Ints:
    values, rows = np.unique(bits, return_inverse=True)
    return np.array([category_of_bits(value) for value in values.tolist()], np.int16)[rows]


def category_of_bits(value: int | None) -> int:
    """Return the row of BIT_CATEGORIES for an old frame's category; NONE if it has none."""
    if value is None or value == NONE:
        return NONE
    return _BIT_ORDER.index(_BITS.get(value, "Other"))
