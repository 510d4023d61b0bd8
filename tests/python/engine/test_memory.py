"""Memory that goes back to the system, or is never taken from it."""

import time

import numpy
import pytest
from support import run_python, same

import ferrule as fr

RESIDENT = """
    import resource, time, ferrule as fr
    def resident():
        return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize() >> 20
    def falls_below(mib):
        return any(resident() < mib or time.sleep(0.1) for _ in range(300))
    fr.sync(fr.ones(10**5) + 1)
    start = resident()
"""


def test_idle_memory_goes_back_with_no_further_call(device):
    fr.sync(fr.arange(10**7))
    assert fr.memory().idle >= 8 * 10**7
    assert any(fr.memory().idle <= 2**23 or time.sleep(0.1) for _ in range(300))


@pytest.mark.parametrize(("count", "length"), [(1, 2**25), (2**12, 2**13)])
def test_freed_arrays_leave_the_resident_set(count, length):
    code = f"""{RESIDENT}
    arrays = [fr.arange({length}) for _ in range({count})]
    fr.sync(*arrays)
    last = fr.arange(1000)
    print(resident() > start + 200)
    del arrays
    print(falls_below(start + 50))
    """
    assert run_python(code) == "True\nTrue"


@pytest.mark.parametrize(
    "use", ["x[5] = 1", "fr.sync(x)", "x[:10**5] += 1", "memoryview(x)", "x[[3, 10**7]] = 1"]
)
def test_zeros_take_no_pages_until_they_are_written(use):
    code = f"""{RESIDENT}
    for _ in range(3):
        x = fr.zeros(10**8)
        {use}
        assert x[-1] == 0 and x.max() <= 1
    print(resident() < start + 50)
    """
    assert run_python(code) == "True"


def test_only_zeros_are_left_to_fresh_pages():
    for value in [0.0, -0.0, 1.0, 0.0]:
        x, expected = fr.full(5 * 10**6, value, device="native"), numpy.full(5 * 10**6, value)
        x[7] = expected[7] = 3
        same(x, expected)
        x[...] = fr.arange(5 * 10**6, device="native")  # which leaves used memory idle
        fr.sync(x)


@pytest.mark.parametrize("axis", [0, 1])
def test_the_scratch_of_a_sum_over_all_pairs_grows_only_with_their_number(device, axis):
    def written(n):
        a = fr.arange(n, dtype=fr.float32)
        return sum(kernel.bytes_written for kernel in fr.explain(abs(a[:, None] - a).sum(axis)))

    assert written(4 * 10**6) <= 4.5 * written(10**6) <= 4.5 * 40 * 4 * 10**6


def test_a_sum_over_many_pairs_is_right(device):
    n = 20_000 if device.type == "cpu" and device.backend != "native" else 40_000
    a = fr.arange(n)
    i = numpy.arange(n)
    same(abs(a[:, None] - a).sum(0), (i * (i + 1) + (n - i) * (n - i - 1)) // 2)


def test_a_real_shortage_names_size_and_device_and_the_work_can_be_tried_again():
    code = """
        import resource, ferrule as fr
        x = fr.arange(2**25) + 1
        fr.sync(fr.ones(2**24))  # which leaves idle memory, too small for x
        mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + 2**26, -1))
        try:
            fr.sync(x)
        except MemoryError as error:
            print(error)
        resource.setrlimit(resource.RLIMIT_AS, (mapped + 2**27 + 2**26, -1))
        print(int(x.max()), fr.sync(x))
    """
    message, retried = run_python(code).splitlines()
    assert f"{2**28} bytes" in message and "native:cpu:0" in message
    assert retried.startswith(str(2**25))


def test_large_zeros_keep_nothing_of_the_arrays_before_them():
    length = 10**7 + 3
    fr.memory("cpu", reset_peak=True)
    for _ in range(12):
        x = fr.zeros(length, device="cpu")
        x[5] = 1
        assert fr.count_nonzero(x) == 1
        x[0] = x[length // 2] = x[-1] = 7
        fr.sync(x)


def test_sizes_that_drift_leave_little_idle():
    code = """if True:
        import ferrule as fr
        fr.set_default_device("native")
        for step in range(8):
            fr.sync(fr.arange(2**24 * 5**step // 8**step))
            usage = fr.memory()
            print(usage.used + usage.idle <= usage.peak + 2**25)
    """
    assert run_python(code).split() == ["True"] * 8


def test_sizes_that_alternate_come_to_be_reused():
    code = """if True:
        import ferrule as fr
        fr.set_default_device("native")
        for turn in range(5):
            for length in 2**24, 2**23:
                fr.sync(fr.arange(length))
        print(fr.memory().idle >= 8 * (2**24 + 2**23))
    """
    assert run_python(code) == "True"
