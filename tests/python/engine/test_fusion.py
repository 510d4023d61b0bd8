"""What fuses, and how often work is planned, compiled and repeated."""

import numpy
import pytest
from support import agree, same, sample
from workloads import WORKLOADS

import ferrule as fr
from ferrule._base.settings import counters, settings


def record(name):
    """A benchmark's pending results, at its size for the CPU."""
    make, sizes = WORKLOADS[name]
    inputs, program = make(numpy.random.default_rng(0), *sizes["cpu"])
    return program(fr, *map(fr.array, inputs))


def forms(*arrays):
    return [kernel.form for kernel in fr.explain(*arrays)]


def counted(name, action):
    before = counters()[name]
    action()
    return counters()[name] - before


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("pairwise_distance", "map"),
        ("nbody", "row"),
        ("softmax", "row"),
        ("adam_in_place", "map"),
        ("black_scholes", "map"),
        ("fill_like", "map"),
        ("horizontal_diffusion", "map"),
        ("l2_norm", "map"),
        ("mandelbrot", "map"),
        ("nchw_to_nhwc", "tile"),
        ("rambo", "map"),
    ],
)
def test_workload_is_one_kernel(device, name, form):
    assert forms(*record(name)) == [form]


def test_jacobi_sweeps_are_made_in_place(device):
    plan = fr.explain(*record("jacobi_2d"))
    assert len(plan) <= 10
    assert plan.temporary_bytes == 0


def test_kmeans_stores_nothing_as_large_as_its_points(device):
    (points,) = WORKLOADS["kmeans_step"][1]["cpu"]
    assert fr.explain(*record("kmeans_step")).temporary_bytes < points * 8 * 8


def test_softmax_reads_and_writes_each_element_once(device):
    (result,) = record("softmax")
    (kernel,) = fr.explain(result)
    assert kernel.bytes_read == kernel.bytes_written == result.nbytes


@pytest.mark.parametrize(
    ("shape", "axis", "form"),
    [
        ((3000, 400), 1, "row"),
        ((3000, 400), 0, "column"),
        ((1 << 20,), 0, "split"),
        ((3000, 32), 1, "row"),
        ((3000, 16), 1, "map"),
        ((60, 50, 32), 2, "map"),
    ],
)
def test_a_producer_fuses_into_each_form_of_reduction(device, shape, axis, form):
    a = sample(shape)
    x = fr.array(a)
    total = fr.sum(x * x + 1, axis=axis, keepdims=True)
    first = fr.explain(total)[0]
    assert (first.form, first.operations) == (form, ("multiply", "add", "sum"))
    same(total, (a * a + 1).sum(axis, keepdims=True))


ONE_KERNEL = [
    "(x * 2)[3:, ::-2] + 1",
    "(x * 2).T[::3] + 1",
    "(x + v).reshape(-1) * 2",
    "(x * 2).reshape(60, 2, 100) + v[:100]",
    "xp.roll(x * 2, 5, axis=1) + x",
    "xp.roll(x, (1, -1), axis=(0, 1)) - x",
    "xp.concat([x * 2, x[:7] + 1], axis=0) - v",
    "xp.stack([x, x * x], axis=-1) + 1",
    "xp.sum(xp.concat([x, x * 2], axis=1), axis=1)",
    "xp.take(x * 2, xp.arange(0, 200, 3), axis=1) + 1",
    "xp.arange(200) * 2.0 + xp.full((60, 200), 3.0) + xp.eye(60, 200)",
    "xp.max(x * v, axis=1) + xp.min(x * v, axis=1)",
    "x - xp.sum(x, axis=1, keepdims=True) * xp.max(x, axis=1, keepdims=True)",
    "xp.max(xp.sum((x * x).reshape(60, 50, 4), axis=2), axis=1)",
    "xp.argmin(xp.abs(x - v), axis=1)",
    "(x * (2 + 1j)).real * (x * 1j + v).imag[::-1]",
]


