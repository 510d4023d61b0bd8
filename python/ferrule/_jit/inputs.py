"""All that compiled code takes from Python, and the cache that it keys.

An input is a root, such as an argument, or something read from an earlier input: a function's
global, a cell, an attribute. Each launch reads them all again, so none is ever stale.
"""

import builtins
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from types import BuiltinFunctionType, FunctionType
from typing import Any, Generic, TypeVar

import numpy

from .._base.dtypes import BFloat16
from .._core import Method, Routine, signature_of, ufunc
from .intrinsics import LocalAccessor
from .numba_names import is_foreign_type

MOST_SPECIALISATIONS = 64
_BUILTINS = vars(builtins)
_KNOWN_BY_VALUE = (
    *(BuiltinFunctionType, Method, Routine, ufunc, numpy.ufunc, type(numpy.where)),
    *(numpy.dtype, BFloat16, type, str, Enum),
)

Reader = Callable[[Any, Any], object]
T = TypeVar("T")


class Missing:
    """What a name without a value reads as."""


@dataclass(frozen=True)
class Constant:
    """A number on which code is specialised."""

    value: int


def read_attribute(owner: object, name: str) -> object:
    return getattr(owner, name, Missing)


def read_entry(names: dict[str, object], name: str) -> object:
    return names.get(name, Missing)


def read_global(names: dict[str, object], name: str) -> object:
    return names[name] if name in names else _BUILTINS.get(name, Missing)


def read_global_of(function: FunctionType, name: str) -> object:
    names = function.__globals__
    return names[name] if name in names else _BUILTINS.get(name, Missing)


def read_cell(function: Any, number: int) -> object:
    try:
        return function.__closure__[number].cell_contents
    except ValueError:
        return Missing


@lru_cache
def _is_known_by_value(kind: type) -> bool:
    return issubclass(kind, (*_KNOWN_BY_VALUE, Constant)) or is_foreign_type(kind)


def is_known_by_value(value: object) -> bool:
    return _is_known_by_value(type(value))  # type: ignore[arg-type]


def _describe(value: object) -> object:
    """What code is specialised on in a value that `signature_of` does not know."""
    kind: Any = type(value)
    if _is_known_by_value(kind):
        return kind, value
    if type(value) is LocalAccessor:
        return kind, value.dtype.name, len(value.shape)
    return kind, len(value) if isinstance(value, tuple) else None


class Inputs:
    """The inputs that one trace has used. Each is known by its place in `values`."""

    def __init__(self, roots: tuple[object, ...]) -> None:
        self.values = list(roots)
        self.paths: dict[tuple[Reader, int, object], int] = {}
        self._aliases: tuple[int, list[tuple[int, int]]] = 0, []

    def follow(self, read: Reader, parent: int, key: object) -> int:
        path = read, parent, key
        if path not in self.paths:
            self.values.append(read(self.values[parent], key))
            self.paths[path] = len(self.values) - 1
        return self.paths[path]

    def aliases(self) -> list[tuple[int, int]]:
        """The places, the earlier first, of arrays that overlap and of identical objects."""
        if self._aliases[0] != len(self.values):
            self._aliases = len(self.values), signature_of(tuple(self.values), _describe)[-1]
        return self._aliases[1]

    def first_place(self, place: int) -> int:
        """Where the object at this place first comes among the inputs."""
        return next((earlier for earlier, later in self.aliases() if later == place), place)


class Cache(Generic[T]):
    """What has been compiled of one piece of code, for each signature of its inputs."""

    def __init__(self) -> None:
        self.entries: list[tuple[list[tuple[Reader, int, object]], tuple[object, ...], T]] = []

    def find(self, roots: tuple[object, ...]) -> tuple[T, tuple[Any, ...]] | None:
        """What was compiled for these roots, and the values of its inputs."""
        for entry in self.entries:
            paths, signature, compiled = entry
            values = roots
            if paths:
                gathered = list(roots)
                try:
                    for read, parent, key in paths:
                        gathered.append(read(gathered[parent], key))
                except (LookupError, TypeError, AttributeError):
                    continue  # an earlier input has another type now
                values = tuple(gathered)
            if signature_of(values, _describe) == signature:
                if entry is not self.entries[0]:  # the next launch is likely to be alike
                    self.entries = [entry, *(other for other in self.entries if other is not entry)]
                return compiled, values
        return None

    def add(self, inputs: Inputs, compiled: T) -> tuple[T, tuple[object, ...]]:
        values = tuple(inputs.values)
        entry = list(inputs.paths), signature_of(values, _describe), compiled
        self.entries = [entry, *self.entries[: MOST_SPECIALISATIONS - 1]]
        return compiled, values

    def compiled(self) -> list[T]:
        return [compiled for _, _, compiled in reversed(self.entries)]
