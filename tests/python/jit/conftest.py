import math

import pytest

from ferrule._base.settings import NATIVE_ALWAYS, NATIVE_OFF, settings
from ferrule._jit import serial, source


@pytest.fixture(params=[NATIVE_ALWAYS, NATIVE_OFF], ids=["compiled", "interpreted"], autouse=True)
def either_tier(request):
    """Both of the CPU's ways to run a kernel. In the first, failing to compile is an error."""
    source._sources.clear()  # or a test's second run would find the variants of its first
    with settings(native=request.param):
        yield


def pytest_collection_modifyitems(items):
    """Only the native CPU interprets."""

    def is_needless(item):
        given = item.callspec.params if hasattr(item, "callspec") else {}
        backend = getattr(given.get("device"), "backend", None)
        return given.get("either_tier") == NATIVE_OFF and backend != "native"

    items[:] = [item for item in items if not is_needless(item)]


@pytest.fixture
def whole_loops(monkeypatch):
    """Serial loops are compiled however large their statements are."""
    monkeypatch.setattr(serial, "LARGE_WORK", (math.inf, math.inf))


@pytest.fixture
def sampled(device, request):
    """Skips all but every so-manyth case of a table on a device that compiles slowly."""

    def skip_unless_chosen(table, case, stride):
        is_wanted = device.backend == "native" or request.config.getoption("--exhaustive")
        if not is_wanted and list(table).index(case) % stride:
            pytest.skip("left to --exhaustive on this device")

    return skip_unless_chosen
