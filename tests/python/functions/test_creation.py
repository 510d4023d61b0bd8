import array
import gc
import itertools

import numpy
import pytest
from support import DTYPES, agree_on, close, same, sample

import ferrule as fr


@pytest.mark.parametrize("dtype", DTYPES)
def test_round_trip_of_any_layout(device, dtype):
    a = sample((4, 5, 6), dtype)
    for view in (
        a,
        a.T,
        a[::-1, 1:, ::2],
        a[1, 2, 3, ...],
        a[:0],
        numpy.broadcast_to(a[0], a.shape),
    ):
        same(fr.asarray(view), view)


def test_bytes_in_the_other_order_or_out_of_line(device):
    same(fr.asarray(numpy.arange(4, dtype=">i4"), device=device), range(4), "int32")
    unaligned = numpy.frombuffer(bytes(range(17)), "int64", offset=1)
    same(fr.array(unaligned), unaligned)


@pytest.mark.parametrize(
    "obj",
    [
        True,
        3,
        2**63,
        2.5,
        1j,
        [],
        [[]],
        [1, 2.0],
        ((1, 2), (3, 4)),
        range(4),
        numpy.float32(2),
        array.array("h", [1, 2]),
    ],
    ids=repr,
)
def test_python_data_gets_numpys_dtype(device, obj):
    same(fr.asarray(obj), numpy.asarray(obj))


def test_lists_of_arrays_stack(device):
    x = fr.asarray([1.0, 2.0, 4.0], dtype=fr.float32)
    same(fr.array([x.sum(), x.max()]), [7, 4], "float32")
    same(fr.array([[x[0], 0], [5, x[1]]]), [[1, 0], [5, 2]], "float64")
    same(fr.array([x, [0, 0, 1]], dtype=fr.int8), [[1, 2, 4], [0, 0, 1]], "int8")


@pytest.mark.parametrize(
    "items",
    [
        "[x[1], 2, -0.0]",
        "([n[1], 3], (n[2], -(2**63)))",
        "[[2**53 + 1, x[0]], [n[1], float('inf')]]",
        "[x.sum(), x[1] * 2]",
        "[1, True]",
        "[1, 2**63]",
        "[1.5, 1j]",
        "[x[1], xp.float32(0.1)]",
        "[x, [1, 2, 3]]",
        "[[0.5] * 16] * 16",
        "list(range(257))",
    ],
)
@pytest.mark.parametrize("options", ["", "dtype=complex", "order='F'"])
def test_short_lists_of_numbers_and_values(device, either_path, items, options):
    agree_on(f"xp.array({items}, {options})", x=numpy.arange(3.0), n=numpy.arange(3))


@pytest.mark.parametrize("dtype", [None, "bool", "int64", "float32", "float64"])
@pytest.mark.parametrize("length", [2, 256, 257, 3000])
def test_lists_of_mixed_numbers(device, length, dtype):
    third, long = fr.array([1 / 3], device="cpu")[0], 2**60 + 2**36 + 1
    numbers = (
        True,
        numpy.False_,
        -3,
        numpy.int64(long),
        0.1,
        third,
        numpy.float32(0.7),
        numpy.int8(2),
    )
    for usual, last in itertools.product(numbers, repeat=2):
        items = [usual] * (length - 1) + [last]
        same(fr.array([items, items[::-1]], dtype), numpy.array([items, items[::-1]], dtype))


def test_long_lists_that_are_no_arrays(device):
    with pytest.raises(ValueError, match="inhomogeneous"):
        fr.array([[0.5] * 300, [0.5] * 301])
    with pytest.warns(RuntimeWarning, match="overflow"):
        assert fr.array([0.5] * 300 + [1e300], "float32")[-1] == numpy.inf


def test_lists_become_float32_as_in_numpy(device):
    signalling = numpy.array([0x7FA00001], "uint32")
    same(fr.array(list(signalling.view("float32"))).view("uint32"), signalling)
    with numpy.errstate(under="raise"), pytest.raises(FloatingPointError):
        fr.array([numpy.float64(1e-50)], "float32")


def test_a_list_of_values_runs_nothing_and_stays_on_their_queue():
    queue = fr.Queue("cpu")
    x = fr.arange(3.0, queue=queue)
    assert fr.array([x[0], 1.0]).queue == queue
    assert fr.array([fr.ones(2, usm_type="shared")[0], 1.0]).usm_type == "shared"
    total = fr.arange(1e5, queue=queue).sum()
    listed = fr.array([total, 1.0])
    assert len(fr.explain(total)) > 0
    same(listed, [4999950000, 1], "float64")


def test_data_that_is_no_array_is_refused():
    endless = []
    endless.append(endless)
    for obj in ([[1, 2], [3]], endless, numpy.zeros((1,) * 33)):
        with pytest.raises(ValueError):
            fr.asarray(obj)
    for obj in ("text", None, [None], numpy.zeros(2, "datetime64[s]"), {1: 2}):
        with pytest.raises(TypeError):
            fr.asarray(obj)
    for obj, dtype in ((2**64, None), ([300], "uint8"), (-1, "uint8")):
        with pytest.raises(OverflowError):
            fr.asarray(obj, dtype)


def test_host_data_is_copied_both_ways(device):
    a = numpy.arange(5)
    x = fr.array(a)
    a[0] = 9
    fr.asnumpy(x)[1] = 9
    same(x, range(5))


