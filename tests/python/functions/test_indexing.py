from fractions import Fraction

import numpy
import pytest
from support import agree, agree_on, same, sample

import ferrule as fr

X = numpy.arange(60).reshape(3, 4, 5)
BASIC = [
    "1",
    "-1, 2",
    "1, 2, 3",
    "()",
    "...",
    "None",
    "1:, ::2",
    "::-1, :, 3:0:-2",
    "..., 1",
    ":, None, 1, ..., None",
    "5:",
    "-99:99",
    "2**70::-1",
    "::2**70",
    "xp.int8(1), xp.uint64(2)",
    "x[0, 0, 1]",
    "x[0, 0, 1]:x[0, 0, 3]",
]
ADVANCED = [
    "[2, 0]",
    "[]",
    "xp.asarray([[0, 1], [2, -1]])",
    "[0, 1], [1, 3]",
    "..., [4, 0]",
    "[0, 2], :, [1, 3]",
    "1, :, [1, 2]",
    "x > 30",
    "x[..., 0] % 2 == 0",
    ":, [True, False, True, False]",
    "True",
    "xp.zeros(0, dtype=bool)",
    "1:, xp.zeros((4, 0), dtype=bool)",
]


@pytest.mark.parametrize("key", BASIC)
def test_basic_index_gives_numpys_view(device, key):
    agree_on(f"x[{key}]", x=X)


@pytest.mark.parametrize("key", ADVANCED)
def test_arrays_as_indices(device, key):
    same(eval(f"x[{key}]", {"x": fr.array(X), "xp": fr}), eval(f"x[{key}]", {"x": X, "xp": numpy}))


@pytest.mark.parametrize("key", BASIC + ADVANCED)
def test_assignment(device, key):
    def program(xp, x):
        exec(
            f"key = numpy.s_[{key}]; x[key] = x[key] * 2; x[key] += 1",
            {"x": x, "xp": xp, "numpy": numpy},
        )
        return ()

    agree(program, X)


@pytest.mark.parametrize("shape", [(0,), (0, 4), (3, 0), (0, 0, 5)])
def test_an_empty_mask_writes_nothing(device, shape):
    x = fr.array(X)
    x[fr.zeros(shape, dtype=bool)] = -1
    same(x, X)


def test_assigned_values_are_broadcast_and_converted(device, either_path):
    def program(xp, x):
        x[0] = 2.9
        x[1, :2] = [1, 2, 3, 4, 5]
        x[2, 0] = xp.ones((1, 1, 5)) * -1.5
        x[2, 1, 1] = numpy.float32(4)
        x[2, 3].fill(True)
        return ()

    agree(program, X)


def test_python_objects_go_straight_to_the_targets_dtype(device):
    def program(xp, x):
        x[0] = None
        x[1, x[1] > 30] = None
        x[2, 0] = Fraction(1, 4)
        x[2, 1] = 10**30
        return xp.searchsorted(x[2, 3], 10**30), x[2, 3].max(initial=10**30)

    agree(program, X.astype("float32"))


def test_of_duplicate_indices_the_last_wins_and_updates_apply_once(device, either_path):
    def program(xp, x, rows):
        x[rows] += x[rows]
        x[rows, 0] = xp.arange(5)
        return ()

    agree(program, sample((3, 2)), numpy.array([2, 0, 2, 2, 0]))


@pytest.mark.parametrize("bad", [4, -5, 2**40])
@pytest.mark.parametrize(
    "use",
    [
        "x[index] + 1",
        "fr.take(x, index, axis=0)",
        "fr.take_along_axis(x, index[:, None], 0)",
        "x.__setitem__(index, 0)",
    ],
)
def test_index_out_of_range_on_the_device(device, use, bad):
    x, index = fr.array(sample((4, 3))), fr.array([0, bad - 1]) + 1
    with pytest.raises(IndexError):
        fr.asnumpy(eval(use, {"fr": fr, "x": x, "index": index}))
    same(x, sample((4, 3)))


