"""Turns that meet in an array: a `prange` loses no update, and a `range` keeps its order."""

import math

import numpy
import pytest
from support import same

import ferrule as fr
from ferrule._base.settings import settings
from ferrule._jit import serial

from .oracle import ITEMS, identity_of, like_uncompiled, load_module, outcome, skip_without

SCRIPT = """from ferrule import prange

def function(x, y, k):
    n = len(k)
    for i in {}:
        {}
"""


def function_of(turns, body, folder):
    text = SCRIPT.format(turns, body.replace("\n", "\n        "))
    return load_module(folder / "user.py", text).function


def operands():
    rng = numpy.random.default_rng(3)
    return (
        rng.integers(9, size=4 * ITEMS),
        rng.integers(9, size=(ITEMS, 4)),
        rng.integers(4, size=ITEMS),
    )


HOW_A_PRANGE_RUNS = {
    "x[k[i]] += 1": "in_blocks",
    "x[0] -= i\ny[k[i], 1] |= i": "in_blocks",
    "x[k[i]] = max(x[k[i]], i % 50)": "in_blocks",
    "x[:4] += y[i]": "in_blocks",
    "for j in range(2):\n    x[j] += y[i, j]": "in_blocks",
    "x[i] += 1\nx[i + 1] += 2": "in_blocks",
    "x[y[i]] += 1": "in_blocks",
    "x[k[i]] += 0.5 + i": "in_order",
    "y[i, 0] = x[k[i]]\nx[k[i]] += 1": "in_order",
    "if i % 50 > x[k[i]]:\n    x[k[i]] = i % 50": "in_order",
    "x[i + 1] = x[i] + 1": "in_order",
    "x[0] = 2 * i\ny[i] = x[0]": "in_order",
    "x[0] += i\nx[0] *= -1": "in_order",
    "x[2 * i] += x[2 * i + 1]": "grid",
    "for j in range(4):\n    x[4 * i + j] *= y[i, j]": "grid",
    "x[3 * i : 3 * i + 3] += y[i, 1:]": "grid",
    "y[i, 0] += y[i - 1, 1]\nx[n - 1 - i] += 1": "grid",
    "if i % 2:\n    x[i] += x[i - 1]": "grid",
}


@pytest.mark.parametrize("body", HOW_A_PRANGE_RUNS)
def test_a_prange_loses_no_update(device, body, tmp_path, sampled):
    skip_without(device, "fp64")
    sampled(HOW_A_PRANGE_RUNS, body, 6)
    function = function_of("prange(n)", body, tmp_path)
    compiled = fr.jit(function)
    got, want = outcome(compiled, operands(), fr), outcome(function, operands(), numpy)
    assert identity_of(got) == identity_of(want)
    (plan,) = compiled._rewritten.loops[-1].parallel.plans()
    wanted = HOW_A_PRANGE_RUNS[body]
    has_atomics = device.backend != "native" and "atomic64" in device.aspects
    if wanted == "in_blocks" and has_atomics and body != "x[y[i]] += 1":
        wanted = "grid"
    assert next(how for how in ("grid", "in_blocks", "in_order") if getattr(plan, how)) == wanted


def test_sums_into_an_array_are_repeatable(device):
    @fr.jit
    def weigh(keys, weights, bins):
        totals, count = fr.zeros(bins, fr.float32), 0
        for i in fr.prange(len(keys)):
            totals[keys[i]] += weights[i]
            count += 1
        return totals, count

    rng = numpy.random.default_rng(0)
    keys, weights, results = rng.integers(7, size=300_000), rng.random(300_000, "float32"), set()
    for threads in 1, 2, 5:
        with settings(threads=threads):
            totals, count = weigh(fr.array(keys), fr.array(weights), 7)
            results.add((*totals.tolist(), count))
    ((*totals, count),) = results
    assert count == len(keys) and totals == pytest.approx(numpy.bincount(keys, weights), rel=1e-5)
    totals, _ = weigh(fr.asarray([5, 5]), fr.ones(2, fr.float32), 1 << 25)  # too many for copies
    assert totals[5] == 2


