"""Random numbers in compiled code."""

import numpy
import pytest
from support import same

import ferrule as fr
from ferrule._base.settings import settings

from .oracle import identity_of, python_turns, skip_without


def legacy(rng, out):
    for i in range(len(out)):
        out[i, :4] = rng.random(), rng.rand(), rng.uniform(-1, 3), rng.exponential(2.0)
        out[i, 4:7] = rng.randint(i + 1), rng.randint(-5, 2**31), rng.normal(1, scale=2)
        out[i, 7:] = rng.randn(2) + rng.uniform(size=2)


def modern(rng, out):
    for i in range(len(out)):
        out[i, :4] = rng.random(), rng.standard_normal(), rng.uniform(-1, 3), rng.exponential(2.0)
        out[i, 4:7] = rng.integers(i + 1), rng.integers(-5, 3 * 2**30), rng.normal(1, scale=2)
        out[i, 7:] = rng.standard_normal(2) + rng.integers(0, 9, 2)


def seeded(module):
    module.seed(3)
    return module


GENERATORS = {
    "shared": (legacy, lambda: seeded(fr.random)),
    "NumPy's shared": (legacy, lambda: seeded(numpy.random)),
    "RandomState": (legacy, lambda: fr.random.RandomState(3)),
    "Generator": (modern, lambda: fr.random.default_rng(3)),
    "NumPy's Generator": (modern, lambda: numpy.random.Generator(numpy.random.SFC64(3))),
    "Philox4x32": (modern, lambda: fr.random.default_rng(fr.random.Philox4x32(3))),
}


@pytest.mark.parametrize("name", GENERATORS)
def test_a_serial_loop_draws_what_python_would(device, name):
    skip_without(device, "fp64")
    if device.backend != "native" and name not in ("shared", "Philox4x32"):
        pytest.skip("Python draws NumPy's streams there")
    function, make = GENERATORS[name]
    found = []
    for run in fr.jit(function), function:
        rng, out = make(), fr.zeros((51, 9))
        rng.normal()  # the older generators keep a second one for the next call
        run(rng, out)
        found.append(identity_of((out, float(rng.normal()), float(rng.random()))))
    assert found[0] == found[1]
    is_compiled = device.backend == "native" or name == "Philox4x32"
    assert python_turns(fr.jit(function)) == (0 if is_compiled else 51)


def test_a_turn_that_python_takes_over_draws_only_once():
    def walk(x):
        for i in range(100):
            x[i] = fr.random.randn() + numpy.random.randn() + fr.random.random()

    found = []
    for run in fr.jit(walk), walk:
        fr.random.seed(1)
        with pytest.raises(IndexError):
            run(x := fr.zeros(77, device="cpu"))
        found.append((x.tolist(), fr.random.randn()))
    assert found[0] == found[1] and fr.jit(walk).sources()


def test_a_prange_has_repeatable_draws_of_its_own(device):
    @fr.jit
    def draw(rng, out):
        for i in fr.prange(len(out)):
            out[i] = rng.random(), rng.random(), rng.normal(), rng.integers(6), rng.exponential()
        return fr.asnumpy(out)

    out, results = fr.zeros((20_000, 5), fr.float32), []
    for threads in 1, 3:
        with settings(threads=threads):
            rng = fr.random.default_rng(1)
            results += [draw(rng, out).copy(), draw(rng, out).copy()]
    same(fr.array(results[0]), results[2])
    same(fr.array(results[1]), results[3])
    both = numpy.hstack(results[:2])
    assert both.mean(axis=0) == pytest.approx([0.5, 0.5, 0, 2.5, 1] * 2, abs=0.04)
    assert both.var(axis=0) == pytest.approx([1 / 12, 1 / 12, 1, 35 / 12, 1] * 2, rel=0.07)
    assert abs(numpy.corrcoef(numpy.hstack([both[1:], both[:-1]]).T) - numpy.eye(20)).max() < 0.04


def test_items_of_a_kernel_and_blocks_of_turns_draw(device):
    @fr.kernel
    def throw(item, out):
        out[item.get_id(0), item.get_id(1)] = fr.random.randint(2**30)

    @fr.jit
    def tally(counts):
        for _ in fr.prange(60_000):
            counts[fr.random.randint(6)] += 1

    fr.random.seed(0)
    throw[30, 40](out := fr.zeros((30, 40), fr.int32))
    assert len(fr.unique(out)) == out.size
    tally(counts := fr.zeros(6, fr.int32))
    assert counts.sum() == 60_000 and abs(counts - 10_000).max() < 400
