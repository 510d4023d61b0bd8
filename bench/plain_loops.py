#!/usr/bin/env python3
"""Race loops as people write them against Numba, on the CPU, from one source for both.

Prints the best time of a call. The libraries take turns, and their results are compared.
"""

import argparse
import math
import statistics
import time
import types

import numba
import numpy as np

import ferrule as fr

xp, prange = np, range  # each library's copy of a program has its own


def sparse_rows(starts, columns, values, x, out):
    for i in range(len(out)):
        total = 0.0
        for k in range(starts[i], starts[i + 1]):
            total += values[k] * x[columns[k]]
        out[i] = total


def sparse_rows_prange(starts, columns, values, x, out):
    for i in prange(len(out)):
        total = 0.0
        for k in range(starts[i], starts[i + 1]):
            total += values[k] * x[columns[k]]
        out[i] = total


def upwind(u, wind, is_wall, out):
    for i in range(1, len(u) - 1):
        for j in range(1, u.shape[1] - 1):
            if is_wall[i, j]:
                out[i, j] = 0.0
            elif wind[i, j] > 0:
                out[i, j] = u[i, j] - wind[i, j] * (u[i, j] - u[i, j - 1]) + 0.1 * u[i - 1, j]
            else:
                out[i, j] = u[i, j] - wind[i, j] * (u[i, j + 1] - u[i, j]) + 0.1 * u[i + 1, j]


def upwind_prange(u, wind, is_wall, out):
    for i in prange(1, len(u) - 1):
        for j in range(1, u.shape[1] - 1):
            if is_wall[i, j]:
                out[i, j] = 0.0
            elif wind[i, j] > 0:
                out[i, j] = u[i, j] - wind[i, j] * (u[i, j] - u[i, j - 1]) + 0.1 * u[i - 1, j]
            else:
                out[i, j] = u[i, j] - wind[i, j] * (u[i, j + 1] - u[i, j]) + 0.1 * u[i + 1, j]


def cell_lists(points, side, out):
    heads = xp.full((side, side), -1, np.int64)
    following = xp.empty(len(points), np.int64)
    for i in range(len(points)):
        cx, cy = int(points[i, 0] * side), int(points[i, 1] * side)
        following[i] = heads[cx, cy]
        heads[cx, cy] = i
    for i in prange(len(points)):
        cx, cy, energy = int(points[i, 0] * side), int(points[i, 1] * side), 0.0
        for dx in range(-1, 2):
            for dy in range(-1, 2):
                j = heads[(cx + dx) % side, (cy + dy) % side]
                while j >= 0:
                    square = (points[i, 0] - points[j, 0]) ** 2 + (points[i, 1] - points[j, 1]) ** 2
                    if j != i and square * side * side < 1:
                        energy += 1 / (square + 0.01)
                    j = following[j]
        out[i] = energy


def metropolis(beta, sweeps, spins):
    n = len(spins)
    xp.random.seed(1)
    for _ in range(sweeps * n * n):
        i, j = xp.random.randint(n), xp.random.randint(n)
        around = spins[(i + 1) % n, j] + spins[i - 1, j] + spins[i, (j + 1) % n] + spins[i, j - 1]
        cost = 2 * spins[i, j] * around
        if cost <= 0 or xp.random.random() < math.exp(-beta * cost):
            spins[i, j] = -spins[i, j]


def partition(weights, out):
    """The cheapest ways to cut a row into runs, each of which costs the square of its sum."""
    for end in range(1, len(out)):
        best = math.inf
        for start in range(end):
            best = min(best, out[start] + weights[start:end].sum() ** 2 + 9.0)
        out[end] = best


def tally(keys, weights, out):
    for i in range(len(keys)):
        out[keys[i]] += weights[i]


def cholesky(a):
    for i in range(len(a)):
        for j in range(i):
            a[i, j] = (a[i, j] - (a[i, :j] * a[j, :j]).sum()) / a[j, j]
        a[i, i] = math.sqrt(a[i, i] - (a[i, :i] * a[i, :i]).sum())


def sparse(rng):
    starts = np.concatenate([[0], np.cumsum(np.minimum(rng.zipf(1.7, 100_000), 2000))])
    count, rows = starts[-1], len(starts) - 1
    return (
        starts,
        rng.integers(rows, size=count),
        rng.random(count),
        rng.random(rows),
        np.zeros(rows),
    )


def flow(rng):
    y, x = np.mgrid[:1000, :1000]
    return (
        rng.random(x.shape),
        np.sin(x / 9 + y / 13),
        rng.random(x.shape) < 0.02,
        np.zeros(x.shape),
    )


UNCHECKED = " unchecked"
# Each program's inputs, of which it writes the last.
INPUTS = {
    "sparse_rows": sparse,
    "sparse_rows" + UNCHECKED: sparse,
    "sparse_rows_prange": sparse,
    "upwind": flow,
    "upwind_prange": flow,
    "cell_lists": lambda rng: (rng.random((50_000, 2)), 100, np.zeros(50_000)),
    "metropolis": lambda rng: (0.4, 20, rng.choice([-1, 1], (128, 128))),
    "partition": lambda rng: (rng.random(400), np.zeros(401)),
    "tally": lambda rng: (rng.integers(999, size=4 << 20), rng.random(4 << 20), np.zeros(999)),
    "cholesky": lambda rng: (np.eye(300) * 300 + 1,),
}


def copy_for(function, **names):
    return types.FunctionType(function.__code__, globals() | names)


def race(name, seconds):
    """The best times of Numba and of ferrule, and whether they agree."""
    function, inputs = (
        globals()[name.removesuffix(UNCHECKED)],
        INPUTS[name](np.random.default_rng(0)),
    )
    is_parallel = "prange" in function.__code__.co_names
    theirs = numba.njit(copy_for(function, prange=numba.prange), parallel=is_parallel)
    ours = fr.jit(copy_for(function, xp=fr, prange=fr.prange), boundscheck=UNCHECKED not in name)
    racers = [(theirs, np.array), (ours, fr.array)]
    loaded = [[load(x) if isinstance(x, np.ndarray) else x for x in inputs] for _, load in racers]
    times, end = [[], []], math.inf
    while time.perf_counter() < end:
        for (program, load), given, own in zip(racers, loaded, times, strict=True):
            given[-1] = load(inputs[-1])
            start = time.perf_counter()
            program(*given)
            own.append(time.perf_counter() - start)
        end = min(end, time.perf_counter() + seconds)
    return *map(min, times), np.allclose(loaded[0][-1], fr.asnumpy(loaded[1][-1]))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default=",".join(INPUTS), help="programs, between commas")
    parser.add_argument("--seconds", type=float, default=1.0, help="to time each program for")
    options = parser.parse_args()
    fr.set_default_device("cpu")
    print(f"{'ms':24}{'Numba':>9}{'ferrule':>9}{'ratio':>7}")
    ratios = []
    for name in options.only.split(","):
        theirs, ours, agrees = race(name, options.seconds)
        ratios.append(theirs / ours)
        note = "" if agrees else "  the results differ"
        print(f"{name:24}{theirs * 1e3:9.2f}{ours * 1e3:9.2f}{ratios[-1]:7.2f}{note}", flush=True)
    print(f"{'geometric mean':42}{statistics.geometric_mean(ratios):7.2f}")


if __name__ == "__main__":
    main()
