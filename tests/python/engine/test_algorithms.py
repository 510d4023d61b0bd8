"""Sorts, scans, scatters and searches against NumPy, on both sides of each size at which they
change method."""

import numpy as np
import pytest

import ferrule as fr

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
INEXACT = ["float16", "float32", "float64", "complex64", "complex128"]
DTYPES = ["bool", *INTEGERS, *INEXACT]


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def awkward(rng, dtype, shape):
    """Values over the dtype's whole range, with many ties and every special value."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    if dtype.kind == "c":
        parts = awkward(rng, np.finfo(dtype).dtype, (*shape, 2))
        return parts.view(dtype).reshape(shape)
    values = rng.integers(0, 256, (*shape, dtype.itemsize), "uint8").view(dtype).reshape(shape)
    if dtype.kind == "f":
        special = [0.0, -0.0, 1.0, -1.0, np.inf, -np.inf, np.nan, -np.nan]
    else:
        special = [0, 1, np.iinfo(dtype).min, np.iinfo(dtype).max]
    return np.where(rng.random(shape) < 0.4, rng.choice(np.array(special, dtype), shape), values)


def assert_same_bits(found, expected):
    found = fr.asnumpy(found)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(found.ravel().view("uint8"), expected.ravel().view("uint8"))


def check_sorts(device, values, axis=-1):
    order = np.argsort(values, axis=axis, kind="stable")
    x = fr.array(values, device=device)
    assert_same_bits(fr.argsort(x, axis=axis), order)
    assert_same_bits(fr.sort(x, axis=axis), np.take_along_axis(values, order, axis))


@pytest.mark.parametrize("dtype", DTYPES)
def test_sorts_every_dtype(device, rng, dtype):
    for shape in [(1, 50), (21, 37), (2, 2049), (1, 65537)]:
        check_sorts(device, awkward(rng, dtype, shape))


@pytest.mark.parametrize(
    "shape",
    [
        (0, 3),
        (3, 0),
        (9, 1),
        (3, 16),
        (3, 17),
        (4, 17),
        (1100, 2),
        (9, 1024),
        (9, 1025),
        (3, 2048),
    ]
    + [
        (2, 3072),
        (2, 3073),
        (65, 2100),
        (1, 32769),
        (1, 65536),
        (3, 65537),
        (1, 2_200_000),
    ],
)
def test_sorts_every_size(device, rng, shape):
    check_sorts(device, rng.normal(size=shape))


def test_sorts_along_any_axis(device, rng):
    for axis in range(3):
        check_sorts(device, awkward(rng, "float32", (5, 40, 3)), axis)


SKEWED = {
    "equal": lambda rng, n: np.full(n, 7),
    "rising": lambda rng, n: np.arange(n),
    "falling": lambda rng, n: np.arange(n)[::-1],
    "outliers": lambda rng, n: np.r_[2**63 - 1, rng.integers(0, 999, n), -(2**63)],
    "mostly zero": lambda rng, n: rng.integers(0, 2**62, n) * (rng.random(n) < 0.01),
    "every scale": lambda rng, n: rng.integers(0, 2**62, n) >> rng.integers(0, 62, n),
    "far clusters": lambda rng, n: (rng.integers(-2, 2, n) << 62) + rng.integers(0, 99, n),
}


@pytest.mark.parametrize("kind", SKEWED)
def test_sorts_skewed_keys(device, rng, kind):
    for length in [3000, 200_000]:
        check_sorts(device, SKEWED[kind](rng, length))


@pytest.mark.parametrize("dtype", ["int8", "uint64", "float16", "float64", "complex64"])
def test_descending_sorts_are_stable_with_nan_last(device, rng, dtype):
    for shape in [(20, 30), (1, 70_000)]:
        values = awkward(rng, dtype, shape)
        order = np.argsort(~values if dtype in INTEGERS else -values, kind="stable")
        x = fr.array(values, device=device)
        assert_same_bits(fr.argsort(x, descending=True), order)
        assert_same_bits(fr.sort(x, descending=True), np.take_along_axis(values, order, -1))


@pytest.mark.parametrize("dtype", DTYPES)
def test_scans_every_dtype(device, rng, dtype):
    for shape in [(300,), (300, 3), (40, 20)]:
        values = rng.integers(0, 3, shape).astype(dtype)
        signs = rng.choice([1, -1], shape).astype(dtype)
        if values.dtype.kind == "c":
            values = values + 1j * values[::-1]
        found = fr.cumulative_sum(fr.array(values, device=device), axis=0)
        assert_same_bits(found, np.cumsum(values, axis=0))
        found = fr.cumulative_prod(fr.array(signs, device=device), axis=0)
        np.testing.assert_array_equal(fr.asnumpy(found), np.cumprod(signs, axis=0), strict=True)


@pytest.mark.parametrize("length", [1, 32, 33, 256, 257, 1025, 2048, 2049, 65536, 65537, 131_073])
def test_scans_every_size(device, rng, length):
    for shape in [(3, length, 1), (2, length, 2), (1, length, 16)]:
        values = rng.integers(-99, 99, shape).astype("float64")
        found = fr.cumulative_sum(fr.array(values, device=device), axis=1)
        assert_same_bits(found, np.cumsum(values, axis=1))


@pytest.mark.parametrize("shape", [(70_000,), (3000, 20)])
def test_running_sums_keep_negative_zeros_and_infinities(device, shape):
    values = np.full(shape, -0.0)
    assert_same_bits(fr.cumulative_sum(fr.array(values, device=device), axis=0), values)
    values[1000], values[2500] = np.inf, -np.inf
    with np.errstate(invalid="ignore"):
        expected = np.cumsum(values, axis=0)
    found = fr.cumulative_sum(fr.array(values, device=device), axis=0)
    np.testing.assert_array_equal(fr.asnumpy(found), expected)


def test_a_running_product_stays_zero_though_later_factors_overflow(device):
    found = fr.cumulative_prod(fr.array(np.arange(70_000.0), device=device))
    assert_same_bits(found, np.zeros(70_000))


@pytest.mark.parametrize("shape", [(3_000_000,), (150_000, 16)])
def test_long_running_sums_are_accurate(device, shape):
    values = np.full(shape, 0.1, "float32")
    found = fr.cumulative_sum(fr.array(values, device=device), axis=0)
    np.testing.assert_allclose(fr.asnumpy(found), np.cumsum(values, 0, "float64"), rtol=1e-5)


@pytest.mark.parametrize("dtype", ["bool", "float16", "int32", "float64", "complex128"])
@pytest.mark.parametrize("shape", [(50,), (50, 3), (50, 2, 9)])
def test_the_last_of_equal_indices_wins(device, rng, dtype, shape):
    expected = awkward(rng, dtype, shape)
    indices = rng.integers(0, 40, 5000)
    values = awkward(rng, dtype, (5000, *shape[1:]))
    target = fr.array(expected, device=device)
    target[::-1][fr.array(indices, device=device)] = fr.array(values, device=device)
    for index, value in zip(indices, values, strict=True):
        expected[::-1][index] = value
    assert_same_bits(target, expected)


@pytest.mark.parametrize("count", [1, 7, 8, 4096, 4097, 32769, 2_100_000])
def test_nonzero(device, rng, count):
    for share in [0, 0.01, 0.5, 1]:
        mask = rng.random(count) < share
        assert_same_bits(fr.nonzero(fr.array(mask, device=device))[0], np.flatnonzero(mask))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted(device, rng, dtype, side):
    values = awkward(rng, dtype, (7, 33))
    for length in [0, 1, 1000]:
        ordered = np.sort(awkward(rng, dtype, (length,)), kind="stable")
        operands = fr.array(ordered, device=device), fr.array(values, device=device)
        found = fr.searchsorted(*operands, side=side)
        assert_same_bits(found, np.searchsorted(ordered, values, side=side))


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("axis", [0, 1])
def test_long_products_leave_their_range_just_where_numpys_do(device, dtype, axis):
    lines = np.random.default_rng(0).uniform(0.99, 1.01, (6, 5000)).astype(dtype)
    lines[1, 100], lines[1, 3000:3002] = 0, 1e30  # a later block overflows, after a zero
    lines[2, 0], lines[2, 3000:3002] = 1e-30, 1e30  # that block again, but the product does not
    lines[3, 0], lines[3, 3000:3002] = 1e-30, [1e-30, 1e30]  # the product, but not the block
    lines[4, 0], lines[4, 3000:3002] = 1e30, [1e-30, 1e-30]
    lines[5] *= 0.9
    lines = lines if axis else lines.T.copy()
    got = fr.asnumpy(fr.cumprod(fr.array(lines), axis))
    np.testing.assert_allclose(got, np.cumprod(lines, axis), rtol=1e-4, atol=1e-42)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int64", "float16", "float32", "float64"])
@pytest.mark.parametrize("kinds", [2, 100, 1500])
@pytest.mark.parametrize("rare", [0, 3000])
def test_sorts_a_long_row_of_few_values(rng, dtype, kinds, rare):
    """A sample can miss the rare values, so that their tally overflows."""
    values = rng.choice(awkward(rng, dtype, (kinds,)), 400_001)
    values[1 : rare + 1] = awkward(rng, dtype, (rare,))
    if values.dtype.kind == "f":
        values[rng.integers(0, values.size, 400)] = [0.0, -0.0, np.nan, -np.nan] * 100
    check_sorts("native", values)
