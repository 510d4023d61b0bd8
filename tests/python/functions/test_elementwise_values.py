"""Every operation and cast, in every dtype and on every device, gives NumPy's values."""

import itertools
import math
import re
import warnings

import numpy
import pytest
from support import DTYPES, run_python, same

import ferrule as fr
from ferrule._base.settings import NATIVE_ALWAYS, NATIVE_OFF, counters, settings

from . import elementwise_oracle as oracle
from .elementwise_oracle import BFLOAT16, differ, plain_result, precise_result, ulp_errors

ALL_DTYPES = [*map(numpy.dtype, DTYPES), BFLOAT16]
REAL_ULP = 4
OPENCL_ULP = 16  # the loosest that its standard allows any of these functions
COMPLEX_FACTOR = 3  # each part of a complex result is made of several real functions

# Which of two equal zeros these return depends on NumPy's build.
ANY_ZERO = {"maximum", "minimum", "fmax", "fmin"}
# NumPy may fuse their multiplications, or they are not exact for complex numbers.
INEXACT_IF_COMPLEX = {"abs", "multiply", "sign", "sqrt", "square"}


def describe(name, wrong, got, want, inputs):
    """A line for each of the first few wrong elements."""
    return [
        f"{name}({', '.join(repr(x[i].item()) for x in inputs)}) = {got[i]}, not {want[i]}"
        f" ({wrong.sum()} wrong)"
        for i in numpy.flatnonzero(wrong)[:3]
    ]


def compute_together(results):
    """One kernel can then serve many operations, which spares the device's compiler."""
    fr.sync(*results.values())
    return {key: fr.asnumpy(result) for key, result in results.items()}


def real_faults(name, got, inputs, bound):
    want = precise_result(name, *inputs)
    scale = None
    if name.startswith("logaddexp"):  # it adds to the larger operand, and may cancel it
        larger = precise_result("maximum", *inputs)
        scale = numpy.fmax(abs(larger) + abs(want - larger), abs(want))
    wrong = ulp_errors(got, want, scale) > bound
    wrong |= (want == 0) & (got == 0) & (numpy.signbit(got) != numpy.signbit(want))
    return describe(name, wrong, got, want, inputs)


def complex_faults(name, got, inputs, bound):
    want = precise_result(name, *inputs)
    finite = numpy.all([numpy.isfinite(x) for x in inputs], axis=0)
    sizes = numpy.array([abs(x.astype("G")) for x in inputs])
    checked, scale = numpy.full(got.shape, True), None
    if name in ("multiply", "square", "expm1"):  # one part may cancel
        scale = abs(want)
        checked = numpy.isfinite(plain_result(name, *inputs)) & finite
    if name in ("pow", "exp2"):  # exp magnifies the rounding of its argument
        growth = abs(precise_result("log", inputs[0])) if name == "pow" else 1
        scale = abs(want) * (1 + sizes[-1] * (1 + growth))
        checked = finite & (abs(want) < 1e30) & (abs(want) > 1e-30) & (sizes[-1] < 1e3)
    if name == "sign":
        checked = ~finite | ((sizes[0] < 1e38) & (sizes[0] > 1e-37)) | (sizes[0] == 0)

    errors = numpy.maximum(
        ulp_errors(got.real, want.real, scale), ulp_errors(got.imag, want.imag, scale)
    )
    wrong = checked & (errors > COMPLEX_FACTOR * bound)
    if scale is None and got.dtype.kind == "c":  # C leaves other signs of zero open
        for ours, theirs in ((got.real, want.real), (got.imag, want.imag)):
            wrong |= finite & (theirs == 0) & (numpy.signbit(ours) != numpy.signbit(theirs))
    return describe(name, wrong, got, want, inputs)


