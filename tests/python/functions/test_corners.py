"""Corners of NumPy's meaning that ferrule itself must get right, on every device."""

import io
import warnings

import numpy as np
import pytest
from support import agree, agree_on, same

import ferrule as fr

STAMP = 1_800_000_000_000_000_123
CORNERS = """
    xp.sum(xp.full((12, 2), 0.75), axis=0, out=xp.zeros(2, int))
    xp.nansum(xp.full((3000, 2), 0.75), axis=0, out=xp.zeros(2, int))
    xp.cumsum(xp.full(12, 0.75), out=xp.zeros(12, int))
    xp.hypot.reduce(xp.full((4, 2), 0.75), out=xp.zeros(2, int))
    xp.add.reduceat(xp.full(8, 0.75), [0, 4], out=xp.zeros(2, int))
    xp.sum(xp.full((2, 1), 2**24 + 1), axis=0, out=xp.zeros(1, "int16"))
    xp.mean(xp.asarray([[2**24], [1]], "float32"), axis=0, out=xp.zeros(1))
    xp.var(xp.asarray([1, 2, 6]), dtype=int), xp.std(xp.asarray([1.5, 2, 9]), dtype=int)
    xp.sum(xp.asarray([-0.0, -0.0]), initial=-0.0), xp.sum(xp.asarray([1.0, -1]), initial=-0.0)
    xp.sum(xp.asarray([complex(-0.0, -0.0)]), initial=complex(-0.0, -0.0))
    abs(xp.asarray([3 + 4j, 0j, complex("inf+nanj")]) * xp.asarray([[1], [2.0**600], [2.0**-600]]))
    abs((xp.asarray([3 + 4j, 5j]) * xp.asarray([[1], [2.0**100], [2.0**-100]])).astype("complex64"))
    xp.ones_like(xp.ndarray((2, 3), "int8")), xp.zeros_like(xp.ndarray(4))
    xp.searchsorted(xp.asarray([3, 1, 3]), xp.asarray([3]), xp.str_("right"), [1, 0, 2])
    xp.ldexp(2, xp.asarray([1, 5], "int8")), xp.ldexp(2.0, xp.asarray([1])), xp.ldexp(2, 3)
    xp.roll(xp.arange(4), 2**64 + 1), xp.roll(xp.arange(6).reshape(2, 3), -(2**70), 1)
    xp.clip(xp.arange(3), -(2**70), 2**70), xp.clip(xp.arange(3.0), -(2**70), 1)
    xp.percentile(xp.arange(4.0), 50, out=xp.zeros(1))
    xp.equal.reduce(xp.asarray([1, 1]), dtype=bool)
    xp.prod(xp.arange(64, dtype="float32")), xp.prod(xp.arange(24_000.0))
    xp.prod(xp.tile(xp.asarray([2.0**600, 2.0**-600]), 500))
    xp.prod(xp.asarray([[0, 1], [1e200, 1e200]])), xp.prod(xp.arange(400.0).reshape(20, 20).T)
    xp.prod(xp.arange(400.0)[:, None] * xp.asarray([1, 0.5, 2]), axis=0, keepdims=True)
    xp.prod(xp.arange(1, 400.0), initial=0), xp.prod(xp.full(1100, 2.0), initial=2.0**-1000)
    xp.prod(xp.full((2, 3), 2.0**600), axis=0, initial=2.0**-900, where=[True, False, True])
    xp.prod(xp.asarray([2.0**8, 2.0**-10], "float16"), initial=2.0**10)
    xp.nanprod(xp.full((2, 3), 2.0**600).T, axis=-1, initial=2.0**-900, keepdims=True)
    xp.ptp(xp.asarray([[-100], [100]], "int8"), axis=0, out=xp.zeros(1, "int64"))
    xp.argmax(xp.eye(2), axis=0, out=xp.zeros(2, "uint8"))
    xp.ones(1, "float32") * xp.linspace(0, 1, 3, retstep=True)[1]
    xp.linspace(xp.int8(-100), xp.int8(100), 3, retstep=True)
    xp.linspace(xp.zeros(2, "float32"), 1, 3, retstep=True, dtype=int)
    xp.array([xp.asarray([2**61 + 7], "uint64")[0], 1], "uint64")
    xp.array([[xp.ones(2)[0], None]], float)
    xp.arange(0, 1, xp.float32(0.01)), xp.arange(xp.float32(0.1), 3, 0.1)
    xp.mgrid[xp.float32(0.1) : xp.float32(0.33) : xp.float32(0.1)]
    xp.concatenate([xp.ones(1, "float32"), 1.0], axis=None), xp.append(xp.ones(1, "float32"), 1.0)
    xp.clip(xp.ones(2, "float32"), xp.finfo(float).eps, 1 - xp.finfo(float).eps)
    xp.ones(1, "float16") + xp.finfo("float32").eps, 1 + xp.finfo("float32").eps / 2
    xp.interp(1.5, [1, 2], xp.asarray([1, complex(xp.inf, 1)]))
    xp.linalg.cond(xp.asarray([[[xp.inf, 1], [1, 1]], [[1, 0], [0, 1]]]))
    xp.blackman(1)
    xp.einsum("bft,mf->bmt", xp.ones((2, 3, 5), order="F"), xp.ones((4, 3), order="F"), order="A")
    xp.einsum("i,j", xp.zeros(2), -xp.ones(2))
    xp.vectorize(lambda row: row, signature="(n)->(n)", otypes=[float])(xp.zeros((0, 5)))
    xp.negative(xp.ones((2, 3)), order="F"), xp.negative(xp.ones(2), subok=False)
    xp.add(xp.ones(2), 1, out=xp.zeros(2), where=[1, 0]), xp.sum(xp.ones(2), where=[1, 0])
    xp.add.reduce(xp.ones((2, 2)), out=(xp.zeros(2),)), xp.matmul(xp.eye(2), xp.eye(2), out=(None,))
    xp.asarray([1j]).conjugate(xp.zeros(1, complex))
    xp.convolve(xp.ones(3), xp.ones(2), mode=2), xp.correlate(xp.ones(3), xp.ones(2), mode=1)
    xp.take(xp.arange(3), [4], mode=0), xp.choose(xp.asarray([3]), [5, 6], mode=1)
    xp.ravel_multi_index(xp.asarray([[3], [1]]), (2, 2), mode=(0, 2))
    xp.array(xp.ones(2), subok=True), xp.copy(xp.ones(2), subok=True), xp.array([1], subok=True)
    xp.zeros_like(xp.ones(2), subok=False), xp.full_like(xp.ones(2), 3, None, "K", True, (1, 2))
    xp.ones_like(xp.ones(2), subok=False), xp.empty_like(xp.ones(0), subok=False)
    xp.ones(2).astype("float32", subok=True), xp.broadcast_to(xp.ones(2), (2, 2), subok=True)
    xp.broadcast_arrays(xp.ones(2), xp.ones((3, 1)), subok=True)
    xp.lib.stride_tricks.sliding_window_view(xp.arange(3), 2, subok=True)
    xp.lib.stride_tricks.as_strided(xp.arange(3), (2,), (16,), subok=True)
    xp.zeros_like([1, 2]), xp.full_like(1.0, 2)
"""


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("expression", [line.strip() for line in CORNERS.strip().splitlines()])
def test_it_is_numpys(device, either_path, expression):
    agree_on(expression)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("std", int), ("nanstd", int), ("argmax", float), ("argmin", "uint64"), ("nanargmax", float)],
)
def test_an_out_that_numpy_refuses_is_left_as_it_was(device, name, dtype):
    for xp in (np, fr):
        out = xp.full(2, 7, dtype)
        with pytest.raises(TypeError):
            getattr(xp, name)(xp.eye(2, dtype=int), axis=0, out=out)
    same(out, [7, 7], dtype)


