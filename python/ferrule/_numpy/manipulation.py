"""Reshaping, transposing, broadcasting and repeating. A result is a view wherever NumPy's is."""

import math
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_tuple

from .. import _core
from .._base.public import shortcut
from .._base.typing import ArrayLike, Axes, Order, Shape
from .._core import ndarray
from .._interop.conversion import (
    as_array,
    as_index,
    as_placed_arrays,
    first_array,
)

__all__ = [
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "diagonal",
    "expand_dims",
    "flip",
    "matrix_transpose",
    "moveaxis",
    "ndim",
    "permute_dims",
    "ravel",
    "repeat",
    "reshape",
    "resize",
    "roll",
    "shape",
    "size",
    "squeeze",
    "swapaxes",
    "tile",
    "transpose",
]

broadcast_shapes = numpy.broadcast_shapes


def shape(a: ArrayLike) -> tuple[int, ...]:
    """The extent of each axis. Host data stays where it is, and need not be of numbers."""
    if type(a) is ndarray:
        return a.shape
    return numpy.shape(a) if first_array(a) is None else as_array(a).shape


def ndim(a: ArrayLike) -> int:
    """The number of axes."""
    return a.ndim if type(a) is ndarray else len(shape(a))


def size(a: ArrayLike, axis: Axes = None) -> int:
    """The number of elements, in all or along some axes."""
    extents = shape(a)
    if axis is None:
        return math.prod(extents)
    axes: Any = axis
    return math.prod(extents[k] for k in normalize_axis_tuple(axes, len(extents)))


@shortcut(_core.reshape, "x", "shape", "order", "copy")
def reshape(
    x: ArrayLike, /, shape: Shape, order: Order = "C", *, copy: bool | None = None
) -> ndarray:
    """The same elements in another shape, of which one extent may be -1."""
    return _core.reshape(as_array(x), shape, order, copy)


@shortcut(_core.ravel, "a", "order", False)
def ravel(a: ArrayLike, order: Order = "C") -> ndarray:
    """The elements as one contiguous row; a view if they already lie so."""
    return _core.ravel(as_array(a), order, False)


@shortcut(_core.permute_dims, "a", "axes")
def permute_dims(a: ArrayLike, axes: Axes = None) -> ndarray:
    """A view with the axes in the given order, or reversed."""
    return _core.permute_dims(as_array(a), axes)


transpose = permute_dims


def matrix_transpose(x: ArrayLike, /) -> ndarray:
    """A view with the last two axes swapped."""
    return as_array(x).mT


@shortcut(_core.swapaxes, "a", "axis1", "axis2")
def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> ndarray:
    """A view with two axes swapped."""
    return _core.swapaxes(as_array(a), axis1, axis2)


@shortcut(_core.moveaxis, "a", "source", "destination")
def moveaxis(a: ArrayLike, source: Shape, destination: Shape) -> ndarray:
    """A view with some axes moved to new places, and the rest in their order."""
    return _core.moveaxis(as_array(a), source, destination)


@shortcut(_core.expand_dims, "a", "axis")
def expand_dims(a: ArrayLike, axis: Shape = 0) -> ndarray:
    """A view with new axes of extent 1, at these places in the result."""
    return _core.expand_dims(as_array(a), axis)


@shortcut(_core.squeeze, "a", "axis")
def squeeze(a: ArrayLike, axis: Axes = None) -> ndarray:
    """A view without these axes of extent 1, or without any."""
    return _core.squeeze(as_array(a), axis)


@shortcut(_core.flip, "m", "axis")
def flip(m: ArrayLike, axis: Axes = None) -> ndarray:
    """A view that runs backwards along these axes, or along all."""
    return _core.flip(as_array(m), axis)


@shortcut(_core.diagonal, "a", "offset", "axis1", "axis2")
def diagonal(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> ndarray:
    """A read-only view of a diagonal, which becomes the last axis."""
    return _core.diagonal(as_array(a), offset, axis1, axis2)


@shortcut(_core.broadcast_to, "array", "shape")
def broadcast_to(array: ArrayLike, shape: Shape, subok: bool = False) -> ndarray:
    """A read-only view that repeats `array` to fill the shape."""
    return _core.broadcast_to(as_array(array), shape)


def broadcast_arrays(*arrays: ArrayLike, subok: bool = False) -> tuple[ndarray, ...]:
    """The arrays, each broadcast to the shape of all. One that has that shape stays writable."""
    converted = as_placed_arrays(*arrays)
    views = zip(converted, _core.broadcast_arrays(converted), strict=True)
    return tuple(x if x.shape == view.shape else view for x, view in views)


def roll(a: ArrayLike, shift: Shape, axis: Axes = None) -> ndarray:
    """Shift the elements along the axes, or in the flattened array, wrapping round."""
    a = as_array(a)
    if type(shift) is int and a.size:
        shift %= a.size  # which every extent divides; the shift may not fit in 64 bits
    return _core.roll(a, shift, axis)


@shortcut(_core.repeat, "a", "repeats", "axis")
def repeat(a: ArrayLike, repeats: ArrayLike, axis: int | None = None) -> ndarray:
    """Each element `repeats` times: one count, or one for each along the axis."""
    array = as_array(a)
    counts = repeats if type(repeats) in (int, ndarray) else as_index(repeats, array)
    return _core.repeat(array, counts, axis)


@shortcut(_core.tile, "A", "reps")
def tile(A: ArrayLike, reps: Shape) -> ndarray:
    """The whole of `A`, so many times along each axis."""
    return _core.tile(as_array(A), reps)


@shortcut(_core.resize, "a", "new_shape")
def resize(a: ArrayLike, new_shape: Shape) -> ndarray:
    """A new array of this shape, filled with the elements of `a` over and over."""
    return _core.resize(as_array(a), new_shape)
