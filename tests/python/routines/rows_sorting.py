from .table import ALL, INTEGERS, row

row(
    "sort",
    "sort(v)",
    "sort(mnan, 0), sort(m, None, stable=True)",
    "sort(v, kind='best')",
    "sort(v, kind='merge')",
)
row("ndarray.sort", "m.sort()", "mnan.sort(0)")
row("argsort", "argsort(v, stable=True)", "argsort(mnan.real, 0, 'stable')")
row("searchsorted", "searchsorted(rising, v)", "searchsorted(v, m, 'right', argsort(v))")
row("sort_complex", "sort_complex(v)", "sort_complex(m)")
row("lexsort", "lexsort((v, digits))", "lexsort(t, 0), lexsort([vnan.real, vmask])", "lexsort([])")

# NumPy leaves the order on each side open.
row(
    "partition",
    "partition(v, N // 2)[N // 2]",
    "p = partition(mnan.real, [1, -1], 0); p[1], p[-1], sort(p[2:], 0)",
    "partition(v, N)",
    "partition(v, 1.5)",
)
row(
    "argpartition ndarray.argpartition",
    "v[argpartition(v, N // 2)[N // 2]]",
    "p = m.argpartition(2, None); sort(p), sort(m.ravel()[p[:2]])",
    "argpartition(v, -N - 1)",
    empty=False,
)
row(
    "ndarray.partition", "m.partition(2); k = m[:, 2].copy(); m.sort(); k", timed=False, empty=False
)

row("argwhere", "argwhere(mmask)", "argwhere(t), argwhere(s), argwhere(0 * s)")
row("flatnonzero", "flatnonzero(mmask)", "flatnonzero(m)")
row("extract", "extract(vmask, v)", "extract(digits, m)", "extract(m, v[:2])")

row(
    "unique",
    "unique(v)",
    "unique(mnan.real.round(), True, True, True), unique(vnan.real, equal_nan=False)",
    "unique(mmask[:2], True, True, True, 1), unique(t[[0, 1, 0]], return_inverse=True, axis=0)",
    "unique(s, return_inverse=True)",
    "unique(m, axis=2)",
)
row("unique_all", "unique_all(m)", "unique_all(vnan.real.round())")
row("unique_counts", "unique_counts(v)")
row("unique_inverse", "unique_inverse(m)")
row("unique_values", "sort(unique_values(v))")
row(
    "isin",
    "isin(v, w[:1000])",
    "isin(m, [1, 2], invert=True), isin(vnan, vnan), isin(s, v), isin(v, []), isin(v, 1)",
    "isin(v, w, kind='table'), isin(v, -places, kind='sort'), isin(v, -places)",
    dtypes=(*INTEGERS, *(dtype for dtype in ALL if dtype not in INTEGERS)),
)
row("union1d", "union1d(v, w)", "union1d(m, [1, 2]), union1d(v, s)")
row("intersect1d", "intersect1d(v, w)", "intersect1d(m, m[1:], return_indices=True)")
row("setdiff1d", "setdiff1d(v, w)", "setdiff1d(m, m[1:]), setdiff1d([3, 1, 2], v, True)")
row("setxor1d", "setxor1d(v, w)", "setxor1d(m, m[1:]), setxor1d(unique(v), [1, 2], True)")
