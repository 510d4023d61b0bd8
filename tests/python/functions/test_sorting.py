import numpy
import pytest
from support import DTYPES, agree, agree_on, run_python, same, sample

import ferrule as fr


@pytest.mark.parametrize("dtype", DTYPES)
def test_sorts_are_stable(device, dtype):
    for shape, axis in (((5, 70), -1), ((70, 5), 0), ((3, 3000), None), ((0, 3), 0)):
        # On AVX-512, NumPy's default sort can leave float16 out of order.
        both = f"xp.sort(x, {axis}, stable=True), xp.argsort(x, {axis}, stable=True)"
        agree_on(both, x=sample(shape, dtype))


def test_nan_goes_last(device):
    x = numpy.array([numpy.nan, 1, -numpy.inf, -numpy.nan, 0.0, -0.0, numpy.inf], "float32")
    agree_on("xp.sort(x, kind='stable'), x.argsort(kind='stable')", x=x)


def test_descending_keeps_equal_elements_in_order(device):
    a = sample(100, "int32")
    same(fr.sort(fr.array(a), descending=True), numpy.sort(a)[::-1])
    same(fr.argsort(fr.array(a), descending=True), numpy.argsort(-a, stable=True))


def test_the_method_sorts_in_place(device):
    agree(lambda xp, x: x[::2].sort(0) or (), sample((9, 4)))


def test_searchsorted(device):
    agree_on(
        "xp.searchsorted(xp.sort(x), [-9, 0, 2.5]), xp.searchsorted(x, x, 'right', xp.argsort(x))",
        x=sample(30),
    )


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("dtype", ["uint8", "int32", "float16", "float64", "complex64"])
@pytest.mark.parametrize("count", [1, 33, 3000])
def test_searches_of_a_long_row_that_is_not_laid_out(device, dtype, side, count):
    rng = numpy.random.default_rng(0)
    row = rng.integers(0, 200, 20_001).astype(dtype)
    values = rng.integers(-2, 404, count) / 2
    if row.dtype.kind in "fc":
        row[::50] = values[-1] = numpy.nan
    agree_on(
        f"""(
            xp.searchsorted(row, values, {side!r}, xp.argsort(row)),
            xp.searchsorted(row, row[:{count}], {side!r}, xp.argsort(row).astype('int32')),
            xp.searchsorted(xp.sort(row)[::2], values, {side!r}),
        )""",
        row=row,
        values=values.astype("float32"),
    )


@pytest.mark.parametrize(
    ("sorter", "error"),
    [
        ([0, 1], ValueError),
        ([0, 1, 3], ValueError),
        ([0, -1, 2], ValueError),
        ([0.0] * 3, TypeError),
    ],
)
def test_a_bad_sorter_is_refused(device, sorter, error):
    with pytest.raises(error, match="sorter"):
        fr.searchsorted(fr.arange(3), 1, sorter=fr.array(sorter))


@pytest.mark.parametrize("isa", ["baseline", "avx2", "avx512"])
def test_each_instruction_set_sorts_every_length_and_pattern(isa):
    program = """if True:
        import numpy as np, ferrule as fr
        rng = np.random.default_rng(0)
        for n in [*range(1, 300), 5000, 70_001]:
            words, places = rng.integers(0, 2**64, n, "uint64"), np.arange(n, dtype="uint64")
            mostly_last = np.where(places % 9, np.uint64(2**64 - 1), words)
            peak = np.minimum(places, n - places)
            ties = words & np.uint64(3 << 62 | 3)  # on all the bits that fit beside a position
            for a in words, words % 3, mostly_last, peak, words >> places % 64, words >> 32, ties:
                x, k = fr.array(a, device="native"), int(words[0]) % n
                for p in fr.asnumpy(fr.partition(x, k)), a[fr.asnumpy(fr.argpartition(x, k))]:
                    p[:k].sort(), p[k + 1 :].sort()
                    assert (p == np.sort(a)).all(), n
                assert (fr.asnumpy(fr.sort(x)) == np.sort(a)).all(), n
                assert (fr.asnumpy(fr.argsort(x)) == np.argsort(a, stable=True)).all(), n
        for n in 5, 40, 41, 1024, 1025:
            for dtype in "int16", "float32", "float64":
                a = rng.normal(0, 99, (37, n)).astype(dtype)
                assert (fr.asnumpy(fr.sort(fr.array(a, device="native"))) == np.sort(a)).all(), n
    """
    run_python(program, FERRULE_ISA=isa)


@pytest.mark.parametrize("isa", ["baseline", "avx2", "avx512"])
def test_each_instruction_set_partitions_every_size_of_element(isa):
    program = """if True:
        import numpy as np, ferrule as fr
        rng = np.random.default_rng(0)
        for dtype in map(np.dtype, "i1 i2 u2 f2 i4 u4 f4 f8".split()):
            bits = f"u{dtype.itemsize}"
            for n in 1, 17, 300, 5000, 100_003:
                anything = np.frombuffer(rng.bytes(n * dtype.itemsize), dtype)
                few = rng.integers(0, 60, n).astype(dtype)
                zeros = np.where(np.arange(n) % 50, few - 30, -(few * 0))
                for a in anything, few, zeros, few // 30, np.where(few < 9, few, anything):
                    x, ordered = fr.array(a, device="native"), np.sort(a, stable=True)
                    assert (fr.asnumpy(fr.sort(x)).view(bits) == ordered.view(bits)).all(), dtype
                    for places in [0], [n // 2], [n // 3, n // 3 + n // 99], [n - 1]:
                        p = fr.asnumpy(fr.partition(x, places))
                        assert (np.sort(p.view(bits)) == np.sort(a.view(bits))).all(), (dtype, n)
                        for part in np.split(p, sorted([*places, *np.add(places, 1)])):
                            part.sort(stable=True)
                        assert np.array_equal(p, ordered, equal_nan=True), (dtype, n, places)
    """
    run_python(program, FERRULE_ISA=isa)


MANY = 2**21 + 6  # where a GPU starts to sort by leading bits
LONG_KEYS = {
    "spread": lambda rng: numpy.append(rng.normal(size=MANY - 2), [numpy.nan, -0.0]),
    "small": lambda rng: rng.integers(-300, 300, (2, MANY // 2)),
    "equal": lambda rng: numpy.full(MANY, 7),
    "short ties": lambda rng: rng.integers(0, 2**20, MANY) << 40 | rng.integers(0, 3, MANY),
    "long equal ties": lambda rng: rng.integers(0, 999, (2, MANY // 2)) / 7,
    "long unequal ties": lambda rng: numpy.append(1e12 + rng.random(MANY - 1), 0),
}


@pytest.mark.parametrize("kind", LONG_KEYS)
def test_many_long_keys(device, kind):
    a = LONG_KEYS[kind](numpy.random.default_rng(0))
    order = numpy.argsort(a, stable=True)
    same(fr.argsort(fr.array(a)), order)
    same(fr.sort(fr.array(-a), descending=True), -numpy.take_along_axis(a, order, -1))
