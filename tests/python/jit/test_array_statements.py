"""Statements on slices and rows: in serial loops with ferrule's own bits, and in parallel code."""

import textwrap
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy
import pytest
from support import close, same

import ferrule as fr
from ferrule._base.settings import settings

from .oracle import ITEMS, like_uncompiled, load_module, outcome, python_turns, skip_without

RNG = numpy.random.default_rng(5)

# In each, `i` is the turn, `a` and `b` are matrices, `v` is a row, and `k` holds indices into it.
STATEMENTS = {
    "elementwise": """
        b[i, :i] = a[i, :i] * 2 - v[:i] / (1 + a[:i, i] ** 2)
        b[i, i:] = xp.where(a[i, i:] > 0, xp.sqrt(abs(a[i, i:])), -v[i:])
        b[i] += xp.maximum(a[i], 0).astype("float32") + xp.clip(v, -1, 1) + (k % 3 == 0)
        xp.multiply(b[i], v[0], out=b[i])
    """,
    "elementary": """
        b[i] = xp.exp(a[i]) + xp.sin(v) * xp.tanh(a[i, 0]) + abs(v) ** a[i, 1] + abs(v) ** (i / 2)
    """,
    "broadcasting": """
        block = a[:i + 1, :, None] * v[None, :, None] + a[:1, i : i + 1]
        b[i] = block[-1, :, 0] + xp.outer(v, a[i])[i]
        b[i] += xp.add.outer(a[i], v).T[1] + a[:, None][i, 0]
    """,
    "overlap": """
        b[i, 1:] += b[i, :-1]
        b[i, :-2] = b[i, 2:] * 0.5
        b[i] -= xp.flip(b[i]) * b[i, 0]
        b[i, :2], b[i, 2:4] = b[i, 2:4] + 1, b[i, :2] + 1
        own = a[:5].copy()
        own[:] = xp.minimum(own, xp.add.outer(own[:, i], own[i & 3]))
        own[1:] -= own[1:, :1] * own[2, None] + own[1][k] * own[:, 3][1:, None]
        own[:] = own[3] * own[:, 0][:, None] - own[3]
        b[i] += own[1] + own[4]
    """,
    "reductions": """
        b[i, :3] = a[i, i:].sum(), a[i].max(), xp.min(a[: i + 1, 0])
        b[i, 3:6] = a[i].mean(), a[i].std(), a[i, :5].prod()
        b[i, 6:8] = xp.argmin(a[i]), a[: i + 1, :3].argmax()
        b[i, 8:10] = (a[i] > 0).sum(), (a[i, :i] > 1).any()
        b[i, 10:13] = xp.linalg.norm(a[i] - v), xp.count_nonzero(k > i), max(a[i]) + sum(v[:i])
    """,
    "axes": """
        b[i] = a[:i].sum(axis=0) + (a[:2] - a[:2].mean(axis=1, keepdims=True))[1]
        b[i, :3] += a[:, :3].sum(0) + a[:3].argmin(axis=1) + a[i : i + 2, :i].sum()
    """,
    "products": """
        b[i, :3] = xp.dot(a[i, :i], v[:i]), a[i] @ a[:, i], a[i, ::-2].dot(k[::2])
        b[i, 3:6] = a[:3] @ v + v @ a[:, :3] + a[:, 3:6].T @ v + (a[:3, :i] @ a[:i, :3])[1]
        b[i, 6:] = a[i, :i] @ a[:i, 6:]
    """,
    "gathers": """
        b[i] = v[k] + a[k, i] + a[k[:2]][1] + a[k, k[::-1]]
        b[i, k[:i]] += a[i, :i]
        b[i, [0, -1]] = v[[1, 2]]
    """,
    "masks": """
        b[i, 0] = a[i][a[i] > 0].sum() + v[v > a[i]].size + a[:2][a[:2] < 0].mean()
        row = b[i]
        row[row > 1] = 1
        row[v < 0] *= v[v < 0]
    """,
    "updates under masks": """
        row, small = b[i], abs(v) < 1
        row[small] = xp.sin(row[small]) ** 2 - v[small] * a[i, 0]
        row[~small] /= abs(k[~small]) + 1
        row[a[i] > v] = -(row[a[i] > v] > 0).astype("int8") + v[::-1][a[i] > v]
        row[small] += row[small][::-1]
        row[small] = row[small] - row[small].sum() + row[::-1][small]
        row[k > 0] = a[i][k > 0] > row[k > 0]
        own = k.copy()
        own[small] = v[small] * 9
        own[own > i] = i
        row += own
    """,
    "several axes": """
        block = a[:3, None, :, None] * a[3:5, None, 5:] + i
        b[i, 5:] = block[:, :, :7].sum(axis=(0, 1, 2)) + block.sum(axis=(1, 2))[2]
        b[i, :3] = block[..., :3].sum(axis=(1, 2, 3)) + block[..., :2].max(axis=(1, 3))[:, i]
        b[i, 3] = block[:, :, :2, :3].sum() + a[: i + 1].sum() + (block > 0).sum()
    """,
    "joins": """
        b[i] = xp.concatenate([k[i:], a[i, :i]]) + xp.hstack((v[1:] * 2, i))
        b[i, :4] += xp.vstack([v, a[:2], k]).sum(axis=1) + xp.stack((v, a[i]), axis=-1)[:4, 1]
        b[i, :3] += xp.hstack((a[:, :1], a[:, 3:5] + i))[i] * xp.column_stack((v, a[:, :2]))[-1]
        b[i, 0] += xp.concatenate((a[:i], a[:2]), 0)[i, 1] + xp.stack([a[:2], a[2:4]], 1)[1, 0, i]
    """,
    "rearranging": """
        b[i] = xp.roll(a[i], i - 7) + xp.roll(a[:3] * 2, 1, axis=0)[0] + xp.roll(a, -100, 1)[i]
        b[i] = xp.roll(b[i], 1) - xp.roll(v[:i], 2).sum()
        b[i, 1:] += xp.diff(b[i]) + xp.diff(a[:3], axis=0)[1, 1:] + xp.diff(v > 0)
        b[i, :3] += xp.cross(a[i, :3], k[:3]) + xp.triu(a[:3, :4], i - 2).sum(1)
        b[i, 3] += xp.tril(a[:5, :3] > 0).sum() + xp.diff(v[:i]).size
    """,
    "temporaries": """
        own, pair = a[i].copy(), xp.array([a[i, 0], 2])
        gap = own - v
        own[0] += 1
        gap *= pair[0]
        scratch = xp.zeros(i + 1)
        scratch[i] = pair @ pair
        b[i] = own + gap + xp.arange(len(v)) + scratch.sum() + xp.ones_like(v)
    """,
}
FOR_A_CPUS_TEAM = "broadcasting", "elementary", "elementwise"
SCRIPT = """
def serial(a, b, v, k):
    last = -1
    for i in range(len(a)):
        last = last + i{body}
    return last

def parallel(a, b, v, k):
    for i in prange(len(a)):{body}
"""