def test_out_may_ask_for_an_array(device):
    one = fr.ones(())
    for result in fr.add(one, 1, out=...), fr.add.reduce(one, out=...), fr.degrees(one, out=...):
        result[...] = 5
        same(result, 5.0)


@pytest.mark.parametrize(
    ("number", "dtype", "error"),
    [(999, "uint8", OverflowError), (np.nan, "int64", ValueError), (2j, "float64", TypeError)],
)
def test_a_number_beside_an_element_must_fit(device, number, dtype, error):
    with pytest.raises(error):
        fr.array([fr.arange(3)[1], number], dtype)


def test_at_computes_in_the_promoted_dtype(device):
    x = fr.full((2, 2), 2.0**-100, "float32")
    fr.multiply.at(x, ([0, 1, 0], 1), fr.asarray([2.0**130, 2.0**200, 0.5]))
    same(x[:, 1], [2.0**29, 2.0**100], "float32")


@pytest.mark.parametrize("key", [True, None, (0, 1)])
def test_an_odd_flat_index_writes_nothing(device, key):
    x = fr.arange(4)
    with pytest.raises(IndexError):
        x.flat[key] = 9
    same(x, range(4))


def test_dirichlet_of_no_weight(device):
    same(fr.random.default_rng().dirichlet([0.0, 0.0]), [0.0, 0.0])


