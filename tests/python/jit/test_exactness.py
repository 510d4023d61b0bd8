"""A serial loop means what Python means by it, and Python takes over where compiled code cannot."""

import cmath
import math
import traceback
import warnings
from dataclasses import dataclass

import numpy
import pytest
from support import same

import ferrule as fr

from .oracle import like_uncompiled, load_module, python_turns, skip_without

RNG = numpy.random.default_rng(7)
SCRIPT = """import cmath, math, numpy, ferrule as fr

def function(x, n):
    s = 1
    for i in range(len(x)):
        n[i] += 1
        {}
    return s
"""
# Each gets into trouble after some turns. `x` is 3, 2, 1, 0, -1, NaN, and `n` is of int32.
TROUBLE = """
s = s * 10**6 + i
s += 1 << (20 * i)
s = -(2**62) - i * 2**61 + s
s = (s + 2) ** (5 * i) % 7
s = (2**53 + i) / 3 + s
s += 1 / (3 - i)
s += 7 % (3.0 - i)
s = 1 >> (3 - i)
s = (3.0 - i) ** 0.5
s = (i + 1) ** (3 - i)
s = math.sqrt(x[i])
s = math.exp(300 * i)
s = int(x[i])
n[i] = x[i]
n[i] = 10 ** (3 * i)
s = numpy.int8(50 * i)
s = x[2 * i]
s = x[i:3].max()
s = math.factorial(3 - i)
assert x[i] > 0, f"turn {i}"
if i == 4: raise KeyError(i)
if x[i] < 0: print("negative", s := i)
""".strip().splitlines()


@pytest.mark.parametrize("statement", TROUBLE)
def test_python_takes_over_with_the_state_as_it_should_be(device, statement, tmp_path, sampled):
    skip_without(device, "fp64")
    sampled(TROUBLE, statement, 13)
    function = load_module(tmp_path / "user.py", SCRIPT.format(statement)).function
    like_uncompiled(
        function,
        numpy.array([3, 2, 1, 0, -1, math.nan]),
        numpy.zeros(6, "int32"),
        is_compiled=False,
    )
    assert fr.jit(function).sources()


def test_an_error_is_pythons_own_and_comes_without_delay(device):
    @fr.jit
    def count(keys, counts):
        seen = 0
        try:
            for i in range(len(keys)):
                seen += 1
                counts[int(keys[i])] += 1
        except IndexError as error:
            return i, seen, traceback.extract_tb(error.__traceback__)[0].line

    keys = numpy.arange(100_000) % 4
    keys[76_543] = 9
    found = count(fr.array(keys), counts := fr.zeros(4, fr.int64))
    assert found == (76_543, 76_544, "counts[int(keys[i])] += 1")
    same(counts, numpy.bincount(keys[:76_543]))
    assert python_turns(count) == 1


def test_a_name_has_no_value_until_it_is_assigned(device):
    def fill(x, out):
        for i in range(len(x)):
            if x[i] > 0:
                last = x[i]
            out[i] = last

    like_uncompiled(fill, numpy.array([1, -1, 2]), numpy.zeros(3, int))
    error = like_uncompiled(fill, numpy.array([-1, 1]), numpy.zeros(2, int), is_compiled=False)
    assert error[0] is UnboundLocalError


@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_a_name_has_the_type_that_its_path_gave_it(device, dtype):
    skip_without(device, "fp64")

    def function(x, limit, out):
        best, scale, total, found = 0, 0.1, 0, False
        for i in range(len(x)):
            out[i] = scale * 3, best * 100, best // 3, total, max(x[i], 2.5) / 7, found + found
            if x[i] > limit:
                best = scale = x[i]
                found = found or x[i] > 4
            total += x[i]
        return best, scale, total, found

    for limit in 2, 100:
        like_uncompiled(function, numpy.array([1, 2, 3, 7, 5], dtype), limit, numpy.zeros((5, 6)))


def test_scalars_have_the_c_librarys_last_bits():
    def function(x, y, z, out):
        for i in range(len(x)):
            v = float(x[i])
            out[i, :5] = v**2, x[i] ** 0.5, v**v, y[i] ** 2, y[i] ** 1.5
            out[i, 5:10] = (
                math.exp(v),
                math.sin(y[i]),
                math.log(v, 3),
                math.hypot(v, y[i]),
                math.sqrt(y[i]),
            )
            out[i, 10:14] = fr.exp(v), fr.sin(y[i]), fr.power(v, 1.5), abs(z[i])
            out[i, 14:] = (
                (z[i] * z[i - 1] / z[i - 2]).real,
                (z[i] ** 2).imag,
                cmath.exp(1j * v).imag,
            )

    x = RNG.uniform(0.1, 9, 4000)
    with fr.default_device("cpu"):
        like_uncompiled(
            function, x, x.astype("float32"), x + 1j * x[::-1], numpy.zeros((len(x), 17))
        )


