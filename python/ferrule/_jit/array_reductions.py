"""The reductions and products that compiled code can call, with NumPy's dtypes and keywords."""

from __future__ import annotations

from functools import partial, reduce

import numpy
from numpy.lib.array_utils import normalize_axis_index

from .._numpy import products, reductions
from ..linalg import _norms
from .arguments import Handler, axes_of, dtype_of, elements_of, in_both, is_set
from .context import Context
from .elementwise import (
    converted,
    elementwise,
    from_numbers,
    rearranged,
)
from .folds import LONGEST_IN_ANY_LAYOUT, find_extreme, fold, for_sums, matmul, rounded
from .values import (
    COMPLEX,
    FLOAT,
    NONE,
    Elements,
    Number,
    Value,
    category,
    has_axes,
    is_none,
)
from .views import product

# ---- Reductions ----


def _with_axes_kept(tracer: Context, result: Value, rank: int, axes: list[int]) -> Value:
    if not has_axes(result):
        return from_numbers(tracer, reduce(lambda inner, _: (inner,), range(rank), result))
    kept = iter(range(result.rank))
    return rearranged(tracer, result, [None if k in axes else next(kept) for k in range(rank)])


def _require_elements(tracer: Context, x: Elements, axes: list[int], message: str) -> Number:
    count = product(tracer, (x.shape[axis] for axis in axes))
    tracer.numbers.require(
        tracer.numbers.apply("greater", count, tracer.numbers.literal(0)), ValueError, message
    )
    return count


def _reduce(
    op: str,
    tracer: Context,
    x: Value,
    /,
    axis: Value = NONE,
    dtype: Value = NONE,
    *,
    keepdims: Value = NONE,
) -> Value:
    source = elements_of(tracer, x)
    axes, name = sorted(axes_of(tracer, source, axis)), source.dtype
    is_arithmetic = op in ("add", "multiply")
    if not is_none(dtype):
        name = dtype_of(tracer, dtype)
    elif op.startswith("logical_"):
        name = "bool"
    elif is_arithmetic and category(name) < FLOAT:
        name = "uint64" if name.startswith("u") else "int64"
    if op in ("minimum", "maximum"):
        _require_elements(tracer, source, axes, f"a zero-size array has no {op}")
    working = converted(
        tracer, converted(tracer, source, name), for_sums(name) if is_arithmetic else name
    )
    result = fold(tracer, op, working, axes)
    if op == "multiply" and category(name) >= FLOAT and tracer.is_exact:
        _check_products(tracer, result, source, axes)
    result = rounded(tracer, result, name)
    return (
        _with_axes_kept(tracer, result, source.rank, axes)
        if is_set(tracer, keepdims, "keepdims")
        else result
    )


def _check_products(tracer: Context, products: Value, source: Elements, axes: list[int]) -> None:
    """ferrule finds a product again, in order, if partial ones may have left the range."""
    numbers = tracer.numbers
    are_sound = elementwise(
        tracer, lambda p: numbers.all_of(numbers.apply("isfinite", p), numbers.truth(p)), products
    )
    is_sound = numbers.truth(
        _reduce("logical_and", tracer, are_sound) if has_axes(are_sound) else are_sound
    )
    if len(axes) == 1:
        most = numbers.literal(LONGEST_IN_ANY_LAYOUT)
        is_sound = numbers.any_of(
            is_sound, numbers.apply("less_equal", source.shape[axes[0]], most)
        )
    numbers.require(is_sound, ValueError, "a long product is 0 or not finite")


def _count_nonzero(
    tracer: Context, x: Value, /, axis: Value = NONE, *, keepdims: Value = NONE
) -> Value:
    return _reduce(
        "add", tracer, converted(tracer, elements_of(tracer, x), "bool"), axis, keepdims=keepdims
    )


def _place_of(op: str, tracer: Context, x: Value, /, axis: Value = NONE) -> Value:
    source = elements_of(tracer, x)
    along = (
        None
        if is_none(axis)
        else normalize_axis_index(tracer.numbers.known_int(axis, "an axis"), source.rank)
    )
    _require_elements(
        tracer, source, axes_of(tracer, source, axis), f"an empty sequence has no {op}"
    )
    return find_extreme(tracer, op, source, along)


def _inexact_dtype(tracer: Context, x: Elements) -> str:
    return x.dtype if category(x.dtype) >= FLOAT else tracer.numbers.weak(FLOAT).dtype


def _average(
    tracer: Context, x: Elements, axis: Value, keepdims: Value, correction: Value
) -> Value:
    numbers, axes = tracer.numbers, axes_of(tracer, x, axis)
    count = numbers.apply("subtract", product(tracer, (x.shape[k] for k in axes)), correction)
    if tracer.is_exact:  # Python warns
        numbers.require(
            numbers.apply("greater", count, numbers.literal(0)), ValueError, "a mean of nothing"
        )
    divisor = numbers.apply("maximum", count, numbers.literal(0.0))
    total = _reduce("add", tracer, x, axis, keepdims=keepdims)
    return elementwise(tracer, lambda part: numbers.apply("divide", part, divisor), total)


def _mean(tracer: Context, x: Value, /, axis: Value = NONE, *, keepdims: Value = NONE) -> Value:
    source = elements_of(tracer, x)
    dtype = _inexact_dtype(tracer, source)
    wide = converted(tracer, source, for_sums(dtype))
    return rounded(tracer, _average(tracer, wide, axis, keepdims, tracer.numbers.literal(0)), dtype)


