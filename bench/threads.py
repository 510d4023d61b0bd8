"""What threads cost each other, and how soon Ctrl-C takes effect.

python bench/threads.py --library build
"""

import argparse
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy

import ferrule as fr

HERE = Path(__file__).parent


def stored(*shape: int) -> Any:
    return fr.array(numpy.random.default_rng(0).random(shape))


@fr.jit
def smooth(x: Any, steps: int) -> None:
    for _ in range(steps):
        x[0] = x[0] * 0.999 + 1


def long_works() -> dict[str, Callable[[], object]]:
    matrix, line = stored(4000, 4000), stored(10**8)
    smooth(fr.zeros(1), 10**8)

    def in_place() -> None:
        line[1:] = fr.sin(fr.sin(fr.sin(line[1:]) ** 1.5))
        fr.sync(line)

    return {
        "product": lambda: fr.sync(matrix @ matrix),
        "sort": lambda: fr.sync(fr.sort(line)),
        "loop": lambda: smooth(fr.zeros(1), 5 * 10**8),
        "kernel in place": in_place,
    }


def small_operations_beside(work: Callable[[], object]) -> list[float]:
    x, seconds = stored(64), []
    worker = threading.Thread(target=work)
    worker.start()
    while worker.is_alive():
        time.sleep(0.002)
        start = time.perf_counter()
        float((x[1:] + 1)[0])
        seconds.append(time.perf_counter() - start)
    return seconds


def seconds_to_stop(work: Callable[[], object], delay: float) -> float:
    threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.perf_counter()
    try:
        while True:
            work()
    except KeyboardInterrupt:
        return time.perf_counter() - start - delay


def seconds_for_two_sorters(xp: Any) -> float:
    def sort_often() -> None:
        x = xp.array(numpy.random.default_rng(0).random(30_000))
        for _ in range(1000):
            float(xp.sort(x)[0])

    threads = [threading.Thread(target=sort_often) for _ in range(2)]
    start = time.perf_counter()
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return time.perf_counter() - start


def run_callers_in_c(library: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "threads"
        command = ["cc", "-O2", "-pthread", HERE / "threads.c", "-I", HERE.parent / "include"]
        command += [library / "libferrule.so", f"-Wl,-rpath,{library}", "-o", program]
        subprocess.run(command, check=True)
        subprocess.run([program], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, help="the folder of libferrule.so, to time C too")
    options = parser.parse_args()
    signal.signal(signal.SIGINT, signal.default_int_handler)

    print("ms                 small operation beside it: median, worst    Ctrl-C: worst")
    for name, work in long_works().items():
        seconds = small_operations_beside(work)
        stop = max(seconds_to_stop(work, delay) for delay in (0.05, 0.12, 0.2))
        print(f"{name:<44}{numpy.median(seconds) * 1e3:7.3f}{max(seconds) * 1e3:7.3f}", end="")
        print(f"{stop * 1e3:17.0f}")
    ours, numpys = (min(seconds_for_two_sorters(xp) for _ in range(3)) for xp in (fr, numpy))
    print(f"two threads that sort: {ours * 1e3:.0f} ms, and NumPy {numpys * 1e3:.0f}", flush=True)
    if options.library:
        run_callers_in_c(options.library.resolve())


if __name__ == "__main__":
    main()
