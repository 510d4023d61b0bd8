"""Making arrays, from nothing and from other data."""

from .table import INEXACT, NUMBERS, ONE, REALS, row

row("zeros", "zeros(N, dt)", "zeros((2, 3), dtype=dt, order='F').strides", "zeros(-1)")
row("ones", "ones(N, dt)", "ones(shape=(2, N))", "ones((), dt)")
row("empty", "empty(N, dt).shape", "x = empty((2, 3), dt, 'F'); x.dtype, x.strides")
row("full", "full(N, 7, dt)", "full((2, N), v)", "full(3, 2.5)", "full(3, [1, 2])")
row("zeros_like", "zeros_like(m)", "zeros_like(m, 'int8', shape=(2, 3))", "zeros_like(s)")
row("ones_like", "ones_like(m)", "ones_like(t, order='C')")
row("empty_like", "empty_like(m).shape", "empty_like(m, dtype=float).dtype")
row(
    "full_like", "full_like(m, 3)", "full_like(m, row)", "full_like(m, fill_value=2.5, dtype=float)"
)
row("eye", "eye(side, dtype=dt)", "eye(3, 5, -1, dt)", "eye(N=3, M=2, k=1)", "eye(2, k=2**70)")
row("identity", "identity(side, dt)", "identity(3)")
row(
    "arange",
    "arange(N, dtype=dt)",
    "arange(2, 40, 3, dt)",
    "arange(1, 0, -0.25)",
    "arange(stop=4)",
    "arange(start=1, stop=4)",
    dtypes=REALS,
)
row(
    "linspace",
    "linspace(0, 1, N, dtype=dt)",
    "linspace(row, 20, 4, axis=1)",
    "linspace(start=1, stop=2, num=4, endpoint=False, retstep=True)",
    "linspace(0, 1, -1)",
    dtypes=INEXACT,
    ulps=2,
)
row(
    "logspace",
    "logspace(0, 2, N, dtype=dt)",
    "logspace(row / 4, 1, 3, False, base=2.0, axis=-1)",
    "logspace(0, 1, 4, base=[2, 3], axis=1)",
    dtypes=INEXACT,
    ulps=8,
)
row(
    "geomspace",
    "geomspace(1, 1000, N, dtype=dt)",
    "geomspace(pos, 20, 4, axis=1)",
    "geomspace(-1, -8, 4, False)",
    "geomspace(1j, -4, 3)",
    "geomspace(0, 1)",
    "geomspace(2, 3, 1)",
    dtypes=INEXACT,
    ulps=16,
)
row(
    "meshgrid",
    "meshgrid(row, col)",
    "meshgrid(row, col, [1, 2], indexing='ij')",
    "meshgrid(row, m, sparse=True)",
    "meshgrid(row, col, copy=False)",
    "meshgrid(row)",
    "meshgrid(row, 2)",
    "meshgrid()",
    "meshgrid(v, indexing='yx')",
)
row(
    "mgrid",
    "mgrid[0:side, 0:side]",
    "mgrid[0:1:5j, 2:4]",
    "mgrid[1:7:2]",
    "mgrid[-1:1:3j]",
    "mgrid[0:1:0.25, :2, 0:1:1j]",
    dtypes=ONE,
)
row("ogrid", "ogrid[0:N, 0:N]", "ogrid[0:1:5j, 2:4]", "ogrid[:3]", dtypes=ONE)
row(
    "indices",
    "indices((side, side), dt)",
    "indices((2, 3, 1), sparse=True)",
    "indices(())",
    "indices((-1,))",
    dtypes=NUMBERS,
)
row(
    "fromfunction",
    "fromfunction(lambda i, j: i + j, (side, side), dtype=dt)",
    "fromfunction(lambda i, j, k: i * k, (2, 3), k=3)",
    dtypes=NUMBERS,
)
row("diag", "diag(col)", "diag(row, 2)", "diag(row, k=-1)", "diag(m)", "diag(m, -2)", "diag(t)")
row(
    "diagflat", "diagflat(col)", "diagflat(m, 1)", "diagflat(col, uint8(2))", "diagflat([1, 2], -2)"
)
row("tri", "tri(side, dtype=dt)", "tri(3, 5, -1)", "tri(4, k=2, dtype=dt)")
row("tril", "tril(m)", "tril(t, -1)", "tril(row)")
row("triu", "triu(m)", "triu(t, k=2)")
row(
    "vander",
    "vander(v, 4)",
    "vander(col)",
    "vander(v, 3, increasing=True)",
    "vander(v, 1)",
    "vander(v, 0)",
    "vander(m)",
    ulps=4,
)

row(
    "array",
    "array(m)",
    "array([v, w])",
    "array([s, s[()], 1])",
    "array(v, ndmin=3)",
    "array([[1, 2], [3.5, 4]], dt)",
    "array([[1], [2, 3]])",
    "array(m, copy=None)",
)
row(
    "asarray",
    "asarray(m, 'complex128')",
    "asarray(m)",
    "asarray(range(3), dtype=dt)",
    "asarray(m, order='F')",
)
row("ascontiguousarray", "ascontiguousarray(m.T)", "ascontiguousarray(m)", "ascontiguousarray(s)")
row("asfortranarray", "asfortranarray(m)", "asfortranarray(m.T, dt)")
row("asarray_chkfinite", "asarray_chkfinite(v)", "asarray_chkfinite(special)")
row(
    "require",
    "require(m, requirements='F')",
    "require(m, 'complex128', ['C', 'W'])",
    "require(m, None, 'A')",
    "require(m, requirements='CF')",
    "require(broadcast_to(s, 3), requirements=['WRITEABLE'])",
)
row("copy ndarray.copy", "copy(m)", "m.copy('F')", "copy(t.T, order='C')")
row(
    "astype ndarray.astype",
    "m.astype('complex64')",
    "astype(m, bool)",
    "m.astype(dtype=dt, copy=False)",
    "m.astype('uint8', casting='safe')",
)
row("asnumpy", "asnumpy(m).shape", "asnumpy(m).tolist()", reference={"asnumpy": lambda x: x.copy()})
row(
    "frombuffer",
    "frombuffer(v.tobytes(), dt)",
    "frombuffer(bytes(range(32)), 'int16', 3, 4)",
    "frombuffer(b'abc')",
)
row(
    "fromiter",
    "fromiter(range(9), dt, count=5)",
    "fromiter(v, dt)",
    "fromiter([1], dt, 2)",
    timed=False,
)
row(
    "fromstring",
    "fromstring('1, 0, 1', dt, sep=',')",
    "fromstring('1 2 3', count=2, sep=' ')",
    dtypes=REALS,
    timed=False,
)
