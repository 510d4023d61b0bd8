"""Scattered loads that a kernel repeats come from a packed copy."""

import numpy
import pytest
from support import same, sample

import ferrule as fr


def squared_distances(a, b):
    d = a[..., :, None, :] - b[..., None, :, :]
    return (d * d).sum(axis=-1)


def copies(*arrays):
    return sum(kernel.operations == ("copy",) for kernel in fr.explain(*arrays))


@pytest.mark.parametrize("features", [3, 8, 20])
@pytest.mark.parametrize("dtype", ["int8", "float32", "float64", "complex64"])
def test_sums_over_points_are_copied_for_only_if_they_are_many(fast_device, dtype, features):
    a, b = sample((2500, features), dtype), sample((3001, features), dtype)
    x, y = fr.array(a), fr.array(b)
    totals = squared_distances(x, y).sum(axis=1)
    few = squared_distances(x[:8], y).sum(axis=1)
    assert (copies(totals), copies(few)) == (1, 0)
    same(totals[-3:], squared_distances(a[-3:], b).sum(axis=1))
    same(totals[:8], squared_distances(a[:8], b).sum(axis=1))


def test_a_table_of_distances_is_copied_for_only_if_the_features_are_many(fast_device):
    for features, wanted in (3, 0), (12, 1):
        a = sample((1500, features), "int32")
        table = squared_distances(fr.array(a), fr.array(a))
        assert copies(table) == wanted
        same(table, squared_distances(a, a))


def test_explain_shows_the_copy_as_a_temporary(fast_device):
    x = fr.array(sample((3000, 3), "float32"))
    plan = fr.explain(squared_distances(x, x).sum(axis=1))
    (written,) = (traffic for traffic in plan[0].traffic if traffic.is_write)
    assert (written.dtype, written.bytes, written.is_result) == ("float32", x.nbytes, False)
    assert plan.temporary_bytes == x.nbytes


def test_a_plan_repacks_views_that_move_and_arrays_that_change(fast_device):
    def program(xp, points):
        for start in range(3):
            others = points[:, start : start + 1400][:, ::-1]
            points[:, :, 0] += squared_distances(points, others[..., :1]).max(axis=-1) % 7
        return points

    a = sample((2, 1500, 3), "int32")
    points = program(fr, fr.array(a))
    assert copies(points) >= 3
    same(points, program(numpy, a))


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_patches_are_gathered_from_planes_of_a_stack(tier, dtype):
    def program(xp, images, rows, columns):
        return images[:, rows, columns].transpose(1, 2, 0).reshape(len(rows), -1)

    rng = numpy.random.default_rng(0)
    inputs = sample((96, 20, 20), dtype), *rng.integers(0, 20, (2, 9, 700))
    same(program(fr, *map(fr.array, inputs)), program(numpy, *inputs))
