"""Reading and writing the elements that indices, masks or conditions choose."""

from collections.abc import Sequence
from typing import Any, TypeAlias, overload

from numpy.lib.array_utils import normalize_axis_index

from .. import _core
from .._base.public import OMITTED, shortcut
from .._base.typing import ArrayLike, Casting
from .._core import ndarray
from .._interop.conversion import (
    as_array,
    as_arrays,
    as_index,
    as_placed_arrays,
    asarray,
    copy,
    deliver,
)
from .composing import (
    INDEX_MODES,
    as_elements_of,
    as_operands,
    as_target,
    choose_where,
    counting,
    filled,
    line_on,
    named_mode,
)
from .manipulation import broadcast_shapes, broadcast_to, size
from .type_rules import result_type

__all__ = [
    "argwhere",
    "choose",
    "compress",
    "copyto",
    "extract",
    "flatnonzero",
    "nonzero",
    "place",
    "put",
    "put_along_axis",
    "putmask",
    "select",
    "take",
    "take_along_axis",
    "where",
]

Mode: TypeAlias = str | int  # one of INDEX_MODES, or its number


def as_integers(indices: ArrayLike, partner: ndarray) -> ndarray:
    """Indices as int64, on the queue of `partner`. An empty list has no dtype to object to."""
    is_empty_list = isinstance(indices, list | tuple) and not indices
    x = as_index(indices, partner) if is_empty_list else as_array(indices, partner)
    if x.dtype.kind not in "biu":
        raise TypeError(f"indices must be integers, not {x.dtype}")
    return x.astype("int64", copy=False)


def held_within(indices: ndarray, extent: int, mode: Mode, routine: str) -> ndarray:
    """Indices that are wrapped or clipped into [0, extent), or else left to be checked."""
    if (mode := named_mode(routine, mode, INDEX_MODES)) == "raise":
        return indices
    return indices % extent if mode == "wrap" else indices.clip(0, extent - 1)


def _indices(indices: ArrayLike, x: ndarray) -> ndarray:
    return indices if type(indices) is ndarray else as_index(indices, x)


@shortcut(_core.take, "a", "indices", "axis")
def take(
    a: ArrayLike,
    indices: ArrayLike,
    axis: int | None = None,
    out: ndarray | None = None,
    mode: str | int = "raise",
) -> ndarray:
    """The elements at `indices` along an axis, or in the flattened array.

    An index out of range raises IndexError, unless `mode` says to wrap or clip it.
    """
    array = as_array(a)
    places = _indices(indices, array)
    if named_mode("take", mode, INDEX_MODES) != "raise":
        places = places.astype("int64", casting="same_kind")
        places = held_within(places, size(array, axis), mode, "take")
    return deliver(_core.take(array, places, axis), out)


@shortcut(_core.take_along_axis, "arr", "indices", "axis")
def take_along_axis(arr: ArrayLike, indices: ArrayLike, axis: int | None = -1) -> ndarray:
    """From each line of `arr` along the axis, the elements at the matching line of `indices`."""
    array = as_array(arr)
    return _core.take_along_axis(array, _indices(indices, array), axis)


@shortcut(_core.nonzero, "a")
def nonzero(a: ArrayLike) -> tuple[ndarray, ...]:
    """For each axis, the places of the elements that are not zero. Waits for their number."""
    return _core.nonzero(as_array(a))


def argwhere(a: ArrayLike) -> ndarray:
    """A row of coordinates for each element that is not zero."""
    x = as_array(a)
    if x.ndim == 0:
        return filled(x, (int(bool(x)), 0), 0, "int64")
    return _core.stack(_core.nonzero(x), 0).T


def flatnonzero(a: ArrayLike) -> ndarray:
    """The places, in the flattened array, of the elements that are not zero."""
    return _core.nonzero(_core.ravel(as_array(a), "C", False))[0]


def extract(condition: ArrayLike, arr: ArrayLike) -> ndarray:
    """The elements of the flattened array where the flattened condition holds."""
    mask, x = as_placed_arrays(condition, arr)
    return _core.compress(mask.ravel(), x, None)


@overload
def where(condition: ArrayLike, /) -> tuple[ndarray, ...]: ...
@overload
def where(condition: ArrayLike, x1: ArrayLike, x2: ArrayLike, /) -> ndarray: ...
@shortcut(choose_where, "condition", "x1", "x2")
def where(condition: ArrayLike, x1: ArrayLike = OMITTED, x2: ArrayLike = OMITTED, /) -> Any:
    """`x1` where the condition holds, and `x2` elsewhere. With neither, `nonzero(condition)`."""
    if x2 is not OMITTED:
        chosen = choose_where(condition, x1, x2)
        return copy(chosen) if chosen._is_value else chosen  # NumPy's is never a scalar
    if x1 is not OMITTED:
        raise ValueError("where: give both x1 and x2, or neither")
    return _core.nonzero(as_array(condition))


def _common(operands: Sequence[Any]) -> list[ndarray]:
    """The choices in the dtype that they promote to, Python's numbers being weak."""
    dtype = result_type(*operands)
    return [asarray(operand, dtype) for operand in operands]


def _choose_slices(choices: ndarray, numbers: ndarray) -> ndarray:
    """`choose` among the slices along the first axis."""
    if choices.ndim == 1:
        return _core.take(choices, numbers, 0)
    shape = broadcast_shapes(numbers.shape, choices.shape[1:])
    table = choices[(slice(None), *[None] * (len(shape) + 1 - choices.ndim))]
    places = broadcast_to(as_placed_arrays(choices, numbers)[1], shape)
    return _core.take_along_axis(table, places[None], 0)[0]


