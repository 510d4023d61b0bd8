"""Numba's objects, which programs for numba-dpex import from it. Numba itself is never loaded."""

import sys
from typing import Any

import numpy


class ScalarType:
    """One of numba-dpex's scalar types: a dtype, a cast, and a part of signatures.

    Signatures, such as `void(float32[:], int64)`, are made only to be ignored.
    """

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def dtype(self) -> Any:
        return numpy.dtype(self.name)

    def __call__(self, *arguments: Any) -> Any:
        if len(arguments) == 1 and hasattr(arguments[0], "__float__") and self.name != "void":
            return self.dtype.type(arguments[0])
        return self, *arguments

    def __getitem__(self, axes: Any) -> tuple[Any, ...]:
        return self, axes

    def __repr__(self) -> str:
        return self.name


def _numba() -> Any:
    return sys.modules.get("numba")


def is_foreign_type(kind: type) -> bool:
    """Whether its instances are scalar types like `numba.float32`, whose `name` is a dtype's."""
    types = getattr(_numba(), "types", None)
    return kind is ScalarType or bool(types and issubclass(kind, (types.Number, types.Boolean)))


def is_numbas_prange(value: object) -> bool:
    return value is getattr(_numba(), "prange", is_numbas_prange)


def is_numbas_function(value: object) -> bool:
    """Whether a decorator of Numba's made it. Its `py_func` is then the function as written."""
    return type(value).__module__.startswith("numba") and hasattr(value, "py_func")
