from .table import FLOATS, INTEGERS, NUMBERS, REALS, row

WIDE_REALS = (*FLOATS[:2], *INTEGERS)
WIDE = (*WIDE_REALS, "complex128", "complex64", "bool")  # NumPy sums float16 with more roundings

for name, x in ("sum", "m"), ("prod", "m"), ("nansum", "mnan"), ("nanprod", "mnan"):
    row(
        name,
        f"{name}({x}, 0)" if "sum" in name else f"{name}({x} / 9, 0)",
        f"{name}({x}, 1, keepdims=True, initial=2, where=mmask)",
        f"{name}({x}[:2], dtype='complex128'), {name}({x}, 0, out=row)",
        dtypes=WIDE,
        ulps=16,
    )
for name, x in ("min", "m"), ("max", "m"), ("nanmin", "mnan"), ("nanmax", "mnan"):
    row(
        name,
        f"{name}({x})",
        f"{name}({x}, 0, keepdims=True), {name}(vnan[:, None], 1), {name}({x}, 0, row)",
        f"{name}({x}, 1, initial=1, where=mmask)",
        f"{name}({x}, where=mmask)",
        dtypes=(*REALS, "bool"),
    )
row("nanmax", "nanmax(mnan, 0), nanmin(mnan)", dtypes=("complex128",), timed=False)
for name in "all", "any", "count_nonzero":
    row(name, f"{name}(v > -10)", f"{name}(m, 0, keepdims=True)")
row("all any", "all(m > 0, 0, where=mmask), any(m > 0, 1, where=mmask)", timed=False)
for name, x in ("argmin", "m"), ("argmax", "m"), ("nanargmin", "mnan"), ("nanargmax", "mnan"):
    row(name, f"{name}({x})", f"{name}({x}, 1, keepdims=True)", f"{name}(vnan[:, None], 1)")
for name, x in ("mean", "m"), ("nanmean", "mnan"):
    row(
        name,
        f"{name}({x}, 0)",
        f"{name}({x}, 1, keepdims=True, where=mmask), {name}(vnan[:, None], 1)",
        f"{name}({x}, 0, 'complex128')",
        ulps=16,
    )
for name, x in ("var", "m"), ("std", "m"), ("nanvar", "mnan"), ("nanstd", "mnan"):
    row(
        name,
        f"{name}({x})",
        f"{name}({x}, 1, ddof=1, keepdims=True, where=mmask), {name}({x}, 0, correction=4)",
        f"{name}({x}, 1, mean=nanmean({x}, 1, keepdims=True))",
        ulps=16,
    )
for name, x in ("cumsum", "m"), ("cumprod", "m"), ("nancumsum", "mnan"), ("nancumprod", "mnan"):
    row(name, f"{name}({x} / 9, 1)", f"{name}({x}[:1]), {name}({x}, 0)", dtypes=WIDE, ulps=16)
for name in "cumulative_sum", "cumulative_prod":
    calls = f"{name}(unit)", f"{name}(m, axis=0, include_initial=True)", f"{name}(m)"
    row(name, *calls, dtypes=WIDE, ulps=16)

row("ptp", "ptp(v)", "ptp(t, (0, 2), keepdims=True)", "ptp(mnan, 0, row)")
row(
    "average",
    "average(pos, weights=pos)",
    "average(m, 0, abs(col) + 1, True), average(m, 1, returned=True, keepdims=True)",
    "average(t, (2, 0), abs(t[:, 0].T) + 1)",
    "average(m, weights=row)",
    "average(m, 0, row)",
    "average(v, weights=0 * v)",
    dtypes=WIDE,
    ulps=32,
)
for name, x in ("median", "m"), ("nanmedian", "mnan"):
    row(
        name,
        f"{name}({x})",
        f"{name}(mnan, 0), {name}(mnan[1:], 0, keepdims=True), {name}(vnan[:, None], 1)",
        f"{name}(t, (0, 2)), {name}({x}, 0, row / 1), {name}(s)",
        dtypes=(*REALS, "bool"),
        ulps=1,
    )
METHODS = """inverted_cdf averaged_inverted_cdf closest_observation interpolated_inverted_cdf hazen
    weibull linear median_unbiased normal_unbiased lower higher midpoint nearest""".split()
for name, x, whole in (
    ("quantile", "m", 1),
    ("percentile", "m", 100),
    ("nanquantile", "mnan", 1),
    ("nanpercentile", "mnan", 100),
):
    some = [whole * q for q in (0, 0.125, 0.25, 0.5, 0.7, 1)]
    row(
        name,
        f"{name}({x}, {some[1:4]})",
        f"{name}(mnan, {whole * 0.3}, 0, keepdims=True), {name}(t, {some}, (0, 2))",
        f"{name}(v, [{some}])",
        f"[{name}({x}[1:], {some}, 0, method=method) for method in {METHODS}]",
        f"{name}({x}, {some}, 1, method='inverted_cdf', weights=mmask + arange(side + 2))",
        f"{name}(v, uint8({whole}), method='inverted_cdf', weights=arange(N))",
        f"{name}(v, {whole + 1})",
        f"{name}(v, 0.5, method='best')",
        dtypes=REALS,
        ulps=8,
        empty=False,
    )