@shortcut(_core.choose, "a", "choices")
def choose(a: ArrayLike, choices: Any, out: ndarray | None = None, mode: Mode = "raise") -> ndarray:
    """At each place, the element of the choice whose number `a` holds there. All are broadcast."""
    if len(choices) == 0:
        raise ValueError("choose: needs at least one choice")
    is_stacked = type(choices) is ndarray
    selector, *operands = as_operands(a, *([choices] if is_stacked else choices))
    selector = as_array(selector)
    numbers = held_within(as_integers(selector, selector), len(choices), mode, "choose")
    if is_stacked:
        numbers = _core.ravel_indices([numbers], len(choices))  # which checks them
        chosen = _choose_slices(choices, numbers)
    else:
        chosen = _core.choose(numbers, operands)
    return deliver(chosen, out, "unsafe")


def select(
    condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: ArrayLike = 0
) -> ndarray:
    """At each place, the choice for the first condition that holds there, or else `default`."""
    count = len(condlist)
    if count != len(choicelist) or count == 0:
        raise ValueError(f"select: got {count} conditions for {len(choicelist)} choices")
    operands = as_operands(*condlist, *choicelist, default)
    conditions = [as_array(condition) for condition in operands[:count]]
    *choices, chosen = _common(operands[count:])
    for condition, choice in zip(reversed(conditions), reversed(choices), strict=True):
        if condition.dtype.kind != "b":
            raise TypeError(f"select: a condition must hold bools, not {condition.dtype}")
        chosen = choose_where(condition, choice, chosen)
    return asarray(chosen)


@shortcut(_core.compress, "condition", "a", "axis")
def compress(
    condition: ArrayLike, a: ArrayLike, axis: int | None = None, out: ndarray | None = None
) -> ndarray:
    """The slices along an axis, or the elements, for which a vector of conditions holds."""
    mask, x = as_arrays(condition, a)
    return deliver(_core.compress(mask, x, axis), out)


@shortcut(_core.put, "a", "ind", "v")
def put(a: ndarray, ind: ArrayLike, v: ArrayLike, mode: Mode = "raise") -> None:
    """Write `v`, repeated as needed, at these places in the flattened array."""
    target = as_target(a, "put")
    places = as_placed_arrays(target, as_integers(ind, target))[1]
    places = held_within(places, max(target.size, 1), mode, "put")
    _core.put(target, places, as_elements_of(v, target))


def put_along_axis(arr: ndarray, indices: ArrayLike, values: ArrayLike, axis: int | None) -> None:
    """In each line of `arr` along the axis, write at the matching line of `indices`."""
    target = as_target(arr, "put_along_axis")
    places = as_arrays(target, indices)[1]
    if places.dtype.kind not in "iu":
        raise IndexError(f"put_along_axis: the indices must be integers, not {places.dtype}")
    if places.ndim != (rank := 1 if axis is None else target.ndim):
        raise ValueError(f"put_along_axis: the indices need {rank} axes, not {places.ndim}")
    if axis is None:
        target.flat[places] = broadcast_to(as_elements_of(values, target), places.shape)
        return
    axis = normalize_axis_index(axis, rank)
    key = [
        places if k == axis else line_on(counting(target, extent), k, rank)
        for k, extent in enumerate(target.shape)
    ]
    target[tuple(key)] = values


def _repeatable(values: ArrayLike, target: ndarray, routine: str) -> ndarray:
    if hasattr(values, "dtype") and getattr(values, "ndim", 0) > 0:
        _check_cast(values.dtype, target, "safe", routine)
    return as_elements_of(values, target)


@shortcut(_core.putmask, "a", "mask", "values")
def putmask(a: ndarray, /, mask: ArrayLike, values: ArrayLike) -> None:
    """Where the mask holds, write the element at the same place of `values`, repeated as needed."""
    target = as_target(a, "putmask")
    chosen = as_placed_arrays(target, mask)[1]
    _core.putmask(target, chosen, _repeatable(values, target, "putmask"))


@shortcut(_core.place, "arr", "mask", "vals")
def place(arr: ndarray, mask: ArrayLike, vals: ArrayLike) -> None:
    """Where the mask holds, write the elements of `vals` in turn, repeated as needed."""
    target = as_target(arr, "place")
    chosen = as_placed_arrays(target, mask)[1].astype(bool, copy=False).ravel()
    if chosen.size != target.size:
        raise ValueError(f"place: got a mask of {chosen.size} for {target.size} elements")
    if (source := _repeatable(vals, target, "place")).size:
        _core.place(target, chosen, source)
    elif chosen.any():
        raise ValueError("place: there are no values to write")


def _check_cast(dtype: Any, target: ndarray, casting: Casting, routine: str) -> None:
    if not _core.can_cast(dtype, target.dtype, casting):
        raise TypeError(f"{routine}: cannot cast {dtype} to {target.dtype} as {casting!r}")


@shortcut(_core.copy_alike, "dst", "src")
def copyto(
    dst: ndarray, src: ArrayLike, casting: Casting = "same_kind", where: ArrayLike = True
) -> None:
    """Write `src`, broadcast, to `dst` wherever `where` holds."""
    target = as_target(dst, "copyto")
    _, source, chosen = as_operands(target, src, where)
    dtype = source.dtype if type(source) is ndarray else result_type(target, source)
    _check_cast(dtype, target, casting, "copyto")
    source = asarray(source, dtype).astype(target.dtype, copy=False)
    if chosen is not True:
        chosen = as_placed_arrays(target, chosen)[1]
        if chosen.dtype.kind != "b" and hasattr(where, "dtype"):
            raise TypeError(f"copyto: where must hold bools, not {chosen.dtype}")
        source = choose_where(broadcast_to(chosen, target.shape), source, target)
    target[...] = source
