"""Fourier transforms beside NumPy's, or on CUDA beside CuPy's.

    FERRULE_THREADS=1 python bench/transforms.py --cpu-time

A ratio is the rival's time over ferrule's, so above 1 ferrule is faster.
"""

import argparse
import math
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy

import ferrule as fr

Shape = tuple[int, ...]

# Each group has shapes, and the axes to transform: None for all.
GROUPS: dict[str, tuple[list[Shape], tuple[int, ...] | None]] = {
    "1-d": (
        [(2**k,) for k in range(6, 21, 2)]
        + [(n,) for n in (100, 360, 1000, 2048, 3375, 10_000, 44_100, 2**17, 10**6)],
        None,
    ),
    "2-d": ([(32, 32), (100, 100), (256, 256), (243, 375), (480, 640), (1024, 1024)], None),
    "3-d": ([(16, 16, 16), (30, 40, 50), (64, 64, 64), (128, 128, 128)], None),
    "tiny": ([(4,), (16,), (30,), (4, 4)], None),
    "primes": ([(17,), (101,), (1009,), (2 * 4999,), (65_537,), (257, 257), (97, 89)], None),
    "rows": ([(10_000, 8), (1000, 100), (200, 512), (64, 4096), (3, 100_000)], (1,)),
    "columns": ([(8, 10_000), (512, 200), (4096, 64), (50_000, 2), (100_000, 16)], (0,)),
}
FUNCTIONS = ("fft", "ifft", "rfft", "irfft")


def call_of(
    library: Any, function: str, signal: Any, axes: tuple[int, ...] | None, finish: Any
) -> Callable[[], object]:
    """A call that transforms `signal`, or its spectrum, and waits for the result."""
    axes = axes or tuple(range(signal.ndim))
    lengths = [signal.shape[axis] for axis in axes]
    x = library.fft.rfftn(signal, lengths, axes) if function == "irfft" else signal
    x = x if function.endswith("rfft") else x + 1j
    finish(x)
    if len(axes) == 1:
        transform = partial(getattr(library.fft, function), x, lengths[0], axes[0])
    else:
        transform = partial(getattr(library.fft, f"{function}n"), x, lengths, axes)
    return lambda: finish(transform())


def best_times(calls: list[Callable[[], object]], clock: Callable[[], float]) -> list[float]:
    """The rivals take turns, in rounds of a few milliseconds."""
    best = [math.inf] * len(calls)
    for _ in range(4):
        for i, call in enumerate(calls):
            count = max(1, int(2e-3 / best[i]))
            start = clock()
            for _ in range(count):
                call()
            best[i] = min(best[i], (clock() - start) / count)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--dtypes", default="float64,float32")
    parser.add_argument("--groups", default="1-d,2-d,3-d", help=f"of {','.join(GROUPS)}; or all")
    parser.add_argument("--cpu-time", action="store_true", help="time this thread, not the clock")
    options = parser.parse_args()
    clock = time.thread_time if options.cpu_time else time.perf_counter
    rival: Any = numpy
    wait: Any = id
    if fr.Device(options.device).backend == "cuda":
        import cupy

        rival, wait = cupy, lambda _: cupy.cuda.runtime.deviceSynchronize()

    groups = list(GROUPS) if options.groups == "all" else options.groups.split(",")
    for dtype in options.dtypes.split(","):
        print(f"{dtype:24}" + "".join(f"{name + ' us':>11}{'ratio':>6}" for name in FUNCTIONS))
        ratios: dict[str, list[float]] = {group: [] for group in groups}
        for group in groups:
            shapes, axes = GROUPS[group]
            for shape in shapes:
                signal = numpy.random.default_rng(0).random(shape, dtype)
                line = f"{group:8}{' x '.join(map(str, shape)):16}"
                for function in FUNCTIONS:
                    calls = [
                        call_of(
                            fr, function, fr.array(signal, device=options.device), axes, fr.sync
                        ),
                        call_of(rival, function, rival.asarray(signal), axes, wait),
                    ]
                    ours, theirs = best_times(calls, clock)
                    ratios[group].append(theirs / ours)
                    line += f"{ours * 1e6:11.1f}{theirs / ours:6.1f}"
                print(line, flush=True)
        ratios["all"] = [ratio for listed in ratios.values() for ratio in listed]
        for group, listed in ratios.items():
            mean = statistics.geometric_mean(listed)
            print(f"{dtype} {group}: geometric mean {mean:.2f}, least {min(listed):.2f}")


if __name__ == "__main__":
    main()
