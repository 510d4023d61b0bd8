"""`fr.jit`: which loops are compiled, their reductions, and the Python round them."""

import math
import pickle
import threading

import numpy
import pytest
from support import close, run_python, same, sample

import ferrule as fr
from ferrule._base.settings import counters, settings

from .oracle import ITEMS, can_fail, like_python, load_module, skip_without


@fr.jit
def scale(x, factor):
    """Each element times a factor."""
    out = fr.empty_like(x)
    for i in fr.prange(len(x)):
        out[i] = x[i] * factor
    return out


@fr.jit
def total_of(x):
    total = 0.0
    for i in fr.prange(len(x)):
        total += x[i]
    return total


def counted(name, action):
    before = counters()[name]
    action()
    return counters()[name] - before


def test_new_sizes_and_numbers_compile_nothing(device):
    same(scale(fr.ones(ITEMS, fr.float32), 2.0), numpy.full(ITEMS, 2, "float32"))
    inputs = [fr.array(sample(size, "float32")) for size in (0, 500, 1001)]
    assert counted("kernels_compiled", lambda: [scale(x, len(x) / 2) for x in inputs]) == 0
    same(scale(inputs[2], 0.5), sample(1001, "float32") / 2)


def test_it_is_still_a_function():
    assert (scale.__name__, scale.__doc__) == ("scale", "Each element times a factor.")
    assert pickle.loads(pickle.dumps(scale)) is scale
    assert list(fr.prange(1, 6, 2)) == [1, 3, 5]


def parallel_depths(function):
    """How many of its nested loops have run side by side."""
    return [plan.rank for site in function._rewritten.loops for plan in site.parallel.plans()]


def test_nested_loops_collapse(device):
    @fr.jit
    def number(out):
        for i in fr.prange(len(out)):
            for j in fr.prange(1, out.shape[1], 2):
                for k in fr.prange(out.shape[2] - 1, -1, -1):
                    out[i, j, k] = i * 10000 + j * 100 + k
        return i

    like_python(number, numpy.zeros((5, 7, 19), "int32"))
    assert parallel_depths(number) == [3]
    out = fr.array(numpy.zeros((5, 7, 19), "int32"))
    assert counted("kernels_launched", lambda: number(out)) == 1


def test_an_inner_loop_that_depends_on_the_outer_runs_within_it(device):
    @fr.jit
    def triangle(out):
        for i in fr.prange(len(out)):
            for j in fr.prange(i):
                out[i, j] = i - j

    like_python(triangle, numpy.zeros((ITEMS, ITEMS), "int32"))


def test_an_inner_loop_that_adds_to_one_element_stays_serial_as_in_numba(device):
    @fr.jit
    def product(a, b, out):
        for i in fr.prange(len(a)):
            for j in fr.prange(b.shape[1]):
                for k in fr.prange(len(b)):
                    out[i, j] += a[i, k] * b[k, j]

    a, b = sample((20, 30), "int32"), sample((30, 10), "int32")
    like_python(product, a, b, numpy.zeros((20, 10), "int32"))
    assert parallel_depths(product) == [2]


def test_reductions(device):
    skip_without(device, "fp64")

    @fr.jit
    def summarise(x, small):
        total, less, product, count, bits, found = 0.5, 0, 1.0, 10, 0, False
        low, high, least = math.inf, numpy.float32(-9), 1000
        for i in fr.prange(x.shape[0]):
            for j in fr.prange(x.shape[1]):
                if x[i, j] == 0:
                    count += 1
                    continue
                total = x[i, j] + total + 1
                less -= i
                for _ in range(2):
                    product *= -1 if j == 3 else 1 + (i * j == 12)
                low = min(low, x[i, j])
                high = max(x[i, j] * i, high)
                least = min(least, small[j])
                bits |= 1 << j
                found |= i + j == 30
        return total, less, product, count, low, high, least, bits, found

    like_python(summarise, sample((37, 23), "float32"), sample(23, "uint8"))


def test_a_loop_with_no_turns_changes_nothing(device):
    assert repr(total_of(fr.zeros(0, fr.float32))) == "0.0"


def test_a_loop_needs_no_arrays(device):
    @fr.jit
    def multiples(n):
        count = 0
        for i in fr.prange(n):
            count += i % 7 == 0
        return count

    like_python(multiples, 100_000)


def test_sums_are_accurate_and_repeatable(device):
    x = numpy.random.default_rng(0).random(3_000_000, "float32")
    ours, results = fr.array(x), set()
    for threads in 1, 2, 5:
        with settings(threads=threads):
            results.add(float(total_of(ours)))
    assert len(results) == 1
    assert results.pop() == pytest.approx(x.sum(dtype="float64"), rel=3e-7)
    if "fp16" in device.aspects:
        same(total_of(fr.ones(10_000, fr.float16)), numpy.float16(10_000))


