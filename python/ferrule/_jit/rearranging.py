"""The functions that join arrays or move their elements about, in compiled code."""

from __future__ import annotations

from dataclasses import replace
from functools import partial, reduce

from numpy.lib.array_utils import normalize_axis_index

from .._numpy import calculus, diagonals, joining, manipulation, products
from .arguments import Handler, elements_of, in_both
from .context import Context
from .elementwise import (
    Shape,
    as_formula,
    computed,
    converted,
    each_index,
    from_numbers,
    rearranged,
    require_equal,
    unaligned,
)
from .temporaries import temporary
from .values import (
    BOOL,
    INDEX,
    NONE,
    Array,
    Formula,
    Kind,
    Number,
    Value,
    category,
    describe,
    has_axes,
    is_none,
)


def _axis(tracer: Context, axis: Value | None, rank: int, default: int) -> int:
    given = default if axis is None else tracer.numbers.known_int(axis, "an axis")
    return normalize_axis_index(given, rank)


def _with_extent(shape: Shape, axis: int, extent: Number) -> Shape:
    return (*shape[:axis], extent, *shape[axis + 1 :])


def _moved(tracer: Context, indices: list[int], axis: int, by: Number) -> list[int]:
    index = tracer.numbers.apply("add", Number(INDEX, indices[axis]), by)
    return [*indices[:axis], tracer.numbers.cast(index), *indices[axis + 1 :]]


def _part(tracer: Context, x: Formula, axis: int, start: Number, length: Number) -> Formula:
    """So many elements along an axis, which must lie within `x`."""
    return Formula(
        x.dtype,
        _with_extent(x.shape, axis, length),
        lambda indices: x.element(_moved(tracer, indices, axis, start)),
        unaligned(x.reads),
    )


def _joined(tracer: Context, pieces: list[Formula], axis: int, extent: Number | None) -> Array:
    """The pieces end to end. `extent` is the sum of theirs, if that is known already."""
    numbers, first = tracer.numbers, pieces[0]
    for piece in pieces:
        if piece.rank != first.rank:
            raise TypeError("the arrays to join must have as many axes")
        for k in set(range(first.rank)) - {axis}:
            require_equal(tracer, piece.shape[k], first.shape[k], "the arrays do not fit together")
    extent = extent or reduce(partial(numbers.apply, "add"), (x.shape[axis] for x in pieces))
    dtype = numbers.common(*(Kind(piece.dtype) for piece in pieces)).dtype
    models = tuple(read.array for piece in pieces for read in piece.reads)
    result = temporary(tracer, _with_extent(first.shape, axis, extent), dtype, models)
    start = numbers.literal(0)
    for piece in pieces:
        source = computed(tracer, converted(tracer, piece, dtype))
        with each_index(tracer, piece.shape) as indices:
            place = _moved(tracer, indices, axis, start)
            tracer.code.set_element(result, place, source.element(indices).id)
        start = numbers.apply("add", start, piece.shape[axis])
    tracer.code.note_access(result, writes=True)
    return result


def _pieces(tracer: Context, given: Value, least_rank: int = 0) -> list[Formula]:
    """A number becomes a row, and a row a matrix of one row, to reach that rank."""
    if not (isinstance(given, tuple) and given):
        raise TypeError(f"compiled code joins a list or a tuple of arrays, not {describe(given)}")
    if least_rank:
        given = tuple(x if has_axes(x) or isinstance(x, tuple) else (x,) for x in given)
    arrays = [elements_of(tracer, x) for x in given]
    return [
        rearranged(tracer, x, [*[None] * (least_rank - x.rank), *range(x.rank)]) for x in arrays
    ]


def _concatenate(tracer: Context, arrays: Value, /, axis: Value | None = None) -> Array:
    pieces = _pieces(tracer, arrays)
    return _joined(tracer, pieces, _axis(tracer, axis, pieces[0].rank, 0), None)


def _hstack(tracer: Context, arrays: Value, /) -> Array:
    pieces = _pieces(tracer, arrays, 1)
    return _joined(tracer, pieces, min(pieces[0].rank - 1, 1), None)


def _vstack(tracer: Context, arrays: Value, /) -> Array:
    return _joined(tracer, _pieces(tracer, arrays, 2), 0, None)


