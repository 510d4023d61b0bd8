"""Making numbers of 0-d arrays, and of the CPU's float64 a scalar with a 0-d array's placement."""

import math
import operator
from typing import Any

import numpy

from .. import _core
from .._base.public import add_attributes, add_methods
from .._core import float64, ndarray

# What NumPy's scalar lacks, or has only for NumPy's own namespace and device.
_OF_AN_ARRAY = (
    "__array_namespace__ __dlpack__ __dlpack_device__ device queue sycl_context sycl_device "
    "sycl_queue to_device usm_type"
).split()

# What `float` has too, but with another result.
_OF_NUMPYS = "__reduce__ __repr__ __round__ __str__ conjugate".split()

# The same for every value.
_CONSTANTS = "base dtype itemsize nbytes ndim shape size strides".split()


def _number(x: ndarray) -> Any:
    if x.ndim:
        raise TypeError("only a 0-d array can become a Python number")
    return x._item()


def as_integer_ratio(x: ndarray, /) -> tuple[int, int]:
    """The fraction in lowest terms that equals a 0-d array."""
    ratio: tuple[int, int] = _number(x).as_integer_ratio()
    return ratio


def bit_count(x: ndarray, /) -> int:
    """The ones in the binary form of the magnitude of a 0-d integer."""
    return operator.index(x).bit_count()


def hex(x: ndarray, /) -> str:
    """A 0-d array in the exact notation that `float.fromhex` reads."""
    return float(x).hex()


def is_integer(x: ndarray, /) -> bool:
    """Whether a 0-d array is a whole number."""
    return float(x).is_integer()


def _round(x: ndarray, digits: int | None = None) -> Any:
    return round(_number(x)) if digits is None else _core.round(x, digits)


def _of_an_array(name: str) -> property:
    def get(scalar: float) -> Any:
        value = _core.value(numpy.array(float(scalar)), numpy.float64)
        return getattr(_core.to_device(value, "cpu"), name)

    return property(get)


def _of_numpys(name: str) -> Any:
    member = getattr(numpy.float64, name)
    if not callable(member):
        return property(lambda scalar: getattr(numpy.float64(scalar), name))
    return lambda scalar, /, *given, **named: member(numpy.float64(scalar), *given, **named)


# Each is listed, since a `__getattr__` would slow every look-up, such as NumPy's in its operators.
_LEFT_TO_NUMPY = [
    name
    for name in dir(numpy.float64)
    if not hasattr(float, name) and (name.startswith("__array") or not name.startswith("__"))
]
_FLOAT64_MEMBERS = {
    **{name: _of_numpys(name) for name in _LEFT_TO_NUMPY + _OF_NUMPYS},
    **{name: getattr(numpy.float64(0), name) for name in _CONSTANTS},
    **{name: _of_an_array(name) for name in _OF_AN_ARRAY},
    "__array_priority__": numpy.float64(0).__array_priority__ + 1,  # NumPy's scalars then defer
    "__copy__": lambda scalar: scalar,
    "__deepcopy__": lambda scalar, _: scalar,
    "imag": float64(0),
    "item": lambda scalar, *place: numpy.float64(scalar).item(*place) if place else float(scalar),
    "real": property(lambda scalar: scalar),
}
add_attributes(float64, _FLOAT64_MEMBERS)
add_methods(ndarray, as_integer_ratio, bit_count, hex, is_integer)
add_methods(
    ndarray,
    __ceil__=lambda x: math.ceil(_number(x)),
    __complex__=lambda x: complex(_number(x)),
    __floor__=lambda x: math.floor(_number(x)),
    __round__=_round,
    __trunc__=lambda x: math.trunc(_number(x)),
)
