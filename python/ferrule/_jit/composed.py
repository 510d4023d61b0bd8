"""Scalar functions that are no rows of the table of operations. Compiled code inlines these."""

import math
from types import FunctionType
from typing import Any

import numpy

from .._core import ufuncs
from .._numpy import composed_ufuncs
from . import streams

_scalb: Any = ufuncs["scalb"]

_STIRLING = 1 / 156, -691 / 360360, 1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12
_LARGE = 12.0  # from here on, that series is exact


def _in_type_of(x: float, value: float) -> float:
    return (x * 1.0).dtype.type(value)  # type: ignore[attr-defined, no-any-return]


def of_kind(model: float, value: float) -> float:
    """`value` in the dtype of `model`, and as weak. `functions` has its compiled meaning."""
    return type(model)(value)


def ldexp(x: float, n: int) -> float:
    wide: Any = _in_type_of(x, x) * numpy.float32(1)
    power = wide.dtype.type(int(n))
    return of_kind(x * 1.0, _scalb(wide, power))


def frexp(x: float) -> tuple[float, int]:
    if x == 0 or not math.isfinite(x):
        return x * 1.0, 0
    exponent = math.floor(math.log2(abs(x))) + 1
    size = abs(ldexp(x, -exponent))
    exponent += int(size >= 1) - int(size < 0.5)
    return ldexp(x, -exponent), exponent


def _raised(x: float) -> tuple[float, float, float]:
    """z, p and s such that gamma(x) = sqrt(2 pi) z**(z - 1/2) exp(s - z) / p, for x > 0."""
    steps, product, series = math.ceil(max(_LARGE - x, 0.0)), 1.0, 0.0
    for k in range(steps):
        product *= x + k
    z = x + steps
    for coefficient in _STIRLING:
        series = series / (z * z) + coefficient
    return z, product, series / z


def _sine_of_pi_times(x: float) -> float:
    nearest = numpy.rint(x)
    return math.sin(math.pi * (x - nearest)) * (1 - 2 * (nearest % 2))  # type: ignore[no-any-return]


def gamma(x: float) -> float:
    if not math.isfinite(x) or (x <= 0 and x % 1 == 0):
        return math.copysign(math.inf, x) if x == 0 or x > 0 else math.nan
    size = min(abs(float(x)), 200.0)
    z, product, series = _raised(size)
    root = z ** (z / 2 - 0.25)
    value = math.sqrt(2 * math.pi) * math.exp(series) / product * root * math.exp(-z) * root
    if x < 0:
        value = -math.pi / (size * _sine_of_pi_times(size)) / value
    elif size % 1 == 0 and size <= 20:
        value = float(factorial(int(size) - 1))
    return _in_type_of(x, value)


def lgamma(x: float) -> float:
    if not math.isfinite(x) or (x <= 0 and x % 1 == 0):
        return x * 1.0 if math.isnan(x) else math.inf
    size = abs(float(x))
    z, product, series = _raised(size)
    value = (z - 0.5) * math.log(z) - z + series + math.log(2 * math.pi) / 2 - math.log(product)
    if x < 0:
        value = math.log(math.pi / abs(_sine_of_pi_times(size))) - math.log(size) - value
    return _in_type_of(x, 0.0 if x == 1 or x == 2 else value)


def factorial(n: int) -> int:
    assert n >= 0, "factorial() not defined for negative values"
    product = 1
    for k in range(2, n + 1):
        product *= k
    return product


def isqrt(n: int) -> int:
    root = int(math.sqrt(n))
    for _ in range(2):  # without float64, the guess is rough
        root = (root + int(n) // root) // 2 if root > 0 else 0
    return root - int(root * root > n)


def isclose(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    gap = abs(a - b)
    return a == b or (math.isfinite(gap) and gap <= max(rel_tol * max(abs(a), abs(b)), abs_tol))


def total(items: Any, start: Any) -> Any:
    for item in items:
        start = start + item
    return start


def least(row: Any) -> Any:
    best = row[0]
    for item in row:
        best = min(best, item)
    return best


def greatest(row: Any) -> Any:
    best = row[0]
    for item in row:
        best = max(best, item)
    return best


STAND_INS: dict[object, object] = {
    getattr(module, function.__name__): function
    for function in (ldexp, frexp, gamma, lgamma, factorial, isqrt, isclose)
    for module in ((math, numpy, composed_ufuncs) if function in (ldexp, frexp) else (math,))
}


def is_inlined(function: FunctionType) -> bool:
    """Whether it is one of the package's functions that compiled code may call."""
    return function.__module__ in (__name__, streams.__name__)
