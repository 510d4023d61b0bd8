"""What test_cuda_machines.py asks of a stand-in, asked of the real driver. It needs a GPU."""

import ctypes
import gc
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
from support import same, sample

import ferrule as fr


@pytest.fixture
def gpu(device):
    if device.backend != "cuda":
        pytest.skip("it is about CUDA")
    return device


def current_context():
    context = ctypes.c_void_p()
    assert ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(context)) == 0
    return context.value


def contexts_after_each_kind_of_work(gpu):
    queue = fr.Queue(gpu)
    yield current_context()
    x = fr.eye(9, queue=queue) * 2
    for work in x.sum, lambda: fr.linalg.inv(x), lambda: fr.fft.fft(x), lambda: x @ x:
        assert fr.asnumpy(work()).any()
        yield current_context()
    x = queue = work = None
    gc.collect()
    yield current_context()


def in_a_new_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def test_a_thread_with_no_context_is_left_with_none(gpu):
    assert in_a_new_thread(lambda: set(contexts_after_each_kind_of_work(gpu))) == {None}


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_another_librarys_context_is_put_back(gpu, library):
    other = pytest.importorskip(library)
    if library == "torch" and not other.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    place = {"device": "cuda"} if library == "torch" else {}

    def take_turns():
        theirs = other.ones(4, **place)
        before = current_context()
        assert before and set(contexts_after_each_kind_of_work(gpu)) == {before}
        return float((theirs + other.ones(4, **place)).sum())

    assert in_a_new_thread(take_turns) == 8


def test_an_h100s_driver_reports_its_fast_float64(gpu):
    if not any(name in gpu.name for name in ("H100", "H200")):
        pytest.skip("it is another card")
    x = fr.empty((4096, 4096), "float32")
    fr.sync(x)
    assert "#define IN_FLOAT64 1" in fr.explain(x @ x, source=True)[-1].source


def test_small_uploads_on_several_queues_all_arrive(gpu):
    queues = [fr.Queue(gpu) for _ in range(3)]
    arrays = [fr.asarray(numpy.full(5000, n), device=queues[n % 3]) for n in range(200)]
    for n, x in enumerate(arrays):
        same(x, numpy.full(5000, n))


@pytest.mark.parametrize("kind", ["device", "shared", "host"])
@pytest.mark.parametrize("view", ["x", "x.T", "x[3:, ::-2]", "x[1, 1]", "x[:0]"])
def test_a_copy_to_another_gpu(gpu, kind, view):
    peer = next((other for other in fr.devices("cuda") if other != gpu), None)
    if not peer:
        pytest.skip("there is only one GPU")
    host = sample((1000, 1000))
    x = fr.asarray(host, usm_type=kind) + 1
    copy = eval(view, {"x": x}).to_device(peer)
    x += 1
    fr.sync(x)
    assert (copy.device, copy.usm_type) == (peer, kind)
    same(copy, eval(view, {"x": host + 1}))
