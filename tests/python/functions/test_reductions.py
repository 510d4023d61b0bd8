from itertools import permutations, product

import numpy
import pytest
from support import DTYPES, agree, agree_on, close, same, sample

import ferrule as fr

FUNCTIONS = "sum prod min max any all argmin argmax count_nonzero cumsum".split()


@pytest.mark.parametrize("dtype", DTYPES)
def test_each_dtype(device, dtype):
    agree(lambda xp, x: tuple(getattr(xp, name)(x, 1) for name in FUNCTIONS), sample((7, 3), dtype))


@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2), (2, 1), ()])
def test_any_axes_of_a_transposed_array(device, either_path, axis):
    x = sample((3, 40, 11)).transpose(2, 0, 1)
    agree_on(f"x.sum({axis}), x.max({axis}, keepdims=True), x.mean({axis})", x=x)
    agree_on(f"x.var({axis}), x.std({axis}, keepdims=True)", compare=close, x=x)


@pytest.mark.parametrize(
    "expression",
    [
        "x.sum(dtype='int8')",
        "x.sum(1, initial=5)",
        "x.sum(0, where=x > 0)",
        "x.sum(where=False)",
        "x.prod(1, where=[True, False, True, False])",
        "x.max(1, initial=2)",
        "x.min(0, initial=9, where=x > 0)",
        "x[:0].max(0, initial=-3)",
        "x.any(0, where=x < 0)",
        "x.all(1, keepdims=True)",
        "x.sum(0, out=xp.zeros(4))",
        "x.argmax(keepdims=True)",
        "xp.amax(x), xp.amin(x)",
        "x.cumsum()",
        "x.cumprod(0)",
        "xp.cumulative_sum(x, axis=1, include_initial=True)",
        "xp.cumulative_prod(x[0], dtype=float)",
        "xp.sum([1, 2.5])",
        "xp.sum(3)",
    ],
)
def test_keywords(device, expression):
    agree_on(expression, x=sample((3, 4), "int32"))


@pytest.mark.parametrize(
    "expression",
    [
        "x.mean(dtype='float32')",
        "x.mean(1, where=x != 0)",
        "x.var(0, ddof=1)",
        "xp.std(x, correction=1.5)",
        "x.var(1, where=x != 0, ddof=1)",
    ],
)
def test_keywords_of_statistics(device, expression):
    agree_on(expression, compare=close, x=sample((3, 9)))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize(("size", "spots"), [(5, [2]), (67, [66]), (50_001, [31_337, 44_000])])
def test_extremes_and_their_places_agree_about_nan(device, dtype, size, spots):
    a = numpy.linspace(-3, 8, size).astype(dtype)
    a[spots] = numpy.nan
    agree_on("x.max(), x.min(), x.argmax(), x.argmin()", x=a)
    agree_on("x.max(0), x.argmin(0)", x=numpy.stack([a, a[::-1]], axis=1))


def test_first_of_equal_extremes_wins(device):
    agree_on("x.argmax(), x.argmin(0), x.argmax(1)", x=sample((700, 300), "int8"))


@pytest.mark.parametrize("transposed", [False, True])
def test_float32_sums_do_not_drift(device, transposed):
    rows, row = 2_000_000, numpy.array([0.1, 0.45, 0.7], "float32")
    x = fr.array(numpy.tile(row, (rows, 1)), order="F" if transposed else "C")
    exact = row.astype("float64")
    numpy.testing.assert_allclose(fr.asnumpy(x.sum(0)), exact * rows, rtol=1e-4)
    numpy.testing.assert_allclose(fr.asnumpy(x.mean(0)), exact, rtol=1e-4)
    numpy.testing.assert_allclose(float(x.sum()), exact.sum() * rows, rtol=1e-4)


def test_empty_arrays(device, either_path):
    agree_on(
        "x.sum() + 2.5, x.sum(0), x.prod(1), x.all(), x.any(0), x.max(1), x.cumsum(0)",
        x=sample((0, 4)),
    )
    with pytest.warns(RuntimeWarning, match="Mean of empty slice"):
        same(fr.ones(0).mean(), numpy.nan)


@pytest.mark.parametrize(
    ("expression", "error"),
    [
        ("x.sum(2)", fr.AxisError),
        ("x.argmax(-3)", fr.AxisError),
        ("x.cumsum(2)", fr.AxisError),
        ("x.sum((0, -2))", ValueError),
        ("x.sum(0.0)", TypeError),
        ("x[:0].max()", ValueError),
        ("x[:0].argmin(0)", ValueError),
        ("x.max(where=x > 0)", ValueError),
        ("x.sum(0, out=fr.ones(2))", ValueError),
        ("fr.cumulative_sum(x)", ValueError),
        ("x.var(ddof=1, correction=1)", ValueError),
    ],
)
def test_bad_arguments(expression, error):
    with pytest.raises(error):
        eval(expression, {"fr": fr, "x": fr.ones((2, 3))})


def test_reducing_no_axis_of_a_broadcast_keeps_numpys_order(device):
    agree_on("xp.prod(xp.broadcast_to(x, (16, 5, 6)), axis=())", x=sample((5, 1)))


@pytest.mark.parametrize("shape", [(1, 4, 5, 2), (3, 1, 5, 1), (1, 1, 5, 2)])
def test_reducing_a_transposed_broadcast_keeps_numpys_order(shape):
    for order, axis in product(permutations(range(4)), [(), 0, 1, 2, 3, (0, 2)]):
        got, want = (
            xp.broadcast_to(xp.zeros(shape), (3, 4, 5, 2)).transpose(order).sum(axis)
            for xp in (fr, numpy)
        )
        assert got.strides == want.strides


@pytest.mark.parametrize("place", [0, 4095, 4096, 139_000, 140_002])
def test_the_first_extreme_of_a_very_long_row(device, place):
    a = numpy.random.default_rng(0).random((2, 140_003), "float32")
    a[0, place::1000], a[1, place::5000] = 2, numpy.nan
    x = fr.array(a)
    for call in ("x.argmax(1)", "x.argmin(-1, keepdims=True)", "x.argmax()", "x[0].argmax(0)"):
        same(eval(call, {"x": x}), eval(call, {"x": a}))


@pytest.mark.parametrize("shape", [(1101, 1003), (131, 9001), (3, 700, 517)])
def test_long_columns_go_in_bands_and_keep_their_order(tier, shape):
    def program(x, weights):
        return weights @ x, (x * x).mean(axis=-2) + x.max(axis=-2), x[..., 1:, ::-1].sum(axis=-2)

    rng = numpy.random.default_rng(0)
    a, weights = rng.random(shape), rng.random(shape[-2])
    x = fr.array(a)
    found = program(x, fr.array(weights))
    fr.sync(*found)
    for got, want in zip(found, program(a, weights), strict=True):
        close(got, want)
    same(x.sum(axis=-2)[..., :40].copy(), fr.array(a[..., :40]).sum(axis=-2))
