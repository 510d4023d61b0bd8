"""Sorting, partitioning and searching. Every sort is stable, and NaN comes after every number."""

import operator
from typing import Any, Literal

from .. import _core
from .._array.host import asnumpy
from .._base.public import shortcut
from .._base.typing import ArrayLike
from .._core import ndarray
from .._interop.conversion import as_array, as_arrays, as_placed_arrays, deliver
from .composing import as_dtype, filled

__all__ = [
    "argpartition",
    "argsort",
    "lexsort",
    "partition",
    "searchsorted",
    "sort",
    "sort_complex",
]


def _check_options(kind: str | None, order: object, stable: bool | None) -> None:
    if order is not None:
        raise ValueError("there are no fields to sort by, so order must be None")
    if kind is not None and str(kind)[:1].lower() not in ("q", "m", "h", "s"):  # as NumPy reads it
        raise ValueError(f"there is no kind of sort called {kind!r}")
    if kind is not None and stable is not None:
        raise ValueError("give kind or stable, but not both")


@shortcut(_core.sort, "a", "axis", "descending")
def sort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = None,
) -> ndarray:
    """A copy that is sorted along an axis, or with None flattened and sorted."""
    _check_options(kind, order, stable)
    return _core.sort(as_array(a), axis, descending)


@shortcut(_core.argsort, "a", "axis", "descending")
def argsort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = None,
) -> ndarray:
    """The indices that would sort `a` along an axis."""
    _check_options(kind, order, stable)
    return _core.argsort(as_array(a), axis, descending)


@shortcut(_core.searchsorted, "a", "v", "side", "sorter")
def searchsorted(
    a: ArrayLike,
    v: ArrayLike,
    side: Literal["left", "right"] = "left",
    sorter: ArrayLike = None,
) -> ndarray:
    """Where each of `v` would go in the ascending row `a`: before its equals, or after."""
    if side not in ("left", "right"):
        raise ValueError(f"searchsorted: side must be 'left' or 'right', not {side!r}")
    side = "right" if side == "right" else "left"  # the extension takes no subclass of str
    if sorter is None:
        row, sought = as_arrays(a, v)
        return _core.searchsorted(row, sought, side, None)
    row, sought, order = as_arrays(a, v, sorter)
    return _core.searchsorted(row, sought, side, order)


def _partition(
    a: ArrayLike, kth: Any, axis: int | None, kind: str, order: None, gives_positions: bool
) -> ndarray:
    if kind != "introselect" or order is not None:
        raise ValueError("partition: the only kind is 'introselect', and there are no fields")
    x = as_array(a)
    if type(kth) is int:
        return _core.partial_sort(x, axis, kth, gives_positions)
    chosen = asnumpy(kth)
    if chosen.dtype.kind == "b" or chosen.ndim > 1:
        raise ValueError("partition: kth must be an integer, or a row of them")
    places = sorted({operator.index(place) for place in chosen.flat})
    if len(places) <= _core.MAX_RANK:
        return _core.partial_sort(x, axis, places, gives_positions)
    _core.partial_sort(x, axis, (places[0], places[-1]), False)  # only to check their range
    return _core.partial_sort(x, axis, (), gives_positions)


def partition(
    a: ArrayLike, kth: Any, axis: int | None = -1, kind: str = "introselect", order: None = None
) -> ndarray:
    """A copy whose elements at `kth` are as in a sort, with none greater before or less after."""
    return _partition(a, kth, axis, kind, order, gives_positions=False)


def argpartition(
    a: ArrayLike, kth: Any, axis: int | None = -1, kind: str = "introselect", order: None = None
) -> ndarray:
    """The indices that would partition `a` along an axis."""
    return _partition(a, kth, axis, kind, order, gives_positions=True)


def partition_in_place(
    a: ndarray, kth: Any, axis: int = -1, kind: str = "introselect", order: None = None
) -> None:
    """Partition in place along an axis."""
    deliver(partition(a, kth, operator.index(axis), kind, order), a)


def lexsort(keys: ArrayLike, axis: int = -1) -> ndarray:
    """The indices of a stable sort by the last key, with ties broken by those before it."""
    rows = as_placed_arrays(*keys)
    if not rows:
        raise TypeError("lexsort: needs at least one key")
    if any(row.shape != rows[0].shape for row in rows):
        raise ValueError("lexsort: the keys must have one shape")
    if rows[0].ndim == 0:
        return filled(rows[0], (), 0, "int64")[()]
    order = _core.argsort(rows[0], operator.index(axis), False)
    for row in rows[1:]:
        ranked = _core.argsort(_core.take_along_axis(row, order, axis), axis, False)
        order = _core.take_along_axis(order, ranked, axis)
    return order


def sort_complex(a: ArrayLike) -> ndarray:
    """A sort along the last axis, by real and then imaginary part, as complex numbers."""
    x = _core.sort(as_array(a), -1, False)
    if x.dtype.kind == "c":
        return x
    is_small = x.dtype.kind in "iu" and x.itemsize <= 2
    return as_dtype(
        x, "complex64" if is_small else f"complex{16 * x.device.default_float.itemsize}"
    )
