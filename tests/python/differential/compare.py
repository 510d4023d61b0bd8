"""Run a program in several ways, and say how the results differ."""

import re
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache

import numpy

import ferrule as fr
from ferrule._base.settings import (
    GENERIC_ALWAYS,
    GENERIC_OFF,
    NATIVE_ALWAYS,
    NATIVE_OFF,
    settings,
    swap_setting,
)

from .oracle import Oracle
from .program import Machine
from .users import InFerrule

INTERPRETED = {"native": NATIVE_OFF, "generic": GENERIC_ALWAYS}
COMPILED = {"native": NATIVE_ALWAYS, "generic": GENERIC_OFF}


@dataclass(frozen=True)
class Mismatch:
    kind: str  # what shrinking must preserve
    detail: str


@cache
def queues_of(device):
    return [fr.zeros(0, "int8", device=device).queue, fr.Queue(device), fr.Queue(device)]


class Ferrule(Machine):
    def __init__(self, device):
        super().__init__(fr, InFerrule)
        self.queues = queues_of(device)
        # The program keeps 0-d arrays, as a library does, so that they go through the engine too.
        self.names["__name__"] = "random_program"
        fr._core.add_standard_library("random_program")

    upload = staticmethod(fr.array)
    download = staticmethod(fr.asnumpy)
    sync = staticmethod(fr.sync)

    def unaliased(self, x):
        return x

    def on_queue(self, number, x):
        return x.to_device(self.queues[number]) if type(x) is fr.ndarray else x

    def export(self, x, how):
        """NumPy takes the CPU's memory. On CUDA, ferrule stands in for the other library."""
        if x.device.backend == "native" and x.dtype is not fr.bfloat16:
            return numpy.from_dlpack(x) if how == "dlpack" else numpy.asarray(memoryview(x))
        return fr.from_dlpack(Foreign(x)) if x.device.backend == "cuda" else x[...]

    def borrow(self, exported):
        return fr.asarray(exported, copy=False)[...]


class Foreign:
    def __init__(self, x):
        self.__dlpack__, self.__dlpack_device__ = x.__dlpack__, x.__dlpack_device__


class Troubled(Ferrule):
    """Runs short of memory, or is stopped by Ctrl-C, in each statement, and then tries it again."""

    TROUBLES = [("failing_block", 1), ("stopping_check", 1), ("failing_block", 2)]
    TROUBLES += [("stopping_check", 1), ("failing_block", 3), ("stopping_check", 2)]

    def execute(self, statement):
        writes_twice = re.match(r"for |.*\] [^ ]+= ", statement)
        for setting, count in [] if writes_twice else self.TROUBLES:
            with settings(**{setting: count}):
                try:
                    return super().execute(statement)
                except (MemoryError, KeyboardInterrupt):
                    if swap_setting(setting, 0) != 0:
                        raise
        return super().execute(statement)


def run_on(device, program, machine=Ferrule, **overrides):
    quiet = warnings.catch_warnings(action="ignore")
    with settings(**program.settings, **overrides), fr.default_device(device), quiet:
        running = machine(device)
        try:
            return running.run(str(program))
        finally:
            running.names.clear()  # a cycle would keep its pending work for the next program


def differing(got, want, bitwise):
    """Where two arrays differ. All NaNs are alike; zeros differ in sign only if `bitwise`."""
    if got.dtype.kind == "c":
        return differing(got.real, want.real, bitwise) | differing(got.imag, want.imag, bitwise)
    wrong = got != want
    if bitwise and got.dtype.kind not in "biu":
        wrong = wrong | (numpy.signbit(got) != numpy.signbit(want))
    return wrong & ~(numpy.isnan(got) & numpy.isnan(want))


def first_difference(title, got_readings, want_readings, bitwise):
    for number, (got, want) in enumerate(zip(got_readings, want_readings, strict=True)):
        for aspect, ours, theirs in (
            ("shape", got.values.shape, want.values.shape),
            ("dtype", got.dtype, want.dtype),
            ("strides", got.strides, want.strides),
        ):
            if ours != theirs:
                return Mismatch(f"{title}: {aspect}", f"read {number}: {ours}, not {theirs}")
        wrong = differing(got.values, want.values, bitwise)
        if wrong.any():
            at = tuple(numpy.argwhere(wrong)[0].tolist())
            detail = f"{got.values[at]!r}, not {want.values[at]!r}, at {at}"
            return Mismatch(f"{title}: values", f"read {number}: {wrong.sum()} wrong; {detail}")
    return None


def find_mismatch(program, device, native=False):
    """The first way in which the program goes wrong on the device, or None.

    Kernels are interpreted where they can be. With `native`, also compare that with compiled code.
    Raises what NumPy does if it refuses the program.
    """
    expected = program.readings or Oracle(program.exact).run(str(program))
    others = {"unfused against fused": {"fuse": 0, **INTERPRETED}}
    if len(program.lines) % 4 == 0 or not program.readings:
        others["troubled against calm"] = {"machine": Troubled, **INTERPRETED}
    if native:
        others["native against interpreted"] = COMPILED
    try:
        fused = run_on(device, program, **INTERPRETED)
        if program.exact and (found := first_difference("against NumPy", fused, expected, False)):
            return found
        for title, overrides in others.items():
            if found := first_difference(title, run_on(device, program, **overrides), fused, True):
                return found
    except Exception as error:
        return Mismatch(type(error).__name__, str(error))
    return None


def find_mismatch_in_threads(programs, device, threads=4):
    """The first way in which the programs differ when they run side by side, or None.

    They share the settings of the first, and each runs twice, so that threads also share plans.
    """

    def run(program):
        running = Ferrule(device)
        with fr.default_device(device):
            try:
                return running.run(str(program))
            finally:
                running.names.clear()

    twice = [program for program in programs for _ in range(2)]
    with settings(**programs[0].settings), warnings.catch_warnings(action="ignore"):
        with ThreadPoolExecutor(threads) as pool:
            together = list(pool.map(run, twice))
        for number, (program, readings) in enumerate(zip(twice, together, strict=True)):
            title = f"program {number // 2}, in threads against alone"
            if found := first_difference(title, readings, run(program), True):
                return found
    return None
