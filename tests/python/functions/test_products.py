import ctypes
import subprocess
from types import SimpleNamespace

import ml_dtypes
import numpy
import pytest
from support import DTYPES, INTEGERS, agree, agree_on, equal, same, sample
from workloads import WORKLOADS

import ferrule as fr
from ferrule import _core
from ferrule._base.settings import NATIVE_ALWAYS, NATIVE_OFF, settings
from ferrule._numpy.gemm import gemm_flags


def exact(dtype):
    return equal if "complex" in str(dtype) else same


@pytest.mark.parametrize("dtype", DTYPES)
def test_each_dtype(device, dtype):
    agree_on("a @ b", a=sample((5, 7), dtype), b=sample((7, 3), dtype, 1))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((7,), (7,)),
        ((7,), (7, 3)),
        ((5, 7), (7,)),
        ((7, 1), (1, 3)),
        ((33, 17), (17, 65)),
        ((2, 1, 3, 4), (5, 4, 2)),
        ((3, 0), (0, 2)),
        ((0, 3), (3, 2)),
    ],
)
@pytest.mark.parametrize("dtype", ["float16", "float64"])
def test_odd_shapes(device, dtype, left, right):
    agree_on("xp.matmul(a, b)", a=sample(left, dtype), b=sample(right, dtype, 1))


@pytest.mark.parametrize(
    "expression",
    [
        "a.T @ a[::-1]",
        "a[0].dot(b)",
        "xp.dot(a, 2)",
        "xp.outer(a, a[0])",
        "xp.vecdot(a * 1j, a)",
        "xp.tensordot(a, b, ([0, 1], [0, 1]))",
        "xp.tensordot(a, b)",
        "[1, 2, 3] @ a",
        "xp.matmul(a, a.T, out=xp.zeros((3, 3)))",
    ],
)
def test_related_functions(device, expression):
    agree_on(expression, a=sample((3, 4)), b=sample((3, 4, 2)))


def test_in_place_product_reads_the_old_values(device):
    agree(lambda xp, a: a.__imatmul__(a), sample((6, 6)))


def test_int64_products_are_exact_and_wrap(device):
    big = 2**29 + 3
    agree_on(
        "a @ a[0], xp.tensordot(a, a, 1), (a * 16) @ (a * 16)",
        a=numpy.array([[big, 1], [-big, big]]),
    )


def test_float16_accumulates_in_float32(device):
    ones = fr.ones((3, 5000), dtype=fr.float16)
    same(ones @ ones.T, numpy.full((3, 3), 5000, "float16"))


@pytest.mark.parametrize("other", [(3, 2), (), (4,), (3, 2, 2)])
def test_shapes_that_do_not_fit(other):
    with pytest.raises(ValueError):
        fr.ones((2, 3, 2)) @ fr.ones(other)


def forms(*arrays):
    return [kernel.form for kernel in fr.explain(*arrays)]


@pytest.mark.parametrize("dtype", DTYPES)
def test_matrix_kernels_on_each_dtype(fast_device, dtype):
    a, b = sample((53, 301), dtype), sample((301, 77), dtype, 1)
    agree_on("a @ b, b.T @ a.T, a[::-2, ::3] @ b[::-3, ::2]", exact(dtype), a=a, b=b)
    agree_on("a @ b", exact(dtype), a=numpy.asfortranarray(a), b=numpy.asfortranarray(b))


@pytest.mark.parametrize("dtype", ["float16", "float32", "complex64", "int8", "int64"])
def test_matrix_kernels_on_each_device(device, dtype):
    agree_on("a @ b", a=sample((2, 37, 45), dtype), b=sample((2, 45, 29), dtype, 1))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize(
    ("left", "right"), [((37, 2051), (2051, 45)), ((90, 19, 35), (90, 35, 21))]
)
def test_rows_that_start_anywhere_take_nothing_from_their_neighbours(
    fast_device, dtype, left, right
):
    a, b = (numpy.sign(sample(shape, dtype, seed)) for seed, shape in enumerate([left, right]))
    a[..., 0] = a[..., -1] = b[..., 0] = b[..., -1] = numpy.inf
    agree_on(
        "a[..., 1:-1] @ b[..., 2:, 1:-1], b[..., 2:, 1:-1].mT @ a[..., 1:-1].mT", same, a=a, b=b
    )


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((16, 16), (16, 16)),
        ((2, 9), (9, 2051)),
        ((1301, 9), (9, 2)),
        ((13, 9001), (9001, 17)),
        ((3, 12, 4500), (3, 4500, 16)),
        ((300, 530), (530, 281)),
        ((70, 16, 16), (70, 16, 16)),
        ((3, 1, 15, 7), (4, 7, 19)),
        ((5, 15, 7), (7, 19)),
        ((15, 7), (5, 7, 19)),
        ((40, 1, 7), (7, 19)),
        ((15, 7), (40, 7, 1)),
        ((20, 0), (0, 20)),
        ((0, 20, 9), (9, 20)),
    ],
)
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_thin_deep_and_batched_shapes(fast_device, dtype, left, right):
    agree_on("a @ b, a @ b + 1", exact(dtype), a=sample(left, dtype), b=sample(right, dtype, 1))


