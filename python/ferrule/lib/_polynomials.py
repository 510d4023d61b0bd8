"""Polynomials as rows of coefficients, with that of the highest power first."""

from typing import Any, Literal

from numpy.exceptions import RankWarning

from .. import _core
from .._base.callers import warn
from .._base.typing import ArrayLike
from .._core import ndarray
from .._interop.conversion import as_array, as_placed_arrays, place_beside
from .._numpy import ufuncs
from .._numpy.composing import as_dtype, choose_where, counting, filled, inexact, promoted, widest
from .._numpy.convolution import convolve
from .._numpy.type_rules import finfo

__all__ = [
    "poly",
    "polyadd",
    "polyder",
    "polydiv",
    "polyfit",
    "polyint",
    "polymul",
    "polysub",
    "polyval",
    "roots",
]


def _linalg() -> Any:
    from .. import linalg  # slow to import, and this module loads with every other rare name

    return linalg


def _coefficients(*polynomials: ArrayLike) -> list[ndarray]:
    rows = as_placed_arrays(*polynomials)
    if any(row.ndim > 1 for row in rows):
        raise ValueError("a polynomial is a row of coefficients")
    return [row.ravel() for row in rows]


def _aligned(a1: ArrayLike, a2: ArrayLike) -> list[ndarray]:
    """With as many coefficients each. Like `polyfit`'s, they may have a polynomial a column."""
    both = [p if p.ndim else p[None] for p in as_placed_arrays(a1, a2)]
    length = max(map(len, both))
    return [p if len(p) == length else _with_leading_zeros(p, length - len(p)) for p in both]


def _with_leading_zeros(p: ndarray, count: int) -> ndarray:
    return _core.concat([filled(p, (count, *p.shape[1:]), 0, p.dtype), p], 0)


def polyadd(a1: ArrayLike, a2: ArrayLike) -> ndarray:
    """The sum of two polynomials."""
    return ufuncs.add(*_aligned(a1, a2))


def polysub(a1: ArrayLike, a2: ArrayLike) -> ndarray:
    """The difference of two polynomials."""
    return ufuncs.subtract(*_aligned(a1, a2))


def _without_leading_zeros(p: ndarray) -> ndarray:
    (used,) = p.nonzero()
    return p[int(used[0]) :] if used.size else filled(p, 1, 0, p.dtype)


def polymul(a1: ArrayLike, a2: ArrayLike) -> ndarray:
    """The product of two polynomials."""
    first, second = map(_without_leading_zeros, _coefficients(a1, a2))
    return convolve(first, second)


def polydiv(u: ArrayLike, v: ArrayLike) -> tuple[ndarray, ndarray]:
    """The quotient and the remainder of two polynomials."""
    dividend, divisor = map(inexact, _coefficients(u, v))
    scale = 1 / divisor[0]
    rest = dividend.astype(promoted(dividend, divisor))
    quotient = filled(rest, max(len(rest) - len(divisor) + 1, 1), 0, rest.dtype)
    for k in range(len(rest) - len(divisor) + 1):
        quotient[k] = scale * rest[k]
        rest[k : k + len(divisor)] -= quotient[k] * divisor
    (kept,) = (~(abs(rest[:-1]) <= 1e-8)).nonzero()  # less is taken for rounding, as in NumPy
    return quotient, rest[int(kept[0]) if kept.size else -1 :]


def polyder(p: ArrayLike, m: int = 1) -> ndarray:
    """The `m`-th derivative."""
    if m < 0:
        raise ValueError(f"polyder: the order cannot be {m}")
    (row,) = _coefficients(p)
    for _ in range(min(m, len(row) + 1)):
        row = row[:-1] * counting(row, len(row))[:0:-1]
    return row


def polyint(p: ArrayLike, m: int = 1, k: ArrayLike = None) -> ndarray:
    """The `m`-th antiderivative. `k` is the constant of every integration, or of each in turn."""
    row, constants = _coefficients(p, 0.0 if k is None else k)
    if m < 0 or 1 != len(constants) < m:
        raise ValueError(f"polyint: cannot integrate {m} times with {len(constants)} constants")
    for step in range(m):
        powers = _core.arange(len(row), 0, -1, None, place_beside(row))
        row = _core.concat([row / powers, constants[step % len(constants), None]], 0)
    return row


