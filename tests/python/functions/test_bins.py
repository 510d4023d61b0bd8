"""Searches among knots and edges, at the sizes where each way of doing them takes over."""

import numpy as np
import pytest
from support import close, equal, same

import ferrule as fr
from ferrule._base.settings import settings

rng = np.random.default_rng(0)
KNOTS = {
    "even": np.linspace(-3, 3, 41),
    "geometric": np.geomspace(1e-9, 3, 60),
    "repeated": np.repeat(np.arange(-3.0, 4), 3),
    "infinite": np.array([-np.inf, *np.linspace(-1, 1, 20), np.inf]),
    "vast": np.linspace(-1, 1, 20) * 1.7e308,
    "constant": np.ones(12),
    "long and even": np.linspace(-3, 3, 200_001),
    "long": np.sort(rng.normal(size=9000)),
}


def points_around(knots, count):
    specials = [np.nan, np.inf, -np.inf, 0.0, -0.0]
    near = [knots[:99], np.nextafter(knots[:99], -np.inf), np.nextafter(knots[-99:], np.inf)]
    return np.concatenate([specials, knots[-1:], *near, rng.normal(0, 2, count)])[:count]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("count", [30, 20_000])
@pytest.mark.parametrize("kind", KNOTS)
def test_each_search_agrees_with_numpys(device, kind, count):
    knots, heights = KNOTS[kind], rng.normal(size=len(KNOTS[kind]))
    x = points_around(knots, count)
    ours = fr.array(x), fr.array(knots)
    for side in "left", "right":
        same(fr.searchsorted(ours[1], ours[0], side), np.searchsorted(knots, x, side))
    same(fr.histogram(*ours)[0], np.histogram(x, knots)[0])
    close(fr.interp(*ours, fr.array(heights), 7), np.interp(x, knots, heights, 7))


def test_a_table_that_ends_in_nans():
    table, x = np.array([*range(20), np.nan, np.nan], "float32"), points_around(np.arange(9.0), 500)
    for side in "left", "right":
        got = fr.searchsorted(fr.array(table), fr.array(x, "float32"), side)
        same(got, np.searchsorted(table, x.astype("float32"), side))


def test_integers_beyond_the_precision_of_doubles(device):
    x, edges = 2**60 + np.arange(10), 2**60 + np.array([1, 2, 5, 8])
    same(fr.histogram(fr.array(x), fr.array(edges))[0], [1, 3, 4], "int64")
    weights = 2**55 + np.arange(10)
    got = fr.histogram(fr.arange(10), fr.array([0, 2, 3]), weights=fr.array(weights))[0]
    same(got, [2**56 + 1, 2**56 + 5], "int64")


@pytest.mark.parametrize(("axes", "bins"), [(1, 5000), (2, 90), (3, 6), (4, 3)])
def test_points_of_any_number_of_coordinates(device, axes, bins):
    points, weights = rng.normal(size=(150_000, axes)), rng.integers(0, 9, 150_000) / 4
    ends = [(-2, 1.5)] * axes
    for given in None, weights:
        ours = None if given is None else fr.array(given)
        got = fr.histogramdd(fr.array(points), bins, ends, weights=ours)[0]
        equal(got, np.histogramdd(points, bins, ends, weights=given)[0])


def test_weighted_bins_do_not_depend_on_the_threads():
    x, weights = (fr.array(rng.normal(size=400_000), device="native") for _ in range(2))
    runs = []
    for threads in 1, 2:
        with settings(threads=threads):
            runs.append(fr.asnumpy(fr.histogram(x, 3, weights=weights)[0]))
    assert np.array_equal(*runs)


def test_a_few_points_in_a_long_table_make_no_pass_over_it(device):
    knots, heights = fr.array(np.linspace(0, 1, 100_000)), fr.array(rng.normal(size=100_000))
    assert fr.explain(fr.interp(fr.array([0.3, 0.7]), knots, heights)).temporary_bytes < 1000
