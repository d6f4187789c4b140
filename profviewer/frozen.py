"""Frozen dataclasses that are quick to define.

`dataclass(frozen=True)` compiles six methods for each class, which made up a quarter of a command's
time. These classes are dataclasses too, for `fields`, `replace` and `asdict`, but share their code.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from dataclasses import MISSING
from operator import attrgetter
from typing import Any, NoReturn, TypeVar, dataclass_transform

T = TypeVar("T", bound=type)


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
def frozen(*, eq: bool = True, kw_only: bool = False) -> Callable[[T], T]:
    """Stands for `dataclass(frozen=True)`. Fields with `init=False` are not supported."""

    def define(cls: Any) -> Any:
        cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` would write one, slowly
        dataclasses.dataclass(cls, init=False, repr=False, eq=False, kw_only=kw_only)
        cls.__init__, cls.__repr__ = _initializer(cls), _repr
        cls.__setattr__ = cls.__delattr__ = _refuse_change
        if eq:
            key = attrgetter("__class__", *(f.name for f in dataclasses.fields(cls) if f.compare))
            cls.__hash__ = lambda self: hash(key(self))
            cls.__eq__ = lambda self, other: (
                key(self) == key(other) if type(other) is type(self) else NotImplemented
            )
        return cls

    return define


def _initializer(cls: Any) -> Callable[..., None]:
    fields, positional = dataclasses.fields(cls), cls.__match_args__
    defaults = {f.name: f.default for f in fields}
    factories = {f.name: f.default_factory for f in fields if f.default_factory is not MISSING}
    needed = {name for name, value in defaults.items() if value is MISSING} - factories.keys()
    # By the number of positional arguments: the keywords that must follow, and those that may.
    keywords = {
        count: (needed.difference(positional[:count]), defaults.keys() - positional[:count])
        for count in range(len(positional) + 1)
    }
    finish = getattr(cls, "__post_init__", None)

    def initialize(self: Any, /, *values: Any, **named: Any) -> None:
        bounds = keywords.get(len(values))
        if not (bounds and bounds[0] <= named.keys() <= bounds[1]):
            given = f"{len(values)} values and {list(named)}"
            raise TypeError(f"{cls.__name__} has the fields {list(defaults)}, but got {given}")
        own = self.__dict__
        own.update(defaults)
        own.update(zip(positional, values, strict=False), **named)
        for name, make in factories.items():
            if own[name] is MISSING:
                own[name] = make()
        if finish:
            finish(self)

    return initialize


def _repr(self: Any) -> str:
    shown = (f"{f.name}={getattr(self, f.name)!r}" for f in dataclasses.fields(self) if f.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _refuse_change(self: Any, name: str, value: Any = None) -> NoReturn:
    raise dataclasses.FrozenInstanceError(f"cannot change {name!r} of a {type(self).__name__}")
