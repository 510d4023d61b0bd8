"""Questions about elements and whole arrays."""

import math
from typing import Any

import numpy

from .. import _core
from .._base.errstate import untrapped
from .._base.placement import ANYWHERE
from .._base.typing import ArrayLike
from .._core import ndarray
from .._interop.conversion import as_array, as_arrays
from . import ufuncs
from .composing import as_value
from .manipulation import broadcast_shapes

__all__ = [
    "allclose",
    "array_equal",
    "array_equiv",
    "isclose",
    "iscomplex",
    "iscomplexobj",
    "isneginf",
    "isposinf",
    "isreal",
    "isrealobj",
]


def _equals_infinity(a: ArrayLike, infinity: float, out: ndarray | None) -> ndarray:
    x = as_array(a)
    if x.dtype.kind == "c":
        raise TypeError(f"an infinity of {x.dtype} has no sign")
    return ufuncs.equal(x, infinity, out=out)


def isposinf(x: ArrayLike, out: ndarray | None = None) -> ndarray:
    """Where a real array is +inf."""
    return _equals_infinity(x, math.inf, out)


def isneginf(x: ArrayLike, out: ndarray | None = None) -> ndarray:
    """Where a real array is -inf."""
    return _equals_infinity(x, -math.inf, out)


def iscomplex(x: ArrayLike) -> ndarray:
    """Where the imaginary part is not zero."""
    z = as_array(x)
    if z.dtype.kind == "c":
        return z.imag != 0
    return as_value(_core.create_like(z, None, False, bool, "C", ANYWHERE))


def isreal(x: ArrayLike) -> ndarray:
    """Where the imaginary part is zero."""
    return ~iscomplex(x)


def iscomplexobj(x: Any) -> bool:
    """Whether the dtype is complex, whatever the values."""
    if isinstance(x, list | tuple):
        return any(map(iscomplexobj, x))
    return x.dtype.kind == "c" if type(x) is ndarray else numpy.iscomplexobj(x)


def isrealobj(x: Any) -> bool:
    """Whether the dtype is not complex."""
    return not iscomplexobj(x)


@untrapped
def isclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-5,
    atol: ArrayLike = 1e-8,
    equal_nan: bool = False,
) -> ndarray:
    """Where |a - b| <= atol + rtol * |b|, or the two are the same infinity."""
    # Python's numbers stay weak, and an inexact b keeps the difference from wrapping.
    b = b if type(b) in (int, float, complex) else as_arrays(a, b)[1]
    b = b if type(b) is not int and as_array(b).dtype.kind in "fc" else b * 1.0
    a = a if type(a) in (int, float, complex) else as_arrays(a, b)[0]
    difference = ufuncs.subtract(a, b)
    close: ndarray = (abs(difference) <= atol + rtol * abs(b)) & ufuncs.isfinite(b) | (a == b)
    return close | ufuncs.isnan(a) & ufuncs.isnan(b) if equal_nan else close


def allclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-5,
    atol: ArrayLike = 1e-8,
    equal_nan: bool = False,
) -> bool:
    """Whether `isclose` holds everywhere."""
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool:
    """Whether the two have the same shape and elements."""
    if a1 is None or a2 is None:
        return a1 is a2
    x, y = as_arrays(a1, a2)
    if x.shape != y.shape:
        return False
    return bool(((x == y) | ufuncs.isnan(x) & ufuncs.isnan(y) if equal_nan else x == y).all())


def array_equiv(a1: ArrayLike, a2: ArrayLike) -> bool:
    """Whether the two broadcast together, and are then equal."""
    x, y = as_arrays(a1, a2)
    try:
        broadcast_shapes(x.shape, y.shape)
    except ValueError:
        return False
    return bool((x == y).all())
