"""Reductions that leave NaN out. Where nothing else is left, they give NaN."""

from .. import _core
from .._base.callers import warn
from .._base.dtypes import resolve_dtype
from .._base.errstate import is_trapped
from .._base.public import shortcut
from .._base.typing import ArrayLike, Axes, DTypeLike
from .._core import ndarray
from .._interop.conversion import as_array, deliver
from . import reductions, ufuncs
from .composing import is_inexact

__all__ = [
    "nanargmax",
    "nanargmin",
    "nancumprod",
    "nancumsum",
    "nanmax",
    "nanmean",
    "nanmin",
    "nanprod",
    "nanstd",
    "nansum",
    "nanvar",
]


def warn_of_nan_slices(
    a: ArrayLike,
    axis: Axes,
    where: ArrayLike = True,
    message: str = "All-NaN slice encountered",
    too_few: float = 0,
) -> None:
    """Give NumPy's warning for a slice with too few numbers, if `errstate` asks for the search."""
    if is_trapped("invalid") and is_inexact(x := as_array(a)) and x.size:
        counts = reductions.sum(~ufuncs.isnan(x), axis, where=where)
        if (counts <= too_few).any():
            warn(message)


def _check_holds_nan(x: ndarray, dtype: DTypeLike, out: ndarray | None) -> None:
    for wanted in (dtype, getattr(out, "dtype", None)):
        if wanted is not None and is_inexact(x) and resolve_dtype(wanted).kind not in "fc":
            raise TypeError(f"the result for {x.dtype} may be NaN, so it cannot be {wanted}")


def _accumulate(
    op: _core.ufunc, a: ArrayLike, axis: int | None, dtype: DTypeLike, out: ndarray | None
) -> ndarray:
    x = as_array(a)
    totals = _core.accumulate_numbers(op, x, axis, reductions.dtype_for(op, x, dtype, out))
    return deliver(totals, out, "unsafe")


@shortcut(_core.reduce_where, ufuncs.add, "a", "axis", "keepdims", True, "dtype", None, None)
def nansum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> ndarray:
    """The sum, with NaN taken for 0."""
    return reductions.reduce(ufuncs.add, a, axis, dtype, out, keepdims, initial, where, True)


@shortcut(_core.reduce_where, ufuncs.multiply, "a", "axis", "keepdims", True, "dtype", None, None)
def nanprod(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> ndarray:
    """The product, with NaN taken for 1."""
    return reductions.reduce(ufuncs.multiply, a, axis, dtype, out, keepdims, initial, where, True)


def nancumsum(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: ndarray | None = None
) -> ndarray:
    """Running sums, with NaN taken for 0."""
    return _accumulate(ufuncs.add, a, axis, dtype, out)


def nancumprod(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: ndarray | None = None
) -> ndarray:
    """Running products, with NaN taken for 1."""
    return _accumulate(ufuncs.multiply, a, axis, dtype, out)


def nanmin(
    a: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> ndarray:
    """The least element that is not NaN."""
    if initial is None:
        warn_of_nan_slices(a, axis)
    return reductions.reduce(ufuncs.fmin, a, axis, None, out, keepdims, initial, where)


def nanmax(
    a: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> ndarray:
    """The greatest element that is not NaN."""
    if initial is None:
        warn_of_nan_slices(a, axis)
    return reductions.reduce(ufuncs.fmax, a, axis, None, out, keepdims, initial, where)


def nanargmin(
    a: ArrayLike, axis: int | None = None, out: ndarray | None = None, *, keepdims: bool = False
) -> ndarray:
    """The place of the least element that is not NaN. Waits, to raise if there is none."""
    return reductions.deliver_places(_core.find_number(as_array(a), axis, keepdims, False), out)


def nanargmax(
    a: ArrayLike, axis: int | None = None, out: ndarray | None = None, *, keepdims: bool = False
) -> ndarray:
    """The place of the greatest element that is not NaN. Waits, to raise if there is none."""
    return reductions.deliver_places(_core.find_number(as_array(a), axis, keepdims, True), out)


def nanmean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> ndarray:
    """The mean of the elements that are not NaN."""
    x = as_array(a)
    warn_of_nan_slices(x, axis, where, "Mean of empty slice")
    _check_holds_nan(x, dtype, out)
    return reductions.mean_of(x, axis, dtype, out, keepdims, where, skips_nan=True)


def nanvar(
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
    """The variance of the elements that are not NaN; NaN if they are no more than `ddof`."""
    x = as_array(a)
    _check_holds_nan(x, dtype, out)
    correction = reductions.one_correction(ddof, correction)
    warn_of_nan_slices(x, axis, where, "Degrees of freedom <= 0 for slice.", correction)
    variance = reductions.variance_of(
        x, axis, dtype, keepdims, correction, where, mean, is_root=False, skips_nan=True
    )
    return deliver(variance, out, "unsafe")


def nanstd(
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
    """The square root of `nanvar`."""
    reductions.check_holds_roots(out)
    variance = nanvar(
        a, axis, dtype, out, ddof, keepdims, where=where, mean=mean, correction=correction
    )
    return ufuncs.sqrt(variance, out=out)
