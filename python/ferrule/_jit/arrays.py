"""Indexing arrays and tuples, and going through them."""

from __future__ import annotations

from collections.abc import Sized
from dataclasses import replace

from .context import Context
from .elementwise import from_numbers, in_memory, stored
from .gathers import gathered
from .values import (
    Array,
    Elements,
    Formula,
    Host,
    Number,
    Sequence,
    Value,
    describe,
    has_axes,
    is_none,
)
from .views import Key, Slice, is_ellipsis, view


def _tuple_item(context: Context, items: tuple[Value, ...], part: Value | Slice) -> Value:
    numbers = context.numbers
    if isinstance(part, Slice):
        ends = [
            None if is_none(end) else numbers.known_int(end, "the end of a tuple's slice")
            for end in (part.start, part.stop, part.step)
        ]
        return items[slice(*ends)]
    index, count = numbers.as_int(part, "an index"), len(items)
    if isinstance(index.literal, int) or not items:
        return items[index.literal or 0]  # type: ignore[index]
    is_late_enough = numbers.apply("greater_equal", index, numbers.literal(-count))
    is_early_enough = numbers.apply("less", index, numbers.literal(count))
    is_valid = numbers.apply("logical_and", is_late_enough, is_early_enough)
    numbers.require(is_valid, IndexError, "tuple index out of range")
    is_negative = numbers.apply("less", index, numbers.literal(0))
    index = numbers.select(is_negative, numbers.apply("add", index, numbers.literal(count)), index)
    chosen = items[0]
    for k in range(1, count):
        chosen = numbers.select_parts(
            numbers.apply("equal", index, numbers.literal(k)), items[k], chosen
        )
    return chosen


def as_tuple(context: Context, value: Value) -> Value:
    """A named tuple's fields; anything else as it is."""
    is_named = isinstance(value, Host) and isinstance(value.value, tuple)
    return context.parts_of(value) if is_named else value  # type: ignore[arg-type]


def subscripted(
    context: Context, owner: Elements, key: Key, text: str = "", fold: str = ""
) -> Elements:
    """The elements that a key names, to be read or set. `Array` says what `text` and `fold` are."""
    array = replace(in_memory(context, owner), text=text, fold=fold)
    key = tuple(from_numbers(context, part) if isinstance(part, tuple) else part for part in key)
    return gathered(context, array, key) if any(map(has_axes, key)) else view(context, array, key)


def get_item(context: Context, owner: Value, key: Key, text: str = "", fold: str = "") -> Value:
    owner = as_tuple(context, owner)
    if isinstance(owner, Array | Formula):
        found = subscripted(context, owner, key, text, fold)
        return found if found.rank or any(map(is_ellipsis, key)) else context.numbers.number(found)
    if isinstance(owner, tuple) and len(key) == 1:
        return _tuple_item(context, owner, key[0])
    hint = "; convert it with fr.asarray" * (
        isinstance(owner, Host) and isinstance(owner.value, Sized)
    )
    raise TypeError(f"cannot index {describe(owner)}{hint}")


def length_of(context: Context, value: Value) -> Number:
    numbers = context.numbers
    value = as_tuple(context, value)
    if has_axes(value):
        return value.shape[0]
    if isinstance(value, tuple):
        return numbers.literal(len(value))
    if not isinstance(value, Sequence):
        raise TypeError(f"{describe(value)} has no length")
    backward = numbers.operator("subtract", value.start, value.stop)
    count = numbers.operator("negative", numbers.operator("floor_divide", backward, value.step))
    return numbers.apply("maximum", count, numbers.literal(0))


def sequence_of(context: Context, value: Value) -> Sequence:
    if isinstance(value, Sequence):
        return value
    value = stored(context, value)
    if not isinstance(as_tuple(context, value), Array | tuple):
        raise TypeError(f"cannot loop over {describe(value)}")
    zero, one = context.numbers.literal(0), context.numbers.literal(1)
    return Sequence(zero, length_of(context, value), one, lambda k: get_item(context, value, (k,)))


def counted(context: Context, value: Value) -> Sequence:
    """A sequence whose k goes from 0 to its length."""
    numbers, given = context.numbers, sequence_of(context, value)
    if (given.start.literal, given.step.literal) == (0, 1):
        return given

    def element(k: Number) -> Value:
        steps = numbers.apply("multiply", k, given.step)
        return given.element(numbers.apply("add", given.start, steps))

    return Sequence(numbers.literal(0), length_of(context, given), numbers.literal(1), element)
