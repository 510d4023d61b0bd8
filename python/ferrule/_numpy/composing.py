"""Small steps from which the routines are composed. None of them is public."""

import math
import operator
from collections.abc import Iterable
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from .. import _core
from .._base.dtypes import PYTHON_NUMBERS, DType, resolve_dtype
from .._base.placement import ANYWHERE
from .._base.typing import ArrayLike, Axes, DTypeLike, Order, Placement, Shape
from .._core import ndarray
from .._interop.conversion import (
    as_array,
    as_arrays,
    as_elements,
    as_placed_arrays,
    asarray,
    check_familiar,
    place_beside,
)
from .type_rules import result_type

choose_where = _core.ufuncs["where"]

INDEX_MODES = ("clip", "wrap", "raise")

_FLOAT64 = resolve_dtype("float64")
_STAND_INS = {
    resolve_dtype("float16"): ("fp16", "float32"),
    _FLOAT64: ("fp64", "float32"),
    resolve_dtype("complex128"): ("fp64", "complex64"),
}


def beside(*objects: object) -> Placement:
    """The keywords that make an array where the first of these that has a place is."""
    for x in objects:
        if type(x) is ndarray and not x._is_placeless:
            return {"queue": x.queue, "usm_type": x.usm_type}
    return {}


def is_single(given: object) -> bool:
    """Whether an argument is one thing rather than several. A 0-d array is one."""
    return (
        isinstance(given, str) or not isinstance(given, Iterable) or getattr(given, "ndim", 1) == 0
    )


def along(axis: int, subscript: Any) -> tuple[Any, ...]:
    """The key that applies a subscript to one axis, which must not count from the end."""
    return (*[slice(None)] * axis, subscript)


def line_on(line: ndarray, axis: int, rank: int) -> ndarray:
    """A 1-d array as one of `rank` axes, all but `axis` of extent 1."""
    return _core.with_rank(line, rank, rank - 1 - axis)


def as_operands(*objects: ArrayLike) -> list[Any]:
    """Like `as_arrays`, but Python's numbers stay as they are, and so stay weak."""
    if not (others := [obj for obj in objects if type(obj) not in PYTHON_NUMBERS]):
        return list(objects)
    arrays = iter(as_arrays(*others))
    return [obj if type(obj) in PYTHON_NUMBERS else next(arrays) for obj in objects]


def as_elements_of(values: ArrayLike, target: ndarray) -> ndarray:
    """`values` converted as an assignment to `target` would. A Python number must fit."""
    if type(values) in PYTHON_NUMBERS:
        return _core.create_like(target, (), values, None, "C", ANYWHERE)
    if not hasattr(values, "__array__"):  # lists, but also None, text and fractions
        return as_elements(values, target)
    array = as_placed_arrays(target, values)[1]
    return array if array.dtype is target.dtype else _core.astype(array, target.dtype)


def as_target(x: object, routine: str) -> ndarray:
    """An argument that is written in place. A converted copy of it would hide the write."""
    if type(x) is not ndarray:
        raise TypeError(f"{routine}: can write only to a ferrule array, not {type(x).__name__}")
    return x


def named_mode(routine: str, mode: Any, names: tuple[str, ...]) -> str:
    """One of the names, given itself or by its number, as NumPy allows."""
    if not isinstance(mode, str) and 0 <= operator.index(mode) < len(names):
        return names[operator.index(mode)]
    if mode not in names:
        raise ValueError(f"{routine}: mode must be one of {names}, not {mode!r}")
    return str(mode)


def one_or_all(results: list[ndarray]) -> Any:
    """A single result by itself, and any other number as a tuple."""
    return results[0] if len(results) == 1 else tuple(results)


def as_dtype(x: ndarray, dtype: DTypeLike) -> ndarray:
    """`x` converted; `x` itself if it has the dtype, or that is None."""
    return x if dtype is None or dtype is x.dtype else _core.astype(x, dtype)


def as_value(x: ndarray) -> ndarray:
    """`x`, but if it is 0-d, the immutable value that stands for NumPy's scalar."""
    return x if x.ndim else x[()]


def is_inexact(x: ndarray) -> bool:
    return x.dtype.kind in "fc"


def inexact(x: ndarray) -> ndarray:
    """`x`, with bools and integers as the device's default float."""
    return x if is_inexact(x) else _core.astype(x, x.device.default_float)


def promoted(x: ndarray, *others: Any) -> DType:
    """The dtype that `x` and these promote to, or what stands in for it on the device of `x`."""
    dtype = result_type(x, *others)
    aspect, stand_in = _STAND_INS.get(dtype, (None, None))
    return dtype if aspect is None or aspect in x.device.aspects else resolve_dtype(stand_in)


def widest(x: ndarray) -> ndarray:
    """`x` in at least the precision of the device's default float."""
    return x if x.dtype is _FLOAT64 else as_dtype(x, promoted(x, x.device.default_float))


def as_parameters(partner: ndarray, data: ArrayLike, dtype: DTypeLike = None) -> ndarray:
    """Parameters, which may be in a NumPy array, as an array that can be used with `partner`."""
    if type(data) is ndarray:
        return as_dtype(data, dtype)
    if type(data) in (bool, int, float, complex):
        return as_dtype(as_array(data, partner), dtype)
    queue, kind = where = place_beside(partner)
    check_familiar(data, where)
    return asarray(data, dtype, device=queue, usm_type=kind)


def counting(partner: ndarray, count: int) -> ndarray:
    """0, 1, ... count - 1, beside `partner`."""
    return _core.arange(0, count, 1, resolve_dtype("int64"), place_beside(partner))


def filled(partner: ndarray, shape: Shape, fill: ArrayLike, dtype: DTypeLike) -> ndarray:
    """A new array beside `partner`."""
    return _core.create(shape, fill, dtype, "C", place_beside(partner))


def part(x: ndarray, axis: int, start: int | None, stop: int | None) -> ndarray:
    """x[start:stop] along an axis, which is not negative."""
    return x[along(axis, slice(start, stop))]


def listed_axes(axis: Axes, ndim: int) -> tuple[int, ...]:
    """The axes that a reduction's `axis` stands for, none of them negative."""
    chosen: Any = range(ndim) if axis is None else axis
    return normalize_axis_tuple(chosen, ndim)


def kept_shape(x: ndarray, axes: tuple[int, ...], keepdims: bool) -> tuple[int, ...]:
    """The shape that reducing the axes leaves."""
    extents = enumerate(x.shape)
    return tuple(1 if axis in axes else n for axis, n in extents if keepdims or axis not in axes)


def as_rows(x: ndarray, axes: tuple[int, ...]) -> ndarray:
    """`x` as a matrix, with a row for each result of reducing the axes."""
    others = [axis for axis in range(x.ndim) if axis not in axes]
    shape = [math.prod(x.shape[axis] for axis in group) for group in (others, axes)]
    return _core.permute_dims(x, (*others, *axes)).reshape(shape)


def order_kept(x: ndarray) -> Order:
    """The order in which NumPy lays out an edited copy of `x`."""
    return "F" if x._is_f_contiguous and not x._is_c_contiguous else "C"


def as_shape(shape: Shape) -> tuple[int, ...]:
    """An integer, or several, as a shape."""
    extents: Any = [shape] if is_single(shape) else shape
    result = tuple(map(operator.index, extents))
    if any(extent < 0 for extent in result):
        raise ValueError(f"the shape {result} has a negative extent")
    return result
