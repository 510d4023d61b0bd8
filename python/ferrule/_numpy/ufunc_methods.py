"""The methods of ufuncs, for any operation. reductions.py has the folds that run in parallel."""

from functools import cache
from itertools import pairwise
from operator import attrgetter
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from .. import _core
from .._array.host import asnumpy
from .._base.dtypes import DType, resolve_dtype
from .._base.errstate import untrapped
from .._base.public import add_attributes, add_methods, reduce_by_name, shortcut
from .._base.typing import ArrayLike, Axes, DTypeLike
from .._core import ndarray, ufunc
from .._interop.conversion import as_array, as_placed_arrays, deliver
from .._interop.fallback import own_counterpart
from . import reductions, ufuncs
from .composing import (
    along,
    as_dtype,
    as_parameters,
    as_rows,
    as_target,
    as_value,
    counting,
    filled,
    kept_shape,
    listed_axes,
    part,
    promoted,
)

_EXTREMES = {ufuncs.maximum, ufuncs.minimum, ufuncs.fmax, ufuncs.fmin}

# For integers, these give the same low bits however wide they compute.
_WRAPPING = {
    *(ufuncs.add, ufuncs.subtract, ufuncs.multiply),
    *(ufuncs.bitwise_and, ufuncs.bitwise_or, ufuncs.bitwise_xor),
}


def _check_binary(op: ufunc, method: str) -> None:
    if (op.nin, op.nout) != (2, 1):
        raise ValueError(f"{method} needs a ufunc of two operands and one result, not {op}")


@cache
@untrapped
def _result_dtype(op: ufunc, *dtypes: DTypeLike) -> DType:
    return op(*(_core.astype(as_array(True), dtype) for dtype in dtypes)).dtype


def _folding_dtype(op: ufunc, x: ndarray, dtype: DTypeLike, out: ndarray | None) -> DType:
    dtype = reductions.dtype_for(op, x, dtype, out)
    dtype = x.dtype if dtype is None else resolve_dtype(dtype)
    result = _result_dtype(op, dtype, dtype)
    if result.kind == "b" and dtype.kind != "b" and op not in reductions.FOLDS:
        raise TypeError(f"{op.__name__} cannot fold {x.dtype}, since it gives bools")
    return result


def accumulate(
    op: ufunc,
    array: ArrayLike,
    /,
    axis: int = 0,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
) -> ndarray:
    """The running fold with the ufunc along an axis."""
    x = as_array(array)
    if op not in reductions.FOLDS:
        _check_binary(op, "accumulate")
    if x.ndim == 0:
        raise TypeError("cannot accumulate a 0-d array")
    if type(axis) is not int:
        (axis,) = listed_axes(axis, x.ndim)
    if type(op) is ufunc:
        return reductions.accumulate(op, x, axis, dtype, out)
    totals = _core.astype(x, _folding_dtype(op, x, dtype, out))
    steps = _core.moveaxis(totals, axis, 0)
    for step in range(1, len(steps)):
        steps[step] = op(steps[step - 1], steps[step])
    return deliver(totals, out, "unsafe")


