"""The CPU's scalars are numbers wherever NumPy's are, and a GPU's are never misread."""

import copy
import json
import math
import numbers
import operator
import pickle
import sqlite3
import warnings
from collections.abc import Iterable
from fractions import Fraction

import numpy as np
import pytest
from support import DTYPES

import ferrule as fr

WAYS = """x[1] x.max() xp.max(x) next(iter(x)) x.flat[1] x[1:2].reshape(())+False x@x
    xp.maximum.reduce(x) xp.maximum(x[0],x[1]) next(xp.ndenumerate(x))[1]
    xp.unstack(x)[1]""".split()
KINDS = (bool, int, float, complex, Iterable, np.generic, np.integer, np.floating, np.bool)
KINDS += (numbers.Integral, numbers.Real, numbers.Number)


def kinds_of(x):
    return [kind for kind in KINDS if isinstance(x, kind)]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("way", WAYS)
def test_a_scalar_is_what_numpys_is(way, dtype):
    if "unstack" in way and not hasattr(np, "unstack"):
        pytest.skip("NumPy 2.0 has no unstack")
    with fr.default_device("cpu"):
        ours, numpys = (eval(way, {"xp": xp, "x": xp.arange(2).astype(dtype)}) for xp in (fr, np))
    assert (repr(ours), ours.dtype, hash(ours)) == (repr(numpys), numpys.dtype, hash(numpys))
    assert kinds_of(ours) == kinds_of(numpys) and not isinstance(ours, fr.ndarray)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "uint64", "float16", "float32"])
def test_an_element_takes_any_scalar_of_its_own_dtype(dtype):
    is_integer = np.dtype(dtype).kind in "iu"
    limits = (np.iinfo if is_integer else np.finfo)(dtype)
    others = [] if is_integer else [limits.smallest_subnormal, -0.0, np.inf, np.nan]
    expected = np.array([limits.min, limits.max, *others], dtype)
    x = fr.zeros(len(expected), dtype)
    for place, scalar in enumerate(expected):
        x[place] = scalar
    assert fr.asnumpy(x).tobytes() == expected.tobytes()


@pytest.mark.parametrize("bits", [np.uint16(0x7C01), np.uint32(0x7F800001)])
def test_an_element_keeps_the_bits_of_a_signalling_nan(bits):
    x = fr.zeros(1, f"f{bits.itemsize}")
    x[0] = bits.view(x.dtype)
    assert x.tobytes() == bits.tobytes()


WHOLE_ARRAY_CALLS = """argmax argmin nanargmax max nanmin sum nansum prod mean nanmean std ptp
    median nanmedian any all count_nonzero average""".split()


@pytest.mark.parametrize("shape", [(5000,), (100_000,), (200_000,), (300, 300), (40, 30, 20)])
@pytest.mark.parametrize("dtype", ["bool", "int32", "float32"])
def test_a_large_array_reduces_to_a_scalar_too(shape, dtype):
    ones = np.ones(shape, dtype)
    stored = fr.array(ones, device="cpu")
    for name in WHOLE_ARRAY_CALLS:
        if (name, dtype) != ("ptp", "bool"):
            expected = kinds_of(getattr(np, name)(ones))
            for x in stored, stored * stored:
                result = getattr(fr, name)(x)
                assert kinds_of(result) == expected and type(result) is not fr.ndarray, name


def outcome(function, *operands):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            result = repr(function(*operands))
        except Exception as error:
            result = type(error)
    return result, [str(warning.message) for warning in caught]


REALS = [0.0, -0.0, 1.5, -2.0, 1e308, 5e-324, math.inf, math.nan]
OTHERS = [*REALS, 0, 3, 2**53 + 1, 10**400, True, 1j, np.float32(2), np.int8(3), np.ones(2, "f4")]
OTHERS += [Fraction(1, 2), None, "a", [1, 2]]


