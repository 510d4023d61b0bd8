"""Philox against its published vectors, and each distribution against NumPy's or its own law."""

import copy
import math
import pickle
from collections import Counter

import numpy as np
import pytest
from support import same

import ferrule as fr
from ferrule._base.settings import NATIVE_ALWAYS, settings

COUNT = 100_000

# Counter, key and output: the known answers for Philox4x32-10 that come with Random123.
PUBLISHED = [
    "00000000 00000000 00000000 00000000 00000000 00000000 6627e8d5 e169c58d bc57ac4c 9b00dbd8",
    "ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff 408f276d 41c83b0e a20bc7c6 6d5451fd",
    "243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 d16cfe09 94fdcceb 5001e420 24126ea1",
]


def philox(a, b, c, d, key_of_a, key_of_c):
    for _ in range(10):
        (high_a, low_a), (high_c, low_c) = (
            divmod(0xD2511F53 * a, 2**32),
            divmod(0xCD9E8D57 * c, 2**32),
        )
        a, b, c, d = high_c ^ b ^ key_of_a, low_c, high_a ^ d ^ key_of_c, low_a
        key_of_a, key_of_c = (key_of_a + 0x9E3779B9) % 2**32, (key_of_c + 0xBB67AE85) % 2**32
    return [a, b, c, d]


def stream(key, first, count):
    words = []
    for position in range(first, first + count):
        counter, half = divmod(position % 2**64, 2)
        block = philox(counter % 2**32, counter >> 32, 0, 0, key % 2**32, key >> 32)
        words.append(block[2 * half] | block[2 * half + 1] << 32)
    return np.array(words, "uint64")


def generator(key, counter=0):
    return fr.random.Generator(fr.random.Philox4x32(key=key, counter=counter))


def seeded(seed, **placement):
    return fr.random.default_rng(fr.random.Philox4x32(seed), **placement)


@pytest.fixture
def rng(fast_device):
    return seeded(2024)


def test_the_reference_gives_the_published_vectors():
    for line in PUBLISHED:
        numbers = [int(word, 16) for word in line.split()]
        assert philox(*numbers[:6]) == numbers[6:]


@pytest.mark.parametrize("first", [0, 2**33 - 21, 2**64 - 30])
@pytest.mark.parametrize("key", [0, 0x299F31D0A4093822, 2**64 - 1])
def test_every_device_gives_the_reference_stream(device, either_path, key, first):
    assert generator(key, first).bytes(8 * 70 - 3) == stream(key, first, 70).tobytes()[:-3]


def test_uniform_numbers_are_the_streams_high_bits(device):
    rng, words = generator(7), stream(7, 0, 120).reshape(3, 40)
    same(
        rng.random((4, 10), device.default_float.name),
        uniform_from(words[0], device.default_float).reshape(4, 10),
    )
    same(rng.random(40, "float32"), uniform_from(words[1], "float32"))
    same(rng.integers(-5, 1000, 40), [(int(word) * 1005 >> 64) - 5 for word in words[2]])


def uniform_from(words, dtype):
    bits = np.finfo(dtype).nmant + 1
    return ((words >> np.uint64(64 - bits)) / 2.0**bits).astype(dtype)


@pytest.mark.parametrize("span", [2**32 + 1, 3 * 2**62, 2**64 - 1, 2**64])
def test_wide_integers_scale_128_bits(span):
    pairs = stream(1, 0, 100).reshape(50, 2).tolist()
    want = [(first * 2**64 + second) * span >> 128 for first, second in pairs]
    same(generator(1).integers(span, size=50, dtype="uint64"), want, "uint64")


def test_threads_and_native_code_change_no_bit():
    def draw():
        rng = seeded(5, device="cpu")
        return fr.asnumpy(rng.random(300_001) + rng.standard_normal(300_001))

    want = draw()
    for changes in ({"threads": 1}, {"threads": 3}, {"native": NATIVE_ALWAYS}, {"fuse": 0}):
        with settings(**changes):
            np.testing.assert_array_equal(draw(), want)