def module_of(statements, folder, xp=fr):
    module = load_module(folder / f"{xp.__name__}.py", SCRIPT.format(body=statements.rstrip()))
    module.xp, module.prange = xp, fr.prange
    return module


def operands(n, dtype="float64"):
    a, b, v = (RNG.normal(size=shape).astype(dtype) for shape in ((n, n), (n, n), n))
    return a, b, v, RNG.integers(-n, n, n)


@pytest.fixture(params=STATEMENTS)
def statements(request, device, sampled):
    skip_without(device, "fp64")
    sampled(STATEMENTS, request.param, 7)
    return STATEMENTS[request.param]


def test_a_serial_loop_has_the_bits_of_the_uncompiled_one(
    statements, device, tmp_path, whole_loops
):
    like_uncompiled(
        module_of(statements, tmp_path).serial, *operands(41 if device.backend == "native" else 19)
    )


@pytest.fixture
def teams(device, whole_loops):
    """Even short statements are shared among the threads of several small groups."""
    if device.type == "cpu" and device.backend != "native" and "Oclgrind" not in device.name:
        pytest.skip("OpenCL has teams only on a GPU")
    with settings(team_size=4):
        yield


def has_team(function):
    meetings = "team_barrier(", "((stored_uint64 (*)(stored_int64))"
    return any(text in source for source in fr.jit(function).sources() for text in meetings)


@pytest.mark.parametrize("name", STATEMENTS)
def test_a_team_has_the_bits_of_the_uncompiled_loop(name, device, tmp_path, teams):
    skip_without(device, "fp64")
    function = module_of(STATEMENTS[name], tmp_path).serial
    like_uncompiled(function, *operands(14 if "Oclgrind" in device.name else 41))
    assert has_team(function) or (device.backend == "native" and name not in FOR_A_CPUS_TEAM)


@pytest.mark.parametrize("bad", [None, 0, 29])
def test_a_team_ends_when_one_of_its_threads_fails(bad, teams):
    def chase(x, links):
        total = 0
        while x[0] < 40:
            x[:] = x[links] + 1
            total += 1
            if total == 5:
                links += (links == 29) * 9
        return total

    links = numpy.arange(30, dtype="int32") % 29
    if bad is not None:
        links[bad] = 29
    result = like_uncompiled(chase, numpy.zeros(30, "int32"), links, is_compiled=bad is None)
    assert result == 40 if bad is None else result[0] is IndexError
    assert has_team(chase) == (fr.Device().backend != "native")


