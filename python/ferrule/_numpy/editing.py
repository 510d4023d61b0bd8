"""Adding and dropping elements, and turning arrays round."""

import operator
from collections.abc import Sequence
from typing import Any

from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .. import _core
from .._base.typing import ArrayLike, Axes
from .._core import ndarray
from .._interop.conversion import as_array, as_index, asarray
from .composing import along, as_elements_of, beside, choose_where, filled, order_kept
from .creation import arange, empty, ones
from .joining import concat
from .manipulation import flip, moveaxis, swapaxes

__all__ = ["delete", "fliplr", "flipud", "insert", "rollaxis", "rot90", "trim_zeros"]


def _with_axis(arr: ArrayLike, axis: int | None) -> tuple[ndarray, int]:
    x = as_array(arr)
    return (x.reshape(-1), 0) if axis is None else (x, normalize_axis_index(axis, x.ndim))


def _with_extent(x: ndarray, axis: int, extent: int) -> tuple[int, ...]:
    return (*x.shape[:axis], extent, *x.shape[axis + 1 :])


def _as_places(obj: ArrayLike, x: ndarray) -> ndarray:
    return obj if type(obj) is ndarray else as_index(obj, x)


def _run_of(obj: Any, extent: int) -> range | None:
    """The places that `obj` selects, if it is an integer or a slice with no gaps."""
    if isinstance(obj, slice):
        places = range(extent)[obj]
        return places if places.step == 1 else None
    if type(obj) is not int:
        return None
    if not -extent <= obj < extent:
        raise IndexError(f"delete: index {obj} is out of range for an axis of {extent}")
    return range(obj % extent, obj % extent + 1)


def delete(arr: ArrayLike, obj: Any, axis: int | None = None) -> ndarray:
    """A copy without the places along an axis that `obj` selects: integers, a slice or a mask."""
    x, axis = _with_axis(arr, axis)
    extent = x.shape[axis]
    if (run := _run_of(obj, extent)) is not None:
        before, after = slice(run.start), slice(run.start + len(run), None)
        rest = concat([x[along(axis, before)], x[along(axis, after)]], axis)
        return asarray(rest, order=order_kept(x))
    if not isinstance(obj, slice):
        obj = _as_places(obj, x)
        if obj.dtype.kind == "b" and obj.shape != (extent,):
            raise ValueError(f"delete: got a mask of shape {obj.shape} for an axis of {extent}")
    is_kept = ones(extent, bool, **beside(x))
    is_kept[obj] = False
    return x[along(axis, is_kept)]


def _insert_run(x: ndarray, place: int, values: ndarray, axis: int) -> ndarray:
    extent = x.shape[axis]
    if not -extent <= place <= extent:
        raise IndexError(f"insert: index {place} is out of range for an axis of {extent}")
    middle = filled(x, _with_extent(x, axis, values.shape[axis]), None, x.dtype)
    middle[...] = values
    pieces = [x[along(axis, slice(place))], middle, x[along(axis, slice(place, None))]]
    return asarray(_core.concat(pieces, axis), order=order_kept(x))


def _insert_scattered(x: ndarray, places: ndarray, values: ndarray, axis: int) -> ndarray:
    extent, count = x.shape[axis], len(places)
    places = places.astype("int64", casting="same_kind")
    places = choose_where(places < 0, places + extent, places)
    # Each new element moves on by the number of those that go in before it.
    places[places.argsort(stable=True)] += arange(count, **beside(x))
    is_old = ones(extent + count, bool, **beside(x))
    is_old[places] = False
    result = empty(_with_extent(x, axis, extent + count), x.dtype, order_kept(x), **beside(x))
    result[along(axis, places)] = values
    result[along(axis, is_old)] = x
    return result


def insert(arr: ArrayLike, obj: Any, values: ArrayLike, axis: int | None = None) -> ndarray:
    """A copy with `values` put in before the places along an axis that `obj` selects."""
    x, axis = _with_axis(arr, axis)
    new = as_elements_of(values, x)
    if isinstance(obj, slice):
        places = arange(*obj.indices(x.shape[axis]), **beside(x))
    else:
        places = _as_places(obj, x)
    if places.ndim > 1 or (places.ndim == 0 and places.dtype.kind == "b"):
        raise ValueError(f"insert: expected an index or a vector of them, not {places!r}")
    if places.dtype.kind == "b":
        (places,) = places.nonzero()
    if places.size != 1:
        return _insert_scattered(x, places, new, axis)
    new = new[(None,) * (x.ndim - new.ndim)]
    if places.ndim == 0:  # as in x[..., place, ...] = values, where the axis is dropped
        new = moveaxis(new, 0, axis)
    return _insert_run(x, operator.index(places.item()), new, axis)


def trim_zeros(filt: ArrayLike, trim: str = "fb", axis: Axes = None) -> Any:
    """`filt` without the slices of zeros at the front ("f") or back ("b") of these axes, or all."""
    x, trim = as_array(filt), trim.lower()
    if trim not in ("f", "b", "fb", "bf"):
        raise ValueError(f"trim_zeros: trim must be 'f', 'b' or 'fb', not {trim!r}")
    axes: Any = range(x.ndim) if axis is None else axis
    key = [slice(None)] * x.ndim
    for k in normalize_axis_tuple(axes, x.ndim):
        is_used = x.any(tuple(other for other in range(x.ndim) if other != k))
        if not is_used.any():
            key[k] = slice(0)
            continue
        start = int(is_used.argmax()) if "f" in trim else 0
        dropped = int(is_used[::-1].argmax()) if "b" in trim else 0
        key[k] = slice(start, x.shape[k] - dropped)
    return filt[key[0]] if x.ndim == 1 and isinstance(filt, Sequence) else x[tuple(key)]


def flipud(m: ArrayLike) -> ndarray:
    """A view with the rows in reverse order."""
    x = as_array(m)
    if x.ndim < 1:
        raise ValueError("flipud: needs at least one axis")
    return x[::-1]


def fliplr(m: ArrayLike) -> ndarray:
    """A view with the columns in reverse order."""
    x = as_array(m)
    if x.ndim < 2:
        raise ValueError("fliplr: needs at least two axes")
    return x[:, ::-1]


def rot90(m: ArrayLike, k: int = 1, axes: Sequence[int] = (0, 1)) -> ndarray:
    """A view after `k` quarter turns, from the first of the two axes towards the second."""
    x = as_array(m)
    if len(axes) != 2 or not all(-x.ndim <= axis < x.ndim for axis in axes):
        raise ValueError(f"rot90: {tuple(axes)} is not a pair of the {x.ndim} axes")
    first, second = normalize_axis_tuple(tuple(axes), x.ndim)
    for _ in range(k % 4):
        x = swapaxes(flip(x, second), first, second)
    return x[...]


def rollaxis(a: ArrayLike, axis: int, start: int = 0) -> ndarray:
    """A view with an axis moved to lie before the one now at `start`."""
    x = as_array(a)
    axis = normalize_axis_index(axis, x.ndim)
    if start != x.ndim:
        start = normalize_axis_index(start, x.ndim, "start")
    return moveaxis(x, axis, start - (axis < start))