def _squared_magnitudes(tracer: Context, x: Value) -> Elements:
    numbers = tracer.numbers

    def squared(z: Number) -> Number:
        if z.category < COMPLEX:
            return numbers.apply("square", z)
        parts = (numbers.apply(part, z) for part in ("real_part", "imag_part"))
        return numbers.apply("add", *(numbers.apply("square", part) for part in parts))

    return elements_of(tracer, elementwise(tracer, squared, x))


def _variance(
    op: str,
    tracer: Context,
    x: Value,
    /,
    axis: Value = NONE,
    *,
    ddof: Value = NONE,
    keepdims: Value = NONE,
) -> Value:
    """`op` is applied to the variance."""
    numbers, source, zero = tracer.numbers, elements_of(tracer, x), tracer.numbers.literal(0)
    dtype = _inexact_dtype(tracer, source)
    wide = converted(tracer, source, for_sums(dtype))
    mean = _average(tracer, wide, axis, numbers.literal(not is_none(axis)), zero)
    squares = _squared_magnitudes(
        tracer, elementwise(tracer, partial(numbers.apply, "subtract"), wide, mean)
    )
    variance = _average(tracer, squares, axis, keepdims, zero if is_none(ddof) else ddof)
    result = elementwise(tracer, partial(numbers.apply, op), variance)
    return rounded(tracer, result, squares.dtype if category(dtype) == COMPLEX else dtype)


def _norm(
    tracer: Context, x: Value, /, ord: Value = NONE, axis: Value = NONE, keepdims: Value = NONE
) -> Value:
    numbers, source = tracer.numbers, elements_of(tracer, x)
    source = converted(tracer, source, _inexact_dtype(tracer, source))
    order = None if is_none(ord) else numbers.number(ord).literal or 0
    if order is None or (order == 2 and len(axes_of(tracer, source, axis)) == 1):
        total = _reduce("add", tracer, _squared_magnitudes(tracer, source), axis, keepdims=keepdims)
        return elementwise(tracer, partial(numbers.apply, "sqrt"), total)
    if order not in (1, numpy.inf) or len(axes_of(tracer, source, axis)) > 1:
        raise TypeError("compiled code has the norms 1, 2 and inf of vectors, and Frobenius's")
    sizes = elementwise(tracer, partial(numbers.apply, "abs"), source)
    return _reduce("add" if order == 1 else "maximum", tracer, sizes, axis, keepdims=keepdims)


# ---- Products ----


def dot(tracer: Context, a: Value, b: Value, /) -> Value:
    return matmul(tracer, elements_of(tracer, a), elements_of(tracer, b))


def _of_vectors(op: str, tracer: Context, a: Value, b: Value, /) -> Value:
    """The dot product, with `op` applied to the first's elements if they are complex."""
    x, y = elements_of(tracer, a), elements_of(tracer, b)
    if (x.rank, y.rank) != (1, 1):
        raise TypeError("compiled code has this product only for vectors")
    is_complex = category(x.dtype) == COMPLEX
    return matmul(
        tracer, elementwise(tracer, partial(tracer.numbers.apply, op), x) if is_complex else x, y
    )


def outer_of(function: Handler, tracer: Context, a: Value, b: Value, /) -> Value:
    """`function` is a handler of two operands."""
    x, y = elements_of(tracer, a), elements_of(tracer, b)
    return function(tracer, rearranged(tracer, x, [*range(x.rank), *[None] * y.rank]), y)


def _outer(tracer: Context, a: Value, b: Value, /) -> Value:
    x, y = elements_of(tracer, a), elements_of(tracer, b)
    if (x.rank, y.rank) != (1, 1):
        raise TypeError("compiled code has outer only for vectors")
    column = rearranged(tracer, x, [0, None])
    return elementwise(tracer, partial(tracer.numbers.apply, "multiply"), column, y)


def reduce_by(
    op: str,
    tracer: Context,
    x: Value,
    /,
    axis: Value | None = None,
    dtype: Value = NONE,
    *,
    keepdims: Value = NONE,
) -> Value:
    """A ufunc's `reduce`."""
    return _reduce(op, tracer, x, axis or tracer.numbers.literal(0), dtype, keepdims=keepdims)


REDUCTIONS: dict[str, Handler] = {
    "sum": partial(_reduce, "add"),
    "prod": partial(_reduce, "multiply"),
    "min": partial(_reduce, "minimum"),
    "max": partial(_reduce, "maximum"),
    "all": partial(_reduce, "logical_and"),
    "any": partial(_reduce, "logical_or"),
    "argmin": partial(_place_of, "minimum"),
    "argmax": partial(_place_of, "maximum"),
    "mean": _mean,
    "var": partial(_variance, "positive"),
    "std": partial(_variance, "sqrt"),
}

HANDLERS: dict[object, Handler] = {
    **in_both(reductions, REDUCTIONS | {"count_nonzero": _count_nonzero}),
    numpy.amin: REDUCTIONS["min"],
    numpy.amax: REDUCTIONS["max"],
    **in_both(products, {"dot": dot, "matmul": dot, "outer": _outer}),
    **in_both(
        products, {"inner": partial(_of_vectors, "positive"), "vdot": partial(_of_vectors, "conj")}
    ),
    _norms.norm: _norm,
    numpy.linalg.norm: _norm,
}