def test_a_nan_has_no_condition_number(device):
    assert fr.isnan(fr.linalg.cond(fr.asarray([[np.nan, 0], [0, 1]])))


@pytest.mark.parametrize(("reader", "dtype"), [("loadtxt", "i8,f8"), ("genfromtxt", None)])
def test_unpacked_columns_keep_their_dtypes(device, reader, dtype):
    lines = [f"{STAMP + i},0.5" for i in range(3)]
    stamps, shares = getattr(fr, reader)(lines, dtype=dtype, delimiter=",", unpack=True)
    same(stamps, STAMP + np.arange(3))
    same(shares, [0.5] * 3)


@pytest.mark.filterwarnings("ignore:loadtxt")
def test_reading_no_rows_leaves_the_file_where_it_was():
    file = io.StringIO("7 8\n9 10\n")
    fr.loadtxt(file, max_rows=0)
    same(fr.loadtxt(file, max_rows=1), [7.0, 8.0])


def test_an_archive_has_attributes(device):
    file = io.BytesIO()
    fr.savez(file, steps=fr.arange(3), names=["a"])
    file.seek(0)
    with fr.load(file, encoding="latin1") as archive:
        assert archive.f.steps.device == device and archive["names"].tolist() == ["a"]


def test_print_options_and_dtypes():
    with fr.printoptions(override_repr=lambda _: "hidden"):
        assert repr(fr.arange(3)) == "hidden"
    assert fr.dtype(fr.bfloat16) == fr.bfloat16
    assert all(isinstance(fr.finfo(dtype).eps, float) for dtype in ("float32", "float64"))


@pytest.mark.parametrize(
    "expression",
    [
        "xp.mean(xp.zeros(0))",
        "xp.var(xp.ones(1), ddof=1)",
        "xp.cov(xp.ones(1))",
        "xp.corrcoef(xp.ones((2, 1)))",
        "xp.full(2, 1e300, 'float32')",
        "xp.full(2, 10**5, 'float16')",
        "xp.polyfit([1, 1, 1], [1, 2, 3], 2)",
        "xp.asarray([1j]).astype(float)",
        "xp.array(xp.asarray([1j]), float)",
        "xp.zeros(1).__setitem__(..., xp.asarray([1j]))",
        "xp.ones(2, 'float32') * 1e300",
        "xp.arange(2) // 0",
        "xp.remainder(xp.arange(2), 0)",
        "xp.log(0.0)",
    ],
)
def test_a_warning_that_needs_no_pass_over_the_data(device, expression):
    firsts = []
    for xp in (fr, np):
        with warnings.catch_warnings(record=True, action="always") as caught:
            eval(compile(expression, "program", "eval"), {"xp": xp})
        firsts.append((caught[0].category, str(caught[0].message).rstrip(".")))
        assert xp is np or caught[0].filename == "program"
    assert firsts[0] == firsts[1]


@pytest.mark.parametrize("dtypes", ["i1 u1 f2", "f2 i1 u1", "u1 u1 i1 f2", "i2 u2 f4", "f4 f4"])
def test_a_list_of_arrays_promotes_in_its_order(device, dtypes):
    def program(xp):
        rows = [xp.arange(3, dtype=dtype) for dtype in dtypes.split()]
        return xp.array(rows), xp.atleast_2d(rows), xp.negative(rows)

    agree(program)
