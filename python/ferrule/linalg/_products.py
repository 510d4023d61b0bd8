"""Chains and powers of matrices, and the array API's forms of the main namespace's products."""

from collections.abc import Sequence
from functools import lru_cache
from operator import index

from numpy.linalg import LinAlgError

from .._base.typing import ArrayLike, DTypeLike
from .._core import ndarray
from .._interop.conversion import as_array, as_arrays, deliver
from .._numpy import manipulation, products
from .._numpy.creation import empty_like, eye
from .._numpy.products import dot
from ._equations import inv

__all__ = ["cross", "diagonal", "matrix_power", "multi_dot", "outer", "trace"]


def matrix_power(a: ArrayLike, n: int) -> ndarray:
    """A square matrix, or each in a stack, to a whole power, by repeated squaring."""
    square = as_array(a)
    if square.ndim < 2 or square.shape[-1] != square.shape[-2]:
        raise LinAlgError(f"matrix_power: needs square matrices, but got shape {square.shape}")
    n = index(n)
    if n == 0:
        identity = empty_like(square)
        identity[...] = eye(square.shape[-1], dtype=square.dtype, queue=square.queue)
        return identity
    if n < 0:
        square, n = inv(square), -n
    power = square
    for bit in f"{n:b}"[1:]:
        power = power @ power
        if bit == "1":
            power = power @ square
    return power


@lru_cache(maxsize=64)
def _best_cuts(extents: tuple[int, ...]) -> dict[tuple[int, int], int]:
    """For each range of a chain of matrices, where to cut it for the fewest multiplications."""
    count = len(extents) - 1
    costs, cuts = {(first, first + 1): 0 for first in range(count)}, {}
    for length in range(2, count + 1):
        for first in range(count - length + 1):
            end = first + length
            outer_size = extents[first] * extents[end]
            costs[first, end], cuts[first, end] = min(
                (costs[first, cut] + costs[cut, end] + outer_size * extents[cut], cut)
                for cut in range(first + 1, end)
            )
    return cuts


def multi_dot(arrays: Sequence[ArrayLike], *, out: ndarray | None = None) -> ndarray:
    """The product of a chain of matrices, in the cheapest order. Its ends may be vectors."""
    chain = as_arrays(*arrays)
    if len(chain) < 2:
        raise ValueError("multi_dot: needs at least two arrays")
    if len(chain) == 2:
        return dot(chain[0], chain[1], out)
    head, *middle, tail = chain
    if any(x.ndim != 2 for x in middle) or not {head.ndim, tail.ndim} <= {1, 2}:
        raise LinAlgError("multi_dot: takes matrices, or vectors at the ends")
    rows, columns = len(head) if head.ndim == 2 else 1, tail.shape[1] if tail.ndim == 2 else 1
    cuts = _best_cuts((rows, *map(len, chain[1:]), columns))

    def product(first: int, end: int) -> ndarray:
        if end - first == 1:
            return chain[first]
        return product(first, cuts[first, end]) @ product(cuts[first, end], end)

    return deliver(product(0, len(chain)), out, "no")


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> ndarray:
    """The cross product of vectors of three elements along an axis."""
    a, b = as_arrays(x1, x2)
    if a.shape[axis] != 3 or b.shape[axis] != 3:
        raise ValueError(f"cross: needs 3 elements, but got {a.shape[axis]} and {b.shape[axis]}")
    return products.cross(a, b, axis=axis)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> ndarray:
    """Each element of one vector times each of another, as a matrix."""
    a, b = as_arrays(x1, x2)
    if a.ndim != 1 or b.ndim != 1:
        raise ValueError(f"outer: needs vectors, but got shapes {a.shape} and {b.shape}")
    return products.outer(a, b)


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> ndarray:
    """A view of a diagonal of each matrix in the last two axes."""
    return manipulation.diagonal(x, offset, -2, -1)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike = None) -> ndarray:
    """The sum of a diagonal of each matrix in the last two axes."""
    return products.trace(x, offset, -2, -1, dtype)
