"""Diagonal, triangular and Vandermonde matrices, and the places of diagonals and triangles."""

import operator
from collections.abc import Callable
from typing import Unpack

from .. import _core
from .._base.placement import place
from .._base.public import shortcut
from .._base.typing import ArrayLike, DeviceLike, DTypeLike, Placement
from .._core import ndarray
from .._interop.conversion import (
    as_array,
    asarray,
    check_familiar,
)
from .composing import as_elements_of, as_target, beside
from .creation import ones
from .type_rules import result_type
from .ufuncs import multiply

__all__ = [
    "diag",
    "diag_indices",
    "diag_indices_from",
    "diagflat",
    "fill_diagonal",
    "mask_indices",
    "tri",
    "tril",
    "tril_indices",
    "tril_indices_from",
    "triu",
    "triu_indices",
    "triu_indices_from",
    "vander",
]


@shortcut(_core.diag, "v", "k", False)
def diag(
    v: ArrayLike, k: int = 0, *, device: DeviceLike = None, **placement: Unpack[Placement]
) -> ndarray:
    """Diagonal `k` of a matrix; or, of a vector, the square matrix with it on that diagonal."""
    check_familiar(v, (device, None))
    return _core.diag(asarray(v, device=device, **placement), k, False)


@shortcut(_core.diag, "v", "k", True)
def diagflat(
    v: ArrayLike, k: int = 0, *, device: DeviceLike = None, **placement: Unpack[Placement]
) -> ndarray:
    """The square matrix with the flattened `v` on diagonal `k`, and zeros elsewhere."""
    check_familiar(v, (device, None))
    return _core.diag(asarray(v, device=device, **placement), k, True)


@shortcut(_core.triangle, "m", "k", False)
def tril(m: ArrayLike, k: int = 0) -> ndarray:
    """`m` with zeros above diagonal `k` of its last two axes."""
    return _core.triangle(as_array(m), k, False)


@shortcut(_core.triangle, "m", "k", True)
def triu(m: ArrayLike, k: int = 0) -> ndarray:
    """`m` with zeros below diagonal `k` of its last two axes."""
    return _core.triangle(as_array(m), k, True)


def tri(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """An N by M matrix of ones on and below diagonal `k`, and zeros above."""
    shape = max(N, 0), max(N if M is None else M, 0)
    return tril(ones(shape, dtype, device=device, **placement), k)


def vander(
    x: ArrayLike,
    N: int | None = None,
    increasing: bool = False,
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """A matrix whose columns are the first N powers of `x`, the highest first by default."""
    bases = asarray(x, device=device, **placement)
    if bases.ndim != 1:
        raise ValueError(f"vander: needs a vector, not {bases.ndim} axes")
    count = len(bases) if N is None else operator.index(N)
    dtype = result_type(bases, "int64")
    if count <= 1:
        return ones((len(bases), count), dtype, **beside(bases))
    factors = _core.broadcast_to(bases[:, None], (len(bases), count - 1))
    powers = _core.accumulate(multiply, factors, 1, True, dtype)
    return (powers if increasing else powers[:, ::-1]).copy()


@shortcut(_core.fill_diagonal, "a", "val")
def fill_diagonal(a: ndarray, val: ArrayLike, wrap: bool = False) -> None:
    """Write `val`, repeated as needed, to a[i, i, ...].

    With `wrap`, the diagonal of a tall matrix starts again, one row after each time that it ends.
    """
    target = as_target(a, "fill_diagonal")
    if wrap and target.ndim == 2:
        target.flat[:: target.shape[1] + 1] = val
    else:
        _core.fill_diagonal(target, as_elements_of(val, target))


def _check_is_cube(x: ndarray, routine: str) -> None:
    if x.ndim < 2 or len(set(x.shape)) > 1:
        raise ValueError(f"{routine}: needs two or more axes of one extent, not shape {x.shape}")


def diag_indices(
    n: int, ndim: int = 2, *, device: DeviceLike = None, **placement: Unpack[Placement]
) -> tuple[ndarray, ...]:
    """The key of the main diagonal of an array with `ndim` axes of extent `n`."""
    return (_core.arange(0, n, 1, None, place(device, **placement)),) * ndim


def diag_indices_from(arr: ArrayLike) -> tuple[ndarray, ...]:
    """The key of the main diagonal of `arr`, whose axes must have one extent."""
    x = as_array(arr)
    _check_is_cube(x, "diag_indices_from")
    return diag_indices(len(x), x.ndim, **beside(x))


def mask_indices(
    n: int,
    mask_func: Callable[[ndarray, int], ndarray],
    k: int = 0,
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> tuple[ndarray, ...]:
    """The key of the elements of an n by n matrix that a function such as `triu` keeps."""
    return mask_func(ones((n, n), int, device=device, **placement), k).nonzero()


def tril_indices(
    n: int,
    k: int = 0,
    m: int | None = None,
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> tuple[ndarray, ...]:
    """The key of the elements on and below diagonal `k` of an n by m matrix."""
    return tri(n, m, k, bool, device=device, **placement).nonzero()


def triu_indices(
    n: int,
    k: int = 0,
    m: int | None = None,
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> tuple[ndarray, ...]:
    """The key of the elements on and above diagonal `k` of an n by m matrix."""
    return (~tri(n, m, operator.index(k) - 1, bool, device=device, **placement)).nonzero()


def _as_matrix(arr: ArrayLike, routine: str) -> ndarray:
    x = as_array(arr)
    if x.ndim != 2:
        raise ValueError(f"{routine}: needs a matrix, not {x.ndim} axes")
    return x


def tril_indices_from(arr: ArrayLike, k: int = 0) -> tuple[ndarray, ...]:
    """`tril_indices` for the shape of a matrix."""
    x = _as_matrix(arr, "tril_indices_from")
    return tril_indices(x.shape[0], k, x.shape[1], **beside(x))


def triu_indices_from(arr: ArrayLike, k: int = 0) -> tuple[ndarray, ...]:
    """`triu_indices` for the shape of a matrix."""
    x = _as_matrix(arr, "triu_indices_from")
    return triu_indices(x.shape[0], k, x.shape[1], **beside(x))
