"""A seed gives NumPy's numbers, on every device."""

import copy
import pickle

import numpy as np
import pytest
from support import same

import ferrule as fr

pytestmark = pytest.mark.fallback

SOURCES = {
    "global": lambda xp: xp.random.seed(5) or xp.random,
    "legacy": lambda xp: xp.random.RandomState([5, 6]),
    "default": lambda xp: xp.random.default_rng(5),
    "from an array": lambda xp: xp.random.default_rng(xp.arange(3)),
    "bit generator": lambda xp: xp.random.Generator(xp.random.Philox(5)),
    "spawned": lambda xp: xp.random.default_rng(xp.random.SeedSequence(5)).spawn(2)[1],
}


@pytest.mark.parametrize("source", SOURCES)
def test_the_numbers_are_numpys(device, source):
    def draw(xp):
        rng, x, items = SOURCES[source](xp), xp.arange(8.0).reshape(4, 2), list("abc")
        rng.shuffle(x)
        rng.shuffle(items)
        arrays = [x, rng.normal(x), rng.gamma(2, size=3), rng.permutation(5), rng.choice(x[0], 3)]
        return arrays, [items, rng.random(), rng.poisson(3), rng.choice(items), rng.bytes(2)]

    (arrays, others), (numpys_arrays, numpys_others) = draw(fr), draw(np)
    assert repr(others) == repr(numpys_others)
    for got, want in zip(arrays, numpys_arrays, strict=True):
        assert got.device == device
        same(got, want)


def test_a_seeded_draw_goes_where_it_is_asked_to(device):
    queue, out = fr.Queue(device), fr.zeros(3)
    assert fr.random.default_rng(1, device=queue).random(2).queue == queue
    assert fr.random.default_rng(1).random(out=out) is out
    same(out, np.random.default_rng(1).random(3))


def test_what_numpy_drew_fuses():
    assert len(fr.explain(fr.random.default_rng(1, device="cpu").random(10_000) + 1)) == 1


def test_the_global_state_is_numpys():
    fr.random.seed(5)
    state = fr.random.get_state()
    first = np.random.rand()
    fr.random.set_state(state)
    assert fr.random.rand() == first == np.random.RandomState(5).rand()
    assert fr.random.get_random_state().rand() == np.random.RandomState(5).rand(2)[1]


def test_the_seed_reaches_numpy_whatever_the_shared_generator(philox_state):
    fr.random.seed(5)
    assert np.random.rand() == np.random.RandomState(5).rand()
    assert fr.random.rand() == fr.random.default_rng(fr.random.Philox4x32(5)).random()


@pytest.mark.parametrize("make", [fr.random.default_rng, fr.random.RandomState])
def test_a_seeded_generator_can_be_kept(make):
    rng = make(3)
    rng.normal()
    twins = pickle.loads(pickle.dumps(rng)), copy.deepcopy(rng)
    want = rng.normal()
    assert [(type(twin), twin.normal()) for twin in twins] == [(type(rng), want)] * 2


def test_an_unseeded_generator_takes_numpys_state():
    rng = fr.random.default_rng()
    assert isinstance(rng.bit_generator, fr.random.Philox4x32)
    rng.bit_generator.state = np.random.PCG64(4).state
    assert rng.random() == np.random.default_rng(4).random()


def test_numpy_draws_what_our_stream_lacks_repeatably():
    def draw():
        rng = fr.random.default_rng(fr.random.Philox4x32(1))
        return [rng.choice(list("abcdefgh"), 5).tolist() for _ in range(2)]

    assert draw() == draw() and draw()[0] != draw()[1]


def test_generators_are_instances_of_each_others_types():
    for name, make in ("Generator", "default_rng"), ("RandomState", "RandomState"):
        for xp, other in (np, fr), (fr, np):
            assert isinstance(getattr(xp.random, make)(), getattr(other.random, name))


