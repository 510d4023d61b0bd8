#!/usr/bin/env python3
"""Time ferrule.linalg beside NumPy, or on CUDA beside CuPy, from one tiny matrix to long stacks.

    linalg.py
    linalg.py --device cuda --only 'inv|eig'

A time is the best of the calls, on float64, with the result computed and the device idle again.
"""

import argparse
import importlib
import re
import time

import numpy

import ferrule as fr

SQUARE = [(3, 3), (8, 8), (100_000, 3, 3), (20_000, 8, 8), (5000, 16, 16), (512, 512)]
CASES = {
    **dict.fromkeys(["solve", "inv", "det", "cholesky"], SQUARE),
    "qr": [(5000, 4, 4), (512, 512)],
    "svd": [(5000, 4, 4), (200, 200)],
    "eigh": [(5000, 4, 4), (50, 64, 64)],
    "eigvals": [(200, 3, 3)],
    "lstsq": [(200_000, 6)],
}


def operands_for(name, shape):
    a = numpy.random.default_rng(0).standard_normal(shape) / shape[-1] ** 0.5
    if name in ("cholesky", "eigh"):
        return [a @ a.mT + numpy.eye(shape[-1])]
    return [a, a[..., :1] + 1] if name in ("solve", "lstsq") else [a]


def wait_for(library):
    if library is fr:
        fr.sync()
    elif library.__name__ == "cupy":
        library.cuda.Device().synchronize()


def best_seconds(library, name, operands, seconds):
    function, arrays = getattr(library.linalg, name), [library.array(x) for x in operands]
    times, deadline = [], time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        _result = function(*arrays)  # held, or ferrule would have nothing to compute
        wait_for(library)
        times.append(time.perf_counter() - start)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="native")
    parser.add_argument("--only", default="", help="a regular expression for the functions' names")
    parser.add_argument("--seconds", type=float, default=0.3, help="to spend on each time")
    options = parser.parse_args()
    fr.set_default_device(options.device)
    rival = importlib.import_module("cupy" if fr.Device().backend == "cuda" else "numpy")
    print(f"{fr.Device().name}: microseconds in ferrule, in {rival.__name__}, and their ratio")
    for name in filter(re.compile(options.only).search, CASES):
        for shape in CASES[name]:
            operands = operands_for(name, shape)
            ours, theirs = (best_seconds(x, name, operands, options.seconds) for x in (fr, rival))
            times = f"{ours * 1e6:12.1f}{theirs * 1e6:12.1f}{ours / theirs:7.2f}"
            print(f"{name:10}{shape!s:18}{times}", flush=True)


if __name__ == "__main__":
    main()