def faults(name, got, inputs, bound):
    dtype = inputs[0].dtype
    want = plain_result(name, *inputs)
    assert got.dtype == want.dtype, name
    if dtype.kind == "c" and name in {*oracle.ELEMENTARY, *INEXACT_IF_COMPLEX}:
        with numpy.errstate(all="ignore"):
            return complex_faults(name, got, inputs, bound)
    if oracle.is_float(dtype) and name in oracle.ELEMENTARY:
        with numpy.errstate(all="ignore"):
            return real_faults(name, got, inputs, bound)
    wrong = differ(got, want, zero_signs=name not in ANY_ZERO)
    if name == "reciprocal" and dtype.kind in "iu":
        wrong &= inputs[0] != 0  # NumPy converts infinity to an integer
    if name == "nextafter" and dtype.itemsize == 2:
        wrong &= inputs[0] != inputs[1]  # C gives the second of two zeros, and NumPy here the first
    return describe(name, wrong, got, want, inputs)


def has(device, dtype):
    needed = {"float16": "fp16", "float64": "fp64", "complex128": "fp64"}.get(dtype.name)
    return needed is None or needed in device.aspects


def require(device, dtype):
    if not has(device, numpy.dtype(dtype)):
        pytest.skip(f"{device} lacks {dtype}")


def operation_inputs(a, b):
    names = [name for name in oracle.OPERATIONS if oracle.computes_in(name, a.dtype)]
    exponent = numpy.maximum(b, 0) if a.dtype.kind == "i" else b
    return {name: [a, exponent if name == "pow" else b][: oracle.ufunc(name).nin] for name in names}


def apply_all(inputs):
    on_device = {id(x): fr.array(x) for arrays in inputs.values() for x in arrays}
    return compute_together(
        {
            name: getattr(fr, name)(*(on_device[id(x)] for x in arrays))
            for name, arrays in inputs.items()
        }
    )


def check_operations(device, a, b):
    require(device, a.dtype)
    bound = OPENCL_ULP if device.backend == "opencl" else REAL_ULP
    inputs = operation_inputs(a, b)
    got = apply_all(inputs)
    found = [line for name in inputs for line in faults(name, got[name], inputs[name], bound)]
    assert not found, "\n".join(found)


@pytest.mark.parametrize("dtype", ALL_DTYPES, ids=str)
def test_operations(device, lazy, dtype):
    check_operations(device, *oracle.operands(dtype))


@pytest.mark.parametrize("dtype", [numpy.dtype("float16"), BFLOAT16], ids=str)
def test_every_16_bit_float(device, lazy, dtype):
    with numpy.errstate(all="ignore"):
        every = numpy.arange(2**16, dtype="uint16").view(dtype) * dtype.type(1)  # quiets the NaNs
    check_operations(device, every, numpy.random.default_rng(0).permutation(every))


def rounded_once(x, dtype):
    """Real values rounded straight to a 16-bit float; astype may go through float32."""
    info = oracle.ml_dtypes.finfo(dtype)
    wide = x.astype(float).astype("g") if x.dtype == BFLOAT16 else x.astype("g")
    exponent = numpy.maximum(numpy.frexp(wide)[1] - 1, info.minexp) - info.nmant
    return (
        numpy.ldexp(numpy.rint(numpy.ldexp(wide, -exponent)), exponent).astype(float).astype(dtype)
    )


def expected_cast(x, dtype):
    """The values, and where they are defined."""
    everywhere = numpy.full(x.shape, True)
    if x.dtype.kind == "c" and dtype.kind not in "bc":
        x = x.real
    if x.dtype == BFLOAT16:
        x = x.astype("float32")
    if oracle.is_float(dtype) and dtype.itemsize == 2:
        return rounded_once(x, dtype), everywhere
    if dtype.kind in "iu" and x.dtype.kind == "f":
        whole, info = numpy.trunc(x.astype("g")), numpy.iinfo(dtype)
        return x.astype(dtype), (whole >= info.min) & (whole <= info.max)
    return x.astype(dtype), everywhere


