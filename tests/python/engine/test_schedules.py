"""Kernels that take a shape's own path give NumPy's values, and the same bits in every tier."""

import numpy
import pytest
from support import same, sample

import ferrule as fr
from ferrule._base.settings import NATIVE_ALWAYS, NATIVE_OFF, settings


def check_in_both_tiers(program, *inputs):
    """Whole numbers are compared with NumPy; fractions, whose sums show their order, by tier."""

    def run(native, arrays):
        with settings(native=native, immediate_size=0):
            result = program(fr, *(fr.array(x, device="cpu") for x in arrays))
            fr.sync(result)
        return result

    same(run(NATIVE_ALWAYS, inputs), program(numpy, *(x.copy() for x in inputs)))
    if inputs[0].dtype.kind == "f":
        fractions = [x / 7 for x in inputs]
        same(run(NATIVE_ALWAYS, fractions), fr.asnumpy(run(NATIVE_OFF, fractions)))


WITH_EDGES = {
    "rolls": lambda xp, x: xp.roll(x, 2, 1) + xp.roll(xp.roll(x, -1, 0), -3, 1) * x,
    "nested": lambda xp, x: xp.roll(xp.roll(x, 1, 1) + x, -2, 1),
    "padded": lambda xp, x: xp.concat([x[:, :3] * 2, x, x[:, -1:]], axis=1)[:, ::-1] + 1,
    "summed": lambda xp, x: xp.sum(xp.roll(x, 5, 1) * x, axis=1),
    "halves": lambda xp, x: xp.concat([xp.roll(x, 1, 1), x], axis=1) + 1,
}


@pytest.mark.parametrize("name", WITH_EDGES)
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_the_interior_meets_the_edges(name, dtype):
    for columns in 33, 64, 101, 1000:
        check_in_both_tiers(WITH_EDGES[name], sample((5, columns), dtype))


def test_edges_of_a_result_that_bypasses_the_cache():
    check_in_both_tiers(WITH_EDGES["nested"], sample((2101, 1003)))


def add_product(xp, a, x, y):
    y += a @ x
    return y


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("rows", [131, 134, 135, 256])
def test_rows_that_are_folded_side_by_side(rows, dtype):
    a, x, y = sample((rows, 1030), dtype), sample(1030, dtype, seed=1), sample(rows, dtype, seed=2)
    check_in_both_tiers(add_product, a, x, y)
    check_in_both_tiers(lambda xp, a: a[::-1].max(axis=1) + xp.arange(rows, device=a.device), a)


def test_bands_of_a_narrow_matrix():
    check_in_both_tiers(lambda xp, a, y: y @ a, sample((30_001, 37)), sample(30_001, seed=1))


@pytest.mark.parametrize("axes", [None, (1, 3), (0, 2, 3), (2, 3)])
def test_a_short_fastest_axis_is_reduced_last(device, axes):
    a = sample((7, 9, 20, 12), "float32")
    same((fr.array(a) * 2).sum(axes), (a * 2).sum(axes))
    same(fr.array(a).T.max(axes, keepdims=True), a.T.max(axes, keepdims=True))


@pytest.mark.parametrize("dtype", ["int16", "bool", "float32"])
def test_extremes_over_axes_that_step_as_one(fast_device, dtype):
    a = sample((6, 5, 40, 7), dtype)
    x = fr.array(a)
    for view in "x", "x.T", "x[:, 1:]", "x[::-1, ::-1]", "x[..., :1]":
        for axes in None, (0, 1), (1, 2, 3), (0, 2, 3):
            same(eval(view, {"x": x}).max(axes), eval(view, {"x": a}).max(axes))


@pytest.mark.parametrize("extreme", [fr.max, fr.min])
def test_fusion_does_not_choose_between_zeros(fast_device, lazy, extreme):
    x = fr.array(sample((200, 4, 17), "float32"))
    stored = x * 0.0
    fr.sync(stored)
    same(extreme(x * 0.0, axis=(1, 2)), fr.asnumpy(extreme(stored, axis=(1, 2))))


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float16", "float64"])
@pytest.mark.parametrize("shape", [(300, 33), (40, 5, 700), (3, 30_000)])
def test_places_of_extremes_in_stored_rows(shape, dtype):
    a = sample(shape, dtype)
    a[1, ..., -1] = 9
    if a.dtype.kind == "f":
        a[0, ..., 20::7] = numpy.nan
    x = fr.array(a, device="cpu")
    same(x.argmax(-1), a.argmax(-1))
    same(x.argmin(-1, keepdims=True), a.argmin(-1, keepdims=True))


def test_components_that_share_their_work(device):
    def saturated(pixels):
        grey = pixels[:, 0] + 2 * pixels[:, 1] + pixels[:, 2]
        return pixels * 3 - grey[:, None]

    pixels = sample((400_003, 3), "float32")
    same(saturated(fr.array(pixels)), saturated(pixels))
