"""Awkward inputs for elementwise operations, and what NumPy says of them."""

import math
from fractions import Fraction

import ml_dtypes
import numpy

BFLOAT16 = numpy.dtype(ml_dtypes.bfloat16)
RANDOM_COUNT = 1500

_ELEMENTARY = """acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 expm1 hypot
    log log10 log1p log2 logaddexp logaddexp2 pow sin sinh tan tanh"""
_EXACT = """abs add bitwise_and bitwise_count bitwise_invert bitwise_left_shift bitwise_or
    bitwise_right_shift bitwise_xor ceil conj copysign divide equal floor floor_divide fmax fmin
    deg2rad degrees fabs rad2deg radians
    fmod gcd greater greater_equal heaviside isfinite isinf isnan lcm less less_equal logical_and
    logical_not logical_or logical_xor maximum minimum multiply negative nextafter not_equal
    positive reciprocal remainder rint sign signbit spacing sqrt square subtract trunc"""
ELEMENTARY = _ELEMENTARY.split()
OPERATIONS = sorted(ELEMENTARY + _EXACT.split())


def is_float(dtype):
    return dtype.kind == "f" or dtype == BFLOAT16


def ufunc(name):
    """NumPy's function. It has no erf, which promotes as cbrt does."""
    return getattr(numpy, "cbrt" if name in ("erf", "erfc") else name)


def special_values(dtype):
    if dtype.kind == "b":
        return numpy.array([False, True])
    if dtype.kind in "iu":
        info = numpy.iinfo(dtype)
        sizes = [0, 1, 2, 3, 7, 10, info.bits - 1, info.bits, 2**24 + 1, 2**52 - 1, 2**53 + 1]
        values = [*sizes, *(-size for size in sizes), info.min, info.min + 1, info.max]
        return numpy.array([value for value in values if info.min <= value <= info.max], dtype)
    if dtype.kind == "c":
        sizes = numpy.array([0, 0.5, 1, 2, math.inf, math.nan])
        parts = numpy.concatenate([sizes, -sizes])
        return complex_of(*numpy.meshgrid(parts, parts), dtype).ravel()
    info = ml_dtypes.finfo(dtype)
    edges = [info.smallest_subnormal, info.smallest_normal, info.eps, info.max, 1 + info.eps]
    sizes = numpy.array(
        [0, 0.1, 0.5, 1, 1.5, 2, 2.5, 3, 100, math.inf, math.nan, *map(float, edges)]
    )
    return numpy.concatenate([sizes, -sizes]).astype(dtype)


def complex_of(real, imag, dtype):
    values = numpy.empty(real.shape, dtype)
    values.real, values.imag = real, imag
    return values


def random_values(dtype, rng, count=RANDOM_COUNT):
    """Of every size that the dtype has, with many small ones and many near 1."""
    if dtype.kind == "b":
        return rng.random(count) < 0.5
    if dtype.kind == "c":
        part = numpy.finfo(dtype).dtype
        return complex_of(random_values(part, rng, count), random_values(part, rng, count), dtype)
    any_bits = numpy.frombuffer(rng.bytes(count * dtype.itemsize), dtype)
    if dtype.kind in "iu":
        return any_bits >> rng.integers(0, 8 * dtype.itemsize, count).astype(dtype)
    moderate = rng.standard_normal(count) * 10.0 ** rng.integers(-2, 4, count)
    near_one = rng.choice([-1, 1], count) + moderate * 1e-5
    with numpy.errstate(all="ignore"):
        kinds = [any_bits.astype(float) * 1, moderate, moderate, near_one]
        return numpy.choose(rng.integers(0, len(kinds), count), kinds).astype(dtype)


def operands(dtype, seed=0):
    """Two arrays that hold every pair of special values, then random pairs."""
    rng = numpy.random.default_rng(seed)
    special = special_values(dtype)
    pairs = numpy.meshgrid(special, special)
    return [numpy.concatenate([grid.ravel(), random_values(dtype, rng)]) for grid in pairs]


def computes_in(name, dtype):
    """Whether NumPy computes the operation in this very dtype."""
    letter = "f" if dtype == BFLOAT16 else dtype.char
    function = ufunc(name)
    return any(types.startswith(letter * function.nin + "->") for types in function.types)


def plain_result(name, *arrays):
    """NumPy's own result. bfloat16 is computed in float32 and rounded."""
    with numpy.errstate(all="ignore"):
        if arrays[0].dtype != BFLOAT16 or name == "nextafter":
            return ufunc(name)(*arrays)
        if name == "spacing":
            (x,) = arrays
            away = numpy.where(x < 0, -math.inf, math.inf).astype(BFLOAT16)
            return numpy.nextafter(x, away) - x
        result = ufunc(name)(*(x.astype("float32") for x in arrays))
        return result if result.dtype == bool else result.astype(BFLOAT16)


def precise_log1p(z):
    """NumPy's loses the real part where |1 + z| is near 1."""
    result = numpy.log1p(z)
    if not 0.5 < abs(1 + z) < 2:
        return result
    excess = (1 + Fraction(float(z.real))) ** 2 + Fraction(float(z.imag)) ** 2 - 1
    high = float(excess)
    real = numpy.log1p(numpy.longdouble(high) + float(excess - Fraction(high))) / 2
    return complex_of(real, result.imag, "G")[()]


def precise_result(name, *arrays):
    """The result in long double, which has at least 11 more bits than float64."""
    with numpy.errstate(all="ignore"):
        if name in ("erf", "erfc"):
            return numpy.vectorize(getattr(math, name))(arrays[0].astype(float)).astype("g")
        wide = [
            x.astype("G") if x.dtype.kind == "c" else x.astype(float).astype("g") for x in arrays
        ]
        if name == "log1p" and wide[0].dtype.kind == "c":
            return numpy.array([precise_log1p(z) for z in wide[0]])
        return ufunc(name)(*wide)


def differ(got, want, zero_signs=True):
    """Where two arrays of one dtype differ. All NaNs are alike."""
    if got.dtype.kind == "c":
        return differ(got.real, want.real, zero_signs) | differ(got.imag, want.imag, zero_signs)
    if not is_float(got.dtype):
        return got != want
    with numpy.errstate(all="ignore"):
        got, want = got.astype(float), want.astype(float)
    alike = (got == want) & ((numpy.signbit(got) == numpy.signbit(want)) | (not zero_signs))
    return ~(alike | (numpy.isnan(got) & numpy.isnan(want)))


def ulp_errors(got, precise, scale=None):
    """The error of real values, in units of the last place of `scale` or else of the true value."""
    info = ml_dtypes.finfo(got.dtype)
    with numpy.errstate(all="ignore"):
        size = numpy.clip(
            abs(precise) if scale is None else scale, float(info.tiny), float(info.max)
        )
        unit = numpy.ldexp(numpy.longdouble(1), numpy.frexp(size)[1] - 1 - info.nmant)
        # Infinity counts as the number after the largest.
        top = numpy.ldexp(numpy.longdouble(1), info.maxexp)
        wide = got.astype(float).astype("g")
        errors = abs(numpy.clip(wide, -top, top) - numpy.clip(precise, -top, top)) / unit
    both_nan = numpy.isnan(wide) & numpy.isnan(precise)
    return numpy.where(both_nan, 0, numpy.nan_to_num(errors, nan=math.inf))
