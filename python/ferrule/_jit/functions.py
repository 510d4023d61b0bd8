"""The functions of Python, NumPy and ferrule that compiled code can call.

Each is a function of the tracer and the call's values.
"""

import cmath
import inspect
import math
from collections.abc import Callable
from functools import partial, reduce, wraps
from types import ModuleType
from typing import Any

import numpy

from .._base.dtypes import BFloat16, resolve_dtype
from .._core import Method, Routine, ufunc
from .._numpy import indexing, mathematics, type_rules, ufuncs
from . import array_functions, composed, rearranging
from .arguments import Handler, dtype_of, in_both
from .array_functions import complex_part
from .array_reductions import outer_of, reduce_by
from .arrays import counted, length_of
from .context import BetterInPython
from .elementwise import assign_result, elementwise
from .expressions import Expressions
from .gathers import nonzero
from .numba_names import is_foreign_type, is_numbas_prange
from .ranges import prange
from .values import (
    BOOL,
    COMPLEX,
    FLOAT,
    INTEGER,
    NONE,
    Array,
    Host,
    Kind,
    Number,
    Sequence,
    Value,
    category,
    describe,
    has_axes,
    is_none,
    promoted,
)


def _on_elements(handler: Handler) -> Handler:
    """A function of numbers, as one that takes arrays too."""

    @wraps(handler)
    def on_elements(tracer: Expressions, *values: Value, **keywords: Value) -> Value:
        def on_numbers(*numbers: Value) -> Value:
            named = dict(zip(keywords, numbers[len(values) :], strict=True))
            return handler(tracer, *numbers[: len(values)], **named)

        return elementwise(tracer, on_numbers, *values, *keywords.values())

    return on_elements


def _on_numbers(handler: Handler) -> Handler:
    """A function whose result's type follows those of its numbers."""

    @wraps(handler)
    def on_numbers(tracer: Expressions, *values: Value) -> Value:
        return tracer.numbers.each_case(partial(handler, tracer), *values)

    return on_numbers


def _strong(number: Number) -> Number:
    return Number(Kind(number.kind.dtype), number.id, number.literal)


def _cast(dtype: str, tracer: Expressions, value: Value | None = None, /) -> Number:
    numbers = tracer.numbers
    number = numbers.number(value or numbers.literal(0))
    may_raise = tracer.is_exact and (number.kind.is_weak or number.category >= FLOAT)
    return Number(Kind(dtype), (numbers.convert if may_raise else numbers.cast)(number, dtype))


def _of_kind(tracer: Expressions, model: Value, value: Value, /) -> Number:
    kind = tracer.numbers.number(model).kind
    return Number(kind, tracer.numbers.cast(value, kind.dtype))


# ---- Python's own ----


def _python_number(rank: int, tracer: Expressions, value: Value | None = None, /) -> Number:
    numbers = tracer.numbers
    if isinstance(value, Host) and isinstance(value.value, str) and rank == FLOAT:
        return numbers.literal(float(value.value))
    number = numbers.number(value or numbers.literal(0))
    if number.literal is not None:
        return numbers.literal((bool, int, float, complex)[rank](number.literal))  # type: ignore[arg-type]
    kind = numbers.weak(rank)
    if rank == INTEGER and number.kind.dtype == "uint64" and not tracer.is_exact:
        kind = Kind("uint64", is_weak=True)
    return Number(kind, numbers.convert(number, kind.dtype))


def _complex(tracer: Expressions, real: Value, imag: Value | None = None) -> Number:
    numbers = tracer.numbers
    if imag is None:
        return _python_number(COMPLEX, tracer, real)
    return numbers.complex_of(*(_python_number(FLOAT, tracer, part) for part in (real, imag)))


def _to_int(op: str, tracer: Expressions, value: Value, /) -> Number:
    number = tracer.numbers.number(value)
    rounded = tracer.numbers.apply(op, number) if number.category >= FLOAT else number
    return _python_number(INTEGER, tracer, rounded)


