"""Factorisations on the host, by NumPy's LAPACK. Threads share a stack of small matrices.

The operands of a function are stacks of matrices with one dtype, queue and shape of the stack.
"""

import ctypes
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy

from .. import _core
from .._base import standing_in
from .._base.typing import HostArray
from .._core import ndarray
from .._interop.host_libraries import (
    common_place,
    copied_to,
    map_in_threads,
    quietly,
    seen_by_numpy,
    split,
)
from .._numpy.joining import concat
from .._numpy.type_rules import promote_types

_WIDEST_CONDENSED = 32  # columns, of which a block then has several times as many rows
_LEAST_UNSCALED = 2.0**-970  # LAPACK's lstsq scales up a matrix that is smaller throughout
_LARGEST_FOR_ONE_THREAD = 96  # BLAS has threads of its own for larger matrices
_WORK_PER_CALL = 1000  # what LAPACK's set-up costs, in multiplications


def _as_tuple(results: Any) -> tuple[HostArray, ...]:
    return results if isinstance(results, tuple) else (results,)


def _parts_for_threads(matrices: HostArray) -> list[tuple[slice, ...]]:
    *stack, rows, columns = matrices.shape
    is_small = 0 < rows * columns <= _LARGEST_FOR_ONE_THREAD**2
    count = matrices.size // (rows * columns) if is_small else 0
    work = count * (rows * columns * min(rows, columns) + _WORK_PER_CALL)
    return split(stack, range(len(stack)), work)


def _run(name: str, function: Callable[..., Any], *operands: ndarray) -> list[ndarray]:
    """The results of NumPy's function, beside the operands."""
    where = common_place(name, *operands)
    hosts = [seen_by_numpy(name, x) for x in operands]
    parts = _parts_for_threads(hosts[0]) if hosts[0].ndim > 2 else [()]
    if len(parts) == 1:
        return [copied_to(where, result) for result in _as_tuple(quietly(function, *hosts))]

    stack = hosts[0].shape[:-2]
    pieces = map_in_threads(lambda part: _as_tuple(function(*(x[part] for x in hosts))), parts)
    joined = []
    for results in zip(*pieces, strict=True):
        shape = (*stack, *results[0].shape[len(stack) :])
        whole = _core.create(shape, None, results[0].dtype, "C", where)
        for part, result in zip(parts, results, strict=True):
            whole[part] = copied_to(where, result)
        joined.append(whole)
    return joined


def cholesky(a: ndarray) -> ndarray:
    return _run("linalg.cholesky", numpy.linalg.cholesky, a)[0]


def qr(a: ndarray, mode: str) -> list[ndarray]:
    function: Callable[..., Any] = numpy.linalg.qr
    return _run("linalg.qr", partial(function, mode=mode), a)


def svd(a: ndarray, is_full: bool) -> list[ndarray]:
    return _run("linalg.svd", partial(numpy.linalg.svd, full_matrices=is_full), a)


def svdvals(a: ndarray) -> ndarray:
    return _run("linalg.svdvals", numpy.linalg.svdvals, a)[0]


def eigh(a: ndarray, triangle: Any, with_vectors: bool) -> list[ndarray]:
    function = numpy.linalg.eigh if with_vectors else numpy.linalg.eigvalsh
    return _run(f"linalg.{function.__name__}", lambda host: function(host, triangle), a)


def eig(a: ndarray, with_vectors: bool) -> list[ndarray]:
    def compute(host: HostArray) -> tuple[HostArray, ...]:
        results = numpy.linalg.eig(host) if with_vectors else [numpy.linalg.eigvals(host)]
        dtype = None if standing_in.is_on else numpy.result_type(host, 1j)  # real before NumPy 2.5
        return tuple(numpy.asarray(x, dtype) for x in results)

    return _run("linalg.eig" if with_vectors else "linalg.eigvals", compute, a)


def det(a: ndarray) -> ndarray:
    return _run("linalg.det", numpy.linalg.det, a)[0]


def slogdet(a: ndarray) -> list[ndarray]:
    return _run("linalg.slogdet", numpy.linalg.slogdet, a)


def solve(a: ndarray, b: ndarray) -> ndarray:
    return _run("linalg.solve", numpy.linalg.solve, a, b)[0]


def inv(a: ndarray) -> ndarray:
    return _run("linalg.inv", numpy.linalg.inv, a)[0]


