"""Products of vectors, matrices and tensors."""

import operator
from typing import Any

from .. import _core
from .._base.public import shortcut
from .._base.typing import ArrayLike, DTypeLike, Shape
from .._core import ndarray
from .._interop.conversion import as_array, as_arrays, deliver
from .composing import is_single
from .type_rules import astype

__all__ = [
    "cross",
    "dot",
    "inner",
    "kron",
    "matmul",
    "matvec",
    "outer",
    "tensordot",
    "trace",
    "vdot",
    "vecdot",
    "vecmat",
]


@shortcut(_core.matmul, "x1", "x2")
def matmul(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    out: ndarray | None = None,
    *,
    dtype: DTypeLike = None,
) -> ndarray:
    """The matrix product `x1 @ x2`, over the last two axes; the others broadcast."""
    a, b = as_arrays(x1, x2)
    if dtype is not None:
        a, b = (astype(x, dtype, casting="same_kind", copy=False) for x in (a, b))
    return deliver(a @ b, out)


@shortcut(_core.dot, "a", "b")
def dot(a: ArrayLike, b: ArrayLike, out: ndarray | None = None) -> ndarray:
    """The sum of products over the last axis of `a` and the last but one, or only, of `b`."""
    return deliver(_core.dot(*as_arrays(a, b)), out, "no")


def outer(a: ArrayLike, b: ArrayLike, out: ndarray | None = None) -> ndarray:
    """Each element of `a` times each of `b`, as a matrix."""
    a, b = as_arrays(a, b)
    return deliver(_core.reshape(a, (-1, 1), "C", None) * _core.reshape(b, -1, "C", None), out)


@shortcut(_core.vecdot, "x1", "x2", "axis")
def vecdot(
    x1: ArrayLike, x2: ArrayLike, /, out: ndarray | None = None, *, axis: int = -1
) -> ndarray:
    """The sum of conj(x1) * x2 along an axis; the others broadcast."""
    a, b = as_arrays(x1, x2)
    return deliver(_core.vecdot(a, b, axis), out)


def tensordot(a: ArrayLike, b: ArrayLike, axes: int | tuple[Shape, Shape] = 2) -> ndarray:
    """Sum products over pairs of axes: those listed, or the last n of `a` and first of `b`."""
    a, b = as_arrays(a, b)
    pair: Any = axes
    if is_single(axes):
        if (count := operator.index(pair)) < 0:
            raise ValueError(f"tensordot: the number of axes cannot be {count}")
        pair = range(-count, 0), range(count)
    axes_of_a, axes_of_b = pair
    return _core.tensordot(a, b, axes_of_a, axes_of_b)


def vdot(a: ArrayLike, b: ArrayLike, /) -> ndarray:
    """The sum of conj(a) * b over all elements, in C order."""
    x, y = as_arrays(a, b)
    if x.ndim != 1 or y.ndim != 1:
        x, y = x.reshape(-1), y.reshape(-1)
    return _core.vecdot(x, y, -1)


def inner(a: ArrayLike, b: ArrayLike, /) -> ndarray:
    """The sum of products over the last axes, for each row of `a` with each row of `b`."""
    x, y = as_arrays(a, b)
    return _core.dot(x, y) if x.ndim == 0 or y.ndim <= 1 else _core.tensordot(x, y, -1, -1)


def _check_ranks(name: str, matrices: ndarray, vectors: ndarray) -> None:
    if matrices.ndim < 2 or vectors.ndim < 1:
        raise ValueError(
            f"{name}: needs matrices and vectors, not shapes {matrices.shape} and {vectors.shape}"
        )


def matvec(
    x1: ArrayLike, x2: ArrayLike, /, out: ndarray | None = None, *, dtype: DTypeLike = None
) -> ndarray:
    """Each matrix of `x1` times a vector of `x2`. The stacks broadcast."""
    matrices, vectors = as_arrays(x1, x2)
    _check_ranks("matvec", matrices, vectors)
    if vectors.ndim == 1:
        return matmul(matrices, vectors, out, dtype=dtype)
    return deliver(matmul(matrices, vectors[..., None], dtype=dtype)[..., 0], out)


def vecmat(
    x1: ArrayLike, x2: ArrayLike, /, out: ndarray | None = None, *, dtype: DTypeLike = None
) -> ndarray:
    """The conjugate of each vector of `x1` times a matrix of `x2`. The stacks broadcast."""
    vectors, matrices = as_arrays(x1, x2)
    _check_ranks("vecmat", matrices, vectors)
    if vectors.ndim == 1:
        return matmul(vectors.conj(), matrices, out, dtype=dtype)
    return deliver(matmul(vectors.conj()[..., None, :], matrices, dtype=dtype)[..., 0, :], out)


def kron(a: ArrayLike, b: ArrayLike) -> ndarray:
    """The Kronecker product: blocks of `b`, each times an element of `a`."""
    x, y = as_arrays(a, b)
    if x.ndim == 0 or y.ndim == 0:
        return x * y
    rank = max(x.ndim, y.ndim)
    x, y = (z[(None,) * (rank - z.ndim)] for z in (x, y))
    blocks = x[(slice(None), None) * rank] * y[(None, slice(None)) * rank]
    return blocks.reshape([m * n for m, n in zip(x.shape, y.shape, strict=True)])


def trace(
    a: ArrayLike,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
) -> ndarray:
    """The sum of a diagonal, which counts up from the main one, of two axes."""
    return as_array(a).diagonal(offset, axis1, axis2).sum(-1, dtype, out)


def cross(
    a: ArrayLike,
    b: ArrayLike,
    axisa: int = -1,
    axisb: int = -1,
    axisc: int = -1,
    axis: int | None = None,
) -> ndarray:
    """The cross product of the vectors along an axis. A vector of two has 0 as its third element.

    If both have two, the result is its third element alone.
    """
    if axis is not None:
        axisa = axisb = axisc = axis
    x, y = as_arrays(a, b)
    if x.ndim == 0 or y.ndim == 0:
        raise ValueError("cross: an operand is 0-d")
    u, v = _core.moveaxis(x, axisa, -1), _core.moveaxis(y, axisb, -1)
    if not {u.shape[-1], v.shape[-1]} <= {2, 3}:
        raise ValueError(f"cross: needs 2 or 3 elements, but got {u.shape[-1]} and {v.shape[-1]}")

    def area(i: int, j: int) -> ndarray:
        if max(i, j) >= u.shape[-1]:
            return u[..., i] * v[..., j] if i < j else -(u[..., j] * v[..., i])
        if max(i, j) >= v.shape[-1]:
            return u[..., i] * v[..., j] if i > j else -(u[..., j] * v[..., i])
        return u[..., i] * v[..., j] - u[..., j] * v[..., i]

    if u.shape[-1] == v.shape[-1] == 2:
        return area(0, 1)
    return _core.moveaxis(_core.stack([area(1, 2), area(2, 0), area(0, 1)], -1), -1, axisc)
