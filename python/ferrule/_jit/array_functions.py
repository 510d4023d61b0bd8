"""The functions of whole arrays that compiled code can call, and the arrays' attributes.

Each is a function of the tracer and the call's values.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from types import ModuleType

import numpy
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .._base.dtypes import resolve_dtype
from .._interop import conversion
from .._numpy import creation, indexing, manipulation, products, reductions, type_rules
from ..linalg import _norms
from .context import Context
from .elementwise import (
    as_formula,
    assign,
    converted,
    copied,
    elementwise,
    from_numbers,
    in_memory,
    rearranged,
)
from .folds import LONGEST_IN_ANY_LAYOUT, find_extreme, fold, for_sums, matmul, rounded
from .gathers import nonzero
from .numba_names import is_foreign_type
from .temporaries import temporary
from .values import (
    BOOL,
    COMPLEX,
    FLOAT,
    INDEX,
    NONE,
    Array,
    Elements,
    Formula,
    Host,
    Method,
    Number,
    Value,
    category,
    describe,
    has_axes,
    is_none,
)
from .views import Slice, arranged, product, sliced, transposed

Handler = Callable[..., Value]


def in_both(module: ModuleType, handlers: dict[str, Handler]) -> dict[object, Handler]:
    """Functions that one of our modules and NumPy have under the same names."""
    return {getattr(m, name): handlers[name] for name in handlers for m in (module, numpy)}


def dtype_of(tracer: Context, value: Value) -> str:
    if is_none(value):
        return tracer.numbers.weak(FLOAT).dtype
    if not isinstance(value, Host):
        raise TypeError(f"expected a dtype, but got {describe(value)}")
    known = tracer.known(value)
    return resolve_dtype(known.name if is_foreign_type(known) else known).name


def _elements(tracer: Context, value: Value) -> Elements:
    if isinstance(value, tuple):
        return from_numbers(tracer, value)
    if not has_axes(value):
        raise TypeError(f"expected an array, but got {describe(value)}")
    return value


def _axes(tracer: Context, x: Elements, axis: Value) -> list[int]:
    if is_none(axis):
        return list(range(x.rank))
    given = [
        tracer.numbers.known_int(k, "an axis")
        for k in (axis if isinstance(axis, tuple) else [axis])
    ]
    return list(normalize_axis_tuple(given, x.rank))


def _is_set(tracer: Context, flag: Value, what: str) -> bool:
    known = False if is_none(flag) else tracer.numbers.truth(flag).literal
    if known is None:
        raise TypeError(f"{what} must be written out as True or False")
    return bool(known)


# ---- New arrays ----


def private_array(tracer: Context, shape: Value, dtype: Value, first: Value | None) -> Array:
    numbers, name = tracer.numbers, dtype_of(tracer, dtype)
    if tracer.is_exact:
        extents = [
            numbers.as_int(e, "an extent") for e in (shape if isinstance(shape, tuple) else [shape])
        ]
        for extent in extents:
            is_valid = numbers.cast(numbers.apply("greater_equal", extent, numbers.literal(0)))
            tracer.code.require(is_valid, ValueError, "negative dimensions are not allowed")
        array = temporary(tracer, tuple(extents), name)
    else:
        array = tracer.own_array(tracer.code.private_array, shape, name)
    if first:
        assign(tracer, array, first)
    return array


def _new(first: int | None, tracer: Context, shape: Value, dtype: Value = NONE) -> Array:
    return private_array(tracer, shape, dtype, None if first is None else tracer.constant(first))


def _full_like(
    tracer: Context, x: Value, /, fill_value: Value | None, dtype: Value = NONE
) -> Array:
    model = as_formula(tracer, _elements(tracer, x))
    name = model.dtype if is_none(dtype) else dtype_of(tracer, dtype)
    array = temporary(tracer, model.shape, name, tuple(read.array for read in model.reads))
    if fill_value:
        assign(tracer, array, fill_value)
    return array


def _new_like(first: int | None, tracer: Context, x: Value, /, dtype: Value = NONE) -> Array:
    return _full_like(tracer, x, None if first is None else tracer.constant(first), dtype)


def _full(tracer: Context, shape: Value, fill_value: Value, dtype: Value = NONE) -> Array:
    if is_none(dtype):
        dtype = Host(from_numbers(tracer, (fill_value,)).dtype)
    return private_array(tracer, shape, dtype, fill_value)


def _arange(tracer: Context, start: Value, stop: Value = NONE, /) -> Formula:
    numbers = tracer.numbers
    ends = (numbers.literal(0), start) if is_none(stop) else (start, stop)
    first, end = (numbers.as_int(x, "each argument of arange") for x in ends)
    length = numbers.apply("maximum", numbers.operator("subtract", end, first), numbers.literal(0))

    def element(indices: list[int]) -> Number:
        return numbers.made(numbers.apply("add", first, Number(INDEX, indices[0])).id)

    return Formula("int64", (length,), element, ())


def _astype(tracer: Context, x: Value, dtype: Value, /) -> Value:
    return converted(tracer, _elements(tracer, x), dtype_of(tracer, dtype))


def _array(tracer: Context, x: Value, /, dtype: Value = NONE) -> Value:
    name = None if is_none(dtype) else dtype_of(tracer, dtype)
    if isinstance(x, tuple):
        return from_numbers(tracer, x, name)
    source = _elements(tracer, x)
    return copied(tracer, converted(tracer, source, name or source.dtype))


def _asarray(tracer: Context, x: Value, /, dtype: Value = NONE) -> Value:
    is_same = has_axes(x) and (is_none(dtype) or dtype_of(tracer, dtype) == x.dtype)
    return x if is_same else _array(tracer, x, dtype)


def _fill(tracer: Context, x: Value, value: Value, /) -> Value:
    assign(tracer, in_memory(tracer, _elements(tracer, x)), tracer.numbers.number(value))
    return NONE


# ---- Views ----


def _flip(tracer: Context, x: Value, /, axis: Value = NONE) -> Array:
    array = in_memory(tracer, _elements(tracer, x))
    for k in _axes(tracer, array, axis):
        array = sliced(tracer, array, k, Slice(NONE, NONE, tracer.numbers.literal(-1)))
    return array


def _transpose(tracer: Context, x: Value, /, axes: Value = NONE) -> Array:
    array = in_memory(tracer, _elements(tracer, x))
    if is_none(axes):
        return transposed(tracer, array)
    return arranged(tracer, array, _axes(tracer, array, axes))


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
    source = _elements(tracer, x)
    axes, name = sorted(_axes(tracer, source, axis)), source.dtype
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
        if _is_set(tracer, keepdims, "keepdims")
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
        "add", tracer, converted(tracer, _elements(tracer, x), "bool"), axis, keepdims=keepdims
    )


def _place_of(op: str, tracer: Context, x: Value, /, axis: Value = NONE) -> Value:
    source = _elements(tracer, x)
    along = (
        None
        if is_none(axis)
        else normalize_axis_index(tracer.numbers.known_int(axis, "an axis"), source.rank)
    )
    _require_elements(tracer, source, _axes(tracer, source, axis), f"an empty sequence has no {op}")
    return find_extreme(tracer, op, source, along)


def _inexact_dtype(tracer: Context, x: Elements) -> str:
    return x.dtype if category(x.dtype) >= FLOAT else tracer.numbers.weak(FLOAT).dtype


def _average(
    tracer: Context, x: Elements, axis: Value, keepdims: Value, correction: Value
) -> Value:
    numbers, axes = tracer.numbers, _axes(tracer, x, axis)
    count = numbers.apply("subtract", product(tracer, (x.shape[k] for k in axes)), correction)
    if tracer.is_exact:  # Python warns
        numbers.require(
            numbers.apply("greater", count, numbers.literal(0)), ValueError, "a mean of nothing"
        )
    divisor = numbers.apply("maximum", count, numbers.literal(0.0))
    total = _reduce("add", tracer, x, axis, keepdims=keepdims)
    return elementwise(tracer, lambda part: numbers.apply("divide", part, divisor), total)


def _mean(tracer: Context, x: Value, /, axis: Value = NONE, *, keepdims: Value = NONE) -> Value:
    source = _elements(tracer, x)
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

    return _elements(tracer, elementwise(tracer, squared, x))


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
    numbers, source, zero = tracer.numbers, _elements(tracer, x), tracer.numbers.literal(0)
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
    numbers, source = tracer.numbers, _elements(tracer, x)
    source = converted(tracer, source, _inexact_dtype(tracer, source))
    order = None if is_none(ord) else numbers.number(ord).literal or 0
    if order is None or (order == 2 and len(_axes(tracer, source, axis)) == 1):
        total = _reduce("add", tracer, _squared_magnitudes(tracer, source), axis, keepdims=keepdims)
        return elementwise(tracer, partial(numbers.apply, "sqrt"), total)
    if order not in (1, numpy.inf) or len(_axes(tracer, source, axis)) > 1:
        raise TypeError("compiled code has the norms 1, 2 and inf of vectors, and Frobenius's")
    sizes = elementwise(tracer, partial(numbers.apply, "abs"), source)
    return _reduce("add" if order == 1 else "maximum", tracer, sizes, axis, keepdims=keepdims)


# ---- Products ----


def _dot(tracer: Context, a: Value, b: Value, /) -> Value:
    return matmul(tracer, _elements(tracer, a), _elements(tracer, b))


def _of_vectors(op: str, tracer: Context, a: Value, b: Value, /) -> Value:
    """The dot product, with `op` applied to the first's elements if they are complex."""
    x, y = _elements(tracer, a), _elements(tracer, b)
    if (x.rank, y.rank) != (1, 1):
        raise TypeError("compiled code has this product only for vectors")
    is_complex = category(x.dtype) == COMPLEX
    return matmul(
        tracer, elementwise(tracer, partial(tracer.numbers.apply, op), x) if is_complex else x, y
    )


