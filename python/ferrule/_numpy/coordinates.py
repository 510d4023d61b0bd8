"""Building indices, and converting between flat ones and coordinates."""

from collections.abc import Sequence
from typing import Literal

from numpy import index_exp, ndindex, s_

from .. import _core
from .._base.public import shortcut
from .._base.typing import ArrayLike, Shape
from .._core import ndarray
from .._interop.conversion import as_array, as_arrays
from .composing import as_shape, line_on
from .indexing import Mode, as_integers, held_within

__all__ = ["index_exp", "ix_", "ndindex", "ravel_multi_index", "s_", "unravel_index"]


def ix_(*args: ArrayLike) -> tuple[ndarray, ...]:
    """A key that picks every combination of these indices or masks, one for each axis."""
    lines = []
    for given, line in zip(args, as_arrays(*args), strict=True):
        if line.ndim != 1:
            raise ValueError(f"ix_: each index must be a vector, not of shape {line.shape}")
        if line.size == 0 and not hasattr(given, "dtype"):
            line = line.astype("int64")
        lines.append(line.nonzero()[0] if line.dtype.kind == "b" else line)
    return tuple(line_on(line, axis, len(lines)) for axis, line in enumerate(lines))


def _slowest_first(rank: int, order: str) -> range:
    if order not in ("C", "F"):
        raise ValueError(f"order must be 'C' or 'F', not {order!r}")
    return range(rank) if order == "C" else range(rank)[::-1]


@shortcut(_core.ravel_indices, "multi_index", "dims")
def ravel_multi_index(
    multi_index: Sequence[ArrayLike] | ndarray,
    dims: Shape,
    mode: Mode | Sequence[Mode] = "raise",
    order: Literal["C", "F"] = "C",
) -> ndarray:
    """The flat index, in an array of shape `dims`, of each point given by its coordinates."""
    shape, coordinates = as_shape(dims), as_arrays(*multi_index)
    modes = [mode] * len(shape) if isinstance(mode, str | int) else mode
    if not len(coordinates) == len(modes) == len(shape):
        raise ValueError(
            f"ravel_multi_index: shape {shape} needs {len(shape)} coordinates and modes"
        )
    axes = _slowest_first(len(shape), order)
    held = [
        held_within(as_integers(x, x), extent, mode, "ravel_multi_index")
        for x, extent, mode in zip(coordinates, shape, modes, strict=True)
    ]
    return _core.ravel_indices([held[k] for k in axes], [shape[k] for k in axes])


@shortcut(_core.unravel_indices, "indices", "shape")
def unravel_index(
    indices: ArrayLike, shape: Shape, order: Literal["C", "F"] = "C"
) -> tuple[ndarray, ...]:
    """For each axis of the shape, the coordinate of each flat index."""
    extents, flat = as_shape(shape), as_array(indices)
    axes = _slowest_first(len(extents), order)
    found = _core.unravel_indices(as_integers(flat, flat), [extents[k] for k in axes])
    return tuple(found[k] for k in axes)