@pytest.mark.parametrize(
    "expression",
    [
        "xp.vecdot(a[0, :, None], b[:, 0])",
        "xp.vecdot(a[0], b[:, :1])",
        "xp.vecdot(a[:, :, None], b.transpose(1, 0, 2)[:3, None])",
        "xp.tensordot(a, b, (2, 2))",
        "xp.tensordot(a.T, b[::-1, ::2], (0, 2))",
        "xp.tensordot(a, b, ([2, 1], [2, 1]))",
        "xp.dot(a, b.mT)",
        "a.transpose(1, 0, 2) @ b[0].T",
        "a[:, 1:-1] @ b[0].T",
        "a[::-1, ::-1] @ b[0].T",
        "a[None].repeat(2, 0).transpose(1, 0, 2, 3) @ b[:2].mT",
        "xp.broadcast_to(a[0, 0], (30, 9)) @ xp.broadcast_to(a[0, 1, :, None], (9, 30))",
        "xp.ones((20, 9)) @ b[0].T",
        "a.real @ b[0].imag.T",
    ],
)
def test_axes_become_rows_columns_and_batches(fast_device, expression):
    agree_on(expression, a=sample((3, 14, 9), "complex64"), b=sample((17, 14, 9), "complex64", 1))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_wrap_exactly(fast_device, dtype):
    limits, rng = numpy.iinfo(dtype), numpy.random.default_rng(0)
    a = rng.integers(limits.min, limits.max, (20, 33), dtype, endpoint=True)
    a[:2] = limits.min
    agree_on("a @ a.T", a=a)


def test_a_sparse_bool_product(fast_device):
    agree_on("a @ a", a=numpy.random.default_rng(0).random((40, 40)) < 0.1)


def test_bfloat16_sums_in_float32(fast_device):
    ones = fr.ones((20, 1024), dtype=fr.bfloat16)
    same((ones @ ones.T).astype(fr.float32), numpy.full((20, 20), 1024, "float32"))


def test_an_odd_depth_of_bfloat16_takes_nothing_from_an_earlier_product(fast_device):
    for depth, value in [(34, numpy.nan), (33, 1.0)]:
        a = fr.full((depth, 20), value, dtype=fr.bfloat16)
        same((a.T @ a).astype(fr.float32), numpy.full((20, 20), depth * value, "float32"))


def test_int8_sums_over_its_whole_range(fast_device):
    a, b = numpy.random.default_rng(0).integers(-128, 128, (2, 70, 1501), "int8")
    same(fr.gemm(a, b.T.copy()), a.astype("int32") @ b.T)


def test_infinities_stay_in_their_own_row_and_column(fast_device):
    a, b = sample((19, 21), "float32"), sample((21, 23), "float32", 1)
    a[18, 20], b[20, 22] = numpy.inf, numpy.nan
    with numpy.errstate(invalid="ignore"):
        same(fr.array(a) @ fr.array(b), (a[:, :, None] * b).sum(axis=1))


def test_long_sums_are_blocked(fast_device):
    tenth = fr.full((12, 1_000_000), 0.1, dtype=fr.float32)
    numpy.testing.assert_allclose(fr.asnumpy(tenth @ tenth.T), 10_000, rtol=1e-5)


@pytest.mark.parametrize(("m", "n", "k"), [(250, 270, 600), (16, 1100, 300), (20, 20, 20_000)])
def test_bits_depend_on_neither_threads_nor_epilogue(fast_device, m, n, k):
    rng = numpy.random.default_rng(0)
    a, b = (fr.array(rng.standard_normal(shape, "float32")) for shape in [(m, k), (k, n)])
    with settings(threads=1):
        want = fr.asnumpy(a @ b)
    for threads in (2, 7):
        with settings(threads=threads):
            same(a @ b, want)
            same(-(a @ b), -want)


@pytest.mark.parametrize("native", [NATIVE_OFF, NATIVE_ALWAYS])
def test_an_epilogue_may_write_over_its_operand(device, native):
    def program(xp, a, b, c, bias):
        c += xp.maximum(a @ b + bias, 0)
        return c

    with settings(native=native):
        agree(program, sample((90, 300)), sample((300, 70)), sample((90, 70)), sample(70))


