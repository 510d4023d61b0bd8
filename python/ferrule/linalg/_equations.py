"""Solving linear equations, and inverses."""

import math
from collections.abc import Sequence
from typing import Any

from numpy.linalg import LinAlgError

from .. import _core
from .._base.typing import ArrayLike
from .._core import ndarray
from .._interop.conversion import as_array, as_arrays
from .._numpy.indexing import where
from .._numpy.manipulation import moveaxis
from .._numpy.type_rules import finfo
from ._decompositions import adjoint, svd
from ._library import call

__all__ = ["inv", "lstsq", "pinv", "solve", "tensorinv", "tensorsolve"]

_OMITTED: Any = object()
_DEFAULT_RCOND = -1.0
_LEAST_RCOND = 2.0**-53  # what LAPACK takes a negative one for


def solve(a: ArrayLike, b: ArrayLike) -> ndarray:
    """The x with a @ x = b. Stacks broadcast; `b` is a vector only if it is 1-d."""
    return call(_core.solve, (a, b))


def inv(a: ArrayLike) -> ndarray:
    """The inverse of a matrix, or of each in a stack."""
    return call(_core.inv, (a,))


def lstsq(
    a: ArrayLike, b: ArrayLike, rcond: float | None = None
) -> tuple[ndarray, ndarray, ndarray, ndarray]:
    """The shortest x that minimises |a @ x - b|; the squared residuals; the rank; singular values.

    Singular values up to `rcond` times the largest count as 0. There are residuals only if the rank
    is full and there are more equations than unknowns.
    """
    cutoff = _DEFAULT_RCOND if rcond is None else _LEAST_RCOND if rcond < 0 else rcond
    return call(_core.lstsq, (a, b), cutoff)


def per_matrix(tolerance: ArrayLike, values: ndarray) -> Any:
    """A number, or one for each matrix, as an operand for the matrices' singular values."""
    return (
        tolerance if isinstance(tolerance, int | float) else as_array(tolerance, values)[..., None]
    )


def rounding_of(a: ndarray, values: ndarray) -> float:
    """The share of the largest singular value that rounding may have added to any."""
    return max(a.shape[-2:]) * float(finfo(values.dtype).eps)


def pinv(
    a: ArrayLike, rcond: ArrayLike = None, hermitian: bool = False, *, rtol: ArrayLike = _OMITTED
) -> ndarray:
    """The pseudo-inverse. Singular values up to `rcond`, or `rtol`, times the largest count as 0.

    That is 1e-15 by default; `rtol=None` makes it epsilon times the longer side.
    """
    if rcond is not None and rtol is not _OMITTED:
        raise ValueError("pinv: give rcond or rtol, not both")
    x = as_array(a)
    u, s, vh = svd(x, full_matrices=False, hermitian=hermitian)
    if rcond is None:
        rcond = 1e-15 if rtol is _OMITTED else rounding_of(x, s) if rtol is None else rtol
    inverted = 1 / where(s > per_matrix(rcond, s) * s[..., :1], s, math.inf)
    return adjoint(vh) @ (inverted[..., None] * adjoint(u))


def tensorsolve(a: ArrayLike, b: ArrayLike, axes: Sequence[int] | None = None) -> ndarray:
    """The x with tensordot(a, x, x.ndim) = b, once `axes` of `a` have moved to its end."""
    left, right = as_arrays(a, b)
    if axes is not None:
        left = moveaxis(left, axes, range(-len(axes), 0))
    shape = left.shape[right.ndim :]
    unknowns = math.prod(shape)
    if left.size != unknowns**2:
        raise LinAlgError(f"tensorsolve: shape {left.shape} is not square after axis {right.ndim}")
    return solve(left.reshape(unknowns, unknowns), right.ravel()).reshape(shape)


def tensorinv(a: ArrayLike, ind: int = 2) -> ndarray:
    """The inverse for `tensordot` over `ind` axes, with the first `ind` axes taken as the rows."""
    if ind < 1:
        raise ValueError(f"tensorinv: ind must be positive, not {ind}")
    x = as_array(a)
    rows, columns = x.shape[:ind], x.shape[ind:]
    return inv(x.reshape(math.prod(rows), math.prod(columns))).reshape(columns + rows)
