"""Sizes of vectors and matrices. Those that need no singular values fuse."""

import math
from operator import index
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple
from numpy.linalg import LinAlgError

from .. import _core
from .._base.errstate import untrapped
from .._base.public import shortcut
from .._base.typing import ArrayLike
from .._core import ndarray
from .._interop.conversion import as_array
from .._numpy.creation import eye
from .._numpy.indexing import where
from .._numpy.manipulation import expand_dims, moveaxis
from .._numpy.reductions import count_nonzero
from .._numpy.ufuncs import isfinite, isnan
from ._decompositions import slogdet, svd, svdvals
from ._equations import inv, per_matrix, rounding_of

__all__ = ["cond", "matrix_norm", "matrix_rank", "norm", "vector_norm"]

_FROBENIUS = (None, "fro", "f")


def _floating(a: ndarray) -> ndarray:
    return a if a.dtype.kind in "fc" else a.astype(a.device.default_float)


def _vector_norm(x: ndarray, order: Any, axes: Any, keepdims: bool) -> ndarray:
    if isinstance(order, str):
        raise ValueError(f"there is no norm {order!r} of vectors")
    return _core.vector_norm(x, 2.0 if order is None else order, axes, keepdims)


def _matrix_norm(x: ndarray, order: Any) -> ndarray:
    """Over the last two axes. Each is a norm of a vector: of singular values, or of sums."""
    if order in _FROBENIUS:
        return _core.vector_norm(x, 2.0, (-2, -1), False)
    if order == "nuc":
        return svdvals(x).sum(-1)
    if order in (2, -2):
        sizes = svdvals(x)
    elif order in (1, -1, math.inf, -math.inf):
        sizes = abs(_floating(x)).sum(-2 if abs(order) == 1 else -1)
    else:
        raise ValueError(f"there is no norm {order!r} of matrices")
    return sizes.max(-1, initial=0) if order > 0 else sizes.min(-1)


@shortcut(_core.vector_norm, "x", 2.0, None, "keepdims")
def norm(x: ArrayLike, ord: Any = None, axis: Any = None, keepdims: bool = False) -> ndarray:
    """`vector_norm` over one axis or `matrix_norm` over two. By default, the length of all of x."""
    a = as_array(x)
    if axis is None and ord is None:
        return _core.vector_norm(a, 2.0, None, keepdims)
    axes = range(a.ndim) if axis is None else axis if isinstance(axis, tuple) else (index(axis),)
    if len(axes) == 1:
        return _vector_norm(a, ord, axes[0], keepdims)
    if len(axes) != 2:
        raise ValueError(f"norm: takes one axis or two, not {len(axes)}")
    axes = normalize_axis_tuple(tuple(axes), a.ndim)
    sizes = _matrix_norm(moveaxis(a, axes, (-2, -1)), ord)
    return expand_dims(sizes, axes) if keepdims else sizes


@shortcut(_core.vector_norm, "x", "ord", "axis", "keepdims")
def vector_norm(
    x: ArrayLike, /, *, axis: Any = None, keepdims: bool = False, ord: float = 2
) -> ndarray:
    """sum(|x| ** ord) ** (1 / ord) over the axes. ±inf gives an extreme; 0 counts the non-zeros."""
    return _vector_norm(as_array(x), ord, axis, keepdims)


@shortcut(_core.vector_norm, "x", 2.0, (-2, -1), "keepdims")
def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: Any = "fro") -> ndarray:
    """A norm over the last two axes: "fro", "nuc", or the largest singular value (2), sum of a
    column (1) or sum of a row (inf). A negative order gives the smallest instead."""
    return norm(x, ord, (-2, -1), keepdims)


def _replaced_where(is_bad: ndarray, a: ndarray) -> ndarray:
    """The stack with the identity in place of each bad matrix."""
    identity = eye(a.shape[-2], a.shape[-1], dtype=a.dtype, queue=a.queue, usm_type=a.usm_type)
    return where(is_bad[..., None, None], identity, a)


def _condition(a: ndarray, p: Any) -> ndarray:
    if p in (None, 2, -2):
        s = svdvals(a)
        return s[..., -1] / s[..., 0] if p == -2 else s[..., 0] / s[..., -1]
    return _matrix_norm(a, p) * _matrix_norm(inv(a), p)


@untrapped
def cond(x: ArrayLike, p: Any = None) -> ndarray:
    """The norm of a matrix times that of its inverse: infinite if there is none."""
    a = as_array(x)
    if a.ndim < 2 or 0 in a.shape[-2:]:
        raise LinAlgError(f"cond: needs matrices that are not empty, but got shape {a.shape}")
    try:
        ratio = _condition(a, p)
    except LinAlgError:
        is_bad = ~isfinite(a).all((-2, -1)) if p in (None, 2, -2) else slogdet(a).sign == 0
        ratio = where(is_bad, math.nan, _condition(_replaced_where(is_bad, a), p))[()]
    if not isnan(ratio).any():
        return ratio
    return where(isnan(ratio) & ~isnan(a).any((-2, -1)), math.inf, ratio)[()]


def matrix_rank(
    A: ArrayLike, tol: ArrayLike = None, hermitian: bool = False, *, rtol: ArrayLike = None
) -> ndarray:
    """How many singular values exceed `tol`, or `rtol` times the largest, or else rounding."""
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank: give tol or rtol, not both")
    a = as_array(A)
    if a.ndim < 2:
        return a.any().astype("int64")
    s = svd(a, compute_uv=False, hermitian=hermitian)
    if tol is not None:
        return count_nonzero(s > per_matrix(tol, s), -1)
    share = rounding_of(a, s) if rtol is None else per_matrix(rtol, s)
    return count_nonzero(s > share * s[..., :1], -1)
