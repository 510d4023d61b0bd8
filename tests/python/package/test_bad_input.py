"""Bad input gets a quick and clear error, and our parsers survive any text."""

import copy
import io
import random
import resource
import signal
from contextlib import contextmanager
from pathlib import Path

import numpy
import pytest
import yaml
from numpy.lib.stride_tricks import as_strided
from support import ROOT, same, sample

import ferrule as fr
from ferrule._tools.tuning.config import read_config

CPU_SECONDS, MORE_BYTES = 5, 1 << 30
HUGE = 2**62


@contextmanager
def capped():
    """Go over in time, and the process ends; in memory, and there is a MemoryError."""
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    limits = resource.getrlimit(resource.RLIMIT_AS)
    if limits[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_AS, (mapped + MORE_BYTES, limits[1]))
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        resource.setrlimit(resource.RLIMIT_AS, limits)


def holding_itself(times, *first):
    items = list(first)
    items += [items] * times
    return items


def nested(depth, item, width=1):
    for _ in range(depth):
        item = [item] * width
    return item


def npy(shape, data=b"", descr="<f8"):
    file = io.BytesIO()
    header = {"descr": descr, "fortran_order": False, "shape": shape}
    numpy.lib.format.write_array_header_1_0(file, header)
    return io.BytesIO(file.getvalue() + data)


def far_apart():
    return as_strided(numpy.zeros(2), (2,), (HUGE,))


# By the exception, and words that its message holds.
REFUSED = {
    (ValueError, "deep"): """
        fr.asarray(holding_itself(1))
        fr.asarray(holding_itself(2))
        fr.asarray(holding_itself(2, x))
        fr.asarray(holding_itself(2), "float32")
        fr.asarray(nested(100_000, 1.0))
        fr.asarray(nested(40, x, 2))
        x + holding_itself(2)
        x[holding_itself(2)]
        x.__setitem__(..., holding_itself(2))
        fr.concat(holding_itself(2))
        fr.block(holding_itself(2))
        fr.shape(holding_itself(2))
    """,
    (ValueError, "shape"): """
        fr.asarray(holding_itself(1, 1.0))
        fr.asarray([[1, 2], [3]])
        fr.asarray([x, x[1:]])
        fr.asarray([[x, x], [x]])
        fr.asarray([[1.0] * 6, [x]])
        fr.load(npy((HUGE, HUGE)))
    """,
    ((ValueError, IndexError), "32"): """
        fr.zeros((1,) * 33)
        fr.asarray(nested(33, 1.0))
        fr.asarray(numpy.zeros((1,) * 33))
        x[(None,) * 33]
        fr.meshgrid(*[x] * 33)
    """,
    (ValueError, "too big"): """
        fr.zeros((2**32, 2**32))
        fr.zeros((0, HUGE, HUGE))
        x.reshape(3, 2**63 - 1, 2**63 - 1, 2)
        fr.broadcast_to(x, (HUGE, HUGE, 6))
        fr.linspace(0, 1, HUGE)
        fr.eye(HUGE)
        fr.array_split(x, HUGE)
        fr.tile(x, HUGE)
        fr.repeat(x, [HUGE] * 6)
        fr.pad(x, HUGE)
        fr.bincount(fr.asarray([HUGE]))
        fr.histogram(x, HUGE)
        fr.fft.fft(x, HUGE)
        fr.zeros((2**35, 0)) @ fr.zeros((0, 2**35))
        fr.concat([fr.broadcast_to(x[0], (HUGE,))] * 4)
    """,
    (MemoryError, "8796093022208 bytes .* on native:cpu:0"): """
        fr.empty(2**40)
        fr.sync(fr.zeros(2**40))
        fr.array(numpy.broadcast_to(1.0, 2**40))
    """,
    ((ValueError, BufferError), "strides"): """
        fr.asarray(far_apart())
        fr.asarray(far_apart(), copy=False)
        fr.from_dlpack(far_apart())
        fr.lib.stride_tricks.as_strided(x, (7,), (8,))
    """,
    ((ValueError, EOFError), "cut short|No data"): """
        fr.load(npy((100,), bytes(80)))
        fr.load(io.BytesIO(npy((100,)).getvalue()[:20]))
        fr.load(io.BytesIO())
    """,
    (ValueError, "pickle"): "fr.load(npy((1,), bytes(8), 'O'))",
    (ValueError, "cannot name"): "fr.elementwise('f(){} g', 'T x -> T', 'x')",
    (ValueError, "directive"): "fr.elementwise('f', 'T x -> T', '#include <stdio.h>\\nx')",
}


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        pytest.param(call.strip(), error, words, id=call.strip())
        for (error, words), calls in REFUSED.items()
        for call in calls.strip().splitlines()
    ],
)
def test_a_quick_and_clear_error(call, error, words):
    with fr.default_device("native"):
        x = fr.arange(6.0)
        with capped(), pytest.raises(error, match=words):
            eval(call, globals(), {"x": x})
        same(x, numpy.arange(6.0))


def test_a_huge_order_ends_when_nothing_is_left():
    with capped():
        assert fr.diff(fr.arange(6.0), HUGE).size == fr.polyder(fr.arange(6.0), HUGE).size == 0


def test_lists_may_nest_as_deep_as_an_array_has_axes():
    assert fr.concat([nested(32, 1.0)] * 2).shape == (2, *[1] * 31)


def test_any_einsum_subscripts_mean_what_they_do_in_numpy():
    rng, agreed = random.Random(0), 0
    pieces = [*"iiijjjkkA,,", "->", "->", "...", " ", ".", "-", ">", "1", "é"]
    for _ in range(6000):
        text = "".join(rng.choices(pieces, k=rng.randrange(7)))
        inputs = text.partition("->")[0].split(",")
        ranks = [sum(map(str.isalpha, term)) + (rng.random() < 0.2) for term in inputs]
        operands = [sample((2,) * rank, seed=seed) for seed, rank in enumerate(ranks)]
        ours = [fr.asarray(x, device="native") for x in operands]
        try:
            want = numpy.einsum(text.replace(" ", ""), *operands)
        except ValueError:
            with pytest.raises(ValueError, match="einsum"):
                fr.einsum(text, *ours)
        else:
            same(fr.einsum(text, *ours), want)
            agreed += 1
    assert agreed > 1000


def places_in(tree):
    """Each list or mapping within, with each of its keys."""
    if isinstance(tree, list | dict):
        for key in tree if isinstance(tree, dict) else range(len(tree)):
            yield tree, key
            yield from places_in(tree[key])


def test_any_value_anywhere_in_a_tuning_config_is_taken_or_refused(tmp_path):
    sound = yaml.safe_load((ROOT / "examples/tune_half.yaml").read_text())
    values = [None, "x", -1, 0, 1.5, float("inf"), 10**30, [], {}, [[]], [None], {1: 2}]
    values += [holding_itself(2), [0, 1, 10**12], {"Range": [[1, 1, 10**9]] * 3}]
    dumper, refused = getattr(yaml, "CSafeDumper", yaml.SafeDumper), 0
    for number in range(len(list(places_in(sound)))):
        for value in values:
            changed = copy.deepcopy(sound)
            holder, key = list(places_in(changed))[number]
            holder[key] = value
            (tmp_path / "config.yaml").write_text(yaml.dump(changed, Dumper=dumper))
            try:
                with capped():
                    read_config(tmp_path / "config.yaml", bool)
            except ValueError as error:
                assert "config.yaml" in str(error)
                refused += 1
    assert refused > 100
