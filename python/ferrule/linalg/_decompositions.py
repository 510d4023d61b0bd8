"""Matrices as products of simpler ones. Each function takes a matrix or a stack of them."""

from typing import Any, Literal, NamedTuple

from .. import _core
from .._base.typing import ArrayLike
from .._core import ndarray
from .._numpy.indexing import take_along_axis, where
from .._numpy.manipulation import flip
from .._numpy.sorting import argsort, sort
from ._library import COMPLETE, LOWER, NO_BASIS, REDUCED, UPPER, call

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


def adjoint(a: ndarray) -> ndarray:
    return a.mT.conj() if a.dtype.kind == "c" else a.mT


def cholesky(a: ArrayLike, /, *, upper: bool = False) -> ndarray:
    """The lower triangular L with L @ Lᴴ = a, or with `upper` Lᴴ. Only that triangle is read."""
    return call(_core.cholesky, (a,), UPPER if upper else LOWER)


def qr(a: ArrayLike, mode: Literal["reduced", "complete", "r", "raw"] = "reduced") -> Any:
    """Q with orthonormal columns and upper triangular R, whose product is `a`.

    "complete" makes Q square, "r" gives R alone, and "raw" gives LAPACK's reflectors and scales.
    """
    if mode in ("reduced", "complete"):
        return QRResult(*call(_core.qr, (a,), REDUCED if mode == "reduced" else COMPLETE))
    if mode == "r":
        return call(_core.qr, (a,), NO_BASIS)[0]
    if mode == "raw":
        return call(_core.householder_qr, (a,))
    raise ValueError(f"qr: the mode is 'reduced', 'complete', 'r' or 'raw', not {mode!r}")


def svd(
    a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """U, S and Vh with (U * S) @ Vh = a, S falling; or S alone. `hermitian` goes through `eigh`."""
    if hermitian:
        return _hermitian_svd(a) if compute_uv else flip(sort(abs(eigvalsh(a))), -1)
    if not compute_uv:
        return svdvals(a)
    return SVDResult(*call(_core.svd, (a,), COMPLETE if full_matrices else REDUCED))


def _hermitian_svd(a: ArrayLike) -> SVDResult:
    values, vectors = eigh(a)
    order = flip(argsort(abs(values)), -1)
    values = take_along_axis(values, order, -1)
    u = take_along_axis(vectors, order[..., None, :], -1)
    return SVDResult(u, abs(values), adjoint(where(values[..., None, :] < 0, -u, u)))


def svdvals(x: ArrayLike, /) -> ndarray:
    """The singular values, falling."""
    return call(_core.svdvals, (x,))


def eig(a: ArrayLike) -> EigResult:
    """The eigenvalues, in no order, and their vectors as columns of length 1. Both are complex."""
    return EigResult(*call(_core.eig, (a,)))


def eigvals(a: ArrayLike) -> ndarray:
    """The eigenvalues, complex and in no order."""
    return call(_core.eigvals, (a,))


def _triangle(name: str, letter: str) -> int:
    if letter not in ("L", "U", "l", "u"):
        raise ValueError(f"{name}: UPLO is 'L' or 'U', not {letter!r}")
    return LOWER if letter in "Ll" else UPPER


def eigh(a: ArrayLike, UPLO: str = "L") -> EighResult:
    """The rising eigenvalues of a Hermitian matrix, given by one triangle, and their vectors."""
    return EighResult(*call(_core.eigh, (a,), _triangle("eigh", UPLO)))


def eigvalsh(a: ArrayLike, UPLO: str = "L") -> ndarray:
    """The rising eigenvalues of a Hermitian matrix, given by its lower or upper triangle."""
    return call(_core.eigvalsh, (a,), _triangle("eigvalsh", UPLO))


def det(a: ArrayLike) -> ndarray:
    """The determinant."""
    return call(_core.det, (a,))


def slogdet(a: ArrayLike) -> SlogdetResult:
    """The determinant as a sign and the logarithm of its size, which cannot overflow."""
    return SlogdetResult(*call(_core.slogdet, (a,)))
