"""Reductions and running totals.

`axis` is None for all axes, one axis or a tuple. A reduction to no axes gives a scalar.
Sums are blocked along every axis, so they neither drift nor depend on the thread count.
"""

import math
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from .. import _core
from .._base.callers import warn
from .._base.dtypes import resolve_dtype
from .._base.public import shortcut
from .._base.typing import ArrayLike, Axes, DTypeLike
from .._core import ndarray, ufunc
from .._interop.conversion import as_array, deliver, only_out
from . import ufuncs

__all__ = [
    "all",
    "amax",
    "amin",
    "any",
    "argmax",
    "argmin",
    "count_nonzero",
    "cumprod",
    "cumsum",
    "cumulative_prod",
    "cumulative_sum",
    "max",
    "mean",
    "min",
    "prod",
    "std",
    "sum",
    "var",
]

# The ufuncs that the engine reduces with.
FOLDS = {
    *(ufuncs.add, ufuncs.multiply, ufuncs.logaddexp),
    *(ufuncs.minimum, ufuncs.maximum, ufuncs.fmin, ufuncs.fmax),
    *(ufuncs.logical_and, ufuncs.logical_or, ufuncs.logical_xor),
    *(ufuncs.bitwise_and, ufuncs.bitwise_or, ufuncs.bitwise_xor),
}

_LOGICAL = (ufuncs.logical_and, ufuncs.logical_or, ufuncs.logical_xor)

IDENTITIES: dict[ufunc, float] = {
    ufuncs.add: 0,
    ufuncs.multiply: 1,
    ufuncs.logaddexp: -math.inf,
    ufuncs.logaddexp2: -math.inf,
    ufuncs.hypot: 0,
    ufuncs.gcd: 0,
    ufuncs.logical_and: True,
    ufuncs.logical_or: False,
    ufuncs.logical_xor: False,
    ufuncs.bitwise_and: -1,
    ufuncs.bitwise_or: 0,
    ufuncs.bitwise_xor: 0,
}


def as_mask(where: ArrayLike, x: ndarray) -> ndarray:
    mask = as_array(where, x)
    if not hasattr(where, "dtype"):  # NumPy takes the truth of Python's numbers
        mask = mask.astype(bool, copy=False)
    if mask.dtype.kind != "b":
        raise TypeError(f"where must be of bools, not of {mask.dtype}")
    if mask._is_placeless:
        mask = _core.to_device(mask, x.queue)
    return _core.broadcast_to(mask, x.shape)


def given_mask(where: ArrayLike, x: ndarray) -> ndarray | None:
    return None if where is True else as_mask(where, x)


def dtype_for(op: ufunc, x: ndarray, dtype: DTypeLike, out: Any) -> DTypeLike:
    """As in NumPy, a fold into `out` works in the dtype that it and `x` promote to."""
    if dtype is not None or out is None or type(out := only_out(out)) is not ndarray:
        return dtype
    return bool if op in _LOGICAL else _core.result_type([x, out])


def reduce(
    op: ufunc,
    x: ArrayLike,
    /,
    axis: Axes = 0,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
    skips_nan: bool = False,
) -> ndarray:
    """Fold `x` with the ufunc along the axes, from `initial`, over the elements in `where`."""
    x = as_array(x)
    dtype = dtype_for(op, x, dtype, out)
    if initial is None and where is True and not skips_nan:
        result = _core.reduce(op, x, axis, keepdims, dtype)
    else:
        start, mask = None if initial is None else as_array(initial, x), given_mask(where, x)
        result = _core.reduce_where(op, x, axis, keepdims, skips_nan, dtype, mask, start)
    return result if out is None else deliver(result, out, "unsafe")


@shortcut(_core.reduce, ufuncs.add, "a", "axis", "keepdims", "dtype")
def sum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> ndarray:
    """The sum. Bools and small integers are summed in 64 bits."""
    return reduce(ufuncs.add, a, axis, dtype, out, keepdims, initial, where)


