"""Reductions of arrays, in the order in which ferrule's own take the same elements.

That order follows the axes from the fastest in memory to the slowest. Here they are taken to be in
C order, and a serial loop leaves the turn to Python where they are not.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

from .context import Context
from .elementwise import (
    ALL_AXES,
    Shape,
    as_formula,
    assign,
    computed,
    converted,
    each_index,
    elementwise,
    rearranged,
    require_equal,
)
from .temporaries import temporary
from .values import (
    BOOL,
    FLOAT,
    Array,
    Elements,
    Formula,
    Kind,
    Number,
    Value,
    category,
    has_axes,
    promoted,
)
from .views import is_in_c_order, product, transposed

IN_ORDER, AS_ROW, OTHERWISE = range(3)  # fr_fold_method
LONGEST_IN_ANY_LAYOUT = 16  # FR_LONGEST_FOLD_IN_ORDER
_OTHER_ORDER = "ferrule sums such a long or transposed array in another order"

Along = Callable[..., int]  # from an index along each folded axis to the element there
Result = Array | int  # a variable, if no axis is kept


def for_sums(dtype: str) -> str:
    return "float32" if dtype in ("float16", "bfloat16") else dtype


def _leave_to_python_unless(context: Context, condition: Number, reason: str) -> None:
    if context.is_exact:
        context.numbers.require(condition, ValueError, reason)


def _without(shape: Shape, axes: Collection[int]) -> Shape:
    return tuple(extent for axis, extent in enumerate(shape) if axis not in axes)


def _along(source: Formula, axes: list[int], kept: list[int]) -> Along:
    def element(*folded: int) -> int:
        indices = list(kept)
        for axis, index in zip(axes, folded, strict=True):
            indices.insert(axis, index)
        return source.element(indices).id

    return element


def _set_each(
    context: Context,
    result: Result,
    source: Formula,
    axes: list[int],
    reduce: Callable[[Along], int],
) -> None:
    """Set each element of `result` to what `reduce` makes of the elements along the axes."""
    if isinstance(result, Array):
        with each_index(context, result.shape) as kept:
            context.code.set_element(result, kept, reduce(_along(source, axes, kept)))
    else:
        context.code.assign(result, reduce(_along(source, axes, [])))


def _fold_in_order(context: Context, op: str, dtype: str, lengths: Shape, along: Along) -> int:
    """Each axis has a total of its own, which takes in those of the next."""
    if not lengths:
        return along()
    code = context.code
    total = code.variable(code.identity(op, dtype))
    with each_index(context, lengths[:1], ordered=ALL_AXES) as (k,):
        part = _fold_in_order(context, op, dtype, lengths[1:], partial(along, k))
        code.assign(total, code.apply(op, [code.read(total), part]))
    return code.read(total)


def _fold_columns(context: Context, op: str, source: Formula, axis: int, result: Array) -> None:
    """In order, with the results innermost, which a CPU then reads side by side."""
    code = context.code
    assign(context, result, context.numbers.made(code.identity(op, source.dtype)))
    with each_index(context, source.shape, [axis]) as indices:
        kept = indices[:axis] + indices[axis + 1 :]
        total = code.apply(op, [code.element(result, kept), source.element(indices).id])
        code.set_element(result, kept, total)


def _folds_as_row(context: Context, dtype: str, shape: Shape, axis: int) -> Number:
    numbers, length = context.numbers, shape[axis]
    is_short = isinstance(length.literal, int) and length.literal <= LONGEST_IN_ANY_LAYOUT
    if category(dtype) < FLOAT or is_short or not (context.is_exact or context.is_on_cpu):
        return numbers.literal(False)
    results = product(context, _without(shape, [axis]))
    width = product(context, shape[axis + 1 :])
    ids = map(numbers.cast, (length, results, width))
    method = numbers.made(context.code.fold_method(context.device, *ids))
    _leave_to_python_unless(
        context, numbers.apply("less", method, numbers.literal(OTHERWISE)), _OTHER_ORDER
    )
    if axis + 1 == len(shape):
        return numbers.apply("not_equal", method, numbers.literal(IN_ORDER))
    return numbers.apply("equal", method, numbers.literal(AS_ROW))


def _make_result(context: Context, op: str, source: Formula, axes: list[int]) -> Result:
    if kept := _without(source.shape, axes):
        return temporary(context, kept, source.dtype, tuple(read.array for read in source.reads))
    return context.code.variable(context.code.identity(op, source.dtype))


def _fold_with_rows(
    context: Context, op: str, source: Formula, as_rows: dict[int, Number], result: Result
) -> None:
    """An axis at a time, through memory."""
    *slower, last = as_rows
    if not slower:
        length = context.numbers.cast(source.shape[last])
        fold_row = partial(context.code.fold_row, context.device, op, source.dtype, length)
        return _set_each(context, result, source, [last], fold_row)
    for axis in reversed(as_rows):
        stage = result if axis == slower[0] else _make_result(context, op, source, [axis])
        _fold_into(context, op, source, {axis: as_rows[axis]}, stage)
        source = as_formula(context, stage) if isinstance(stage, Array) else source
    return None


def _fold_into(
    context: Context, op: str, source: Formula, as_rows: dict[int, Number], result: Result
) -> None:
    """`as_rows` has each axis to fold, and whether ferrule folds it as a row."""
    code, numbers, axes = context.code, context.numbers, list(as_rows)
    has_row = numbers.any_of(*as_rows.values())
    if has_row.literal is None:
        branch = code.open_if(has_row.id)
        _fold_with_rows(context, op, source, as_rows, result)
        code.open_else()
        if not (isinstance(result, Array) or code.depends_on_data(map(numbers.cast, source.shape))):
            code.note_work(branch)
    is_of_columns = len(axes) == 1 and axes[0] + 1 < source.rank
    if context.is_on_cpu and is_of_columns and isinstance(result, Array):
        _fold_columns(context, op, source, axes[0], result)
    else:
        lengths = tuple(source.shape[axis] for axis in axes)
        _set_each(
            context,
            result,
            source,
            axes,
            partial(_fold_in_order, context, op, source.dtype, lengths),
        )
    if has_row.literal is None:
        code.end()


def _goes_from_last_axis(context: Context, shape: tuple[Number, ...], axes: list[int]) -> Number:
    """Whether ferrule folds these axes from the last, as it does if it keeps the fastest."""
    numbers = context.numbers
    rank, last_extent = numbers.literal(0), numbers.literal(1)
    for axis, extent in enumerate(shape):
        counts = numbers.apply("greater", extent, numbers.literal(1))
        rank = numbers.select(counts, numbers.apply("add", rank, numbers.literal(1)), rank)
        folded = extent if axis in axes else numbers.literal(1)
        last_extent = numbers.select(counts, folded, last_extent)
    facts = map(numbers.cast, (rank, product(context, shape), last_extent))
    return numbers.made(context.code.folds_last_axis_first(*facts))


def fold(context: Context, op: str, source: Elements, axes: list[int]) -> Value:
    """The fold along these axes, which are sorted, in the dtype of the source."""
    numbers, formula = context.numbers, computed(context, source)
    if context.is_exact and category(formula.dtype) >= FLOAT and formula.rank > 1:
        is_ordered = numbers.all_of(*(is_in_c_order(context, r.array) for r in formula.reads))
        if len(axes) == 1:
            most = numbers.literal(LONGEST_IN_ANY_LAYOUT)
            is_ordered = numbers.any_of(
                is_ordered, numbers.apply("less_equal", formula.shape[axes[0]], most)
            )
        elif formula.rank > 2:
            is_ordered = numbers.all_of(
                is_ordered, _goes_from_last_axis(context, formula.shape, axes)
            )
        _leave_to_python_unless(context, is_ordered, _OTHER_ORDER)
    if not axes:
        return formula
    as_rows = {
        axis: _folds_as_row(context, formula.dtype, _without(formula.shape, axes[k + 1 :]), axis)
        for k, axis in enumerate(axes)
    }
    result = _make_result(context, op, formula, axes)
    _fold_into(context, op, formula, as_rows, result)
    return result if isinstance(result, Array) else numbers.made(context.code.read(result))


# ---- Places of extremes ----


def _find(context: Context, op: str, dtype: str, shape: Shape, element: Along) -> int:
    """The flat index of the first extreme, or of the first NaN."""
    code = context.code
    zero, one = code.constant("int64", 0), code.constant("int64", 1)
    best, place, count = map(code.variable, (code.identity(op, dtype), zero, zero))
    with each_index(context, shape, ordered=ALL_AXES) as indices:
        value, leader, here = element(*indices), code.read(best), code.read(count)
        wins = code.apply("greater" if op == "maximum" else "less", [value, leader])
        if category(dtype) >= FLOAT:
            wins = code.apply("logical_or", [wins, code.apply("isnan", [value])])
            wins = code.apply("logical_and", [wins, code.apply("equal", [leader, leader])])
        code.assign(
            place, code.apply("where", [wins, here if len(shape) > 1 else indices[0], place])
        )
        code.assign(best, code.apply("where", [wins, value, leader]))
        code.assign(count, code.apply("add", [here, one]))
    return code.read(place)


def find_extreme(context: Context, op: str, source: Elements, axis: int | None) -> Value:
    formula = computed(context, source)
    dtype, shape = formula.dtype, formula.shape
    if axis is None or formula.rank == 1:
        return context.numbers.made(
            _find(context, op, dtype, shape, lambda *at: formula.element([*at]).id)
        )
    result = temporary(context, _without(shape, [axis]), "int64")
    _set_each(context, result, formula, [axis], partial(_find, context, op, dtype, (shape[axis],)))
    return result


# ---- Products ----


def _is_transpose(source: Elements) -> bool:
    return isinstance(source, Array) and source.path[-1:] == (("arrange", 1, 0),)


def matmul(context: Context, a: Value, b: Value) -> Value:
    """Of vectors and matrices, as the fold of their products."""
    if not (has_axes(a) and has_axes(b)) or max(a.rank, b.rank) > 2:
        raise TypeError("compiled code can multiply only vectors and matrices by each other")
    numbers, dtype = context.numbers, promoted(a.dtype, b.dtype)
    if a.rank + b.rank == 3 and (_is_transpose(a) or _is_transpose(b)):
        b, a = (transposed(context, x) if isinstance(x, Array) else x for x in (a, b))
    require_equal(context, a.shape[-1], b.shape[0], "the shapes of a product are not aligned")
    left, right = (
        converted(context, converted(context, x, dtype), for_sums(dtype)) for x in (a, b)
    )
    right = replace(right, shape=(a.shape[-1], *b.shape[1:]))
    if a.rank == b.rank == 2 and category(dtype) >= FLOAT:
        sizes = map(numbers.cast, (a.shape[0], b.shape[1], a.shape[1]))
        is_fold = numbers.made(context.code.product_is_fold(*sizes))
        _leave_to_python_unless(
            context, is_fold, "a product of such large matrices has its own kernel"
        )
    if b.rank == 2:
        left = rearranged(context, left, [*range(a.rank), None])
    times, plus = ("logical_and", "logical_or") if category(dtype) == BOOL else ("multiply", "add")
    terms = elementwise(context, lambda x, y: numbers.apply(times, x, y), left, right)
    assert has_axes(terms)
    return rounded(context, fold(context, plus, terms, [a.rank - 1]), dtype)


def rounded(context: Context, result: Value, dtype: str) -> Value:
    if has_axes(result):
        return result if result.dtype == dtype else converted(context, result, dtype)
    return Number(Kind(dtype), context.numbers.cast(result, dtype))