SMALL_CALLS = """
    random(); standard_normal(); standard_exponential(); standard_cauchy(); standard_gamma(0.4)
    uniform(-1, 3); normal(0.1, 0.3); normal(scale=3); exponential(2); gamma(2, 3); beta(0.5, 3)
    chisquare(3); f(3, 5); gumbel(-1, 2); laplace(1, 2); logistic(1, 2); lognormal(-1, 2); pareto(3)
    noncentral_chisquare(3, 2); noncentral_f(3, 5, 2); power(3); rayleigh(2); standard_t(4)
    triangular(0, 1, 3); vonmises(-1, 2); wald(1, 2); weibull(2); binomial(20, 0.3); geometric(0.3)
    binomial(900, 0.6); hypergeometric(20, 30, 10); logseries(0.6); negative_binomial(5, 0.4)
    poisson(4); poisson(400); zipf(2); below(7); below(-(2**40), 2**50); below(xp.int64(9))
    choice(9); choice(x); choice([2.5, 7]); choice(list("abc")); choice(3, p=[0.2, 0.3, 0.5])
    multinomial(20, [0.1, 0.2, 0.7]); multinomial(3, x / 10); dirichlet([1, 2])
    normal(0, -0.0); uniform(2, 1); below(3, 3); choice(0); multinomial(3, [0.7, 0.7, 0]); zipf(1)
    normal(None); binomial(2.5, 0.5); gamma(); poisson(1e19); random(dtype="float32")
    below(5, dtype="i1"); normal(x[3:4], 1); choice(5, p=x / 10); gamma(x[:1] - 1)
"""


def outcome(xp, rng, call):
    x, below = xp.arange(5.0), "randint" if hasattr(rng, "randint") else "integers"
    try:
        drawn = eval("rng." + call.replace("below", below), {"rng": rng, "x": x, "xp": xp})
    except (TypeError, ValueError) as error:
        return type(error)
    is_array = type(drawn) in (np.ndarray, fr.ndarray)
    if is_array and drawn.dtype.kind != "U":
        assert type(drawn) is xp.ndarray, call
    return (
        (drawn.dtype, drawn.shape, drawn.tolist(), x.tolist())
        if is_array
        else (repr(drawn), x.tolist())
    )


@pytest.mark.parametrize("source", ["global", "legacy", "default", "bit generator"])
def test_small_draws_are_numpys_in_value_type_and_error(source):
    """On the CPU the extension makes most of them without calling NumPy's methods."""
    plain = [call.strip() for line in SMALL_CALLS.strip().splitlines() for call in line.split(";")]
    sizes = "", "size=3", "size=(2, 1)", "size=()", "size=0", "size=-1", "size=2500"
    calls = [f"{call[:-1]}, {size})".replace("(, ", "(") for call in plain for size in sizes]
    calls += [
        "permutation(9)",
        "permutation(x)",
        "permutation([1, 5, 7])",
        "shuffle(x)",
        "bytes(5)",
    ]
    calls += ["shuffle(x[::-2])", "permutation(0)", "random(2)", "below(0, 9, 4)", "choice(x, 2)"]
    if source in ("global", "legacy"):
        calls += ["rand()", "rand(2, 3)", "randn()", "randn(3)", "randn(1, 2)", "random_sample(2)"]
    found = []
    with fr.default_device("cpu"):
        for xp in fr, np:
            rng = SOURCES[source](xp)
            found.append([(call, outcome(xp, rng, call)) for call in calls])
    assert [pair for pair in zip(*found, strict=True) if pair[0] != pair[1]] == []


def test_the_functions_follow_a_new_global_bit_generator():
    earlier = np.random.get_bit_generator()
    fr.random.random()
    try:
        np.random.set_bit_generator(np.random.PCG64(3))
        assert fr.random.random() == np.random.default_rng(3).random()
    finally:
        np.random.set_bit_generator(earlier)
