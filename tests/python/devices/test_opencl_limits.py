"""OpenCL on devices with lower limits than this machine's, through stand_ins/opencl_limits.c."""

import textwrap

import pytest
from support import ROOT, build_library, run_python

from ferrule._base.settings import GENERIC_ALWAYS, GENERIC_OFF

PRELUDE = f"""
import hashlib, sys, numpy, ferrule as fr
sys.path.append({str(ROOT / "tests/python")!r})
from support import same
rng = numpy.random.default_rng(0)
"""


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    source = ROOT / "tests/python/stand_ins/opencl_limits.c"
    flags = f"-I{ROOT / 'src'}", "-Wl,--no-as-needed", "-l:libOpenCL.so.1"
    return build_library(source, tmp_path_factory.mktemp("opencl"), *flags)


@pytest.fixture
def run(device, request, tmp_path):
    """Runs code on the device, under limits such as `kernel_threads=64`."""
    if device.backend != "opencl":
        pytest.skip("these limits are OpenCL's")
    variables = {"FERRULE_DEVICE": str(device), "LD_PRELOAD": request.getfixturevalue("stand_in")}

    def run_under(code, generic=GENERIC_OFF, **limits):
        script = tmp_path / "script.py"  # compiled functions need their source
        script.write_text(PRELUDE + textwrap.dedent(code))
        own = {f"STAND_IN_{name.upper()}": str(value) for name, value in limits.items()}
        own["FERRULE_GENERIC"] = str(generic)
        return run_python(f"import runpy; runpy.run_path({str(script)!r})", **variables, **own)

    return run_under


@pytest.fixture(params=[96, 12])
def kernel_threads(request, pytestconfig):
    if request.param < 32 and not pytestconfig.getoption("--exhaustive"):
        pytest.skip("left to --exhaustive")
    return request.param


def test_sums_and_products_keep_their_bits_in_narrower_groups(run, kernel_threads):
    code = """
        @fr.jit
        def total(x):
            s = x.dtype.type(0)
            for i in fr.prange(len(x)):
                s += x[i]
            return s

        def results(xp, x, w, total):
            rows, square = x[:27000].reshape(9, 3000), x[:4900].reshape(70, 70)
            yield x.sum()
            yield rows.var(axis=1)
            yield x[:4000].reshape(100, 40).sum(axis=1)
            yield square.T + square
            yield xp.maximum(w @ w.T, 0)
            yield x[:64000].reshape(16, 4000) @ x[:64000].reshape(4000, 16)
            yield total(x)

        inputs = rng.random(100_003, "float32"), rng.random((300, 70), "float32")
        ours = results(fr, *map(fr.asarray, inputs), total)
        for got, want in zip(map(fr.asnumpy, ours), results(numpy, *inputs, numpy.sum)):
            numpy.testing.assert_allclose(got, want, 1e-4)
            print(hashlib.sha256(got.tobytes()).hexdigest())
    """
    want = run(code, compute_units=16)
    for generic in (GENERIC_OFF, GENERIC_ALWAYS):
        assert run(code, generic, compute_units=16, kernel_threads=kernel_threads) == want


def test_routines_run_in_narrower_groups_and_repeat(run, kernel_threads):
    code = """
        host = rng.random(9001, "float32")
        x = fr.asarray(host)
        first = fr.asnumpy(fr.cumsum(x))
        numpy.testing.assert_allclose(first, host.cumsum(dtype="float64"), 1e-5)
        same(x[x > 0.5], host[host > 0.5])
        same(fr.argsort(x), numpy.argsort(host, stable=True))
        same(fr.cumsum(x), first)
    """
    run(code, kernel_threads=kernel_threads)


def test_only_a_size_of_group_that_the_user_chose_is_refused(run):
    code = """
        source = "FOR_EACH(i, out_size) out[i] = GROUP_SIZE;"
        size = fr.register_operation("size", "T x -> T")
        size.register_kernel(source)
        x = fr.arange(1000)
        same(size(x), [64] * 1000)
        size.register_kernel(source, group_size=128)
        try:
            fr.sync(size(x))
        except ValueError as error:
            print(str(error).replace(x.device.name, "it"))
    """
    message = run(code, kernel_threads=96)
    assert message.endswith("has groups of 128 threads, but it allows 96 for that kernel")


def test_groups_keep_within_the_limit_of_their_axis(run):
    code = "print(fr.Device().max_group_size, int(fr.arange(5000).sum()))"
    assert run(code, axis_threads=64) == "64 12497500"


def test_routines_take_arrays_as_large_as_one_allocation(run):
    code = """
        count = fr.Device().max_allocation_bytes // 8
        host = rng.random(count, "float32")
        same(fr.argsort(fr.asarray(host)), numpy.argsort(host, stable=True))

        places = rng.integers(0, 8 * count, count)
        target, wanted = fr.zeros(8 * count, "int8"), numpy.zeros(8 * count, "int8")
        fr.add.at(target, fr.asarray(places), 1)
        numpy.add.at(wanted, places, 1)
        same(target, wanted)
        target[fr.asarray(places)] = wanted[places] = 7
        same(target, wanted)
    """
    run(code, allocation_bytes=1 << 20)


def test_a_products_partial_sums_fit_in_one_allocation(run):
    code = """
        host = rng.integers(-4, 5, (256, 1024)).astype("float32")
        x = fr.asarray(host)
        same(x @ x.T, host @ host.T)
    """
    run(code, allocation_bytes=1 << 20, compute_units=132)


def test_a_larger_array_is_refused_with_the_limit(run):
    code = """
        try:
            fr.sync(fr.arange(2**20))
        except MemoryError as error:
            print(error)
    """
    assert "limits one allocation to 1048576 bytes" in run(code, allocation_bytes=1 << 20)
