import os
import signal

import pytest

import ferrule as fr
from ferrule._base.settings import NATIVE_ALWAYS, NATIVE_OFF, settings
from ferrule._interop import fallback

os.environ["FERRULE_VERIFY"] = "1"  # read at the first use of a device, and by each child
# Most tests run a kernel once, on little data, and would otherwise leave compiled code untested.
os.environ.setdefault("FERRULE_GENERIC", "0")
os.environ["SCIPY_ARRAY_API"] = "1"  # SciPy reads it once, as it is imported

# A shell's background job starts with Ctrl-C ignored, and would pass that on to its children.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption(
        "--device",
        default=os.environ.get("FERRULE_TEST_DEVICE"),
        help="test only the devices that this filter matches, such as native or cuda",
    )
    parser.addoption(
        "--exhaustive",
        action="store_true",
        help="run every case on every device, not a sample of the slow ones",
    )


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        chosen = metafunc.config.getoption("--device")
        devices = fr.devices(chosen) or [fr.Device(chosen)]  # which says why there is none
        metafunc.parametrize("device", devices, ids=str, indirect=True)


@pytest.fixture
def device(request):
    """Each device in turn, which is the default one during the test."""
    with fr.default_device(request.param):
        yield request.param


@pytest.fixture(autouse=True)
def without_fallback(request, monkeypatch):
    """NumPy would hide a fault in ferrule's own routines, so only marked tests fall back on it."""
    monkeypatch.setattr(fallback, "is_enabled", bool(request.node.get_closest_marker("fallback")))


@pytest.fixture
def philox_state():
    """The functions of `fr.random` draw from ferrule's own stream."""
    numpys = fr.random.get_random_state()
    fr.random.set_random_state(fr.random.RandomState(fr.random.Philox4x32(0)))
    yield
    fr.random.set_random_state(numpys)


@pytest.fixture
def lazy():
    """Even the smallest operations stay pending."""
    with settings(immediate_size=0):
        yield


@pytest.fixture(params=["at_call", "lazy"])
def either_path(request):
    """The CPU runs small operations at their call; test that path, and the planner's."""
    with settings(**({"immediate_size": 0} if request.param == "lazy" else {})):
        yield


@pytest.fixture(params=[NATIVE_OFF, NATIVE_ALWAYS], ids=["interpreted", "compiled"])
def tier(request):
    """The CPU, with each of its two ways to run a kernel."""
    with fr.default_device("cpu"), settings(native=request.param):
        yield


@pytest.fixture
def fast_device(device, pytestconfig):
    """Every GPU and the native CPU. Other CPU devices run only with --exhaustive."""
    is_slow = device.backend != "native" and device.type == "cpu"
    if is_slow and not pytestconfig.getoption("--exhaustive"):
        pytest.skip("left to --exhaustive on this device")
