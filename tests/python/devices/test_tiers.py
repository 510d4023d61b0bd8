"""A GPU's generic kernels give the bits of the compiled ones, and give way to them when hot."""

import shutil
import time

import numpy
import pytest
from functions import elementwise_oracle as oracle
from functions.test_elementwise_values import (
    ALL_DTYPES,
    apply_all,
    cast_inputs,
    cast_to_all,
    operation_inputs,
    require,
)
from support import run_python

import ferrule as fr
from ferrule._base.settings import (
    GENERIC_ALWAYS,
    GENERIC_OFF,
    GENERIC_UNTIL_HOT,
    counters,
    settings,
)

rng = numpy.random.default_rng(0)

# The generic kernel has every operation for these dtypes, and at least the usual ones for the rest.
COMPLETE_DTYPES = {"bool", "int32", "int64", "uint64", "float32", "float64"}
USUAL = """abs add bitwise_and bitwise_invert bitwise_or bitwise_right_shift conj divide equal exp
    floor greater greater_equal isnan less less_equal maximum minimum multiply negative not_equal
    reciprocal square subtract"""


@pytest.fixture
def gpu(device):
    if device.backend not in ("cuda", "opencl"):
        pytest.skip("it has no generic kernel")
    return device


def watched(work):
    """What the work gives, and for each of its launches whether that was generic."""
    with fr.profile(show=False) as profile:
        result = work()
    return result, [span.is_interpreted for span in profile.spans if span.activity == "kernel"]


def check_tiers_agree(expression, **inputs):
    def run():
        arrays = {name: fr.array(x) for name, x in inputs.items()}
        return fr.asnumpy(eval(expression, {"fr": fr, **arrays}))

    with settings(generic=GENERIC_ALWAYS):
        generic, were_generic = watched(run)
    with settings(generic=GENERIC_OFF):
        compiled, were_not = watched(run)
    assert (set(were_generic), set(were_not)) == ({True}, {False})
    assert generic.tobytes() == compiled.tobytes()


def random(shape, dtype):
    values = rng.normal(size=shape) * 4
    return (values + 1j * rng.normal(size=shape) if "complex" in dtype else values).astype(
        oracle.BFLOAT16 if dtype == "bfloat16" else dtype
    )


@pytest.mark.parametrize("dtype", ALL_DTYPES, ids=str)
def test_operations_and_casts(gpu, dtype):
    require(gpu, dtype)
    inputs = operation_inputs(*oracle.operands(dtype))
    with settings(generic=GENERIC_OFF):
        compiled = apply_all(inputs) | cast_to_all(cast_inputs(dtype))
    if dtype.name not in COMPLETE_DTYPES:
        inputs = {name: inputs[name] for name in inputs.keys() & USUAL.split()}
    with settings(generic=GENERIC_ALWAYS, fuse=0):
        generic, were_generic = watched(lambda: apply_all(inputs))
        generic |= cast_to_all(cast_inputs(dtype))
    assert set(were_generic) == {True}
    assert [key for key in generic if oracle.differ(generic[key], compiled[key]).any()] == []


@pytest.mark.parametrize(
    ("expression", "shape", "dtype"),
    [
        ("fr.exp(x - x.max(1, keepdims=True)) / fr.exp(x).sum(1, keepdims=True)", (9, 700), "f4"),
        ("x.sum(1)", (37, 40), "complex128"),  # several rows to a warp, and the last group not full
        ("x.var()", 300_001, "f8"),
        ("x.sum(0)", (3000, 70), "f4"),
        ("x.argmax(1)", (50, 300), "f2"),
        ("x.T * x + fr.sin(x).T", (100, 100), "f8"),  # tiles, for which groups must be narrowed
        ("fr.concat([x[3:], fr.roll(x, 5) * 2, x[::-1]])", 1000, "i2"),
        ("x * 3 + 1", 2_000_003, "f4"),  # several lanes to a thread
    ],
)
def test_each_form_of_kernel(gpu, expression, shape, dtype):
    check_tiers_agree(expression, x=random(shape, dtype))


def test_arguments_that_are_too_many_for_a_launch(gpu):
    count = 45 if gpu.type == "cpu" else 150
    terms = " + ".join(f"(x[{40 * k % 800}:][:9] + {k}j) * {k + 2}j" for k in range(count))
    with settings(kernel_terms=1000):
        check_tiers_agree(terms, x=random(4000, "complex128"))


PRODUCTS = [
    ("fr.square(a @ b + a[:, :1])", (37, 70), (70, 51)),
    ("a.T @ b", (5000, 9), (5000, 14)),  # K is split
    ("fr.gemm(a, b, conjugate_a=True, conjugate_b=True) * 2", (2, 1, 20, 33), (3, 33, 18)),
    ("a[::2, ::-1] @ b.T", (600, 257), (300, 257)),
    ("a @ b - 1", (40, 70_000), (70_000, 24)),
    ("a @ b", (1024, 512), (512, 1024)),
    ("fr.gemm(a, b.T) + 1", (2048, 1000), (1536, 1000)),
]
PRODUCT_DTYPES = [
    "float32",
    "float16",
    "complex128",
    "float64",
    "complex64",
    "bfloat16",
    "int64",
    "int8",
]