def _condensed(system: ndarray) -> ndarray:
    """Fewer rows with the same least squares: each block of them becomes its QR's triangle."""
    width = system.shape[1]
    height = _LARGEST_FOR_ONE_THREAD**2 // width
    whole = len(system) // height * height
    (triangles,) = qr(system[:whole].reshape(-1, height, width), "r")
    return concat([triangles.reshape(-1, width), system[whole:]])


def _stayed_in_range(system: ndarray) -> bool:
    """Whether every column is finite, and none is so small that it may have lost digits."""
    peaks = abs(seen_by_numpy("linalg.lstsq", system)).max(axis=0)
    return all(peak == 0 or _LEAST_UNSCALED <= peak < numpy.inf for peak in peaks)


def lstsq(a: ndarray, b: ndarray, rcond: float) -> list[ndarray]:
    fit = partial(_run, "linalg.lstsq", partial(numpy.linalg.lstsq, rcond=rcond))
    unknowns, width = a.shape[1], a.shape[1] + b.shape[1]
    is_tall = width <= _WIDEST_CONDENSED and len(a) * width > 2 * _LARGEST_FOR_ONE_THREAD**2
    if not is_tall or a.device.backend != "native":
        return fit(a, b)
    # NumPy solves in double precision too.
    system = _condensed(concat([a, b], axis=1, dtype=promote_types(a.dtype, "float64")))
    if not quietly(_stayed_in_range, system):
        return fit(a, b)  # which scales huge and tiny values, and keeps a NaN to its own column
    x, residuals, rank, values = fit(system[:, :unknowns], system[:, unknowns:])
    real = a.real.dtype
    return [x.astype(a.dtype), residuals.astype(real), rank, values.astype(real)]


@cache
def _routine(name: str, dtype: numpy.dtype[Any]) -> tuple[Any, Any]:
    """A routine that NumPy links to but does not wrap, and the type of its integers."""
    library = ctypes.CDLL(import_module("numpy.linalg._umath_linalg").__file__)
    name = "sdcz"["fdFD".index(dtype.char)] + name
    for symbol in (f"scipy_{name}_64_", f"{name}_64_", f"scipy_{name}_", f"{name}_"):
        if hasattr(library, symbol):
            return library[symbol], numpy.int64 if "_64_" in symbol else numpy.int32
    raise RuntimeError(f"this NumPy was built without a LAPACK that has {name}")


def _pointers(integer: Any, *arguments: HostArray | int) -> list[ctypes.c_void_p]:
    """Fortran takes everything by address. Each of these keeps what it points to alive."""
    arrays = [numpy.array(x, integer) if isinstance(x, int) else x for x in arguments]
    return [x.ctypes.data_as(ctypes.c_void_p) for x in arrays]


def _by_columns(stack: HostArray) -> HostArray:
    return numpy.array(stack.mT, order="C").mT


def _getrf(a: HostArray) -> tuple[HostArray, HostArray]:
    routine, integer = _routine("getrf", a.dtype)
    *stack, m, n = a.shape
    factors, pivots = _by_columns(a), numpy.empty((*stack, min(m, n)), integer)
    for i in numpy.ndindex(*stack) if a.size else ():
        routine(*_pointers(integer, m, n, factors[i], m, pivots[i], 0))
    return factors, (pivots - 1).astype(numpy.int32)


def _getrs(factors: HostArray, pivots: HostArray, b: HostArray, transpose: int) -> HostArray:
    routine, integer = _routine("getrs", b.dtype)
    *stack, n, count = b.shape
    factors = factors if factors.mT.flags.c_contiguous else _by_columns(factors)
    pivots, x = numpy.ascontiguousarray(pivots + 1, integer), _by_columns(b)
    letter = ctypes.c_char_p(b"NTC"[transpose : transpose + 1])
    for i in numpy.ndindex(*stack) if b.size else ():
        arguments = _pointers(integer, n, count, factors[i], n, pivots[i], x[i], n, 0)
        routine(letter, *arguments, ctypes.c_size_t(1))  # the length of `letter`
    return x


def lu_factor(a: ndarray) -> list[ndarray]:
    """L and U in one matrix, and the row, from 0, that each row was swapped with."""
    return _run("scipy.linalg.lu_factor", _getrf, a)


def lu_solve(factors: ndarray, pivots: ndarray, b: ndarray, transpose: int) -> ndarray:
    """Solve with A, its transpose or its adjoint, for 0, 1 or 2. The pivots are in range."""
    function = partial(_getrs, transpose=transpose)
    return _run("scipy.linalg.lu_solve", function, factors, pivots, b)[0]