@shortcut(_core.reduce, ufuncs.multiply, "a", "axis", "keepdims", "dtype")
def prod(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> ndarray:
    """The product. Bools and small integers are multiplied in 64 bits."""
    return reduce(ufuncs.multiply, a, axis, dtype, out, keepdims, initial, where)


@shortcut(_core.reduce, ufuncs.minimum, "a", "axis", "keepdims", None)
def min(
    a: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> ndarray:
    """The least element, or NaN if there is one."""
    return reduce(ufuncs.minimum, a, axis, None, out, keepdims, initial, where)


@shortcut(_core.reduce, ufuncs.maximum, "a", "axis", "keepdims", None)
def max(
    a: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> ndarray:
    """The greatest element, or NaN if there is one."""
    return reduce(ufuncs.maximum, a, axis, None, out, keepdims, initial, where)


amin, amax = min, max


@shortcut(_core.reduce, ufuncs.logical_and, "a", "axis", "keepdims", bool)
def all(
    a: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> ndarray:
    """Whether no element is zero."""
    return reduce(ufuncs.logical_and, a, axis, bool, out, keepdims, None, where)


@shortcut(_core.reduce, ufuncs.logical_or, "a", "axis", "keepdims", bool)
def any(
    a: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> ndarray:
    """Whether some element is not zero."""
    return reduce(ufuncs.logical_or, a, axis, bool, out, keepdims, None, where)


@shortcut(_core.count_nonzero, "a", "axis", "keepdims")
def count_nonzero(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> ndarray:
    """The number of elements that are not zero."""
    return _core.count_nonzero(as_array(a), axis, keepdims)


def deliver_places(places: ndarray, out: ndarray | None) -> ndarray:
    """NumPy writes places to any `out` whose dtype an index can hold, even if they wrap there."""
    if type(out) is ndarray and not _core.can_cast(out.dtype, "int64", "safe"):
        raise TypeError(f"out must hold integers that fit int64, not {out.dtype}")
    return deliver(places, out, "unsafe")


@shortcut(_core.argmin, "a", "axis", "keepdims")
def argmin(
    a: ArrayLike,
    axis: int | None = None,
    out: ndarray | None = None,
    *,
    keepdims: bool = False,
) -> ndarray:
    """The place of the first least element, or of the first NaN."""
    return deliver_places(_core.argmin(as_array(a), axis, keepdims), out)


@shortcut(_core.argmax, "a", "axis", "keepdims")
def argmax(
    a: ArrayLike,
    axis: int | None = None,
    out: ndarray | None = None,
    *,
    keepdims: bool = False,
) -> ndarray:
    """The place of the first greatest element, or of the first NaN."""
    return deliver_places(_core.argmax(as_array(a), axis, keepdims), out)


def _count(x: ndarray, axis: Any) -> int:
    """The number of elements that go into each result."""
    if axis is None or x.ndim == 0:
        return x.size
    return math.prod(x.shape[k] for k in normalize_axis_tuple(axis, x.ndim))


@shortcut(_core.mean, "a", "axis", "keepdims", "dtype")
def mean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> ndarray:
    """The arithmetic mean."""
    return mean_of(as_array(a), axis, dtype, out, keepdims, where, skips_nan=False)


def mean_of(
    x: ndarray,
    axis: Axes,
    dtype: DTypeLike,
    out: ndarray | None,
    keepdims: bool,
    where: ArrayLike,
    skips_nan: bool,
) -> ndarray:
    if x.size == 0 and _count(x, axis) == 0:
        warn("Mean of empty slice")
    if out is not None and x.dtype.kind in "fc":
        dtype = dtype_for(ufuncs.add, x, dtype, out)
    if where is True and not skips_nan:
        return deliver(_core.mean(x, axis, keepdims, dtype), out, "unsafe")
    result = _core.mean_where(x, axis, keepdims, skips_nan, dtype, given_mask(where, x))
    return deliver(result, out, "unsafe")


def _integer_variance(
    x: ndarray,
    axis: Axes,
    dtype: DTypeLike,
    keepdims: bool,
    correction: float,
    where: ArrayLike,
    center: ArrayLike,
    is_root: bool,
) -> ndarray:
    """As in NumPy, the mean, the sum of squares and the quotient are each cut to the dtype."""
    if center is None:
        center = mean(x, axis, dtype, keepdims=True, where=where)
    total = sum(abs(x - center) ** 2, axis, dtype, keepdims=keepdims, where=where)
    freedom = ufuncs.maximum(sum(as_mask(where, x), axis, keepdims=keepdims) - correction, 0)
    variance = _core.astype(total / freedom, dtype)
    return _core.astype(ufuncs.sqrt(variance), dtype) if is_root else variance


def variance_of(
    x: ArrayLike,
    axis: Axes,
    dtype: DTypeLike,
    keepdims: bool,
    correction: float,
    where: ArrayLike,
    center: ArrayLike,
    is_root: bool,
    skips_nan: bool = False,
) -> ndarray:
    x = as_array(x)
    if (x.size == 0 or correction > 0) and correction >= _count(x, axis):
        warn("Degrees of freedom <= 0 for slice")
    if dtype is not None and resolve_dtype(dtype).kind in "biu":
        return _integer_variance(x, axis, dtype, keepdims, correction, where, center, is_root)
    if dtype is not None and x.dtype.kind != "c":
        x = _core.astype(x, dtype)
    if where is True and center is None and not skips_nan:
        return _core.variance(x, axis, keepdims, correction, is_root)
    mask, center = given_mask(where, x), None if center is None else as_array(center, x)
    return _core.variance_where(x, axis, keepdims, skips_nan, correction, is_root, mask, center)


def one_correction(ddof: float, correction: float | None) -> float:
    if correction is not None and ddof != 0:
        raise ValueError("ddof and correction are two names for one thing; give only one")
    return ddof if correction is None else correction


@shortcut(_core.variance, "a", "axis", "keepdims", 0, False)
def var(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike = None,
    correction: float | None = None,
) -> ndarray:
    """The variance, whose divisor is the number of elements less `ddof` or `correction`.

    `mean`, if it is known already, has the shape that `keepdims` gives.
    """
    result = variance_of(
        a, axis, dtype, keepdims, one_correction(ddof, correction), where, mean, is_root=False
    )
    return deliver(result, out, "unsafe")


def check_holds_roots(out: ndarray | None) -> None:
    if type(out) is ndarray and out.dtype.kind not in "fc":
        raise TypeError(f"out must hold floats for a standard deviation, not {out.dtype}")


@shortcut(_core.variance, "a", "axis", "keepdims", 0, True)
def std(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike = None,
    correction: float | None = None,
) -> ndarray:
    """The standard deviation: the square root of `var`."""
    check_holds_roots(out)
    result = variance_of(
        a, axis, dtype, keepdims, one_correction(ddof, correction), where, mean, is_root=True
    )
    return deliver(result, out, "unsafe")


def accumulate(
    op: ufunc,
    x: ArrayLike,
    /,
    axis: int | None = 0,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    *,
    include_initial: bool = False,
) -> ndarray:
    """The running fold of `x` with the ufunc along an axis, or with None over all the elements."""
    x = as_array(x)
    dtype = dtype_for(op, x, dtype, out)
    return deliver(_core.accumulate(op, x, axis, include_initial, dtype), out, "unsafe")


@shortcut(_core.accumulate, ufuncs.add, "a", "axis", False, "dtype")
def cumsum(
    a: ArrayLike,
    axis: int | None = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
) -> ndarray:
    """Running sums along an axis, or with None over the flattened array."""
    return accumulate(ufuncs.add, a, axis, dtype, out)


@shortcut(_core.accumulate, ufuncs.multiply, "a", "axis", False, "dtype")
def cumprod(
    a: ArrayLike,
    axis: int | None = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
) -> ndarray:
    """Running products along an axis, or with None over the flattened array."""
    return accumulate(ufuncs.multiply, a, axis, dtype, out)


def needing_axis(x: ArrayLike, axis: int | None) -> ndarray:
    array = as_array(x)
    if axis is None and array.ndim > 1:
        raise ValueError(f"a running total of a {array.ndim}-d array needs an axis")
    return array


def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    include_initial: bool = False,
) -> ndarray:
    """Running sums along an axis; with `include_initial` they start from 0."""
    x = needing_axis(x, axis)
    return accumulate(ufuncs.add, x, axis, dtype, out, include_initial=include_initial)


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    include_initial: bool = False,
) -> ndarray:
    """Running products along an axis; with `include_initial` they start from 1."""
    x = needing_axis(x, axis)
    return accumulate(ufuncs.multiply, x, axis, dtype, out, include_initial=include_initial)