@pytest.mark.parametrize("dtype", PRODUCT_DTYPES)
@pytest.mark.parametrize("number", range(len(PRODUCTS)))
def test_products(gpu, pytestconfig, number, dtype):
    is_sampled = number < 3 and dtype == PRODUCT_DTYPES[number]
    if gpu.type == "cpu" and not is_sampled and not pytestconfig.getoption("--exhaustive"):
        pytest.skip("left to --exhaustive on this device")
    expression, a, b = PRODUCTS[number]
    check_tiers_agree(expression, a=random(a, dtype), b=random(b, dtype))


@pytest.mark.parametrize(
    ("shape", "value"), [((40, 61), 1e-200), ((40, 64), 1e-200), ((1024, 512), numpy.float16(0))]
)
def test_products_have_the_same_zeros(gpu, shape, value):
    if gpu.type == "cpu" and shape[0] > 40:
        pytest.skip("it is for tensor cores")
    check_tiers_agree("a @ -a.T", a=numpy.full(shape, value))


@pytest.mark.parametrize("dtype", [numpy.dtype("float16"), oracle.BFLOAT16], ids=str)
def test_tensor_cores_add_terms_of_every_size_alike(gpu, dtype):
    """On Hopper, the product's own kernel has another instruction than the generic one."""
    if gpu.backend != "cuda":
        pytest.skip("it has no tensor cores")
    a, b = (rng.normal(size=(2, 2048, 512)) * 2.0 ** rng.integers(-22, 6, (2, 2048, 512))).astype(
        dtype
    )
    check_tiers_agree("fr.gemm(a, b.T, dtype='float32')", a=a, b=b)


def test_a_product_in_tf32_has_the_same_bits_on_whichever_tier(gpu):
    a, b = fr.array(random((50, 200), "float32")), fr.array(random((200, 30), "float32"))
    results = set()
    for mode in (GENERIC_ALWAYS, GENERIC_OFF):
        with settings(generic=mode):
            results.add(fr.asnumpy(fr.gemm(a, b, allow_tf32=True)).tobytes())
    assert len(results) == 1


@pytest.fixture
def warm(gpu):
    """The default setting, with the generic kernels for float64 loaded."""
    with settings(generic=GENERIC_ALWAYS):
        fr.sync(fr.exp(fr.eye(40) @ fr.eye(40)))
    with settings(generic=GENERIC_UNTIL_HOT, threads=2):
        yield


def test_work_that_runs_once_on_little_data_is_not_compiled(warm):
    x = rng.random((7, 5))
    before = counters()["kernels_compiled"]
    got = fr.asnumpy(fr.arctan(fr.array(x) ** 2.5 - 3).sum(0) / 7)
    numpy.testing.assert_allclose(got, numpy.arctan(x**2.5 - 3).sum(0) / 7)
    assert counters()["kernels_compiled"] == before


@pytest.mark.parametrize("expression", ["fr.cosh(x / 9).sum(1) - 5", "fr.sinh(x @ x / 99) - 5"])
def test_hot_work_changes_to_its_own_kernels(warm, expression):
    names = {"fr": fr, "x": fr.array(rng.random((40, 40)))}
    with settings(generic=GENERIC_ALWAYS):
        first = fr.asnumpy(eval(expression, names))
    deadline, were_generic = time.monotonic() + 60, [True]
    while any(were_generic) and time.monotonic() < deadline:
        result, were_generic = watched(lambda: fr.asnumpy(eval(expression, names)))
        assert result.tobytes() == first.tobytes()
    assert set(were_generic) == {False}


def test_a_device_with_no_room_for_the_program_compiles_instead(warm):
    x = fr.array(numpy.arange(5.0))
    with settings(failing_block=2):  # the first is the result's
        got, were_generic = watched(lambda: fr.asnumpy(fr.exp2(x) * 3 - x))
    assert (got.tolist(), were_generic) == ([3, 5, 10, 21, 44], [False])


def test_a_program_that_has_had_to_wait_leaves_the_generic_kernel_for_the_next(gpu, tmp_path):
    variables = {
        "FERRULE_DEVICE": str(gpu),
        "FERRULE_CACHE_DIR": str(tmp_path / "cache"),
        "FERRULE_GENERIC": "1",
        "FERRULE_THREADS": "2",
    }
    prelude = """
        import ferrule as fr
        def is_generic(depth, function):
            with fr.profile(show=False) as profile:
                x = fr.arange(9.0)
                for _ in range(depth):
                    x = function(x) + 1
                fr.asnumpy(x)
            return profile.kernels[0].interpreted_launches == 1
    """
    waiting = "    print(next(n for n in range(1, 150) if is_generic(n, fr.sqrt)) > 1)"
    assert run_python(prelude + waiting, **variables) == "True"
    assert run_python(prelude + "    print(is_generic(1, fr.cos))", **variables) == "True"
    shutil.rmtree(tmp_path / "cache")
    assert run_python(prelude + "    print(is_generic(1, fr.cos))", **variables) == "False"


def test_threads_without_a_task_do_not_follow_an_index_that_is_overwritten(gpu):
    """The one result takes the memory of the index, and would be far out of range as one."""
    values = fr.array(numpy.pi * numpy.arange(1, 10))
    with settings(generic=GENERIC_ALWAYS):
        picked = values[values > 26]
        assert picked.tolist() == [numpy.pi * 9]
