"""Time the first run of each script in bench/programs on a GPU, each in a process of its own.

python bench/first_runs.py --device cuda

A script runs with an empty kernel cache, and then with one that has seen only the other scripts.
The first figure includes loading cuFFT and cuSOLVER, and the rest do not.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy
from scripts import PROGRAMS, load, timed

import ferrule as fr

OTHERS = "others' cache"


def load_libraries() -> None:
    x = fr.asarray(numpy.random.default_rng(0).random((64, 8)))
    fr.sync(fr.fft.irfft2(fr.fft.rfft2(x)), fr.linalg.lstsq(x, x[:, 0])[0])


def run_twice(script: Path, loads_libraries: bool) -> None:
    run = load(script)
    fr.sync(fr.asarray(numpy.ones(1)))  # opens the device
    if loads_libraries:
        load_libraries()
    print(timed(run, fr)[0], timed(run, fr)[0], time.time())


def in_new_process(script: Path, device: str, cache: Path, *flags: str) -> list[float]:
    """The seconds of its first run, of its second, and of its exit."""
    variables = os.environ | {"FERRULE_DEVICE": device, "FERRULE_CACHE_DIR": str(cache)}
    command = [sys.executable, __file__, "--child", *flags, str(script)]
    output = subprocess.run(command, env=variables, stdout=subprocess.PIPE, check=True).stdout
    first, second, end = map(float, output.split())
    return [first, second, time.time() - end]


def race(scripts: list[Path], device: str, folder: Path) -> None:
    caches = {script: folder / script.stem for script in scripts}
    with_none = {script: in_new_process(script, device, caches[script]) for script in scripts}
    print(f"{'':22}{'empty cache':^16}{OTHERS:^16}")
    print(f"{'seconds':22}{'first':>8}{'exit':>8}{'first':>8}{'second':>8}{'2x + 0.2':>10}")
    for script in scripts:
        shared = folder / f"without_{script.stem}"
        for other in set(scripts) - {script}:
            shutil.copytree(caches[other], shared, dirs_exist_ok=True)
        first, second, _ = in_new_process(script, device, shared, "--loads-libraries")
        cold, _, leaving = with_none[script]
        figures = "".join(f"{seconds:8.3f}" for seconds in (cold, leaving, first, second))
        print(f"{script.stem:22}{figures}{2 * second + 0.2:10.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", nargs="*", type=Path, default=PROGRAMS)
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--loads-libraries", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        run_twice(options.scripts[0], options.loads_libraries)
        return
    with tempfile.TemporaryDirectory() as folder:
        race(options.scripts, options.device, Path(folder))


if __name__ == "__main__":
    main()
