"""Threads that use the library at once."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import numpy
import pytest
from support import run_python, same

import ferrule as fr
from ferrule.kernel_api import AtomicRef

LENGTH = 400_000  # enough that a kernel lets other threads run


def in_threads(work, count=4):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(count)))


@contextmanager
def repeated_in_background(work):
    is_over = Event()

    def repeat():
        while not is_over.is_set():
            work()

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(repeat)
        try:
            yield
        finally:
            is_over.set()
        running.result()


def test_threads_share_arrays(device):
    source, table = fr.arange(50_000), fr.zeros((8, 50_000), dtype=fr.int64)

    def work(row):
        for step in range(20):
            table[row] += source * row
            assert int(table[row, 1]) == row * (step + 1)
            with pytest.raises(IndexError, match=str(100 + row)):
                table[100 + row]

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    same(table, numpy.outer(range(8), range(50_000)) * 20)


@fr.kernel
def wait_for_a_flag(item, flags):
    AtomicRef(flags, 0).store(1)
    while AtomicRef(flags, 1).load() == 0:
        pass


def test_other_threads_go_on_while_a_loop_runs():
    flags = fr.zeros(2, dtype=fr.int32, device="native")
    seen = numpy.from_dlpack(flags)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(wait_for_a_flag[1], flags)
        while not seen[0] and not waiting.done():
            pass
        try:
            x = fr.arange(LENGTH, device="native")
            assert int(fr.sort(-x)[0] + x[1:] @ x[1:] * 0) == 1 - LENGTH
        finally:
            flags[1] = 1
        waiting.result()


def test_threads_that_need_one_pending_array_all_get_it(device):
    for _ in range(10):
        shared = fr.sort(-fr.arange(LENGTH)) + 1
        firsts = in_threads(lambda k, shared=shared: int((shared * k).min()))
        assert firsts == [k * (2 - LENGTH) for k in range(4)]


@pytest.mark.parametrize("is_numpys", [False, True])
def test_threads_write_their_own_rows(is_numpys):
    memory = numpy.zeros((4, LENGTH))
    with fr.default_device("native"):
        table = (fr.asarray if is_numpys else fr.array)(memory)
    places = fr.arange(0, LENGTH, 2, device="native")

    def work(row):
        for step in range(1, 11):
            table[row] += row
            fr.add.at(table[row], places, 1)
            assert float(table[row].sum()) == step * (row + 0.5) * LENGTH

    in_threads(work)
    expected = 10.0 * (numpy.arange(4)[:, None] + (numpy.arange(LENGTH) + 1) % 2)
    same(table, expected)
    assert numpy.array_equal(memory, expected) == is_numpys


@fr.jit
def count_up(row):
    for i in range(len(row)):
        row[i] += 1


def test_threads_run_loops_on_their_own_rows():
    table = fr.zeros((4, LENGTH), device="native")

    def work(row):
        for step in range(1, 21):
            count_up(table[row])
            earlier = table[row] * 2
            count_up(table[row])
            assert float(earlier.max()) == float(earlier.min()) == 4 * step - 2

    in_threads(work)
    same(table, numpy.full((4, LENGTH), 40.0))


def test_a_call_sees_one_version_of_an_array_that_another_thread_writes():
    values = fr.arange(LENGTH, device="native")
    good, bad = values[::-1].copy(), values + 2**40
    places = good.copy()

    def flip():
        places[1:] = bad[1:]
        fr.sync(places)
        places[1:] = good[1:]
        fr.sync(places)

    with repeated_in_background(flip):
        for _ in range(100):
            try:
                picked = values[places]
            except IndexError:
                continue
            assert bool((picked == good).all())


def test_a_profile_may_open_and_close_while_another_thread_computes():
    x = fr.arange(LENGTH, device="native")
    with repeated_in_background(lambda: fr.sync(fr.sort(-x))):
        for k in range(30):
            with fr.profile() as profile:
                assert int((x + k).min()) == k
            assert profile.kernels


def test_an_array_may_be_made_read_only_while_other_threads_read_it():
    x, is_over = fr.arange(300_000, device="native"), Event()

    def read():
        while not is_over.is_set():
            assert int(fr.sum(x + x)) == 300_000 * 299_999

    with ThreadPoolExecutor(4) as pool:
        readers = [pool.submit(read) for _ in range(4)]
        for turn in range(200):
            x.flags.writeable = bool(turn % 2)
        is_over.set()
        assert [reader.result() for reader in readers] == [None] * 4


def test_exit_does_not_wait_for_pending_work_or_trip_over_busy_threads():
    code = """
        import threading, ferrule as fr
        never_read = fr.sin(fr.arange(2.0**40)).sum(keepdims=True)
        def work():
            while True:
                float(fr.sort(-fr.arange(10.0**5))[0])
                started.set()
        started = threading.Event()
        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        print(started.wait())
    """
    assert run_python(code) == "True"


ENDLESS = """
import threading
import ferrule as fr

@fr.jit
def endless(x):
    for _ in range(1):
        while x[0] >= 0:
            x[0] = x[0] / 2 + 1
"""


def test_exit_does_not_wait_for_a_daemon_threads_endless_loop(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(f"""{ENDLESS}
import numpy
x = numpy.zeros(1)
threading.Thread(target=endless, args=(fr.asarray(x),), daemon=True).start()
while x[0] == 0:
    pass
print(fr.ones(3).sum())
""")
    assert run_python(f"import runpy; runpy.run_path({str(script)!r})") == "3.0"