def reduce(
    op: ufunc,
    array: ArrayLike,
    /,
    axis: Axes = 0,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> ndarray:
    """Fold with the ufunc along the axes, from `initial`, over the elements in `where`."""
    if op in reductions.FOLDS:
        return reductions.reduce(op, array, axis, dtype, out, keepdims, initial, where)
    _check_binary(op, "reduce")
    x = as_array(array)
    x = as_dtype(x, _folding_dtype(op, x, dtype, out))
    axes = () if x.ndim == 0 and axis in (0, -1) else listed_axes(axis, x.ndim)
    if len(axes) > 1 and op.identity is None:
        raise ValueError(f"the order matters to {op.__name__}, so it reduces only one axis")
    if initial is None:
        initial = op.identity
    if initial is None and (where is not True or any(x.shape[k] == 0 for k in axes)):
        raise ValueError(f"{op.__name__} has no identity, so this reduction needs `initial`")
    start = None if initial is None else as_parameters(x, initial, x.dtype)

    if op is ufuncs.hypot:
        result = op(_core.reduce_hypot(x, axes, keepdims, reductions.given_mask(where, x)), start)
    else:
        mask = None if where is True else as_rows(reductions.as_mask(where, x), axes)
        result = _fold_in_order(op, as_rows(x, axes), start, mask)
        result = result.reshape(kept_shape(x, axes, keepdims))
    return deliver(as_value(result), out, "unsafe")


def _fold_in_order(
    op: ufunc, rows: ndarray, start: ndarray | None, mask: ndarray | None
) -> ndarray:
    if mask is not None:
        rows = _core.take_along_axis(rows, _core.argsort(mask, 1, True), 1)
    if start is not None and op.identity is not None and rows.size and mask is None:
        return op(_fold_in_order(op, rows, None, None), start)  # such a ufunc is associative
    if start is not None:
        rows = _core.concat([filled(rows, (len(rows), 1), start, rows.dtype), rows], 1)
    if mask is None and type(op) is ufunc and not _core.current_traps():  # those need each step
        return _core.reduce_segments(op, rows, counting(rows, 1), 1, rows.dtype)
    totals = accumulate(op, rows, 1)
    if mask is None:
        return totals[:, -1].copy()
    return _core.take_along_axis(totals, mask.sum(1, keepdims=True), 1)


@shortcut(_core.reduce_segments, "op", "array", "indices", "axis", "dtype")
def reduceat(
    op: ufunc,
    array: ArrayLike,
    /,
    indices: ArrayLike,
    axis: int = 0,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
) -> ndarray:
    """Fold each stretch from one index up to the next, or take its first element if it is empty."""
    _check_binary(op, "reduceat")
    x = as_array(array)
    axis = normalize_axis_index(axis, x.ndim)
    starts = as_parameters(x, indices, "int64")
    if type(op) is ufunc:
        dtype = reductions.dtype_for(op, x, dtype, out)
        return deliver(_core.reduce_segments(op, x, starts, axis, dtype), out, "unsafe")

    # A composed ufunc has no kernel, so each stretch is a reduction of its own.
    x = as_dtype(x, _folding_dtype(op, x, dtype, out))
    totals = _core.reduce_segments(ufuncs.maximum, x, starts, axis, None)  # checks the indices
    bounds = pairwise([*starts.tolist(), x.shape[axis]])
    for place, (start, end) in enumerate(bounds):
        totals[along(axis, place)] = reduce(op, part(x, axis, start, max(end, start + 1)), axis)
    return deliver(totals, out, "unsafe")


def outer(op: ufunc, x1: ArrayLike, x2: ArrayLike, /, **keywords: Any) -> ndarray:
    """The ufunc of each element of `x1` with each of `x2`."""
    if op.nin != 2:
        raise ValueError(f"outer needs a ufunc of two operands, not {op}")
    a, b = as_placed_arrays(x1, x2)
    return op(a[(..., *[None] * b.ndim)], b, **keywords)


@shortcut(_core.update_at, "op", "a", "indices", "b", False)
def at(op: ufunc, a: ndarray, indices: Any, b: ArrayLike = None, /) -> None:
    """a[i] = op(a[i], b), in place, as often as `indices` name each element.

    The result is the same on every run.
    """
    a = as_target(a, "at")
    if op.nout != 1 or op.nin != (1 if b is None else 2):
        raise ValueError(f"at: {op} does not take these operands, or has several results")
    values = None if b is None else as_array(b, a)
    if type(op) is not ufunc:
        return _apply_in_rounds(op, a, indices, values)
    if values is None:
        return _core.update_at(op, a, indices, None, True)
    computed = _result_dtype(op, a.dtype, values.dtype)
    kinds = a.dtype.kind + values.dtype.kind
    is_alike = computed is a.dtype and _core.can_cast(values.dtype, a.dtype, "safe")
    only_rounds = kinds[0] in "fc" and computed.kind == kinds[0]
    is_exact = only_rounds and type(b) in (int, float) and _holds_exactly(a.dtype, b)
    if is_alike or is_exact or (op in _WRAPPING and set(kinds) <= set("iu")):
        values = as_dtype(values, a.dtype)
    elif (only_rounds or op in _EXTREMES) and a.device.backend != "native":
        return _update_widened(op, a, indices, as_dtype(values, promoted(values, computed)))
    return _core.update_at(op, a, indices, values, True)


@untrapped
def _holds_exactly(dtype: DType, number: float) -> bool:
    return bool(_core.astype(as_array(number), dtype).item() == number)


def _update_widened(op: ufunc, a: ndarray, indices: Any, values: ndarray) -> None:
    """Update copies of the named elements, in the dtype of `values`, and write them back.

    Unlike converting each result, this keeps the work on a GPU.
    """
    named = counting(a, a.size).reshape(a.shape)[indices]
    _, firsts, places = _core.unique(named.ravel(), True, True, False, False)
    wide, places = _core.astype(a[indices].take(firsts), values.dtype), places.reshape(named.shape)
    _core.update_at(op, wide, places, values, True)
    a[indices] = wide[places]


def _apply_in_rounds(op: ufunc, a: ndarray, indices: Any, values: ndarray | None) -> None:
    """Round k applies the ufunc to the elements that are named for the k-th time."""
    named = counting(a, a.size).reshape(a.shape)[indices]
    operands = [] if values is None else [_core.broadcast_to(values, named.shape).ravel()]
    order = _core.argsort(named, None, False)
    places = named.take(order)
    rounds = counting(a, places.size) - places.searchsorted(places)
    by_round = rounds.argsort()
    places, operands = places[by_round], [x[order[by_round]] for x in operands]
    elements, start = a.flatten(), 0
    for end in asnumpy(_core.bincount(rounds, None, 0)).cumsum().tolist():
        now = places[start:end]
        elements[now] = op(elements[now], *(x[start:end] for x in operands))
        start = end
    a[...] = elements.reshape(a.shape)


_AS_NUMPYS = ("__signature__", "ntypes", "resolve_dtypes", "types")

add_methods(ufunc, accumulate, at, outer, reduce, reduceat)
add_attributes(
    ufunc,
    {
        **{name: property(attrgetter(f"_numpys.{name}")) for name in _AS_NUMPYS},
        "identity": property(reductions.IDENTITIES.get),
        "nargs": property(lambda op: op.nin + 1),
        "nout": 1,
        "signature": None,
        "_for_numpy": own_counterpart,
        "__reduce__": lambda op: reduce_by_name(op, op.__name__),
    },
)
