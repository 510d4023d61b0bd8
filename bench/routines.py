#!/usr/bin/env python3
"""Time each routine alone beside NumPy, or on CUDA beside CuPy.

    routines.py
    routines.py --device cuda --sizes 1e7 --only 'pad|linalg'

The calls are the first of each row of the tests' table, tests/python/routines/. A time is the best
of the calls, each with its results computed and the device idle again, less that of no call
at all. The last lines list the routines that take over 1.3 times as long as their rival. A plain
copy moves nothing in ferrule until one side is written, so it seems free.
"""

import argparse
import importlib
import multiprocessing
import os
import re
import statistics
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache, partial
from pathlib import Path

import ferrule as fr

sys.path.insert(0, str(Path(__file__).parent.parent / "tests" / "python"))
table = importlib.import_module("routines.table")

TOO_SLOW = 1.3
SMALL = 10_000  # elements, up to which the cost of the call is what is measured
NOISE = 50e-6  # seconds: on more, a view takes no longer, and its ratio says nothing
SHORTEST = 20e-9  # seconds: the clock tells no less
LONG_CALL = 0.25  # seconds: one such call of NumPy's tells enough

host_input = lru_cache(maxsize=4)(table.make_input)


@lru_cache(maxsize=12)
def placed_input(library, *recipe):
    return library.array(host_input(*recipe))


def wait_for(library):
    if library is fr:
        fr.sync()
    elif library.__name__ == "cupy":
        library.cuda.Device().synchronize()


def best_of(run, prepare, library, options):
    def timed():
        prepare()
        wait_for(library)
        start = options.clock()
        _result = run()  # held, or ferrule would have nothing to compute
        wait_for(library)
        return options.clock() - start

    first = timed()
    if first > LONG_CALL and library.__name__ == "numpy":
        return first
    best = spent = timed()
    while spent < options.seconds:
        seconds = timed()
        best, spent = min(best, seconds), spent + seconds
    return min(first, best)


def best_seconds(row, library, size, options):
    call, dtype = row.calls[0], row.dtypes[0]
    makers = row.makers_for(call).items()
    arrays = {name: placed_input(library, name, make, dtype, size).copy() for name, make in makers}

    def forget():
        for x in arrays.values():
            if x.dtype.kind in "bi":
                x |= x.dtype.type(0)  # ferrule remembers a mask's places, and an index's range

    whole, empty = (
        best_of(row.bind(text, library, arrays, dtype, size), forget, library, options)
        for text in (call, "None")
    )
    return max(whole - empty, SHORTEST)


def compare(row, size, options):
    """Our time and the rival's. The second is None if the rival cannot make that call."""
    size = size if options.uncapped else min(size, row.largest_timed)
    rival = importlib.import_module(rival_name())
    ours = best_seconds(row, fr, size, options)
    try:
        return ours, best_seconds(row, rival, size, options)
    except Exception:
        return ours, None


def rival_name():
    return "cupy" if fr.Device().backend == "cuda" else "numpy"


def chosen_rows(options):
    return [row for row in table.all_rows() if row.timed and re.search(options.only, row.names)]


def start(options):
    fr.random.set_random_state(fr.random.RandomState(fr.random.Philox4x32(0)))
    fr.set_default_device(options.device)
    warnings.simplefilter("ignore")


def rehearse(options, index):
    """Leave a row's kernels, ours and the rival's, in their disk caches."""
    options.seconds = 0
    for size in options.sizes:
        compare(chosen_rows(options)[index], size, options)


def compile_side_by_side(options):
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), context, start, (options,)) as pool:
        for index in range(len(chosen_rows(options))):
            pool.submit(partial(rehearse, options, index))


def show(ours, theirs):
    if theirs is None:
        return f"{ours * 1e6:12.2f}{'-':>12}{'':7}"
    return f"{ours * 1e6:12.2f}{theirs * 1e6:12.2f}{ours / theirs:7.2f}"


def summarise(times, size):
    noise = NOISE if size > SMALL else 0
    ratios = {call: ours / theirs for call, (ours, theirs) in times.items() if theirs}
    working = {call: ratio for call, ratio in ratios.items() if min(times[call]) > noise}
    slow = {call: r for call, r in ratios.items() if r > TOO_SLOW and times[call][0] > noise}
    print(f"\nAt {size:,} elements, beside {rival_name()}: {len(ratios)} calls")
    if working:
        mean = statistics.geometric_mean(working.values())
        print(f"geometric mean ratio of the {len(working)} that are not free in either: {mean:.2f}")
    print(f"{len(slow)} over {TOO_SLOW} times its time")
    for call in sorted(slow, key=slow.get, reverse=True):
        print(f"{slow[call]:8.2f}  {call!r}")


def read_options():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="native")
    parser.add_argument(
        "--sizes",
        default="16,1e3,1e7",
        type=lambda text: sorted(int(float(size)) for size in text.split(",")),
        help="numbers of elements",
    )
    parser.add_argument("--only", default="", help="a regular expression for the routines' names")
    parser.add_argument("--seconds", type=float, default=0.01, help="to spend on each time")
    parser.add_argument(
        "--uncapped",
        action="store_true",
        help="give the slowest routines, marked *, the full size too",
    )
    parser.add_argument(
        "--cpu-time",
        dest="clock",
        action="store_const",
        const=time.process_time,
        default=time.perf_counter,
        help="count the CPU time of all threads, which a busy machine disturbs less",
    )
    return parser.parse_args()


def main():
    options = read_options()
    start(options)
    if fr.Device().backend != "native":
        compile_side_by_side(options)
    print(f"{fr.Device().name}: microseconds in ferrule, in {rival_name()}, and their ratio")
    print(" " * 48 + "".join(f"{f'{size:,} elements':>31}" for size in options.sizes))
    by_call, failures = {}, []
    for row in chosen_rows(options):
        try:
            times = [compare(row, size, options) for size in options.sizes]
        except Exception as error:
            failures.append(f"{row.calls[0]!r} failed: {error!r}")
            continue
        is_capped = row.largest_timed < options.sizes[-1] and not options.uncapped
        note = f"  * {row.largest_timed:,}" if is_capped else ""
        print(f"{row.calls[0]!r:48.47}{''.join(show(*pair) for pair in times)}{note}", flush=True)
        by_call[row.calls[0]] = times
    for place, size in enumerate(options.sizes):
        summarise({call: times[place] for call, times in by_call.items()}, size)
    sys.exit("\n".join(failures) or 0)


if __name__ == "__main__":
    main()
