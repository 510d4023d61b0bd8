"""Promotion, casting, and questions about dtypes and their limits."""

import math
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy

from .. import _core
from .._array.host import asnumpy
from .._base.dtypes import (
    PYTHON_NUMBERS,
    BFloat16,
    DType,
    bfloat16,
    resolve_dtype,
    resolve_native_dtype,
)
from .._base.public import shortcut
from .._base.typing import ArrayLike, Casting, DeviceLike, DTypeLike, Order
from .._core import ndarray
from .._interop.conversion import as_array, asarray

__all__ = [
    "astype",
    "can_cast",
    "common_type",
    "finfo",
    "iinfo",
    "isdtype",
    "isscalar",
    "issubdtype",
    "min_scalar_type",
    "mintypecode",
    "promote_types",
    "result_type",
]


def _dtype_of(x: Any) -> DType:
    """The dtype of an array or a NumPy scalar, or the dtype that `x` spells."""
    return resolve_dtype(x.dtype if isinstance(x, ndarray | numpy.generic) else x)


def _stand_in(dtype: DType) -> numpy.dtype[Any]:
    """A NumPy dtype of the same kind."""
    return numpy.dtype(numpy.float16) if isinstance(dtype, BFloat16) else dtype


@shortcut(_core.astype, "x", "dtype")
def astype(
    x: ArrayLike,
    /,
    dtype: DTypeLike,
    order: Order = "K",
    casting: Casting = "unsafe",
    subok: bool = True,
    copy: bool = True,
    *,
    device: DeviceLike = None,
) -> ndarray:
    """`x` converted to the dtype. With `copy=False`, `x` itself if nothing would change."""
    x = as_array(x)
    dtype = x.device.default_float if dtype is None else resolve_native_dtype(dtype)
    if casting != "unsafe" and not _core.can_cast(x.dtype, dtype, casting):
        raise TypeError(f"astype: cannot cast {x.dtype} to {dtype} as {casting!r}")
    if order != "K" or device is not None:
        return asarray(x, dtype, order, device=device, copy=copy or None)
    return x if not copy and dtype is x.dtype else _core.astype(x, dtype)


def can_cast(from_: Any, to: DTypeLike, casting: Casting = "safe") -> bool:
    """Whether a dtype, or that of an array, may be cast to another under the rule."""
    return _core.can_cast(_dtype_of(from_), to, casting)


def promote_types(a: DTypeLike, b: DTypeLike, /) -> DType:
    """The smallest dtype that holds the values of both."""
    return result_type(resolve_dtype(a), resolve_dtype(b))


def result_type(*arrays_and_dtypes: Any) -> DType:
    """The dtype that these arrays, dtypes and Python numbers promote to."""
    if not arrays_and_dtypes:
        raise ValueError("result_type: needs at least one array or dtype")
    kinds: list[Any] = [
        type(x) if type(x) in PYTHON_NUMBERS else _dtype_of(x) for x in arrays_and_dtypes
    ]
    return _promotion_of(*kinds)


@lru_cache(maxsize=1024, typed=True)  # `float` equals the dtype float64, but promotes differently
def _promotion_of(*kinds: Any) -> DType:
    return _core.result_type([_sample(kind) for kind in kinds])


def _sample(kind: Any) -> ndarray:
    """A 0-d array that promotes as a dtype, or a type of Python's numbers, does."""
    if isinstance(kind, type):
        return _core.weak(kind())
    return _core.value(numpy.zeros((), _stand_in(kind)), kind)


def isdtype(dtype: DTypeLike, kind: Any) -> bool:
    """Whether the dtype is, or is of, `kind`: a dtype, a name such as "integral", or a tuple."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if isinstance(kind, str):
        return numpy.isdtype(_stand_in(resolve_dtype(dtype)), kind)
    return resolve_dtype(dtype) is resolve_dtype(kind)


def issubdtype(arg1: DTypeLike, arg2: DTypeLike) -> bool:
    """Whether the first dtype is the second, or comes under an abstract type such as `floating`."""
    if bfloat16 == arg1:
        return bfloat16 == arg2 or (isinstance(arg2, type) and issubclass(numpy.floating, arg2))
    return bfloat16 != arg2 and numpy.issubdtype(arg1, arg2)


def isscalar(element: object) -> bool:
    """Whether it is a number: Python's, NumPy's, or the 0-d result that ferrule gives for one."""
    return element._is_value if type(element) is ndarray else numpy.isscalar(element)


def min_scalar_type(a: ArrayLike, /) -> DType:
    """The smallest dtype of a number's kind that holds it. For an array with axes, its dtype."""
    x = as_array(a)
    return x.dtype if x.ndim else resolve_dtype(numpy.min_scalar_type(asnumpy(x)))


