#!/usr/bin/env python3
"""Race a GPU's products against cuBLAS, through PyTorch, at random shapes, by the device's clock.

    gemm_shapes.py --seed 7 --count 48

Products queue up behind a kernel that spins, so neither library's cost of a call is counted. The
time of one is the difference between a long run of them and a short one.
"""

import argparse
import math
import multiprocessing
import os
import random
import statistics
from collections.abc import Callable
from typing import Any, NamedTuple

import ferrule as fr

# The ranges of batch, m, n and k
KINDS = {
    "large": [(1, 1), (300, 6000), (300, 6000), (300, 6000)],
    "middling": [(1, 1), (100, 3000), (100, 3000), (100, 3000)],
    "tall": [(1, 1), (5000, 300_000), (8, 256), (8, 256)],
    "deep": [(1, 1), (8, 200), (8, 200), (10_000, 1_000_000)],
    "few rows": [(1, 1), (2, 64), (1000, 12_000), (1000, 12_000)],
    "stacked": [(50, 20_000), (5, 100), (5, 100), (5, 100)],
}
ROUNDINGS: list[Callable[[int], int]] = [
    lambda n: n,
    lambda n: math.ceil(n / 8) * 8,
    lambda n: int(float(f"{n:.1e}")),
]
TOLERANCES = {"float16": 2e-3, "float32": 5e-5, "float64": 1e-13}
SHORT_RUN, LONG_RUN = 4, 36
SPIN_CYCLES = 3_000_000


class Case(NamedTuple):
    kind: str
    batch: int
    m: int
    n: int
    k: int
    transposed: str  # "a", "b" or neither


def random_cases(seed: int, count: int) -> list[Case]:
    rng = random.Random(seed)
    cases = []
    for i in range(count):
        turn, place = divmod(i, len(KINDS))
        kind = list(KINDS)[place]
        batch, *sizes = (round(low * (high / low) ** rng.random()) for low, high in KINDS[kind])
        m, n, k = map(ROUNDINGS[turn % len(ROUNDINGS)], sizes)
        cases.append(Case(kind, batch, m, n, k, rng.choice(["", "", "", "a", "b"])))
    return cases


def operands(case: Case, dtype: str) -> tuple[fr.ndarray, fr.ndarray]:
    rng = fr.random.default_rng()

    def matrices(rows: int, columns: int, is_transposed: bool) -> fr.ndarray:
        if is_transposed:
            return matrices(columns, rows, False).mT
        shape = (case.batch, rows, columns) if case.batch > 1 else (rows, columns)
        values = (rng.random(shape, dtype=fr.float32) - 0.5).astype(dtype)
        fr.sync(values)
        return values

    return (
        matrices(case.m, case.k, case.transposed == "a"),
        matrices(case.k, case.n, case.transposed == "b"),
    )


def compile_kernels(case: Case, dtype: str) -> None:
    a, b = operands(case, dtype)
    fr.sync(a @ b)


def microseconds(multiply: Callable[[int], object]) -> float:
    import torch

    def run(count: int) -> float:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda._sleep(SPIN_CYCLES)
        start.record()
        multiply(count)
        torch.cuda.current_stream().synchronize()  # as fr.sync does
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) * 1e3

    run(LONG_RUN)
    differences = [run(LONG_RUN) - run(SHORT_RUN) for _ in range(3)]
    return statistics.median(differences) / (LONG_RUN - SHORT_RUN)


def race(case: Case, dtype: str) -> tuple[float, float]:
    import torch

    a, b = operands(case, dtype)
    # Copies, as ferrule computes at once with memory that another library can see
    their_a, their_b = (torch.from_dlpack(x.copy(order="K")) for x in (a, b))
    want = their_a.double() @ their_b.double()
    error = float((torch.from_dlpack(a @ b) - want).norm() / want.norm())
    if not error < TOLERANCES[dtype]:
        raise ValueError(f"the relative error of {case} in {dtype} is {error:.1e}")

    def theirs(count: int) -> list[Any]:
        return [their_a @ their_b for _ in range(count)]

    times = (
        microseconds(lambda count: fr.sync(*[a @ b for _ in range(count)])),
        microseconds(theirs),
    )
    torch.cuda.empty_cache()
    return times


def main() -> None:
    import torch

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=48)
    parser.add_argument("--dtypes", default="float16,float64")
    args = parser.parse_args()
    os.environ |= {"FERRULE_DEVICE": "cuda", "FERRULE_GENERIC": "0"}
    cases, dtypes = random_cases(args.seed, args.count), args.dtypes.split(",")
    with multiprocessing.get_context("spawn").Pool() as pool:
        pool.starmap(compile_kernels, [(case, dtype) for dtype in dtypes for case in cases], 1)

    torch.backends.cuda.matmul.allow_tf32 = False
    torch.cuda.set_stream(torch.cuda.ExternalStream(fr.zeros(1).queue.native_handle))
    for dtype in dtypes:
        print(f"\n{dtype + ', µs':44}{'ferrule':>9}{'cuBLAS':>9}{'ratio':>7}")
        ratios = []
        for case in cases:
            ours, theirs = race(case, dtype)
            ratios.append(theirs / ours)
            name = f"{case.kind} {case.batch} x {case.m},{case.n},{case.k} {case.transposed}"
            print(f"{name:44}{ours:9.1f}{theirs:9.1f}{ratios[-1]:7.2f}")
        print(
            f"geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f},",
            f"{sum(ratio < 0.9 for ratio in ratios)} of {len(ratios)} under 0.9",
        )


if __name__ == "__main__":
    main()
