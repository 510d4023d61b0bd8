"""LU factors of a matrix or a stack of them, from the same libraries as `ferrule.linalg`.

The `overwrite_*` keywords allow what never happens here: the arguments are left as they are.
"""

import warnings

from .. import _core
from .._base.public import publish
from .._base.typing import ArrayLike
from .._core import ndarray
from .._interop.conversion import as_array, as_arrays
from .._numpy.creation import arange
from .._numpy.diagonals import tril, triu
from .._numpy.indexing import take_along_axis, where
from .._numpy.joining import concat
from .._numpy.manipulation import broadcast_to
from .._numpy.ufuncs import isfinite
from ..linalg._library import call

__all__ = ["LinAlgWarning", "lu", "lu_factor", "lu_solve"]


class LinAlgWarning(RuntimeWarning):
    """A matrix is singular."""


def _check_finite(name: str, x: ndarray) -> None:
    if not isfinite(x).all():
        raise ValueError(f"{name}: the array has an infinity or a NaN")


def _factor(name: str, a: ArrayLike, check_finite: bool) -> tuple[ndarray, ndarray]:
    x = as_array(a)
    if check_finite:
        _check_finite(name, x)
    return call(_core.lu_factor, (x,))


def lu_factor(
    a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[ndarray, ndarray]:
    """U, with L below its diagonal; and the row that each row was swapped with, in turn."""
    factors, pivots = _factor("lu_factor", a, check_finite)
    if not factors.diagonal(0, -2, -1).all():
        warnings.warn("lu_factor: the matrix is singular", LinAlgWarning, stacklevel=2)
    return factors, pivots


def lu_solve(
    lu_and_piv: tuple[ArrayLike, ArrayLike],
    b: ArrayLike,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> ndarray:
    """Solve a @ x = b, given `lu_factor(a)`. `trans` 1 transposes `a`, and 2 conjugates it too."""
    if trans not in (0, 1, 2):
        raise ValueError(f"lu_solve: trans is 0, 1 or 2, not {trans!r}")
    factors, pivots, right = as_arrays(*lu_and_piv, b)
    if check_finite:
        _check_finite("lu_solve", right)
    return call(_core.lu_solve, (factors, pivots, right), int(trans))


def _destinations(pivots: ndarray, rows: int) -> ndarray:
    """Where each row ends up: the swaps are composed in pairs, then the pairs, and so on."""
    places = arange(rows, dtype="int32", queue=pivots.queue, usm_type=pivots.usm_type)
    own, other = places[: pivots.shape[-1], None], pivots[..., None]
    moves = where(places == own, other, where(places == other, own, places))
    if moves.shape[-2] == 0:
        return broadcast_to(places, (*pivots.shape[:-1], rows)).copy()
    while (count := moves.shape[-2]) > 1:
        pairs = take_along_axis(moves[..., 1::2, :], moves[..., : count - 1 : 2, :], -1)
        moves = concat([pairs, moves[..., count - count % 2 :, :]], axis=-2)
    return moves[..., 0, :]


def lu(
    a: ArrayLike,
    permute_l: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    p_indices: bool = False,
) -> tuple[ndarray, ...]:
    """A permutation P, unit lower triangular L and upper triangular U with P @ L @ U = a.

    `permute_l` gives P @ L and U. `p_indices` gives P as the rows of L to take.
    """
    factors, pivots = _factor("lu", a, check_finite)
    rows, rank = factors.shape[-2], pivots.shape[-1]
    places = arange(rows, queue=factors.queue, usm_type=factors.usm_type)
    lower = tril(factors[..., :rank], -1) + (places[:, None] == places[:rank])
    upper, taken = triu(factors[..., :rank, :]), _destinations(pivots, rows)
    if permute_l:
        return take_along_axis(lower, taken[..., None], -2), upper
    return (
        taken if p_indices else (taken[..., None] == places).astype(lower.real.dtype),
        lower,
        upper,
    )


publish(globals())
