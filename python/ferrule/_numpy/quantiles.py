"""Medians, quantiles and percentiles. Only the elements that decide them are put in order."""

from typing import Any

import numpy

from .. import _core
from .._base.callers import warn
from .._base.public import shortcut
from .._base.typing import ArrayLike, Axes
from .._core import ndarray
from .._interop.conversion import as_array, asarray, deliver
from .nan_reductions import warn_of_nan_slices
from .statistics import weights_along

__all__ = ["median", "nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile"]

# In the order of ferrule/statistics.h.
_METHODS = """linear lower higher nearest midpoint inverted_cdf averaged_inverted_cdf
    closest_observation interpolated_inverted_cdf hazen weibull median_unbiased
    normal_unbiased""".split()


def _fractions(q: Any, x: ndarray) -> ndarray | float:
    """They are read at the call, so they stay on the host unless they come from a device."""
    if type(q) in (ndarray, int, float):
        return q  # type: ignore[no-any-return]
    if x.device.backend == "native":
        return as_array(q, x)
    return asarray(numpy.asarray(q), device="native", copy=True)


def _quantiles(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes,
    method: str,
    keepdims: bool,
    weights: ArrayLike,
    whole: int,
    skips_nan: bool,
) -> ndarray:
    x = as_array(a)
    if method not in _METHODS:
        raise ValueError(f"the method must be one of {', '.join(_METHODS)}, not {method!r}")
    given = None if weights is None else weights_along(x, weights, axis)
    number = _METHODS.index(method)
    return _core.quantile(x, _fractions(q, x), axis, keepdims, skips_nan, number, given, whole > 1)


def _fill(result: ndarray, out: ndarray | None) -> ndarray:
    """NumPy's quantiles, unlike its reductions, spread over an `out` that is larger."""
    return deliver(_core.broadcast_to(result, out.shape) if type(out) is ndarray else result, out)


@shortcut(_core.quantile, "a", "q", "axis", "keepdims", False, 0, None, False)
def quantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike = None,
) -> ndarray:
    """The values below which the fractions `q` of the elements lie. The axes of `q` come first.

    `method` is any of NumPy's 13. `a` is left as it is, even with `overwrite_input`.
    """
    return _fill(_quantiles(a, q, axis, method, keepdims, weights, 1, skips_nan=False), out)


@shortcut(_core.quantile, "a", "q", "axis", "keepdims", False, 0, None, True)
def percentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike = None,
) -> ndarray:
    """`quantile`, with `q` in hundredths."""
    return _fill(_quantiles(a, q, axis, method, keepdims, weights, 100, skips_nan=False), out)


def nanquantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike = None,
) -> ndarray:
    """`quantile`, of the elements that are not NaN."""
    warn_of_nan_slices(a, axis)
    return _fill(_quantiles(a, q, axis, method, keepdims, weights, 1, skips_nan=True), out)


def nanpercentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike = None,
) -> ndarray:
    """`percentile`, of the elements that are not NaN."""
    warn_of_nan_slices(a, axis)
    return _fill(_quantiles(a, q, axis, method, keepdims, weights, 100, skips_nan=True), out)


def _median(a: ArrayLike, axis: Axes, keepdims: bool, skips_nan: bool) -> ndarray:
    x = as_array(a)
    result = _core.median(x, axis, keepdims, skips_nan)
    if x.size == 0 and result.size:
        warn("Mean of empty slice")
    return result


@shortcut(_core.median, "a", "axis", "keepdims", False)
def median(
    a: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> ndarray:
    """The middle element, or the mean of the two. `a` is left as it is."""
    return deliver(_median(a, axis, keepdims, skips_nan=False), out, "unsafe")


def nanmedian(
    a: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> ndarray:
    """`median`, of the elements that are not NaN."""
    warn_of_nan_slices(a, axis)
    return deliver(_median(a, axis, keepdims, skips_nan=True), out, "unsafe")