def test_numbers_are_made_inside_the_kernel(device):
    rng = seeded(0)
    walk = rng.normal(1, 2, (10**6, 100)) * rng.uniform(0, 3, (10**6, 100))
    (kernel,) = fr.explain(walk.sum(axis=1))
    assert "philox" in kernel.operations
    assert kernel.bytes_read == 0


def test_draws_in_pieces_are_the_same_as_one():
    for method in ("random", "standard_normal", "standard_exponential"):
        whole, pieces = (getattr(seeded(1), method) for _ in range(2))
        same(fr.concat([pieces(3), [pieces()], pieces(6)]), fr.asnumpy(whole(10)))


def test_a_rejection_sampler_takes_a_fixed_part_of_the_stream():
    one, other = seeded(1), seeded(1)
    one.poisson(0.1, 1000), other.poisson(500, 7)
    assert one.random() == other.random()


def assert_alike(ours, theirs):
    """Kolmogorov and Smirnov's test of two samples, which fails wrongly once in 10^7."""
    ours, theirs = np.sort(ours), np.sort(theirs)
    points = np.concatenate([ours[::7], theirs[::7]])
    shares = [np.searchsorted(sample, points, "right") / len(sample) for sample in (ours, theirs)]
    assert np.abs(shares[0] - shares[1]).max() < 2.9 * math.sqrt(1 / len(ours) + 1 / len(theirs))


# Each list of parameters is one array, so a distribution's regimes share a call.
DISTRIBUTIONS = {
    "beta": ([0.5, 2, 0.1, 300], [0.5, 5, 3, 1]),
    "binomial": ([1, 3, 20, 1000, 10**12, 0, 9, 9], [0.3, 0.5, 0.9, 0.001, 0.4, 0.5, 0, 1]),
    "chisquare": ([0.5, 7],),
    "exponential": ([0, 3],),
    "f": ([1, 10], [4, 3]),
    "gamma": ([0, 0.05, 1, 2.5, 1e6], 2),
    "geometric": ([1, 0.4, 1e-5],),
    "gumbel": ([-1], 2),
    "hypergeometric": (
        [5, 900, 0, 3, 10**6, 4],
        [7, 40, 0, 100, 10**7, 4],
        [6, 800, 0, 2, 10**4, 8],
    ),
    "integers": ([0, -7, -(2**63)], [2, 10**12, 2**63 - 1]),
    "laplace": ([1], 0.5),
    "logistic": ([1], 3),
    "lognormal": ([0.5], 2),
    "logseries": ([0, 0.3, 0.999],),
    "negative_binomial": ([0.5, 10, 3], [0.1, 0.7, 1]),
    "noncentral_chisquare": ([0.5, 4, 2], [3, 50, 0]),
    "noncentral_f": ([3], 8, 2),
    "normal": ([0, -3], [1, 0.1]),
    "pareto": ([0.5, 3],),
    "poisson": ([0, 0.05, 1, 4.5, 30, 1e10],),
    "power": ([0.3, 4],),
    "rayleigh": ([2],),
    "standard_gamma": ([0.7, 9],),
    "standard_t": ([1, 12],),
    "triangular": (-1, [-1, 0.5, 3], 3),
    "uniform": ([-2], 5),
    "vonmises": ([0, 3, -1, 1], [0, 0.5, 20, 1e7]),
    "wald": ([1, 5], [3, 0.1]),
    "weibull": ([0, 0.5, 3],),
    "zipf": ([1.1, 2, 7],),
}


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_distributions_are_numpys(rng, name):
    parameters = DISTRIBUTIONS[name]
    size = (COUNT, np.broadcast(*parameters).size)
    ours = fr.asnumpy(getattr(rng, name)(*parameters, size))
    theirs = getattr(np.random.default_rng(1), name)(*parameters, size)
    assert (ours.dtype, ours.shape) == (theirs.dtype, size)
    for columns in zip(ours.T, theirs.T, strict=True):
        assert_alike(*columns)