@pytest.mark.parametrize(
    "key",
    [
        "3",
        "-4",
        "2**70",
        "0, 0, 0, 0",
        "..., ...",
        "1.0",
        "'a'",
        "[0.5]",
        "[3]",
        "[True]",
        "fr.zeros((0, 5), dtype=bool)",
        "(None,) * 99",
    ],
)
def test_bad_index(key):
    with pytest.raises(IndexError):
        eval(f"x[{key}]", {"x": fr.array(X), "fr": fr})


@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("x[::0]", ValueError),
        ("x[1.5:]", TypeError),
        ("del x[0]", ValueError),
        ("x[0] = [1, 2]", ValueError),
        ("x[0] = None", TypeError),
        ("x.view('uint8')[0, 0, :2] = [1, 256]", OverflowError),
        ("x[0] = 2**63", OverflowError),
    ],
)
def test_bad_slice_or_value(statement, error):
    with pytest.raises(error):
        exec(statement, {"x": fr.array(X)})


@pytest.mark.parametrize(
    "expression",
    [
        "xp.take(x, [3, 59])",
        "x.take([[0], [-1]], 1)",
        "xp.take(x, [7, -9], 2, mode='wrap')",
        "xp.take(x, [7, -9], 2, mode='clip')",
        "xp.take_along_axis(x, xp.argsort(-x, 1), 1)",
    ],
)
def test_take(device, expression):
    agree_on(expression, x=X)


def test_nonzero(device):
    for got, want in zip(fr.nonzero(fr.array(X % 7 == 0)), numpy.nonzero(X % 7 == 0), strict=True):
        same(got, want)


def test_length_iteration_and_membership(device):
    x = fr.array(X)
    assert len(x) == 3 and 59 in x and 60 not in x
    for row in x:
        row += 1
    assert [row.tolist() for row in reversed(x)] == (X + 1)[::-1].tolist()
    assert (x.item(7), x.item(1, 2, 3)) == (8, X[1, 2, 3] + 1)


@pytest.mark.parametrize("shape", [(3, 3), (2, 3, 3), (2, 0, 0), (0, 2, 2)])
def test_a_diagonal_from_einsum_can_be_written(device, shape):
    a = sample(shape, "int32")
    x = fr.array(a)
    numpy.einsum("...ii->...i", a[::-1])[...] += 7
    fr.einsum("...ii->...i", x[::-1])[...] += 7
    same(x, a)


@pytest.mark.parametrize("xp", [numpy, fr])
def test_a_huge_unsigned_index_does_not_count_from_the_end(device, xp):
    x, index = fr.arange(3), xp.zeros((), "uint64")
    assert x[index] == 0
    index -= 1
    with pytest.raises(IndexError):
        x[index]
    with pytest.raises(IndexError):
        x[index] = 7
    assert x.tolist() == [0, 1, 2]


def test_any_integer_has_a_truth_to_assign(device):
    x = fr.array([False, True, False])
    x[0], x[1], x[2:] = 2**64, 0, -(2**70)
    assert x.tolist() == [True, False, True]


@pytest.mark.parametrize(
    "selection",
    [
        "x[xp.arange(6), labels]",
        "x[xp.arange(6)[::-1], xp.arange(7)[1:]]",
        "x.T[xp.arange(6)[:, None], xp.arange(6)[::2]]",
        "x[::-1, xp.arange(2, 7, 2)]",
        "x[xp.arange(-3, 3), labels]",
        "x[labels[:, None], xp.arange(6).reshape(2, 1, 3)]",
        "x[xp.arange(6, dtype='uint8'), xp.broadcast_to(xp.arange(1), 6)]",
    ],
)
def test_indices_that_count(device, lazy, selection):
    agree_on(selection, x=sample((6, 7)), labels=numpy.array([5, 0, 3, 3, 1, 2]))


@pytest.mark.parametrize("key", [(1, -1), (slice(None), 1)])
@pytest.mark.parametrize("kind", ["uint8", "int32", "uint64", "float32"])
def test_a_scalar_must_fit_signed_integers(device, key, kind):
    x = fr.zeros((2, 3), "int8")
    x[key] = numpy.dtype(kind).type(100)
    with pytest.raises(OverflowError):
        x[key] = numpy.dtype(kind).type(200)
    assert x.max() == 100