def test_any_outermost_loop(device, whole_loops):
    def function(x, rows):
        total, k = 0, 0
        for v in x:
            total = total * 3 + v
        for i, (row, v) in enumerate(zip(rows, reversed(x), strict=False), 1):
            row[:i] += v
        while k < len(x):
            k += 1
            if x[k - 1] == 2:
                continue
            if x[k - 1] == 5:
                break
            total += k
        else:
            total = -total
        while True:
            k -= 1
            if x[k] < 3:
                return total, k, i, v

    for last in 5, 6:
        like_uncompiled(function, numpy.array([1, 2, 3, last, 7]), numpy.zeros((4, 4), int))


def test_a_while_loop_goes_on_in_python_and_comes_back(device):
    def function(x):
        k, big = 0, 1
        while k < 3000:
            k += 1
            big = big * 2**40 if k in (700, 701) else big % 1000
            x[k % 4] += big % 7
        return k, big

    like_uncompiled(function, numpy.zeros(4, int), is_compiled=False)
    assert python_turns(fr.jit(function)) < 10


@dataclass
class Rod:
    u: object
    time: float = 0
    steps: int = 0

    @property
    def heat(self):
        return self.u.sum()

    def tick(self, dt):
        self.time += dt
        self.steps += 1

    def run(self, other, log):
        for i in range(len(log)):
            self.u[1:-1] += 0.25 * (self.u[2:] - self.u[:-2])
            self.u *= 0.5
            self.tick(0.1)
            log[i] = self.heat + other.time


@pytest.mark.parametrize("is_same", [False, True])
def test_attributes_are_read_and_written(device, is_same):
    skip_without(device, "fp64")
    rods, logs = [Rod(fr.arange(7.0) ** 2) for _ in range(2)], fr.zeros((2, 5))
    for run, rod, log in zip((compiled := fr.jit(Rod.run), Rod.run), rods, logs, strict=True):
        run(rod, rod if is_same else Rod(None), log)
    assert (rods[0].time, rods[0].steps) == (rods[1].time, 5)
    same(logs[0], fr.asnumpy(logs[1]))
    assert python_turns(compiled) == 0


def test_a_setter_is_left_to_python(device):
    class Gauge:
        peak = 0
        level = property(None, lambda self, value: setattr(self, "peak", max(self.peak, value)))

    def function(gauge, x):
        for i in range(len(x)):
            gauge.level = int(x[i])

    fr.jit(function)(gauge := Gauge(), fr.asarray([1, 5, 2]))
    assert gauge.peak == 5


def test_errstate_is_heeded(device):
    @fr.jit
    def invert(x):
        for i in range(len(x)):
            x[i] = 1 / x[i]

    with fr.errstate(divide="raise"), pytest.raises(FloatingPointError):
        invert(fr.zeros(3, fr.float32))


def test_a_loop_without_arrays_is_compiled_once_it_is_hot():
    def collatz(most):
        steps = 0
        for n in range(1, most):
            while n != 1:
                n, steps = 3 * n + 1 if n % 2 else n // 2, steps + 1
        return steps

    assert fr.jit(collatz)(3) == 1 and not fr.jit(collatz).sources()
    like_uncompiled(collatz, 3000)


def test_a_hot_loop_in_python_warns_once_with_its_line_and_the_reason():
    @fr.jit
    def function(x, seen):
        for i in range(len(x)):
            seen.append(x[i])

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        function(fr.zeros(10), [])
        assert not caught
        for _ in range(2):
            function(fr.zeros(2000), [])
    (warning,) = caught
    line = function.__wrapped__.__code__.co_firstlineno + 2
    assert (warning.category, warning.filename, warning.lineno) == (
        fr.exceptions.PerformanceWarning,
        __file__,
        line,
    )
    assert "cannot call append" in str(warning.message) and "seen.append(x[i])" in str(
        warning.message
    )


def test_a_hot_loop_over_a_list_warns_and_one_round_a_prange_does_not():
    @fr.jit
    def function(x, turns):
        for _ in turns:
            for i in fr.prange(len(x)):
                x[i] += 1

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        function(x := fr.zeros(2, fr.int32), range(1500))
    with pytest.warns(fr.exceptions.PerformanceWarning, match="cannot loop over a list"):
        function(x, [0] * 3000)
    same(x, [4500, 4500], "int32")


def test_a_loop_that_python_only_starts_does_not_warn(recwarn):
    @fr.jit
    def greatest(x):
        best = None
        for v in x:
            if best is None or v > best:
                best = v
        return best

    x = fr.arange(5, device="cpu")
    assert {greatest(x) for _ in range(1500)} == {4}
    assert python_turns(greatest) == 1500 and not recwarn.list
