"""The CUDA back end on other people's machines, which the stand-ins for the driver and NVRTC play.
No kernel runs there, but copies do."""

import os
import re
import textwrap
from pathlib import Path

import pytest
from stand_ins.cuda import ARCHITECTURES, build_cufft, build_driver, build_nvrtc
from support import run_python

PRELUDE = """
import ctypes, gc, numpy, ferrule as fr
driver = ctypes.CDLL("libcuda.so.1")

def counter(name):
    return ctypes.c_long.in_dll(driver, f"stand_in_{name}").value

def current():
    context = ctypes.c_void_p()
    driver.cuCtxGetCurrent(ctypes.byref(context))
    return context.value

def image_of_a_kernel(device):
    x = fr.asarray([1.0, 2.0], "float32", device=device)
    fr.sync(x * x + x)
    return ctypes.c_char_p.in_dll(driver, "stand_in_image").value.decode(errors="replace")
"""


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("cuda")
    built = {version: build_nvrtc(root / version / "lib", version) for version in ARCHITECTURES}
    return built | {"driver": build_driver(root / "driver")}


@pytest.fixture
def run(folders, tmp_path):
    """Runs code with these cards, this driver, and these versions of NVRTC on the loader's path."""

    def run_on(code, cards="90 90", driver=13000, nvrtc=("13.0",), **variables):
        path = [tmp_path, *(folders[name] for name in ("driver", *nvrtc))]
        path += filter(None, [os.environ.get("LD_LIBRARY_PATH")])
        return run_python(
            PRELUDE + textwrap.dedent(code),
            LD_LIBRARY_PATH=os.pathsep.join(map(str, path)),
            STAND_IN_CARDS=cards,
            STAND_IN_DRIVER=str(driver),
            FERRULE_THREADS="1",
            FERRULE_CACHE_DIR=str(tmp_path / "cache"),
            OCL_ICD_VENDORS=str(tmp_path),
            OCL_ICD_FILENAMES="",
            **variables,
        )

    return run_on


# ---- Contexts ----


@pytest.mark.parametrize("theirs", [None, 0, 1])
def test_the_current_context_is_put_back(run, theirs):
    code = f"""
        context = ctypes.c_void_p()
        if {theirs is not None}:
            driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), {theirs})
            driver.cuCtxSetCurrent(context)
        for statement in [
            "queue = fr.Queue('cuda:1')",
            "x = fr.asarray(numpy.ones((512, 512), 'float16'), device=queue)",
            "start = queue.record(); start.is_done()",
            "fr.sync(x + 1, x @ x, fr.sort(x), fr.asarray([1], device=queue, usm_type='host'))",
            "fr.asnumpy(x), x[0, 0].item(), queue.record().seconds_since(start)",
            "x.to_device('cuda:0').to_device('cuda:1').queue.wait()",
            "fr.sync(x + fr.asarray(type('Theirs', (), dict(__cuda_array_interface__="
            "    x.__cuda_array_interface__))(), device=queue))",
            "del x, start, queue; gc.collect()",
            "fr.Queue('cuda:1')",
            "fr.Device('cuda:1').trim_memory()",
        ]:
            exec(statement)
            assert current() == context.value, statement
    """
    run(code)


def test_a_librarys_plans_last_as_long_as_their_queue(run, tmp_path):
    build_cufft(tmp_path, 12)
    code = """
        x = fr.asarray(numpy.ones((4, 5, 6), "complex64"), device=fr.Queue("cuda:1"))
        for axes in (1, 2), (0, 1), (1, 2), (1,):
            fr.sync(fr.fft.fftn(x, axes=axes), fr.fft.ifftn(x, axes=axes))
        try:
            fr.sync(fr.fft.fft(x, 13))
        except MemoryError as error:
            print(error, flush=True)
        del x
        fr.Device("cuda:1").trim_memory()
        print(current(), flush=True)
    """
    assert run(code).splitlines() == [
        "cuFFT 12 plans 4 of 5 6, 1 apart",
        "cuFFT 12 plans 6 of 4 5, 6 apart",
        "cuFFT 12 plans 24 of 5, 1 apart",
        "cuFFT 12 plans 20 of 13, 1 apart",
        "destroyed in its context",
        "cuFFT: cufftMakePlanMany64 ran out of memory",
        *["destroyed in its context"] * 3,
        "None",
    ]


