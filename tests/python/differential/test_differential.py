"""A seeded share of the random programs. `python -m differential` runs any number."""

import pytest

import ferrule as fr
from differential.compare import find_mismatch_in_threads
from differential.generator import generate
from differential.program import Program
from differential.shrink import check_seed, shrink
from ferrule._base.settings import settings

BATCH = 100


def check(seeds, device, native=False):
    for seed in seeds:
        if report := check_seed(seed, device, native):
            pytest.fail(report, pytrace=False)


@pytest.mark.parametrize("batch", range(20))
def test_random_programs(device, batch):
    # Other devices compare their two tiers, and a compile takes far longer than a run.
    is_cpu = device.backend == "native"
    check(range(batch * BATCH, batch * BATCH + (BATCH if is_cpu else 1)), device, native=not is_cpu)


@pytest.mark.parametrize("seed", range(10_000, 10_020))
def test_native_code_gives_the_interpreters_bits(seed):
    check([seed], fr.Device("cpu"), native=True)


@pytest.mark.parametrize("batch", range(8))
def test_random_programs_in_threads(device, batch):
    first, count = 20_000 + batch * BATCH, BATCH // 2 if device.backend == "native" else 1
    programs = [generate(seed) for seed in range(first, first + count)]
    with settings(blocking_work=0):
        assert find_mismatch_in_threads(programs, device) is None


def test_a_seed_always_gives_one_program():
    assert generate(7) == generate(7) != generate(8)


def test_shrinking_keeps_only_what_the_fault_needs():
    lines = ("v0 = data(1, (3,), 'int8', 'small')", "v1 = v0 + 1", "v2 = -v0", "read(v2)")
    program = Program(lines, exact=True, settings={"chunk_scale": 16})

    def fails(candidate):
        return "v1 = v0 + 1" in candidate.lines and candidate.lines[0].startswith("v0")

    assert shrink(program, fails) == Program(lines[:2], exact=True)
