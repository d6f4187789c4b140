"""Building HTML in which every string is text, unless it was made here."""

from __future__ import annotations

import html

from profviewer.text import printable


class Markup(str):
    """HTML that `element` made. Any operation on it gives a plain string, which is escaped."""


def joined(*children: str) -> Markup:
    return Markup("".join(c if isinstance(c, Markup) else _escaped(c) for c in children))


def element(tag: str, *children: str, **attributes: str) -> Markup:
    """`class_` stands for `class`. An empty attribute is left out."""
    listed = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{_escaped(value)}"'
        for name, value in attributes.items()
        if value
    )
    end = "" if tag in ("meta", "col", "input") else f"</{tag}>"
    return Markup(f"<{tag}{listed}>{joined(*children)}{end}")


def text_lines(*lines: str) -> Markup:
    """The text of a tooltip. A line break in any other string is spelt out."""
    return Markup("\n".join(_escaped(line) for line in lines if line))


def _escaped(text: str) -> str:
    return html.escape(printable(text))
