"""The quick paths of small calls give what NumPy does, at their corners too."""

import numpy as np
import pytest
from support import DTYPES, agree, agree_on, close, same, sample

import ferrule as fr

from .elementwise_oracle import special_values

REALS = [dtype for dtype in DTYPES if np.dtype(dtype).kind != "c"]


@pytest.fixture
def cpu():
    with fr.default_device("native"), np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize("dtype", REALS)
def test_parts_of_floats(cpu, dtype):
    x = special_values(np.dtype(dtype))
    agree_on("(*xp.modf(x), *xp.frexp(x), *xp.modf(x[1]), *xp.frexp(x[1]))", x=x)
    powers = np.array([[-(2**63)], [-2100], [-140], [-3], [0], [30], [130], [2**63 - 1]])
    agree_on("xp.ldexp(x, n), xp.ldexp(x, n[3:6].astype('int8')), xp.ldexp(x, 2)", x=x, n=powers)


def test_ldexp_takes_exponents_that_bfloat16_does_not_hold(cpu):
    least = fr.array([2.0**-133], fr.bfloat16)
    assert fr.ldexp(least, fr.array([259])).tolist() == [2.0**126]


def test_a_composed_ufunc_tells_its_out_from_an_operand(cpu):
    agree_on("xp.modf(x, y)[0], xp.ldexp(x, n, y)", x=sample(3) / 4, y=sample(3), n=np.arange(3))
    for call in "ldexp(x)", "ldexp(x, x)", "modf(x * 1j)", "frexp()":
        with pytest.raises(TypeError):
            eval(f"fr.{call}", {"fr": fr, "x": fr.ones(2)})


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_proj_and_rsqrt(device, either_path, dtype):
    x = special_values(np.dtype(dtype))
    pole = np.where(np.signbit(x.imag), complex(np.inf, -0.0), np.inf)
    same(fr.proj(fr.array(x)), np.where(np.isinf(x), pole, x), "complex64")
    x = np.array([0, -0.0, 4, 0.1, -1, np.inf], "float32")
    with np.errstate(all="ignore"):
        close(fr.rsqrt(fr.array(x)), 1 / np.sqrt(x))


@pytest.mark.parametrize("dtype", ["bool", "int16", "float32", "float64", "complex64"])
def test_byteswap(device, either_path, dtype):
    host = sample((3, 4, 5), dtype) * np.array(77, dtype)
    for view in "x", "x.T", "x[::2, :, 1:].transpose(1, 0, 2)", "x[1, 2, 3, ...]", "x[:0]":
        got, want = (eval(view, {"x": x}).byteswap() for x in (fr.array(host), host))
        assert (got.tobytes(), got.shape, got.dtype) == (want.tobytes(), want.shape, want.dtype)
        assert (got.flags.f_contiguous, got.base) == (want.flags.f_contiguous, None)


@pytest.mark.parametrize("order", ["big", "little"])
def test_every_byte_is_packed_and_unpacked(device, either_path, order):
    agree_on(
        f"""(
            xp.unpackbits(x, bitorder={order!r}),
            xp.packbits(xp.unpackbits(x) * x[:, None].repeat(8), bitorder={order!r}),
            xp.packbits(x[3:].astype('int64') << 40, bitorder={order!r}),
            xp.unpackbits(x[:0]), xp.packbits(x[:0]), xp.packbits(x[5]), xp.unpackbits(x[5]),
        )""",
        x=np.arange(256, dtype="uint8"),
    )


def test_packbits_of_shared_memory_at_any_address(cpu):
    """Under the sanitizers, this also shows that no word is read out of alignment."""
    flags = sample(32, "bool")
    for start in range(9):
        for part in flags[start : start + 8], flags[start : start + 24]:
            same(fr.packbits(fr.asarray(part)), np.packbits(part))


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_bits_are_laid_out_as_numpys(device, axis):
    for view in "x", "x.T", "x[::2]":
        calls = f"xp.packbits({view}, {axis}), xp.unpackbits({view}, {axis})"
        agree_on(calls, x=sample((17, 9, 10), "uint8"))


@pytest.mark.parametrize("first", ["bool", "uint8", "int64", "float16", "float32", "complex64"])
@pytest.mark.parametrize("second", ["int8", "uint64", "float64"])
def test_operands_of_two_dtypes(cpu, first, second):
    agree_on(
        """(
            a + b, a.T / (b.T + 9), a[:, ::2] < b[:, 1::2], a == b[0], xp.where(a, b, 0.5),
            xp.logical_xor(a, b), xp.logical_not(a), xp.broadcast_to(a[0, :1], b.shape) + b,
            xp.add(a, b[::-1], out=xp.empty(a.shape, complex)),
        )""",
        a=sample((5, 8), first),
        b=sample((5, 8), second, seed=1) % 5,
    )


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_scaled_sums_at_the_ends_of_the_range(cpu, dtype):
    special = special_values(np.dtype(dtype))
    pairs = np.stack(np.meshgrid(special, special), -1)
    info = np.finfo(dtype)
    for ours, numpys in (fr.logsumexp, np.logaddexp), (fr.reduce_hypot, np.hypot):
        got, want = fr.asnumpy(ours(fr.array(pairs), axis=-1)), numpys.reduce(pairs, -1)
        slack = info.smallest_subnormal if numpys is np.hypot else 4 * info.eps
        np.testing.assert_allclose(got, want, 4 * info.eps, slack, strict=True)
        same(ours(fr.zeros((0, 2), dtype), axis=0), numpys.reduce(np.zeros((0, 2), dtype)))