row(
    "cov",
    "cov(v[: N // 5 * 5].reshape(5, -1))",
    "cov(v), cov(v, w, bias=True), cov(m, n, rowvar=False, ddof=2)",
    "cov(m, fweights=arange(side + 2), aweights=arange(side + 2) % 3 + 0.5)",
    "cov(m, aweights=[1, 2])",
    "cov(t)",
    ulps=32,
    empty=False,
)
row("corrcoef", "corrcoef(v, w)", "corrcoef(m.T, rowvar=False), corrcoef(v)", ulps=32, empty=False)

row(
    "bincount",
    "bincount(digits, v)",
    "bincount(places), bincount(digits, minlength=5), bincount(vmask)",
    "bincount(v)",
    "bincount(digits, minlength=-1)",
    dtypes=REALS,
    ulps=16,
)
row(
    "digitize",
    "digitize(v, linspace(-9, 9, 50))",
    "[digitize(special, b, r) for b in ([0, 1, 1, 4], [4, 1, 0], []) for r in (False, True)]",
    "digitize(v, [1, 3, 2])",
    "digitize(s, [0, 1])",
)
row(
    "histogram",
    "histogram(v, 100)",
    "histogram(v, 3, (float64(0.1), 5)), histogram(v * 0 + 1, 1, array([1 + 1e-12, 2]))",
    "histogram(m, 4, (-4, 4), weights=n), histogram(special, [-3, 0, 1, 5], density=True)",
    "histogram(special, 3, (0, 1)), histogram(0 * v, 2, density=True)",
    "histogram(special)",
    "histogram(v, [2, 1])",
    "histogram(v, 0)",
    "histogram(v, 2.5)",
    dtypes=WIDE_REALS,
    ulps=8,
)
RULES = "auto fd doane scott rice sturges sqrt".split()
row(
    "histogram_bin_edges",
    "histogram_bin_edges(v, 'auto')",
    f"[histogram_bin_edges(v, rule, ends) for rule in {RULES} for ends in (None, (-3, 8))]",
    "histogram_bin_edges(v, 'stone')",
    "histogram_bin_edges(v, 'fd', weights=w)",
    dtypes=WIDE_REALS,
    ulps=4,
)
row(
    "histogram2d",
    "histogram2d(v, w)",
    "histogram2d(v, w, [2, [0, 1, 5]], density=True), histogram2d(v, w, [-9, 0, 4], weights=pos)",
    "histogram2d(v, w, 3, [(-3, 3), (0, 6)])",
    dtypes=WIDE_REALS,
    ulps=8,
)
row(
    "histogramdd",
    "histogramdd(v[: N // 3 * 3].reshape(N // 3, 3), 4)",
    "histogramdd([v, w], (2, 3), [None, (0, 4)], True, pos), histogramdd(v)",
    "histogramdd([v, w], (2, 3, 4))",
    dtypes=WIDE_REALS,
    ulps=8,
)

for method in "reduce", "accumulate":
    row(
        f"ufunc.{method}",
        f"fmax.{method}(mnan, 1)",
        *(
            f"{name}.{method}(m, 1)"
            for name in "add subtract minimum fmin gcd bitwise_and equal logical_xor".split()
        ),
        *(f"{name}.{method}(pos[:4])" for name in "divide hypot logaddexp2".split()),
        f"float_power.{method}(pos[:3] / 4)",
        f"sin.{method}(v)",
        f"subtract.{method}(t, (0, 1))",
        dtypes=WIDE,
        ulps=64,
    )
row(
    "ufunc.reduce ufunc.identity",
    "subtract.reduce(m, 1, initial=1, where=mmask)",
    *(
        f"{name}.reduce(m, 0, keepdims=True, where=mmask), {name}.reduce(m, None, initial=1)"
        for name in "bitwise_and logaddexp hypot gcd".split()
    ),
    "add.identity, bitwise_and.identity, maximum.identity, logaddexp.identity",
    dtypes=WIDE_REALS,
    ulps=16,
    timed=False,
)
row(
    "ufunc.reduceat",
    "add.reduceat(v, arange(0, N, 10))",
    "maximum.reduceat(m, [3, 1, 1, 4], 1), subtract.reduceat(m, [0, 2])",
    "add.reduceat(v, [0, 1, 2, 3, 4, 3, 5]), add.reduceat(m, [0, 1, 4]), add.reduceat(m, [])",
    "add.reduceat(v, [N])",
    dtypes=WIDE,
    ulps=16,
)
row("ufunc.outer", "subtract.outer(col, row)", "ldexp.outer(m, digits)", "sin.outer(v, w)")
row(
    "ufunc.at",
    "add.at(v, digits, w)",
    "add.at(m, (digits, digits), 1); subtract.at(n, digits, row)",
    "maximum.at(m, (slice(1, None), [0, 0, -1]), 2); multiply.at(v, vmask, 2)",
    "add.at(v, slice(2), s); add.at(w, digits, w)",
    "negative.at(v, digits)",
    "add.at(digits, [0, 0, 1], [0.5, 0.75, 1.5]); minimum.at(places, [1, 1], [0.5, 3])",
    "add.at(v, [N], 1)",
    "add.at(v, digits)",
    dtypes=NUMBERS,
    ulps=16,
)
row(
    "ufunc.nin ufunc.nout ufunc.nargs",
    "[(f.nin, f.nout, f.nargs, isinstance(f, ufunc)) for f in (add, sin, frexp, divmod)]",
    dtypes=FLOATS[:1],
    timed=False,
)
