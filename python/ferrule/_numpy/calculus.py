"""Differences, derivatives, integrals and interpolation of samples."""

import math
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from .. import _core
from .._base.public import shortcut
from .._base.typing import ArrayLike, Axes
from .._core import ndarray
from .._interop.conversion import as_array, as_placed_arrays
from . import ufuncs
from .composing import (
    as_dtype,
    as_parameters,
    choose_where,
    inexact,
    is_inexact,
    is_single,
    line_on,
    listed_axes,
    part,
    promoted,
)
from .type_rules import astype

__all__ = ["diff", "ediff1d", "gradient", "interp", "trapezoid", "unwrap"]


def diff(
    a: ArrayLike, n: int = 1, axis: int = -1, prepend: ArrayLike = None, append: ArrayLike = None
) -> ndarray:
    """Each element less the one before it along an axis, `n` times over; for bools, their xor."""
    if n < 0:
        raise ValueError(f"diff: the order cannot be {n}")
    x = as_array(a)
    if n == 0:
        return x
    if x.ndim == 0:
        raise ValueError("diff: a 0-d array has no differences")
    axis = normalize_axis_index(axis, x.ndim)
    if prepend is not None or append is not None:
        edge = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        pieces = as_placed_arrays(*(piece for piece in (prepend, x, append) if piece is not None))
        x = _core.concat([y if y.ndim else _core.broadcast_to(y, edge) for y in pieces], axis)
    return _core.diff(x, axis, n)


def ediff1d(ary: ArrayLike, to_end: ArrayLike = None, to_begin: ArrayLike = None) -> ndarray:
    """The differences of the flattened array, between `to_begin` and `to_end`."""
    x = as_array(ary).ravel()
    if to_begin is None and to_end is None:
        return x[1:] - x[:-1]
    pieces = [piece for piece in (to_begin, x[1:] - x[:-1], to_end) if piece is not None]
    rows = [
        astype(y, x.dtype, casting="same_kind", copy=False).ravel()
        for y in as_placed_arrays(*pieces)
    ]
    return _core.concat(rows, 0)


def _spacing(f: ndarray, given: ArrayLike, axis: int) -> Any:
    """One number, or the gaps between coordinates."""
    if type(given) in (int, float):
        return given
    coordinates = as_parameters(f, given)
    if coordinates.ndim == 0:
        return coordinates
    if coordinates.shape != (f.shape[axis],):
        raise ValueError(
            f"gradient: axis {axis} has {f.shape[axis]} samples, "
            f"but its coordinates have shape {coordinates.shape}"
        )
    return line_on(diff(inexact(coordinates)), axis, f.ndim)


def _derivative(f: ndarray, spacing: Any, axis: int, edge_order: int) -> ndarray:
    """Slopes of the parabolas through each three samples; at the ends, perhaps of lines."""
    if f.shape[axis] <= edge_order:
        raise ValueError(f"gradient: needs {edge_order + 1} samples along axis {axis}")
    is_even = type(spacing) is not ndarray or spacing.ndim == 0

    def gaps(start: int, stop: int | None) -> Any:
        return spacing if is_even else part(spacing, axis, start, stop)

    rises = _core.diff(f, axis, 1)

    def slopes(start: int, stop: int | None) -> Any:
        return part(rises, axis, start, stop) / gaps(start, stop)

    def end_slope(outer: tuple[int, int | None], inner: tuple[int, int]) -> Any:
        if edge_order == 1:
            return slopes(*outer)
        share = gaps(*outer) / (gaps(*outer) + gaps(*inner))
        return slopes(*outer) + share * (slopes(*outer) - slopes(*inner))

    if is_even:
        inside = (part(f, axis, 2, None) - part(f, axis, None, -2)) / (2.0 * spacing)
    else:
        before, after = gaps(0, -1), gaps(1, None)
        inside = (after * slopes(0, -1) + before * slopes(1, None)) / (before + after)
    pieces = end_slope((0, 1), (1, 2)), inside, end_slope((-1, None), (-2, -1))
    return _core.concat([as_dtype(piece, f.dtype) for piece in pieces], axis)


def gradient(f: ArrayLike, *varargs: ArrayLike, axis: Axes = None, edge_order: int = 1) -> Any:
    """The derivative along each axis, by central differences: a tuple, if there are several.

    `varargs` is one spacing for all the axes, or for each a spacing or the samples' coordinates.
    """
    samples = as_array(f)
    samples = samples if samples.dtype.kind == "b" else inexact(samples)
    axes = listed_axes(axis, samples.ndim)
    spacings = varargs or (1.0,)
    if len(spacings) == 1 and is_single(spacings[0]):
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: got {len(spacings)} spacings for {len(axes)} axes")
    if edge_order not in (1, 2):
        raise ValueError(f"gradient: edge_order must be 1 or 2, not {edge_order}")
    derivatives = tuple(
        _derivative(samples, _spacing(samples, given, k), k, edge_order)
        for k, given in zip(axes, spacings, strict=True)
    )
    return derivatives[0] if len(derivatives) == 1 else derivatives


def trapezoid(y: ArrayLike, x: ArrayLike = None, dx: ArrayLike = 1.0, axis: int = -1) -> ndarray:
    """The integral along an axis by the trapezoid rule, for samples at `x`, or `dx` apart."""
    heights = as_array(y)
    own_axis = normalize_axis_index(axis, heights.ndim)
    if x is not None:
        x = as_array(x, heights)
        dx = line_on(diff(x), own_axis, heights.ndim) if x.ndim == 1 else diff(x, axis=axis)
    sums = part(heights, own_axis, 1, None) + part(heights, own_axis, None, -1)
    return ufuncs.add.reduce(dx * sums / 2.0, axis)


def unwrap(
    p: ArrayLike, discont: float | None = None, axis: int = -1, *, period: float = 2 * math.pi
) -> ndarray:
    """Add whole periods, so that no step along the axis exceeds `discont` or half a period."""
    phases = as_array(p)
    steps = diff(phases, axis=axis)
    axis = normalize_axis_index(axis, phases.ndim)
    result = _core.astype(phases, promoted(steps, period))
    half = period / 2 if is_inexact(result) else period // 2
    least = (steps + half) % period - half
    if is_inexact(result) or period % 2 == 0:  # half a period keeps its direction
        least = choose_where((least == -half) & (steps > 0), half, least)
    is_small = abs(steps) < (period / 2 if discont is None else discont)
    corrections = choose_where(is_small, 0, least - steps).cumsum(axis)
    part(result, axis, 1, None)[...] = part(phases, axis, 1, None) + corrections
    return result


@shortcut(_core.interp, "x", "xp", "fp", "left", "right")
def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: ArrayLike = None,
    right: ArrayLike = None,
    period: float | None = None,
) -> ndarray:
    """The values at `x` of the broken line through the points (xp, fp), where `xp` rises.

    Outside, it is `left` or `right`, by default the end values; or it repeats with `period`.
    """
    points, knots, heights = as_placed_arrays(x, xp, fp)
    if period is None:
        return _core.interp(points, knots, heights, left, right)
    return _core.interp_periodic(points, knots, heights, period)