def near_ties(dtype):
    """Values on and beside the halfway points of narrower floats, which two roundings get wrong."""
    values = [
        2**top + odd * 2 ** (top - precision) + nudge
        for top in (11, 25, 30, 31, 37, 39, 51, 52, 54, 62, 63)
        for precision in (8, 11, 24, 53)
        for odd in (1, 3)
        for nudge in (-1, 0, 1)
        if top > precision
    ]
    values += [-value for value in values]
    if dtype.kind in "iu":
        info = numpy.iinfo(dtype)
        return numpy.array([value for value in values if info.min <= value <= info.max], dtype)
    scaled = numpy.outer(numpy.array(values, float), [1, 2.0**-45, 2.0**-60, 2.0**-178])
    return scaled.ravel().astype(dtype)


def cast_inputs(dtype):
    with numpy.errstate(all="ignore"):
        random = oracle.random_values(dtype, numpy.random.default_rng(0))
        return numpy.concatenate([oracle.special_values(dtype), near_ties(dtype), random])


def cast_to_all(x):
    on_device = fr.array(x)
    dtypes = [dtype for dtype in ALL_DTYPES if has(on_device.device, dtype)]
    with warnings.catch_warnings(action="ignore", category=numpy.exceptions.ComplexWarning):
        return compute_together({dtype: fr.astype(on_device, dtype.name) for dtype in dtypes})


@pytest.mark.parametrize("source", ALL_DTYPES, ids=str)
def test_casts(device, lazy, source):
    require(device, source)
    x, found = cast_inputs(source), []
    with numpy.errstate(all="ignore"):
        for dtype, got in cast_to_all(x).items():
            want, defined = expected_cast(x, dtype)
            assert got.dtype == dtype
            found += describe(dtype.name, differ(got, want) & defined, got, want, [x])
    assert not found, "\n".join(found)


@pytest.mark.parametrize("dtype", ALL_DTYPES, ids=str)
def test_native_code_gives_the_interpreters_bits(lazy, dtype):
    inputs = operation_inputs(*oracle.operands(dtype))

    def run(tier):
        with settings(native=tier), fr.default_device("cpu"):
            return apply_all(inputs) | cast_to_all(cast_inputs(dtype))

    interpreted, launches = run(NATIVE_OFF), counters()["native_launches"]
    native = run(NATIVE_ALWAYS)
    assert counters()["native_launches"] > launches
    assert [key for key in native if differ(native[key], interpreted[key]).any()] == []


@pytest.mark.parametrize("isa", ["baseline", "avx2"])
def test_older_instruction_sets(isa):
    code = f"""
        import pytest
        chosen = "not older and not result_dtypes and not native and not opencl"
        pytest.main([{__file__!r}, "-q", "-pno:cacheprovider", "--device=cpu", "-k", chosen])
    """
    output = run_python(code, FERRULE_ISA=isa)
    assert re.fullmatch(r"\d+ passed, \d+ deselected in .*", output.splitlines()[-1]), output