@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "bfloat16"])
def test_cumlogsumexp_keeps_narrow_totals_in_float32(cpu, dtype):
    totals = fr.cumlogsumexp(fr.zeros(3000, dtype))
    assert totals.dtype == fr.exp(fr.zeros(1, dtype)).dtype
    expected = np.log(np.arange(1, 3001))
    np.testing.assert_allclose(totals.tolist(), expected, float(fr.finfo(totals.dtype).eps))


def test_flat(device):
    agree_on("x.T.flat[::-3], x.flat[5:2], x.flat[-12], x[1, 1, ...].flat[0]", x=sample((3, 4)))
    for shape in (), (3,), (2, 3), (0, 2):
        host = sample(shape)
        ours, numpys = fr.array(host).flat, host.flat
        assert [(ours.index, x.item()) for x in ours] == [(numpys.index, x) for x in numpys]
        assert not host.size or ours.coords == numpys.coords
        for index in host.size, -host.size - 1, 2**70:
            with pytest.raises(IndexError):
                ours[index]


def test_methods_that_work_in_place(device):
    for call in "fill(2.5)", "fill(True)", "T[::2].fill(-1)", "sort()", "sort(0)", "T.sort(-1)":
        agree_on(f"x.{call} or ()", x=sample((3, 4), "int32"))
    agree_on("x.fill(7) or ()", x=sample(3, "bool"))
    for shape in (2, 2), (4, 3), (5, 5), 0, (), None:
        for order in "CF":
            host = np.array(sample((3, 4)), order=order)
            agree(lambda _, x, shape=shape: x.resize(shape, refcheck=False) or (), host)


def test_a_resized_array_owns_its_memory(device):
    x = fr.arange(6)
    x.resize(9)
    assert x.base is None and x.flags.owndata and x[1:].base is x


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("x.fill(300)", OverflowError),
        ("x.fill(1j)", TypeError),
        ("x.sort(-(2**31))", np.exceptions.AxisError),
        ("x.resize(-1)", ValueError),
        ("x[::2].resize(2)", ValueError),
        ("fr.broadcast_to(x, 4).sort()", ValueError),
        ("fr.broadcast_to(x, 4).fill(0)", ValueError),
        ("fr.packbits(x, bitorder='middle')", ValueError),
        ("fr.packbits(x, 1)", np.exceptions.AxisError),
        ("fr.indices((2.5,))", TypeError),
        ("fr.fromfunction(abs, (2.5,))", TypeError),
    ],
)
def test_errors(cpu, call, error):
    with pytest.raises(error):
        eval(call, {"fr": fr, "x": fr.zeros(4, "int8")})


def test_ranges_and_grids(cpu):
    agree_on(
        """(
            xp.arange(0), xp.arange(-2), xp.arange(0, 3, None), xp.arange(3, dtype='int32'),
            xp.arange(True), xp.arange(0, 4, 1, float), xp.indices((2, 3), None),
            xp.indices((2, 0), 'uint8'), xp.fromfunction(lambda i, j: i - j, (2, 3)),
            xp.r_[n, x], xp.c_[n, x], xp.r_['0,3,1', n, x], xp.r_['1,3,-2', x, x], xp.r_[n, 1],
            xp.choose(n, x), xp.choose(n[0], x), xp.vander(n, 3), xp.indices(iter([2, 3])),
        )""",
        x=sample(3, "float32"),
        n=np.array([2, 0, 1], "int8"),
    )


@pytest.mark.fallback
def test_frombuffer_of_bytes(cpu):
    data = bytes(range(48))
    for arguments in (), ("u2", 3, 4), ("u4", -1, 44), ("u4", 2, 1), (">u2",), ("u1", 0), (None,):
        got, want = fr.frombuffer(data, *arguments), np.frombuffer(data, *arguments)
        assert (got.dtype, got.tolist(), got.flags.writeable) == (want.dtype, want.tolist(), False)
    for arguments in ("u4", 13), ("u4", -1, 2), ("u1", -1, 49), ("u1", 1, -1):
        with pytest.raises(ValueError, match="buffer"):
            fr.frombuffer(data, *arguments)


def test_place_takes_as_many_values_as_it_needs(device):
    for values in "v", "v[:2]", "v[::-2]":
        agree_on(f"xp.place(x, x > 0, {values}) or ()", x=sample(9), v=np.arange(20.0))
    agree_on("xp.place(x, x > 9, v) or ()", x=sample(9), v=np.arange(20.0))