def common_type(*arrays: ndarray) -> Any:
    """The inexact scalar type that holds all the arrays. Integers count as the default float."""
    if any(x.dtype.kind == "b" for x in arrays):
        raise TypeError("common_type: bools are not numbers")
    inexact = [x.device.default_float if x.dtype.kind in "iu" else x.dtype for x in arrays]
    return result_type(*inexact).type if arrays else numpy.float16


def mintypecode(typechars: Iterable[Any], typeset: str = "GDFgdf", default: str = "d") -> str:
    """The code of the smallest dtype in `typeset` that holds these codes or arrays."""
    codes = [
        x if isinstance(x, str) else getattr(as_array(x).dtype, "char", "f") for x in typechars
    ]
    return numpy.mintypecode(codes, typeset, default)


class FloatLimits(NamedTuple):
    """The attributes of NumPy's `finfo`, as Python's numbers, which never widen an array."""

    dtype: DType
    bits: int
    nexp: int  # the bits of the exponent
    nmant: int  # the stored bits of the significand
    minexp: int  # normal numbers lie in [2**minexp, 2**maxexp)
    maxexp: int
    precision: int  # in decimal digits
    resolution: float
    eps: float  # the gap above 1
    epsneg: float  # the gap below 1
    max: float
    min: float
    tiny: float
    smallest_normal: float
    smallest_subnormal: float


@cache
def limits_of(dtype: DType) -> FloatLimits:
    if isinstance(dtype, BFloat16):
        nexp, nmant = 8, 7
    else:
        known = numpy.finfo(dtype)
        dtype, nexp, nmant = known.dtype, known.nexp, known.nmant
    maxexp, eps = 2 ** (nexp - 1), 2.0**-nmant
    greatest, tiny = (2 - eps) * 2.0 ** (maxexp - 1), 2.0 ** (2 - maxexp)
    precision = int(-math.log10(eps))
    return FloatLimits(
        dtype=dtype,
        bits=1 + nexp + nmant,
        nexp=nexp,
        nmant=nmant,
        minexp=2 - maxexp,
        maxexp=maxexp,
        precision=precision,
        resolution=float(dtype.type(10.0**-precision)),
        eps=eps,
        epsneg=eps / 2,
        max=greatest,
        min=-greatest,
        tiny=tiny,
        smallest_normal=tiny,
        smallest_subnormal=tiny * eps,
    )


class _StandardFloat32(numpy.float32):
    """NumPy's scalar, which also passes for the `float` that the array API standard asks for."""

    __class__ = float  # type: ignore[assignment]


class _Float32Limits:
    """NumPy's `finfo` of float32, with such scalars where the standard looks."""

    _numpys = numpy.finfo(numpy.float32)
    eps, max, min, smallest_normal = map(
        _StandardFloat32, (_numpys.eps, _numpys.max, _numpys.min, _numpys.smallest_normal)
    )

    def __getattr__(self, name: str) -> Any:
        return getattr(self._numpys, name)

    def __repr__(self) -> str:
        return repr(self._numpys)

    def __str__(self) -> str:
        return str(self._numpys)


_FLOAT32_LIMITS = _Float32Limits()


def finfo(type: Any, /) -> Any:
    """The limits of a floating-point dtype, or of an array's or a number's."""
    dtype = result_type(type) if isinstance(type, float) else _dtype_of(type)
    if isinstance(dtype, BFloat16):
        return limits_of(dtype)
    numpys = numpy.finfo(dtype)
    return _FLOAT32_LIMITS if numpys.bits == 32 else numpys


def iinfo(type: Any, /) -> Any:
    """The limits of an integer dtype, or of an array's."""
    return numpy.iinfo(_stand_in(_dtype_of(type)))
