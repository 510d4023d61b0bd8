"""Elementwise functions that are not ufuncs in NumPy, and sums of exponentials."""

import math
from collections.abc import Sequence
from typing import Any

import numpy

from .. import _core
from .._base.public import shortcut
from .._base.typing import ArrayLike, Axes, DTypeLike
from .._core import ndarray
from .._interop.conversion import as_array, deliver
from . import reductions, ufuncs
from .composing import (
    as_dtype,
    as_target,
    as_value,
    choose_where,
    inexact,
    is_inexact,
    promoted,
)
from .type_rules import finfo

__all__ = [
    "angle",
    "around",
    "clip",
    "cumlogsumexp",
    "fix",
    "i0",
    "imag",
    "logsumexp",
    "nan_to_num",
    "real",
    "real_if_close",
    "reduce_hypot",
    "round",
    "sinc",
]

# I0 is its power series up to this argument, and its asymptotic series beyond. The coefficients are
# for (x / bound) ** 2 and for bound / x, and there are enough for double precision.
_I0_BOUND = 20
_I0_NEAR = [(_I0_BOUND / 2) ** (2 * k) / math.factorial(k) ** 2 for k in range(36)]
_I0_FAR = [math.comb(2 * k, k) ** 2 * math.factorial(k) / (32 * _I0_BOUND) ** k for k in range(22)]


def clip(
    a: ArrayLike,
    min: ArrayLike = None,
    max: ArrayLike = None,
    out: ndarray | None = None,
    *,
    a_min: ArrayLike = None,
    a_max: ArrayLike = None,
    **keywords: Any,
) -> ndarray:
    """`a` held within the bounds, either of which may be None. NaN stays NaN.

    It takes a ufunc's keywords.
    """
    if (min is not None and a_min is not None) or (max is not None and a_max is not None):
        raise ValueError("clip: got one bound under both of its names")
    low, high = a_min if min is None else min, a_max if max is None else max
    a = as_array(a)
    if a.dtype.kind in "iu":  # a bound that is beyond every integer dtype holds nothing back
        low = None if type(low) is int and low < -(2**63) else low
        high = None if type(high) is int and high >= 2**64 else high
    held = _core.clip(a, low, high)
    return ufuncs.maximum(held, held, out=out, **keywords) if keywords else deliver(held, out)


@shortcut(_core.round, "a", "decimals")
def round(a: ArrayLike, decimals: int = 0, out: ndarray | None = None) -> ndarray:
    """Round to `decimals` places, which may be negative. Ties go to even."""
    return deliver(_core.round(as_array(a), decimals), out)


around = round


def real(val: ArrayLike) -> ndarray:
    """A view of the real parts."""
    return as_array(val).real


def imag(val: ArrayLike) -> ndarray:
    """A view of the imaginary parts; read-only zeros for a real array."""
    return as_array(val).imag


def angle(z: ArrayLike, deg: bool = False) -> ndarray:
    """The angles of complex numbers from the positive real axis, in radians or degrees."""
    z = as_array(z)
    turn = ufuncs.atan2(z.imag, z.real) if z.dtype.kind == "c" else ufuncs.atan2(0, z)
    return turn * (180 / math.pi) if deg else turn


def fix(x: ArrayLike, out: ndarray | None = None) -> ndarray:
    """Round towards zero."""
    return ufuncs.trunc(x, out=out)


def sinc(x: ArrayLike) -> ndarray:
    """sin(pi x) / (pi x), which is 1 at 0."""
    turn = as_array(x) * math.pi
    turn = choose_where(turn, turn, float(finfo(turn).eps))
    return ufuncs.sin(turn) / turn


def _series(coefficients: Sequence[float], x: ndarray) -> ndarray:
    total = x * coefficients[-1]
    for coefficient in coefficients[-2:0:-1]:
        total = (total + coefficient) * x
    return total + coefficients[0]


def i0(x: ArrayLike) -> ndarray:
    """The modified Bessel function of the first kind and order 0."""
    x = inexact(as_array(x))
    if x.dtype.kind == "c":
        raise TypeError(f"i0: not defined for {x.dtype}")
    size = abs(as_dtype(x, "float32") if x.itemsize == 2 else x)
    small, large = ufuncs.minimum(size, _I0_BOUND), ufuncs.maximum(size, _I0_BOUND)
    near = _series(_I0_NEAR, ufuncs.square(small / _I0_BOUND))
    growth = ufuncs.exp(large) / ufuncs.sqrt(2 * math.pi * large)
    far = growth * _series(_I0_FAR, _I0_BOUND / large)
    return as_dtype(choose_where(size <= _I0_BOUND, near, far), x.dtype)


def nan_to_num(
    x: ArrayLike,
    copy: bool | None = True,
    nan: ArrayLike = 0.0,
    posinf: ArrayLike = None,
    neginf: ArrayLike = None,
) -> ndarray:
    """Replace NaN, and the infinities: by default with the extreme finite numbers.

    With `copy=False` this changes `x` itself.
    """
    is_in_place = not copy and isinstance(x, numpy.ndarray)
    x = as_target(x, "nan_to_num") if is_in_place else as_array(x)
    if copy or x._is_value:
        x = x[...].copy("K")
    if is_inexact(x):
        greatest = float(finfo(x).max)
        for parts in (x.real, x.imag) if x.dtype.kind == "c" else (x,):
            mended = choose_where(ufuncs.isnan(parts), nan, parts)
            mended = choose_where(parts == math.inf, greatest if posinf is None else posinf, mended)
            mended = choose_where(
                parts == -math.inf, -greatest if neginf is None else neginf, mended
            )
            deliver(mended, parts)
    return as_value(x)


def real_if_close(a: ArrayLike, tol: float = 100) -> ndarray:
    """The real parts if every imaginary one is below `tol`: in epsilons, if that is above 1."""
    z = as_array(a)
    if z.dtype.kind != "c":
        return z
    limit = tol * float(finfo(z).eps) if tol > 1 else tol
    return z.real if (abs(z.imag) < limit).all() else z


@shortcut(_core.logsumexp, "x", "axis", "keepdims")
def logsumexp(
    x: ArrayLike,
    /,
    *,
    axis: Axes = None,
    dtype: DTypeLike = None,
    keepdims: bool = False,
    out: ndarray | None = None,
) -> ndarray:
    """log(sum(exp(x))), without overflow."""
    result = _core.logsumexp(as_dtype(as_array(x), dtype), axis, keepdims)
    return deliver(as_dtype(result, dtype), out)


def cumlogsumexp(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike = None,
    include_initial: bool = False,
    out: ndarray | None = None,
) -> ndarray:
    """log(cumulative_sum(exp(x))), without overflow; `include_initial` starts it from -inf."""
    terms = as_dtype(reductions.needing_axis(x, axis), dtype)
    own = terms.dtype if is_inexact(terms) else promoted(terms, "float16")
    working = "float32" if own.itemsize == 2 else None  # a 16-bit total would soon stop growing
    totals = _core.accumulate(ufuncs.logaddexp, terms, axis, include_initial, working)
    return deliver(as_dtype(totals, own if dtype is None else dtype), out)


@shortcut(_core.reduce_hypot, "x", "axis", "keepdims", None)
def reduce_hypot(
    x: ArrayLike,
    /,
    *,
    axis: Axes = None,
    dtype: DTypeLike = None,
    keepdims: bool = False,
    out: ndarray | None = None,
) -> ndarray:
    """sqrt(sum(x**2)), without overflow."""
    result = _core.reduce_hypot(as_dtype(as_array(x), dtype), axis, keepdims, None)
    return deliver(as_dtype(result, dtype), out)