def _extreme(op: str, tracer: Expressions, *values: Value) -> Value:
    """As in Python, the first wins unless a later one compares better."""
    numbers = tracer.numbers
    if len(values) == 1 and has_axes(row := values[0]) and row.rank == 1:
        return tracer.call_composed(composed.least if op == "minimum" else composed.greatest, row)
    if len(values) == 1 and not (isinstance(values[0], tuple) and values[0]):
        raise TypeError(f"min and max take several numbers or a tuple, not {describe(values[0])}")

    def better(best: Value, other: Value) -> Number:
        pair = numbers.number(best), numbers.number(other)
        kind = numbers.either(pair[0].kind, pair[1].kind)
        is_alike = all(n.kind.unbounded == kind.unbounded and not n.others for n in pair)
        if all(number.category == INTEGER for number in pair) and (is_alike or not tracer.is_exact):
            operands = [numbers.cast(number, kind.dtype) for number in pair]
            return Number(kind, tracer.code.apply(op, operands))
        wins = numbers.operator("less" if op == "minimum" else "greater", pair[1], pair[0])
        return numbers.select(wins, pair[1], pair[0])

    return reduce(better, values[0] if len(values) == 1 else values)  # type: ignore[arg-type]


def _sum(tracer: Expressions, items: Value, /, start: Value | None = None) -> Value:
    return tracer.call_composed(composed.total, items, start or tracer.numbers.literal(0))


def _divmod(tracer: Expressions, a: Value, b: Value, /) -> Value:
    return tracer.operate_by_name("floor_divide", a, b), tracer.operate_by_name("remainder", a, b)


def _range(tracer: Expressions, *bounds: Value) -> Sequence:
    if not 1 <= len(bounds) <= 3:
        raise TypeError(f"range takes 1 to 3 arguments, not {len(bounds)}")
    given = [tracer.numbers.as_int(bound, "each argument of range") for bound in bounds]
    zero, one = tracer.numbers.literal(0), tracer.numbers.literal(1)
    start, stop, step = [zero, *given, one] if len(given) == 1 else [*given, one][:3]
    if step.literal == 0:
        raise TypeError("the step of a range must not be zero")
    return Sequence(start, stop, step, lambda k: k)


def _prange(tracer: Expressions, *bounds: Value) -> Sequence:
    if tracer.is_exact:
        raise BetterInPython("a loop round a parallel one stays in Python")
    return _range(tracer, *bounds)


def _with_element(sequence: Sequence, element: Callable[[Number], Value]) -> Sequence:
    return Sequence(sequence.start, sequence.stop, sequence.step, element)


def _enumerate(tracer: Expressions, iterable: Value, start: Value | None = None) -> Sequence:
    numbers, items = tracer.numbers, counted(tracer, iterable)
    first = numbers.as_int(start or numbers.literal(0), "the start")
    return _with_element(items, lambda k: (numbers.operator("add", first, k), items.element(k)))


def _zip(tracer: Expressions, first: Value, /, *others: Value, strict: Value = NONE) -> Sequence:
    numbers, parts = tracer.numbers, [counted(tracer, iterable) for iterable in (first, *others)]
    for part in () if is_none(strict) else parts[1:]:
        is_as_long = numbers.apply("equal", part.stop, parts[0].stop)
        is_allowed = numbers.apply("logical_or", is_as_long, numbers.negation(strict))
        numbers.require(is_allowed, ValueError, "the arguments of zip differ in length")
    stop = reduce(partial(numbers.apply, "minimum"), (part.stop for part in parts))
    return Sequence(
        parts[0].start, stop, parts[0].step, lambda k: tuple(p.element(k) for p in parts)
    )


def _reversed(tracer: Expressions, iterable: Value, /) -> Sequence:
    items, back = counted(tracer, iterable), tracer.numbers.literal(-1)
    return Sequence(tracer.numbers.operator("add", items.stop, back), back, back, items.element)


# ---- The math module ----


def _inexact(tracer: Expressions, value: Value, rank: int = FLOAT) -> Number:
    """An argument of `math` or `cmath`. Single precision stays so, and the rest is Python's."""
    number = tracer.numbers.number(value)
    is_single = number.category >= FLOAT and promoted(number.kind.dtype, "complex64") == "complex64"
    if number.kind.is_weak or not is_single:
        return _python_number(rank, tracer, number)
    dtype = "float32" if rank == FLOAT else "complex64"
    return Number(Kind(dtype), tracer.numbers.convert(number, dtype))


def _math(op: str, rank: int, tracer: Expressions, *values: Value) -> Number:
    return tracer.numbers.apply(op, *(_inexact(tracer, value, rank) for value in values))


def _log(tracer: Expressions, x: Value, base: Value | None = None, /) -> Number:
    logs = [_math("log", FLOAT, tracer, value) for value in (x, base) if value]
    return tracer.numbers.apply("divide", *logs) if base else logs[0]


