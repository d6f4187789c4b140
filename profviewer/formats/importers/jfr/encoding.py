"""JFR's numbers and strings, and the values of the types that a chunk describes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

from profviewer.errors import ProfileError

T = TypeVar("T")

_DEEPEST = 16
_WHOLE = {"char": 2, "short": 2, "int": 4, "long": 8}  # their sizes, unless they are compressed
_FIXED = {"boolean": 1, "byte": 1, "float": 4, "double": 8}


class JfrField(NamedTuple):
    name: str
    type: int
    is_pooled: bool  # the value is a key in the type's pool of constants
    is_array: bool


class JfrType(NamedTuple):
    name: str
    fields: list[JfrField]


class PooledString(int):
    """The key of a string in the pool of constants."""


class _Element(NamedTuple):
    name: str
    attributes: dict[str, str]
    children: list[_Element]

    def named(self, name: str) -> Iterator[_Element]:
        return (child for child in self.children if child.name == name)


def corrupt(cause: str) -> ProfileError:
    return ProfileError(f"this JFR recording is corrupt: {cause}")


def field_of(record: Any, name: str, kind: type[T]) -> T:
    """The file declares its own types, so a field may be missing or of any kind."""
    if not isinstance(record, dict) or not isinstance(value := record.get(name), kind):
        raise corrupt(f"its field '{name}' is missing or of another type")
    return value


class ValueReader:
    """Reads on from `at`. Every value takes a byte at least, so no count can make it spin."""

    def __init__(self, data: bytes, *, compressed: bool) -> None:
        self.data, self.at, self._compressed = data, 0, compressed
        self.types: dict[int, JfrType] = {}

    def number(self, size: int = 8) -> int:
        """Return a whole number without its sign."""
        if not self._compressed:
            return int.from_bytes(self.take(size))
        data, at = self.data, self.at
        value = shift = 0
        while (byte := data[at]) > 0x7F and shift < 56:
            value |= (byte & 0x7F) << shift
            shift += 7
            at += 1
        self.at = at + 1
        return value | byte << shift

    def take(self, size: int) -> bytes:
        self.at += size
        if self.at > len(self.data):
            raise IndexError
        return self.data[self.at - size : self.at]

    def string(self) -> str | PooledString:
        match self.take(1)[0]:
            case 0 | 1:  # null and empty
                return ""
            case 2:
                return PooledString(self.number())
            case 3:
                return self.take(self.number(4)).decode(errors="replace")
            case 4:
                units = [(self.number(2) & 0xFFFF).to_bytes(2) for _ in range(self.number(4))]
                return b"".join(units).decode("utf-16-be", "replace")
            case 5:
                return self.take(self.number(4)).decode("latin-1")
        raise corrupt("a string has an unknown encoding")

    def value(self, type_id: int, depth: int = 0) -> Any:
        """Return a number, a string, or a dictionary of fields. Fractions come as their bits."""
        if type_id not in self.types:
            raise corrupt(f"it does not describe its type {type_id}")
        name, fields = self.types[type_id]
        if name in _WHOLE:
            return self.number(_WHOLE[name])
        if name in _FIXED:
            return int.from_bytes(self.take(_FIXED[name]))
        if name == "java.lang.String":
            return self.string()
        if not fields or depth > _DEEPEST:
            raise corrupt(f"its type {name[:80]} is empty or holds itself")
        record: dict[str, Any] = {}
        for key, kind, is_pooled, is_array in fields:
            if is_array:
                record[key] = [
                    self.number() if is_pooled else self.value(kind, depth + 1)
                    for _ in range(self.number(4))
                ]
            else:
                record[key] = self.number() if is_pooled else self.value(kind, depth + 1)
        return record

    def read_types(self) -> None:
        """Read the body of a metadata event: some strings, and a tree of elements."""
        strings = [str(self.string()) for _ in range(self.number(4))]
        for metadata in self._element(strings, 0).named("metadata"):
            for kind in metadata.named("class"):
                fields = [
                    JfrField(
                        each["name"],
                        int(each["class"]),
                        each.get("constantPool") == "true",
                        each.get("dimension", "0") != "0",
                    )
                    for _, each, _ in kind.named("field")
                ]
                self.types[int(kind.attributes["id"])] = JfrType(kind.attributes["name"], fields)

    def _element(self, strings: list[str], depth: int) -> _Element:
        if depth > _DEEPEST:
            raise corrupt("its metadata is nested too deeply")
        name = strings[self.number(4)]
        pairs = [(strings[self.number(4)], strings[self.number(4)]) for _ in range(self.number(4))]
        children = [self._element(strings, depth + 1) for _ in range(self.number(4))]
        return _Element(name, dict(pairs), children)
