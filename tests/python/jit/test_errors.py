"""What compiled code refuses, and indices that are out of range."""

import re

import numpy
import pytest
from support import same

import ferrule as fr
from ferrule.kernel_api import AtomicRef, LocalAccessor, group_barrier

from .oracle import ITEMS, load_module

HEADER = """import math, numpy, ferrule as fr
from ferrule.kernel_api import *

def forever(n):
    return forever(n - 1) if n else 0

def sometimes(v):
    if v > 0:
        return v

table, host = [1, 2], numpy.ones(3)

@fr.jit
def function(x, y):
    s = t = 0
    for i in fr.prange(len(x)):
"""

# The line that the message must show ends in `#`.
REFUSED = {
    "print(i) #": "cannot call print",
    "z = [i, i] #": "cannot use a list",
    "z = sum(k for k in x) #": "cannot use a generator",
    "try: #\n    pass\nfinally:\n    pass": "cannot use try",
    "assert i #": "cannot use assert",
    "raise ValueError #": "cannot use raise",
    "x[i] = 'a' #": "expected a number, but got a str",
    "x[i] = y #": "expected a number, but got a 2-d array",
    "x[i] = x.cumsum()[0] #": "cannot use .cumsum of a 1-d array",
    "y[i] += x[i] #": "cannot write a result of float64 to an array of int32",
    "x[i] = fr.random.beta(1, 2) #": "cannot call beta",
    "forever.calls = i #": "cannot set an attribute",
    "x[i] = x[i] << 1 #": "not defined for float32",
    "x[i] = 1j #": "cannot convert complex to float32",
    "x[i / 2] = 1 #": "an index must be an integer, not float",
    "x[i, 0] = 1 #": "too many indices",
    "y[i, 0] = 1 << 40 #": "out of bounds for int32",
    "x[i] = math.sqrt(1, 2) #": "takes 1 operand",
    "x[i] = math.comb(i, 2) #": "cannot call comb",
    "x[i] = len(x, y) #": "len() too many positional arguments",
    "x[i] = nowhere #": "'nowhere' has no value",
    "x[i] = table[0] #": "fr.asarray",
    "x[i] = host[0] #": "fr.asarray",
    "x[i] = forever(i) #": "recursive",
    "x[i] = sometimes(x[i]) #": "a number on one path and None on another",
    "z = 1\nif i:\n    z = (1, 2)\nx[i] = z #": "'z' is a number on one path and a tuple of 2",
    "z = x if i else y[0]\nz[0] = 1 #": "array chosen at run time",
    "a, b = i, i, i #": "cannot unpack a tuple of 3",
    "x[i] = s #\ns = x[i] + 1": "may read the 's' of another",
    "s += 1\nx[i] = s #": "may read the 's' of another",
    "s = 2 * s + 1 #": "may read the 's' of another",
    "s = 1 - s #": "may read the 's' of another",
    "if x[i] > s: #\n    s = x[i]": "may read the 's' of another",
    "if x[i]:\n    z = i\nx[i] = z #": "may read the 'z' of another",
    "s += 1\ns *= 2 #": "in two ways",
    "t = i #": "'t' is used after prange",
    "if x[i]:\n    break #": "no break",
    "return #": "no break, return",
    "z = LocalAccessor(4, x.dtype) #": "needs a range with groups",
    "AtomicRef(x, 0).fetch_or(1) #": "bitwise atomics take integers",
    "AtomicRef(y, 0).fetch_add(1) #": "takes 2 indices",
}


@pytest.mark.parametrize("body", REFUSED)
def test_a_typing_error_shows_the_file_and_the_line(body, tmp_path):
    lines = [*HEADER.splitlines(), *(" " * 8 + line for line in body.split("\n")), "    return t"]
    path = tmp_path / "user.py"
    with pytest.raises(fr.TypingError, match=re.escape(REFUSED[body])) as caught:
        load_module(path, "\n".join(lines)).function(fr.ones(3, fr.float32), fr.ones((3, 2), "i4"))
    number, line = next((k, line) for k, line in enumerate(lines, 1) if line.endswith("#"))
    assert f'File "{path}", line {number}, in function\n    {line.strip()}' in str(caught.value)
    assert isinstance(caught.value, TypeError)


def test_a_function_without_source_says_so():
    names = {"fr": fr}
    exec("@fr.jit\ndef f():\n    for i in fr.prange(3): pass", names)
    with pytest.raises(fr.TypingError, match="source of f is not in <string>"):
        names["f"]()


@fr.kernel
def put(item, x, indices):
    x[indices[item.get_id(0)]] = 1