@pytest.mark.parametrize("expression", ONE_KERNEL)
def test_expression_is_one_kernel(device, lazy, expression):
    a, b = sample((60, 200)), sample(200, seed=1)
    result = eval(expression, {"xp": fr, "x": fr.array(a), "v": fr.array(b)})
    assert len(fr.explain(result)) == 1
    same(result, eval(expression, {"xp": numpy, "x": a, "v": b}))


def test_an_expensive_value_under_a_broadcast_is_stored(device):
    x = fr.array(sample(8000))
    wave = fr.sin(fr.exp(x))
    first, second = fr.explain(wave + x[:, None])
    assert (first.operations, second.operations) == (("exp", "sin"), ("add",))


def test_reading_one_result_computes_those_that_share_its_work(device, lazy):
    x = fr.array(sample(5000))
    shared = fr.exp(x)
    read, sibling, unrelated = shared + 1, shared * 2, x - 1
    del shared
    fr.sync(read)
    assert not fr.explain(sibling)
    assert fr.explain(unrelated)


def test_a_named_value_is_stored_only_when_it_is_computed_again(device, lazy):
    named = fr.exp(fr.array(sample(5000)))
    fr.sync(named + 1)
    assert fr.explain(named)
    fr.sync(named + 2)
    assert not fr.explain(named)


def test_a_loop_that_reads_each_round_does_not_redo_earlier_ones(device, lazy):
    x = fr.array(sample(5000))
    for _ in range(50):
        x = x * 0.5 + 1
        total = fr.sum(x)
        assert sum(len(kernel.operations) for kernel in fr.explain(total)) <= 5
        float(total)


@pytest.mark.parametrize("is_read_first", [False, True])
def test_a_write_to_a_slice_costs_the_slice(device, lazy, is_read_first):
    x = fr.array(sample((1000, 500)))
    earlier = x[3] * 2 if is_read_first else None
    x[3, 1:] = x[3, :-1] + x[7, 1:]
    assert sum(kernel.bytes_written for kernel in fr.explain(x)) <= 3 * 500 * 8
    del earlier


def test_a_fill_covers_only_the_gaps_of_a_large_write(device):
    def program(xp, u, value):
        result = xp.full_like(u, value)
        before = result.copy()
        result[1:-1, 1:-1] += u[2:, 1:-1] - u[:-2, 1:-1]
        return result, before

    a = sample((2100, 2000))
    for value in 0.0, 2.5:
        results = program(fr, fr.array(a), value)
        *gaps, _ = kernels = fr.explain(results[0])
        assert sum(kernel.bytes_written for kernel in kernels) == a.nbytes
        assert {kernel.operations for kernel in gaps} == {("full",)}
        assert all(traffic.is_write for kernel in gaps for traffic in kernel.traffic)
        for got, want in zip(results, program(numpy, a, value), strict=True):
            same(got, want)


def test_a_copy_moves_nothing_until_it_is_written(device, lazy):
    a = sample((600, 600))
    x = fr.array(a)
    old = x.copy()
    assert not fr.explain(old)
    x[1:-1, 1:-1] = old[2:, 1:-1] + old[1:-1, :-2]
    same(old, a)
    a[1:-1, 1:-1] = a[2:, 1:-1] + a[1:-1, :-2]
    same(x, a)


def test_later_rounds_plan_nothing_though_views_move_and_scalars_change(device, lazy):
    a = sample((40, 64))
    x = fr.array(a)

    def rounds(array, rows, sync):
        for i in rows:
            array[i] = array[i - 1] * (i % 3 - 1) + array[0]
            sync(array)

    rounds(x, [2], fr.sync)
    assert counted("plans_made", lambda: rounds(x, range(3, 40), fr.sync)) == 0
    rounds(a, range(2, 40), lambda _: None)
    same(x, a)


