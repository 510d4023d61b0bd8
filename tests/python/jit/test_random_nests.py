"""Random nests of serial loops give the bits of uncompiled ferrule, and NumPy's integers."""

import random

import numpy
import pytest

import ferrule as fr

from .oracle import identity_of, like_uncompiled, load_module, outcome, python_turns, skip_without
from .random_nests import FLOATS, INTEGERS, random_nest

pytestmark = pytest.mark.filterwarnings("ignore::ferrule.exceptions.PerformanceWarning")


def check(seed, path):
    """Gives whether all the turns were compiled."""
    rng, data = random.Random(seed), numpy.random.default_rng(seed)
    is_exact, n = seed % 3 == 0, rng.choice([5, 18, 35])
    module = load_module(path, random_nest(rng, is_exact))
    dtypes = INTEGERS if is_exact else FLOATS
    usual = rng.choice(dtypes[:4])
    given = [
        data.uniform(0, 4, shape).astype(usual if rng.random() < 0.8 else rng.choice(dtypes))
        for shape in ((n, n), (n, n), n, n)
    ]
    given.append(data.integers(-n, n, n))
    module.xp = fr
    like_uncompiled(module.nest, *given, is_compiled=False)
    is_compiled = bool(fr.jit(module.nest).sources()) and not python_turns(fr.jit(module.nest))
    if is_exact and is_compiled and fr.Device().backend == "native":  # where scalars are NumPy's
        got, arrays = outcome(fr.jit(module.nest), given, fr)
        module.xp = numpy
        want, theirs = outcome(module.nest, given, numpy)
        is_error = isinstance(want[0], type)  # whose messages differ
        assert identity_of([got[0] if is_error else got, arrays]) == identity_of(
            [want[0] if is_error else want, theirs]
        )
    return is_compiled


def test_random_nests(device, tmp_path, request, whole_loops):
    skip_without(device, "fp64", "fp16")
    usual = 9 if device.backend == "native" else 2
    seeds = range(300 if request.config.getoption("--exhaustive") else usual)
    compiled = [check(seed, tmp_path / f"seed_{seed}.py") for seed in seeds]
    assert sum(compiled) >= len(seeds) / 3
