"""The members of `x.flat` that the extension leaves to Python."""

import operator
from types import EllipsisType
from typing import Any

from .. import _core
from .._base.public import add_attributes, add_methods, shortcut
from .._base.typing import ArrayLike, HostArray
from .._core import flatiter, ndarray
from .._interop.conversion import as_index
from .._interop.fallback import HostCall
from .composing import as_elements_of


def coords(flat: flatiter) -> tuple[int, ...]:
    """The coordinates of the next element."""
    if flat.index < len(flat):
        return flat._coordinates_of(flat.index)
    shape = flat.base.shape  # past the end, the first axis goes on counting
    return (shape[0] if flat.index else 0, *[0] * len(shape[1:])) if shape else ()


def copy(flat: flatiter) -> ndarray:
    """The row as a new array."""
    return flat.base.flatten()


def _to_numpy(flat: flatiter, dtype: Any = None, copy: bool | None = None) -> HostArray:
    return flat.copy().__array__(dtype)


def _for_numpy(flat: flatiter, call: HostCall) -> Any:
    return call.for_numpy(flat.base).flat


def _checked(flat: flatiter, key: Any) -> Any:
    """Of the keys that an array takes, only these mean the same here."""
    if type(key) in (slice, EllipsisType):
        return key
    places = key if type(key) is ndarray or key is None else as_index(key, flat.base)
    if places is None or type(key) is tuple or (places.dtype == bool and places.ndim != 1):
        raise IndexError("a flat index is an integer, a slice, or a row of integers or bools")
    return places


@shortcut(flatiter._read_plain, "flat", "key")
def _read(flat: flatiter, key: Any) -> ndarray:
    return flat.base.reshape(-1)[_checked(flat, key)].copy()


def _write(flat: flatiter, key: Any, value: ArrayLike) -> None:
    values = as_elements_of(value, flat.base)
    if type(key) is int:
        flat.base[flat._coordinates_of(key)] = values
    else:
        _core.assign_flat(flat.base, _checked(flat, key), values)


def _comparison(name: str) -> Any:
    return lambda flat, other: getattr(operator, name)(flat.copy(), other)


_COMPARISONS = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__")

add_methods(flatiter, __getitem__=_read, __setitem__=_write)
add_methods(flatiter, **{name: _comparison(name) for name in _COMPARISONS})
add_attributes(
    flatiter,
    {"coords": property(coords), "copy": copy, "__array__": _to_numpy, "_for_numpy": _for_numpy},
)