@pytest.mark.parametrize(
    "name", ["binomial", "hypergeometric", "negative_binomial", "noncentral_chisquare", "poisson"]
)
def test_numbers_as_parameters_give_the_same_distributions(rng, name):
    """They take other paths than arrays."""
    for parameters in np.broadcast(*DISTRIBUTIONS[name]):
        ours = fr.asnumpy(getattr(rng, name)(*parameters, COUNT))
        assert_alike(ours, getattr(np.random.default_rng(1), name)(*parameters, COUNT))


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_shapes_and_bad_parameters_are_numpys(name):
    numbers = [x[-1] if isinstance(x, list) else x for x in DISTRIBUTIONS[name]]
    ours, theirs = getattr(seeded(1), name), getattr(np.random.default_rng(1), name)
    assert isinstance(ours(*numbers), type(theirs(*numbers)))
    assert ours(*numbers, (0, 2)).shape == (0, 2)
    assert ours(*DISTRIBUTIONS[name]).shape == theirs(*DISTRIBUTIONS[name]).shape
    for bad in (
        [-1, *numbers[1:]],
        [*numbers[:-1], [-1]],
        [*numbers, -1],
        [[numbers[0]] * 3, *numbers[1:], 2],
    ):
        try:
            theirs(*bad)
        except ValueError:
            with pytest.raises(ValueError):
                ours(*bad)