def _hypot(tracer: Expressions, first: Value, /, *others: Value) -> Number:
    return reduce(
        partial(_math, "hypot", FLOAT, tracer), others, _math("abs", FLOAT, tracer, first)
    )


def _scaled(factor: float, tracer: Expressions, x: Value, /) -> Number:
    return tracer.numbers.apply("multiply", _inexact(tracer, x), tracer.numbers.literal(factor))


def _modf(tracer: Expressions, x: Value, /) -> Value:
    numbers, x = tracer.numbers, _inexact(tracer, x)
    finite = numbers.select(numbers.apply("isinf", x), numbers.literal(0), x)
    fraction = numbers.apply("subtract", finite, numbers.apply("trunc", finite))
    return numbers.apply("copysign", fraction, x), numbers.apply("trunc", x)


def _of_integers(op: str, tracer: Expressions, a: Value, b: Value, /) -> Number:
    numbers = tracer.numbers
    operands = [numbers.as_int(x, "each argument") for x in (a, b)]
    if op == "lcm":
        numbers.operator("multiply", *operands)  # for its guard against overflow
    return numbers.apply(op, *operands)


def _phase(tracer: Expressions, z: Value, /) -> Number:
    parts = (
        tracer.numbers.apply(op, _inexact(tracer, z, COMPLEX)) for op in ("imag_part", "real_part")
    )
    return tracer.numbers.apply("atan2", *parts)


def _same_names(module: ModuleType, rank: int) -> dict[object, Handler]:
    """The module's functions that are rows of the table of operations."""
    names = [name for name in dir(module) if isinstance(getattr(ufuncs, name, None), ufunc)]
    return {
        getattr(module, name): partial(_math, name, rank) for name in names if name != "remainder"
    }


# ---- NumPy's and ferrule's ----


def _ufunc(op: str, tracer: Expressions, *values: Value) -> Number:
    operands = [tracer.numbers.number(value) for value in values]
    if all(operand.kind.is_weak for operand in operands):
        operands = [_strong(operand) for operand in operands]
    if op.startswith("logical_"):
        operands = [_strong(tracer.numbers.truth(operand)) for operand in operands]
    return tracer.numbers.apply(op, *operands)


def _call_ufunc(function: ufunc, tracer: Expressions, *values: Value, out: Value = NONE) -> Value:
    op = function._operation
    if len(values) == function.nin + 1:
        values, out = values[:-1], values[-1]
    if op == "pow" and len(values) == 2 and not has_axes(values[1]):
        result = elementwise(tracer, partial(_power, tracer), *values)
    else:
        result = elementwise(tracer, partial(_ufunc, op, tracer), *values)
    if is_none(out):
        return result
    if not isinstance(out, Array) or out.is_number:
        raise TypeError(f"out must be an array, not {describe(out)}")
    assign_result(tracer, out, result)
    return out


def _power(tracer: Expressions, base: Number, exponent: Number) -> Number:
    is_weak = base.kind.is_weak and exponent.kind.is_weak
    return tracer.numbers.power_of_element(_strong(base) if is_weak else base, exponent)


def _as_numpy(handler: Handler, tracer: Expressions, *values: Value) -> Value:
    """Python's function, with the types that NumPy's gives."""
    numbers = tracer.numbers
    operands = [_strong(numbers.number(value)) for value in values]
    dtype = numbers.apply("sqrt", operands[0]).kind.dtype
    result = handler(tracer, *operands)
    if isinstance(result, tuple):
        return tuple(_cast(dtype, tracer, part) for part in result)
    return _cast(dtype, tracer, result)


def _float_power(tracer: Expressions, a: Value, b: Value, /) -> Number:
    rank = max(FLOAT, tracer.numbers.number(a).category)
    return _ufunc("pow", tracer, _strong(_python_number(rank, tracer, a)), b)


def _choose(tracer: Expressions, condition: Value, a: Value, b: Value, /) -> Number:
    numbers = tracer.numbers
    dtype = numbers.common(numbers.number(a).kind, numbers.number(b).kind).dtype
    return numbers.select(condition, *(numbers.made(numbers.convert(x, dtype)) for x in (a, b)))


def _where(tracer: Expressions, condition: Value, /, *choices: Value) -> Value:
    if has_axes(condition) and not choices:
        return nonzero(tracer, condition)
    if len(choices) != 2:
        raise TypeError("where takes an array, or a condition and two choices")
    return elementwise(tracer, partial(_choose, tracer), condition, *choices)


