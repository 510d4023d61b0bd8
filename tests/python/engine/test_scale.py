"""Long loops and long lists take bounded memory, and work in proportion to their length."""

from ast import literal_eval

import numpy
import pytest
from endurance import LONG_RUNS
from support import ROOT, agree, run_python, same, sample

import ferrule as fr
from ferrule._base.settings import settings

BEYOND_MEMORY = 2**40


def test_many_small_pieces_are_joined_without_a_kernel_for_each():
    def program(xp, x):
        y = x * 2
        pieces = [y[i : i + i % 7, ::-1] for i in range(5000)]
        joined = xp.concat(pieces), xp.concat([piece.T for piece in pieces], axis=1)
        assert xp is numpy or len(fr.explain(*joined)) == 0
        return joined

    with fr.default_device("native"):
        agree(program, sample((6000, 3)))


@pytest.mark.usefixtures("lazy")
def test_tens_of_thousands_of_views_of_one_array_are_planned(device):
    def program(xp, x):
        for _ in range(2):
            x = xp.concat([x[i : i + 2] for i in range(count)])
        return x

    count = 20_000 if device.backend == "native" else 100
    agree(program, sample(count + 1, "int32"))


@pytest.mark.usefixtures("lazy")
def test_cutting_a_long_loop_leaves_huge_arrays_pending():
    with fr.default_device("native"), settings(pending_nodes=32):
        side = fr.array(numpy.arange(2**20))
        zeros, table = fr.zeros(BEYOND_MEMORY), side[:, None] - side
        x = fr.zeros(300_000)
        for _ in range(100):
            x = x + 1
        same(x, numpy.full(300_000, 100.0))
        assert (float(zeros[-1]), int(table[-1, 1])) == (0, 2**20 - 2)


def test_other_pending_results_do_not_excuse_keeping_dead_inputs():
    code = """
        import ferrule as fr
        from ferrule._base.settings import counters
        x = fr.empty(2**22, dtype="int8")
        unread = [x + 1 for _ in range(20)]
        total = fr.zeros(2**22, dtype="int8")
        for count in range(1, 200):
            total += fr.empty(2**22, dtype="int8")
            if counters()["kernels_launched"]:
                break
        print(count * x.nbytes // 2**20)
    """
    assert 64 <= int(run_python(code)) <= 128


@pytest.mark.parametrize("length", [20, 3000])
def test_a_chain_of_reductions_is_not_redone_for_each_link(device, length):
    y = fr.array(sample((40_000 // length * 50, length), "float32"))
    for _ in range(40):
        y = fr.sin(y) - y.max(axis=1, keepdims=True)
    assert max(kernel.operations.count("max") for kernel in fr.explain(y)) <= 10


def test_a_costly_value_is_not_computed_in_two_short_loops():
    x = fr.array(sample((20_000, 20)), device="native")
    first, *rest = fr.explain(fr.pow(fr.tan(fr.exp(x)), x).var(axis=1))
    assert (first.operations, len(rest)) == (("exp", "tan", "pow"), 1)


@pytest.mark.usefixtures("lazy")
def test_a_scatter_from_its_own_target_costs_what_it_writes(device):
    def program(xp, x):
        x[xp.asarray([7, 3, 4])] = x[2:5]
        if xp is fr:
            assert sum(kernel.bytes_read for kernel in fr.explain(x)) < x.nbytes / 10
        return ()

    agree(program, sample((1000, 50), "int32"))


def test_reducing_a_broadcast_beyond_any_memory_fails_at_the_call():
    with pytest.raises(MemoryError, match="partial results"):
        fr.broadcast_to(fr.ones(1, dtype=fr.int8), (2**63 - 1,)).argmax()


def test_a_running_total_is_not_redone_in_each_round(device):
    x = fr.array(sample((100, 3)))
    v = fr.zeros_like(x)
    for _ in range(40):
        v += 0.01 * (x[None] - x[:, None]).sum(axis=1)
        x = x + 0.01 * v
    assert max(len(kernel.operations) for kernel in fr.explain(x)) < 20


@pytest.mark.parametrize("run", LONG_RUNS, ids=lambda run: run.__name__)
def test_long_runs_hold_memory_flat_and_stop_compiling(run):
    code = f"import endurance as e; print(e.quarters(e.{run.__name__}, {LONG_RUNS[run]}))"
    notes = literal_eval(run_python(f"import sys; sys.path.append('{ROOT}/bench'); {code}"))
    (_, early_bytes, early_kernels), *_, (_, last_bytes, last_kernels) = notes
    assert last_bytes - early_bytes < 4 * 2**20
    assert last_kernels == early_kernels