# ---- Compilers and libraries ----


def test_each_card_gets_the_newest_nvrtc_that_knows_it(run):
    code = "print(*map(image_of_a_kernel, fr.devices('cuda')), sep='\\n')"
    images = run(code, cards="70 90", nvrtc=["13.0", "12.6"]).splitlines()
    assert images == ["12.6 CUBIN sm_70", "13.0 CUBIN sm_90a"]


def test_a_later_copy_that_knows_the_card_comes_before_ptx(run, folders):
    machine = {"cards": "120", "driver": 12080, "nvrtc": ["12.6"]}
    toolkit = str(folders["12.9"].parent)
    image = run("print(image_of_a_kernel('cuda'))", CUDA_HOME=toolkit, **machine)
    assert image == "12.9 CUBIN sm_120"


def test_a_card_that_is_newer_than_any_nvrtc_gets_ptx(run):
    image = run("print(image_of_a_kernel('cuda'))", cards="990", driver=12080, nvrtc=["12.6"])
    assert image == "12.6 PTX compute_90"


def test_ptx_that_the_driver_could_not_read_is_not_made(run, folders):
    machine = {"cards": "990", "driver": 12080, "nvrtc": ["12.9"]}
    toolkit = str(folders["12.6"].parent)
    image = run("print(image_of_a_kernel('cuda'))", CUDA_HOME=toolkit, **machine)
    assert image == "12.6 PTX compute_90"


def test_the_real_nvrtcs_ptx_leaves_the_driver_nothing_to_contract(run):
    code = "print(image_of_a_kernel('cuda') if fr.devices('cuda') else '')"
    ptx = run(code, cards="990", driver=20000, nvrtc=[])
    if not ptx:
        pytest.skip("NVRTC is not installed")
    assert set(re.findall(r"\b(?:add|mul|fma|mad)\.\S*f32", ptx)) == {"add.rn.f32", "mul.rn.f32"}


def test_a_card_that_cannot_be_served_is_passed_over_with_the_reason(run):
    code = """
        from ferrule._tools.command import main
        print(fr.Device("gpu,cpu"), fr.Device("cuda:0,cpu"), fr.devices("cuda"))
        main(["devices"])
    """
    chosen, *report = run(code, cards=" ".join(["35"] * 8)).splitlines()
    assert chosen == "native:cpu:0 native:cpu:0 []"
    first, *others, opencl = report[3:]
    assert first.startswith(
        "cuda:gpu:0 (Card 35) was passed over: its compute capability is 3.5, and NVRTC 13.0 needs "
        "at least 7.5"
    )
    assert others == [f"cuda:gpu:{n} (Card 35) was passed over likewise" for n in range(1, 8)]
    assert opencl.startswith("opencl found none")


def test_the_other_cards_keep_their_numbers(run):
    code = """
        x = fr.asarray([1], device="cuda:1")
        print(*map(fr.Device, ["gpu", "gpu:0", "cuda"]), *fr.devices("cuda:1"), x.device)
        print(x.__dlpack_device__()[1], fr.from_dlpack(x).device)
        try:
            fr.Device("cuda:0")
        except fr.DeviceNotFoundError as error:
            print("(Card 35) was passed over" in str(error))
    """
    assert run(code, cards="35 90").split() == [*["cuda:gpu:1"] * 5, "1", "cuda:gpu:1", "True"]