@pytest.mark.parametrize("source", ["float32", "float64"])
def test_casts_out_of_range_are_alike_everywhere(device, either_path, source):
    require(device, source)
    x = fr.array(numpy.array([math.nan, math.inf, -math.inf, 1e30, -1, 300], source))
    same(fr.astype(x, "int64"), [-(2**63)] * 4 + [-1, 300], "int64")
    same(fr.astype(x, "int32"), [-(2**31)] * 4 + [-1, 300], "int32")
    same(fr.astype(x, "uint8"), [0, 0, 0, 0, 255, 44], "uint8")


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_cube_roots_of_cubes_are_exact(device, dtype):
    require(device, dtype)
    roots = numpy.arange(-255, 256, dtype=dtype) / 4
    same(fr.cbrt(fr.array(roots * roots * roots)), roots)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_round_numbers_give_round_results_on_the_cpu(dtype):
    def check(name, *inputs, want):
        arrays = [fr.array(numpy.array(x, dtype), device="cpu") for x in inputs]
        same(getattr(fr, name)(*arrays), want, dtype)

    limit = 2 ** (numpy.finfo(dtype).nmant + 1)
    counts = [n for n in range(23) if 5**n < limit]
    check("log10", [10.0**n for n in counts], want=counts)
    check("log2", [2.0**n for n in range(-126, 127)], want=range(-126, 127))
    check("exp2", range(-126, 127), want=[2.0**n for n in range(-126, 127)])
    check("hypot", [3, 5, 8, 7, 20], [4, 12, 15, 24, 21], want=[5, 13, 17, 25, 29])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_powers_that_fit_are_exact(device, dtype):
    require(device, dtype)
    limit = 2 ** (numpy.finfo(dtype).nmant + 1)
    powers = [(base, n) for base in range(-40, 41) for n in range(54) if abs(base) ** n < limit]
    powers += [(base, n) for base in (2, -2, 0.5, 0.25) for n in range(-60, 61)]
    powers += [(base, n) for base in (1.5, -0.75, 2.5) for n in range(10)]
    bases, exponents = (fr.array(numpy.array(x, dtype)) for x in zip(*powers, strict=True))
    same(fr.pow(bases, exponents), [float(base) ** n for base, n in powers], dtype)


@pytest.mark.parametrize("name", oracle.OPERATIONS)
def test_result_dtypes(name):
    function = oracle.ufunc(name)
    for dtypes in itertools.product(DTYPES, repeat=function.nin):
        inputs = [numpy.ones(1, dtype) for dtype in dtypes]
        arrays = [fr.array(x, device="cpu") for x in inputs]
        try:
            want = plain_result(name, *inputs).dtype
        except TypeError:
            with pytest.raises(TypeError):
                getattr(fr, name)(*arrays)
        else:
            assert fr.asnumpy(getattr(fr, name)(*arrays)).dtype == want, dtypes


@pytest.mark.parametrize("dtype", [d for d in DTYPES if numpy.dtype(d).kind in "iu"])
def test_division_by_one_integer(tier, dtype):
    least, most = numpy.iinfo(dtype).min, numpy.iinfo(dtype).max
    a = numpy.random.default_rng(0).integers(least, most, 5003, dtype, endpoint=True)
    a[:6] = least, least + 1, 0, 1, most - 1, most
    x = fr.array(a)
    divisors = 0, 1, -1, 2, 3, -7, 64, 100, 2**32 + 1, most // 2 + 1, most // 2 + 2, most, least
    for divisor in (d for d in divisors if least <= d <= most):
        with numpy.errstate(all="ignore"):
            for name in "floor_divide", "remainder", "fmod":
                same(getattr(fr, name)(x, divisor), getattr(numpy, name)(a, divisor))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint32", "int64", "uint64"])
def test_division_is_exact_beside_each_multiple(dtype):
    least, most = numpy.iinfo(dtype).min, numpy.iinfo(dtype).max
    rng = numpy.random.default_rng(1)
    divisors = rng.integers(1, most, 300, dtype) >> rng.integers(0, most.bit_length(), 300, dtype)
    for divisor in set(divisors.tolist()) - {0}:
        multiples = rng.integers(least, most, 400, dtype, endpoint=True) // divisor * divisor
        a = numpy.concatenate([multiples - 1, multiples])
        x = fr.array(a, device="cpu")
        same(x // divisor, a // divisor)
        same(x % divisor, a % divisor)


def test_complex_expm1_of_zero_is_positive(device):
    result = fr.expm1(fr.array([complex(-0.0, 0.0)], "complex64"))
    assert not fr.signbit(result.real).any()


def test_complex_corners_of_the_array_api_standard(device):
    limit = fr.tanh(fr.array([complex(math.inf, 2)], "complex64"))
    assert limit == 1 and not fr.signbit(limit.imag)
    assert fr.isnan(fr.atanh(fr.array([complex(math.nan, 1e30)], "complex64")).imag)
