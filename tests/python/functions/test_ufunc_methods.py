"""reduceat, accumulate and at, with enough elements to take each of their paths."""

import numpy as np
import pytest
from support import same, sample

import ferrule as fr

rng = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("shape", "axis"), [((40_000,), 0), ((3, 5000), 1), ((5000, 3), 0), ((2, 1100, 9), 1)]
)
@pytest.mark.parametrize("name", ["add", "minimum", "subtract"])
def test_uneven_segments(device, name, shape, axis):
    a = sample(shape, "float32")
    starts = [0, 1, 2, 2, 9, 60, 33, 1025, 1024, 7, shape[axis] - 1, 31]
    got = getattr(fr, name).reduceat(fr.array(a), fr.array(starts), axis)
    same(got + 0, getattr(np, name).reduceat(a, starts, axis) + 0)


@pytest.mark.parametrize("order", [np.sort, np.asarray])
def test_segments_that_threads_share(order):
    a, starts = sample((3, 400_000), "int32"), order(rng.integers(0, 400_000, 60))
    same(fr.add.reduceat(fr.array(a), fr.array(starts), 1), np.add.reduceat(a, starts, 1))


def test_a_long_float32_segment_does_not_drift(device):
    sums = fr.add.reduceat(fr.full(2_000_000, 0.1, "float32"), [0, 5])
    np.testing.assert_allclose(fr.asnumpy(sums), [0.5, 199_999.5], rtol=1e-5)


@pytest.mark.parametrize("last", [-30, 7])
def test_gcd_of_many(device, last):
    a = rng.integers(-1000, 1000, 70_000) * 6
    a[-1] = last
    same(fr.gcd.reduce(fr.array(a)), np.gcd.reduce(a))
    same(fr.gcd.accumulate(fr.array(a)), np.gcd.accumulate(a))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64"])
@pytest.mark.parametrize("kind", ["bitwise", "logical"])
@pytest.mark.parametrize("name", ["and", "or", "xor"])
def test_running_bits(name, kind, dtype):
    a, name = sample((70_000, 2), dtype), f"{kind}_{name}"
    a[:500] = name.endswith("and")
    same(getattr(fr, name).accumulate(fr.array(a)), getattr(np, name).accumulate(a))


@pytest.mark.parametrize(
    ("name", "dtype", "of_values"),
    [
        ("floor_divide", "int32", "int64"),
        ("remainder", "int64", "int64"),
        ("add", "int8", "float64"),
        ("less", "float32", "float32"),
        ("negative", "int16", None),
        ("sqrt", "int32", None),
    ],
)
@pytest.mark.parametrize(("places", "width"), [(5, 1), (3000, 1), (40, 3)])
def test_at_takes_repeats_in_order(device, name, dtype, of_values, places, width):
    a = rng.integers(50, 100, (places, width)).astype(dtype)
    indices = rng.integers(0, places, 2 * places + 1)
    values = [rng.uniform(1, 3, (len(indices), width)).astype(of_values)] if of_values else []
    x = fr.array(a)
    getattr(fr, name).at(x, fr.array(indices), *map(fr.array, values))
    getattr(np, name).at(a, indices, *values)
    same(x, a)


def test_segments_of_a_composed_ufunc():
    a = np.array([2.0, 3, 2, 0.5, 4])
    same(fr.float_power.reduceat(fr.array(a), [0, 3, 1]), np.float_power.reduceat(a, [0, 3, 1]))