@pytest.mark.parametrize("overlaps", [False, True])
def test_a_team_steps_a_grid_in_order(overlaps, teams):
    def relax(grid, edges, out):
        edges = grid[0] if overlaps else edges
        for t in range(len(out)):
            old = grid.copy()
            grid[1:-1, 1:-1] = (
                old[2:, 1:-1] + old[:-2, 1:-1] + old[1:-1, 2:] + old[1:-1, :-2]
            ) & 63
            grid[0] = grid[1] + edges[t]
            grid[:, -1] = grid[::-1, 1]
            grid[2, 3] = t
            out[t] = grid[5]

    grid, edges, out = (RNG.integers(0, 9, shape, "int32") for shape in ((70, 90), 90, (60, 90)))
    like_uncompiled(relax, grid, edges, out)
    assert has_team(relax) or overlaps


def test_a_prange_has_numpys_values(statements, device, tmp_path):
    given = operands(131 if device.backend == "native" else 19)
    result, (_, got, *_) = outcome(fr.jit(module_of(statements, tmp_path).parallel), given, fr)
    assert result is None
    want = outcome(module_of(statements, tmp_path, numpy).serial, given, numpy)[1][1]
    numpy.testing.assert_allclose(fr.asnumpy(got), want, rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_sums_of_every_length_keep_their_order(device, dtype, whole_loops, sampled):
    skip_without(device, "fp64")
    sampled(["float32", "complex128"], dtype, 2)

    def sums(x, lengths, out):
        for i, n in enumerate(lengths):
            out[i] = x[:n].sum(), x[:n] @ x[::-1][:n], x[: 2 * n : 2].mean(), out[i - 1, 0]

    longest = 16384 if device.backend == "native" else 1024
    lengths = numpy.array([1, 2, 16, 17, 31, 32, 33, 47, 48, 64, 65, 129, 257, 600, 1023, 1024])
    lengths = numpy.array([*lengths, *(n for n in (1025, 2048, 4097, 16384) if n <= longest)])
    x = RNG.normal(size=(2, 2 * longest))
    x = (x[0] + 1j * x[1] if "complex" in dtype else x[0]).astype(dtype)
    like_uncompiled(sums, x, lengths, numpy.zeros((len(lengths), 4), dtype))


@pytest.mark.parametrize("shape, order", [((40_000, 1), "C"), ((700, 20), "C"), ((90, 50), "F")])
def test_python_takes_the_sums_that_have_another_order(device, shape, order, whole_loops, sampled):
    sampled([40_000, 700, 90], shape[0], 3)

    def sums(x, out):
        for i in range(len(out)):
            out[i] = x[: len(x) >> (len(out) - 1 - i)].sum(axis=0)

    x = numpy.array(RNG.normal(size=shape), "float32", order=order)
    like_uncompiled(sums, x, numpy.zeros((6, shape[1]), "float32"), is_compiled=False)


@pytest.mark.parametrize("shape", [(20, 20, 20), (20, 20, 20, 1), (50, 40, 3), (10, 10, 20)])
def test_the_total_of_a_grid_keeps_its_order(shape):
    def totals(x, out):
        for i in range(len(out)):
            out[i] = (x * i).sum()

    with fr.default_device("cpu"):
        x = RNG.normal(size=shape).astype("float32")
        like_uncompiled(totals, x, numpy.zeros(9, "float32"), is_compiled=shape[0] != 20)


def test_arguments_that_overlap_follow_numpys_rule(device):
    @fr.jit
    def shift(source, target):
        for _ in range(2):
            target[:] += source

    for xp in fr, numpy:  # a NumPy array is shared, and each import of it has its own storage
        x, want = xp.arange(9), numpy.arange(9)
        if xp is fr or device.backend == "native":
            shift(fr.asarray(x[:-1]), fr.asarray(x[1:]))
            shift.__wrapped__(want[:-1], want[1:])
            same(fr.asarray(x), want)


def test_an_axis_of_one_stretches_and_any_other_mismatch_is_an_error(device):
    def add(out, other):
        for i in range(len(out)):
            out[i] += other[i]

    for columns in 1, 4:
        like_uncompiled(add, numpy.zeros((3, 4), "int32"), numpy.ones((3, columns), "int32"))
    error = like_uncompiled(
        add, numpy.zeros((3, 4), "i4"), numpy.ones((3, 2), "i4"), is_compiled=False
    )
    assert error[0] is ValueError


def test_a_call_that_changes_an_operand_comes_after_its_use(device):
    def bump(x):
        x += 1
        return 0

    def function(x, out):
        for i in range(len(out)):
            out[i] = x * 2 + bump(x)

    like_uncompiled(function, numpy.arange(3), numpy.zeros((2, 3), int), is_compiled=False)


def test_a_kernel_works_on_rows(device):
    @fr.kernel
    def normalise(item, x):
        row = x[item.get_id(0)]
        row -= row.mean()
        row /= fr.linalg.norm(row)

    x = RNG.normal(size=(ITEMS, 40)).astype("float32")
    normalise[ITEMS](ours := fr.array(x))
    x -= x.mean(axis=1, keepdims=True)
    numpy.testing.assert_allclose(
        fr.asnumpy(ours), x / numpy.linalg.norm(x, axis=1)[:, None], atol=1e-6
    )


def test_large_statements_stay_in_python_without_a_warning(device, recwarn):
    @fr.jit
    def relax(x):
        for _ in range(3):
            x[1:-1] = 0.5 * (x[2:] + x[:-2])

    @fr.jit
    def shrink(x):
        n = len(x)
        while n > 1:
            n //= 2
            x[:n] += 1

    relax(x := fr.arange(1 << 20, dtype=fr.float32))
    close(x, numpy.arange(1 << 20, dtype="float32"))
    assert not relax.sources()
    shrink(x)
    assert (x[0], x[1], x[1 << 18]) == (20, 20, (1 << 18) + 1)
    assert 0 < python_turns(shrink) < 20 and not recwarn.list


def slope(y):
    return fr.array([y[1], -y[0]])


def test_a_name_is_carried_from_array_to_array(device, whole_loops):
    skip_without(device, "fp64")

    def integrate(y, steps, path):
        start = y
        for i in range(len(path)):
            for _ in range(steps):
                ahead = y + 0.1 * slope(y + 0.05 * slope(y))
                ahead[0] += 1e-3
                y = ahead
            if y[0] < 0:
                y = -y
            path[i] = y
        y[1] = 7
        return y, y is start

    for steps in 0, 3:
        like_uncompiled(integrate, numpy.array([1.0, 0.5]), steps, numpy.zeros((30, 2)))

    @fr.jit
    def swing(states):
        for i in fr.prange(len(states)):
            y = states[i].copy()
            for _ in range(i % 4):
                y = y + slope(y)
            states[i] = y

    swing(states := fr.ones((ITEMS, 2)))
    same(states, numpy.resize([[1.0, 1], [2, 0], [2, -2], [0, -4]], (ITEMS, 2)))


CANNOT_BE_COPIED = [
    "x, y = y, x\nx[0] += y[1]",
    "x[0] += 1\nx = x * 2",
    "y = x\nx = x + y",
    "x = x + 1\ny = x",
    "x = x[::-1]",
    "x = x[1:] * 2",
    "x = x * 1.5",
    "y[0] += 1\nx = x + y if i else y",
    "t = y + i\nfor j in range(3):\n    t[0] += x[0]\n    y = y + x\n    x = t",
]


@pytest.mark.parametrize("body", CANNOT_BE_COPIED)
def test_arrays_whose_identity_shows_are_left_to_python(body, tmp_path):
    body = textwrap.indent(body, " " * 8)
    text = f"def function(x, y):\n    for i in range(3):\n{body}\n    x[0] = 99\n    return x, y"
    function = load_module(tmp_path / "user.py", text).function
    like_uncompiled(function, numpy.arange(5), numpy.arange(5) * 7, is_compiled=False)


class Threshold:
    def __init__(self):
        self.level = 0.0

    def raised(self):
        self.level += 0.5
        return self.level


def kick(x, i):
    x[i] += 5
    return 2.0


def raise_then_choose(x, mask, threshold):
    for _ in range(3):
        x[x > threshold.level] = threshold.raised()


def choose_then_kick(x, mask, threshold):
    for i in range(3):
        x[mask] = x[mask] + kick(x, i)


def update_and_kick(x, mask, threshold):
    for i in range(3):
        x[mask] += kick(x, i)


@pytest.mark.parametrize("function", [raise_then_choose, choose_then_kick, update_and_kick])
def test_the_parts_of_a_masked_update_run_in_pythons_order(function, device):
    x = numpy.array([0.1, 0.7, 1.2, 2.0], "float32")
    like_uncompiled(function, x, x > 0, Threshold(), is_compiled=False)


def test_a_mask_guards_what_would_fail(device, whole_loops):
    def powers(out, k):
        for _ in range(5):
            out[k >= 0] = 2 ** k[k >= 0] + out[k >= 0]

    like_uncompiled(powers, numpy.zeros(9, "int32"), numpy.arange(-4, 5, dtype="int32"))


def test_threads_update_one_array_under_masks_that_do_not_meet():
    @fr.jit
    def count(x, mask):
        for _ in range(200_000):
            x[mask] += 1

    x, odd = fr.zeros(16, device="cpu"), fr.arange(16, device="cpu") % 2 == 1
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(partial(count, x), [odd, ~odd]))
    assert x.tolist() == [200_000] * 16
