"""Time the whole scripts in bench/programs with NumPy and with ferrule, and compare their results.

python bench/scripts.py --device cpu

The first run starts with an empty kernel cache; the others follow it in the same process. By the
tenth, the kernels that matter are native, as they soon are in a process that finds them cached.
"""

import argparse
import contextlib
import io
import os
import runpy
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy

import ferrule as fr

PROGRAMS = sorted(Path(__file__).with_name("programs").glob("*.py"))

Results = dict[str, numpy.ndarray]


def load(path: Path) -> Callable[[ModuleType], dict[str, Any]]:
    return runpy.run_path(str(path))["run"]


def timed(run: Callable[[ModuleType], dict[str, Any]], xp: ModuleType) -> tuple[float, Results]:
    """The seconds that a run takes, with reading its results back, and those."""
    with contextlib.redirect_stdout(io.StringIO()):
        start = time.perf_counter()
        results = {name: fr.asnumpy(value) for name, value in run(xp).items()}
        return time.perf_counter() - start, results


def wrong_results(got: Results, want: Results) -> list[str]:
    def agree(a: numpy.ndarray, b: numpy.ndarray) -> bool:
        tolerance = 1e-3 if b.dtype == numpy.float32 else 1e-7
        is_alike = (a.dtype, a.shape) == (b.dtype, b.shape)
        return is_alike and bool(numpy.linalg.norm(a - b) <= tolerance * numpy.linalg.norm(b))

    return [name for name in want if not agree(got[name], want[name])]


def race() -> bool:
    print(f"{'seconds':22}{'NumPy':>8}{'first':>8}{'second':>8}{'tenth':>8}")
    speedups, are_right = [], True
    for path in PROGRAMS:
        run = load(path)
        (cold, want), opening, (warm, _) = (timed(run, xp) for xp in (numpy, fr, numpy))
        runs = [opening, *(timed(run, fr) for _ in range(9))]
        base, (first, second, *_, tenth) = min(cold, warm), (seconds for seconds, _ in runs)
        speedups.append([base / seconds for seconds in (first, second, tenth)])
        wrong = sorted({name for _, got in runs for name in wrong_results(got, want)})
        are_right &= not wrong
        figures = "".join(f"{seconds:8.3f}" for seconds in (base, first, second, tenth))
        print(f"{path.stem:22}{figures}", *(f"wrong {name}" for name in wrong), flush=True)
    means = (statistics.geometric_mean(column) for column in zip(*speedups, strict=True))
    print(f"{'speed-up':30}" + "".join(f"{mean:7.2f}x" for mean in means))
    return are_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as cache:
        os.environ["FERRULE_CACHE_DIR"] = cache  # read when the first device is found
        fr.set_default_device(options.device)
        return 0 if race() else 1


if __name__ == "__main__":
    sys.exit(main())
