"""The functions that make arrays and views in compiled code, and the arrays' attributes.

Each is a function of the tracer and the call's values.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from .._base.dtypes import resolve_dtype
from .._interop import conversion
from .._numpy import creation, indexing, manipulation, type_rules
from . import array_reductions
from .arguments import Handler, axes_of, dtype_of, elements_of, in_both
from .context import Context
from .elementwise import (
    as_formula,
    assign,
    converted,
    copied,
    elementwise,
    from_numbers,
    in_memory,
)
from .gathers import nonzero
from .temporaries import temporary
from .values import (
    BOOL,
    COMPLEX,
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
    has_axes,
    is_none,
)
from .views import Slice, arranged, product, sliced, transposed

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
    model = as_formula(tracer, elements_of(tracer, x))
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
    return converted(tracer, elements_of(tracer, x), dtype_of(tracer, dtype))


def _array(tracer: Context, x: Value, /, dtype: Value = NONE) -> Value:
    name = None if is_none(dtype) else dtype_of(tracer, dtype)
    if isinstance(x, tuple):
        return from_numbers(tracer, x, name)
    source = elements_of(tracer, x)
    return copied(tracer, converted(tracer, source, name or source.dtype))


def _asarray(tracer: Context, x: Value, /, dtype: Value = NONE) -> Value:
    is_same = has_axes(x) and (is_none(dtype) or dtype_of(tracer, dtype) == x.dtype)
    return x if is_same else _array(tracer, x, dtype)


def _fill(tracer: Context, x: Value, value: Value, /) -> Value:
    assign(tracer, in_memory(tracer, elements_of(tracer, x)), tracer.numbers.number(value))
    return NONE


# ---- Views ----


def _flip(tracer: Context, x: Value, /, axis: Value = NONE) -> Array:
    array = in_memory(tracer, elements_of(tracer, x))
    for k in axes_of(tracer, array, axis):
        array = sliced(tracer, array, k, Slice(NONE, NONE, tracer.numbers.literal(-1)))
    return array


def _transpose(tracer: Context, x: Value, /, axes: Value = NONE) -> Array:
    array = in_memory(tracer, elements_of(tracer, x))
    if is_none(axes):
        return transposed(tracer, array)
    return arranged(tracer, array, axes_of(tracer, array, axes))


def _nonzero(tracer: Context, x: Value, /) -> Value:
    return nonzero(tracer, elements_of(tracer, x))


_METHODS: dict[str, Handler] = {
    **array_reductions.REDUCTIONS,
    "astype": _astype,
    "copy": lambda tracer, x, /: copied(tracer, x, keeps_order=False),
    "dot": array_reductions.dot,
    "fill": _fill,
    "nonzero": _nonzero,
    "transpose": _transpose,
}

HANDLERS: dict[object, Handler] = {
    **array_reductions.HANDLERS,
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
    part = elements_of(
        tracer, elementwise(tracer, partial(tracer.numbers.apply, f"{name}_part"), array)
    )
    return (
        replace(part, is_view=True)
        if isinstance(array, Array) and isinstance(part, Formula)
        else part
    )