def test_what_follows_a_product_is_its_epilogue(device):
    x, w = fr.array(sample((4, 50, 64), "float16")), fr.array(sample((64, 48), "float16"))
    assert forms(fr.tanh(x @ w + w[0]).astype(fr.float32)) == ["product"]


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_sibling_products_each_keep_their_epilogue(device, dtype):
    x, w = fr.array(sample((50, 64), dtype)), fr.array(sample((3, 64, 48), dtype))
    kernels = fr.explain(*(fr.tanh(x @ w[i]) for i in range(3)), w[0, :50] * 2)
    products = [kernel.operations for kernel in kernels if kernel.form == "product"]
    assert [(names.count("matmul"), names.count("tanh")) for names in products] == [(1, 1)] * 3
    assert len(kernels) == 4


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_an_epilogue_takes_a_users_operation(device, dtype):
    leaky = fr.elementwise("leaky", "T x, T slope -> T", "x > 0 ? x : x * slope")
    a, b, bias = sample((150, 72), dtype), sample((72, 136), dtype, 1), sample(136, dtype)
    got = leaky(fr.array(a) @ fr.array(b) + fr.array(bias), 0.25)
    (kernel,) = fr.explain(got)
    assert kernel.form == "product" and "leaky" in kernel.operations
    same(got, numpy.where(a @ b + bias > 0, a @ b + bias, (a @ b + bias) / 4))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize(
    "expression",
    [
        "xp.maximum(a @ b + c[0], 0) + c",
        "(a @ b) * c[:, :1], a @ b > c",
        "(a @ b)[::-1] + c, (a @ b).T - c.T",
        "a[1:, 1:] @ b[1:, 3:] + c[1:, 3:]",
        "xp.where(c.T.copy().T > 0, a @ b, c.max()).astype('int16')",
        "(a.reshape(4, 100, -1) @ b + c[:100]).transpose(1, 0, 2).copy()",
        "a @ b + c[xp.arange(400) % 7]",
        "a @ b - (a * 2) @ b",
        "c.__iadd__(a @ b)",
        "c[1:, 3:].__isub__(a[1:] @ b[:, 3:])",
        "c + a @ b, c.__imul__(0).__iadd__(a @ b)",
    ],
)
def test_epilogues_over_many_tiles(fast_device, dtype, expression):
    a, b = sample((400, 56), dtype), sample((56, 328), dtype, 1)
    agree_on(expression, a=a, b=b, c=sample((400, 328), dtype, 2))


@pytest.mark.parametrize("start", [0, 1])
def test_operands_in_a_callers_memory(fast_device, device, start):
    if device.backend == "opencl":
        pytest.skip("OpenCL's memory is not exchanged")
    values = sample(8 + 136 * 136, "float16")
    square = fr.array(values)[start : start + 136 * 136].reshape(136, 136)
    lender = SimpleNamespace(
        __dlpack__=square.__dlpack__, __dlpack_device__=square.__dlpack_device__
    )
    foreign = fr.from_dlpack(lender)
    same(foreign @ foreign, fr.asnumpy(square) @ fr.asnumpy(square))


def recorded(name):
    make, sizes = WORKLOADS[name]
    inputs, program = make(numpy.random.default_rng(0), *sizes["cpu"])
    return program(fr, *map(fr.array, inputs))


def test_a_two_layer_perceptron_is_two_kernels(device):
    assert forms(*recorded("mlp")) == ["product", "product"]