def test_a_long_prange_that_runs_in_order_says_so():
    @fr.jit
    def count_up(x):
        for i in fr.prange(1, len(x)):
            x[i] = x[i - 1] + 1

    with pytest.warns(fr.exceptions.PerformanceWarning, match=r"in order.* meet at x\[i\] in line"):
        count_up(x := fr.zeros(2000, fr.int32))
    assert x[-1] == 1999


IS_A_GRID = {
    ("range(n)", "y[i] += x[k[i] : k[i] + 4] * x[i - 1]"): True,
    ("range(1, n, 2)", "x[i] += x[i - 1]"): True,
    ("range(n - 1, -1, -1)", "t = y[i] * 2\nx[i] = t.sum()"): True,
    ("range(n)", "for j in range(1, 4):\n    y[i, j] += y[i, j - 1]"): True,
    ("range(n)", "for j in range(4):\n    y[i, j] = x[i + j]"): True,
    ("y", "i[1:] = i[:-1]"): True,
    ("range(1, n)", "x[i] += x[i - 1]"): False,
    ("range(n)", "x[k[i]] = i"): False,
    ("range(n)", "x[2 * i : 2 * i + 3] = i"): False,
    ("range(n)", "for j in range(5):\n    x[3 * i + j] = i"): False,
    ("range(n)", "y[i, 0] = n\nn = i"): False,
    ("range(n)", "x[i] = i\nif k[i] == 3 and i > 99:\n    break"): False,
}


def grids_of(function):
    caches = fr.jit(function)._rewritten.loops[-1].serial._grids.values()
    return [grid for cache in caches for grid in cache.compiled() if grid.code.source()]


@pytest.fixture
def eager_grids(monkeypatch, whole_loops):
    monkeypatch.setattr(serial, "GRID_WORK", (0, 0))


@pytest.mark.parametrize("loop", IS_A_GRID, ids=str)
def test_turns_of_a_range_run_side_by_side_only_if_they_cannot_meet(
    device, loop, tmp_path, eager_grids, sampled
):
    sampled(IS_A_GRID, loop, 4)
    function = function_of(*loop, tmp_path)
    like_uncompiled(function, *operands())
    assert bool(grids_of(function)) == IS_A_GRID[loop]


def test_turns_that_meet_by_wrapping_round_or_through_an_alias_run_in_order(device, eager_grids):
    def function(source, target, first):
        for i in range(first, len(target)):
            target[i] = target[i] * 3 + source[i] + i

    like_uncompiled(function, numpy.arange(ITEMS), numpy.arange(ITEMS), -ITEMS)
    x, want = fr.arange(ITEMS), numpy.arange(ITEMS)
    fr.jit(function)(x[:-1], x[1:], 0)
    function(want[:-1], want[1:], 0)
    same(x, want)


def test_a_bad_index_in_a_grid_leaves_what_python_would(device, eager_grids):
    def take(x, indices, out):
        for i in range(len(out)):
            out[i] = x[int(indices[i])]

    indices = numpy.arange(ITEMS)
    indices[150] = 999
    error = like_uncompiled(
        take, numpy.arange(ITEMS), indices, numpy.zeros(ITEMS, int), is_compiled=False
    )
    assert error[0] is IndexError and grids_of(take)


def test_a_grid_of_floats_alone_can_hand_a_turn_to_python(device, eager_grids):
    skip_without(device, "fp64")

    def roots(x):
        for i in range(len(x)):
            x[i] = math.sqrt(x[i])

    error = like_uncompiled(roots, numpy.linspace(9, -1, ITEMS), is_compiled=False)
    assert error[0] is ValueError and grids_of(roots)


def test_a_loop_round_large_independent_ones_lets_those_run_side_by_side(device):
    @fr.jit
    def diffuse(u, v):
        for _ in range(2):
            for i in range(1, len(u) - 1):
                for j in range(1, len(u) - 1):
                    v[i, j] = u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1]
            u[1:-1, 1:-1] = v[1:-1, 1:-1]

    u = fr.ones((700, 700), fr.int32)
    diffuse(u, fr.zeros_like(u))
    same(u[2:-2, 2:-2], numpy.full((696, 696), 16, "int32"))
    (grid,) = diffuse._rewritten.loops[1].serial._grids[2].compiled()
    assert diffuse.sources() == [grid.code.source()]