def test_a_new_size_is_not_a_new_kernel(device, lazy):
    def run(lengths):
        for n in lengths:
            x = fr.array(sample((n, n + 7)))
            fr.sync(fr.tanh(x[1:, 1:]) * x[0, :-1])

    run([100])
    assert counted("kernels_compiled", lambda: run(range(101, 140))) == 0


def test_a_long_loop_is_cut_so_that_its_plans_and_kernels_come_round(device, lazy):
    x, y, z = (fr.array(sample(100, seed=seed)) for seed in range(3))
    with settings(pending_nodes=400, kernel_terms=100):
        for step in range(1300):
            x, y, z = x + 0.01 * (y - x), y + 0.01 * (x * (28 - z) - y), z + 0.01 * (x * y - z)
            if step == 300:
                settled = counters()["plans_made"]
            assert counters()["pending_nodes"] <= 410
    assert counters()["plans_made"] == settled


def test_pending_work_keeps_a_bounded_amount_of_memory_alive():
    block = numpy.ones(4 << 20)
    total = fr.zeros((), device="cpu")
    for _ in range(20):
        total = total + fr.sum(fr.array(block, device="cpu"))
        assert sum(kernel.bytes_read for kernel in fr.explain(total)) <= 256 << 20
    assert float(total) == 20 * block.size


def test_a_flat_argmax_does_not_store_what_it_searches(device):
    a, b = sample(700), sample(900, seed=1)
    place = fr.argmax(fr.array(a)[:, None] * fr.array(b))
    assert fr.explain(place).temporary_bytes <= a.nbytes
    same(place, numpy.argmax(a[:, None] * b))


def test_a_reduction_in_one_piece_keeps_a_loop_of_its_own(device, lazy):
    def program(xp, x, y):
        pieces = xp.stack([x[:, :2] - xp.sum(y, axis=0), x[:, 2:]])
        return xp.max(pieces, axis=1)

    agree(program, sample((15, 4)), sample((15, 2), seed=1))


def test_the_components_of_a_force_share_one_pass(device):
    def forces(xp, x):
        d = x[:, None] - x[None]
        return xp.sum(d * xp.exp(-xp.sum(d * d, axis=-1))[:, :, None], axis=1)

    x = numpy.random.default_rng(0).random((300, 3))
    result = forces(fr, fr.array(x))
    kernels = fr.explain(result)
    assert sum(kernel.operations.count("exp") for kernel in kernels) == 1
    assert kernels.temporary_bytes <= x.nbytes
    numpy.testing.assert_allclose(fr.asnumpy(result), forces(numpy, x), atol=1e-11)


@pytest.mark.parametrize("shape", [(200_000,), (70_000, 3), (600, 300)])
def test_a_running_sum_takes_the_memory_of_an_operand_that_dies(device, shape):
    a = numpy.random.default_rng(0).integers(-9, 9, shape)
    x = fr.array(a)
    before = fr.memory(reset_peak=True).used
    sums = fr.cumsum(x * 2, axis=0)
    same(sums, numpy.cumsum(a * 2, axis=0))
    assert fr.memory().peak - before < 2 * x.nbytes
    kept = x * 3
    same(fr.cumsum(kept, axis=0), numpy.cumsum(a * 3, axis=0))
    same(kept, a * 3)


def test_a_running_product_is_not_redone_from_its_start_in_each_kernel(device):
    def roll_back(xp, prices, up):
        values = prices
        for _ in range(30):
            prices = prices[:, :-1] * up
            values = xp.maximum(values[:, 1:] / up + values[:, :-1] / up, prices)
        return values

    a = numpy.random.default_rng(0).random((40_000, 48), "float32")
    result = roll_back(fr, fr.array(a), fr.array(a[:, :1] + 2))
    assert sum(kernel.operations.count("multiply") for kernel in fr.explain(result)) < 5 * 30
    same(result, roll_back(numpy, a, a[:, :1] + 2))