def polyval(p: ArrayLike, x: ArrayLike) -> ndarray:
    """The polynomial's values at `x`, by Horner's rule."""
    coefficients, at = as_placed_arrays(p, x)
    total = filled(at, at.shape, 0, at.dtype)
    for coefficient in coefficients:
        total = total * at + coefficient
    return total


def roots(p: ArrayLike) -> ndarray:
    """The roots of a polynomial: the eigenvalues of its companion matrix."""
    (row,) = _coefficients(p)
    used = row.nonzero()[0].tolist()
    if len(used) < 2:
        return filled(row, len(row) - 1 - used[0] if used else 0, 0, row.device.default_float)
    core = inexact(row[used[0] : used[-1] + 1])
    steps = counting(core, len(core) - 1)
    companion = as_dtype(steps[:, None] == steps + 1, core.dtype)
    companion[0] = -core[1:] / core[0]
    found = _linalg().eigvals(companion)
    if core.dtype.kind != "c" and not found.imag.any():
        found = found.real
    return _core.concat([found, filled(row, len(row) - 1 - used[-1], 0, found.dtype)], 0)


def poly(seq_of_zeros: ArrayLike) -> ndarray:
    """The polynomial that starts with 1 and has these roots, or a square matrix's eigenvalues."""
    zeros = inexact(as_array(seq_of_zeros))
    if zeros.ndim == 2 and zeros.shape[0] == zeros.shape[1] != 0:
        zeros = _linalg().eigvals(zeros)
    elif zeros.ndim > 1:
        raise ValueError(f"poly: needs a row of roots or a square matrix, not shape {zeros.shape}")
    row, nothing = filled(zeros, 1, 1, zeros.dtype), filled(zeros, 1, 0, zeros.dtype)
    for zero in zeros.ravel():
        row = _core.concat([row, nothing], 0) - zero * _core.concat([nothing, row], 0)
    if zeros.dtype.kind == "c":
        ordered, mirrored = (_core.sort(z, None, False) for z in (zeros, zeros.conj()))
        return row.real.copy() if (ordered == mirrored).all() else row
    return row if zeros.size else row[0]


def _vandermonde(x: ndarray, columns: int) -> ndarray:
    """The powers of `x`, a row for each, the highest first."""
    powers = [filled(x, x.shape, 1, x.dtype)]
    while len(powers) < columns:
        powers.append(powers[-1] * x)
    return _core.stack(powers[::-1], 0)


def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: ArrayLike = None,
    cov: bool | Literal["unscaled"] = False,
) -> Any:
    """The polynomial of degree `deg` nearest to the points in least squares; one per column of `y`.

    `w` scales the residuals. `full` adds the squared residuals, the rank, the singular values and
    `rcond`; or else `cov` adds the covariance of the coefficients.
    """
    at, values = map(inexact, as_placed_arrays(x, y))
    terms = int(deg) + 1
    if terms < 1:
        raise ValueError(f"polyfit: the degree cannot be {deg}")
    if at.ndim != 1 or at.size == 0 or values.ndim not in (1, 2) or len(values) != len(at):
        raise TypeError(f"polyfit: cannot fit y of shape {values.shape} to x of shape {at.shape}")
    if rcond is None:
        rcond = len(at) * finfo(at).eps
    per_row = (..., *[None] * (values.ndim - 1))
    powers = _vandermonde(widest(at), terms)
    if w is not None:
        weights = as_array(w, at)
        if weights.shape != at.shape:
            raise TypeError(f"polyfit: got weights of shape {weights.shape} for {len(at)} points")
        powers, values = powers * weights, values * weights[per_row]

    # Columns of equal length keep the problem well conditioned.
    lengths = ufuncs.sqrt((powers * powers).sum(1))
    lengths = choose_where(lengths, lengths, 1)
    design = (powers / lengths[:, None]).T
    solution, residuals, rank, singular_values = _linalg().lstsq(design, values, rcond)
    coefficients = solution / lengths[per_row]
    if full:
        return coefficients, residuals, rank, singular_values, rcond
    if rank != terms:
        warn("Polyfit may be poorly conditioned", RankWarning)
    if not cov:
        return coefficients
    unscaled = (_linalg().inv(design.T @ design) / (lengths[:, None] * lengths))[per_row]
    if cov == "unscaled":
        return coefficients, unscaled
    if len(at) <= terms:
        raise ValueError("polyfit: scaling the covariance takes more points than coefficients")
    return coefficients, unscaled * (residuals / (len(at) - terms))
