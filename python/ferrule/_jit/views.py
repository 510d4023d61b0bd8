"""Views of arrays: integers, slices and new axes as subscripts, and other orders of the axes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations

from .context import Context
from .polynomials import Polynomial, constant
from .values import INDEX, NONE, Array, Host, Number, Span, Value, is_none


@dataclass(frozen=True)
class Slice:
    start: Value
    stop: Value
    step: Value


Key = tuple[Value | Slice, ...]
WHOLE = Slice(NONE, NONE, NONE)


def is_ellipsis(part: Value | Slice) -> bool:
    return isinstance(part, Host) and part.value is ...


def is_new_axis(part: Value | Slice) -> bool:
    return isinstance(part, Host) and part.value is None


def product(context: Context, factors: Iterable[Number]) -> Number:
    result = context.numbers.literal(1)
    for factor in factors:
        if result.literal is not None and factor.literal is not None:
            result = context.numbers.literal(result.literal * factor.literal)
        else:
            result = context.numbers.apply("multiply", result, factor)
    return result


def _narrowed(array: Array, axis: int, span: Span | None, step: tuple[object, ...]) -> Array:
    """The array's notes after a subscript of one axis. `step` ends with the IR's values."""
    spans = tuple(
        span if whole == array.whole_axes[axis] else known
        for whole, known in enumerate(array.spans)
    )
    whole_axes = (*array.whole_axes[:axis], None, *array.whole_axes[axis + 1 :])
    indices = array.indices | {id for id in step[2:] if isinstance(id, int) and id >= 0}
    return replace(
        array, spans=spans, whole_axes=whole_axes, path=(*array.path, step), indices=indices
    )


def _at_most(context: Context, extent: int, length: Polynomial) -> int:
    """The extent of a slice such as `i : i + n`, in a form whose bound a launch can find."""
    code = context.code
    if code.sources(length.variables):
        return extent
    most = code.value_of(length)
    is_bound = code.apply("greater", [most, code.constant("int64", 0)])
    return code.apply("minimum", [extent, code.apply("where", [is_bound, most, extent])])


def sliced(context: Context, array: Array, axis: int, part: Slice) -> Array:
    numbers, code = context.numbers, context.code
    start, stop = (
        -1 if is_none(end) else numbers.index(end, "the end of a slice")
        for end in (part.start, part.stop)
    )
    step = 1 if is_none(part.step) else numbers.known_int(part.step, "the step of a slice")
    if (start, stop, step) == (-1, -1, 1):
        return array
    id = code.slice(array.id, axis, start, stop, step)
    ends = [end for end in (start, stop) if end >= 0]
    for end in ends:
        context.check_owned(array, end)
    extent = code.derived(code.extent(id, axis), [*ends, numbers.cast(array.shape[axis])])
    span = None
    if stop >= 0 and step > 0:
        first = code.polynomial(start) if start >= 0 else constant(0)
        span = Span(first, code.polynomial(stop) - constant(1))
        if code.sources([start] if start >= 0 else []):
            extent = _at_most(context, extent, span.last - span.first + constant(1))
        if span.first == span.last:
            context.unit_slices.add(extent)
    shape = (*array.shape[:axis], Number(INDEX, extent), *array.shape[axis + 1 :])
    narrowed = _narrowed(array, axis, span, (f"slice by {step}", axis, start, stop))
    return replace(narrowed, id=id, shape=shape)


def selected(context: Context, array: Array, axis: int, index: int) -> Array:
    context.check_owned(array, index)
    place = context.code.polynomial(index)
    narrowed = _narrowed(array, axis, Span(place, place), ("select", axis, index))
    return replace(
        narrowed,
        id=context.code.select(array.id, axis, index),
        shape=array.shape[:axis] + array.shape[axis + 1 :],
        whole_axes=array.whole_axes[:axis] + array.whole_axes[axis + 1 :],
    )


def arranged(context: Context, array: Array, axes: Iterable[int | None]) -> Array:
    """The array's axes in another order, with a new one for each None."""
    order, one = list(axes), context.numbers.literal(1)
    if order == list(range(array.rank)):
        return array
    return replace(
        array,
        id=context.code.arrange(array.id, [-1 if axis is None else axis for axis in order]),
        shape=tuple(one if axis is None else array.shape[axis] for axis in order),
        whole_axes=tuple(None if axis is None else array.whole_axes[axis] for axis in order),
        path=(*array.path, ("arrange", *order)),
        is_number=False,
    )


def transposed(context: Context, array: Array) -> Array:
    return arranged(context, array, reversed(range(array.rank)))


def without_ellipsis(array: Array, key: Key) -> Key:
    """The same key, with a part for each axis."""
    count = sum(not (is_ellipsis(part) or is_new_axis(part)) for part in key)
    if count > array.rank or sum(map(is_ellipsis, key)) > 1:
        raise TypeError(f"too many indices: the array is {array.rank}-d, but {count} were given")
    at = next((k for k, part in enumerate(key) if is_ellipsis(part)), len(key))
    return (*key[:at], *[WHOLE] * (array.rank - count), *key[at + 1 :])


def view(context: Context, array: Array, key: Key) -> Array:
    """What a key without arrays selects; for a whole index, an array of rank 0."""
    axis, axes = 0, list[int | None]()
    for part in without_ellipsis(array, key):
        if is_new_axis(part):
            axes.append(None)
        elif isinstance(part, Slice):
            array = sliced(context, array, axis, part)
            axes.append(axis)
            axis += 1
        else:
            array = selected(context, array, axis, context.numbers.index(part))
    return arranged(context, array, axes)


def is_in_c_order(context: Context, array: Array) -> Number:
    """Whether NumPy would have the strides falling from each axis to the next."""
    numbers, code, one = context.numbers, context.code, context.numbers.literal(1)
    tests = [is_in_c_order(context, model) for model in array.memory.models]
    axes = [axis for axis, extent in enumerate(array.shape) if extent.literal != 1]
    for pair in combinations(axes, 2):
        slow, fast = (numbers.apply("abs", numbers.made(code.stride(array.id, k))) for k in pair)
        falls = numbers.apply("greater_equal", slow, fast), numbers.truth(fast)
        are_units = (numbers.apply("less_equal", array.shape[axis], one) for axis in pair)
        tests.append(numbers.any_of(numbers.all_of(*falls), *are_units))
    return numbers.all_of(*tests)
