"""The `math` module in a serial loop, where it must give what Python's gives, to the last bit."""

import cmath
import math
from collections.abc import Callable
from functools import partial

from .exact import ExactArithmetic
from .values import COMPLEX, FLOAT, INTEGER, Number, Value

# Python calls the C library's function of the same name.
_OF_C_LIBRARY = {
    getattr(math, name): name
    for name in """acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 expm1 log
    log10 log1p log2 pow sin sinh tan tanh""".split()
}
_OWN_ALGORITHMS = math.gamma, math.lgamma


def is_pythons_math(function: object) -> bool:
    return (
        getattr(function, "__self__", None) in (math, cmath)
        if type(function) is type(math.exp)
        else False
    )


def _hypot(numbers: ExactArithmetic, parts: list[Number]) -> Number:
    """Python's is correctly rounded, so the root is corrected by the exact rest of the squares."""
    add, subtract = partial(numbers.apply, "add"), partial(numbers.apply, "subtract")
    total = rest = numbers.literal(0.0)
    for part in parts:
        square = numbers.apply("square", part)
        before, total = total, add(total, square)
        taken = subtract(total, before)
        lost = add(subtract(before, subtract(total, taken)), subtract(square, taken))
        rest = add(rest, add(lost, numbers.product_error(part, square)))
    root = numbers.apply("sqrt", total)
    is_zero = numbers.negation(numbers.any_of(*map(numbers.truth, parts)))
    is_usual = numbers.apply("greater", root, numbers.literal(1e-100))
    numbers.expect(numbers.any_of(is_zero, is_usual), "an argument of hypot is tiny")
    square = numbers.apply("square", root)
    rest = add(subtract(total, square), subtract(rest, numbers.product_error(root, square)))
    return numbers.select(is_zero, root, add(root, numbers.apply("divide", rest, add(root, root))))


def _on_cpu(numbers: ExactArithmetic, function: object, arguments: list[Number]) -> Value | None:
    """None for a function that is exact in any case."""
    assert numbers.library
    if function in _OWN_ALGORITHMS or (function.__self__ is cmath and function is not cmath.exp):  # type: ignore[attr-defined]
        raise TypeError(f"Python computes {function.__name__} in a way of its own")  # type: ignore[attr-defined]
    library = numbers.library

    def call(name: str, *operands: Number) -> Number:
        return numbers.made(library(name, [numbers.as_python(x, FLOAT).id for x in operands]), True)

    if function is cmath.exp and len(arguments) == 1:
        z = numbers.as_python(arguments[0], COMPLEX)
        real, imag = (numbers.apply(part, z) for part in ("real_part", "imag_part"))
        numbers.expect(numbers.apply("less", real, numbers.literal(700.0)), "exp may overflow")
        size = call("exp", real)
        return numbers.complex_of(
            *(numbers.apply("multiply", size, call(f, imag)) for f in ("cos", "sin"))
        )
    if function is math.hypot:
        return _hypot(numbers, [numbers.as_python(x, FLOAT) for x in arguments])
    if function is math.log and len(arguments) == 2:
        logs = [call("log", x) for x in arguments]
        numbers.expect(numbers.apply("isfinite", logs[1]), "math domain error")
        return numbers.apply("divide", *logs)
    if name := _OF_C_LIBRARY.get(function):
        if len(arguments) != (2 if name in ("atan2", "pow") else 1):
            raise TypeError(f"math.{name} takes another number of arguments")
        return call(name, *arguments)
    return None


def call_as_python(
    numbers: ExactArithmetic,
    function: object,
    arguments: list[Value],
    usual: Callable[[list[Value]], Value],
) -> Value:
    """`usual` calls the function as a kernel would."""
    given = [numbers.number(x) for x in arguments]
    own = [numbers.as_python(x, max(x.category, INTEGER)) for x in given]
    result = _on_cpu(numbers, function, own) if numbers.library else None
    result = usual(list(own)) if result is None else result
    if isinstance(result, Number) and result.category >= FLOAT:
        # Python raises an error for most results that are not finite.
        is_fine = numbers.any_of(
            numbers.apply("isfinite", result), *(numbers.apply("isnan", x) for x in own)
        )
        numbers.expect(is_fine, "a result of math is not finite")
        return numbers.as_python(result, result.category)
    return result
