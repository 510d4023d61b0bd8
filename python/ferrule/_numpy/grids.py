"""Ranges on other scales, and grids of coordinates."""

import math
import operator
from collections.abc import Callable, Sequence
from types import NoneType
from typing import Any, Literal, Unpack

import numpy

from .. import _core
from .._base.placement import place
from .._base.public import public
from .._base.typing import ArrayLike, DeviceLike, DTypeLike, Place, Placement
from .._core import ndarray
from .._interop.conversion import as_array, as_placed_arrays, asarray, check_familiar
from .._interop.fallback import NoCounterpart
from .composing import as_dtype, as_operands, beside, line_on
from .creation import arange, empty, linspace
from .manipulation import broadcast_arrays, moveaxis
from .type_rules import result_type
from .ufuncs import log10, power, sign

__all__ = ["fromfunction", "geomspace", "indices", "logspace", "meshgrid", "mgrid", "ogrid"]


def _placed(device: DeviceLike, placement: Placement, *operands: object) -> dict[str, Any]:
    """The placement asked for, or else that of the operands."""
    where, kind = place(device, **placement)
    inherited = beside(*operands)
    return {
        "device": where or inherited.get("queue"),
        "usm_type": kind or inherited.get("usm_type"),
    }


def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: ArrayLike = 10.0,
    dtype: DTypeLike = None,
    axis: int = 0,
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """`base` to the power of `num` evenly spaced exponents, along a new axis."""
    where = _placed(device, placement, start, stop, base)
    if not isinstance(base, int | float):
        base = asarray(base, **where)
        if base.ndim:
            start, stop, _ = broadcast_arrays(asarray(start, **where), stop, base)
    samples = moveaxis(power(base, linspace(start, stop, num, endpoint, **where)), 0, axis)
    return samples if dtype is None else samples.astype(dtype, copy=False)


def geomspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike = None,
    axis: int = 0,
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """`num` values, each a constant multiple of the one before. The ends are exact."""
    where = _placed(device, placement, start, stop)
    for end in start, stop:
        check_familiar(end, (where["device"], None))
    first, last = asarray(start, **where), asarray(stop, **where)
    if not ((first != 0) & (last != 0)).all():
        raise ValueError("geomspace: a geometric sequence cannot include zero")
    working = result_type(first, last, first.device.default_float if dtype is None else dtype, 1.0)
    first, last = first.astype(working), last.astype(working)

    # Turn the sequence so that it starts on the positive real axis, where logarithms are real.
    turn = sign(first)
    samples = logspace(log10(first / turn), log10(last / turn), num, endpoint) * turn
    samples[:1] = first
    if endpoint and num > 1:
        samples[-1] = last
    return moveaxis(samples, 0, axis).astype(working if dtype is None else dtype, copy=False)


def meshgrid(
    *xi: ArrayLike, copy: bool = True, sparse: bool = False, indexing: Literal["xy", "ij"] = "xy"
) -> tuple[ndarray, ...]:
    """For each list of coordinates, its value at every point of the grid that they span.

    With "xy" the first list runs along the second axis, and the second along the first.
    """
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing must be 'xy' or 'ij', not {indexing!r}")
    axes = list(range(len(xi)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    given = as_placed_arrays(*xi)
    grids = _grid([given[axis].reshape(-1) for axis in axes], sparse)
    return tuple(grids[axis].copy() if copy else grids[axis] for axis in axes)


def _grid(lines: list[ndarray], is_sparse: bool) -> tuple[ndarray, ...]:
    """Views in which line k runs along axis k. Unless `is_sparse`, each spans the whole grid."""
    if is_sparse:
        return tuple(line_on(line, axis, len(lines)) for axis, line in enumerate(lines))
    pairs = zip(lines, _core.meshgrid(lines), strict=True)
    # A line that need not repeat stays writable.
    return tuple(x.reshape(grid.shape) if x.size == grid.size else grid for x, grid in pairs)


def _coordinates(lines: list[ndarray], is_sparse: bool) -> Any:
    return _grid(lines, True) if is_sparse else _core.stack(_core.meshgrid(lines), 0)


def _index_lines(dimensions: Sequence[int], dtype: DTypeLike, where: Place) -> list[ndarray]:
    shape = tuple(map(operator.index, dimensions))
    if min(shape, default=0) < 0:
        raise ValueError(f"indices: the shape {shape} has a negative extent")
    step = 1.0 if dtype is None else 1  # which gives the device's default float
    return [_core.arange(0, extent, step, dtype, where) for extent in shape]


def indices(
    dimensions: Sequence[int],
    dtype: DTypeLike = int,
    sparse: bool = False,
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> Any:
    """Each axis's index at every point of a shape: stacked, or with `sparse` ready to broadcast."""
    lines = _index_lines(dimensions, dtype, place(device, **placement))
    return (
        _coordinates(lines, sparse)
        if lines or sparse
        else empty(0, dtype, device=device, **placement)
    )


def fromfunction(
    function: Callable[..., Any],
    shape: Sequence[int],
    *,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
    queue: Any = None,
    sycl_queue: Any = None,
    usm_type: Any = None,
    **keywords: Any,
) -> Any:
    """`function` called once, with an array of coordinates for each axis of the shape."""
    where = place(device, queue=queue, sycl_queue=sycl_queue, usm_type=usm_type)
    grids = _core.meshgrid(_index_lines(shape, dtype, where))
    return function(*[grid.copy() for grid in grids], **keywords)


def _is_count(step: Any) -> bool:
    return type(step) not in (int, float, NoneType) and as_array(step).dtype.kind == "c"


def _progression(key: slice) -> tuple[Any, Any, Any, int]:
    """A slice's start, stop, step and length. An imaginary step is a length that includes stop."""
    start, step = 0 if key.start is None else key.start, 1 if key.step is None else key.step
    start, stop, step = as_operands(start, key.stop, step)
    if not _is_count(step):
        return start, stop, step, max(math.ceil((stop - start) / step), 0)
    count = int(abs(step))
    return start, stop, (stop - start) / (count - 1) if count != 1 else 1.0, count


class Grid:
    """Index it with slices to get the coordinates that they span.

    A step such as 5j asks for 5 points, `stop` among them. Call it to place the result:
    `mgrid(device="gpu")[0:1:5j]`.
    """

    def __init__(self, sparse: bool, **placement: Any) -> None:
        self.sparse, self._placement = sparse, placement

    def __call__(self, device: DeviceLike = None, **placement: Unpack[Placement]) -> "Grid":
        return Grid(self.sparse, device=device, **placement)

    def _for_numpy(self, _: object) -> Any:
        if self._placement:
            raise NoCounterpart
        return numpy.ogrid if self.sparse else numpy.mgrid

    @public
    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        progressions = [_progression(each) for each in (key if isinstance(key, tuple) else [key])]
        numbers = [number for progression in progressions for number in progression[:3]]
        where = self._placement or beside(*numbers)
        dtype = result_type(0, *numbers)
        if type(key) is slice and not _is_count(key.step):
            return arange(*numbers, **where)
        lines = [
            as_dtype(arange(count, **where), dtype) * step + start
            for start, _, step, count in progressions
        ]
        return _coordinates(lines, self.sparse) if isinstance(key, tuple) else lines[0]


mgrid = Grid(sparse=False)
ogrid = Grid(sparse=True)