def test_a_product_with_a_vector_fuses_with_its_operands(device):
    a = fr.array(sample((300, 300)))
    assert "product" not in forms((a * 2) @ a[0])


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64", "complex64", "int8"])
def test_stand_alone_source_computes_the_product(tmp_path, dtype):
    transposes_and_conjugates_b = gemm_flags(transpose_b=True, conjugate_b=True)
    case = (dtype, None, transposes_and_conjugates_b, 1, 13, 37, 29)
    source = _core.gemm_source("c", case, "tile_m=7 tile_n=64 depth=8")
    library = tmp_path / "kernel.so"
    command = ["cc", "-Wall", "-Werror", "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(command, input=source, text=True, check=True)

    # Sums that are exact, but need rounding to 16 bits; some are subnormal in float16.
    wide = "complex128" if dtype == "complex64" else "float64"
    a, b = sample((13, 29), wide) * 23, sample((37, 29), wide, 1) * 11
    if dtype == "float16":
        a[0], b[0] = a[0] * 2.0**-24, b[0] * 2.0**-10
    stored = ml_dtypes.bfloat16 if dtype == "bfloat16" else dtype
    want = (a @ b.conj().T).astype("int32" if dtype == "int8" else stored)
    arrays = a.astype(stored), b.astype(stored), numpy.empty_like(want)
    addresses = (ctypes.c_void_p(x.ctypes.data) for x in arrays)
    assert ctypes.CDLL(str(library)).ferrule_gemm(*addresses) == 0
    numpy.testing.assert_array_equal(arrays[2], want)


def test_a_converted_broadcast_leaves_the_batch_in_c_order(device):
    def product(xp, a, b):
        return xp.permute_dims(xp.broadcast_to(a, (4, 2, 70, 3)), (3, 0, 2, 1)) @ b

    agree(product, sample((1, 70, 3), "int16"), sample((2, 4), "float32"))


def test_a_long_chain_is_not_searched_in_every_order():
    subscripts = "ab,bc,cd,de,ef,fg,gh,hi,ij,jk->ak"
    step = numpy.array([[1, 1], [1, 0]])
    chain = fr.einsum(subscripts, *[fr.array(step)] * 10, optimize="optimal")
    same(chain, [[89, 55], [55, 34]], "int64")


@pytest.mark.parametrize(("order", "form"), [("C", "row"), ("F", "column")])
def test_a_tall_matrix_times_a_vector_goes_along_its_memory(device, order, form):
    a, v = numpy.array(sample((17_000, 70), "float32"), order=order), sample(70, "float32")
    product = fr.array(a) @ fr.array(v)
    assert [kernel.form for kernel in fr.explain(product)] == [form]
    same(product, a @ v)


def test_random_einsums_agree_with_numpys(either_path):
    rng = numpy.random.default_rng(0)
    for _ in range(150):
        extents = dict(zip("abcde", rng.choice([1, 2, 3, 10], 5), strict=True))
        terms = [
            "".join(rng.choice([*extents], rng.integers(4))) for _ in range(rng.integers(1, 8))
        ]
        letters = sorted(set("".join(terms)))
        kept = "".join(rng.permutation(letters)[: rng.integers(len(letters) + 1)])
        subscripts = f"{','.join(terms)}->{kept}"
        shapes = [[extents[letter] for letter in term] for term in terms]
        arrays = [sample(shape, "int64", seed) for seed, shape in enumerate(shapes)]
        ours = [fr.array(a, device="native") for a in arrays]
        want = numpy.einsum(subscripts, *arrays)
        same(fr.einsum(subscripts, *ours), want)
        path = numpy.einsum_path(subscripts, *arrays)[0]
        same(fr.einsum(subscripts, *ours, optimize=path), want)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("rows", "columns"), [(16, 16), (9, 31), (21, 5), (3000, 7)])
def test_short_sums_have_the_same_bits_stored_or_fused(rows, columns, dtype):
    rng = numpy.random.default_rng(0)
    extents = {"a": 3, "b": 40_000 // rows // columns + 1, "i": rows, "j": columns}
    for subscripts in "abij,bj->abi", "bji,bj->bi", "bij,bij->bi", "bij,bji->b", "bij,bij->b":
        terms = subscripts.split("->")[0].split(",")
        a, b = (rng.normal(size=[extents[k] for k in term]).astype(dtype) for term in terms)
        x, y = fr.array(a, device="native"), fr.array(b[..., ::-1], device="native")[..., ::-1]
        y = y.copy() if subscripts == "bij,bij->b" else y
        fr.sync()
        stored, fused = fr.einsum(subscripts, x, y), fr.einsum(subscripts, x * 1, y)
        same(stored, fr.asnumpy(fused))
        numpy.testing.assert_allclose(
            fr.asnumpy(stored), numpy.einsum(subscripts, a, b), 1e-4, 1e-3
        )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", [(25, 40), (33, 15), (100, 101), (256, 17), (257, 64), (9, 1100)])
def test_a_small_matrix_and_a_vector_have_the_same_bits_at_the_call(shape, dtype):
    rng = numpy.random.default_rng(0)
    inputs = [rng.normal(size=size).astype(dtype) for size in (shape, *shape)]
    arrays = dict(zip("ayx", (fr.array(x, device="native") for x in inputs), strict=True))
    for product in "a @ x", "y @ a", "a.T @ y", "x @ a.T", "a @ x[::-1]", "y[None] @ a":
        at_the_call = fr.asnumpy(eval(product, arrays))
        with settings(immediate_size=0):
            same(eval(product, arrays), at_the_call)
        expected = eval(product, dict(zip("ayx", inputs, strict=True)))
        numpy.testing.assert_allclose(at_the_call, expected, 1e-4, 1e-4)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "float16", "int8"])
@pytest.mark.parametrize("rows", [384, 811])
def test_a_large_matrix_times_its_own_transpose(dtype, rows):
    a = numpy.random.default_rng(0).integers(-1, 2, (rows, 200))
    x = fr.array(a.astype(dtype), device="cpu")
    want = (a.astype(float) @ a.T).astype(int).astype(dtype)
    for product in x @ x.T, (y := x.T.copy()).T @ y:
        assert product.flags.c_contiguous
        same(product, want)
