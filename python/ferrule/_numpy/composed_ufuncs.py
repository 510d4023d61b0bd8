"""Ufuncs that are composed of the engine's operations, and fuse like them."""

from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any

import numpy

from .. import _core
from .._base.dtypes import PYTHON_NUMBERS
from .._base.public import public, reduce_by_name, shortcut
from .._base.typing import ArrayLike, Casting, DTypeLike
from .._core import ndarray, ufunc
from .._interop.conversion import as_array, as_arrays, first_array
from .._interop.fallback import own_counterpart
from . import ufunc_methods, ufuncs
from .composing import as_value, widest
from .type_rules import astype

__all__ = ["divmod", "float_power", "frexp", "ldexp", "modf"]

_ABSENT = object()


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

    def __init__(
        self, compute: Callable[..., Any], nin: int = 1, nout: int = 1, of_arrays: Any = None
    ) -> None:
        """`of_arrays` is a quicker `compute`, for operands that are all ndarrays."""
        update_wrapper(self, compute)
        self._of_arrays = of_arrays or compute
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
    @shortcut(_core.call_composed, "self", "first", "second", _ABSENT)
    def __call__(
        self,
        first: Any,
        second: Any = _ABSENT,
        /,
        *others: Any,
        out: Any = None,
        where: ArrayLike = True,
        dtype: DTypeLike = None,
        casting: Casting = "same_kind",
    ) -> Any:
        arguments = (first,) if second is _ABSENT else (first, second, *others)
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


@partial(ComposedUfunc, nin=2)
def float_power(x1: ArrayLike, x2: ArrayLike) -> ndarray:
    """x1 ** x2, in at least double precision if the device has that."""
    return ufuncs.power(widest(as_array(x1)), x2)


@partial(ComposedUfunc, nin=2, nout=2)
def divmod(x1: ArrayLike, x2: ArrayLike) -> tuple[ndarray, ndarray]:
    """x1 // x2 and x1 % x2."""
    return ufuncs.floor_divide(x1, x2), ufuncs.remainder(x1, x2)


@partial(ComposedUfunc, nout=2, of_arrays=_core.modf)
def modf(x: ndarray) -> tuple[ndarray, ndarray]:
    """The fractional and the whole part, both with the sign of `x`."""
    return _core.modf(x)


@partial(ComposedUfunc, nout=2, of_arrays=_core.frexp)
def frexp(x: ndarray) -> tuple[ndarray, ndarray]:
    """m and e such that x = m * 2**e, with the magnitude of m in [0.5, 1)."""
    return _core.frexp(x)


@partial(ComposedUfunc, nin=2, of_arrays=_core.ldexp)
def ldexp(x1: ArrayLike, x2: ArrayLike) -> ndarray:
    """x1 * 2**x2 for integers x2, rounded once."""
    x, exponents = as_arrays(x1, x2)
    # Python's integers are weak, and NumPy gives them the narrowest of its loops.
    is_weak = type(x1) is int and type(x2) not in PYTHON_NUMBERS
    return _core.ldexp(astype(x, "float16") if is_weak else x, exponents)
