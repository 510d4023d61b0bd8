"""Rows of 2 to 4 elements, which the CPU moves as whole vectors."""

import numpy
import pytest
from support import same, sample

import ferrule as fr


def shuffle_columns(xp, x, keep):
    width = x.shape[1]
    stacked = xp.stack([x[:, (k + 1) % width] for k in range(width)], axis=1)
    return stacked, xp.where(keep[:, None] > 0, x, x[:, :1])


@pytest.mark.parametrize("width", [2, 3, 4])
@pytest.mark.parametrize("dtype", ["bool", "uint8", "float16", "float32", "float64", "complex64"])
def test_columns_are_picked_apart_and_put_together(tier, dtype, width):
    x, keep = sample((5003, width), dtype), sample((5003,), "float32")
    results = shuffle_columns(fr, fr.array(x), fr.array(keep))
    fr.sync(*results)
    for got, want in zip(results, shuffle_columns(numpy, x, keep), strict=True):
        same(got, want)


def test_rows_that_stream_start_anywhere(tier):
    a = numpy.random.default_rng(0).random((3, 700_001), numpy.float32)
    x = fr.array(a)
    same(fr.stack([x, -x, x + 1], axis=-1), numpy.stack([a, -a, a + 1], axis=-1))


def test_writing_some_columns_leaves_the_others(tier):
    a, scale = sample((5003, 4), "float32"), sample((5003, 1), "float32")
    x = fr.array(a)
    x[:, :3] *= fr.array(scale)
    a[:, :3] *= scale
    same(x, a)


@pytest.mark.parametrize("width", [2, 3, 4])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
@pytest.mark.parametrize("start", [0, 1])
def test_whole_rows_are_read_for_each_column(tier, dtype, width, start):
    def program(xp, flat, weights):
        x = flat[start:].reshape(-1, width)
        return (x * weights).sum(axis=1), x.max(axis=1), x[:, 0] - x[:, -1], x[:, :-1].min(axis=1)

    rng = numpy.random.default_rng(0)
    flat = rng.integers(0, 50, start + 5008 * width).astype(dtype)
    weights = numpy.arange(1, width + 1, dtype=dtype)
    results = program(fr, fr.array(flat), fr.array(weights))
    for got, want in zip(results, program(numpy, flat, weights), strict=True):
        same(got, want)


@pytest.mark.parametrize(("extent", "rank"), [(2, 14), (3, 9), (5, 6)])
@pytest.mark.parametrize("dtype", ["uint8", "float64", "complex64"])
def test_many_short_axes_are_permuted(tier, dtype, extent, rank):
    def program(xp, x):
        moved = x.transpose(order)
        return moved.copy(), xp.where(moved == x, x[..., :1], xp.flip(moved, (1, -1)))

    order = numpy.random.default_rng(1).permutation(rank).tolist()
    a = sample((extent,) * rank, dtype)
    for got, want in zip(program(fr, fr.array(a)), program(numpy, a), strict=True):
        same(got, want)
