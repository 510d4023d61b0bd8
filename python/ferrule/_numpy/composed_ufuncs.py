"""Ufuncs that are composed of the engine's operations, and fuse like them."""

import math
from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any

import numpy

from .. import _core
from .._base.dtypes import PYTHON_NUMBERS
from .._base.errstate import untrapped
from .._base.public import public, reduce_by_name
from .._base.typing import ArrayLike, Casting, DTypeLike
from .._core import ndarray, ufunc
from .._interop.conversion import as_array, as_arrays, first_array
from .._interop.fallback import own_counterpart
from . import ufunc_methods, ufuncs
from .composing import (
    as_dtype,
    as_value,
    at_least_single,
    choose_where,
    promoted,
    real_float,
    widest,
)
from .indexing import where
from .mathematics import clip
from .type_rules import astype, limits_of

__all__ = [
    "deg2rad",
    "degrees",
    "divmod",
    "fabs",
    "float_power",
    "frexp",
    "ldexp",
    "modf",
    "proj",
    "rad2deg",
    "radians",
    "rsqrt",
]


class ComposedUfunc:
    """A function of arrays and Python numbers, given the keywords and methods of a ufunc."""

    __name__: str
    identity = None
    signature = None
    accumulate = public(ufunc_methods.accumulate)
    at = public(ufunc_methods.at)
    outer = public(ufunc_methods.outer)
    reduce = public(ufunc_methods.reduce)
    reduceat = public(ufunc_methods.reduceat)
    _for_numpy = own_counterpart

    def __init__(self, compute: Callable[..., Any], nin: int = 1, nout: int = 1) -> None:
        update_wrapper(self, compute)
        self._compute, self.nin, self.nout, self.nargs = compute, nin, nout, nin + nout
        self._numpys = getattr(numpy, self.__name__, None)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._numpys, name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """What `isinstance` goes by."""
        return ufunc

    def __eq__(self, other: object) -> bool:
        return other is self or (other is self._numpys and other is not None)

    def __hash__(self) -> int:
        return object.__hash__(self._numpys or self)

    def __repr__(self) -> str:
        return f"<ufunc {self.__name__!r}>"

    def __reduce_ex__(self, _: object) -> Any:
        return reduce_by_name(self, self.__name__)

    @public
    def __call__(
        self,
        *arguments: Any,
        out: Any = None,
        where: ArrayLike = True,
        dtype: DTypeLike = None,
        casting: Casting = "same_kind",
    ) -> Any:
        if len(arguments) == self.nin and out is None and where is True and dtype is None:
            if self.nin == 1:
                arguments = (as_array(arguments[0]),)
            if type(arguments[0]) is type(arguments[-1]) is ndarray:
                results = self._compute(*arguments)
                return as_value(results) if self.nout == 1 else tuple(map(as_value, results))
        outs = self._outs(arguments, (out,) * self.nout if out is ... else out)
        partner = first_array((*arguments, *outs))
        operands = [
            x if self.nin > 1 and type(x) in PYTHON_NUMBERS else as_array(x, partner)
            for x in arguments[: self.nin]
        ]
        if dtype is not None:
            typed = 1 if self is ldexp else self.nin  # an exponent stays an integer
            operands[:typed] = [astype(x, dtype, casting=casting) for x in operands[:typed]]
        results = self._compute(*operands)
        if self.nout == 1:
            return self._deliver(results, outs[0], where, casting)
        return tuple(
            self._deliver(*pair, where, casting) for pair in zip(results, outs, strict=True)
        )

    def _outs(self, arguments: tuple[Any, ...], out: Any) -> tuple[Any, ...]:
        if not self.nin <= len(arguments) <= (self.nargs if out is None else self.nin):
            raise TypeError(
                f"{self.__name__}: got {len(arguments)} arguments, but takes {self.nin}, then out"
            )
        if out is None:
            return (*arguments, *[None] * self.nout)[self.nin : self.nargs]
        outs = out if isinstance(out, tuple) else (out,)
        if len(outs) != self.nout:
            raise TypeError(f"{self.__name__}: out must be a tuple of {self.nout} arrays")
        return outs

    @staticmethod
    def _deliver(result: ndarray, out: Any, where: ArrayLike, casting: Casting) -> ndarray:
        if out is None and where is True:
            return as_value(result)
        return ufuncs.positive(result, out=out, where=where, casting=casting)


