"""Subscripts that are arrays, of indices or of bools."""

from dataclasses import replace

from .context import Context
from .elementwise import (
    ALL_AXES,
    as_formula,
    broadcast,
    computed,
    copied,
    each_index,
    require_equal,
    unaligned,
)
from .temporaries import shortened, temporary
from .values import (
    INDEX,
    INTEGER,
    Array,
    Elements,
    Formula,
    Number,
    Read,
    Value,
    category,
    has_axes,
)
from .views import WHOLE, Key, Slice, is_ellipsis, is_new_axis, product, view, without_ellipsis


def nonzero(context: Context, mask: Elements) -> tuple[Array, ...]:
    """The indices of the true elements, in a row for each axis."""
    numbers, code, formula = context.numbers, context.code, computed(context, mask)
    rows = [temporary(context, (product(context, mask.shape),), "int64") for _ in mask.shape]
    count = code.variable(code.constant("int64", 0))
    with each_index(context, mask.shape, ordered=ALL_AXES) as indices:
        found = code.read(count)
        for row, index in zip(rows, indices, strict=True):
            code.set_element(row, [found], index)  # the next overwrites it, if it is not wanted
        is_true = code.cast(numbers.truth(formula.element(indices)).id, "int64")
        code.assign(count, code.apply("add", [found, is_true]))
    # As far as a launch's bounds go, the count is as good as the size.
    size = numbers.cast(rows[0].shape[0])
    length = code.apply("maximum", [code.read(count), code.constant("int64", 0)])
    length = code.derived(code.code.apply("minimum", [length, size]), [size])
    return tuple(shortened(context, row, Number(INDEX, length)) for row in rows)


def _without_masks(context: Context, array: Array, key: Key) -> Key:
    parts: list[Value | Slice] = []
    extents: dict[int, Number] = {}
    for part in key:
        if has_axes(part) and part.dtype == "bool":
            extents |= dict(enumerate(part.shape, len(parts)))
            parts += nonzero(context, part)
        else:
            parts.append(part)
    full = without_ellipsis(array, tuple(parts))
    ellipsis = next((k for k, part in enumerate(parts) if is_ellipsis(part)), len(parts))
    for k, extent in extents.items():
        before = full[: k if k < ellipsis else k - len(parts)]
        axis = sum(not is_new_axis(part) for part in before)
        require_equal(context, extent, array.shape[axis], "a mask does not match its array")
    return tuple(parts)


def gathered(context: Context, array: Array, key: Key) -> Formula:
    """array[key], which can be set too. Its first read is of the array."""
    numbers, code = context.numbers, context.code
    key = _without_masks(context, array, key)
    advanced = [
        k
        for k, part in enumerate(key)
        if not (isinstance(part, Slice) or is_new_axis(part) or is_ellipsis(part))
    ]
    are_adjacent = advanced[-1] - advanced[0] == len(advanced) - 1
    kept = [
        p
        for p in without_ellipsis(array, key)
        if has_axes(p) or isinstance(p, Slice) or is_new_axis(p)
    ]
    source = view(context, array, tuple(WHOLE if has_axes(part) else part for part in key))

    lists: dict[int, Formula] = {}  # by axis of `source`
    for axis, part in enumerate(kept):
        if has_axes(part):
            if category(part.dtype) != INTEGER:
                raise TypeError(f"an array of indices must hold integers, not {part.dtype}")
            sources = as_formula(context, part).reads
            may_change = any(context.may_overlap(r.array.memory, array.memory) for r in sources)
            lists[axis] = as_formula(context, copied(context, part) if may_change else part)
    common, mappings = broadcast(context, [formula.shape for formula in lists.values()])
    others = [axis for axis in range(source.rank) if axis not in lists]
    at = min(lists) if are_adjacent else 0
    shape = [source.shape[axis] for axis in others]
    shape[at:at] = common

    def place(indices: list[int]) -> list[int]:
        own = indices[at : at + len(common)]
        found = dict(zip(others, indices[:at] + indices[at + len(common) :], strict=True))
        for (axis, formula), mapping in zip(lists.items(), mappings, strict=True):
            found[axis] = numbers.index(formula.element(mapping(own)))
        return [found[axis] for axis in range(source.rank)]

    def store(indices: list[int], value: int) -> None:
        context.scattered_places.add(source.memory.place)
        code.set_element(source, place(indices), value, are_checked=True)

    unknown = code.read(code.variable(code.constant("int64", 0)))  # stands for the indices in notes
    reads = [Read(replace(source, indices=source.indices | {unknown}), False, len(code.accesses))]
    reads += [read for formula in lists.values() for read in unaligned(formula.reads)]
    return Formula(
        source.dtype,
        tuple(shape),
        lambda indices: numbers.made(code.element(source, place(indices), are_checked=True)),
        tuple(reads),
        store,
    )