@pytest.mark.parametrize("name", "add sub mul truediv floordiv mod pow lt le eq ne and_".split())
def test_a_float64_computes_and_warns_as_numpys_does(name):
    function = getattr(operator, name)
    for real in REALS:
        ours, numpys = fr.full(1, real, device="cpu")[0], np.float64(real)
        assert outcome(function, ours, ours) == outcome(function, numpys, numpys)
        for other in OTHERS:
            assert outcome(function, ours, other) == outcome(function, numpys, other), other
            assert outcome(function, other, ours) == outcome(function, other, numpys), other


@pytest.mark.parametrize(
    "use",
    """-s abs(s) round(s) round(s,1) divmod(s,2) s.round() s.astype('f4') s.real s.imag s.item()
    s.conjugate() s.shape s.is_integer() str(s) f'{s:.1f}{s}' json.dumps([s]) copy.deepcopy(s)
    type(s)(2) np.array([s,1]) np.dtype(type(s)) np.isscalar(s) pickle.dumps(s) len(s)
    bytes(s) memoryview(s).tolist() __import__('io').BytesIO().write(s) np.frombuffer(s)""".split(),
)
def test_a_float64_has_numpys_members(use):
    ours, numpys = fr.full(1, 2.25, device="cpu")[0], np.float64(2.25)
    function = eval(f"lambda s: {use}", {"copy": copy, "json": json, "np": np, "pickle": pickle})
    assert outcome(function, ours) == outcome(function, numpys)


def test_a_scalar_answers_to_the_array_api():
    array_namespace = pytest.importorskip("array_api_compat").array_namespace

    x = fr.ones(2, device="cpu")
    total = x.sum()
    assert array_namespace(x, total) is total.__array_namespace__() is fr
    assert (total.device, total.queue, x.argmax().device) == (x.device, x.queue, x.device)
    assert type(total[None]) is type(fr.from_dlpack(total)) is fr.ndarray


def test_a_placed_result_keeps_its_place():
    for placement in {"queue": fr.Queue("cpu")}, {"usm_type": "shared", "device": "cpu"}:
        x = fr.ones(2, **placement)
        assert (x.sum().queue, x[0].usm_type) == (x.queue, x.usm_type)


@pytest.mark.parametrize("usm_type", ["device", "shared"])
def test_no_scalar_is_misread(device, usm_type):
    mean, count = fr.arange(3.0, usm_type=usm_type).mean(), fr.arange(3, usm_type=usm_type)[2]
    assert isinstance(mean, float) and isinstance(count, numbers.Integral)
    assert not isinstance(count, int | float)
    stored = sqlite3.connect(":memory:").execute("select typeof(?), ?", [mean] * 2).fetchone()
    assert stored == ("real", 1.0)


def test_compiled_loops_leave_scalars():
    @fr.jit
    def totals(x):
        parallel = serial = 0.0
        for i in fr.prange(len(x)):
            parallel += x[i]
        for i in range(len(x)):
            serial += x[i]
        return parallel, serial

    assert json.dumps(totals(fr.ones(3, device="cpu"))) == "[3.0, 3.0]"


def test_sync_and_explain_take_scalars():
    x = fr.ones(3, device="cpu")
    fr.sync(x.sum(), x.argmax(), x)
    assert fr.explain(x.sum()) == ()


def test_a_float64_has_the_attributes_of_numpys():
    ours, numpys = fr.full(1, 2.5, device="cpu")[0], np.float64(2.5)
    for name in dir(numpys):
        if not name.startswith("_") and hasattr(numpys, name):
            assert hasattr(ours, name), name
    assert (ours.shape, ours.ndim, ours.T, ours.astype(int), ours.round()) == ((), 0, 2.5, 2, 2)
    assert ours.__array_interface__["typestr"] == numpys.__array_interface__["typestr"]
    assert not hasattr(ours, "__len__")
    assert type(copy.copy(ours)) is type(copy.deepcopy(ours)) is type(ours)
