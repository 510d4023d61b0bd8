"""Small work on the CPU runs with no plan, and gives the bits that its kernel would."""

import numpy as np
import pytest

import ferrule as fr
from ferrule import _core
from ferrule._base.settings import settings

LENGTHS = [1, 2, 16, 31, 32, 33, 100, 1024, 1025, 2048, 5000, 16384, 16385, 30000]
SHAPES = [(3, 5), (31, 32), (40, 33), (100, 17), (300, 4), (2, 9000), (5, 6, 7), (2, 40, 3)]
LAYOUTS = {"C": lambda x: x, "transposed": lambda x: x.T, "reversed": lambda x: x[::-1]}


@pytest.fixture(autouse=True)
def on_cpu():
    with fr.default_device("cpu"):
        yield


def sample(shape, dtype="float64", seed=0):
    """Numbers whose sums show their order."""
    return (np.random.default_rng(seed).normal(size=shape) * 9).astype(dtype)


def assert_as_planned(program, *hosts):
    def run():
        arrays = [fr.array(host) for host in hosts]
        fr.sync()
        return fr.asnumpy(program(*arrays))

    direct = run()
    with settings(immediate_size=0):
        planned = run()
    assert (direct.dtype, direct.shape) == (planned.dtype, planned.shape)
    assert direct.tobytes() == planned.tobytes()


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "complex64", "int16", "bool"])
@pytest.mark.parametrize("name", ["sum", "max", "argmin", "any"])
def test_a_reduction(name, dtype):
    for shape in LENGTHS + SHAPES:
        host = sample(shape, dtype)
        for axis in (None, *range(host.ndim)):
            for lay_out in LAYOUTS.values():
                assert_as_planned(lambda x: getattr(fr, name)(lay_out(x), axis), host)  # noqa: B023


@pytest.mark.parametrize("length", [5, 40, 3000, 20000])
def test_an_extreme_among_nans_and_zeros(length):
    zeros = np.where(np.arange(length) % 3 == 1, 0.0, -0.0)
    with_nans = np.where(np.arange(length) % (length - 2) == 2, np.nan, sample(length))
    for host in zeros, with_nans:
        for routine in fr.max, fr.min, fr.argmax, fr.argmin:
            assert_as_planned(routine, host)
        assert fr.argmax(fr.array(host)) == np.argmax(host)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_product(dtype):
    matrices = [((4, 4), (4, 4)), ((3, 31), (31, 2)), ((9, 3), (3, 20)), ((2, 70), (70, 3))]
    with_vectors = [((5, 600), 600), (40, (40, 5)), (20, (20, 30)), ((3, 4, 5), 5)]
    for shapes in [(n, n) for n in LENGTHS] + matrices + with_vectors:
        a, b = (sample(shape, dtype, seed) for seed, shape in enumerate(shapes))
        assert_as_planned(fr.matmul, a, b)
        assert_as_planned(fr.matmul, np.asfortranarray(a), np.asfortranarray(b))


def test_small_work_needs_no_plan():
    x, places = fr.array(sample((6, 7))), fr.array([5, 0, 2])
    fr.sync()
    launched = _core.counters()["kernels_launched"]
    x[places] = x[places[::-1]] + fr.sort(x).cumsum(1)[:3] @ fr.eye(7, 1) + x.sum(0).argmax()
    fr.sync()
    assert _core.counters()["kernels_launched"] == launched


def test_a_small_scatter_reads_its_whole_source_first():
    x = fr.arange(5.0)
    kept = x.copy()
    x[fr.array([1, 2, 3, 4, 0])] = x
    assert (x.tolist(), kept.tolist()) == ([4, 0, 1, 2, 3], [0, 1, 2, 3, 4])
    del kept
    x[fr.array([1, 2, 3, 4, 0])] = x
    assert x.tolist() == [3, 4, 0, 1, 2]
