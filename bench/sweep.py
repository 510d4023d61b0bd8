#!/usr/bin/env python3
"""Look for cliffs: time random calls of the tests' table beside NumPy, on the CPU.

    sweep.py
    sweep.py --seed 7 --samples 500 --sizes 1e4,1e8 --only 'sort|cum'
    sweep.py --seed 7 --pick 12,40

A sample is one call of tests/python/routines/ with a dtype, a size, shapes and strides, all drawn
from the seed and the sample's number. Without a seed, a run takes new ones. The last lines list
the worst samples, which `--pick` runs again.
"""

import argparse
import math
import random
import runpy
import secrets
import statistics
import time
import zlib
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import ferrule as fr

# It cannot be imported: the tests' table is a package of the same name.
timing = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("routines.py"))))
table = timing.table

TOO_SLOW = 1.1
WAIT = 2e-6  # seconds that are added to both times, for the wait that only ferrule needs
LONG_ENOUGH = 0.03  # seconds: a call that takes NumPy so long gets no larger inputs
GROWTH = 4
SHORT_SIDE = 40
SHAPES = ("square", "square", "tall", "wide", "any")
STRIDES = ("packed", "packed", "packed", "transposed", "reversed", "stepped", "padded")


@dataclass
class Sample:
    row: table.Row
    call: str
    dtype: str
    size: int
    shape: str
    strides: str
    seed: int

    def source(self, name):
        """What makes the input of this name. All of a sample's inputs agree in their shapes."""
        source = table.Source(self.dtype, self.size, zlib.crc32(name.encode()))
        if self.shape != "square":
            rng = random.Random(self.seed)
            longest = math.isqrt(self.size) if self.shape == "any" else SHORT_SIDE
            short, other = (log_uniform(rng, 2, max(longest, 2)) for _ in range(2))
            way = -1 if self.shape == "wide" else 1
            source.matrix = (max(self.size // short, 2), short)[::way]
            source.block = (max(self.size // short // other, 2), other, short)[::way]
        return source

    def bind(self, library):
        """The call, on inputs of that library, and those inputs."""
        arrays = {
            name: laid_out(library, make(self.source(name)), self.strides)
            for name, make in self.row.makers_for(self.call).items()
        }
        return self.row.bind(self.call, library, arrays, self.dtype, self.size), arrays

    def __str__(self):
        names, source = self.row.names_in(self.call), self.source("")
        shape = source.block if "t" in names else self.size
        shape = source.matrix if names & {"m", "n", "mnan", "mmask"} else shape
        return f"{self.dtype:10} {shape!s:17} {self.strides:10} {self.call!r}"


def log_uniform(rng, low, high):
    return round(math.exp(rng.uniform(math.log(low), math.log(high))))


def laid_out(library, x, strides):
    """The same elements, as a view of a new array of that library."""
    if type(x) is not np.ndarray or x.ndim == 0 or strides == "packed":
        return library.array(x)
    if strides == "transposed":
        return library.array(x.T, order="C").T
    if strides == "reversed":
        return library.array(x[..., ::-1], order="C")[..., ::-1]
    if strides == "stepped":
        return library.array(x.repeat(2, -1))[..., ::2]
    return library.array(np.concatenate([x[..., :1], x], -1))[..., 1:]


def draw(rows, options, number):
    rng = random.Random(f"{options.seed} {number}")
    row = rng.choice(rows)
    call = rng.choice([row.calls[0], rng.choice(row.calls)])
    size = min(log_uniform(rng, options.sizes[0], options.sizes[-1]), row.largest_timed)
    choices = rng.choice(row.dtypes), size, rng.choice(SHAPES), rng.choice(STRIDES)
    return Sample(row, call, *choices, rng.getrandbits(32))


def grow(sample):
    """Try ever larger inputs up to the sample's size, since some calls take its square in time."""
    wanted, sample.size = sample.size, min(sample.size, 256)
    while sample.size < wanted:
        run, _ = sample.bind(np)
        began = time.perf_counter()
        run()
        if time.perf_counter() - began > LONG_ENOUGH * max(sample.size / 1e6, 1):
            return
        sample.size = min(sample.size * GROWTH, wanted)


def seconds_of(sample, library, options):
    run, arrays = sample.bind(library)

    def forget():
        for x in arrays.values():
            if x.dtype.kind in "bi":
                x |= x.dtype.type(0)  # ferrule remembers a mask's places, and an index's range

    return timing.best_of(run, forget, library, options)


def read_options():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])

    def numbers(text):
        return [int(float(number)) for number in text.split(",")]

    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--samples", type=int, default=200)
    parser.add_argument("--pick", type=numbers, help="only the samples with these numbers")
    parser.add_argument("--sizes", type=numbers, default="10,1e7", help="the least and the most")
    parser.add_argument("--only", default="", help="a regular expression for the routines' names")
    parser.add_argument("--seconds", type=float, default=0.02, help="to spend on each time")
    parser.set_defaults(device="native", clock=time.perf_counter)
    return parser.parse_args()


def main():
    options = read_options()
    timing.start(options)
    rows, ratios = timing.chosen_rows(options), {}
    print(f"Seed {options.seed}: microseconds in ferrule, in NumPy, and their ratio")
    for number in options.pick or range(options.samples):
        sample = draw(rows, options, number)
        try:
            grow(sample)
            theirs = seconds_of(sample, np, options)
        except Exception:
            continue  # the table has wrong calls too, and some need square inputs
        try:
            ours = seconds_of(sample, fr, options)
        except Exception as error:
            print(f"{number:5} only ferrule fails: {sample}: {error!r}")
            continue
        ratio = (ours + WAIT) / (theirs + WAIT)
        line = f"{number:5}{ours * 1e6:11.1f}{theirs * 1e6:11.1f}{ratio:7.2f}  {sample}"
        ratios[line] = ratio
        print(line, flush=True)
    slow = sorted((line for line in ratios if ratios[line] > TOO_SLOW), key=ratios.get)
    mean = statistics.geometric_mean(ratios.values() or [math.nan])
    print(f"\n{len(ratios)} samples, geometric mean ratio {mean:.2f}; {len(slow)} over {TOO_SLOW}:")
    print("\n".join(reversed(slow)))


if __name__ == "__main__":
    main()