def _clip(tracer: Expressions, x: Value, min: Value = NONE, max: Value = NONE) -> Value:
    for op, bound in ("maximum", min), ("minimum", max):
        x = x if is_none(bound) else _ufunc(op, tracer, x, bound)
    return x


def _round(tracer: Expressions, x: Value, /) -> Number:
    number = _strong(tracer.numbers.number(x))
    return tracer.numbers.apply("rint", number) if number.category >= FLOAT else number


def _part(name: str, tracer: Expressions, x: Value, /) -> Value:
    if has_axes(x) and category(x.dtype) == COMPLEX:
        return complex_part(name, tracer, x)
    return (
        x
        if name == "real" and has_axes(x)
        else elementwise(tracer, lambda n: tracer.number_attribute(n, name) or NONE, x)
    )


def _limits(function: Callable[[Any], object], tracer: Expressions, dtype: Value, /) -> Host:
    return Host(function(dtype_of(tracer, dtype)))


_COMPOSED_UFUNCS: dict[str, Handler] = {
    "modf": partial(_as_numpy, _modf),
    "float_power": _float_power,
    "divmod": lambda tracer, a, b, /: tuple(
        _ufunc(op, tracer, a, b) for op in ("floor_divide", "remainder")
    ),
}

HANDLERS: dict[object, Handler] = {
    bool: partial(_python_number, BOOL),
    int: partial(_python_number, INTEGER),
    float: partial(_python_number, FLOAT),
    complex: _complex,
    abs: lambda tracer, x, /: tracer.operate_by_name("abs", x),
    pow: lambda tracer, x, y, /: tracer.operate_by_name("pow", x, y),
    round: _on_numbers(partial(_to_int, "rint")),
    min: partial(_extreme, "minimum"),
    max: partial(_extreme, "maximum"),
    sum: _sum,
    divmod: _divmod,
    len: length_of,
    range: _range,
    prange: _prange,
    enumerate: _enumerate,
    zip: _zip,
    reversed: _reversed,
    **_same_names(math, FLOAT),
    **_same_names(cmath, COMPLEX),
    **{getattr(math, name): partial(_to_int, name) for name in ("floor", "ceil", "trunc")},
    **{getattr(math, name): partial(_of_integers, name) for name in ("gcd", "lcm")},
    math.log: _log,
    math.hypot: _hypot,
    math.fabs: partial(_math, "abs", FLOAT),
    math.degrees: partial(_scaled, 180 / math.pi),
    math.radians: partial(_scaled, math.pi / 180),
    math.modf: _modf,
    cmath.phase: _phase,
    composed.of_kind: _of_kind,
    **in_both(indexing, {"where": _where}),
    **in_both(mathematics, {"clip": _on_elements(_clip), "round": _on_elements(_round)}),
    **in_both(mathematics, {name: partial(_part, name) for name in ("real", "imag")}),
    **array_functions.HANDLERS,
    **rearranging.HANDLERS,
    **{f: partial(_limits, f) for m in (numpy, type_rules) for f in (m.finfo, m.iinfo)},
}


def _handler_for_ufunc(function: Any) -> Handler | None:
    if own := function if type(function) is ufunc else getattr(ufuncs, function.__name__, None):
        return partial(_call_ufunc, own)
    if function.__name__ == "matmul":
        return HANDLERS[numpy.matmul]
    handler = _COMPOSED_UFUNCS.get(function.__name__)
    return handler and _on_elements(handler)


def _handler_for_ufunc_method(owner: Any, name: str) -> Handler | None:
    own = getattr(ufuncs, owner.__name__, None)
    if own and name == "outer":
        return partial(outer_of, partial(_call_ufunc, own))
    return partial(reduce_by, own._operation) if own and name == "reduce" else None


def handler_for(function: Any) -> Handler | None:
    if isinstance(function, Method | Routine):
        function = inspect.unwrap(function)
    if isinstance(function, ufunc | numpy.ufunc):
        return _handler_for_ufunc(function)
    if isinstance(owner := getattr(function, "__self__", None), ufunc | numpy.ufunc):
        return _handler_for_ufunc_method(owner, function.__name__)
    is_scalar_type = isinstance(function, type) and issubclass(function, numpy.generic)
    if is_scalar_type or isinstance(function, BFloat16 | numpy.dtype):
        return _on_numbers(partial(_cast, resolve_dtype(function).name))
    if is_foreign_type(type(function)):
        return partial(_cast, function.name)
    if is_numbas_prange(function):
        return _prange
    return HANDLERS.get(function) if callable(function) and function.__hash__ else None