def test_asarray_copies_an_array_only_when_it_must(device):
    x = fr.asarray(sample((3, 4)))
    assert fr.asarray(x) is fr.asarray(x, fr.float64, "C", device=device, copy=False) is x
    for other in (fr.asarray(x, copy=True), fr.array(x), fr.asarray(x, order="F"), x.copy()):
        other[...] = 99
    same(x, sample((3, 4)))
    for change in ({"dtype": fr.int8}, {"order": "F"}, {"usm_type": "host"}):
        with pytest.raises(ValueError, match="copy=False"):
            fr.asarray(x, copy=False, **change)


def test_numpy_memory_is_shared_on_request(lazy):
    a = numpy.arange(12.0).reshape(3, 4)
    x = fr.asarray(a[::-1, 1:], copy=False, device="cpu")
    before = x + 0
    a[0, 1] = 50
    x[0] *= 2
    assert (float(before[2, 0]), float(x[2, 0]), a[2, 1]) == (1, 50, 18)
    del a
    gc.collect()
    assert float(x[2, 0]) == 50
    with pytest.raises(ValueError):
        fr.asarray([1, 2], copy=False, device="cpu")


@pytest.mark.parametrize(
    "expression",
    [
        "xp.zeros(3)",
        "xp.zeros(())",
        "xp.zeros((2, 0), bool)",
        "xp.ones((2, 3), 'int8', 'F')",
        "xp.ones([2, 3], complex)",
        "xp.full(3, 7)",
        "xp.full((2, 2), True)",
        "xp.full(2, 2.7, int)",
        "xp.full((2, 3), [1, 2, 3])",
        "xp.full(2, xp.float32(1))",
        "xp.full(2, None, float)",
        "xp.full(2, -10**30, 'float32')",
        "xp.full_like(xp.ones(2), None)",
        "xp.arange(5)",
        "xp.arange(2, 11, 3)",
        "xp.arange(5, 0, -2, dtype='int16')",
        "xp.arange(3, 3)",
        "xp.arange(0, 1, 0.1)",
        "xp.arange(stop=3)",
        "xp.arange(2**62, 2**62 + 3)",
        "xp.eye(3)",
        "xp.eye(2, 4, 1, dtype=int)",
        "xp.eye(3, M=2, k=-1, order='F')",
        "xp.eye(xp.uint8(3), xp.uint64(2), xp.int8(-1))",
        "xp.identity(xp.uint8(4))",
        "xp.identity(2, bool)",
        "xp.linspace(0, 1, 7)",
        "xp.linspace(2, -3, 4, endpoint=False)",
        "xp.linspace(1, 2, 1)",
        "xp.linspace(1, 2, 0)",
        "xp.linspace(0, 10, 4, dtype=int)",
        "xp.array([1, 2], ndmin=3)",
        "xp.ascontiguousarray(xp.eye(2, 3).T)",
        "xp.asfortranarray(xp.eye(2, 3))",
    ],
)
def test_creation_matches_numpy(device, expression):
    agree_on(expression)


def test_linspace_between_rows(device):
    close(fr.linspace([0, 1], [4, 9], 5, axis=-1), numpy.linspace([0, 1], [4, 9], 5, axis=-1))
    assert fr.linspace(0, 1, 5, retstep=True)[1] == 0.25


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 1, 0), (1, 2, 0), (0, 2, 1)])
@pytest.mark.parametrize("order", "KACF")
def test_like_functions_keep_or_set_the_order_of_axes(device, axes, order):
    x = sample((3, 5, 7), "float32").transpose(axes)
    agree_on(f"xp.zeros_like(x, order={order!r}), xp.full_like(x, 2.5, order={order!r})", x=x)
    assert (
        fr.empty_like(fr.asarray(x), order=order).strides
        == numpy.empty_like(x, order=order).strides
    )


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("int64", 2**63 - 1),
        ("int64", -(2**63)),
        ("int64", 2**53 + 1),
        ("uint64", 2**64 - 1),
        ("float16", -numpy.inf),
        ("float32", numpy.nan),
        ("float64", 5e-324),
        ("complex64", complex(numpy.inf, -1)),
    ],
)
def test_fill_values_keep_every_bit(device, either_path, dtype, value):
    x = fr.zeros(3, dtype)
    same(fr.full_like(x, value), [value] * 3, dtype)
    same(fr.full(3, value, dtype) + x, [value] * 3, dtype)


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("int8", 128),
        ("uint8", -1),
        ("int64", 2**63),
        ("int32", numpy.inf),
        ("int8", numpy.int64(300)),
        ("int32", numpy.float32("nan")),
    ],
)
def test_fill_value_that_does_not_fit_is_refused(dtype, value):
    with pytest.raises((OverflowError, ValueError)):
        fr.full(3, value, dtype)
    with pytest.raises((OverflowError, ValueError)):
        fr.full_like(fr.zeros(3, dtype), value)


@pytest.mark.parametrize(
    ("expression", "error"),
    [
        ("fr.zeros(-1)", ValueError),
        ("fr.zeros((2**40, 2**40))", ValueError),
        ("fr.zeros(2**70)", ValueError),
        ("fr.zeros((1,) * 33)", ValueError),
        ("fr.zeros(2**55)", MemoryError),
        ("fr.zeros(2.0)", TypeError),
        ("fr.zeros(None)", TypeError),
        ("fr.zeros(2, 'U3')", TypeError),
        ("fr.zeros(2, order='Z')", ValueError),
        ("fr.zeros(2, like=None)", TypeError),
        ("fr.full(2, None)", TypeError),
        ("fr.full(2, [1, 2, 3])", ValueError),
        ("fr.arange(0, 5, 0)", ValueError),
        ("fr.arange()", TypeError),
        ("fr.linspace(0, 1, -1)", ValueError),
        ("fr.eye(-1)", ValueError),
    ],
)
def test_bad_arguments(expression, error):
    with pytest.raises(error):
        eval(expression)