def _stack(tracer: Context, arrays: Value, /, axis: Value | None = None) -> Array:
    pieces = _pieces(tracer, arrays)
    at = _axis(tracer, axis, pieces[0].rank + 1, 0)
    layers = [rearranged(tracer, x, [*range(at), None, *range(at, x.rank)]) for x in pieces]
    return _joined(tracer, layers, at, tracer.numbers.literal(len(layers)))


def _column_stack(tracer: Context, arrays: Value, /) -> Array:
    pieces = _pieces(tracer, arrays)
    columns = [rearranged(tracer, x, [0, None]) if x.rank == 1 else x for x in pieces]
    return _joined(tracer, columns, 1, None)


def _roll(tracer: Context, a: Value, /, shift: Value, axis: Value = NONE) -> Array:
    numbers, x = tracer.numbers, as_formula(tracer, elements_of(tracer, a))
    if is_none(axis) and x.rank > 1:
        raise TypeError("compiled code rolls a matrix only along an axis")
    along = _axis(tracer, None if is_none(axis) else axis, x.rank, 0)
    extent, zero = x.shape[along], numbers.literal(0)
    period = numbers.apply("maximum", extent, numbers.literal(1))
    last = numbers.apply("remainder", numbers.as_int(shift, "a shift"), period)
    cut = numbers.apply("subtract", extent, last)
    pieces = [_part(tracer, x, along, cut, last), _part(tracer, x, along, zero, cut)]
    return _joined(tracer, pieces, along, extent)


def _diff(tracer: Context, a: Value, /, *, axis: Value | None = None) -> Formula:
    numbers, x = tracer.numbers, as_formula(tracer, elements_of(tracer, a))
    along, one = _axis(tracer, axis, x.rank, -1), numbers.literal(1)
    shorter = numbers.apply("subtract", x.shape[along], one)
    later = _part(tracer, x, along, one, numbers.apply("maximum", shorter, numbers.literal(0)))
    op = "not_equal" if category(x.dtype) == BOOL else "subtract"
    return replace(
        later, element=lambda indices: numbers.apply(op, later.element(indices), x.element(indices))
    )


def _cross(tracer: Context, a: Value, b: Value, /) -> Array:
    numbers = tracer.numbers
    vectors = [computed(tracer, elements_of(tracer, x)) for x in (a, b)]
    for x in vectors:
        if x.rank != 1:
            raise TypeError("compiled code has cross only for vectors")
        require_equal(tracer, x.shape[0], numbers.literal(3), "a vector has not 3 elements")
    u, v = ([x.element([tracer.code.constant("int64", k)]) for k in range(3)] for x in vectors)

    def area(i: int, j: int) -> Number:
        sides = numbers.apply("multiply", u[i], v[j]), numbers.apply("multiply", u[j], v[i])
        return numbers.apply("subtract", *sides)

    return from_numbers(tracer, (area(1, 2), area(2, 0), area(0, 1)))


def _triangle(keeps: str, tracer: Context, m: Value, /, k: Value | None = None) -> Formula:
    numbers, x = tracer.numbers, as_formula(tracer, elements_of(tracer, m))
    if x.rank < 2:
        raise TypeError("compiled code has triangles only of matrices")
    diagonal = numbers.as_int(k, "a diagonal") if k else numbers.literal(0)

    def element(indices: list[int]) -> Number:
        row, column = (Number(INDEX, index) for index in indices[-2:])
        is_kept = numbers.apply(keeps, numbers.apply("subtract", column, row), diagonal)
        zero = numbers.made(tracer.code.constant(x.dtype, 0))
        return numbers.apply("where", is_kept, x.element(indices), zero)

    return Formula(x.dtype, x.shape, element, x.reads)


HANDLERS: dict[object, Handler] = {
    **in_both(joining, {"concatenate": _concatenate, "stack": _stack}),
    **in_both(joining, {"hstack": _hstack, "vstack": _vstack, "column_stack": _column_stack}),
    **in_both(manipulation, {"roll": _roll}),
    **in_both(calculus, {"diff": _diff}),
    **in_both(products, {"cross": _cross}),
    **in_both(
        diagonals,
        {"triu": partial(_triangle, "greater_equal"), "tril": partial(_triangle, "less_equal")},
    ),
}
