"""Run the differential test over a range of seeds."""

import argparse
import faulthandler
import math
import multiprocessing
import sys
import time
import traceback

from ferrule._interop import fallback

from .compare import find_mismatch
from .generator import generate
from .isolate import find_mismatch_isolated
from .shrink import check_seed

SEED, RAN, FAILED = range(3)


def seed_range(text):
    first, _, end = text.partition(":")
    return range(int(first), int(end) if end else int(first) + 1)


def check_share(options, seeds, tally):
    """Check each seed, and keep `tally`: the current seed, programs run, and failures."""
    faulthandler.enable()
    find = find_mismatch_isolated if options.isolate else find_mismatch
    deadline = time.monotonic() + options.seconds
    for seed in seeds:
        tally[SEED] = seed
        if options.show:
            program = generate(seed)
            print(f"# seed {seed}, with settings {program.settings}\n{program}\n", flush=True)
        try:
            report = check_seed(seed, options.device, options.native, find, not options.whole)
        except Exception:
            report = f"# seed {seed} broke the test itself\n{traceback.format_exc()}"
        if report:
            print(report, flush=True)
            tally[FAILED] += 1
        tally[RAN] += 1
        if tally[FAILED] == options.max_failures or time.monotonic() > deadline:
            break


def check_in_processes(options):
    context = multiprocessing.get_context("fork")  # no device has been opened yet
    tallies = [context.RawArray("q", 3) for _ in range(options.processes)]
    workers = [
        context.Process(
            target=check_share, args=(options, options.seeds[number :: len(tallies)], tally)
        )
        for number, tally in enumerate(tallies)
    ]
    for worker in workers:
        worker.start()
    for worker, tally in zip(workers, tallies, strict=True):
        worker.join()
        if worker.exitcode != 0:
            print(f"# seed {tally[SEED]} ended its process with {worker.exitcode}; try --isolate")
            tally[RAN] += 1
            tally[FAILED] += 1
    return tallies


def main():
    fallback.is_enabled = False  # NumPy would hide a refusal
    parser = argparse.ArgumentParser(prog="python -m differential", description=__doc__)
    parser.add_argument("--seeds", type=seed_range, default="0:1000", help="N, or FIRST:END")
    parser.add_argument("--device", default="cpu", help="a device filter")
    parser.add_argument("--native", action="store_true", help="also compile every kernel")
    parser.add_argument("--isolate", action="store_true", help="survive and shrink crashes; slower")
    parser.add_argument("--whole", action="store_true", help="do not shrink a program that fails")
    parser.add_argument("--show", action="store_true", help="print each program before it runs")
    parser.add_argument("--max-failures", type=int, default=10, help="in each process")
    parser.add_argument("--seconds", type=float, default=math.inf, help="stop after this long")
    parser.add_argument("--processes", type=int, default=1, help="share the seeds among so many")
    options = parser.parse_args()

    started, tallies = time.monotonic(), [[0, 0, 0]]
    if options.processes == 1:
        check_share(options, options.seeds, tallies[0])
    else:
        tallies = check_in_processes(options)
    ran, failures = (sum(tally[column] for tally in tallies) for column in (RAN, FAILED))
    print(f"{failures} of {ran} programs failed, in {time.monotonic() - started:.0f} s")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