def test_bad_launches(device):
    x, indices = fr.zeros(4, fr.int32), fr.zeros(4, fr.int64)
    with pytest.raises(TypeError, match=r"fr\.asarray"):
        put[4](numpy.zeros(4), indices)
    with pytest.raises(TypeError, match="missing a required argument: 'indices'"):
        put[4](x)
    with pytest.raises(TypeError, match=r"put\[fr.Range\(n\)\]"):
        put(x, indices)
    with pytest.raises(TypeError, match="get_id of the NdItem"):
        put[fr.NdRange(4, 2)](x, indices)
    with pytest.raises(fr.ExecutionPlacementError):
        put[4](x, fr.zeros(4, fr.int64, queue=fr.Queue(device)))
    with pytest.raises(ValueError, match="read-only"):
        put[4](fr.broadcast_to(x, 4), indices)
    same(x, [0] * 4, "int32")


def test_bad_ranges():
    for make in lambda: fr.Range(-1), lambda: fr.NdRange(5, 2), lambda: fr.NdRange((4, 4), 2):
        with pytest.raises(ValueError, match="Range"):
            make()
    for make in fr.Range, lambda: fr.Range(1.5), lambda: fr.Range(1, 1, 1, 1), lambda: fr.jit(len):
        with pytest.raises(TypeError):
            make()
    with pytest.raises(TypeError, match="only in a kernel"):
        AtomicRef(fr.zeros(1), 0)


def test_a_device_says_what_it_has_no_room_for(device):
    @fr.kernel
    def greedy(item, x, size):
        LocalAccessor(size, fr.int32)[0] = 1
        fr.empty(x[0], fr.int8)[0] = 1

    x = fr.ones(1, fr.uint8)
    with pytest.raises(ValueError, match="16384 items in a group, but .* allows"):
        greedy[fr.NdRange(16384, 16384)](x, 1)
    with pytest.raises(ValueError, match="bytes of local arrays, but .* allows"):
        greedy[fr.NdRange(1, 1)](x, 20_000_000)
    with pytest.raises(ValueError, match=r"test_errors.py:\d+: .* do not bound its shape"):
        greedy[fr.NdRange(1, 1)](x.astype(fr.int64), 1)


@pytest.mark.parametrize("count", [3, ITEMS])
@pytest.mark.parametrize("bad", [4, -5, 2**40])
def test_a_bad_index_raises_once_and_writes_nothing_outside(device, count, bad):
    whole, indices = fr.zeros(12, fr.int32), numpy.full(count, -1)
    indices[count // 2] = bad
    message = rf"test_errors.py:\d+: index {bad} is out of bounds for axis 0 with size 4"
    with pytest.raises(IndexError, match=message):
        put[count](whole[4:8], fr.array(indices))
        fr.asnumpy(whole + 1)
    assert not fr.delete(whole, 7).any()
    put[1](whole[4:8], fr.array([1]))
    assert whole[5] == 1


@pytest.mark.parametrize("wait", ["fr.sync()", "x.queue.wait()", "x.to_device('cpu').tolist()"])
def test_any_wait_reports_a_bad_index(device, wait):
    x = fr.zeros(4, fr.int32)
    with pytest.raises(IndexError, match="index 9"):
        put[1](x, fr.array([9]))
        eval(wait)


@pytest.mark.parametrize("shape", [(3, 2), (0, 100_000)])
def test_a_failed_item_neither_hangs_nor_strands_its_group(device, shape):
    @fr.kernel
    def search(item, x, out):
        k = 0
        while item.get_local_id(0) == 5 and x[k, x.shape[1] - 1] == 0:
            k += 1
        group_barrier(item.get_group())
        out[item.get_global_id(0)] = 1

    out = fr.zeros(16, fr.int32)
    with pytest.raises(IndexError, match=f"index {shape[0]} is out of bounds for axis 0"):
        search[fr.NdRange(16, 16)](fr.zeros(shape, fr.int32), out)
        fr.sync(out)
    assert out[5] == 0


def test_other_failures_at_run_time(device):
    @fr.kernel
    def compute(item, x, step, k, power):
        for i in range(0, 2, step):
            x[i] = (1, 2)[k] + x[i] ** power

    x = fr.ones(2, fr.int32)
    for arguments, exception, words in [
        ((0, 0, 1), ValueError, "must not be zero"),
        ((1, 2, 1), IndexError, "tuple index"),
        ((1, 0, -1), ValueError, "negative integer powers"),
    ]:
        with pytest.raises(exception, match=words):
            compute[1](x, *arguments)
            fr.sync(x)
