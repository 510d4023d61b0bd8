"""Reading the arguments of the library functions that compiled code calls."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType

import numpy
from numpy.lib.array_utils import normalize_axis_tuple

from .._base.dtypes import resolve_dtype
from .context import Context
from .elementwise import (
    from_numbers,
)
from .numba_names import is_foreign_type
from .values import (
    FLOAT,
    Elements,
    Host,
    Value,
    describe,
    has_axes,
    is_none,
)

Handler = Callable[..., Value]


def in_both(module: ModuleType, handlers: dict[str, Handler]) -> dict[object, Handler]:
    """Functions that one of our modules and NumPy have under the same names."""
    return {getattr(m, name): handlers[name] for name in handlers for m in (module, numpy)}


def dtype_of(tracer: Context, value: Value) -> str:
    if is_none(value):
        return tracer.numbers.weak(FLOAT).dtype
    if not isinstance(value, Host):
        raise TypeError(f"expected a dtype, but got {describe(value)}")
    known = tracer.known(value)
    return resolve_dtype(known.name if is_foreign_type(type(known)) else known).name


def elements_of(tracer: Context, value: Value) -> Elements:
    if isinstance(value, tuple):
        return from_numbers(tracer, value)
    if not has_axes(value):
        raise TypeError(f"expected an array, but got {describe(value)}")
    return value


def axes_of(tracer: Context, x: Elements, axis: Value) -> list[int]:
    if is_none(axis):
        return list(range(x.rank))
    given = [
        tracer.numbers.known_int(k, "an axis")
        for k in (axis if isinstance(axis, tuple) else [axis])
    ]
    return list(normalize_axis_tuple(given, x.rank))


def is_set(tracer: Context, flag: Value, what: str) -> bool:
    known = False if is_none(flag) else tracer.numbers.truth(flag).literal
    if known is None:
        raise TypeError(f"{what} must be written out as True or False")
    return bool(known)