def test_a_serial_loop_is_compiled_and_gives_back_its_names(device):
    @fr.jit
    def smooth(x, out):
        level, count, best = x[0], 0, (0, -1)
        for i in range(1, len(x)):
            level = 0.5 * level + x[i]
            out[i] = level
            if level > 3:
                count += 1
                best = (i, count)
        return level, count, *best, i

    like_python(smooth, sample(5000, "float32"), numpy.zeros(5000, "float32"))
    x = fr.array(sample(5000, "float32"))
    assert counted("kernels_launched", lambda: smooth(x, fr.empty_like(x))) <= 3


def test_a_serial_loop_can_return(device):
    @fr.jit
    def find(x, wanted):
        for i in range(len(x)):
            if x[i] == wanted:
                return i, x[i]
        return None

    for wanted in 3, 99:
        like_python(find, sample(100, "int32"), wanted)


def test_a_name_that_a_serial_loop_never_assigns_stays_unbound(device):
    @fr.jit
    def last_above(x, limit):
        for i in range(len(x)):
            if x[i] > limit:
                found = i
        return found

    like_python(last_above, sample(100, "int32"), 3)
    with pytest.raises(UnboundLocalError):
        last_above(fr.zeros(100, fr.int32), 3)


def test_other_loops_are_python(device):
    log = []

    @fr.jit
    def steps(x, count):
        huge = 1
        for _ in range(100):
            huge *= 10
        for step in range(count):
            log.append(step)
            for i in fr.prange(len(x)):
                x[i] += step
        for k in range(2):
            x[k:] = x[k:].cumsum()
        for word in ["a", "b"]:
            log.append(f"{word}{len(x)}")
        return huge

    like_python(steps, sample(ITEMS, "int32"), 3)
    assert log == [0, 1, 2, f"a{ITEMS}", f"b{ITEMS}"] * 2
    assert len(steps.sources()) == 1


def test_a_closure_never_sees_a_stale_name_of_the_loop(device):
    @fr.jit
    def shift(x, turns):
        i = 0

        def following():
            return x[i + 1]

        for i in turns:
            x[i] = following()

    x = fr.arange(4)
    shift(x, range(3))
    same(x, [1, 2, 3, 3])
    with pytest.raises(fr.TypingError, match="pass it as an argument"):
        shift(x, fr.prange(3))


def test_a_serial_loop_may_take_numbers_between_queues(device):
    @fr.jit
    def copy(source, target):
        for i in range(len(source)):
            target[i] = int(source[i])

    copy(fr.arange(3), target := fr.zeros(3, fr.int64, queue=fr.Queue(device)))
    same(target, [0, 1, 2])


def test_the_rest_is_ordinary_python(device):
    calls = 0

    @fr.jit
    def outer(x, /, *rest, fill=2, **keywords):
        nonlocal calls
        calls += 1

        def inner(y):
            for i in fr.prange(len(y)):
                y[i] += fill * calls

        try:
            inner(x)
            yield {"rest": rest, **keywords}
        finally:
            calls += 10

    x = fr.zeros(3, fr.int32)
    assert list(outer(x, 1, fill=3, k=2)) == [{"rest": (1,), "k": 2}]
    list(outer(x))
    same(x, [27] * 3, "int32")


def test_array_code_inside_fuses_and_is_placed_as_outside(device, lazy):
    queue = fr.Queue(device)

    @fr.jit
    def make(x):
        return fr.exp(x * 2) + 1, fr.empty_like(x, dtype=fr.int8, usm_type="host", queue=queue)

    fused, made = make(fr.array(sample(ITEMS, "float32")))
    assert len(fr.explain(fused)) == 1
    assert (made.dtype, made.usm_type, made.queue) == (fr.int8, "host", queue)


def test_a_loop_runs_on_the_queue_of_its_arrays(device):
    queue = fr.Queue(device)
    with fr.default_device("cpu"):
        total = total_of(fr.ones(ITEMS, fr.float32, queue=queue))
    assert total.queue == queue and total == ITEMS


def test_a_loop_takes_its_place_among_pending_work(device, lazy):
    @fr.jit
    def normalise(x):
        before, kept, peak = x * 10, x.copy(), x.max()
        x += 1
        for i in fr.prange(len(x)):
            x[i] = x[i] * 2 - peak
        return before, kept, x + 100

    like_python(normalise, sample(ITEMS, "float32"))


def test_overlapping_arguments_are_seen_as_in_python(device):
    @fr.jit
    def accumulate(source, target):
        for i in range(len(target)):
            target[i] += source[i]

    x = fr.ones(9, fr.int32)
    accumulate(x[:-1], x[1:])
    same(x, numpy.arange(1, 10), "int32")