@pytest.mark.parametrize(
    "call",
    [
        "standard_cauchy(n)",
        "standard_normal(n, 'float32')",
        "standard_exponential(n, 'float32')",
        "standard_gamma(0.4, n, 'float32')",
        "binomial(1, 0.2, n)",
        "integers(-128, 127, n, 'int8', True)",
        "integers(2, size=n, dtype=bool)",
        "dirichlet([0.1, 2, 0, 5], n)",
        "multinomial(30, [0.1, 0, 0.3, 0.05, 0.2], n)",
        "multinomial(9, [[0.1, 0, 0.9, 0], [0, 0, 0, 1]], (n, 2))",
        "multinomial([4, 1000], [[0.5, 0.5], [1, 0]], (n, 2))",
        "multivariate_hypergeometric([4, 0, 30, 9, 2], 11, n)",
        "multivariate_normal([1, -2], [[2, 1], [1, 1]], n)",
        "multivariate_normal([0, 0], [[1, 1], [1, 1]], n, method='eigh')",
        "multivariate_normal([0, 0], [[4, -1], [-1, 1]], n, method='cholesky')",
        "choice([2.5, 1, 7, 4], n, p=[0.2, 0, 0.7, 0.1])",
        "choice([[1, 2, 3], [9, 5, 4]], n, axis=1).T",
        "choice(10**12, n, replace=False)",
        "choice(3 * n, n // 4, replace=False, p=np.arange(3 * n) / (3 * n * (3 * n - 1) / 2))",
        "permuted(np.tile([1, 2, 4], (n, 1)).tolist(), axis=1)",
    ],
)
def test_vectors_and_choices_are_numpys(rng, call):
    ours, theirs = (
        fr.asnumpy(eval(f"rng.{call}", {"rng": source, "n": COUNT // 2, "np": np}))
        for source in (rng, np.random.default_rng(1))
    )
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
    ours, theirs = (x.reshape(len(x), -1).astype(float) for x in (ours, theirs))
    for columns in zip(
        [*ours.T, np.round(ours[:, 0] - ours[:, -1], 5)],
        [*theirs.T, np.round(theirs[:, 0] - theirs[:, -1], 5)],
        strict=True,
    ):
        assert_alike(*columns)


def assert_fits(counts, chances):
    """Pearson's test, over the outcomes that are expected at least 20 times."""
    expected = np.asarray(chances) * np.sum(counts)
    misses = ((counts - expected) ** 2 / expected)[expected >= 20]
    assert misses.sum() < len(misses) + 6 * math.sqrt(2 * len(misses)) + 10


def test_counts_follow_their_laws_closely(rng):
    def counted(sample):
        return np.bincount(fr.asnumpy(sample), minlength=40)[:40]

    size = 10 * COUNT
    assert_fits(counted(rng.poisson(1, size)), [1 / math.e / math.factorial(k) for k in range(40)])
    chances = [math.comb(39, k) * 0.3**k * 0.7 ** (39 - k) for k in range(40)]
    assert_fits(counted(rng.binomial(39, 0.3, size)), chances)
    assert_fits(counted(rng.binomial([39], 0.3, size)), chances)


@pytest.mark.parametrize("mean", [23.5, 24.5, 90])
def test_counts_are_exact_on_either_side_of_their_change_of_method(rng, mean):
    def fits(sample, log_chance, end):
        counts = np.bincount(fr.asnumpy(sample), minlength=end)
        assert_fits(counts[:end], np.exp([log_chance(k) for k in range(end)]))

    def log_comb(n, k):
        return math.log(math.comb(n, k))

    size, p, good = 10 * COUNT, mean / 200, int(2.5 * mean)
    fits(rng.poisson(mean, size), lambda k: k * math.log(mean) - mean - math.lgamma(k + 1), 200)
    fits(
        200 - rng.binomial(200, 1 - p, size),
        lambda k: log_comb(200, k) + k * math.log(p) + (200 - k) * math.log(1 - p),
        200,
    )
    fits(
        rng.hypergeometric(good, 1000 - good, 400, size),
        lambda k: log_comb(good, k) + log_comb(1000 - good, 400 - k) - log_comb(1000, 400),
        good + 1,
    )


@pytest.mark.parametrize(
    ("trials", "outcomes", "rows"), [(30, 5, 50), (3, 21, 2000), (99, 21, 2000)]
)
def test_each_method_for_multinomials_has_the_law(rng, trials, outcomes, rows):
    chances = np.arange(outcomes) / (outcomes * (outcomes - 1) / 2)
    parts = [rng.multinomial(trials, chances, rows) for _ in range(20_000 // rows)]
    ours = fr.asnumpy(fr.concat(parts))
    assert (ours.sum(1) == trials).all() and not ours[:, 0].any()
    theirs = np.random.default_rng(1).multinomial(trials, chances, len(ours))
    for columns in zip(ours.T, theirs.T, strict=True):
        assert_alike(*columns)


@pytest.mark.parametrize("name", [*DISTRIBUTIONS, "permutation", "standard_cauchy"])
def test_a_draw_at_the_call_has_the_bits_of_a_recorded_one(name):
    def draw():
        method = getattr(seeded(6, device="cpu"), name)
        if name == "permutation":
            return method(20).tolist()
        arrays = DISTRIBUTIONS.get(name, ())
        numbers = [x[-1] if isinstance(x, list) else x for x in arrays]
        return repr(
            [method(*numbers), method(*numbers, 9).tolist(), fr.asnumpy(method(*arrays)).tolist()]
        )

    at_call = draw()
    with settings(immediate_size=0):
        assert draw() == at_call


def test_neighbours_streams_and_tails_look_independent(rng):
    cells = fr.asnumpy(rng.integers(0, 16, (10 * COUNT, 3)))
    assert_fits(np.bincount(cells @ [256, 16, 1]), np.full(4096, 1 / 4096))
    sources = [generator(0), generator(1), *rng.spawn(2)]
    normals = np.array([fr.asnumpy(source.standard_normal(4 * COUNT)) for source in sources])
    assert np.abs(np.corrcoef(normals) - np.eye(4)).max() < 5 / math.sqrt(4 * COUNT)
    edges = np.arange(0, 10, 0.25)
    chances = -np.diff([math.erfc(edge / math.sqrt(2)) for edge in edges])
    assert_fits(np.histogram(np.abs(normals), edges)[0], chances)


def test_every_order_is_as_likely():
    rng = seeded(3, device="cpu")
    orders = Counter(tuple(rng.permutation(4).tolist()) for _ in range(2400))
    assert {tuple(sorted(order)) for order in orders} == {(0, 1, 2, 3)}
    assert_fits(np.array(list(orders.values())), np.full(24, 1 / 24))


def test_shuffles_and_samples_repeat_nothing(rng):
    for make in (fr.array, np.asarray, list):
        rows = make([[i, -i] for i in range(50)])
        rng.shuffle(rows)
        rows = fr.asnumpy(rows).tolist()
        assert rows != sorted(rows) == [[i, -i] for i in range(50)]
    for population in (1000, 20_000):
        sample = rng.choice(population, (10, 100), replace=False).ravel().tolist()
        assert len(set(sample)) == 1000
        assert 0 <= min(sample) < max(sample) < population


@pytest.mark.parametrize(
    "call",
    [
        "integers(300, dtype='uint8')",
        "integers(3, 3)",
        "integers(3, dtype=float)",
        "random(3, 'int32')",
        "uniform(0, np.inf)",
        "poisson(np.nan)",
        "choice(3, 4, replace=False)",
        "choice(0)",
        "choice(2, p=[0.5, 0.6])",
        "choice(3, p=[0.5, 0.5])",
        "choice(3, 3, False, [0.5, 0.5, 0])",
        "multinomial(3, [0.7, 0.7, 0])",
        "hypergeometric(2, 2, 5)",
        "multivariate_normal([0, 0], [[1, 2], [2, 1]], check_valid='raise')",
        "shuffle((1, 2))",
    ],
)
def test_errors_are_numpys(call):
    with pytest.raises((ValueError, TypeError, OverflowError)) as theirs:
        eval(f"np.random.default_rng().{call}")
    with pytest.raises(theirs.type):
        eval(f"fr.random.default_rng().{call}")


def test_odd_parameters_end():
    rng = seeded(1, device="cpu")
    assert fr.isnan(rng.gamma(math.nan))
    assert fr.isnan(rng.vonmises(0, math.nan))
    assert rng.vonmises(1, math.inf) == 1
    assert rng.gamma(math.inf) == math.inf
    assert not rng.noncentral_chisquare(0.5, math.inf) < math.inf
    assert not rng.noncentral_chisquare(0.5, 1e30) < 1e29


def test_results_go_where_they_are_asked_to(device):
    queue = fr.Queue(device)
    assert fr.random.default_rng(device=queue).normal([1, 2]).queue == queue
    assert fr.random.rand(2, device=queue).queue == queue
    rng, there = seeded(1), fr.ones(3, "float32", queue=queue)
    assert rng.normal(there).queue == rng.choice(there, 2).queue == queue
    assert rng.random(dtype="float32", out=there) is there
    words_for_a_normal = device.default_float.itemsize // 4
    same(there, fr.asnumpy(advanced(3 * words_for_a_normal + 2).random(3, "float32")))


def advanced(words):
    return fr.random.default_rng(fr.random.Philox4x32(1).advance(words))


def test_a_state_can_be_kept():
    rng = seeded([1, 2])
    rng.random(5)
    state, twins = rng.bit_generator.state, [pickle.loads(pickle.dumps(rng)), copy.deepcopy(rng)]
    want = rng.random()
    rng.bit_generator.state = state
    assert [source.random() for source in (rng, *twins)] == [want] * 3
    assert fr.random.default_rng().random() != fr.random.default_rng().random()
    with pytest.raises(ValueError, match="not the state"):
        rng.bit_generator.state = {"bit_generator": "dice"}


def test_the_legacy_functions_share_one_generator(philox_state):
    rng = seeded(8)
    fr.random.seed(8)
    same(fr.random.rand(2, 3), fr.asnumpy(rng.random((2, 3))))
    state = fr.random.get_state()
    same(fr.random.randn(4), fr.asnumpy(rng.standard_normal(4)))
    same(fr.random.randint(3, 9, 50), fr.asnumpy(rng.integers(3, 9, 50)))
    same(fr.random.random_integers(6, size=50), fr.asnumpy(rng.integers(1, 7, 50)))
    assert fr.random.ranf() == rng.random()
    for name, parameters in DISTRIBUTIONS.items():
        if name != "integers":
            same(getattr(fr.random, name)(*parameters), fr.asnumpy(getattr(rng, name)(*parameters)))

    other = fr.random.RandomState(fr.random.Philox4x32())
    other.set_state(state)
    fr.random.set_random_state(other)
    assert fr.random.get_random_state() is other
    assert fr.random.random() == generator(state["key"], 6).random()
