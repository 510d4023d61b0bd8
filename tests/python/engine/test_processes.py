"""The environment, and fork."""

import multiprocessing
import platform

import pytest
from support import run_python

import ferrule as fr

SUM = """
    import ferrule as fr
    print(float(fr.sin(fr.arange(3_000_000, dtype=fr.float32)).sum()).hex())
"""


def test_ferrule_device_is_the_default(device):
    code = "import ferrule as fr; print(fr.ones(2).device, fr.ones(2, device='cpu').device)"
    assert run_python(code, FERRULE_DEVICE=f"cuda:99,{device}") == f"{device} {fr.Device('cpu')}"


def test_the_default_is_otherwise_the_cpu():
    assert run_python("import ferrule as fr; print(fr.ones(2).device.backend)") == "native"


def test_a_missing_default_device_fails_only_where_it_is_needed():
    code = """
        import ferrule as fr
        try:
            fr.ones(2)
        except fr.DeviceNotFoundError as error:
            print("cuda:99" in str(error))
        print(fr.ones(2, device="cpu") + 1)
    """
    assert run_python(code, FERRULE_DEVICE="cuda:99") == "True\n[2. 2.]"


@pytest.mark.parametrize("name", ["FERRULE_THREADS", "FERRULE_FUSE", "FERRULE_ISA"])
def test_every_call_names_a_bad_variable(name):
    if name == "FERRULE_ISA" and platform.machine() != "x86_64":
        pytest.skip("there is only one instruction set")
    code = """
        import ferrule as fr
        for call in [fr.devices, fr.sync, lambda: fr.ones(2), lambda: fr.array([1]),
                     lambda: fr.add(1, 2), lambda: fr.arange(3), lambda: fr.eye(2, device="cpu")]:
            try:
                call()
            except ValueError as error:
                print(str(error).split(",")[0])
    """
    assert run_python(code, **{name: "most"}).splitlines() == [f"{name} is 'most'"] * 7


def test_asking_for_a_gpu_says_what_is_missing():
    code = """
        import ferrule as fr
        try:
            fr.ones(2, device="cuda")
        except fr.DeviceNotFoundError as error:
            print(error)
    """
    message = run_python(code, CUDA_VISIBLE_DEVICES="")
    assert "cuda" in message and str(fr.Device("cpu")) in message
    assert any(cause in message.lower() for cause in ("libcuda", "driver", "no cuda"))


def test_no_variable_changes_a_sum():
    variants = [
        {"FERRULE_THREADS": "1"},
        {"FERRULE_THREADS": "5"},
        {"FERRULE_CC": "none"},
        {"FERRULE_FUSE": "0"},
    ]
    assert len({run_python(SUM, **variables) for variables in variants}) == 1


def test_without_fusion_nothing_stays_pending():
    code = "import ferrule as fr; print(len(fr.explain(fr.arange(10**5) * 2 + 1)))"
    assert (run_python(code, FERRULE_FUSE="0"), run_python(code, FERRULE_FUSE="1")) == ("0", "1")


@pytest.mark.parametrize("compiler", ["cc", "none"])
def test_native_code_goes_to_the_cache_unless_it_is_off(tmp_path, compiler):
    code = """
        import ferrule as fr
        from ferrule._base.settings import NATIVE_ALWAYS, NATIVE_OFF
        from ferrule._base.settings import counters, settings, swap_setting
        is_on = swap_setting("native", NATIVE_OFF) != NATIVE_OFF
        with settings(native=NATIVE_ALWAYS if is_on else NATIVE_OFF):
            print(int((fr.arange(10**5) * 2).sum()), counters()["native_launches"] > 0)
    """
    cache = tmp_path / "cache"
    printed = run_python(code, FERRULE_CACHE_DIR=str(cache), FERRULE_CC=compiler)
    is_cached = any(path.is_file() for path in cache.rglob("*"))
    assert (printed, is_cached) == (f"9999900000 {compiler == 'cc'}", compiler == "cc")


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_compute():
    n = 1_000_000  # enough for the thread pool
    pending = fr.arange(n, device="cpu") * 2

    def work():
        return int(fr.sum(pending + 1))

    assert int(fr.arange(n, device="cpu").sum()) == n * (n - 1) // 2
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=lambda: writer.send(work()), daemon=True)
    child.start()
    writer.close()
    try:
        assert reader.poll(60), "the child hung"
        assert reader.recv() == work() == n * n
    finally:
        child.kill()
        child.join()
        reader.close()


def test_a_driver_that_the_parent_loaded_is_a_clear_error_in_a_forked_child(device):
    if device.backend not in ("cuda", "opencl"):
        pytest.skip("it has no driver")
    code = f"""
        import os, sys, warnings, ferrule as fr
        warnings.simplefilter("ignore")
        x = fr.arange(5, device="{device}")
        assert int(x.sum()) == 10
        if os.fork() == 0:
            try:
                int(x.max())
            except fr.DeviceError as error:
                del x
                print("spawn" in str(error), int(fr.arange(5, device="native").sum()), flush=True)
            os._exit(0)
        print(os.wait()[1], int(x.max()))
    """
    assert run_python(code) == "True 10\n0 4"