def test_checks_are_dropped_where_bounds_prove_them_needless(device):
    @fr.jit
    def stencil(x, out, reach):
        for i in fr.prange(1, len(x) - 1):
            for k in range(-reach, reach + 1):
                out[i] += x[i + k] + x[i // 2] + x[(i * 7) % len(x)]

    like_python(stencil, sample(ITEMS, "float32"), numpy.zeros(ITEMS, "float32"), 1)
    assert not can_fail(stencil)
    with pytest.raises(IndexError, match=f"index {ITEMS} is out of bounds"):
        stencil(fr.ones(ITEMS, fr.float32), out := fr.zeros(ITEMS, fr.float32), 2)
        fr.sync(out)


def test_checks_can_be_turned_off(device):
    @fr.jit(boundscheck=False)
    def take(x, indices, out):
        for i in fr.prange(len(out)):
            out[i] = x[indices[i]]

    like_python(take, sample(9, "int32"), sample(ITEMS, "int32"), numpy.zeros(ITEMS, "int32"))
    assert not can_fail(take)


def test_threads_share_a_function(device):
    results = {}

    def work(k):
        x = fr.full(ITEMS, k, fr.float32, device=device)
        results[k] = {float(total_of(scale(x, 2.0))) for _ in range(20)}

    threads = [threading.Thread(target=work, args=(k,)) for k in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {k: {2.0 * k * ITEMS} for k in range(4)}


def test_a_profile_shows_the_loop(device):
    x = fr.array(sample(ITEMS, "float32"))
    with fr.profile() as profile:
        close(scale(x, 2.0), sample(ITEMS, "float32") * 2)
    assert "scale" in str(profile)


SCRIPT = """import ferrule as fr

@fr.jit
def squares(n):
    out = fr.empty(n, fr.int32)
    for größe in fr.prange(n):  # */ "%s" \\\\
        out[größe] = größe * größe
    return out
"""


def test_source_as_editors_save_it_and_edit_it_later(device, tmp_path):
    path = tmp_path / 'a "%s" script.py'
    module = load_module(path, "\ufeff" + SCRIPT.replace("\n", "\r\n"))
    path.write_text("\n" + SCRIPT.replace("*", "+"))
    same(module.squares(4), [0, 1, 4, 9], "int32")


def test_a_helper_whose_file_has_changed_is_refused(tmp_path):
    path = tmp_path / "helpers.py"
    helper = load_module(path, "def change(v):\n    return v + 1\n").change

    @fr.jit
    def apply(x):
        for i in fr.prange(len(x)):
            x[i] = helper(x[i])

    path.write_text("def change(v):\n    return v + 1000\n")
    with pytest.raises(fr.TypingError, match="has changed since"):
        apply(fr.zeros(1))


def test_array_code_needs_no_source():
    assert eval("fr.jit(lambda x: x + 1)")(fr.zeros(())) == 1


def test_ipython_and_a_cell_that_is_run_again(tmp_path):
    pytest.importorskip("IPython")
    code = f"""
        from IPython.core.interactiveshell import InteractiveShell
        shell = InteractiveShell()
        for cell in {[SCRIPT, SCRIPT.replace("* größe", "+ größe")]!r}:
            shell.run_cell("%xmode Plain\\n" + cell, store_history=True).raise_error()
            shell.run_cell("print(squares(4))").raise_error()
        """
    printed = run_python(code, IPYTHONDIR=str(tmp_path)).splitlines()
    assert printed[1::2] == ["[0 1 4 9]", "[0 2 4 6]"]


def test_a_second_process_compiles_nothing(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    compiler = tmp_path / "compiler"
    compiler.write_text(f'#!/bin/sh\necho >> {tmp_path}/log\nexec cc "$@"\n')
    compiler.chmod(0o755)
    code = (
        f"import sys; sys.path.append({str(tmp_path)!r}); import script; print(script.squares(3))"
    )
    for _ in range(2):
        variables = {"FERRULE_CC": str(compiler), "FERRULE_CACHE_DIR": str(tmp_path / "cache")}
        assert run_python(code, **variables) == "[0 1 4]"
        assert (tmp_path / "log").read_text() == "\n"


@pytest.mark.parametrize("compiler", ["absent-compiler", "false", "none"])
def test_the_cpu_needs_no_compiler(tmp_path, compiler):
    (tmp_path / "script.py").write_text(SCRIPT)
    code = f"""
        import sys, ferrule as fr
        sys.path.append({str(tmp_path)!r})
        import script
        assert "ferrule._jit.tracer" not in sys.modules
        print(script.squares(1000).sum())
        """
    assert int(run_python(code, FERRULE_CC=compiler)) == sum(i * i for i in range(1000))
