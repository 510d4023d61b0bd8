"""Matrices as products of simpler ones. Each function takes a matrix or a stack of them."""

from typing import Any, Literal, NamedTuple

from .._base import standing_in
from .._base.typing import ArrayLike
from .._core import ndarray
from .._numpy.indexing import take_along_axis, where
from .._numpy.manipulation import flip
from .._numpy.sorting import argsort, sort
from . import _lapack
from ._operands import adjoint, engine_for, matrices, square_matrices

__all__ = [
    "cholesky",
    "det",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "qr",
    "slogdet",
    "svd",
    "svdvals",
]


class EigResult(NamedTuple):
    eigenvalues: ndarray
    eigenvectors: ndarray


class EighResult(NamedTuple):
    eigenvalues: ndarray
    eigenvectors: ndarray


class QRResult(NamedTuple):
    Q: ndarray
    R: ndarray


class SlogdetResult(NamedTuple):
    sign: ndarray
    logabsdet: ndarray


class SVDResult(NamedTuple):
    U: ndarray
    S: ndarray
    Vh: ndarray


def cholesky(a: ArrayLike, /, *, upper: bool = False) -> ndarray:
    """The lower triangular L with L @ Lᴴ = a, or with `upper` Lᴴ. Only that triangle is read."""
    x = square_matrices("cholesky", a)
    factor: ndarray = engine_for(x).cholesky(x.mT if upper else x)
    return factor.mT if upper else factor


def qr(a: ArrayLike, mode: Literal["reduced", "complete", "r", "raw"] = "reduced") -> Any:
    """Q with orthonormal columns and upper triangular R, whose product is `a`.

    "complete" makes Q square, "r" gives R alone, and "raw" gives LAPACK's reflectors and scales.
    """
    if mode not in ("reduced", "complete", "r", "raw"):
        raise ValueError(f"qr: the mode is 'reduced', 'complete', 'r' or 'raw', not {mode!r}")
    x = matrices("qr", a)
    results = engine_for(x).qr(x, mode)
    if mode == "r":
        return results[0]
    return tuple(results) if mode == "raw" else QRResult(*results)


def svd(
    a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """U, S and Vh with (U * S) @ Vh = a, S falling; or S alone. `hermitian` goes through `eigh`."""
    if hermitian:
        return _hermitian_svd(a) if compute_uv else flip(sort(abs(eigvalsh(a))), -1)
    if not compute_uv:
        return svdvals(a)
    x = matrices("svd", a)
    return SVDResult(*engine_for(x).svd(x, bool(full_matrices)))


def _hermitian_svd(a: ArrayLike) -> SVDResult:
    values, vectors = eigh(a)
    order = flip(argsort(abs(values)), -1)
    values = take_along_axis(values, order, -1)
    u = take_along_axis(vectors, order[..., None, :], -1)
    return SVDResult(u, abs(values), adjoint(where(values[..., None, :] < 0, -u, u)))


def svdvals(x: ArrayLike, /) -> ndarray:
    """The singular values, falling."""
    a = matrices("svdvals", x)
    values: ndarray = engine_for(a).svdvals(a)
    return values


def _eig(x: ndarray, with_vectors: bool) -> list[ndarray]:
    """Only NumPy knows whether a program written for it expects real results."""
    engine = _lapack if standing_in.is_on else engine_for(x)
    return engine.eig(x, with_vectors)  # type: ignore[no-any-return]


def eig(a: ArrayLike) -> EigResult:
    """The eigenvalues, in no order, and their vectors as columns of length 1. Both are complex."""
    x = square_matrices("eig", a)
    return EigResult(*_eig(x, True))


def eigvals(a: ArrayLike) -> ndarray:
    """The eigenvalues, complex and in no order."""
    x = square_matrices("eigvals", a)
    return _eig(x, False)[0]


def _eigh(name: str, a: ArrayLike, triangle: str, with_vectors: bool) -> list[ndarray]:
    if triangle.upper() not in ("L", "U"):
        raise ValueError(f"{name}: UPLO is 'L' or 'U', not {triangle!r}")
    x = square_matrices(name, a)
    results: list[ndarray] = engine_for(x).eigh(x, triangle.upper(), with_vectors)
    return results


def eigh(a: ArrayLike, UPLO: str = "L") -> EighResult:
    """The rising eigenvalues of a Hermitian matrix, given by one triangle, and their vectors."""
    return EighResult(*_eigh("eigh", a, UPLO, True))


def eigvalsh(a: ArrayLike, UPLO: str = "L") -> ndarray:
    """The rising eigenvalues of a Hermitian matrix, given by its lower or upper triangle."""
    return _eigh("eigvalsh", a, UPLO, False)[0]


def det(a: ArrayLike) -> ndarray:
    """The determinant."""
    x = square_matrices("det", a)
    determinant: ndarray = engine_for(x).det(x)
    return determinant


def slogdet(a: ArrayLike) -> SlogdetResult:
    """The determinant as a sign and the logarithm of its size, which cannot overflow."""
    x = square_matrices("slogdet", a)
    return SlogdetResult(*engine_for(x).slogdet(x))
