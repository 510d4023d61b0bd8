"""Operations on numbers, with NumPy 2's promotion."""

import operator
from collections.abc import Callable
from contextlib import suppress
from functools import cache, reduce
from typing import Any

from .._base.dtypes import PYTHON_NUMBERS
from .._core import Code, op_for_power
from .builder import Builder
from .values import (
    BOOL,
    COMPLEX,
    FLOAT,
    INDEX,
    INTEGER,
    Array,
    Kind,
    Literal,
    Number,
    Value,
    category,
    describe,
    limits,
    promoted,
)

PYTHON_OPERATORS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
    "pow": operator.pow,
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "bitwise_left_shift": operator.lshift,
    "bitwise_right_shift": operator.rshift,
    "bitwise_invert": operator.invert,
    "negative": operator.neg,
    "positive": operator.pos,
    "abs": operator.abs,
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
}
COMPARISONS = {"equal", "not_equal", "less", "less_equal", "greater", "greater_equal"}
_KEEP_PYTHON_BOOLS = {"bitwise_and", "bitwise_or", "bitwise_xor", "logical_and", "logical_or"}
_SINGLE = {"float64": "float32", "complex128": "complex64"}


@cache
def _gives_double(op: str, dtype: str, arity: int) -> bool:
    probe = Code("probe", 1, False, False)
    return probe.dtype(probe.apply(op, [probe.constant(dtype, 0)] * arity)).name in _SINGLE