def _scaled(name: str, x: ndarray, factor: float) -> ndarray:
    x = real_float(name, x)
    return as_dtype(at_least_single(x) * factor, x.dtype)


@ComposedUfunc
def degrees(x: ndarray) -> ndarray:
    """Angles in radians as degrees."""
    return _scaled("degrees", x, 180 / math.pi)


@ComposedUfunc
def radians(x: ndarray) -> ndarray:
    """Angles in degrees as radians."""
    return _scaled("radians", x, math.pi / 180)


@ComposedUfunc
def rad2deg(x: ndarray) -> ndarray:
    """`degrees`."""
    return _scaled("rad2deg", x, 180 / math.pi)


@ComposedUfunc
def deg2rad(x: ndarray) -> ndarray:
    """`radians`."""
    return _scaled("deg2rad", x, math.pi / 180)


@ComposedUfunc
def fabs(x: ndarray) -> ndarray:
    """The magnitudes of real numbers, as floats."""
    return abs(real_float("fabs", x))


@ComposedUfunc
def rsqrt(x: ndarray) -> ndarray:
    """1 / sqrt(x), for real numbers."""
    x = real_float("rsqrt", x)
    return as_dtype(1 / ufuncs.sqrt(at_least_single(x)), x.dtype)


@ComposedUfunc
def proj(x: ndarray) -> ndarray:
    """The projection onto the Riemann sphere: any infinity becomes inf, keeping the sign of 0j."""
    z = as_dtype(x, promoted(x, "complex64"))
    above, below = complex(math.inf, 0.0), complex(math.inf, -0.0)
    is_infinite = ufuncs.isinf(z)
    return choose_where(
        is_infinite & ufuncs.signbit(z.imag), below, choose_where(is_infinite, above, z)
    )


@partial(ComposedUfunc, nin=2)
def float_power(x1: ArrayLike, x2: ArrayLike) -> ndarray:
    """x1 ** x2, in at least double precision if the device has that."""
    return ufuncs.power(widest(as_array(x1)), x2)


@partial(ComposedUfunc, nin=2, nout=2)
def divmod(x1: ArrayLike, x2: ArrayLike) -> tuple[ndarray, ndarray]:
    """x1 // x2 and x1 % x2."""
    return ufuncs.floor_divide(x1, x2), ufuncs.remainder(x1, x2)


@partial(ComposedUfunc, nout=2)
def modf(x: ndarray) -> tuple[ndarray, ndarray]:
    """The fractional and the whole part, both with the sign of `x`."""
    x = real_float("modf", x)
    finite = choose_where(ufuncs.isinf(x), 0, x)
    return ufuncs.copysign(finite - ufuncs.trunc(finite), x), ufuncs.trunc(x)


@partial(ComposedUfunc, nout=2)
@untrapped
def frexp(x: ndarray) -> tuple[ndarray, ndarray]:
    """m and e such that x = m * 2**e, with the magnitude of m in [0.5, 1)."""
    x = real_float("frexp", x)
    power = _core.ufuncs["logb"](x)
    exponent = choose_where(ufuncs.isfinite(power), power + 1, 0)
    return _core.ufuncs["significand"](x) * 0.5, as_dtype(exponent, "int32")


def times_power_of_two(x: Any, power: Any, limits: Any) -> Any:
    """x * 2**power, for floats of one dtype with these limits. Compiled loops inline this too.

    Two steps bring the power into range. One that rounds leaves only an underflow to 0 to come.
    """
    up = limits.maxexp - 4
    down = limits.nmant + 1 - up
    for _ in range(2):
        is_high, is_low = power > up, power < -up
        x = x * where(is_high, 2.0**up, where(is_low, 2.0**down, x.dtype.type(1)))
        power = where(is_high, power - up, where(is_low, power - down, power))
    return x * ufuncs.exp2(clip(power, -up, up))


@partial(ComposedUfunc, nin=2)
def ldexp(x1: ArrayLike, x2: ArrayLike) -> ndarray:
    """x1 * 2**x2 for integers x2, rounded once."""
    x, power = as_arrays(x1, x2)
    if not _core.can_cast(power.dtype, "int64", "safe"):
        raise TypeError(f"ldexp: the exponents must be integers that fit int64, not {power.dtype}")
    x = real_float("ldexp", x)
    wide = at_least_single(x)
    limits = limits_of(wide.dtype)
    return as_dtype(times_power_of_two(wide, as_dtype(power, wide.dtype), limits), x.dtype)