@pytest.mark.parametrize(
    ("card", "driver", "version"), [("70", 13000, 11), ("90", 13000, 12), ("90", 12080, 11)]
)
def test_the_libraries_suit_the_card_and_the_driver(run, tmp_path, card, driver, version):
    build_cufft(tmp_path, 11)
    build_cufft(tmp_path, 12)
    code = "fr.sync(fr.fft.fft(fr.asarray([1j, 2], device='cuda')))"
    assert run(code, card, driver, nvrtc=["12.6"]).startswith(f"cuFFT {version} plans")


def test_the_kernel_that_precedes_cufft_compiles(run, tmp_path):
    build_cufft(tmp_path, 12)
    build_cufft(tmp_path, 11)
    code = """
        for dtype in ("complex64", "complex128") if fr.devices("cuda") else ():
            x = fr.asarray(numpy.ones((4, 5, 3), dtype), device="cuda")
            fr.sync(fr.fft.irfft2(x, axes=(0, 1)))
    """
    plans = run(code, "90", nvrtc=[])
    if not plans:
        pytest.skip("NVRTC is not installed")
    assert plans.count("plans 3 of 4 8, 3 apart") == 2


def test_a_library_that_cannot_be_loaded_is_named_with_its_wheel(run, folders, tmp_path):
    (tmp_path / "libcufft.so.11").symlink_to(folders["12.9"] / "libnvrtc.so.12")
    code = """
        try:
            fr.sync(fr.fft.fft(fr.asarray([1j, 2], device="cuda")))
        except fr.DeviceError as error:
            print(error)
    """
    if any(Path("/usr/local").glob("cuda*/lib*/libcufft.so.11")):
        pytest.skip("the real library would be found")
    message = run(code, "70", nvrtc=["12.6"])
    assert "pip install nvidia-cufft-cu12, or install the toolkit of CUDA 12" in message
    assert "libcufft.so.11 is too old: it has no cufftCreate" in message


def test_float32_products_use_float64_only_where_that_is_fast(run):
    code = """
        for device in fr.devices("cuda"):
            for dtype in "float32", "complex64":
                x = fr.empty((2048, 2048), dtype, device=device)
                fr.sync(x)
                print("#define IN_FLOAT64 1" in fr.explain(x @ x, source=True)[-1].source)
    """
    assert run(code, cards="90/2 90/44").split() == ["True", "True", "False", "False"]


# ---- Copies ----


def test_a_copy_between_gpus_waits_for_nothing_and_leaves_the_host_alone(run):
    code = """
        host = numpy.arange(3000).reshape(30, 100)
        fr.sync(fr.asarray(host, device="cuda:1"))
        before = counter("stream_waits"), counter("context_waits")
        x = fr.asarray(host, device="cuda:0")
        copies = x.to_device("cuda:1"), fr.asarray(x[10:].T, device="cuda:1")
        assert (counter("stream_waits"), counter("context_waits")) == before

        del x  # its memory is written again, and that finishes before the copies are read
        fr.sync(fr.asarray(-host, device="cuda:0"))
        numpy.testing.assert_array_equal(fr.asnumpy(copies[0]), host)
        numpy.testing.assert_array_equal(fr.asnumpy(copies[1].T), host[10:])

        large = fr.asarray(numpy.arange(10**6), device="cuda:0")
        before = counter("pageable_bytes")
        assert fr.asnumpy(large.to_device("cuda:1")[-1:]) == 10**6 - 1
        assert counter("pageable_bytes") == before
    """
    run(code)


def test_small_copies_wait_for_no_other_librarys_streams(run):
    code = """
        queues = [fr.Queue("cuda") for _ in range(3)]
        fr.asarray([1], device=fr.Queue("cuda"))  # a queue that is gone when the ring comes round
        arrays = [fr.asarray(numpy.full(5000, n), device=queues[n % 3]) for n in range(200)]
        assert all((fr.asnumpy(x) == n).all() for n, x in enumerate(arrays))
        assert counter("context_waits") == 0
    """
    run(code)