class Arithmetic:
    is_exact = False  # see `exact`

    def __init__(self, code: Builder, has_doubles: bool) -> None:
        self.code = code
        self.has_doubles = has_doubles
        self.guard: Number | None = None  # where it is false, what is being computed is not used

    # ---- Kinds ----

    def on_device(self, dtype: str) -> str:
        return dtype if self.has_doubles else _SINGLE.get(dtype, dtype)

    def weak(self, rank: int) -> Kind:
        """Python's bool, int, float or complex."""
        return Kind(self.on_device(("bool", "int64", "float64", "complex128")[rank]), True)

    def kind_of(self, value: Literal) -> Kind:
        if type(value) is int and value > limits("int64")[1]:
            return Kind("uint64", True)
        return self.weak(PYTHON_NUMBERS.index(type(value)))

    def common(self, *kinds: Kind) -> Kind:
        """What the operands of one operation are converted to."""
        strong = [kind.dtype for kind in kinds if not kind.is_weak]
        weak = [kind.dtype for kind in kinds if kind.is_weak]
        highest = max(map(category, weak), default=BOOL)
        if not strong:
            is_huge = highest == INTEGER and "uint64" in weak
            return Kind("uint64", True) if is_huge else self.weak(highest)
        return Kind(self.on_device(promoted(*strong, PYTHON_NUMBERS[highest]())))

    def either(self, a: Kind, b: Kind) -> Kind:
        """The kind of a number that may come from either; it loses no integer."""
        kind = self.common(a, b)
        if kind.is_weak:
            spans = [(0, 1) if part.dtype == "bool" else part.span for part in (a, b)]
            if category(kind.dtype) == INTEGER and spans[0] and spans[1]:
                ends = spans[0] + spans[1]
                return kind._replace(span=(min(ends), max(ends)))
        elif category(kind.dtype) == INTEGER and kind.dtype != "uint64":
            for part in (a, b):
                if part.is_weak and part.dtype != "bool" and not part.fits(kind.dtype):
                    return Kind(part.dtype)
        return kind

    # ---- Making and converting ----

    def literal(self, value: Literal) -> Number:
        span = (value, value) if type(value) is int else None
        return Number(self.kind_of(value)._replace(span=span), literal=value)

    def made(self, id: int, is_weak: bool = False) -> Number:
        return Number(Kind(str(self.code.dtype_of(id)), is_weak), id)

    def number(self, value: Value) -> Number:
        if isinstance(value, Array) and value.rank == 0:
            self.code.note_access(value, writes=False)
            return self.made(self.code.element(value))
        if not isinstance(value, Number):
            raise TypeError(f"expected a number, but got {describe(value)}")
        return value

    def cast(self, value: Value, dtype: str | None = None) -> int:
        """The IR's value for a number, converted as `astype` does."""
        number = self.number(value)
        dtype = dtype or number.kind.dtype
        if number.literal is None:
            return self.code.cast(number.id, dtype)
        if type(number.literal) is int and category(dtype) >= FLOAT:
            return self.code.constant(dtype, float(number.literal))
        return self.code.constant(dtype, number.literal)

    def convert(self, value: Value, dtype: str) -> int:
        """Like `cast`, but as in NumPy a Python integer must fit, and a complex stay one."""
        number = self.number(value)
        if number.category == COMPLEX and category(dtype) in (INTEGER, FLOAT):
            raise TypeError(f"cannot convert {number.kind} to {dtype}; take .real or abs() of it")
        is_integer = number.category == category(dtype) == INTEGER
        if is_integer and number.kind.is_weak and not number.kind.fits(dtype):
            self._require_to_fit(number, dtype)
        return self.cast(number, dtype)

    def _require_to_fit(self, number: Number, dtype: str) -> None:
        if number.literal is not None:
            raise OverflowError(f"Python integer {number.literal} out of bounds for {dtype}")
        low, high = map(self.literal, limits(dtype))
        fits = self.apply("greater_equal", number, low)
        if not (dtype == "uint64" and number.kind.dtype == "int64"):
            fits = self.apply("logical_and", fits, self.apply("less_equal", number, high))
        self.require(fits, OverflowError, f"Python integer out of bounds for {dtype}")

    def index(self, value: Value, what: str = "an index") -> int:
        number = self.number(value)
        if number.category != INTEGER:
            raise TypeError(f"{what} must be an integer, not {number.kind}")
        return self.convert(number, "int64") if number.kind.is_weak else self.cast(number, "int64")

    def as_int(self, value: Value, what: str) -> Number:
        """An integer as Python's own."""
        id = self.index(value, what)
        number = self.number(value)
        return self.literal(number.literal) if number.literal is not None else Number(INDEX, id)

    def known_int(self, value: Value, what: str) -> int:
        literal = self.as_int(value, what).literal
        if not isinstance(literal, int):
            raise TypeError(f"{what} must be written out as a number")
        return literal

    def require(self, condition: Number, exception: type[Exception], message: str) -> None:
        if condition.literal:
            return
        if self.guard:
            condition = self.apply("logical_or", condition, self.negation(self.guard))
        self.code.require(self.cast(condition), exception, message)

    # ---- Operations ----

    def each_case(self, function: Callable[..., Value], *values: Value) -> Value:
        """function(*values), for each type that Python may have for them."""
        return function(*values)

    def in_common_kind(self, value: Value) -> Number:
        """A number that has just one type."""
        return self.number(value)

    def truth(self, value: Value) -> Number:
        number = self.number(value)
        if number.literal is not None:
            return self.literal(bool(number.literal))
        return Number(Kind("bool", number.kind.is_weak), self.cast(number, "bool"))

    def negation(self, value: Value) -> Number:
        test = self.truth(value)
        if test.literal is not None:
            return self.literal(not test.literal)
        return self.made(self.code.apply("logical_not", [test.id]), is_weak=True)

    def select(self, condition: Value, a: Value, b: Value) -> Number:
        numbers = self.number(a), self.number(b)
        kind = self.either(numbers[0].kind, numbers[1].kind)
        operands = [self.cast(self.truth(condition)), *(self.cast(n, kind.dtype) for n in numbers)]
        return Number(kind, self.code.apply("where", operands))

    def select_parts(self, condition: Number, a: Value, b: Value) -> Value:
        """Likewise for numbers, or tuples of them."""
        if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
            return tuple(self.select_parts(condition, *pair) for pair in zip(a, b, strict=True))
        return self.select(condition, a, b)

    def complex_of(self, real: Number, imag: Number) -> Number:
        return self.apply("add", real, self.apply("multiply", imag, self.literal(1j)))

    def all_of(self, *tests: Number) -> Number:
        return self._join_tests("logical_and", tests)

    def any_of(self, *tests: Number) -> Number:
        return self._join_tests("logical_or", tests)

    def _join_tests(self, op: str, tests: tuple[Number, ...]) -> Number:
        neutral = op == "logical_and"
        if any(test.literal is (not neutral) for test in tests):
            return self.literal(not neutral)
        ids = [test.id for test in tests if test.literal is None]
        if not ids:
            return self.literal(neutral)
        return self.made(reduce(lambda a, b: self.code.apply(op, [a, b]), ids), is_weak=True)

    def operator(self, op: str, *values: Value) -> Number:
        """One of Python's operators, which gives a literal for literals."""
        numbers = [self.number(value) for value in values]
        return self._folded(op, numbers) or self.apply(op, *numbers)

    def _folded(self, op: str, numbers: list[Number]) -> Number | None:
        if all(number.literal is not None and number.kind.is_weak for number in numbers):
            with suppress(ArithmeticError, ValueError):
                return self.literal(PYTHON_OPERATORS[op](*(n.literal for n in numbers)))
        return None

    def power_of_element(self, base: Value, exponent: Number) -> Number:
        """An element of an array's power, where one number is the exponent of all."""
        return self.apply("pow", base, exponent)

    def apply(self, op: str, *values: Value) -> Number:
        """A row of the table of operations. The result is weak if all the operands are."""
        numbers = [self.number(value) for value in values]
        if op in COMPARISONS and all(number.category == INTEGER for number in numbers):
            return self._compare_integers(op, numbers)
        kind = self.common(*(number.kind for number in numbers))
        if kind.is_weak and kind.dtype == "bool" and op not in _KEEP_PYTHON_BOOLS:
            kind = INDEX
        if op == "pow":
            op, numbers, kind = self._choose_power(numbers, kind)
        dtype = kind.dtype
        if op == "divide" and category(dtype) < FLOAT:
            dtype = "float64"
        if not self.has_doubles and _gives_double(op, dtype, len(numbers)):
            dtype = "float32"
        operands = [self.convert(number, dtype) for number in numbers]
        return self.made(self.code.apply(op, operands), kind.is_weak)

    def _choose_power(self, numbers: list[Number], kind: Kind) -> tuple[str, list[Number], Kind]:
        base, exponent = numbers
        if kind.is_weak and type(exponent.literal) is int and exponent.literal < 0:
            kind = self.common(kind, self.weak(FLOAT))
        power = exponent.literal
        if isinstance(power, int | float) and (op := op_for_power(kind.dtype, power)) != "pow":
            return op, [base], kind
        if kind.dtype.startswith("int"):
            message = "integers to negative integer powers are not allowed"
            self.require(
                self.apply("greater_equal", exponent, self.literal(0)), ValueError, message
            )
        return "pow", numbers, kind

    def _compare_integers(self, op: str, numbers: list[Number]) -> Number:
        """Exactly, even where no dtype holds both."""
        is_weak = all(number.kind.is_weak for number in numbers)
        is_huge = [number.kind.dtype == "uint64" for number in numbers]
        dtype = "uint64" if any(is_huge) else self.either(*(n.kind for n in numbers)).dtype
        result = self.code.apply(op, [self.cast(number, dtype) for number in numbers])
        for k, number in enumerate(numbers):
            if is_huge[1 - k] and not is_huge[k] and not number.kind.dtype.startswith("u"):
                is_negative = self.cast(self.apply("less", number, self.literal(0)))
                answer = self.code.constant("bool", PYTHON_OPERATORS[op](k, 1 - k))
                result = self.code.apply("where", [is_negative, answer, result])
        return self.made(result, is_weak)
