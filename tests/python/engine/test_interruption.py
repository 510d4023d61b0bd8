"""Ctrl-C. The setting `stopping_check` stands for it, at the Nth time that the library asks."""

import itertools
from contextlib import suppress

import numpy
import pytest
from support import run_python, same

import ferrule as fr
from ferrule._base.settings import NATIVE_ALWAYS, NATIVE_OFF, settings, swap_setting


@pytest.fixture(autouse=True)
def on_the_cpu():
    with fr.default_device("native"):
        yield


def stored(shape, dtype="float64", seed=0):
    return fr.array((numpy.random.default_rng(seed).random(shape) * 100).astype(dtype))


def pulls_in_place():
    points, totals = stored(20_000, "float32"), stored(20_000, "float32", seed=1)
    totals += fr.exp((points[:, None] - points) / 100).sum(axis=1)
    return totals


def pulls():
    points = stored(20_000, "float32")
    return fr.exp((points[:, None] - points) / 100).sum(axis=1)


def sines_in_place():
    x = stored(6_000_000)
    x[1:] = fr.sin(fr.sin(fr.sin(x[1:])))
    return x


def product_in_place():
    c = stored((1100, 1100), seed=1)
    c += stored((1100, 1500)) @ stored((1500, 1100))
    return c


def scatter():
    totals = stored(100)
    fr.add.at(totals, stored(4_000_000, "int64"), stored(4_000_000))
    return totals


LONG_STEPS = [
    pulls,
    pulls_in_place,
    sines_in_place,
    product_in_place,
    scatter,
    lambda: stored((300, 300)) @ stored((300, 300)),
    lambda: stored((8, 600_000), "float32") @ stored((600_000, 8), "float32"),
    lambda: fr.sort(stored(300_000)),
    lambda: fr.sort(stored(300_000, "int8")),
    lambda: fr.sort(stored((30_000, 10))),
    lambda: fr.argsort(stored(300_000, "int32")),
    lambda: fr.partition(stored(300_000), 1000),
    lambda: fr.searchsorted(fr.array(numpy.arange(100.0)), stored(300_000)),
    lambda: fr.fft.irfft2(stored((300, 400), "complex64")),
    lambda: fr.fft.fft(stored(100_003, "complex128")),
    lambda: fr.cumsum(stored(9_000_000, "float32")),
    lambda: fr.cumprod(stored(300_000, "complex64")),
]


@pytest.mark.parametrize("make", LONG_STEPS)
def test_a_long_step_stops_and_then_gives_the_same_result(make):
    expected, result = make(), make()
    checks_between_steps = len(fr.explain(expected)) - 1
    with settings(threads=1, stopping_check=10**9):
        fr.sync(expected)
        assert 10**9 - swap_setting("stopping_check", 0) > checks_between_steps
    for attempt in itertools.count():
        with (
            settings(threads=1 + attempt % 3, stopping_check=2**attempt),
            suppress(KeyboardInterrupt),
        ):
            fr.sync(result)
            break
    assert attempt > 0
    same(result, fr.asnumpy(expected))


def interrupted(make):
    result = make()
    with settings(threads=1, stopping_check=1), pytest.raises(KeyboardInterrupt):
        fr.sync(result)
    return result


def test_work_can_be_recorded_on_an_array_that_is_half_updated():
    x = interrupted(sines_in_place)
    earlier = x.copy()
    x[::2] += 1
    expected = fr.asnumpy(sines_in_place())
    same(earlier, expected)
    expected[::2] += 1
    same(x, expected)


def test_an_array_that_is_half_updated_is_freed_when_it_is_dropped():
    used = fr.memory().used
    interrupted(sines_in_place)
    with settings(stopping_check=1):  # finishing it would stop
        fr.sync()
    assert fr.memory().used == used


def test_a_write_to_shared_memory_is_not_finished_behind_the_programs_back():
    memory, x = numpy.full(6_000_000, 5.0), stored(6_000_000)
    with settings(threads=1, stopping_check=1), pytest.raises(KeyboardInterrupt):
        fr.asarray(memory)[...] = fr.sin(fr.sin(fr.sin(x)))
    unwritten = (memory == 5).sum()
    fr.sync()
    assert 0 < unwritten == (memory == 5).sum() < len(memory)


@fr.jit
def endless(x):
    for _ in range(1):
        while x[0] >= 0:
            x[0] += 1


@fr.jit
def very_long(x):
    for _ in range(10**15):
        x[0] += 1


@fr.jit
def endless_in_parallel(x):
    for i in fr.prange(len(x)):
        while x[i] >= 0:
            x[i] += 1


@fr.jit
def many_short_turns(x):
    total = 0.0
    for i in fr.prange(10**12):
        total += x[1 + i % 7]
        if i == 0:
            x[0] = 2
    return total


@pytest.mark.parametrize("native", [NATIVE_OFF, NATIVE_ALWAYS])
@pytest.mark.parametrize("loop", [endless, very_long, endless_in_parallel, many_short_turns])
def test_a_loop_stops_and_keeps_the_writes_that_it_made(loop, native):
    x = fr.array(numpy.zeros(1000))
    for _ in range(2000):  # the first checks may come while it compiles
        with settings(native=native, stopping_check=4), pytest.raises(KeyboardInterrupt):
            loop(x)
        if x[0] > 0:
            break
    assert x[0] > 0


def test_ctrl_c_stops_a_long_evaluation_which_can_be_tried_again():
    # The thread can send the signal only if the evaluation has let go of the GIL.
    code = """
        import os, signal, sys, threading
        import ferrule as fr
        signal.signal(signal.SIGINT, signal.default_int_handler)
        x = fr.arange(1_000_000.0)
        for _ in range(60):
            x = fr.sort(-x)
        sys.setswitchinterval(1000)
        go = threading.Event()
        threading.Thread(target=lambda: go.wait() and os.kill(os.getpid(), signal.SIGINT)).start()
        try:
            go.set()
            fr.sync(x)
        except KeyboardInterrupt:
            print(len(fr.explain(x)) > 0, float(x[-1]))
    """
    assert run_python(code) == "True 999999.0"