def outer_of(function: Handler, tracer: Context, a: Value, b: Value, /) -> Value:
    """`function` is a handler of two operands."""
    x, y = _elements(tracer, a), _elements(tracer, b)
    return function(tracer, rearranged(tracer, x, [*range(x.rank), *[None] * y.rank]), y)


def _outer(tracer: Context, a: Value, b: Value, /) -> Value:
    x, y = _elements(tracer, a), _elements(tracer, b)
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


def _nonzero(tracer: Context, x: Value, /) -> Value:
    return nonzero(tracer, _elements(tracer, x))


_REDUCTIONS: dict[str, Handler] = {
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
_METHODS: dict[str, Handler] = {
    **_REDUCTIONS,
    "astype": _astype,
    "copy": lambda tracer, x, /: copied(tracer, x, keeps_order=False),
    "dot": _dot,
    "fill": _fill,
    "nonzero": _nonzero,
    "transpose": _transpose,
}

HANDLERS: dict[object, Handler] = {
    **in_both(reductions, _REDUCTIONS | {"count_nonzero": _count_nonzero}),
    numpy.amin: _REDUCTIONS["min"],
    numpy.amax: _REDUCTIONS["max"],
    **in_both(products, {"dot": _dot, "matmul": _dot, "outer": _outer}),
    **in_both(
        products, {"inner": partial(_of_vectors, "positive"), "vdot": partial(_of_vectors, "conj")}
    ),
    _norms.norm: _norm,
    numpy.linalg.norm: _norm,
    **in_both(manipulation, {"flip": _flip, "permute_dims": _transpose}),
    **in_both(indexing, {"nonzero": _nonzero}),
    **in_both(type_rules, {"astype": _astype}),
    **in_both(conversion, {"array": _array, "copy": _array, "asarray": _asarray}),
    **in_both(creation, {"arange": _arange, "full": _full, "full_like": _full_like}),
    **in_both(creation, {"empty": partial(_new, None), "empty_like": partial(_new_like, None)}),
    **in_both(creation, {"zeros": partial(_new, 0), "zeros_like": partial(_new_like, 0)}),
    **in_both(creation, {"ones": partial(_new, 1), "ones_like": partial(_new_like, 1)}),
}


def array_attribute(tracer: Context, array: Elements, name: str) -> Value | None:
    numbers, is_complex = tracer.numbers, category(array.dtype) == COMPLEX
    match name:
        case "shape":
            return array.shape
        case "size":
            return product(tracer, array.shape)
        case "ndim":
            return tracer.constant(array.rank)
        case "dtype":
            return Host(resolve_dtype(array.dtype))
        case "itemsize":
            return tracer.constant(resolve_dtype(array.dtype).itemsize)
        case _ if not array.rank:
            return None
        case "T":
            return _transpose(tracer, array)
        case "real" if not is_complex:
            return array
        case "conj" | "conjugate" if category(array.dtype) > BOOL:
            return Method(lambda: elementwise(tracer, partial(numbers.apply, "conj"), array))
        case "real" | "imag" if is_complex:
            return complex_part(name, tracer, array)
    return Method(partial(_METHODS[name], tracer, array)) if name in _METHODS else None


def complex_part(name: str, tracer: Context, array: Elements) -> Value:
    """NumPy gives a view, which a formula can stand for only within an expression."""
    part = _elements(
        tracer, elementwise(tracer, partial(tracer.numbers.apply, f"{name}_part"), array)
    )
    return (
        replace(part, is_view=True)
        if isinstance(array, Array) and isinstance(part, Formula)
        else part
    )
